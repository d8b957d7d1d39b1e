// One processing element: multipliers, an accumulator and a rescaler, for one output channel.
//
// Latency:    six cycles. Stage i loads while en_i[i] is high, and takes the inputs listed for it.
// Throughput: one beat a cycle.
// Formats:    see pe_array, which keeps the control and the constants that all PEs share.
// Reset:      none.
// Illegal:    nothing.
module pe #(
  parameter int unsigned Macs           = 16,  // int8 multipliers
  parameter int unsigned MultWidth      = 31,  // bits of mult_i
  parameter int unsigned MultiplierFree = 0    // 1: rescale by shifted adds
) (
  input  logic                 clk_i,
  input  logic [5:0]           en_i,

  // Stage 0
  input  logic [8*Macs-1:0]    acts_i,
  input  logic [8*Macs-1:0]    weights_i,
  input  logic [31:0]          bias_i,
  input  logic [MultWidth-1:0] mult_i,
  input  logic [5:0]           shift_i,

  // Stage 2
  input  logic                 first_i,
  input  logic                 last_i,

  // Stage 3
  input  logic                 double_round_i,

  // Stage 5
  input  logic [7:0]           zero_point_i,
  input  logic [7:0]           min_i,
  input  logic [7:0]           max_i,

  output logic [7:0]           result_o,
  output logic                 overflow_o
);

  // A number in a name is the stage that holds the value.
  logic [31:0]          bias0_q, bias1_q, dot1, acc2;
  logic [MultWidth-1:0] mult0_q, mult1_q, mult2_q;
  logic [5:0]           shift0_q, shift1_q, shift2_q;
  logic                 overflow2, overflow3_q, overflow4_q;

  always_ff @(posedge clk_i) begin
    if (en_i[0]) begin
      bias0_q <= bias_i;
      mult0_q <= mult_i;
      shift0_q <= shift_i;
    end
    if (en_i[1]) begin
      bias1_q <= bias0_q;
      mult1_q <= mult0_q;
      shift1_q <= shift0_q;
    end
    if (en_i[2]) begin
      mult2_q <= mult1_q;
      shift2_q <= shift1_q;
    end
    if (en_i[3]) overflow3_q <= overflow2;
    if (en_i[4]) overflow4_q <= overflow3_q;
    if (en_i[5]) overflow_o <= overflow4_q;
  end

  pe_dot #(
    .Macs(Macs)
  ) u_dot (
    .clk_i,
    .en_i (en_i[1:0]),
    .acts_i,
    .weights_i,
    .dot_o(dot1)
  );

  pe_accumulator u_accumulator (
    .clk_i,
    .en_i      (en_i[2]),
    .first_i,
    .last_i,
    .dot_i     (dot1),
    .bias_i    (bias1_q),
    .acc_o     (acc2),
    .overflow_o(overflow2)
  );

  rescaler #(
    .MultWidth     (MultWidth),
    .MultiplierFree(MultiplierFree)
  ) u_rescaler (
    .clk_i,
    .en_i   (en_i[5:3]),
    .acc_i  (acc2),
    .mult_i (mult2_q),
    .shift_i(shift2_q),
    .double_round_i,
    .zero_point_i,
    .min_i,
    .max_i,
    .result_o
  );

endmodule
