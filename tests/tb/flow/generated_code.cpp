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
        box.write("include/verilated.cpp", "void other() {\n}\n");
        adjustGeneratedCode(box.path(), box.path("include"));
        CHECK(readFile(box.path("Vdesign.cpp")) ==
              std::string(hasObjects ? "    vlSymsp->__Vm_deleter.deleteAll();" : "") +
                  "\n    eval();\n");
        CHECK(readFile(box.path("Vdesign___024root.h")) ==
              "    CData a;\nalignas(64)    VL_INW(b,127,0,4);\n");
    }
}

TEST_CASE("a library's scheduler loop is compiled with the design, word for word", "[cache]") {
    const std::string loop =
        "template <bool Profiling>\nvoid VerilatedEvalLoop::evalImpl() {\n"
        "    do {\n    } while (m_model.step());\n}\n";
    const Sandbox box;
    box.write("include/verilated.cpp", "void before() {\n}\n" + loop + "void after() {\n}\n");
    box.write("Vdesign___024root.h", "");
    box.write("Vdesign.h", "    friend class Vdesign__Syms;");
    box.write("Vdesign.cpp", "design");
    adjustGeneratedCode(box.path(), box.path("include"));
    CHECK(readFile(box.path("Vdesign.cpp")) ==
          "design\n#define m_model static_cast<Vdesign&>(m_model)\n" + loop + "#undef m_model\n");
    CHECK(readFile(box.path("Vdesign.h")) ==
          "    friend class Vdesign__Syms; friend class VerilatedEvalLoop;");
}
