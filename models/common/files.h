#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace lockstep {

namespace fs = std::filesystem;

/// Throws InputError if the file is missing, unreadable or larger than `maxBytes`.
std::string readFile(const fs::path& path, uint64_t maxBytes = uint64_t{1} << 30);

/// Makes the folders on the way. Readers see the old content or the new, never a part.
void writeFileAtomically(const fs::path& path, std::string_view content);

/// Relative to the working directory if the path is below it, for messages and commands.
std::string displayPath(const fs::path& path);

}  // namespace lockstep
