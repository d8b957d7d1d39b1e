#include "tb/flow/block_config.h"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "models/common/text.h"
#include "models/formats/yaml.h"
#include "tb/flow/interface_config.h"
#include "tb/flow/paths.h"
#include "tb/flow/rtl_config.h"

namespace lockstep {
namespace {

/// Names become parts of patterns, folder names and commands.
std::string identifier(const Yaml& node) {
    std::string name = node.text();
    const auto allowed = [](uint8_t letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (name.empty() || name.size() > 80 || !std::all_of(name.begin(), name.end(), allowed)) {
        node.refuse(fmt::format("'{}' is not a name of up to 80 letters, digits and '_'", name));
    }
    return name;
}

Words readValues(const BlockConfig& block, const Yaml::Entry& param) {
    Words values;
    for (const Yaml& item : param.value.items()) {
        values.push_back(block.checkedValue(param.key.text(), item.text(), item.place()));
    }
    if (values.empty()) param.key.refuse("a sweep needs at least one value");
    return values;
}

void readSizes(const Yaml& root, BlockConfig& block) {
    block.sizes.emplace_back("default", Sweep());
    for (const Yaml::Entry& size : root.entries("sizes")) {
        if (size.key.text() == "default") size.key.refuse("the default size is `params` itself");
        Sweep sweep;
        for (const Yaml::Entry& param : size.value.entries()) {
            sweep[param.key.oneOf("parameter", keysOf(block.params))] = readValues(block, param);
        }
        block.sizes.emplace_back(identifier(size.key), sweep);
    }
}

void readTestplan(const Yaml& root, BlockConfig& block) {
    Words testNames;
    for (const TestCase& test : block.tests) testNames.push_back(test.name);
    for (const Yaml::Entry& entry : root.entries("testplan")) {
        entry.value.allowKeys({"checks", "tests", "bins"});
        Words tests;
        for (const Yaml& test : entry.value.at("tests").items()) {
            tests.push_back(test.oneOf("test", testNames));
        }
        block.testplan.push_back({identifier(entry.key), entry.value.at("checks").text(), tests,
                                  entry.value.texts("bins")});
    }
}

}  // namespace

BlockConfig BlockConfig::load(const fs::path& file) {
    const Yaml root = Yaml::load(file);
    root.allowVersions(Version);
    root.allowKeys({"version", "name", "summary", "rtl", "params", "sizes", "clocks", "resets",
                    "one_sided_resets", "streams", "patience", "model", "testplan"});
    BlockConfig block;
    block.file = fs::canonical(file);
    block.name = identifier(root.at("name"));
    if (const auto summary = root.find("summary")) block.summary = summary->text();
    block.rtl = readRtlSources(root.at("rtl"), block.file.parent_path());
    for (const Yaml::Entry& param : root.entries("params")) {
        const Words values = readValues(block, param);
        block.params[identifier(param.key)] = values;
    }
    readSizes(root, block);
    block.description = readInterface(root);
    block.description.place = displayPath(block.file);
    block.model = root.at("model").oneOf("model", Registry::instance().benchNames());
    block.tests = Registry::instance().testsFor(block.model, block.description);
    readTestplan(root, block);
    return block;
}

std::vector<BlockConfig> BlockConfig::builtIn() {
    std::vector<BlockConfig> blocks;
    for (const fs::path& file : yamlFilesIn(shareDir() / "configs/blocks")) {
        blocks.push_back(load(file));
        blocks.back().isBuiltIn = true;
        if (blocks.back().name != file.stem()) {
            throw InputError(fmt::format("{}: the block is named '{}', so its file must be {}.yaml",
                                         displayPath(file), blocks.back().name,
                                         blocks.back().name));
        }
    }
    return blocks;
}

std::string BlockConfig::checkedValue(const std::string& param, const std::string& value,
                                      const std::string& place) const {
    if (value == "true" || value == "false") return value == "true" ? "1" : "0";
    const auto number = parseInteger(value);
    const auto declared = params.find(param);
    if (isBuiltIn && declared != params.end() && parseInteger(declared->second.front()) &&
        (!number || *number < 0 || *number > INT32_MAX)) {
        throw InputError(fmt::format("{}: {} of {} must be a whole number from 0 to {}, not '{}'",
                                     place, param, name, INT32_MAX, value));
    }
    return number ? std::to_string(*number) : value;
}

}  // namespace lockstep
