#include "models/common/bits.h"

#include <algorithm>

#include "models/common/rng.h"
#include "tests/support/catch.h"

using namespace lockstep;

TEST_CASE("Bits agrees with a vector of bools", "[common]") {
    Rng rng(1);
    for (const size_t width : {1, 63, 64, 65, 200}) {
        Bits bits(width);
        std::vector<bool> plain(width);
        for (int step = 0; step < 300; ++step) {
            const size_t lsb = rng.below(width);
            const auto count =
                static_cast<unsigned>(1 + rng.below(std::min<size_t>(64, width - lsb)));
            uint64_t expected = 0;
            for (unsigned i = 0; i < count; ++i) expected |= uint64_t{plain[lsb + i]} << i;
            REQUIRE(bits.get(lsb, count) == expected);

            const uint64_t value = rng.next();
            bits.set(lsb, count, value);
            for (unsigned i = 0; i < count; ++i) plain[lsb + i] = (value >> i & 1) != 0;
        }
    }
}

TEST_CASE("filling leaves the bits above the width clear", "[common]") {
    Bits bits(70);
    bits.fill(~uint64_t{0});
    CHECK(bits.words()[1] == 0x3f);
    Rng(1).fill(bits);
    CHECK(bits.words()[1] <= 0x3f);
}

TEST_CASE("a child of a generator is the same whatever its siblings drew", "[common]") {
    const Rng root(7);
    Rng other = root.child("other");
    other.next();
    CHECK(root.child("in").child(5).next() == Rng(7).child("in").child(5).next());
    CHECK(root.child("in").child(5).next() != root.child("in").child(6).next());
    CHECK(root.child("in").next() != Rng(8).child("in").next());
}

TEST_CASE("draws keep to their range and reach both ends", "[common]") {
    Rng rng(2);
    std::vector<int64_t> draws;
    for (int i = 0; i < 300; ++i)
        draws.push_back(i % 2 == 0 ? rng.between(3, 9) : rng.cornerBiased(3, 9));
    CHECK(*std::min_element(draws.begin(), draws.end()) == 3);
    CHECK(*std::max_element(draws.begin(), draws.end()) == 9);
}
