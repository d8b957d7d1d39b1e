#include "tb/flow/port_dump.h"

#include <set>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "models/common/literal.h"

namespace lockstep {
namespace {

/// Verilator writes 16 as 32'sh10.
std::string readable(const std::string& constant) {
    if (constant.rfind("32'", 0) != 0 || constant.find_first_of("xz?") != std::string::npos)
        return constant;
    return formatBits(parseBits(constant, 32), true);
}

void collectVariables(const nlohmann::json& node, std::set<std::string>& names) {
    if (!node.is_structured()) return;
    if (node.is_object() && node.value("type", "") == "VAR") names.insert(node.value("name", ""));
    for (const auto& child : node) collectVariables(child, names);
}

}  // namespace

RtlModule moduleFromXml(const std::string& dump) {
    pugi::xml_document document;
    if (!document.load_buffer(dump.data(), dump.size()))
        throw ToolError("cannot read Verilator's XML");
    const pugi::xml_node netlist = document.child("verilator_xml").child("netlist");
    RtlModule top;
    top.name = netlist.child("module").attribute("name").value();
    for (const pugi::xml_node module : netlist.children("module")) {
        top.moduleNames.emplace_back(module.attribute("origName").value());
    }
    for (const pugi::xpath_node& variable : netlist.select_nodes("//var")) {
        top.variableNames.insert(variable.node().attribute("name").value());
    }
    for (const pugi::xml_node variable : netlist.child("module").children("var")) {
        const std::string name = variable.attribute("name").value();
        if (variable.attribute("param").as_bool()) {
            top.params.emplace_back(name,
                                    readable(variable.child("const").attribute("name").value()));
        }
        if (variable.attribute("dir").empty()) continue;
        const pugi::xml_node type =
            netlist.child("typetable")
                .find_child_by_attribute("id", variable.attribute("dtype_id").value());
        top.ports.push_back({name, variable.attribute("origName").value(), 1,
                             variable.attribute("dir").value() == std::string("input"),
                             type.attribute("signed").as_bool()});
    }
    return top;
}

RtlModule moduleFromJson(const std::string& dump) {
    const auto netlist = nlohmann::json::parse(dump);
    const auto listOf = [](const nlohmann::json& node, const char* key) {
        return node.value(key, nlohmann::json::array());
    };
    std::set<std::string> signedTypes;
    for (const auto& table : netlist.at("miscsp")) {
        for (const auto& type : listOf(table, "typesp")) {
            if (type.at("type") == "BASICDTYPE" && type.value("signed", false)) {
                signedTypes.insert(type.at("addr").get<std::string>());
            }
        }
    }
    const auto& modules = netlist.at("modulesp");
    RtlModule top;
    top.name = modules.at(0).at("name");
    for (const auto& module : modules) top.moduleNames.push_back(module.value("origName", ""));
    collectVariables(modules, top.variableNames);
    for (const auto& item : listOf(modules.at(0), "stmtsp")) {
        if (item.at("type") != "VAR") continue;
        if (const auto value = listOf(item, "valuep");
            item.value("isGParam", false) && !value.empty()) {
            top.params.emplace_back(item.at("name"), readable(value[0].value("name", "")));
        }
        const std::string direction = item.value("direction", "NONE");
        if (direction == "NONE") continue;
        top.ports.push_back({item.at("name"), item.at("origName"), 1, direction == "INPUT",
                             signedTypes.count(item.at("dtypep")) != 0});
    }
    return top;
}

}  // namespace lockstep
