#include "tb/flow/rtl_config.h"

#include <fmt/core.h>

namespace lockstep {
namespace {

bool isBelow(const fs::path& path, const fs::path& folder) {
    return *path.lexically_relative(folder).begin() != "..";
}

}  // namespace

RtlSources readRtlSources(const Yaml& rtl, const fs::path& folder) {
    rtl.allowKeys({"top", "files", "verilator_flags"});
    RtlSources sources{folder, rtl.at("top").text(), {}, rtl.texts("verilator_flags")};
    std::vector<fs::path> files;
    for (const Yaml& item : rtl.at("files").items()) {
        const fs::path file = fs::weakly_canonical(folder / item.text());
        if (!fs::is_regular_file(file)) {
            item.refuse(fmt::format("there is no file {}", displayPath(file)));
        }
        while (!isBelow(file, sources.base)) sources.base = sources.base.parent_path();
        files.push_back(file);
    }
    if (files.empty()) rtl.at("files").refuse("at least one file is needed");
    for (const fs::path& file : files) {
        sources.files.push_back(file.lexically_relative(sources.base).string());
    }
    return sources;
}

}  // namespace lockstep
