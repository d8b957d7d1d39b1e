#include "models/ternary/matmul.h"

#include <algorithm>
#include <functional>

#include "models/formats/npy.h"

namespace lockstep {

TernaryLayer TernaryLayer::load(const fs::path& folder) {
    const NpyArray weights = NpyArray::load(folder / "weights.npy");
    weights.requireShape({0, 0}, "[N, K]");
    const NpyArray input = NpyArray::load(folder / "input.npy");
    input.requireShape({0, weights.shape()[1]}, "[M, K]");
    return {input.shape()[0], weights.shape()[0], weights.shape()[1],
            weights.integers<int8_t>(-1, 1), input.integers<int8_t>(INT8_MIN, INT8_MAX)};
}

int64_t TernaryLayer::result(size_t vector, size_t output) const {
    int64_t sum = 0;
    for (size_t k = 0; k < inputs; ++k)
        sum += weights[output * inputs + k] * input[vector * inputs + k];
    return sum;
}

std::string arithmeticBehind(const TernaryLayer& layer, const std::vector<int32_t>& answers) {
    const auto fits = [&](const std::function<int64_t(size_t, size_t)>& result) {
        for (size_t i = 0; i < answers.size(); ++i) {
            if (result(i / layer.outputs, i % layer.outputs) != answers[i]) return false;
        }
        return true;
    };
    std::vector<std::string> names;
    for (const unsigned bits : {8, 16}) {
        const int64_t limit = int64_t{1} << (bits - 1);
        const std::string type = "int" + std::to_string(bits);
        if (fits([&](size_t m, size_t n) { return signExtend(layer.result(m, n), bits); })) {
            names.push_back("sums that wrap in " + type +
                            ", as numpy's product of two such arrays does");
        }
        if (fits([&](size_t m, size_t n) {
                return std::clamp(layer.result(m, n), -limit, limit - 1);
            })) {
            names.push_back("sums that saturate in " + type);
        }
    }
    if (fits([&](size_t m, size_t n) { return -layer.result(m, n); }))
        names.emplace_back("weights of the opposite sign");
    const auto withUnsignedInput = [&](size_t m, size_t n) {
        int64_t sum = 0;
        for (size_t k = 0; k < layer.inputs; ++k)
            sum += layer.weights[n * layer.inputs + k] *
                   static_cast<uint8_t>(layer.input[m * layer.inputs + k]);
        return sum;
    };
    if (fits(withUnsignedInput)) names.emplace_back("an input that is read as uint8");
    return names.size() == 1 ? names.front() : "";
}

MatmulSchedule::MatmulSchedule(const TernaryLayer& layer, const TmatShape& shape)
    : layer_(layer),
      shape_(shape),
      rowBlocks_(ceilDiv<size_t>(layer.outputs, shape.units)),
      columnBlocks_(ceilDiv<size_t>(layer.inputs, shape.lanes)) {}

// A pass takes one batch of vectors through all the blocks. The last batch may be short.
MatmulSchedule::Step MatmulSchedule::stepOf(uint64_t index, size_t blocksPerPass) const {
    const size_t pass = index / (blocksPerPass * shape_.batch);
    const size_t within = index % (blocksPerPass * shape_.batch);
    const size_t slots = std::min<size_t>(shape_.batch, layer_.vectors - pass * shape_.batch);
    return {pass, within / slots, within % slots};
}

uint64_t MatmulSchedule::activations(uint64_t beat, TmatActivations& made) const {
    const Step step = stepOf(beat, tilesPerPass());
    const size_t firstInput = step.block % columnBlocks_ * shape_.lanes;
    const size_t count = std::min<size_t>(shape_.lanes, layer_.inputs - firstInput);
    const size_t vector = step.pass * shape_.batch + step.slot;
    made.x.assign(shape_.lanes, 0);
    std::copy_n(&layer_.input[vector * layer_.inputs + firstInput], count, made.x.begin());
    made.hold = step.slot != 0;
    made.slot = static_cast<uint8_t>(step.slot);
    made.last = firstInput + count == layer_.inputs;
    return step.pass * tilesPerPass() + step.block;
}

void MatmulSchedule::tile(uint64_t number, Bits& made) const {
    const size_t firstOutput = number % tilesPerPass() / columnBlocks_ * shape_.units;
    const size_t firstInput = number % columnBlocks_ * shape_.lanes;
    const size_t rows = std::min<size_t>(shape_.units, layer_.outputs - firstOutput);
    const size_t columns = std::min<size_t>(shape_.lanes, layer_.inputs - firstInput);
    fillTrits(made, Trit::Zero);
    for (size_t row = 0; row < rows; ++row) {
        const int8_t* weights = &layer_.weights[(firstOutput + row) * layer_.inputs + firstInput];
        for (size_t column = 0; column < columns; ++column) {
            setTrit(made, row * shape_.lanes + column, static_cast<Trit>(weights[column]));
        }
    }
}

MatmulSchedule::Place MatmulSchedule::placeOf(uint64_t result) const {
    const Step step = stepOf(result, rowBlocks_);
    return {step.pass * shape_.batch + step.slot, step.block * shape_.units};
}

}  // namespace lockstep
