#include "tb/kernel/layout.h"

#include <fmt/core.h>

#include "models/common/error.h"

namespace lockstep {

void refuseTooWide(const Signal& port, int64_t value, unsigned bits) {
    throw ToolError(fmt::format("the testbench's value {} does not fit in {} bits of {}", value,
                                bits, port.name()));
}

void refuseSize(const Signal& port, size_t bits) {
    throw ToolError(fmt::format("{} has {} bits, and the testbench gives it {}", port.name(),
                                port.width(), bits));
}

size_t dataPortIndex(const Stream& stream, const std::string& port) {
    const std::vector<Signal>& ports = stream.dataPorts();
    for (size_t i = 0; i < ports.size(); ++i) {
        // A channel's part of a port has an index after its name.
        if (ports[i].name() == port || ports[i].name().rfind(port + "[", 0) == 0) return i;
    }
    throw InputError(
        fmt::format("the testbench needs {} among the data of stream '{}'", port, stream.name()));
}

}  // namespace lockstep
