#pragma once

#include <map>

#include "models/int8/network.h"

namespace lockstep {

/// What is known of a tensor once its operator has been read. Shapes are worked out as LiteRT does
/// it, because the file's are placeholders where the batch axis was left open.
struct Operand {
    size_t tensor = 0;
    Shape shape;
    Quantization quantization;
    std::optional<std::vector<int64_t>> integers = {};  ///< of a shape, or arithmetic on shapes
};

/// One operator of a file, as it is being added to a network. Every fault is an InputError that
/// names the file and the operator.
class Operation {
public:
    using Known = std::vector<std::optional<Operand>>;
    using Type = TfliteFile::Type;

    static constexpr size_t MaxRank = 8;
    static constexpr size_t MaxElements = size_t{1} << 26;
    static constexpr size_t MaxIntegers = MaxRank * MaxRank;  ///< in a computed int32 tensor

    Operation(Network& network, Known& known, size_t index);

    const std::string& kind() const { return operator_.name; }
    size_t index() const { return index_; }
    size_t inputCount() const { return operator_.inputs.size(); }
    bool has(size_t input) const { return input < inputCount() && operator_.inputs[input] >= 0; }

    const TfliteFile::Tensor& stored(size_t input) const;
    const TfliteFile::Tensor& storedOutput() const;

    /// An int8 input, computed or constant. Only QUANTIZE and DEQUANTIZE take `anyType`.
    const Operand& values(size_t input, bool anyType = false) const;

    /// An input that is known before any run: axes, paddings or a shape.
    const Operand& integers(size_t input) const;

    /// The shape of a constant of this type, whose data must fill it.
    Shape constantShape(size_t input, Type type, size_t elementBytes) const;

    Quantization quantizationOf(const TfliteFile::Tensor& tensor) const;

    /// Of an int8 output.
    Quantization outputQuantization() const;

    template <class T>
    T option(unsigned slot, T otherwise = 0) const {
        return network_.file.option<T>(operator_, slot, otherwise);
    }
    std::vector<int32_t> optionList(unsigned slot) const;

    /// The output's zero point, and the clamp of the activation in that slot of the options.
    OutputRange fusedRange(unsigned slot) const;

    /// SAME or VALID padding, as slot 0 of the options says.
    Slide slide(size_t input, int64_t kernel, int64_t stride, int64_t dilation) const;

    /// An axis that may count from the end.
    size_t axis(int64_t given, size_t rank) const;

    template <class T>
    Shape shapeOf(const std::vector<T>& extents) const {
        return checked({extents.begin(), extents.end()});
    }

    /// `window` is the most inputs that one output takes.
    void giveOnHost(const Shape& shape, Quantization quantization, Network::HostKernel kernel,
                    uint64_t window = 1);
    void giveOnArray(const Shape& shape, Layer layer);
    void giveIntegers(const Shape& shape, std::vector<int64_t> integers);

    void require(bool holds, const std::string& cause) const;
    [[noreturn]] void refuse(const std::string& cause) const;
    [[noreturn]] void refuseType(const TfliteFile::Tensor& tensor) const;

private:
    Shape checked(Shape shape) const;
    size_t define(Operand operand);

    Network& network_;
    Known& known_;
    size_t index_;
    const TfliteFile::Operator& operator_;
};

/// By the schema's names.
using Operators = std::map<std::string, void (*)(Operation&)>;

Operators layerOperators();
Operators arithmeticOperators();
Operators movementOperators();

/// Those whose output is int32: they work out the shape for a RESHAPE.
Operators shapeOperators();

/// For each element of a tensor in C order, the sum of its coordinates times `strides`.
std::vector<uint32_t> stridedPlaces(const Shape& shape, const Shape& strides);
Shape stridesOf(const Shape& shape);

}  // namespace lockstep
