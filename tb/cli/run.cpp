#include <algorithm>

#include <fmt/core.h>

#include "tb/cli/report.h"
#include "tb/flow/json.h"
#include "tb/flow/junit.h"
#include "tb/flow/pattern.h"
#include "tb/flow/rerun.h"
#include "tb/flow/saved_stimulus.h"
#include "tb/flow/slurm.h"
#include "tb/flow/summary.h"

namespace lockstep {
namespace {

/// Larger seeds would lose digits in a script that reads JSON numbers as doubles.
constexpr int64_t MaxSeed = (int64_t{1} << 53) - static_cast<int64_t>(MaxRuns);

class RunCommand final : public Subcommand {
public:
    void declare(Arguments& arguments) override {
        arguments.list("pattern", "PATTERN", selection_.patterns,
                       "BLOCK or BLOCK.TEST, with globs (default: the smoke suite)");
        arguments.text("--suite", "S", selection_.suite,
                       "smoke, regress, nightly or a .yaml file; patterns narrow it");
        arguments.text("--config", "FILE.yaml", config_,
                       "Run the block that this YAML file describes");
        arguments.number("--seed", "N", seed_, 0, MaxSeed, "The first seed (default: 1)");
        arguments.number("--reseed", "N", selection_.reseed, 1, MaxRuns,
                         "Run each test with N seeds");
        arguments.list("--param", "NAME=VALUE", selection_.params,
                       "Set a parameter; NAME=A,B,C is a sweep");
        arguments.text("--data", "DIR", data_, "The layer or model that a replay test runs");
        arguments.text("--stimulus", "FILE", stimulus_, "Run a stimulus that `debug` saved");
        arguments.flag("--failed", failed_, "Run only the failures of the last regression");
        arguments.jobs(jobs_);
        arguments.flag("--waves", waves_, "Write an FST of each run");
        arguments.number("--timeout", "SECONDS", timeout_, 1, 1'000'000,
                         "The time with no clock edge that counts as a hang (default: 60)");
        arguments.text("--shard", "I/N", shard_,
                       "Run only the I-th of N parts, for `report` to merge");
        arguments.flag("--slurm", slurm_,
                       "Build here, and run as a Slurm job array; resumes a broken one");
        arguments.number("--shards", "N", shards_, 1, MaxShards,
                         "Tasks in that array (default: one for each 50 runs)");
        arguments.list("--sbatch", "OPTION", sbatch_,
                       "An option for sbatch, as --sbatch=--time=30");
    }

    ExitCode run(const CommonOptions& common) override {
        const fs::path out = common.out;
        common.requireWritableOut();
        removeReports(out);
        const Shard shard = chosenShard();
        if (shard_.empty() && !slurm_) removeShards(out);
        // Before any tool is looked up, since the nodes may have older processors than this one.
        if (slurm_) setenv("LOCKSTEP_MARCH", "any", 0);

        RegressionOptions options{common.out, common.program, jobs_, waves_};
        if (timeout_) options.hangSeconds = static_cast<double>(*timeout_);

        const std::vector<Run> runs = failed_ ? failedRuns(out) : selectedRuns();
        if (slurm_) {
            // Each task repeats this command for its own shard, with the cores that it is given.
            const Words task =
                common.wordsWithout({"--slurm", "--shards", "--sbatch", "--jobs", "--json"});
            const MergedShards merged = runOnSlurm(runs, options, {task, shards_, sbatch_});
            saveFailures(out, merged.records);
            return publish(merged, common);
        }

        const std::vector<Record> records = runShard(runs, shard, options, !shard_.empty());
        std::vector<Record> open = notRerun_;
        open.insert(open.end(), records.begin(), records.end());
        saveFailures(out, open);
        Json results = resultsJson(records);
        if (!shard_.empty()) results["shard"] = fmt::format("{}/{}", shard.number, shard.count);
        writeFileAtomically(out / ResultsFile, jsonText(results));
        writeFileAtomically(out / JunitFile, toJunit(records));
        fmt::print("{}", common.json ? jsonText(results) : summarise(records, common.program));
        if (!common.json && shard.count > 1)
            fmt::print("This is shard {} of {}; `lockstep report` merges them.\n", shard.number,
                       shard.count);
        return exitCodeOf(records);
    }

private:
    Shard chosenShard() const {
        if (!slurm_ && (shards_ || !sbatch_.empty()))
            throw InputError("--shards and --sbatch need --slurm");
        if (slurm_ + failed_ + !shard_.empty() > 1)
            throw InputError("give only one of --slurm, --shard and --failed");
        return shard_.empty() ? Shard() : Shard::parse(shard_);
    }

    std::vector<Run> selectedRuns() {
        blocks_ = BlockConfig::inFileOrBuiltIn(config_);
        selection_.seed = seed_.value_or(selection_.seed);
        selection_.data = data_;
        if (!stimulus_.empty()) addStimulusTest();
        if (selection_.patterns.empty() && selection_.suite.empty() && config_.empty())
            selection_.suite = "smoke";
        return planRuns(blocks_, selection_);
    }

    void addStimulusTest() {
        const std::string name = loadStimulus(stimulus_).block;
        const auto named =
            std::find_if(blocks_.begin(), blocks_.end(),
                         [&](const BlockConfig& block) { return block.name == name; });
        if (named == blocks_.end())
            throw InputError(fmt::format("{}: it is for block '{}'; give that block's --config",
                                         stimulus_, name));
        named->tests.push_back(stimulusTest(StimulusTest, *named, stimulus_));
        selection_.patterns.push_back(name + "." + StimulusTest);
    }

    std::vector<Run> failedRuns(const fs::path& out) {
        if (!selection_.suite.empty() || !selection_.params.empty() || selection_.reseed || seed_ ||
            !(config_ + data_ + stimulus_).empty()) {
            throw InputError("--failed repeats runs as they were, so only patterns can narrow it");
        }
        std::vector<Run> runs;
        for (const Record& record : loadFailures(out)) {
            const Run run = reruns_.runOf(record);
            const auto admits = [&](const std::string& text) {
                return Pattern(text).admits(*run.block, *run.test);
            };
            const Words& patterns = selection_.patterns;
            if (patterns.empty() || std::any_of(patterns.begin(), patterns.end(), admits)) {
                runs.push_back(run);
            } else {
                notRerun_.push_back(record);
            }
        }
        if (runs.empty())
            throw InputError("none of the last regression's failures matches the patterns");
        return runs;
    }

    std::vector<BlockConfig> blocks_;
    Reruns reruns_;
    std::vector<Record> notRerun_;  // failures that stay on the list
    std::string stimulus_;
    bool failed_ = false;
    Selection selection_;
    std::string config_;
    std::string data_;
    std::optional<uint64_t> seed_;
    unsigned jobs_ = 1;
    std::optional<uint64_t> timeout_;
    bool waves_ = false;
    std::string shard_;
    bool slurm_ = false;
    std::optional<uint64_t> shards_;
    Words sbatch_;
};

const bool runAdded =
    addSubcommand({"run", "[PATTERN...]", "Run tests", "Where the results go (default: out)"},
                  std::make_unique<RunCommand>());

}  // namespace
}  // namespace lockstep
