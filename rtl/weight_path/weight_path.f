// Paths are relative to this file: read it with -F.
../common/reset_synchronizer.sv
../common/gray_crossing.sv
../hbm_fifo/hbm_to_core_fifo.sv
../ternary_decoder/ternary_unpack.sv
../tmat_core/tmul.sv
../tmat_core/tdot.sv
../tmat_core/tmat_structural.sv
../tmat_core/tmat_flat.sv
../tmat_core/tmat_accumulators.sv
../tmat_core/tmat_core.sv
beat_joiner.sv
weight_channel.sv
weight_path.sv
