// Paths are relative to this file: read it with -F.
../common/reset_synchronizer.sv
../common/gray_crossing.sv
hbm_to_core_fifo.sv
