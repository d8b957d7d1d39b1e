#pragma once

#include <limits>

#include "models/common/rng.h"
#include "tb/kernel/outcome.h"
#include "tb/kernel/signal.h"

namespace lockstep {

constexpr Picoseconds Never = std::numeric_limits<Picoseconds>::max();

struct ClockTiming {
    Picoseconds period = 0;
    Picoseconds phase = 0;   ///< delays the first edge
    Picoseconds drift = 0;   ///< the period wanders this far each way, by 1 ps a cycle
    Picoseconds jitter = 0;  ///< each edge moves at random by up to this much each way

    bool isPossible() const { return period >= drift + 2 * jitter + 4; }
};

/// Keeps the times of one clock's edges and drives its port.
class Clock {
public:
    Clock(Signal port, Picoseconds period, Rng rng);

    const std::string& name() const { return port_.name(); }
    const ClockTiming& timing() const { return timing_; }
    Picoseconds nominalPeriod() const { return nominalPeriod_; }
    bool running() const { return nextRise_ != Never; }

    /// Rising edges so far, which is also the number of the coming one.
    uint64_t cycle() const { return cycle_; }

    Picoseconds nextRise() const { return nextRise_; }
    Picoseconds nextFall() const { return nextFall_; }

    /// The next edge comes a period and a phase after `now`.
    void start(const ClockTiming& timing, Picoseconds now);
    void stop() { nextRise_ = Never; }

    void rise();
    void fall();

    /// Raises the port alone, to end a wave on an edge that is not taken.
    void showHigh() { port_.setBit(true); }

private:
    void scheduleRise(Picoseconds now);

    Signal port_;
    Rng rng_;
    Picoseconds nominalPeriod_;
    ClockTiming timing_;
    uint64_t cycle_ = 0;
    uint64_t startCycle_ = 0;
    Picoseconds idealRise_ = 0;  // without jitter, which must not add up
    Picoseconds nextRise_ = Never;
    Picoseconds nextFall_ = Never;
};

}  // namespace lockstep
