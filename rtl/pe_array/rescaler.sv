// Turns an int32 accumulator into an int8 activation:
//
//   result = min(max(((acc * mult + 2^(shift-1) + c) >> shift) + zero_point, min), max)
//
// c is 0, except with double rounding and shift > MultWidth: then 2^(MultWidth-1), with acc's sign.
//
// Latency:    three cycles. Stage i loads while en_i[i] is high, and takes the inputs listed for it.
// Throughput: one value a cycle.
// Formats:    mult and shift are unsigned, the rest signed. A shift of 0 does not round.
// Reset:      none.
// Illegal:    nothing.
module rescaler #(
  parameter int unsigned MultWidth      = 31,  // bits of mult_i
  parameter int unsigned MultiplierFree = 0    // 1: shifted adds in place of a multiplier
) (
  input  logic                 clk_i,
  input  logic [2:0]           en_i,

  // Stage 0
  input  logic signed [31:0]   acc_i,
  input  logic [MultWidth-1:0] mult_i,
  input  logic [5:0]           shift_i,
  input  logic                 double_round_i,

  // Stage 2
  input  logic signed [7:0]    zero_point_i,
  input  logic signed [7:0]    min_i,
  input  logic signed [7:0]    max_i,

  output logic signed [7:0]    result_o
);

  // Holds acc * mult + c. 2^(shift-1) would not fit, so it is added after the shift, as one half.
  localparam int unsigned Width = 32 + MultWidth;
  localparam logic [Width-1:0] Nudge = Width'(1) << (MultWidth - 1);

  logic [Width-1:0] acc, product, nudge, product_q;
  logic [5:0]       shift_q;

  assign acc = Width'(acc_i);
  assign nudge = !(double_round_i && shift_i > 6'(MultWidth)) ? '0 : acc_i[31] ? -Nudge : Nudge;

  if (MultiplierFree != 0) begin : g_shifted_adds
    always_comb begin
      product = '0;
      for (int unsigned i = 0; i < MultWidth; i++) begin
        product = product + ((acc << i) & {Width{mult_i[i]}});
      end
    end
  end else begin : g_multiplier
    assign product = $signed(acc) * $signed({32'd0, mult_i});
  end

  always_ff @(posedge clk_i) begin
    if (en_i[0]) begin
      product_q <= product + nudge;
      shift_q <= shift_i;
    end
  end

  // In units of one half. It saturates at 256 whole steps, from where no zero point reaches int8.
  logic [9:0] halves_q;

  always_ff @(posedge clk_i) begin : p_shift
    logic [Width:0] halves;
    if (en_i[1]) begin
      halves = $signed({product_q, 1'b0}) >>> shift_q;
      if (halves[Width:9] == '0 || &halves[Width:9]) halves_q <= halves[9:0];
      else halves_q <= {halves[Width], {9{!halves[Width]}}};
    end
  end

  always_ff @(posedge clk_i) begin : p_clamp
    logic signed [9:0] value;
    if (en_i[2]) begin
      value = {halves_q[9], halves_q[9:1]} + {9'd0, halves_q[0]} + 10'(zero_point_i);
      if (value < 10'(min_i)) value = 10'(min_i);
      result_o <= value > 10'(max_i) ? max_i : value[7:0];
    end
  end

endmodule
