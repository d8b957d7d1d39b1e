#pragma once

// For your own tests and benches. What docs/testbenches.md and docs/your_block.md name is public;
// the rest of these headers may change.

#include "models/blocks/pipeline.h"
#include "tb/blocks/common_mistakes.h"
#include "tb/blocks/port_bench.h"
#include "tb/kernel/registry.h"
#include "tb/kernel/stream_bench.h"

/// Lets LOCKSTEP_TEST add tests to the block with this `name` in its YAML, whose `model` is `fifo`
/// or a C++ file. Their `bench` is a PortBench.
#define LOCKSTEP_BLOCK(name) using LockstepBench_##name = ::lockstep::PortBench
