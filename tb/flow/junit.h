#pragma once

#include <string>
#include <vector>

#include "tb/flow/record.h"

namespace lockstep {

/// JUnit XML, with a test suite for each block and a test case for each run.
std::string toJunit(const std::vector<Record>& records);

}  // namespace lockstep
