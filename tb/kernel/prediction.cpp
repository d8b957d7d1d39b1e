#include "tb/kernel/prediction.h"

#include <fmt/core.h>

#include "models/common/error.h"
#include "tb/kernel/outcome.h"

namespace lockstep {

void Prediction::refuse(uint64_t value) const {
    throw ToolError(fmt::format("the model's value {} does not fit the {} bits of {}", value,
                                value_.width(), signal_.name()));
}

void Prediction::failAsMismatch() const {
    fail("mismatch", "");
}

void Prediction::fail(const std::string& kind, const std::string& context) const {
    const Difference difference = signal_.differenceFrom(value_).value();
    const bool isSlice = difference.field.find(':') != std::string::npos;
    const auto shown = [&](int64_t value) {
        return isSlice ? fmt::format("{:#010x}", value) : std::to_string(value);
    };
    std::string message = fmt::format("{} is {}, expected {}", difference.field,
                                      shown(difference.got), shown(difference.expected));
    if (difference.lanes > 1) {
        message += fmt::format(" ({} of {} {} differ)", difference.lanesDiffering, difference.lanes,
                               isSlice ? "slices" : "lanes");
    }
    throw Failure{kind, difference.field, message + context, difference.expected, difference.got};
}

}  // namespace lockstep
