// Measures the full-size TMat under the kernel, with every check on, beside the same plug-in in a
// bare loop. docs/performance.md gives the method.

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include "tb/flow/block_config.h"
#include "tb/flow/builds.h"
#include "tb/flow/job_pool.h"
#include "tb/flow/json.h"
#include "tb/flow/progress.h"
#include "tb/kernel/simulation.h"

using namespace lockstep;

namespace {

constexpr uint64_t Beats = 100'000;
constexpr size_t Repeats = 5;

template <class Body>
double cyclesPerSecond(Body body) {
    const auto start = std::chrono::steady_clock::now();
    const uint64_t cycles = body();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return static_cast<double>(cycles) / taken.count();
}

/// Ready-made tiles, in the mix of held and last beats that the bench's random traffic has.
double bareRate(Design& design) {
    std::map<std::string, Signal> ports;
    for (const Port& port : design.ports()) ports.emplace(port.signal.name(), port.signal);
    Signal& clock = ports.at("clk_i");
    Signal& tile = ports.at("in_tile_i");
    Signal& x = ports.at("in_x_i");
    Signal& hold = ports.at("in_hold_i");
    Signal& last = ports.at("in_last_i");
    std::vector<Bits> tiles(4, Bits(tile.width()));
    std::vector<Bits> vectors(4, Bits(x.width()));
    Rng rng(1);
    for (Bits& bits : tiles) rng.fill(bits);
    for (Bits& bits : vectors) rng.fill(bits);
    for (const char* port : {"rst_ni", "in_valid_i", "out_ready_i"}) ports.at(port).setBit(true);
    return cyclesPerSecond([&] {
        for (uint64_t beat = 0; beat < Beats; ++beat) {
            tile.write(tiles[beat % tiles.size()]);
            x.write(vectors[beat % vectors.size()]);
            hold.setBit(beat % 5 == 4);
            last.setBit(beat % 5 < 2);
            for (const bool level : {false, true}) {
                clock.setBit(level);
                design.eval(0);
            }
        }
        return Beats;
    });
}

double checkedRate(Design& design, const BlockConfig& block, const Params& params) {
    const TestCase test{"rate", [](Bench& bench) { bench.sendRandom(Beats); }, {}};
    return cyclesPerSecond([&] {
        const Outcome outcome =
            simulate({design, block.description, block.makeBench, test, params});
        if (outcome.failure) throw ToolError(outcome.failure->message);
        return outcome.cycles;
    });
}

Json summary(std::vector<double> rates) {
    std::sort(rates.begin(), rates.end());
    return {{"median", rates[rates.size() / 2]}, {"min", rates.front()}, {"max", rates.back()}};
}

}  // namespace

int main(int argc, char** argv) {
    startLogging();
    const std::vector<BlockConfig> blocks = BlockConfig::builtIn();
    const BlockConfig& block = *std::find_if(
        blocks.begin(), blocks.end(), [](const auto& each) { return each.name == "tmat_core"; });
    Params params;
    for (const auto& [name, values] : block.params) params[name] = values.front();
    const Build build = buildAll({block.recipe(params, Waves::None)}, availableCores()).front();

    // The two kinds take turns, so that a change in the machine's load touches both.
    std::array<std::vector<double>, 2> rates;
    const auto measure = [&](size_t index, Heartbeat&) {
        if (!build.error.empty()) throw ToolError(build.error);
        PluginDesign design(build.files, InitialState::Zeros, 1);
        return std::to_string(index % 2 == 0 ? bareRate(design)
                                             : checkedRate(design, block, params));
    };
    const auto collect = [&](size_t index, JobResult& result) {
        rates[index % 2].push_back(std::stod(result.orThrow()));
    };
    runJobs({2 * Repeats, 1, 0, measure, collect});

    const Json bare = summary(rates[0]);
    const Json checked = summary(rates[1]);
    const std::string text = jsonText({{"tmat_vs_bare_loop", checked.at("median").get<double>() /
                                                                 bare.at("median").get<double>()},
                                       {"tmat_checked_cycles_per_second", checked},
                                       {"tmat_bare_cycles_per_second", bare}});
    writeFileAtomically(argc > 1 ? argv[1] : "out/bench.json", text);
    fmt::print("{}", text);
}
