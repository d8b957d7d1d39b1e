#include "tb/kernel/harness.h"

#include <algorithm>

#include <fmt/core.h>

namespace lockstep {

Harness::Harness(Design& design, Rig& rig, bool writesWave)
    : design_(design),
      rig_(rig),
      writesWave_(writesWave),
      resetHeldUntil_(rig.domains().size()),
      resetInTraffic_(rig.coverage().bin("reset.in_traffic")) {
    clocksChanged();
    blamed_ = slowest_;
}

void Harness::powerOn(CycleModel& model) {
    model_ = &model;
    settle(0);  // with the resets released, so that an asynchronous one sees a real edge
    assertResets(rig_.resets(), ResetEdges);
}

void Harness::assertResets(const std::vector<Reset*>& resets, uint64_t edges) {
    for (Reset* reset : resets) {
        if (!reset->active()) ++resetsActive_;
        reset->setActive(true);
    }
    for (size_t i = 0; i < resetHeldUntil_.size(); ++i) {
        resetHeldUntil_[i] = std::max(resetHeldUntil_[i], rig_.domains()[i]->clock.cycle() + edges);
    }
    resetInTraffic_.hitIf(armed_ && model_->owesOutput());
    for (Source* source : rig_.sources()) source->flush();
    for (Sink* sink : rig_.sinks()) sink->flush();
    model_->clear();
    settle(now_);
}

bool Harness::resetHeldLongEnough() const {
    for (size_t i = 0; i < resetHeldUntil_.size(); ++i) {
        const Clock& clock = rig_.domains()[i]->clock;
        if (clock.running() && clock.cycle() < resetHeldUntil_[i]) return false;
    }
    return true;
}

void Harness::clocksChanged() {
    slowest_ = nullptr;
    for (const Domain* domain : rig_.domains()) {
        if (!domain->clock.running()) continue;
        if (slowest_ == nullptr ||
            domain->clock.timing().period > slowest_->clock.timing().period) {
            slowest_ = domain;
        }
    }
    if (slowest_ == nullptr) throw ToolError("the test stopped every clock");
    stuckTicks_ = 0;
}

Picoseconds Harness::nextEdge() const {
    Picoseconds next = Never;
    for (const Domain* domain : rig_.domains()) next = std::min(next, domain->clock.nextRise());
    return next;
}

void Harness::settle(Picoseconds time) {
    unsettled_ = false;
    if (auto stop = design_.eval(time)) throw Failure(std::move(*stop));
}

void Harness::lowerClocksUntil(Picoseconds time) {
    for (;;) {
        Picoseconds fall = Never;
        for (const Domain* domain : rig_.domains()) fall = std::min(fall, domain->clock.nextFall());
        if (fall > time) return;
        for (Domain* domain : rig_.domains()) {
            if (domain->clock.nextFall() == fall) domain->clock.fall();
        }
        settle(fall);
        if (writesWave_ && fall < time) design_.dump(fall);
    }
}

void Harness::takeEdge() {
    const Picoseconds time = nextEdge();
    lowerClocksUntil(time);
    if (unsettled_) settle(time);
    now_ = time;

    for (Domain* domain : rig_.domains()) domain->rising = domain->clock.nextRise() == time;
    for (Domain* domain : rig_.domains()) {
        if (!domain->rising) continue;
        blamed_ = domain;
        blamedCycle_ = domain->clock.cycle();
        if (armed_) compare(*domain);
    }
    model_->advance();
    for (Domain* domain : rig_.domains()) {
        if (!domain->rising || !armed_) continue;
        for (Source& source : domain->sources) {
            source.sample();
            moved_ |= source.fired();
        }
        for (Sink& sink : domain->sinks) {
            sink.sample();
            moved_ |= sink.fired();
        }
    }
    if (slowest_->rising) tick();
    for (Domain* domain : rig_.domains()) {
        if (domain->rising) domain->clock.rise();
    }
    settle(time);
}

void Harness::compare(Domain& domain) {
    model_->predict(domain);
    for (const Sink& sink : domain.sinks) sink.check();
    for (const Source& source : domain.sources) source.check();
    for (const Prediction& output : domain.statusOutputs) output.check();
}

void Harness::drive() {
    const bool mayRelease = (inReset() || !armed_) && resetHeldLongEnough();
    if (mayRelease && !armed_) {
        armed_ = true;
        design_.enableAssertions();
    }
    for (Domain* domain : rig_.domains()) {
        if (!domain->rising) continue;
        bool held = !armed_;
        for (Reset& reset : domain->resets) {
            if (reset.active() && mayRelease) {
                reset.setActive(false);
                --resetsActive_;
            }
            held |= reset.active();
        }
        // A domain without a reset of its own follows all the others.
        if (domain->resets.empty()) held |= inReset();
        for (Source& source : domain->sources) source.drive(held);
        for (Sink& sink : domain->sinks) sink.drive();
    }
    // The next falling edge settles the inputs for free, but a wave should show them now.
    unsettled_ = true;
    if (writesWave_) {
        settle(now_);
        design_.dump(now_);
    }
}

void Harness::tick() {
    ++ticks_;
    quietTicks_ = moved_ || inReset() ? 0 : quietTicks_ + 1;
    moved_ = false;
    if (quietTicks_ == 0) {
        stuckTicks_ = 0;
    } else {
        checkLiveness();
    }
}

void Harness::checkLiveness() {
    const auto any = [](const auto& all, auto predicate) {
        return std::any_of(all.begin(), all.end(), predicate);
    };
    const auto& sources = rig_.sources();
    const auto refused =
        std::find_if(sources.begin(), sources.end(), std::mem_fn(&Source::offered));
    const bool owes = model_->owesOutput();
    const bool benchInTheWay =
        any(rig_.sinks(), std::mem_fn(&Sink::blocking)) ||
        (!owes && any(sources, std::mem_fn(&Source::holdingBack))) ||
        any(rig_.domains(), [](const Domain* domain) { return !domain->clock.running(); });
    stuckTicks_ = benchInTheWay || (!owes && refused == sources.end()) ? 0 : stuckTicks_ + 1;
    if (stuckTicks_ <= rig_.description().patience) return;

    const Stream& stream = owes ? static_cast<Stream&>(*rig_.sinks().front()) : **refused;
    const Flag& flag = owes ? stream.validFlag() : stream.readyFlag();
    const int active = flag.inverted() ? 0 : 1;
    blamed_ = slowest_;
    blamedCycle_ = slowest_->clock.cycle();
    throw Failure{
        "liveness", flag.signal().name(),
        fmt::format("{} has stayed {} for {} cycles, while transaction {} of '{}' {}",
                    flag.signal().name(), 1 - active, rig_.description().patience,
                    stream.transfers(), stream.name(), owes ? "is due" : "waits to be taken"),
        active, 1 - active};
}

void Harness::locate(Failure& failure) const {
    failure.clock = blamed_->clock.name();
    failure.cycle = blamedCycle_;
    failure.time = now_;
}

void Harness::finishWave() {
    if (!writesWave_) return;
    design_.dump(now_);
    design_.dump(now_ + slowest_->clock.timing().period / 2);
}

}  // namespace lockstep
