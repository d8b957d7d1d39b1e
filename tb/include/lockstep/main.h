#pragma once

namespace lockstep {

/// The whole of the `lockstep` program, with the benches and tests that the caller has linked in.
int runCommandLine(int argc, char** argv);

}  // namespace lockstep
