#pragma once

#include "models/common/files.h"

namespace lockstep {

/// Edits the C++ that Verilator wrote into `folder`, for repeatable initial values and for speed.
/// A line that another Verilator writes otherwise is left as it is.
void adjustGeneratedCode(const fs::path& folder, const fs::path& verilatorIncludes);

}  // namespace lockstep
