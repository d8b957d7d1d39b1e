#include <csignal>

#include "tests/support/sandbox.h"

using namespace lockstep;
using namespace lockstep::test;

namespace {

/// Runs a script in the sandbox, with the program as $1 and a cache of its own.
CommandResult script(const Sandbox& box, const std::string& text) {
    return runCommand({"env", "XDG_CACHE_HOME=" + box.path("cache").string(), "bash", "-c", text,
                       "bash", programPath().string()},
                      box.path());
}

size_t processesIn(const Sandbox& box) {
    size_t count = 0;
    for (const fs::path& process : fs::directory_iterator("/proc")) {
        std::error_code gone;
        const std::string folder = fs::read_symlink(process / "cwd", gone).string() + "/";
        count += folder.rfind(box.path().string(), 0) == 0 ? 1 : 0;
    }
    return count;
}

}  // namespace

TEST_CASE("Ctrl-C leaves no process and a cache that two runs can then share", "[cli]") {
    const Sandbox box;
    const auto interrupted = [&](const std::string& arguments, const std::string& startedWhen) {
        return script(box, "\"$1\" run " + arguments + " & until " + startedWhen +
                               " || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!")
            .status;
    };
    CHECK(interrupted("hbm_fifo", "ls cache/lockstep/work/*/plugin.cxx") == 128 + SIGINT);
    CHECK(processesIn(box) == 0);

    const CommandResult both = script(box, R"("$1" run hbm_fifo & "$1" run hbm_fifo && wait $!)");
    INFO(both.output);
    CHECK(both.status == 0);

    CHECK(interrupted("hbm_fifo.soak --reseed 1000", "ls out/runs/*soak*/record.json") ==
          128 + SIGINT);
    CHECK(processesIn(box) == 0);
    CHECK_FALSE(fs::exists(box.path("out/results.json")));
}
