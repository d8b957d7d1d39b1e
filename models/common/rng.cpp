#include "models/common/rng.h"

#include <algorithm>

#include "models/common/vectorised.h"

namespace lockstep {
namespace {

LOCKSTEP_VECTORISED void fillWords(uint64_t* words, size_t count, uint64_t state) {
    for (size_t i = 0; i < count; ++i) words[i] = Rng::mix(state += Rng::Step);
}

LOCKSTEP_VECTORISED uint64_t chancesOf(const Rng& parent, uint64_t first, double probability) {
    uint64_t bits = 0;
    for (uint64_t i = 0; i < 64; ++i)
        bits |= static_cast<uint64_t>(parent.child(first + i).chance(probability)) << i;
    return bits;
}

}  // namespace

uint64_t Rng::childrenChances(uint64_t first, double probability) const {
    return chancesOf(*this, first, probability);
}

Rng Rng::child(std::string_view name) const {
    uint64_t hash = 0;
    for (const char letter : name) hash = mix(hash + Step + static_cast<uint8_t>(letter));
    return child(hash);
}

int64_t Rng::cornerBiased(int64_t low, int64_t high) {
    if (below(4) != 0) return between(low, high);
    return std::clamp(pick<int64_t>({low, low + 1, -1, 0, 1, high - 1, high}), low, high);
}

void Rng::fill(Bits& bits) {
    fillWords(bits.words(), bits.wordCount(), next());
    bits.trim();
}

}  // namespace lockstep
