#pragma once

#include <cstdint>
#include <string>

#include "tb/kernel/clock.h"

namespace lockstep {

/// On which cycles the testbench holds back: a source offers nothing new, a sink is not ready.
struct Stall {
    enum class Kind { Never, Always, Random, Periodic, UntilValid };

    static Stall never() { return {Kind::Never}; }
    static Stall always() { return {Kind::Always}; }

    /// Each run of `burst` cycles stalls with this probability.
    static Stall random(double probability, uint64_t burst = 1) {
        return {Kind::Random, probability, burst};
    }

    /// Goes on one cycle in `period`.
    static Stall allButOneIn(uint64_t period) { return {Kind::Periodic, 0, period}; }

    /// A sink that is ready only after it has seen valid. On a source it never stalls.
    static Stall untilValid() { return {Kind::UntilValid}; }

    /// A function of the cycle alone, so that dropping a transaction moves no stall.
    bool at(uint64_t cycle, const Rng& rng) const {
        if (kind == Kind::Random) return rng.child(cycle / length).chance(probability);
        if (kind == Kind::Periodic) return cycle % length != 0;
        return kind == Kind::Always;
    }

    Kind kind = Kind::Never;
    double probability = 0;
    uint64_t length = 1;
};

/// Something that the testbench decides anew on each cycle of one clock, by a stall pattern.
class Staller {
public:
    Staller(std::string name, const Clock& clock, const Rng& rng)
        : name_(std::move(name)), clock_(clock), rng_(rng) {}

    const std::string& name() const { return name_; }
    const Clock& clock() const { return clock_; }

    void stall(const Stall& pattern) { pattern_ = pattern; }
    const Stall& stallPattern() const { return pattern_; }

    /// For the coming edge.
    bool stalled() const { return pattern_.at(clock_.cycle(), rng_); }

private:
    std::string name_;
    const Clock& clock_;
    Rng rng_;
    Stall pattern_;
};

}  // namespace lockstep
