// Paths are relative to this file: read it with -F.
tmul.sv
tdot.sv
tmat_structural.sv
tmat_flat.sv
tmat_accumulators.sv
tmat_core.sv
