#include <fmt/core.h>

#include "tb/cli/subcommand.h"
#include "tb/flow/job_pool.h"
#include "tb/flow/junit.h"
#include "tb/flow/regression.h"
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
        arguments.text("--suite", "NAME", selection_.suite,
                       "smoke, regress, nightly or a .yaml file; patterns narrow it");
        arguments.text("--config", "FILE", config_, "Run the block that this YAML file describes");
        arguments.number("--seed", seed_, 0, MaxSeed, "The first seed (default: 1)");
        arguments.number("--reseed", selection_.reseed, 1, MaxRuns, "Run each test with N seeds");
        arguments.list("--param", "NAME=VALUE", selection_.params,
                       "Set a parameter; NAME=A,B,C is a sweep");
        arguments.text("--data", "DIR", data_, "The layer that a replay test runs");
        arguments.number("--jobs,-j", jobs_, 1, 256, "Processes at a time (default: one a core)");
        arguments.flag("--waves", waves_, "Write an FST of each run");
        arguments.number("--timeout", timeout_, 1, 1'000'000,
                         "Seconds without a clock edge that count as a hang (default: 60)");
    }

    ExitCode run(const CommonOptions& common) override {
        // An earlier pass must not stand for this regression if it ends early.
        const fs::path out = common.out;
        const fs::path resultsFile = out / "results.json";
        const fs::path junitFile = out / "junit.xml";
        if (fs::exists(out) && !fs::is_directory(out)) {
            throw InputError(fmt::format("--out {}: not a folder", common.out));
        }
        fs::remove(resultsFile);
        fs::remove(junitFile);

        const std::vector<BlockConfig> blocks =
            config_.empty() ? BlockConfig::builtIn() : std::vector{BlockConfig::load(config_)};
        selection_.seed = seed_.value_or(selection_.seed);
        selection_.data = data_;
        if (selection_.patterns.empty() && selection_.suite.empty() && config_.empty()) {
            selection_.suite = "smoke";
        }
        RegressionOptions options{common.out, common.program,
                                  static_cast<unsigned>(jobs_.value_or(availableCores())), waves_};
        if (timeout_) options.hangSeconds = static_cast<double>(*timeout_);

        const std::vector<Record> records = runRegression(planRuns(blocks, selection_), options);
        const std::string results = toJson(records);
        writeFileAtomically(resultsFile, results);
        writeFileAtomically(junitFile, toJunit(records));
        fmt::print("{}", common.json ? results : summarise(records));
        if (countWith(records, Status::Fail) != 0) return DesignFailed;
        return countWith(records, Status::Error) != 0 ? ToolFailed : Passed;
    }

private:
    Selection selection_;
    std::string config_;
    std::string data_;
    std::optional<uint64_t> seed_;
    std::optional<uint64_t> jobs_;
    std::optional<uint64_t> timeout_;
    bool waves_ = false;
};

const bool added = addSubcommand("run", "Run tests", std::make_unique<RunCommand>());

}  // namespace
}  // namespace lockstep
