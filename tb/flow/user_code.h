#pragma once

#include <vector>

#include "models/common/files.h"

namespace lockstep {

/// Compiles a user's C++ files, or finds them in the cache, and loads them into this process, where
/// they register their models, benches and tests. Throws InputError with the compiler's message.
void loadUserCode(const std::vector<fs::path>& files);

}  // namespace lockstep
