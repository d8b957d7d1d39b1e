#pragma once

#include <set>
#include <string>
#include <vector>

#include "tb/flow/recipe.h"
#include "tb/flow/toolchain.h"

namespace lockstep {

struct RtlPort {
    std::string name;
    std::string member;  ///< in the verilated class
    unsigned width = 1;
    bool isInput = false;
    bool isSigned = false;
    std::string range = {};  ///< such as "[7:0]"
};

/// The top module of a design.
struct RtlModule {
    std::string name;
    std::vector<RtlPort> ports;  ///< in the order of the source
    std::vector<std::pair<std::string, std::string>> params;
    Words moduleNames;                    ///< of the whole design
    std::set<std::string> variableNames;  ///< of the whole design, without their scopes
};

/// What Verilator made of a recipe.
struct Verilated {
    RtlModule top;
    Words filesRead;  ///< with those that were included, and without Verilator's own
    std::string warnings;
};

/// Writes the design's C++ into `folder`. Throws InputError where Verilator refuses the RTL or its
/// parameters, and ToolError where Verilator itself fails.
Verilated verilate(const Toolchain& tools, const Recipe& recipe, const fs::path& folder);

}  // namespace lockstep
