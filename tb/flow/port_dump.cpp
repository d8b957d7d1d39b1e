#include "tb/flow/port_dump.h"

#include <set>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace lockstep {

std::vector<RtlPort> portsFromXml(const std::string& dump) {
    pugi::xml_document document;
    if (!document.load_buffer(dump.data(), dump.size())) {
        throw ToolError("cannot read Verilator's XML");
    }
    const pugi::xml_node netlist = document.child("verilator_xml").child("netlist");
    std::vector<RtlPort> ports;
    for (const pugi::xml_node variable : netlist.child("module").children("var")) {
        if (variable.attribute("dir").empty()) continue;
        const pugi::xml_node type =
            netlist.child("typetable")
                .find_child_by_attribute("id", variable.attribute("dtype_id").value());
        ports.push_back({variable.attribute("name").value(), variable.attribute("origName").value(),
                         1, variable.attribute("dir").value() == std::string("input"),
                         type.attribute("signed").as_bool()});
    }
    return ports;
}

std::vector<RtlPort> portsFromJson(const std::string& dump) {
    const auto netlist = nlohmann::json::parse(dump);
    std::set<std::string> signedTypes;
    for (const auto& table : netlist.at("miscsp")) {
        if (!table.contains("typesp")) continue;
        for (const auto& type : table.at("typesp")) {
            if (type.at("type") == "BASICDTYPE" && type.value("signed", false)) {
                signedTypes.insert(type.at("addr").get<std::string>());
            }
        }
    }
    std::vector<RtlPort> ports;
    for (const auto& item : netlist.at("modulesp").at(0).at("stmtsp")) {
        const std::string direction = item.value("direction", "NONE");
        if (item.at("type") != "VAR" || direction == "NONE") continue;
        ports.push_back({item.at("name"), item.at("origName"), 1, direction == "INPUT",
                         signedTypes.count(item.at("dtypep")) != 0});
    }
    return ports;
}

}  // namespace lockstep
