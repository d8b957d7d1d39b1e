#pragma once

#include <vector>

#include "models/common/files.h"

namespace lockstep {

fs::path libraryPath();

/// Where Lockstep is installed or built: the folder above its library.
fs::path prefixDir();

/// The folder with Lockstep's own `configs`, `rtl` and plug-in sources: `share/lockstep` beside the
/// library. In a build tree its entries link to the checkout.
fs::path shareDir();

/// `$XDG_CACHE_HOME/lockstep`, or `~/.cache/lockstep`.
fs::path cacheDir();

/// The files of a folder that have this extension, by name.
std::vector<fs::path> filesIn(const fs::path& folder, const std::string& extension);

}  // namespace lockstep
