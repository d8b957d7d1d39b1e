#include "tb/kernel/stream.h"

#include <utility>

#include <fmt/core.h>

namespace lockstep {

Stream::Stream(StreamPorts ports, const Rng& rng, Coverage& coverage)
    : Staller(ports.name, ports.clock, rng.child("stall")),
      ports_(std::move(ports)),
      backToBack_(coverage.bin(group() + ".back_to_back")),
      afterGap_(coverage.bin(group() + ".after_gap")),
      afterWait_(coverage.bin(group() + ".after_wait")) {}

Span Stream::takeSpan() {
    return std::exchange(span_, Span());
}

Payload Stream::blankPayload() const {
    Payload payload;
    for (const Signal& port : ports_.data) payload.emplace_back(port.width());
    return payload;
}

void Stream::countEdge(bool valid, bool ready) {
    if (valid && ready) {
        backToBack_.hitIf(fired_);
        afterWait_.hitIf(waiting_);
        afterGap_.hitIf(!fired_ && !waiting_);
        ++transfers_;
        if (span_.transfers++ == 0) span_.first = clock().cycle();
        span_.last = clock().cycle();
    }
    fired_ = valid && ready;
    waiting_ = valid && !ready;
}

Source::Source(StreamPorts ports, const Rng& rng, Coverage& coverage)
    : Stream(std::move(ports), rng, coverage),
      dataRng_(rng.child("data")),
      noiseRng_(rng.child("noise")),
      payload_(blankPayload()),
      expectedReady_(readyFlag().signal()) {
    flush();
}

void Source::send(uint64_t count, Generator generator) {
    if (count != 0) queue_.push_back({queuedEver_, count, std::move(generator)});
    queuedEver_ += count;
}

void Source::sample() {
    countEdge(offering_, readyFlag().active());
    offering_ = waiting_;
}

void Source::drive(bool inReset) {
    if (offering_) return;
    offering_ = !inReset && !queue_.empty() && !stalled();
    if (offering_) {
        Batch& batch = queue_.front();
        Rng rng = dataRng_.child(batch.firstNumber + batch.done);
        batch.generator(payload_, rng, batch.done);
        if (++batch.done == batch.count) queue_.pop_front();
    } else if (noisy_) {
        return;
    }
    writePorts();
}

void Source::flush() {
    queue_.clear();
    offering_ = false;
    waiting_ = false;
    writePorts();
}

void Source::writePorts() {
    noisy_ = !offering_;
    if (noisy_) {
        Rng rng = noiseRng_.child(clock().cycle());
        for (Bits& value : payload_) rng.fill(value);
    }
    for (size_t i = 0; i < payload_.size(); ++i) ports_.data[i].write(payload_[i]);
    ports_.valid.setActive(offering_);
}

Sink::Sink(StreamPorts ports, const Rng& rng, Coverage& coverage)
    : Stream(std::move(ports), rng, coverage),
      expectedValid_(validFlag().signal()),
      expectedData_(dataPorts().begin(), dataPorts().end()),
      seen_(blankPayload()) {
    ports_.ready.setActive(false);
}

void Sink::expectValid(bool valid) {
    expectedValid_.value().words()[0] = valid != validFlag().inverted() ? 1 : 0;
    dataExpected_ = valid;
}

void Sink::check() const {
    expectedValid_.check();
    if (dataExpected_) {
        for (const Prediction& data : expectedData_) {
            if (data.signal().equals(data.value())) continue;
            data.fail("mismatch", fmt::format(", in transaction {} of '{}'", transfers(), name()));
        }
    }
    if (waiting_) checkHeld();
}

void Sink::checkHeld() const {
    const Flag& valid = validFlag();
    if (!valid.active()) {
        const int held = valid.inverted() ? 0 : 1;
        throw Failure{"handshake", valid.signal().name(),
                      fmt::format("{} withdrew transaction {} of '{}' before it was taken",
                                  valid.signal().name(), transfers(), name()),
                      held, 1 - held};
    }
    for (size_t i = 0; i < seen_.size(); ++i) {
        if (dataPorts()[i].equals(seen_[i])) continue;
        Prediction held(expectedData_[i].signal());
        held.value() = seen_[i];
        held.fail("handshake", ": it changed while it waited to be taken");
    }
}

void Sink::sample() {
    const bool valid = validFlag().active();
    if (valid && !waiting_ && (!ready_ || listener_)) {
        for (size_t i = 0; i < seen_.size(); ++i) dataPorts()[i].read(seen_[i]);
    }
    countEdge(valid, ready_);
    if (!fired_) return;
    if (dataExpected_) ++compared_;
    if (listener_) listener_(seen_);
}

void Sink::drive() {
    ready_ = stallPattern().kind == Stall::Kind::UntilValid ? waiting_ : !stalled();
    ports_.ready.setActive(ready_);
}

}  // namespace lockstep
