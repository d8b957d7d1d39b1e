// A tree of 3:2 carry-save adders: many terms in, fewer terms with the same sum out.
//
// Latency:    one cycle. The output is a register that loads while en_i is high.
// Throughput: one set of terms a cycle.
// Formats:    unsigned, term 0 lowest; the sum is kept modulo 2^Width.
// Reset:      none.
// Illegal:    nothing.
module rmsnorm_csa_tree #(
  parameter int unsigned Inputs  = 16,  // terms in
  parameter int unsigned Outputs = 2,   // terms out: from 2 to Inputs, or 1 if Inputs is 1
  parameter int unsigned Width   = 44   // bits a term
) (
  input  logic                     clk_i,
  input  logic                     en_i,
  input  logic [Inputs*Width-1:0]  terms_i,
  output logic [Outputs*Width-1:0] terms_o
);

  localparam int unsigned Adders = Inputs - Outputs;

  // Each adder takes the three oldest terms of a list and appends two. A level is thus used up
  // before the next begins, and the depth is logarithmic.
  always_ff @(posedge clk_i) begin : p_compress
    logic [Width-1:0]         term[Inputs+2*Adders];
    logic [Width-1:0]         a, b, c;
    logic [Outputs*Width-1:0] rest;
    if (en_i) begin
      for (int unsigned i = 0; i < Inputs; i++) term[i] = terms_i[Width*i+:Width];
      for (int unsigned i = 0; i + Outputs < Inputs; i++) begin
        a = term[3*i];
        b = term[3*i+1];
        c = term[3*i+2];
        term[Inputs+2*i]   = a ^ b ^ c;
        term[Inputs+2*i+1] = (a & b | a & c | b & c) << 1;
      end
      for (int unsigned i = 0; i < Outputs; i++) rest[Width*i+:Width] = term[3*Adders+i];
      terms_o <= rest;
    end
  end

endmodule
