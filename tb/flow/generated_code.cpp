#include "tb/flow/generated_code.h"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/command.h"
#include "tb/flow/paths.h"

namespace lockstep {
namespace {

void editLines(const fs::path& file, const std::function<void(std::string& line)>& edit) {
    Words lines = split(readFile(file), '\n');
    std::for_each(lines.begin(), lines.end(), edit);
    writeFileAtomically(file, joined(lines, "\n"));
}

bool opensWithAny(const std::string& line, const Words& openings) {
    return std::any_of(openings.begin(), openings.end(), [&](const std::string& opening) {
        return startsWith(trimmed(line), opening);
    });
}

/// Puts a call of reseedFor() before a statement that draws a variable's initial value.
void nameInitialValue(std::string& line) {
    constexpr std::string_view Member = "vlSelf->";
    const size_t member = line.find(Member);
    const std::string_view statement = trimmed(line);
    const bool draws =
        startsWith(statement, "VL_RAND_RESET_W(") ||
        (startsWith(statement, Member) && line.find(" = VL_RAND_RESET_") != std::string::npos);
    if (!draws || member == std::string::npos) return;
    const size_t start = member + Member.size();
    line = fmt::format("lockstep::abi::reseedFor(\"{}\");{}",
                       line.substr(start, line.find_first_of(" [)", start) - start), line);
}

/// Starts an array or a wide variable on a cache line, so that no vector of it straddles two.
void alignLargeMember(std::string& line) {
    if (opensWithAny(line, {"VL_INW(", "VL_OUTW(", "VlUnpacked<", "VlWide<"}))
        line.insert(0, "alignas(64)");
}

}  // namespace

void adjustGeneratedCode(const fs::path& folder) {
    bool makesObjects = false;
    for (const fs::path& file : filesIn(folder, ".cpp")) {
        makesObjects |= readFile(file).find("VL_NEW(") != std::string::npos;
        if (file.string().find("__Slow.cpp") != std::string::npos)
            editLines(file, nameInitialValue);
    }
    editLines(folder / "Vdesign___024root.h", alignLargeMember);

    // Each evaluation would serve the queues of other threads, and lock a list of dead objects.
    Words idle = {"Verilated::mtaskId(0);", "Verilated::endOfThreadMTask(",
                  "Verilated::endOfEval("};
    if (!makesObjects) idle.emplace_back("vlSymsp->__Vm_deleter.deleteAll();");
    editLines(folder / "Vdesign.cpp", [&](std::string& line) {
        if (opensWithAny(line, idle)) line.clear();
    });
}

}  // namespace lockstep
