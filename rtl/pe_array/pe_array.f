// Paths are relative to this file: read it with -F.
pe_dot.sv
pe_accumulator.sv
rescaler.sv
pe.sv
pe_array.sv
