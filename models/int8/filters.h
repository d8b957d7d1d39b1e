#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "models/int8/multiplier.h"

namespace lockstep {

/// The constants of a fully connected, convolution or depthwise layer, as the array needs them.
/// Each output channel is a dot product over `taps` inputs.
struct Filters {
    size_t taps = 0;
    std::vector<int8_t> weights;          ///< [channels, taps]
    std::vector<int32_t> biases;          ///< from effectiveBias()
    std::vector<Multiplier> multipliers;  ///< from quantizeMultiplier(), with `arithmetic`
    Arithmetic arithmetic;
    OutputRange range;
    bool depthwise = false;  ///< each channel has inputs of its own

    size_t channels() const { return biases.size(); }
};

/// bias - inputZeroPoint * sum(weights), which lets the array multiply raw inputs. Throws
/// InputError, with a message such as "is 5; ...", if that leaves int32.
int32_t effectiveBias(int32_t bias, int8_t inputZeroPoint, const int8_t* weights, size_t taps);

}  // namespace lockstep
