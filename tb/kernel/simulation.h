#pragma once

#include <atomic>

#include "tb/kernel/registry.h"

namespace lockstep {

struct Simulation {
    Design& design;
    const Interface& description;
    const BenchFactory& makeBench;
    const TestCase& test;
    Params params = {};
    uint64_t seed = 1;
    fs::path data = {};
    bool writesWave = false;
    /// Follows the cycle count, so that another process can tell a hang and say where it was.
    std::atomic<uint64_t>* progress = nullptr;
};

/// Runs one test under SystemC, which elaborates only once in a process. A failed check is part of
/// the outcome; bad input and faults of the testbench are thrown.
Outcome simulate(const Simulation& simulation);

}  // namespace lockstep
