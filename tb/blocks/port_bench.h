#pragma once

#include <memory>
#include <utility>

#include "tb/kernel/bench.h"

namespace lockstep {

/// The bench of a block that only its YAML describes. Transactions are values of ports by name, and
/// the golden model is the built-in FIFO or what the user's model file has registered.
class PortBench final : public Bench {
public:
    enum class Model { Fifo, User };

    PortBench(const BenchSetup& setup, Model model);

    /// Queues one transaction on the stream that has these data ports. Its other ports are 0.
    void send(const std::vector<std::pair<std::string, __int128_t>>& values);

    /// The bits of a port, for tests that suit every size.
    unsigned width(const std::string& port) const;

    void sendRandom(uint64_t count) override;
    bool isLegal(const Source& source, const Payload& payload) override;

    std::vector<Payload> answers(const Episode& episode) override;
    std::vector<Mistake> mistakes() override;

    void preview(const Domain& domain) override { checker_->preview(domain); }
    std::optional<uint64_t> resultsInFlight() const override { return checker_->resultsInFlight(); }
    void predict(const Domain& domain) override { checker_->predict(domain); }
    void advance() override { checker_->advance(); }
    void clear() override { checker_->clear(); }
    bool owesOutput() const override { return checker_->owesOutput(); }
    bool isCycleExact() const override { return checker_->isCycleExact(); }
    std::string describeDue() const override { return checker_->describeDue(); }

private:
    Model model_;
    std::unique_ptr<CycleModel> checker_;
    std::map<const Source*, std::function<bool(const Payload&)>> legality_;
};

}  // namespace lockstep
