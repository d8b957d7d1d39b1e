// The TMat's dot units as loops in one process, which Verilator turns into vector instructions. It
// has the ports, timing and registers of tmat_structural.
//
// Latency, throughput and reset: see tdot.
// Formats: unit u has row u of the tile; its dot product is sign-extended to SumWidth.
//
// The speed rests on the style: unsigned loop variables, the units in the innermost loop, ?: only
// between locals, and registers that are local and assigned with =, the last stage first.
module tmat_flat #(
  parameter  int unsigned Units    = 256,  // rows of a tile
  parameter  int unsigned Lanes    = 256,  // columns of a tile: a power of two from 8 to 256
  parameter  int unsigned SumWidth = 32,   // bits of each result
  localparam int unsigned Stages   = $clog2(Lanes) - 1
) (
  input  logic                      clk_i,
  input  logic [Stages-1:0]         en_i,
  input  logic [2*Units*Lanes-1:0]  tile_i,
  input  logic [9*Lanes-1:0]        plus_i,
  input  logic [9*Lanes-1:0]        minus_i,
  output logic [Units*SumWidth-1:0] dots_o
);

  // Lanes whose weights are fetched together: one 32-bit word of a row.
  localparam int unsigned Chunk = Lanes < 16 ? Lanes : 16;

  // A sum is kept as its stage's own bits under zeros, so that synthesis makes no more flops and
  // adder bits than tdot has. `sign` is the top bit of the two operands.
  function automatic logic [15:0] add_two(logic [15:0] left, logic [15:0] right, logic [15:0] sign);
    add_two = ((left | -(left & sign)) + (right | -(right & sign))) & ((sign << 2) - 16'd1);
  endfunction

  function automatic logic [15:0] product(logic [1:0] weight, logic [15:0] plus,
                                          logic [15:0] minus);
    product = weight[0] ? (weight[1] ? minus : plus) : 16'd0;
  endfunction

  function automatic logic [15:0] add_four(logic [7:0] weights, logic [35:0] plus,
                                           logic [35:0] minus);
    add_four = 16'h7ff & (
        product(weights[1:0], 16'($signed(plus[8:0])), 16'($signed(minus[8:0]))) +
        product(weights[3:2], 16'($signed(plus[17:9])), 16'($signed(minus[17:9]))) +
        product(weights[5:4], 16'($signed(plus[26:18])), 16'($signed(minus[26:18]))) +
        product(weights[7:6], 16'($signed(plus[35:27])), 16'($signed(minus[35:27]))));
  endfunction

  // verilator lint_off BLKSEQ
  always_ff @(posedge clk_i) begin : p_units
    // A stage with n sums a unit keeps them in rows n to 2n - 1.
    logic [15:0]               sums_q[Lanes/2][Units];
    logic [Units*SumWidth-1:0] dots;
    logic [2*Chunk-1:0]        weights[Units];
    logic [35:0]               plus, minus;
    int unsigned               u, i, c, q;

    // Only what is assigned on every path becomes a C++ local; anything else stops vectorisation.
    {u, i, c, q, plus, minus} = '0;

    if (en_i[Stages-1]) begin
      for (u = 0; u < Units; u++) begin
        dots[SumWidth*u+:SumWidth] = SumWidth'($signed(sums_q[2][u][Stages+8:0])) +
                                     SumWidth'($signed(sums_q[3][u][Stages+8:0]));
      end
      dots_o <= dots;
    end

    for (int unsigned s = Stages - 2; s > 0; s--) begin
      if (en_i[s]) begin
        for (i = Lanes >> (s + 2); i < Lanes >> (s + 1); i++) begin
          for (u = 0; u < Units; u++) begin
            sums_q[i][u] = add_two(sums_q[i+(Lanes>>(s+2))][u], sums_q[i+(Lanes>>(s+1))][u],
                                   16'h200 << s);
          end
        end
      end
    end

    if (en_i[0]) begin
      for (c = 0; c < Lanes / Chunk; c++) begin
        for (u = 0; u < Units; u++) weights[u] = tile_i[2*(Lanes*u+Chunk*c)+:2*Chunk];
        for (q = 0; q < Chunk / 4; q++) begin
          plus = plus_i[9*(Chunk*c+4*q)+:36];
          minus = minus_i[9*(Chunk*c+4*q)+:36];
          for (u = 0; u < Units; u++) begin
            sums_q[Lanes/4+Chunk/4*c+q][u] = add_four(weights[u][8*q+:8], plus, minus);
          end
        end
      end
    end
  end
  // verilator lint_on BLKSEQ

endmodule
