#include "tb/flow/user_code.h"

#include <dlfcn.h>

#include <fmt/core.h>

#include "tb/flow/build_cache.h"
#include "tb/flow/job_pool.h"

namespace lockstep {

void loadUserCode(const std::vector<fs::path>& files) {
    if (files.empty()) return;
    const BuildCache& cache = BuildCache::shared();
    Words libraries(files.size());
    const auto build = [&](size_t index, Heartbeat&) {
        return cache.buildUserCode(files[index]).string();
    };
    const auto collect = [&](size_t index, JobResult& result) {
        libraries[index] = result.orThrow();
    };
    runJobs({files.size(), availableCores(), 0, build, collect});

    for (size_t i = 0; i < files.size(); ++i) {
        // Lazy and global, so that the files may call each other in any order.
        if (dlopen(libraries[i].c_str(), RTLD_LAZY | RTLD_GLOBAL) != nullptr) continue;
        throw InputError(fmt::format("{}: cannot be loaded: {}", displayPath(files[i]), dlerror()));
    }
}

}  // namespace lockstep
