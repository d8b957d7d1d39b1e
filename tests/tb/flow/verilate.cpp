#include "tb/flow/verilate.h"

#include "tests/support/sandbox.h"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE("ports keep their names, widths and signs", "[cache]") {
    const Sandbox box;
    box.write("top.sv",
              "module top (input a__b, input signed [0:8] template, output [99:0] wide);\n"
              "  assign wide = {100{a__b}} ^ 100'(template);\nendmodule\n");
    const Recipe recipe{"top", {box.path(), "top", {"top.sv"}, {}}, {}};
    std::string ports;
    for (const RtlPort& port : verilate(Toolchain::find(), recipe, box.path("made")).top.ports) {
        ports += port.name + (port.isInput ? " in " : " out ") + (port.isSigned ? "s" : "u") +
                 std::to_string(port.width) + "; ";
    }
    CHECK(ports == "a__b in u1; template in s9; wide out u100; ");
}
