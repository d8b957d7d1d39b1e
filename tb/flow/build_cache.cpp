#include "tb/flow/build_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/paths.h"
#include "tb/flow/plugin_compiler.h"

namespace lockstep {
namespace {

/// Raise this when a change to the flow makes other plug-ins from the same inputs.
constexpr const char* CacheFormat = "3";
constexpr const char* Library = "plugin.so";
constexpr const char* FilesRead = "files.txt";
constexpr const char* Warnings = "warnings.txt";

std::string hashOf(const Words& parts) {
    std::string all;
    for (const std::string& part : parts) all += fmt::format("{}:{}", part.size(), part);
    return contentHash(all);
}

std::string hashOfFiles(const fs::path& base, const Words& files) {
    Words parts;
    for (const std::string& file : files) {
        parts.push_back(fs::is_regular_file(base / file) ? "=" + readFile(base / file) : "missing");
    }
    return hashOf(parts);
}

/// A new file in a searched folder may hide the one that the last build found.
Words hdlFilesIn(const fs::path& folder) {
    const Words extensions = {".v", ".sv", ".vh", ".svh", ".svi", ".inc", ".h"};
    Words names;
    for (const fs::path& file : fs::directory_iterator(folder)) {
        const bool isHdl =
            std::find(extensions.begin(), extensions.end(), file.extension()) != extensions.end();
        if (isHdl && file.filename().string().front() != '.')
            names.push_back(file.filename().string());
    }
    std::sort(names.begin(), names.end());
    return names;
}

std::optional<fs::path> libraryIn(const fs::path& entry) {
    return fs::exists(entry / Library) ? std::optional(entry / Library) : std::nullopt;
}

/// The right to build one entry, with a folder to do it in. The lock goes with the process, and the
/// next holder clears what a killed one left.
class Workshop {
public:
    explicit Workshop(const fs::path& folder) : folder_(folder) {
        fs::create_directories(folder.parent_path());
        const std::string lockFile = folder.string() + ".lock";
        lock_ = open(lockFile.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
        if (lock_ < 0 || flock(lock_, LOCK_EX) != 0) {
            throw ToolError(fmt::format("cannot lock {}: {}", lockFile, std::strerror(errno)));
        }
        clear();
    }

    ~Workshop() {
        std::error_code ignored;
        fs::remove_all(folder_, ignored);
        close(lock_);
    }

    Workshop(const Workshop&) = delete;
    Workshop& operator=(const Workshop&) = delete;

    const fs::path& folder() const { return folder_; }
    fs::path product() const { return folder_ / "entry"; }

    void clear() const {
        fs::remove_all(folder_);
        fs::create_directories(product());
    }

    fs::path publish(const fs::path& entry) const {
        fs::create_directories(entry.parent_path());
        fs::remove_all(entry);  // what is left of an entry whose library was deleted
        fs::rename(product(), entry);
        return entry / Library;
    }

private:
    fs::path folder_;
    int lock_ = -1;
};

}  // namespace

BuildCache::BuildCache(Toolchain tools, fs::path folder)
    : tools_(std::move(tools)), folder_(std::move(folder)) {
    toolsKey_ =
        hashOf({CacheFormat, tools_.identity,
                hashOfFiles(shareDir() / "plugin", {"abi.h", "model_adapter.h", "runtime.cpp"})});
}

const BuildCache& BuildCache::shared() {
    static const BuildCache cache(Toolchain::find(), cacheDir());
    return cache;
}

fs::path BuildCache::runtimeEntry(Waves waves) const {
    return folder_ / "runtimes" / fmt::format("{}-{}", toolsKey_, static_cast<int>(waves));
}

std::optional<fs::path> BuildCache::findRuntime(Waves waves) const {
    return libraryIn(runtimeEntry(waves));
}

fs::path BuildCache::buildRuntime(Waves waves) const {
    const Workshop workshop(folder_ / "work" / runtimeEntry(waves).filename());
    if (auto found = findRuntime(waves)) return *found;
    compileRuntime(tools_, waves, workshop.folder(), workshop.product() / Library);
    return workshop.publish(runtimeEntry(waves));
}

// Which files a design includes is known only once Verilator has read it. So the recipe's key finds
// the list from the last build, and the entry's key adds the content of the files on that list.
std::string BuildCache::recipeKey(const Recipe& recipe) const {
    Words parts = verilatorArguments(recipe);
    append(parts, {toolsKey_, hashOfFiles(recipe.rtl.base, recipe.rtl.files)});
    parts.push_back(std::to_string(static_cast<int>(recipe.rtl.form)));
    for (const Located& signal : recipe.watched) parts.push_back(signal.name);
    for (const std::string& dir : recipe.rtl.searchDirs)
        append(parts, hdlFilesIn(recipe.rtl.base / dir));
    return hashOf(parts);
}

fs::path BuildCache::inputListOf(const Recipe& recipe) const {
    return folder_ / "inputs" / recipeKey(recipe);
}

Words BuildCache::knownInputs(const Recipe& recipe) const {
    const fs::path list = inputListOf(recipe);
    const std::string text = fs::exists(list) ? readFile(list) : "";
    return text.empty() ? Words() : split(text, '\n');
}

fs::path BuildCache::designEntry(const Recipe& recipe) const {
    Words parts = knownInputs(recipe);
    append(parts, {recipeKey(recipe), hashOfFiles(recipe.rtl.base, parts)});
    return folder_ / "designs" / hashOf(parts);
}

std::optional<fs::path> BuildCache::findDesign(const Recipe& recipe) const {
    return libraryIn(designEntry(recipe));
}

fs::path BuildCache::buildDesign(const Recipe& recipe) const {
    const Workshop workshop(folder_ / "work" / recipeKey(recipe));
    for (;;) {
        const fs::path entry = designEntry(recipe);
        if (auto found = libraryIn(entry)) return *found;

        const Verilated verilated = verilate(tools_, recipe, workshop.folder());
        Words unlisted;
        for (const std::string& file : verilated.filesRead) {
            const Words& listed = recipe.rtl.files;
            if (std::find(listed.begin(), listed.end(), file) == listed.end()) {
                unlisted.push_back(file);
            }
        }
        if (unlisted != knownInputs(recipe)) {
            writeFileAtomically(inputListOf(recipe), joined(unlisted, "\n"));
        }
        // The key moves if a file was edited meanwhile, or the list was new. Then what Verilator
        // read may not be what was hashed.
        if (designEntry(recipe) != entry) {
            workshop.clear();
            continue;
        }
        compileDesign(tools_, verilated, recipe, workshop.folder(), workshop.product() / Library);
        writeFileAtomically(workshop.product() / Warnings, verilated.warnings);
        writeFileAtomically(workshop.product() / FilesRead, joined(verilated.filesRead, "\n"));
        return workshop.publish(entry);
    }
}

fs::path BuildCache::buildUserCode(const fs::path& file) const {
    const auto keyNow = [&] {
        return hashOf({toolsKey_, LOCKSTEP_VERSION, preprocessUserCode(tools_, file)});
    };
    for (;;) {
        const std::string key = keyNow();
        const fs::path entry = folder_ / "code" / key;
        if (auto found = libraryIn(entry)) return *found;
        const Workshop workshop(folder_ / "work" / key);
        if (auto found = libraryIn(entry)) return *found;
        compileUserCode(tools_, file, workshop.folder(), workshop.product() / Library);
        if (keyNow() == key) return workshop.publish(entry);
    }
}

RtlModule BuildCache::elaborate(const Recipe& recipe) const {
    const Workshop workshop(folder_ / "work" / recipeKey(recipe));
    return verilate(tools_, recipe, workshop.folder()).top;
}

Words BuildCache::filesOf(const fs::path& design) {
    return split(readFile(design.parent_path() / FilesRead), '\n');
}

std::string BuildCache::warningsOf(const fs::path& design) {
    return readFile(design.parent_path() / Warnings);
}

}  // namespace lockstep
