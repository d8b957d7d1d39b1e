// The on-chip weights: a memory that gives a tile a cycle, and its decoders. It goes round its tiles
// in order, and keeps the next two ready.
//
// Latency:    the first tile is valid two cycles after running_i rises.
// Throughput: a tile a cycle.
// Formats:    a tile is Lanes rows of ceil(Lanes / 5) codes. It is loaded in banks of 4 * Lanes
//             bytes, at address 16 * tile + bank. See ternary_unpack and tmat_core.
// Reset:      asynchronous; back to the first tile. The weights stay.
// Illegal:    a code above 242 gives five zeros, and sets code_error_o until reset.
module weight_memory #(
  parameter int unsigned Lanes = 256,  // rows and columns of a tile
  parameter int unsigned Tiles = 2658  // 2 to 4,096
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,
  input  logic                     load_i,
  input  logic [15:0]              load_at_i,
  input  logic [32*Lanes-1:0]      load_data_i,
  input  logic                     running_i,
  input  logic [11:0]              last_tile_i,
  output logic                     valid_o,
  input  logic                     pop_i,
  output logic [2*Lanes*Lanes-1:0] tile_o,
  output logic                     code_error_o
);

  localparam int unsigned RowCodes = (Lanes + 4) / 5;
  localparam int unsigned Codes = Lanes * RowCodes;
  localparam int unsigned Banks = (RowCodes + 3) / 4;

  // verilator lint_off UNUSEDSIGNAL
  logic [Banks*32*Lanes-1:0] codes;  // the last bank's padding is not read
  // verilator lint_on UNUSEDSIGNAL
  logic [11:0] tile_q;
  logic        codes_valid_q, read, decode, error;

  assign decode = codes_valid_q && (!valid_o || pop_i);
  assign read = running_i && (!codes_valid_q || decode);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      tile_q        <= '0;
      codes_valid_q <= 1'b0;
      valid_o       <= 1'b0;
      code_error_o  <= 1'b0;
    end else begin
      if (read) tile_q <= tile_q == last_tile_i ? '0 : tile_q + 12'd1;
      codes_valid_q <= running_i;
      valid_o       <= codes_valid_q;
      code_error_o  <= code_error_o || (valid_o && error);
    end
  end

  for (genvar b = 0; b < Banks; b++) begin : g_bank
    word_memory #(
      .Width(32 * Lanes),
      .Words(Tiles)
    ) u_bank (
      .clk_i,
      .write_i   (load_i && load_at_i[3:0] == 4'(b)),
      .write_at_i(16'(load_at_i[15:4])),
      .data_i    (load_data_i),
      .read_i    (read),
      .read_at_i (16'(tile_q)),
      .data_o    (codes[32*Lanes*b+:32*Lanes])
    );
  end

  ternary_unpack #(
    .Codes   (Codes),
    .Rows    (Lanes),
    .RowTrits(Lanes)
  ) u_unpack (
    .clk_i,
    .en_i   (decode),
    .codes_i(codes[8*Codes-1:0]),
    .trits_o(tile_o),
    .error_o(error)
  );

endmodule
