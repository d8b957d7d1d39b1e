#pragma once

#include "tb/flow/verilate.h"

namespace lockstep {

/// The top module, all but its ports' widths, from Verilator's --xml-only or --json-only.
RtlModule moduleFromXml(const std::string& dump);
RtlModule moduleFromJson(const std::string& dump);

}  // namespace lockstep
