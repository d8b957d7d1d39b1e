#pragma once

#include <cstdint>
#include <vector>

namespace lockstep {

/// The ways in which hardware and libraries drop fraction bits.
enum class RoundingRule { HalfUp, HalfAway, HalfEven, Floor, TowardZero };

inline const std::vector<RoundingRule> AllRoundingRules = {
    RoundingRule::HalfUp, RoundingRule::HalfAway, RoundingRule::HalfEven, RoundingRule::Floor,
    RoundingRule::TowardZero};

/// Such as "half-up rounding".
const char* nameOf(RoundingRule rule);

/// value / 2^power as a whole number, for a power of at most 120.
__int128_t shiftRounding(__int128_t value, unsigned power, RoundingRule rule);

}  // namespace lockstep
