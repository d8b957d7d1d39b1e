#pragma once

#include "tb/flow/verilate.h"

namespace lockstep {

/// The top module's ports, all but their widths, from Verilator's --xml-only or --json-only.
std::vector<RtlPort> portsFromXml(const std::string& dump);
std::vector<RtlPort> portsFromJson(const std::string& dump);

}  // namespace lockstep
