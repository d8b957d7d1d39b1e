#include "tb/flow/plugin_compiler.h"

#include <algorithm>

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/paths.h"

namespace lockstep {
namespace {

void compile(Words command, const Words& more, const fs::path& folder) {
    append(command, more);
    // With its temporary files in the folder, a killed compiler leaves nothing elsewhere.
    command.insert(command.begin(), {"env", "TMPDIR=" + folder.string()});
    const CommandResult result = runCommand(command, folder);
    if (result.status == 0) return;
    throw ToolError(fmt::format("{} failed with status {}:\n{}", command[2], result.status,
                                trimmed(std::string_view(result.output).substr(0, 4000))));
}

std::string runOnUserCode(const Toolchain& tools, const fs::path& file, Words command,
                          const Words& more) {
    const fs::path includes = prefixDir() / "include";
    append(command,
           {tools.compiler, "-std=c++17", "-O1", "-g1", "-fPIC", "-isystem", includes.string(),
            "-isystem", (includes / "lockstep").string(), "./" + fs::proximate(file).string()});
    append(command, more);
    CommandResult result = runCommand(command);
    if (result.status == 0) return std::move(result.output);
    const std::string message =
        fmt::format("cannot compile {}:\n{}", displayPath(file),
                    trimmed(std::string_view(result.output).substr(0, 4000)));
    if (result.status >= 128) throw ToolError(message);
    throw InputError(message);
}

/// Puts a call of reseedFor() before each statement that draws a variable's initial value.
void nameInitialValues(const fs::path& file) {
    constexpr std::string_view Member = "vlSelf->";
    Words lines = split(readFile(file), '\n');
    for (std::string& line : lines) {
        const size_t member = line.find(Member);
        const std::string_view statement = trimmed(line);
        const bool draws = statement.rfind("VL_RAND_RESET_W(", 0) == 0 ||
                           (statement.rfind(Member, 0) == 0 &&
                            line.find(" = VL_RAND_RESET_") != std::string::npos);
        if (!draws || member == std::string::npos) continue;
        const size_t start = member + Member.size();
        line = fmt::format("lockstep::abi::reseedFor(\"{}\");{}",
                           line.substr(start, line.find_first_of(" [)", start) - start), line);
    }
    writeFileAtomically(file, joined(lines, "\n"));
}

/// Starts each large variable on a cache line, so that no vector of it straddles two.
void alignLargeVariables(const fs::path& header) {
    Words lines = split(readFile(header), '\n');
    for (std::string& line : lines) {
        const size_t wide = line.find("VlWide<");
        const std::string_view member = trimmed(line);
        const bool isLarge = startsWith(member, "VL_INW(") || startsWith(member, "VL_OUTW(") ||
                             startsWith(member, "VlUnpacked<") ||
                             (startsWith(member, "VlWide<") && std::atoi(&line[wide + 7]) >= 16);
        if (isLarge) line.insert(0, "alignas(64)");
    }
    writeFileAtomically(header, joined(lines, "\n"));
}

/// Takes out of each evaluation what only threads and classes need: a lock and two queues.
void trimEvaluation(const fs::path& folder) {
    Words idle = {"Verilated::mtaskId(0);", "Verilated::endOfThreadMTask(",
                  "Verilated::endOfEval("};
    const std::vector<fs::path> files = filesIn(folder, ".cpp");
    const auto makesObjects = [](const fs::path& file) {
        return readFile(file).find("VL_NEW(") != std::string::npos;
    };
    if (std::none_of(files.begin(), files.end(), makesObjects))
        idle.emplace_back("vlSymsp->__Vm_deleter.deleteAll();");
    Words lines = split(readFile(folder / "Vdesign.cpp"), '\n');
    for (std::string& line : lines) {
        for (const std::string& statement : idle) {
            if (startsWith(trimmed(line), statement)) line.clear();
        }
    }
    writeFileAtomically(folder / "Vdesign.cpp", joined(lines, "\n"));
}

/// One translation unit with all the generated code: Verilator's headers take most of the time.
std::string designSource(const Verilated& verilated, const fs::path& folder) {
    Words includes;
    for (const fs::path& file : filesIn(folder, ".cpp")) {
        includes.push_back(fmt::format("#include \"{}\"", file.filename().string()));
    }

    Words ports;
    for (const RtlPort& port : verilated.top.ports) {
        ports.push_back(fmt::format("{{R\"port({})port\", &top.{}, {}, {}, {}, \"{}\"}}", port.name,
                                    port.member, port.width, port.isInput, port.isSigned,
                                    port.range));
    }
    return fmt::format(R"(#include "model_adapter.h"
{}
using namespace lockstep::abi;
extern "C" __attribute__((visibility("default"))) Model* lockstepCreateModel(Context& context, const char* scope) {{
    return new ModelAdapter<Vdesign>(context, scope, [](Vdesign& top) {{
        return std::vector<Variable>{{{}}};
    }});
}}
)",
                       joined(includes, "\n"), joined(ports, ",\n"));
}

}  // namespace

void compileRuntime(const Toolchain& tools, Waves waves, const fs::path& folder,
                    const fs::path& library) {
    Words words = {
        "-O2",     "-Wl,-Bsymbolic-functions", (shareDir() / "plugin/runtime.cpp").string(),
        "-o",      library.string(),           "-pthread",
        "-latomic"};
    if (waves == Waves::Fst) words.emplace_back("-lz");
    // Older Verilators bring their own copy of LZ4.
    if (waves == Waves::Fst && !fs::exists(tools.verilatorIncludes / "gtkwave/lz4.c"))
        words.emplace_back("-llz4");
    compile(tools.compileCommand(waves), words, folder);
}

void compileDesign(const Toolchain& tools, const Verilated& verilated, const Recipe& recipe,
                   const fs::path& folder, const fs::path& library) {
    for (const fs::path& file : filesIn(folder, ".cpp")) {
        if (file.string().find("__Slow.cpp") != std::string::npos) nameInitialValues(file);
    }
    alignLargeVariables(folder / "Vdesign___024root.h");
    trimEvaluation(folder);
    writeFileAtomically(folder / "plugin.cxx", designSource(verilated, folder));
    Words words = {recipe.rtl.form == RtlSources::Form::Source ? "-O3" : "-O1",
                   "-fvisibility-inlines-hidden",
                   "-Wl,-Bsymbolic",
                   "plugin.cxx",
                   "-o",
                   library.string()};
#ifdef __x86_64__
    // On Intel's processors the compilers otherwise leave half of AVX-512 unused.
    words.emplace_back("-mprefer-vector-width=512");
#endif
    if (!tools.processor.empty()) words.push_back("-march=" + tools.processor);
    if (readFile(folder / "Vdesign_classes.mk").find("\nVM_COVERAGE = 1") != std::string::npos)
        words.emplace_back("-DVM_COVERAGE=1");
    compile(tools.compileCommand(recipe.waves), words, folder);
}

std::string preprocessUserCode(const Toolchain& tools, const fs::path& file) {
    // The preprocessor's errors would drown in its output, so they get a pass of their own.
    runOnUserCode(tools, file, {}, {"-E", "-o", "/dev/null"});
    return runOnUserCode(tools, file, {}, {"-E", "-P", "-w"});
}

void compileUserCode(const Toolchain& tools, const fs::path& file, const fs::path& folder,
                     const fs::path& library) {
    runOnUserCode(tools, file, {"env", "TMPDIR=" + folder.string()},
                  {"-shared", "-o", library.string()});
}

}  // namespace lockstep
