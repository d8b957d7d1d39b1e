#include "tb/flow/regression.h"

#include <unistd.h>

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/builds.h"
#include "tb/flow/job_pool.h"
#include "tb/flow/progress.h"
#include "tb/kernel/simulation.h"

namespace lockstep {
namespace {

/// Failures logged as they happen. The summary groups all of them.
constexpr size_t EarlyWarnings = 3;

Record blankRecord(const Run& run, const Build& build, const RegressionOptions& options) {
    Record record;
    record.block = run.block->name;
    record.test = run.test->name;
    record.seed = run.seed;
    record.params = run.params;
    record.chosenParams = run.chosenParams();
    if (!run.block->isBuiltIn) record.config = run.block->file;
    if (!run.data.empty()) record.data = fs::absolute(run.data).lexically_normal();
    record.build = build.files.design.parent_path().filename().string();
    record.dir = fs::absolute(options.out / "runs" / run.name()).lexically_normal();
    record.command = shellQuoted(options.program);
    for (const std::string& word : run.arguments()) record.command += " " + shellQuoted(word);
    return record;
}

/// Runs in the child.
Outcome simulateRun(const Run& run, const Build& build, const fs::path& wave,
                    std::atomic<uint64_t>& progress) {
    if (!build.error.empty()) throw ToolError(build.error);
    PluginDesign design(build.files, run.test->options.initialState, run.seed);
    if (!wave.empty()) design.startWave(wave);
    return simulate({design, run.block->description, run.block->makeBench, *run.test, run.params,
                     run.seed, run.data, !wave.empty(), &progress});
}

void judge(const JobResult& result, Record& record) {
    using End = JobResult::End;
    record.seconds = result.seconds;
    record.peakMegabytes = result.peakMegabytes;
    if (result.end == End::BadInput) result.orThrow();
    if (result.end == End::Returned) {
        record.outcome = decodeOutcome(result.text);
        record.status = record.outcome.failure ? Status::Fail : Status::Pass;
        return;
    }
    Failure failure{"tool", "", result.text};
    if (result.end != End::ToolFailed) {
        failure.kind = result.end == End::Hung ? "hang" : "crash";
        failure.message =
            fmt::format("after cycle {} the simulation {}", result.progress, result.text);
    }
    failure.cycle = record.outcome.cycles = result.progress;
    record.outcome.failure = failure;
    record.status = result.end == End::Hung ? Status::Fail : Status::Error;
}

/// The name has this process in it, as another regression may be making the same run.
fs::path partialWave(const Record& record, pid_t owner) {
    return record.dir / fmt::format("wave.{}.partial.fst", owner);
}

void saveRun(Record& record, const JobResult& result) {
    const fs::path wave = record.dir / "wave.fst";
    const fs::path partial = partialWave(record, getpid());
    if (result.end == JobResult::End::Returned && fs::exists(partial)) {
        fs::rename(partial, wave);
        record.wave = wave;
    } else {
        // A wave of an earlier run would not show this one.
        fs::remove(partial);
        fs::remove(wave);
    }
    if (result.output.empty()) {
        fs::remove(record.dir / "sim.log");
    } else {
        writeFileAtomically(record.dir / "sim.log", result.output);
    }
    writeFileAtomically(record.dir / "record.json", toJson(record));
}

}  // namespace

std::vector<Record> runRegression(const std::vector<Run>& runs, const RegressionOptions& options) {
    std::vector<Recipe> recipes;
    std::map<std::pair<const BlockConfig*, Params>, size_t> recipeIndex;
    for (const Run& run : runs) {
        if (recipeIndex.try_emplace({run.block, run.params}, recipes.size()).second) {
            recipes.push_back(run.block->recipe(run.params, options.waves));
        }
    }
    const std::vector<Build> builds = buildAll(recipes, options.jobs);
    const auto buildOf = [&](const Run& run) -> const Build& {
        return builds[recipeIndex.at({run.block, run.params})];
    };

    std::vector<Record> records;
    records.reserve(runs.size());
    for (const Run& run : runs) records.push_back(blankRecord(run, buildOf(run), options));

    Progress progress("running", runs.size());
    size_t failures = 0;
    const auto work = [&](size_t index, std::atomic<uint64_t>& cycle) {
        if (options.waves) fs::create_directories(records[index].dir);
        const fs::path wave = options.waves ? partialWave(records[index], getppid()) : "";
        return encodeOutcome(simulateRun(runs[index], buildOf(runs[index]), wave, cycle));
    };
    const auto done = [&](size_t index, JobResult& result) {
        Record& record = records[index];
        judge(result, record);
        saveRun(record, result);
        const bool failed = record.status != Status::Pass;
        if (failed && failures++ < EarlyWarnings && runs.size() > 1) {
            progress.say(fmt::format("{}: {}", nameOf(record.status), runs[index].name()));
        }
        progress.finishOne(failed);
    };
    runJobs({runs.size(), options.jobs, options.hangSeconds, work, done});
    return records;
}

}  // namespace lockstep
