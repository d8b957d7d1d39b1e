#pragma once

#include <vector>

#include "models/common/files.h"
#include "models/int8/filters.h"

namespace lockstep {

/// A matrix product from a folder with layer.yaml, input.npy, weights.npy, bias.npy and
/// multiplier.npy. docs/blocks/pe_array.md describes them.
struct LayerFolder {
    size_t rows = 0;
    std::vector<int8_t> input;  ///< [rows, taps]
    Filters filters;
    std::vector<double> realMultipliers;  ///< one a channel, or one for all

    /// In the arithmetic of an array of that width. Throws InputError, naming the file and cause.
    static LayerFolder load(const fs::path& folder, unsigned multWidth);
};

}  // namespace lockstep
