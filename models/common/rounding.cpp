#include "models/common/rounding.h"

#include <array>
#include <cstddef>

namespace lockstep {

const char* nameOf(RoundingRule rule) {
    constexpr std::array<const char*, 5> Names = {
        "half-up rounding", "rounding with ties away from zero", "rounding with ties to even",
        "truncation towards minus infinity", "truncation towards zero"};
    return Names[static_cast<size_t>(rule)];
}

__int128_t shiftRounding(__int128_t value, unsigned power, RoundingRule rule) {
    const __int128_t one = __int128_t{1} << power;
    const __int128_t floor = value >> power;
    const __int128_t twiceRest = 2 * (value - floor * one);
    if (rule == RoundingRule::Floor) return floor;
    if (rule == RoundingRule::TowardZero) return floor + (value < 0 && twiceRest != 0 ? 1 : 0);
    if (twiceRest != one) return floor + (twiceRest > one ? 1 : 0);
    if (rule == RoundingRule::HalfAway) return floor + (value > 0 ? 1 : 0);
    return floor + (rule == RoundingRule::HalfUp ? 1 : floor & 1);
}

}  // namespace lockstep
