#pragma once

#include <string>

#include "tb/flow/command.h"

namespace lockstep {

enum class Waves { None, Fst, Vcd };

/// The programs that turn RTL into a plug-in.
struct Toolchain {
    /// Takes `$VERILATOR` and `$LOCKSTEP_CXX` where they are set. Otherwise clang++ is preferred,
    /// as its code for wide designs runs faster. Throws ToolError if a program is missing.
    static Toolchain find();

    std::string verilator;
    int verilatorVersion = 0;  ///< 5006 for 5.006
    fs::path verilatorIncludes;
    std::string compiler;

    /// Differs whenever the same sources could give other code: versions, paths, the processor.
    std::string identity;

    /// The compiler with the flags that the runtime and the designs must share.
    Words compileCommand(Waves waves) const;
};

}  // namespace lockstep
