#include "tests/support/sandbox.h"

using namespace lockstep::test;

TEST_CASE("a decoder that takes 243 for a legal code fails", "[ternary_decoder][rtl]") {
    const Call call = Sandbox().runWithFault("ternary_decoder", "ternary_decoder/ternary_unpack.sv",
                                             "code < 243", "code < 244");
    CHECK(call.status == 1);
    CHECK_CONTAINS(call.out, "out_trits_o[0] is -1, expected 0");
}

TEST_CASE("a decoder that takes a beat a cycle late fails", "[ternary_decoder][rtl]") {
    const Call call =
        Sandbox().runWithFault("ternary_decoder", "ternary_decoder/ternary_decoder.sv",
                               "!out_valid_o || out_ready_i;", "!out_valid_o;");
    CHECK(call.status == 1);
    CHECK_CONTAINS(call.out, "cycle 4 of clk_i");
    CHECK_CONTAINS(call.out, "in_ready_o is 0, expected 1");
}
