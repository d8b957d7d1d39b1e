#include "tb/flow/junit.h"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "tb/flow/json.h"
#include "tb/flow/summary.h"

namespace lockstep {
namespace {

/// XML cannot hold most control characters, even escaped, nor bytes that are not UTF-8.
std::string xmlSafe(const std::string& raw) {
    auto text = Json::parse(jsonText(raw)).get<std::string>();
    std::replace_if(
        text.begin(), text.end(),
        [](uint8_t letter) { return letter < ' ' && letter != '\n' && letter != '\t'; }, '?');
    return text;
}

void addTo(pugi::xml_node node, const Record& record) {
    const auto count = [&](const char* name, bool counts) {
        if (node.attribute(name).empty()) node.append_attribute(name);
        node.attribute(name) = node.attribute(name).as_ullong() + (counts ? 1 : 0);
    };
    count("tests", true);
    count("failures", record.status == Status::Fail);
    count("errors", record.status == Status::Error);
}

}  // namespace

std::string toJunit(const std::vector<Record>& records) {
    pugi::xml_document document;
    pugi::xml_node all = document.append_child("testsuites");
    all.append_attribute("name") = "lockstep";
    for (const Record& record : records) {
        pugi::xml_node suite = all.find_child_by_attribute("name", record.block.c_str());
        if (suite.empty()) {
            suite = all.append_child("testsuite");
            suite.append_attribute("name") = record.block.c_str();
        }
        addTo(all, record);
        addTo(suite, record);

        pugi::xml_node test = suite.append_child("testcase");
        test.append_attribute("classname") = record.block.c_str();
        test.append_attribute("name") =
            record.dir.filename().string().substr(record.block.size() + 1).c_str();
        test.append_attribute("time") = fmt::format("{:.3f}", record.seconds).c_str();
        if (const auto& failure = record.outcome.failure) {
            pugi::xml_node node =
                test.append_child(record.status == Status::Fail ? "failure" : "error");
            node.append_attribute("type") = failure->kind.c_str();
            node.append_attribute("message") = xmlSafe(describe(*failure)).c_str();
            node.text() = xmlSafe("repeat: " + record.command).c_str();
        }
    }
    std::ostringstream text;
    document.save(text, "  ");
    return text.str();
}

}  // namespace lockstep
