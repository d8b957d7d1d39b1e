// The TMat's dot units as loops in one process, which Verilator turns into vector instructions. It
// has the ports, timing and registers of tmat_structural.
//
// Latency, throughput and reset: see tdot.
// Formats: unit u has row u of the tile; its dot product is sign-extended to SumWidth.
//
// The speed rests on the style: unsigned loop variables, the units in the innermost loop, ?: only
// between locals, and registers that are local and assigned with =, the last stage first. The
// operands of a selector come from narrow arrays, and its weight as two bits, or the C++ compiler
// works in 32 bits, on half as many units at a time.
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

  function automatic logic [15:0] product(logic negative, logic nonzero, logic [15:0] plus,
                                          logic [15:0] minus);
    product = nonzero ? (negative ? minus : plus) : 16'd0;
  endfunction

  function automatic logic [15:0] add_four(logic [7:0] weights, logic [63:0] plus,
                                           logic [63:0] minus);
    add_four = 16'h7ff & (product(weights[1], weights[0], plus[15:0], minus[15:0]) +
                          product(weights[3], weights[2], plus[31:16], minus[31:16]) +
                          product(weights[5], weights[4], plus[47:32], minus[47:32]) +
                          product(weights[7], weights[6], plus[63:48], minus[63:48]));
  endfunction

  // verilator lint_off BLKSEQ
  always_ff @(posedge clk_i) begin : p_units
    // A stage with n sums a unit keeps them in rows n to 2n - 1.
    logic [15:0]               sums_q[Lanes/2][Units];
    logic [Units*SumWidth-1:0] dots;
    logic [2*Chunk-1:0]        words[Units];
    logic [7:0]                weights[Units];
    logic [15:0]               plus[Lanes], minus[Lanes];
    logic [63:0]               four_plus, four_minus;
    int unsigned               u, i, c, l;

    // Only what is assigned on every path becomes a C++ local; anything else stops vectorisation.
    {u, i, c, l, four_plus, four_minus} = '0;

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
      for (l = 0; l < Lanes; l += 4) begin
        four_plus = 64'(plus_i[9*l+:36]);
        four_minus = 64'(minus_i[9*l+:36]);
        for (i = 0; i < 4; i++) begin
          plus[l+i] = 16'($signed(four_plus[9*i+:9]));
          minus[l+i] = 16'($signed(four_minus[9*i+:9]));
        end
      end
      for (c = 0; c < Lanes / Chunk; c++) begin
        for (u = 0; u < Units; u++) words[u] = tile_i[2*(Lanes*u+Chunk*c)+:2*Chunk];
        for (l = Chunk * c; l < Chunk * (c + 1); l += 4) begin
          four_plus = {plus[l+3], plus[l+2], plus[l+1], plus[l]};
          four_minus = {minus[l+3], minus[l+2], minus[l+1], minus[l]};
          for (u = 0; u < Units; u++) weights[u] = words[u][2*(l%Chunk)+:8];
          for (u = 0; u < Units; u++) begin
            sums_q[(Lanes+l)/4][u] = add_four(weights[u], four_plus, four_minus);
          end
        end
      end
    end
  end
  // verilator lint_on BLKSEQ

endmodule
