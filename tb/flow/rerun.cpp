#include "tb/flow/rerun.h"

#include <algorithm>

#include <fmt/core.h>

#include "tb/flow/json.h"
#include "tb/flow/paths.h"
#include "tb/flow/saved_stimulus.h"

namespace lockstep {
namespace {

constexpr const char* FailuresFile = "failures.json";

}  // namespace

BlockConfig& Reruns::blockOf(const Record& record) {
    const auto isIt = [&](const BlockConfig& block) {
        return block.name == record.block &&
               (record.config.empty() ? block.isBuiltIn : block.file == record.config);
    };
    if (std::none_of(blocks_.begin(), blocks_.end(), isIt)) {
        for (BlockConfig& block : BlockConfig::inFileOrBuiltIn(record.config))
            blocks_.push_back(std::move(block));
    }
    const auto found = std::find_if(blocks_.begin(), blocks_.end(), isIt);
    if (found == blocks_.end())
        throw InputError(fmt::format("{}: there is no block '{}' any more", displayPath(record.dir),
                                     record.block));
    return *found;
}

Run Reruns::runOf(const Record& record) {
    const BlockConfig& block = blockOf(record);
    const auto named = std::find_if(block.tests.begin(), block.tests.end(),
                                    [&](const TestCase& test) { return test.name == record.test; });
    if (named == block.tests.end() && record.stimulus.empty()) {
        throw InputError(fmt::format("{}: {} has no test '{}' any more", displayPath(record.dir),
                                     record.block, record.test));
    }
    const TestCase& test =
        named != block.tests.end()
            ? *named
            : stimulusTests_.emplace_back(stimulusTest(record.test, block, record.stimulus));
    if (test.options.checkData) test.options.checkData(record.data);
    // A parameter that the block has gained since takes its default.
    Params params = record.params;
    for (const auto& [name, values] : block.params) params.try_emplace(name, values.front());
    return {&block, &test, params, record.seed, record.data};
}

void saveFailures(const fs::path& out, const std::vector<Record>& records) {
    Words runs;
    for (const Record& record : records) {
        if (record.status != Status::Pass) runs.push_back(record.dir.filename().string());
    }
    writeFileAtomically(out / FailuresFile, jsonText({{"version", 1}, {"runs", runs}}));
}

std::vector<Record> loadFailures(const fs::path& out) {
    const fs::path file = out / FailuresFile;
    if (!fs::exists(file))
        throw InputError(fmt::format("no regression has finished in {}", displayPath(out)));
    Words names;
    try {
        parseShallow(readFile(file), file).at("runs").get_to(names);
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{}: damaged: {}", displayPath(file), error.what()));
    }
    if (names.empty())
        throw InputError(fmt::format("the last regression in {} had no failure", displayPath(out)));
    std::vector<Record> records;
    for (const std::string& name : names) records.push_back(loadRecord(out / "runs" / name));
    return records;
}

const std::string& SourceHasher::hashOf(const std::string& file) {
    const auto [entry, isNew] = known_.try_emplace(file);
    if (isNew && fs::is_regular_file(file)) entry->second = contentHash(readFile(file));
    return entry->second;
}

SourceHashes SourceHasher::hashesFor(const Run& run, const Words& rtlFiles) {
    std::vector<fs::path> files = run.block->codeFiles;
    files.insert(files.end(), {run.block->file, libraryPath()});
    for (const std::string& file : rtlFiles) files.push_back(run.block->rtl.base / file);
    if (const auto& stimulus = run.test->options.stimulus) files.emplace_back(stimulus->file);
    if (fs::is_regular_file(run.data)) files.push_back(run.data);
    for (const char* extension : {".npy", ".yaml", ".csv", ".tflite"}) {
        if (!fs::is_directory(run.data)) break;
        for (const fs::path& file : filesIn(run.data, extension)) files.push_back(file);
    }
    SourceHashes hashes;
    for (const fs::path& file : files) {
        const std::string path = fs::absolute(file).lexically_normal().string();
        hashes[path] = hashOf(path);
    }
    return hashes;
}

Words SourceHasher::changed(const SourceHashes& recorded) {
    Words files;
    for (const auto& [file, hash] : recorded) {
        if (hashOf(file) != hash) files.push_back(displayPath(file));
    }
    return files;
}

}  // namespace lockstep
