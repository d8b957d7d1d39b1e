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

/// Newer Verilators keep the scheduler's loop in their library, where each of its dozen steps is a
/// virtual call. Compiled with the design, whose class is known, the same text inlines them.
void compileSchedulerWithDesign(const fs::path& folder, const fs::path& library) {
    const std::string source = readFile(library);
    const size_t start = source.find("template <bool Profiling>\nvoid VerilatedEvalLoop::evalImpl");
    const size_t end = source.find("\n}\n", start);
    if (end == std::string::npos) return;
    editLines(folder / "Vdesign.h", [](std::string& line) {
        if (opensWithAny(line, {"friend class Vdesign__Syms;"}))
            line += " friend class VerilatedEvalLoop;";
    });
    writeFileAtomically(
        folder / "Vdesign.cpp",
        fmt::format("{}\n#define m_model static_cast<Vdesign&>(m_model)\n{}\n}}\n#undef m_model\n",
                    readFile(folder / "Vdesign.cpp"), source.substr(start, end - start)));
}

}  // namespace

void adjustGeneratedCode(const fs::path& folder, const fs::path& verilatorIncludes) {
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
    compileSchedulerWithDesign(folder, verilatorIncludes / "verilated.cpp");
}

}  // namespace lockstep
