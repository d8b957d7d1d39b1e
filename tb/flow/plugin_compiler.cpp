#include "tb/flow/plugin_compiler.h"

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/generated_code.h"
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
    adjustGeneratedCode(folder, tools.verilatorIncludes);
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
