#include "tb/kernel/registry.h"

#include <algorithm>

namespace lockstep {

Registry& Registry::instance() {
    static Registry registry;
    return registry;
}

bool Registry::addBench(const std::string& name, BenchFactory factory) {
    return benches_.emplace(name, std::move(factory)).second;
}

bool Registry::addTest(const std::string& bench, TestCase test) {
    tests_.emplace(bench, std::move(test));
    return true;
}

std::vector<std::string> Registry::benchNames() const {
    std::vector<std::string> names;
    names.reserve(benches_.size());
    for (const auto& entry : benches_) names.push_back(entry.first);
    return names;
}

std::vector<std::string> Registry::testOwners() const {
    std::vector<std::string> owners;
    owners.reserve(tests_.size());
    for (const auto& entry : tests_) owners.push_back(entry.first);
    return owners;
}

std::vector<TestCase> Registry::testsFor(const std::vector<std::string>& owners,
                                         const Interface& description) const {
    std::vector<TestCase> found;
    std::vector<std::string> all = owners;
    all.emplace_back();
    for (const std::string& owner : all) {
        const auto [first, last] = tests_.equal_range(owner);
        for (auto entry = first; entry != last; ++entry) {
            const TestCase& test = entry->second;
            const auto sameName = [&](const TestCase& other) { return other.name == test.name; };
            if (std::any_of(found.begin(), found.end(), sameName)) continue;
            if (!test.options.suits || test.options.suits(description)) found.push_back(test);
        }
    }
    return found;
}

}  // namespace lockstep
