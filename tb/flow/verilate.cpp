#include "tb/flow/verilate.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "models/common/text.h"
#include "tb/flow/port_dump.h"

namespace lockstep {
namespace {

/// The first Verilator with --json-only. Later ones dropped --xml-only.
constexpr int FirstWithJson = 5026;
constexpr int FirstWithChangeDetection = 5052;
constexpr const char* WatchFile = "lockstep_watched.vlt";
constexpr size_t MaxMessageBytes = 6000;

/// The sentences of the RTL's own $fatal and $error, which say more than what follows from them.
Words elaborationErrors(const std::string& output) {
    Words errors;
    for (const std::string& line : split(output, '\n')) {
        if (!startsWith(line, "%Error-USER")) continue;
        const std::string error = line.substr(line.find(' ') + 1);
        if (std::find(errors.begin(), errors.end(), error) == errors.end()) errors.push_back(error);
    }
    return errors;
}

/// Verilator says which parameter it lacks, but not which it has.
void refuseUnknownParam(const Toolchain& tools, const Recipe& recipe, const fs::path& folder) {
    Words known;
    for (const auto& param : verilate(tools, {recipe.block, recipe.rtl, {}}, folder).top.params) {
        known.push_back(param.first);
    }
    for (const auto& param : recipe.params) {
        if (std::find(known.begin(), known.end(), param.first) != known.end()) continue;
        throw InputError(recipe.rtl.top + ": " + unknownName("parameter", param.first, known));
    }
}

std::string runVerilator(const Toolchain& tools, const Recipe& recipe, const fs::path& folder,
                         const Words& mode) {
    Words command = {tools.verilator, "--Mdir", folder.string()};
    append(command, mode);
    append(command, verilatorArguments(recipe));
    CommandResult result = runCommand(command, recipe.rtl.base);
    // Older Verilators take `<=` to an array in a loop, as in a memory's reset, only if unrolled.
    if (result.output.find("%Error-BLKLOOPINIT") != std::string::npos) {
        append(command, {"--unroll-count", "16384", "--unroll-stmts", "1000000"});
        result = runCommand(command, recipe.rtl.base);
    }
    if (result.status == 0) return result.output;

    const std::string subject =
        recipe.params.empty() ? recipe.block : recipe.block + " with " + describe(recipe.params);
    if (const Words errors = elaborationErrors(result.output); !errors.empty()) {
        throw InputError(fmt::format("cannot build {}:\n{}", subject, joined(errors, "\n")));
    }
    const size_t firstError = result.output.find("%Error");
    const std::string message =
        result.output.substr(firstError == std::string::npos ? 0 : firstError, MaxMessageBytes);
    const bool verilatorBroke = firstError == std::string::npos || result.status >= 128 ||
                                startsWith(message, "%Error: Internal Error") ||
                                startsWith(message, "%Error: Verilator ");
    if (!recipe.params.empty() &&
        message.find("Parameters from the command line were not found") != std::string::npos) {
        refuseUnknownParam(tools, recipe, folder);
    }
    const std::string text = fmt::format("Verilator cannot build {}, in {}:\n{}", subject,
                                         recipe.rtl.base.string(), trimmed(message));
    if (verilatorBroke) throw ToolError(text);
    throw InputError(text);
}

/// The dump has the ports' true names and signs; the header has their widths and C++ names.
void readWidths(const std::string& header, const Recipe& recipe, std::vector<RtlPort>& ports) {
    for (RtlPort& port : ports) {
        if (header.find("(&__SYM__" + port.member + ",") != std::string::npos) {
            port.member = "__SYM__" + port.member;  // a C++ keyword
        }
        const size_t start = header.find("(&" + port.member + ",");
        const size_t line = header.rfind('\n', start);
        if (start == std::string::npos || header.find("VL_INOUT", line) < start) {
            throw InputError(fmt::format(
                "{}: port '{}' is not a plain input or output vector. Put the block in a wrapper "
                "that turns inouts, unpacked arrays and reals into vectors",
                recipe.block, port.name));
        }
        const Words fields = split(header.substr(start, header.find(')', start) - start), ',');
        if (fields.at(1) != "0" || fields.at(2) != "0")
            port.range = fmt::format("[{}:{}]", fields[1], fields[2]);
        port.width = static_cast<unsigned>(
            std::abs(parseInteger(fields.at(1)).value() - parseInteger(fields.at(2)).value()) + 1);
    }
}

Words readFileList(const Toolchain& tools, const fs::path& base, const fs::path& folder) {
    Words files;
    for (const std::string& line : split(readFile(folder / "Vdesign__verFiles.dat"), '\n')) {
        if (!startsWith(line, "S ")) continue;
        const size_t close = line.rfind('"');
        const size_t open = line.rfind('"', close - 1);
        const fs::path file = line.substr(open + 1, close - open - 1);
        const bool verilatorsOwn = file.filename() == "verilator_bin" ||
                                   file.filename() == WatchFile ||
                                   file.parent_path() == tools.verilatorIncludes;
        // Verilator also lists what comes before a space in a path.
        if (!verilatorsOwn && fs::is_regular_file(base / file)) files.push_back(file.string());
    }
    return files;
}

/// Keeps the watched signals from being optimised away. Verilator ignores a name that is misspelt.
std::string watchFileText(const Recipe& recipe, const RtlModule& top) {
    std::string text = "`verilator_config\n";
    for (const Located& signal : recipe.watched) {
        const std::string name = split(signal.name, '.').back();
        if (top.variableNames.count(name) == 0) {
            signal.refuse(
                unknownName("signal", name, {top.variableNames.begin(), top.variableNames.end()}));
        }
        text += fmt::format("public_flat_rd -module \"*\" -var \"{}\"\n", name);
    }
    return text;
}

/// Without the banner and the statistics that newer Verilators print.
std::string warningsIn(const std::string& output) {
    Words lines;
    for (const std::string& line : split(output, '\n')) {
        if (startsWith(line, "%Warning") || (!lines.empty() && startsWith(line, " "))) {
            lines.push_back(line);
        }
    }
    return joined(lines, "\n");
}

}  // namespace

Verilated verilate(const Toolchain& tools, const Recipe& recipe, const fs::path& folder) {
    Verilated result;
    const fs::path dump = folder / "ports.dump";
    if (tools.verilatorVersion >= FirstWithJson) {
        runVerilator(tools, recipe, folder, {"--json-only", "--json-only-output", dump.string()});
        result.top = moduleFromJson(readFile(dump));
    } else {
        runVerilator(tools, recipe, folder, {"--xml-only", "--xml-output", dump.string()});
        result.top = moduleFromXml(readFile(dump));
    }
    Words mode = {"--cc", "-O3"};
    // Comparing every input with its last value costs more than it saves.
    if (tools.verilatorVersion >= FirstWithChangeDetection)
        mode.emplace_back("-fno-ico-change-detect");
    if (!recipe.watched.empty()) {
        writeFileAtomically(folder / WatchFile, watchFileText(recipe, result.top));
        mode.push_back((folder / WatchFile).string());
    }
    result.warnings = warningsIn(runVerilator(tools, recipe, folder, mode));
    readWidths(readFile(folder / "Vdesign.h"), recipe, result.top.ports);
    result.filesRead = readFileList(tools, recipe.rtl.base, folder);
    return result;
}

}  // namespace lockstep
