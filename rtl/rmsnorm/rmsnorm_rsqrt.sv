// 1 / sqrt(value) from a table. An even shift brings the value into [1, 4), and the parity of its
// exponent and the bits after its leading one are the index.
//
// Latency:    three cycles.
// Throughput: one value a cycle; it cannot stall.
// Formats:    value_i is an unsigned integer; the result is mantissa_o / 2^(Bits + exponent_o).
// Reset:      none.
// Illegal:    nothing; 0 gives the result of 1.
module rmsnorm_rsqrt #(
  parameter int unsigned Width   = 110,  // bits of the value, at least 3
  parameter int unsigned Entries = 256,  // a power of two, at least 4
  parameter int unsigned Bits    = 8     // bits an entry
) (
  input  logic                     clk_i,
  input  logic [Width-1:0]         value_i,
  output logic [Bits-1:0]          mantissa_o,
  output logic [$clog2(Width)-2:0] exponent_o
);

  localparam int unsigned LogWidth = $clog2(Width);
  localparam int unsigned FractionBits = $clog2(Entries) - 1;

  // min(2^Bits - 1, round(2^Bits / sqrt(midpoint))) is the largest entry of Bits bits with
  // (entry - 1/2)^2 * midpoint <= 4^Bits, which is found a bit at a time.
  function automatic logic [Bits-1:0] table_entry(input logic [FractionBits:0] index);
    logic [63:0] midpoint;  // times Entries
    logic [63:0] entry, trial;
    midpoint = 64'({1'b1, index[FractionBits-1:0], 1'b1}) << index[FractionBits];
    entry = 64'd0;
    for (int i = Bits - 1; i >= 0; i--) begin
      trial = entry | 64'd1 << i;
      if ((2 * trial - 1) * (2 * trial - 1) * midpoint <= 64'(Entries) << (2 * Bits + 2)) begin
        entry = trial;
      end
    end
    table_entry = entry[Bits-1:0];
  endfunction

  logic [Bits-1:0] rom[Entries];
  initial for (int unsigned i = 0; i < Entries; i++) rom[i] = table_entry(i[FractionBits:0]);

  // A binary search, so that the depth is logarithmic.
  function automatic logic [LogWidth-1:0] leading_one(input logic [Width-1:0] value);
    logic [Width-1:0] rest;
    rest = value;
    for (int i = LogWidth - 1; i >= 0; i--) begin
      leading_one[i] = |(rest >> (1 << i));
      rest = leading_one[i] ? rest >> (1 << i) : rest & ~({Width{1'b1}} << (1 << i));
    end
  endfunction

  logic [Width+FractionBits-1:0] padded_q;
  logic [LogWidth-1:0]           leading_q;
  logic [FractionBits:0]         index_q;
  logic [LogWidth-2:0]           exponent_q;

  always_ff @(posedge clk_i) begin
    padded_q  <= {value_i, {FractionBits{1'b0}}};
    leading_q <= leading_one(value_i);

    index_q    <= {leading_q[0], FractionBits'(padded_q >> leading_q)};
    exponent_q <= leading_q[LogWidth-1:1];

    mantissa_o <= rom[index_q];
    exponent_o <= exponent_q;
  end

endmodule
