#include "models/blocks/tmat_core.h"

#include <algorithm>

namespace lockstep {
TmatModel::TmatModel(const TmatShape& shape)
    : shape_(shape),
      heldTile_(2 * shape.tileTrits()),
      partialSums_(shape.batch, std::vector<int32_t>(shape.units)),
      pipeline_(shape.latency(), Out{partialSums_.front()}) {}

void TmatModel::reset() {
    pipeline_.reset();
    fillTrits(heldTile_, Trit::Zero);
    for (std::vector<int32_t>& sums : partialSums_) std::fill(sums.begin(), sums.end(), 0);
}

void TmatModel::clock(const TmatActivations* taken, const Bits* tile, bool outReady) {
    if (!pipeline_.moves(outReady)) return;
    pipeline_.shift();
    if (taken == nullptr) return;
    if (!taken->hold) heldTile_ = *tile;
    std::vector<int32_t>& sums = partialSums_.at(taken->slot);
    addTileProduct(heldTile_, taken->x, sums);
    if (!taken->last) return;

    Out& out = pipeline_.enter();
    out.slot = taken->slot;
    for (size_t unit = 0; unit < sums.size(); ++unit) {
        out.sums[unit] =
            static_cast<int32_t>(signExtend(static_cast<uint32_t>(sums[unit]), shape_.sumWidth));
    }
    std::fill(sums.begin(), sums.end(), 0);
}

}  // namespace lockstep
