// Paths are relative to this file: read it with -F.
rmsnorm_csa_tree.sv
rmsnorm_sum_squares.sv
rmsnorm_mean.sv
rmsnorm_rsqrt.sv
rmsnorm_buffer.sv
rmsnorm_scale.sv
rmsnorm.sv
