#pragma once

#include "tb/flow/verilate.h"

namespace lockstep {

// The compiler is called directly, because Verilator's makefiles refuse a path with a space and
// optimise for size. Both functions work in `folder`, and throw ToolError.

void compileRuntime(const Toolchain& tools, bool waves, const fs::path& folder,
                    const fs::path& library);

/// `folder` holds what verilate() wrote.
void compileDesign(const Toolchain& tools, const Verilated& verilated, bool waves,
                   const fs::path& folder, const fs::path& library);

}  // namespace lockstep
