#pragma once

#include "models/common/files.h"
#include "tb/kernel/design.h"
#include "tb/kernel/plugin/abi.h"

namespace lockstep {

/// The two shared libraries that the build cache makes for a design.
struct PluginFiles {
    fs::path runtime;
    fs::path design;
};

/// A verilated design, loaded at run time. A process holds at most one.
class PluginDesign final : public Design {
public:
    PluginDesign(const PluginFiles& files, InitialState initialState, uint64_t seed);
    ~PluginDesign() override;
    PluginDesign(const PluginDesign&) = delete;
    PluginDesign& operator=(const PluginDesign&) = delete;

    /// Needs a plug-in built for waves. The file is complete once this object is destroyed.
    void startWave(const fs::path& file);

    std::vector<Port> ports() override;
    std::map<std::string, Signal> innerSignals() override;
    std::optional<Failure> eval(Picoseconds now) override;
    void enableAssertions() override { context_->enableAssertions(); }
    void dump(Picoseconds now) override;

private:
    // Never freed: after a fatal error the model is not fit to destroy, and the process ends soon.
    abi::Context* context_;
    abi::Model* model_;
    const abi::Stop* stop_;
    bool writingWave_ = false;
    std::optional<Picoseconds> lastDump_;
};

}  // namespace lockstep
