#include "tb/flow/interface_config.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>

#include <fmt/core.h>

#include "models/common/text.h"

namespace lockstep {
namespace {

constexpr double ShortestPeriod = 20;
constexpr double LongestPeriod = 1e9;

Located located(const Yaml& node) {
    return {node.text(), node.place()};
}

/// "450 MHz" or "2.222ns", to the nearest picosecond.
Picoseconds readPeriod(const Yaml& node) {
    const std::map<std::string, double> hertz = {
        {"hz", 1}, {"khz", 1e3}, {"mhz", 1e6}, {"ghz", 1e9}};
    const std::map<std::string, double> picoseconds = {{"ps", 1},   {"ns", 1e3}, {"us", 1e6},
                                                       {"µs", 1e6}, {"μs", 1e6}, {"ms", 1e9}};
    const std::string text = node.text();
    char* numberEnd = nullptr;
    const double number = std::strtod(text.c_str(), &numberEnd);
    std::string unit(trimmed(numberEnd));
    std::transform(unit.begin(), unit.end(), unit.begin(),
                   [](uint8_t letter) { return std::tolower(letter); });
    if (numberEnd == text.c_str() || hertz.count(unit) + picoseconds.count(unit) == 0) {
        node.refuse(fmt::format(
            "expected a frequency or a period with its unit, such as 450 MHz or 2.222 ns, not '{}'",
            text));
    }
    const double period =
        hertz.count(unit) != 0 ? 1e12 / (number * hertz.at(unit)) : number * picoseconds.at(unit);
    if (!(period >= ShortestPeriod && period <= LongestPeriod)) {
        node.refuse(fmt::format("'{}' is outside 1 kHz to 50 GHz", text));
    }
    return static_cast<Picoseconds>(std::llround(period));
}

/// The key may be left out where there is only one clock.
std::string readClockOf(const Yaml& owner, const Interface& description) {
    std::vector<std::string> names;
    for (const ClockSpec& clock : description.clocks) names.push_back(clock.port.name);
    if (names.size() == 1 && !owner.find("clock")) return names.front();
    return owner.at("clock").oneOf("clock", names);
}

FlagSpec readFlag(const Yaml& stream, const std::string& key) {
    const auto inverted = stream.find("not_" + key);
    if (!inverted) return {located(stream.at(key)), false};
    if (stream.find(key)) inverted->refuse(fmt::format("give '{0}' or 'not_{0}', not both", key));
    return {located(*inverted), true};
}

StreamSpec readStream(const Yaml::Entry& entry, const Interface& description) {
    const Yaml& stream = entry.value;
    stream.allowKeys({"clock", "valid", "not_valid", "ready", "not_ready", "data"});
    StreamSpec spec{located(entry.key),
                    readClockOf(stream, description),
                    readFlag(stream, "valid"),
                    readFlag(stream, "ready"),
                    {}};
    for (const Yaml& port : stream.at("data").items()) spec.data.push_back(located(port));
    return spec;
}

}  // namespace

Interface readInterface(const Yaml& root) {
    Interface description;
    for (const Yaml::Entry& clock : root.at("clocks").entries()) {
        description.clocks.push_back({located(clock.key), readPeriod(clock.value)});
    }
    if (description.clocks.empty()) root.at("clocks").refuse("at least one clock is needed");
    for (const Yaml::Entry& reset : root.entries("resets")) {
        reset.value.allowKeys({"clock", "active"});
        const bool activeLow = reset.value.at("active").oneOf("level", {"low", "high"}) == "low";
        description.resets.push_back(
            {located(reset.key), readClockOf(reset.value, description), activeLow});
    }
    for (const Yaml::Entry& stream : root.at("streams").entries()) {
        description.streams.push_back(readStream(stream, description));
    }
    if (const auto claim = root.find("one_sided_resets")) {
        description.oneSidedResets = claim->boolean();
    }
    if (const auto patience = root.find("patience")) {
        description.patience = static_cast<uint64_t>(patience->integer(10, 1'000'000'000));
    }
    return description;
}

}  // namespace lockstep
