#include "tb/flow/paths.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

#include "models/common/error.h"
#include "tb/flow/command.h"

namespace lockstep {

fs::path libraryPath() {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&libraryPath), &library);
    return fs::canonical(library.dli_fname);
}

fs::path prefixDir() {
    return libraryPath().parent_path().parent_path();
}

fs::path shareDir() {
    return prefixDir() / "share/lockstep";
}

fs::path cacheDir() {
    if (const fs::path cache = environmentOr("XDG_CACHE_HOME"); !cache.empty())
        return fs::absolute(cache) / "lockstep";
    if (const fs::path home = environmentOr("HOME"); !home.empty()) return home / ".cache/lockstep";
    throw ToolError("there is no place for the build cache: set XDG_CACHE_HOME or HOME");
}

std::vector<fs::path> filesIn(const fs::path& folder, const std::string& extension) {
    std::vector<fs::path> files;
    for (const fs::path& file : fs::directory_iterator(fs::canonical(folder))) {
        const bool hidden = file.filename().string().front() == '.';
        if (file.extension() == extension && !hidden) files.push_back(file);
    }
    std::sort(files.begin(), files.end());
    return files;
}

}  // namespace lockstep
