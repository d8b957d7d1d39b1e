#include "tb/kernel/plugin_design.h"

#include <dlfcn.h>

#include <fmt/core.h>

#include "models/common/error.h"
#include "models/common/rng.h"
#include "models/common/text.h"

namespace lockstep {
namespace {

template <class Function>
Function* loadEntry(const fs::path& library, const char* name, int visibility) {
    void* handle = dlopen(library.c_str(), RTLD_NOW | visibility);
    void* entry = handle != nullptr ? dlsym(handle, name) : nullptr;
    if (entry == nullptr) {
        throw ToolError(fmt::format("cannot load a cached build: {}. Delete {} and run again",
                                    dlerror(), library.parent_path().string()));
    }
    return reinterpret_cast<Function*>(entry);
}

/// Drops "TOP.<top module>." from the front of a hierarchical name.
std::string belowTop(const std::string& path) {
    const size_t topEnd = path.find('.', path.find('.') + 1);
    return topEnd == std::string::npos ? path : path.substr(topEnd + 1);
}

Failure explain(const abi::Stop& stop) {
    const std::string place = fmt::format("{}:{}", stop.file, stop.line);
    const std::string text(trimmed(stop.message));
    if (stop.kind == abi::Stop::Fatal) {
        return {"fatal", place, fmt::format("the simulation cannot go on, at {}: {}", place, text)};
    }
    if (stop.kind == abi::Stop::Finish) {
        return {"fatal", place, fmt::format("the RTL called $finish at {}", place)};
    }
    constexpr std::string_view Lead = "Assertion failed in ";
    const size_t lead = text.find(Lead);
    if (lead == std::string::npos) {
        return {"assertion", place, fmt::format("the RTL called $stop at {}", place)};
    }
    const std::string rest = text.substr(lead + Lead.size());
    const size_t colon = rest.find(':');
    const std::string name = belowTop(rest.substr(0, colon));
    std::string detail = colon == std::string::npos ? "" : rest.substr(colon);
    if (detail == ": 'assert' failed.") detail.clear();
    return {"assertion", name, fmt::format("assertion {} failed at {}{}", name, place, detail)};
}

}  // namespace

PluginDesign::PluginDesign(const PluginFiles& files, InitialState initialState, uint64_t seed) {
    // Verilator takes a positive int, and 0 would mean a seed from the system.
    const auto stateSeed = static_cast<int>(Rng(seed).child("initial state").between(1, INT32_MAX));
    context_ = loadEntry<abi::CreateContext>(files.runtime, "lockstepCreateContext", RTLD_GLOBAL)(
        static_cast<int>(initialState), stateSeed);
    model_ =
        loadEntry<abi::CreateModel>(files.design, "lockstepCreateModel", RTLD_LOCAL)(*context_);
    stop_ = &context_->stop();
}

PluginDesign::~PluginDesign() {
    if (writingWave_) context_->closeWave();
}

void PluginDesign::startWave(const fs::path& file) {
    writingWave_ = context_->openWave(file.c_str());
    if (!writingWave_) throw ToolError(fmt::format("cannot write {}", displayPath(file)));
}

std::vector<Port> PluginDesign::ports() {
    std::vector<Port> ports;
    for (size_t i = 0; i < model_->portCount(); ++i) {
        const abi::Variable port = model_->port(i);
        const Format format{0, port.isSigned};
        ports.push_back({Signal(port.name, port.data, port.width, format), port.isInput});
    }
    return ports;
}

std::map<std::string, Signal> PluginDesign::innerSignals() {
    std::map<std::string, Signal> signals;
    const auto add = [](void* found, const abi::Variable& variable) {
        const std::string path = belowTop(variable.name);
        static_cast<decltype(signals)*>(found)->emplace(
            path, Signal(path, variable.data, variable.width));
    };
    context_->visitPublicVariables(add, &signals);
    return signals;
}

std::optional<Failure> PluginDesign::eval(Picoseconds now) {
    context_->setTime(now);
    model_->eval();
    if (stop_->kind == abi::Stop::None) return std::nullopt;
    return explain(*stop_);
}

void PluginDesign::dump(Picoseconds now) {
    if (!writingWave_ || (lastDump_ && now <= *lastDump_)) return;
    context_->dumpWave(now);
    lastDump_ = now;
}

}  // namespace lockstep
