#pragma once

#include "tb/kernel/signal.h"

namespace lockstep {

/// Watches an inner signal that may change by only one bit from one edge to the next.
class GrayMonitor {
public:
    explicit GrayMonitor(Signal signal)
        : signal_(std::move(signal)), last_(signal_.width()), now_(signal_.width()) {}

    const Signal& signal() const { return signal_; }

    /// Takes the present value. Unless `paused`, throws a Failure for a step of several bits.
    void sample(bool paused);

private:
    Signal signal_;
    Bits last_;
    Bits now_;
};

}  // namespace lockstep
