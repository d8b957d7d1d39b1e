#include "tb/flow/generated_code.h"

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE("only a design without objects loses its collector", "[cache]") {
    for (const bool hasObjects : {false, true}) {
        const Sandbox box;
        box.write("Vdesign___024root.h", "    CData a;\n    VL_INW(b,127,0,4);\n");
        box.write(
            "Vdesign.cpp",
            "    vlSymsp->__Vm_deleter.deleteAll();\n    eval();\n    Verilated::endOfEval(q);");
        box.write("Vdesign_0.cpp", hasObjects ? "    packet = VL_NEW(Packet, vlSymsp);" : "");
        adjustGeneratedCode(box.path());
        CHECK(readFile(box.path("Vdesign.cpp")) ==
              std::string(hasObjects ? "    vlSymsp->__Vm_deleter.deleteAll();" : "") +
                  "\n    eval();\n");
        CHECK(readFile(box.path("Vdesign___024root.h")) ==
              "    CData a;\nalignas(64)    VL_INW(b,127,0,4);\n");
    }
}
