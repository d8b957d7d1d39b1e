// The TMat's dot units as loops in one process, which Verilator turns into vector instructions. It
// has the ports, timing and registers of tmat_structural.
//
// Latency, throughput and reset: see tdot.
// Formats: unit u has row u of the tile; its dot product is sign-extended to SumWidth.
//
// The speed rests on the style: unsigned loop variables, the units in the innermost loop, masks in
// place of ?:, and registers that are local and assigned with =, the last stage first.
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
  // adder bits than tdot has. `sign` is the top one of those bits.
  function automatic logic [15:0] kept(logic [15:0] sum, logic [15:0] sign);
    kept = sum & (sign + sign - 16'd1);
  endfunction

  function automatic logic [15:0] extended(logic [15:0] sum, logic [15:0] sign);
    extended = sum | -(sum & sign);
  endfunction

  function automatic logic [15:0] product(logic [1:0] weight, logic [15:0] plus, logic [15:0] minus);
    product = {16{weight[0]}} & (plus ^ ({16{weight[1]}} & (plus ^ minus)));
  endfunction

  // verilator lint_off BLKSEQ
  always_ff @(posedge clk_i) begin : p_units
    // A stage with n sums a unit keeps them in rows n to 2n - 1.
    logic [15:0]               sums_q[Lanes/2][Units];
    logic [Units*SumWidth-1:0] dots;
    logic [2*Chunk-1:0]        weights[Units];
    logic [15:0]               plus[4], minus[4];
    logic [15:0]               sign;
    logic signed [Stages+8:0]  left, right;
    logic [7:0]                four;

    if (en_i[Stages-1]) begin
      for (int unsigned u = 0; u < Units; u++) begin
        left = sums_q[2][u][Stages+8:0];
        right = sums_q[3][u][Stages+8:0];
        dots[SumWidth*u+:SumWidth] = SumWidth'(left) + SumWidth'(right);
      end
      dots_o <= dots;
    end

    for (int unsigned s = Stages - 2; s > 0; s--) begin
      if (en_i[s]) begin
        sign = 16'h200 << s;
        for (int unsigned i = 0; i < (Lanes >> (s + 2)); i++) begin
          for (int unsigned u = 0; u < Units; u++) begin
            sums_q[(Lanes>>(s+2))+i][u] = kept(
                extended(sums_q[2*(Lanes>>(s+2))+i][u], sign) +
                extended(sums_q[3*(Lanes>>(s+2))+i][u], sign), sign << 1);
          end
        end
      end
    end

    if (en_i[0]) begin
      for (int unsigned c = 0; c < Lanes / Chunk; c++) begin
        for (int unsigned u = 0; u < Units; u++) weights[u] = tile_i[2*(Lanes*u+Chunk*c)+:2*Chunk];
        for (int unsigned q = 0; q < Chunk / 4; q++) begin
          for (int unsigned l = 0; l < 4; l++) begin
            plus[l] = 16'($signed(plus_i[9*(Chunk*c+4*q+l)+:9]));
            minus[l] = 16'($signed(minus_i[9*(Chunk*c+4*q+l)+:9]));
          end
          for (int unsigned u = 0; u < Units; u++) begin
            four = weights[u][8*q+:8];
            sums_q[Lanes/4+Chunk/4*c+q][u] = kept(
                product(four[1:0], plus[0], minus[0]) + product(four[3:2], plus[1], minus[1]) +
                product(four[5:4], plus[2], minus[2]) + product(four[7:6], plus[3], minus[3]),
                16'h400);
          end
        end
      end
    end
  end
  // verilator lint_on BLKSEQ

endmodule
