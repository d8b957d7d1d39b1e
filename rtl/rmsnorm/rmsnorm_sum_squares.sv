// The running sum of the squares of a vector, kept in carry-save form until the last stage.
//
// Latency:    four cycles from a beat to the sum that includes it.
// Throughput: one beat a cycle; it cannot stall.
// Formats:    x is signed, lane 0 lowest; the sum is unsigned and exact.
// Reset:      asynchronous; the next beat must have first_i.
// Illegal:    a sum that does not fit SumWidth bits wraps.
module rmsnorm_sum_squares #(
  parameter int unsigned Lanes     = 16,  // elements a beat
  parameter int unsigned DataWidth = 16,  // bits of x
  parameter int unsigned SumWidth  = 44   // at least 2 * DataWidth - 1
) (
  input  logic                       clk_i,
  input  logic                       rst_ni,
  input  logic                       valid_i,
  input  logic                       first_i,  // this beat starts a new sum
  input  logic [Lanes*DataWidth-1:0] x_i,
  output logic [SumWidth-1:0]        sum_o
);

  localparam int unsigned SquareWidth = 2 * DataWidth - 1;
  // Where the tree is cut by a register: at 256 lanes its halves are about equally deep.
  localparam int unsigned Partials = Lanes == 1 ? 1 : 2 + Lanes / 16;

  logic [1:0]                   valid_q, first_q;
  logic [Lanes*SumWidth-1:0]    squares_q;
  logic [Partials*SumWidth-1:0] partials;
  logic [2*SumWidth-1:0]        running, carried;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) valid_q <= '0;
    else valid_q <= {valid_q[0], valid_i};
  end

  always_ff @(posedge clk_i) begin : p_square
    logic signed [DataWidth-1:0] x;
    logic [SquareWidth-1:0]      square;
    logic [Lanes*SumWidth-1:0]   squares;
    if (valid_i) begin
      for (int unsigned i = 0; i < Lanes; i++) begin
        x = x_i[DataWidth*i+:DataWidth];
        square = SquareWidth'(x) * SquareWidth'(x);
        squares[SumWidth*i+:SumWidth] = SumWidth'(square);
      end
      squares_q <= squares;
    end
  end

  rmsnorm_csa_tree #(
    .Inputs (Lanes),
    .Outputs(Partials),
    .Width  (SumWidth)
  ) u_lanes (
    .clk_i,
    .en_i   (valid_q[0]),
    .terms_i(squares_q),
    .terms_o(partials)
  );

  assign carried = first_q[1] ? '0 : running;

  rmsnorm_csa_tree #(
    .Inputs (Partials + 2),
    .Outputs(2),
    .Width  (SumWidth)
  ) u_accumulate (
    .clk_i,
    .en_i   (valid_q[1]),
    .terms_i({carried, partials}),
    .terms_o(running)
  );

  always_ff @(posedge clk_i) begin
    first_q <= {first_q[0], first_i};
    sum_o   <= running[0+:SumWidth] + running[SumWidth+:SumWidth];
  end

endmodule
