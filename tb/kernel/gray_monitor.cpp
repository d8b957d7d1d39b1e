#include "tb/kernel/gray_monitor.h"

#include <fmt/core.h>

#include "tb/kernel/outcome.h"

namespace lockstep {

void GrayMonitor::countChanges(bool paused) {
    std::swap(last_, now_);
    signal_.read(now_);
    int changed = 0;
    for (size_t i = 0; i < now_.wordCount(); ++i) {
        changed += __builtin_popcountll(last_.words()[i] ^ now_.words()[i]);
    }
    if (paused || changed <= 1) return;
    throw Failure{"gray", signal_.name(),
                  fmt::format("{} changed by {} bits in one step, from {:#b} to {:#b}; a Gray code "
                              "changes by one",
                              signal_.name(), changed, last_.words()[0], now_.words()[0]),
                  1, changed};
}

}  // namespace lockstep
