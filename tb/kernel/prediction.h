#pragma once

#include <string>

#include "tb/kernel/signal.h"

namespace lockstep {

/// An output of the design, beside what the golden model says it is at the coming edge.
class Prediction {
public:
    explicit Prediction(Signal signal) : signal_(std::move(signal)), value_(signal_.width()) {}

    Signal& signal() { return signal_; }
    const Signal& signal() const { return signal_; }
    Bits& value() { return value_; }
    const Bits& value() const { return value_; }

    /// For an output of at most 64 bits. A value that does not fit is a ToolError.
    void set(uint64_t value);

    /// Throws a mismatch if the design differs.
    void check() const {
        if (!signal_.equals(value_)) fail("mismatch", "");
    }

    /// `context` ends the message.
    [[noreturn]] void fail(const std::string& kind, const std::string& context) const;

private:
    Signal signal_;
    Bits value_;
};

}  // namespace lockstep
