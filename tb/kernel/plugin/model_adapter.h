#pragma once

// Puts a verilated class behind abi::Model. The build cache compiles it into each design.

#include <vector>

#include <verilated.h>
#if VM_TRACE
#include <verilated_fst_c.h>
#endif

#include "abi.h"

namespace lockstep::abi {

template <class Top>
class ModelAdapter final : public Model {
public:
    using ListPorts = std::vector<Variable> (*)(Top& top);

    ModelAdapter(Context& context, ListPorts listPorts)
        : top_(static_cast<VerilatedContext*>(context.verilatedContext()), "TOP"),
          ports_(listPorts(top_)) {
#if VM_TRACE
        top_.trace(static_cast<VerilatedFstC*>(context.verilatedTracer()), 99);
#endif
    }

    size_t portCount() const override {
        return ports_.size();
    }
    Variable port(size_t index) const override {
        return ports_[index];
    }

    void eval() override {
        try {
            top_.eval();
        } catch (const Unwind&) {
            return;  // Context::stop() says why
        }
    }

private:
    Top top_;
    std::vector<Variable> ports_;
};

}  // namespace lockstep::abi
