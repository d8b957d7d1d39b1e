#pragma once

#include "tb/kernel/bench.h"
#include "tb/kernel/typed_stream.h"

namespace lockstep {

/// The bench of a block with one clock and the streams `in` and `out`. `Model` is plain C++:
///
///     using In = ...;  using Out = ...;
///     void reset();
///     bool inReady(bool outReady) const;
///     const Out* output() const;                   // null while valid is low
///     void clock(const In* taken, bool outReady);  // `taken` is null unless a transaction moves
///     bool owesOutput() const;
template <class Model>
class StreamBench : public Bench {
public:
    using In = typename Model::In;
    using Out = typename Model::Out;

    Input<In> in;
    Output<Out> out;

    void predict(const Domain& /*domain*/) override {
        in.expectReady(model_.inReady(out.ready()));
        out.expect(model_.output());
    }

    void advance() override {
        if (inReset()) return;
        const In* taken = model_.inReady(out.ready()) ? in.offered() : nullptr;
        if (taken != nullptr) coverInput(*taken);
        if (model_.output() != nullptr && out.ready()) coverOutput(*model_.output());
        model_.clock(taken, out.ready());
    }

    void clear() override { model_.reset(); }
    bool owesOutput() const override { return model_.owesOutput(); }

protected:
    StreamBench(const BenchSetup& setup, Model model, const Layout<In>& inLayout,
                const Layout<Out>& outLayout)
        : Bench(setup),
          in(rig().source("in"), inLayout),
          out(rig().sink("out"), outLayout),
          model_(std::move(model)) {}

    /// Called for each transaction that moves, before the model takes the edge.
    virtual void coverInput(const In& /*transaction*/) {}
    virtual void coverOutput(const Out& /*transaction*/) {}

    Model model_;
};

}  // namespace lockstep
