// mean(x^2) + eps from the sum of squares, in a fixed-point format that holds any eps.
//
// Latency:    two cycles.
// Throughput: one sum a cycle; it cannot stall.
// Formats:    inv_length_i and mean_o have 30 fraction bits. eps = mantissa * 2^exponent, and its
//             bits below 2^-30 are dropped. Nothing else is rounded.
// Reset:      none.
// Illegal:    nothing; no input overflows.
module rmsnorm_mean #(
  parameter int unsigned SumWidth = 44  // 2 to 78
) (
  input  logic                clk_i,
  input  logic [SumWidth-1:0] sum_i,
  input  logic [30:0]         inv_length_i,
  input  logic [15:0]         eps_mantissa_i,
  input  logic signed [6:0]   eps_exponent_i,
  output logic [109:0]        mean_o
);

  // The product is made in two halves, since whole it would be a long chain of DSPs.
  localparam int unsigned LowWidth = SumWidth / 2;

  logic [LowWidth+30:0]          low_q;
  logic [SumWidth-LowWidth+30:0] high_q;
  logic [108:0]                  eps_q;
  logic [6:0]                    below_largest;

  assign below_largest = 7'd63 - eps_exponent_i;

  always_ff @(posedge clk_i) begin
    low_q  <= sum_i[LowWidth-1:0] * inv_length_i;
    high_q <= sum_i[SumWidth-1:LowWidth] * inv_length_i;
    eps_q  <= {eps_mantissa_i, 93'd0} >> below_largest;  // 93 = 63 + 30

    mean_o <= (110'(high_q) << LowWidth) + 110'(low_q) + 110'(eps_q);
  end

endmodule
