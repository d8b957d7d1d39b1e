#include "tb/kernel/signal.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

namespace lockstep {

Signal::Signal(std::string name, void* storage, size_t width, Format format)
    : name_(std::move(name)),
      storage_(static_cast<uint8_t*>(storage)),
      width_(width),
      format_(format) {}

Signal Signal::part(size_t index, size_t count) const {
    if (count == 1) return *this;
    const size_t width = width_ / count;
    const size_t lsb = offset_ + index * width;
    Signal part(fmt::format("{}[{}]", name_, index), storage_ + lsb / 8, width);
    part.offset_ = lsb % 8;
    part.ownsBytes_ = lsb % 8 == 0 && width % 8 == 0;
    if (format_.laneBits != 0 && width % format_.laneBits == 0) part.format_ = format_;
    return part;
}

bool Signal::bitAt(size_t index) const {
    index += offset_;
    return (storage_[index / 8] >> (index % 8) & 1) != 0;
}

void Signal::read(Bits& value) const {
    if (ownsBytes_) {
        std::memcpy(value.bytes(), storage_, value.byteCount());
        value.trim();
        return;
    }
    for (size_t i = 0; i < width_; ++i) value.set(i, 1, bitAt(i) ? 1 : 0);
}

void Signal::write(const Bits& value) {
    if (ownsBytes_) {
        std::memcpy(storage_, value.bytes(), value.byteCount());
        return;
    }
    for (size_t i = 0; i < width_; ++i) {
        uint8_t& byte = storage_[(offset_ + i) / 8];
        const unsigned shift = (offset_ + i) % 8;
        byte = static_cast<uint8_t>((byte & ~(1U << shift)) | (value.get(i, 1) << shift));
    }
}

bool Signal::equals(const Bits& value) const {
    const size_t wholeBytes = ownsBytes_ ? width_ / 8 : 0;
    if (wholeBytes != 0 && std::memcmp(storage_, value.bytes(), wholeBytes) != 0) return false;
    for (size_t i = 8 * wholeBytes; i < width_; ++i) {
        if (bitAt(i) != (value.get(i, 1) != 0)) return false;
    }
    return true;
}

std::optional<Difference> Signal::differenceFrom(const Bits& expected) const {
    Bits got(width_);
    read(got);
    const size_t numberBits = format_.laneBits != 0 ? format_.laneBits : width_;
    // What does not fit an int64 is shown as 32-bit slices.
    const bool sliced = numberBits > (format_.isSigned ? 64U : 63U);
    const size_t step = sliced ? 32 : numberBits;

    Difference difference;
    for (size_t lsb = 0; lsb < width_; lsb += step, ++difference.lanes) {
        const auto count = static_cast<unsigned>(std::min(step, width_ - lsb));
        if (expected.get(lsb, count) == got.get(lsb, count)) continue;
        if (difference.lanesDiffering++ != 0) continue;

        const auto number = [&](const Bits& bits) {
            const uint64_t raw = bits.get(lsb, count);
            return format_.isSigned && !sliced ? signExtend(raw, count) : static_cast<int64_t>(raw);
        };
        difference.expected = number(expected);
        difference.got = number(got);
        difference.field = name_;
        const size_t lane = difference.lanes;
        if (sliced) {
            difference.field += fmt::format("[{}:{}]", lsb + count - 1, lsb);
        } else if (format_.rowLanes != 0) {
            difference.field +=
                fmt::format("[{}][{}]", lane / format_.rowLanes, lane % format_.rowLanes);
        } else if (step < width_) {
            difference.field += fmt::format("[{}]", lane);
        }
    }
    if (difference.lanesDiffering == 0) return std::nullopt;
    return difference;
}

}  // namespace lockstep
