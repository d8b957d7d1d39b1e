#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/kernel/outcome.h"
#include "tb/kernel/signal.h"

namespace lockstep {

/// What flops without a reset hold at power-on.
enum class InitialState { Zeros, Ones, Random };

struct Port {
    Signal signal;
    bool isInput;
    std::string range = {};  ///< as it is declared, such as "[7:0]"
};

/// The hardware under test, as the kernel sees it.
class Design {
public:
    virtual ~Design() = default;

    virtual std::vector<Port> ports() = 0;

    /// The public inner variables, named by their path below the top module.
    virtual std::vector<Port> innerSignals() { return {}; }

    /// Propagates the inputs. Gives the failure if the RTL stopped itself, as an assertion does.
    virtual std::optional<Failure> eval(Picoseconds now) = 0;

    /// Assertions are off until reset has cleared the random initial state.
    virtual void enableAssertions() {}

    /// Adds the present values to the wave, if one is being written.
    virtual void dump(Picoseconds /*now*/) {}
};

}  // namespace lockstep
