#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/common/error.h"
#include "tb/kernel/outcome.h"

namespace lockstep {

/// A name from a block's description, with the "file:line:column" where it stands.
struct Located {
    std::string name;
    std::string place = {};

    [[noreturn]] void refuse(const std::string& cause) const {
        throw InputError(place + ": " + cause);
    }
};

struct ClockSpec {
    Located port;
    Picoseconds period;
};

struct ResetSpec {
    Located port;
    std::string clock;
    bool activeLow;
};

struct FlagSpec {
    Located port;
    bool inverted = false;
};

/// Its direction is that of its valid port. A valid port of N bits makes N channels, which share
/// the other ports in equal parts.
struct StreamSpec {
    Located id;
    std::string clock;
    FlagSpec valid;
    FlagSpec ready;
    std::vector<Located> data;
};

/// What the ports of a block mean.
struct Interface {
    std::string place;
    std::vector<ClockSpec> clocks;
    std::vector<ResetSpec> resets;
    std::vector<StreamSpec> streams;
    bool oneSidedResets = false;  ///< any one reset alone flushes the whole block
    uint64_t patience = 1000;     ///< slowest-clock cycles that a willing block may stay silent
};

}  // namespace lockstep
