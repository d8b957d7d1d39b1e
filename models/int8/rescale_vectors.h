#pragma once

#include <string>
#include <vector>

#include "models/common/files.h"
#include "models/int8/multiplier.h"

namespace lockstep {

/// Outside answers for LiteRT's rescaling, from a CSV file with the columns
/// case,acc,mantissa_q31,exponent,zero_point,min,max,expected.
struct RescaleVectors {
    struct Row {
        size_t line;
        int32_t acc;
        Multiplier multiplier;  ///< of 31 bits
        OutputRange range;
        int8_t expected;
    };

    std::string file;  ///< as messages name it
    std::vector<Row> rows;

    /// From the file, or a folder with cmsis_nn_rescale.csv. CRLF, a byte-order mark, blank lines
    /// and spaces are fine; any other fault throws InputError with the file, line and cause.
    static RescaleVectors load(const fs::path& path);
};

}  // namespace lockstep
