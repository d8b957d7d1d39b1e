#pragma once

#include <string>
#include <vector>

#include "models/int8/layer_folder.h"

namespace lockstep {

/// Which arithmetic gives all of a layer's `answers`, [rows, channels], as a phrase such as
/// "half-up rounding and a 31-bit multiplier". Empty if none that is known does.
std::string arithmeticBehind(const LayerFolder& layer, const std::vector<int32_t>& answers);

}  // namespace lockstep
