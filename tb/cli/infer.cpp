
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "models/formats/output_file.h"
#include "tb/cli/infer_report.h"
#include "tb/cli/network_options.h"
#include "tb/flow/plan.h"
#include "tb/flow/stopwatch.h"
#include "tb/flow/summary.h"
#include "tb/workloads/array_network.h"

namespace lockstep {
namespace {

class InferCommand final : public Subcommand {
public:
    void declare(Arguments& arguments) override {
        options_.declare(arguments);
        arguments.text("--output,-o", "OUT.npy", output_,
                       "Save the outputs, in the model's own type");
        arguments.text("--logits", "OUT.npy", logits_,
                       "Save the logits: the input of a final softmax");
        arguments.number("--bits", "K", bits_, 1, MaxMultWidth,
                         "The rescale multiplier's width (default: LiteRT's arithmetic)");
        arguments.text("--widths", "FILE.yaml", widths_,
                       "A width for each layer, as `sweep` writes");
        arguments.choice("--mantissa", {"nearest", "truncate"}, mantissa_,
                         "How a multiplier is cut to K bits (default: nearest)");
        arguments.choice("--rounding", {"half-up", "double"}, rounding_,
                         "Of each result (default: half-up with --bits, else double)");
        arguments.engine(engine_);
        arguments.list("--param", "NAME=VALUE", paramWords_, "Set a parameter of the array's RTL");
        arguments.text("--config", "FILE.yaml", config_, "Other RTL with the array's ports");
    }

    ExitCode run(const CommonOptions& common) override {
        const Network network = options_.loadNetwork(common);
        if (common.outGiven) common.requireWritableOut();
        const Samples samples = options_.loadSamples(network);
        const Widths widths = chooseWidths(network);
        network.filters(widths);
        const BlockConfig array = loadArray();
        const Params params = chooseParams(array, widths);
        std::optional<OutputFile> outputFile;
        std::optional<OutputFile> logitsFile;
        open(outputFile, output_, {});
        open(logitsFile, logits_, output_);

        Inference result(network, samples, widths);
        const Stopwatch stopwatch;
        engine_ == "rtl" ? result.runOnRtl(array, params, options_.jobs)
                         : result.runOnHost(options_.jobs);
        const double seconds = stopwatch.seconds();

        Json report = inferenceJson(engine_, network, samples, widths, params, result);
        report["seconds"] = seconds;
        if (result.failure) {
            const fs::path folder = fs::path(common.out) / "infer-failure";
            saveRun(folder, network, samples, widths, result.failedRun);
            const TestCase test{"network", nullptr, {}};
            report["command"] =
                shellCommand(common.program, Run{&array, &test, params, 1, folder}.arguments());
        } else {
            save(outputFile, result.outputs);
            save(logitsFile, result.logits);
        }
        if (result.overflows != 0) {
            spdlog::warn("warning: {} left int32, and wrapped",
                         counted(result.overflows, "accumulator"));
        }
        if (common.json) {
            fmt::print("{}", jsonText(report));
        } else if (result.failure) {
            fmt::print(
                "FAIL at {}\nThis repeats that sample as a test, for `lockstep debug`:\n  {}\n",
                describe(*result.failure), report["command"].get<std::string>());
        } else {
            printInference(report);
        }
        return result.failure ? DesignFailed : Passed;
    }

private:
    Widths chooseWidths(const Network& network) const {
        if (bits_ && !widths_.empty()) throw InputError("give --bits or --widths, not both");
        Widths widths(network.layers.size());
        if (!widths_.empty()) widths = loadWidths(widths_, network);
        for (Arithmetic& one : widths) {
            if (bits_) one = {static_cast<unsigned>(*bits_), Mantissa::Nearest, Rounding::HalfUp};
            if (!mantissa_.empty())
                one.mantissa = mantissa_ == "nearest" ? Mantissa::Nearest : Mantissa::Truncate;
            if (!rounding_.empty())
                one.rounding = rounding_ == "double" ? Rounding::Double : Rounding::HalfUp;
        }
        return widths;
    }

    BlockConfig loadArray() const {
        if (config_.empty()) return BlockConfig::builtInNamed("pe_array");
        BlockConfig array = BlockConfig::load(config_);
        if (array.model != "pe_array")
            throw InputError(config_ + ": infer needs a block with `model: pe_array`");
        return array;
    }

    Params chooseParams(const BlockConfig& array, const Widths& widths) const {
        Params params = array.paramsWith("default", paramWords_, {"MultWidth", "--bits"});
        params["MultWidth"] = std::to_string(widest(widths));
        return params;
    }

    void open(std::optional<OutputFile>& file, const std::string& path,
              const std::string& other) const {
        if (path.empty()) return;
        const auto real = [](const fs::path& one) {
            return fs::weakly_canonical(fs::absolute(one));
        };
        if (!other.empty() && real(path) == real(other))
            throw InputError("--output and --logits name one file, " + path);
        refuseToOverwrite(path,
                          {options_.model, options_.input, options_.labels, widths_, config_});
        file.emplace(path);
    }

    static void save(std::optional<OutputFile>& file, const Results& results) {
        if (!file) return;
        const std::string content = results.npy();
        file->write(content.data(), content.size());
        file->commit();
    }

    /// As the test `pe_array.network` reads it.
    void saveRun(const fs::path& folder, const Network& network, const Samples& samples,
                 const Widths& widths, size_t run) const {
        Results input(network, network.input, samples.batch);
        input.set(0, samples.forRun(run));
        writeFileAtomically(folder / NetworkFolder::Model, *network.file.bytes);
        writeFileAtomically(folder / NetworkFolder::Inputs, input.npy());
        writeFileAtomically(folder / NetworkFolder::WidthsFile, widthsYaml(widths, network));
        writeFileAtomically(
            folder / NetworkFolder::Options,
            fmt::format("version: 1\noutput_index: {}\n", options_.outputIndex.value_or(0)));
    }

    NetworkOptions options_;
    std::string output_;
    std::string logits_;
    std::optional<uint64_t> bits_;
    std::string widths_;
    std::string mantissa_;
    std::string rounding_;
    std::string engine_;
    std::vector<std::string> paramWords_;
    std::string config_;
};

const bool inferAdded = addSubcommand(
    {"infer", "MODEL.tflite --input X.npy", "Run an int8 .tflite model on the PE array",
     "Where a failing sample is saved (default: out)"},
    std::make_unique<InferCommand>());

}  // namespace
}  // namespace lockstep
