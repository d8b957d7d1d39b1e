#include "tb/flow/regression.h"

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/builds.h"
#include "tb/flow/job_pool.h"
#include "tb/flow/progress.h"
#include "tb/flow/rerun.h"
#include "tb/kernel/simulation.h"
#include "tb/kernel/stimulus.h"
#include "tb/kernel/wave_recorder.h"

namespace lockstep {
namespace {

/// Failures logged as they happen. The summary groups all of them.
constexpr size_t EarlyWarnings = 3;
constexpr const char* WaveFile = "wave.fst";

Record blankRecord(const Run& run, const Build& build, const RegressionOptions& options) {
    Record record;
    record.block = run.block->name;
    record.test = run.test->name;
    record.seed = run.seed;
    record.params = run.params;
    record.chosenParams = run.chosenParams();
    if (!run.block->isBuiltIn) record.config = run.block->file;
    if (!run.data.empty()) record.data = fs::absolute(run.data).lexically_normal();
    if (const auto& stimulus = run.test->options.stimulus)
        record.stimulus = fs::absolute(stimulus->file).lexically_normal();
    record.build = build.files.design.parent_path().filename().string();
    record.dir = fs::absolute(options.out / "runs" / run.name()).lexically_normal();
    record.command = shellQuoted(options.program);
    for (const std::string& word : run.arguments()) record.command += " " + shellQuoted(word);
    return record;
}

/// Runs in the child.
Outcome simulateRun(const Run& run, const Build& build, const fs::path& wave,
                    Heartbeat& heartbeat) {
    if (!build.error.empty()) throw ToolError(build.error);
    PluginDesign design(build.files, run.test->options.initialState, run.seed);
    std::optional<WaveRecorder> recorder;
    const auto prepare = [&](Bench& bench) {
        if (wave.empty()) return;
        design.startWave(wave);
        bench.setup().harness.addObserver(
            recorder.emplace(design, bench, 0, std::vector<Port>(), ""));
    };
    return simulate({design, run.block->description, run.block->makeBench, *run.test, run.params,
                     run.seed, enterFolderOf(run), prepare, nullptr, &heartbeat});
}

void judge(const JobResult& result, Record& record) {
    using End = JobResult::End;
    record.seconds = result.seconds;
    record.peakMegabytes = result.peakMegabytes;
    if (result.end == End::Returned || result.end == End::BadInput) {
        record.outcome = decodeOutcome(result.orThrow());
        record.status = record.outcome.failure ? Status::Fail : Status::Pass;
        return;
    }
    record.outcome.failure = failureOfJob(result);
    record.outcome.cycles = result.cycle;
    record.status = result.end == End::Hung ? Status::Fail : Status::Error;
}

void saveRun(Record& record, const JobResult& result, bool waves) {
    const fs::path wave = record.dir / WaveFile;
    // A wave of an earlier run would not show this one.
    if (!waves) fs::remove(wave);
    if (fs::exists(wave)) record.wave = wave;
    if (result.output.empty()) {
        fs::remove(record.dir / "sim.log");
    } else {
        writeFileAtomically(record.dir / "sim.log", result.output);
    }
    writeFileAtomically(record.dir / "record.json", toJson(record));
}

}  // namespace

fs::path enterFolderOf(const Run& run) {
    if (run.block->isBuiltIn) return run.data;
    fs::path data = run.data.empty() ? "" : fs::absolute(run.data);
    fs::current_path(run.block->file.parent_path());
    return data;
}

Failure failureOfJob(const JobResult& result) {
    Failure failure{"tool", "", result.text};
    if (result.end != JobResult::End::ToolFailed) {
        failure.kind = result.end == JobResult::End::Hung ? "hang" : "crash";
        failure.message = fmt::format("at cycle {} the simulation {}", result.cycle, result.text);
    }
    failure.cycle = result.cycle;
    failure.time = result.time;
    return failure;
}

std::vector<Record> runRegression(const std::vector<Run>& runs, const RegressionOptions& options) {
    std::vector<Recipe> recipes;
    std::map<std::pair<const BlockConfig*, Params>, size_t> recipeIndex;
    for (const Run& run : runs) {
        if (recipeIndex.try_emplace({run.block, run.params}, recipes.size()).second) {
            recipes.push_back(
                run.block->recipe(run.params, options.waves ? Waves::Fst : Waves::None));
        }
    }
    const std::vector<Build> builds = buildAll(recipes, options.jobs);
    const auto buildOf = [&](const Run& run) -> const Build& {
        return builds[recipeIndex.at({run.block, run.params})];
    };

    std::vector<Record> records;
    records.reserve(runs.size());
    SourceHasher hasher;
    for (const Run& run : runs) records.push_back(blankRecord(run, buildOf(run), options));

    // Hashed now, so that an edit in the course of the regression counts as a change.
    for (const Run& run : runs) {
        if (&run == runs.data() || run.test != (&run - 1)->test)
            hasher.hashesFor(run, buildOf(run).sources);
    }

    Progress progress("running", runs.size());
    size_t failures = 0;
    const auto work = [&](size_t index, Heartbeat& heartbeat) {
        const fs::path& dir = records[index].dir;
        const fs::path wave = options.waves ? dir / WaveFile : "";
        if (options.waves) {
            fs::create_directories(dir);
            fs::remove(wave);
        }
        return encodeOutcome(simulateRun(runs[index], buildOf(runs[index]), wave, heartbeat));
    };
    const auto done = [&](size_t index, JobResult& result) {
        Record& record = records[index];
        judge(result, record);
        // Only a failure is replayed, and so needs to know whether its sources have changed.
        if (record.status != Status::Pass)
            record.sources = hasher.hashesFor(runs[index], buildOf(runs[index]).sources);
        saveRun(record, result, options.waves);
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
