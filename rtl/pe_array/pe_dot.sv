// The dot product of one beat: int8 multipliers and their adder tree.
//
// Latency:    two cycles. Stage i loads while en_i[i] is high.
// Throughput: Macs products a cycle.
// Formats:    signed int8 lanes, lane 0 lowest. The sum is exact.
// Reset:      none.
// Illegal:    nothing.
module pe_dot #(
  parameter int unsigned Macs = 16  // multipliers
) (
  input  logic               clk_i,
  input  logic [1:0]         en_i,
  input  logic [8*Macs-1:0]  acts_i,
  input  logic [8*Macs-1:0]  weights_i,
  output logic signed [31:0] dot_o
);

  localparam int unsigned Pairs = (Macs + 1) / 2;
  localparam int unsigned PaddedWidth = 16 * Pairs;
  localparam int unsigned PairWidth = 17;  // 2 * -128 * -128 is 2^15
  localparam int unsigned DotWidth = PairWidth + $clog2(Pairs);

  logic [PaddedWidth-1:0]     acts, weights;
  logic [PairWidth*Pairs-1:0] pairs_q;
  logic signed [DotWidth-1:0] dot_q;

  assign acts = PaddedWidth'(acts_i);
  assign weights = PaddedWidth'(weights_i);

  always_ff @(posedge clk_i) begin : p_multiply
    logic signed [15:0] even, odd;
    if (en_i[0]) begin
      for (int unsigned i = 0; i < Pairs; i++) begin
        even = $signed(acts[16*i+:8]) * $signed(weights[16*i+:8]);
        odd = $signed(acts[16*i+8+:8]) * $signed(weights[16*i+8+:8]);
        pairs_q[PairWidth*i+:PairWidth] <= {even[15], even} + {odd[15], odd};
      end
    end
  end

  // At most 32 terms: no more than the partial products of the rescaler's multiplier.
  always_ff @(posedge clk_i) begin : p_add
    logic signed [DotWidth-1:0] sum;
    if (en_i[1]) begin
      sum = '0;
      for (int unsigned i = 0; i < Pairs; i++) begin
        sum = sum + DotWidth'($signed(pairs_q[PairWidth*i+:PairWidth]));
      end
      dot_q <= sum;
    end
  end

  assign dot_o = 32'(dot_q);

endmodule
