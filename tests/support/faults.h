#pragma once

#include "tests/support/sandbox.h"

namespace lockstep::test {

/// A one-line change to a file under rtl/, and words that the report of it must have.
struct Fault {
    std::string file;
    std::string from;
    std::string to;
    std::string report;
};

/// Each fault alone must make the block's tests fail, with a cycle and those words.
inline void checkCaught(const std::string& block, const Words& arguments,
                        const std::vector<Fault>& faults) {
    for (const Fault& fault : faults) {
        INFO(fault.from << "  ->  " << fault.to);
        const Call call =
            Sandbox().runWithFault(block, fault.file, fault.from, fault.to, arguments);
        CHECK(call.status == 1);
        CHECK_CONTAINS(call.out, "\n  cycle ");
        CHECK_CONTAINS(call.out, fault.report);
    }
}

}  // namespace lockstep::test
