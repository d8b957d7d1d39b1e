#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tb/kernel/bench.h"

namespace lockstep {

/// The user's own answers for a replayed layer: `expected.npy`, [M, N], where the folder has one.
class ReplayAnswers {
public:
    /// Throws InputError for another shape, or a value outside [low, high].
    ReplayAnswers(const fs::path& folder, size_t rows, size_t columns, int64_t low, int64_t high);

    /// Compares one result of the design, which came from `field`.
    void check(size_t row, size_t column, int64_t got, const std::string& field);

    /// After the drain: fails unless every result came, and says in the record what was compared.
    void finish(Bench& bench) const;

private:
    size_t rows_;
    size_t columns_;
    std::optional<std::vector<int32_t>> values_;
    std::vector<bool> seen_;
};

}  // namespace lockstep
