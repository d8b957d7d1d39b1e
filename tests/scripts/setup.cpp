#include "tests/support/sandbox.h"

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE("set-up installs on Debian 12 unless declined, and elsewhere only names", "[setup]") {
    const Sandbox box;
    const auto mock = [&](const std::string& name, const std::string& body) {
        fs::permissions(box.write("bin/" + name, "#!/bin/sh\n" + body), fs::perms::owner_all);
    };
    mock("apt-get", "echo \"$*\" >>apt.log\n");
    mock("sudo", "exec \"$@\"\n");
    box.write("debian", "ID=debian\nVERSION_ID=\"12\"\n");
    box.write("other", "ID=fedora\nVERSION_ID=40\n");
    const auto setUp = [&](const std::string& system, const std::string& answer) {
        return runCommand(
            {"env", "PATH=" + box.path("bin").string() + ":" + std::getenv("PATH"),
             "VERILATOR=/no/such/verilator", "OS_RELEASE=" + system, "INSTALL_PACKAGES=" + answer,
             (sourceDir() / "scripts/setup.sh").string(), "build"},
            box.path());
    };
    for (const CommandResult& result : {setUp("other", "yes"), setUp("debian", "no")}) {
        CHECK(result.status == 3);
        CHECK_CONTAINS(result.output, "they are missing: verilator");
        CHECK_FALSE(fs::exists(box.path("apt.log")));
    }
    CHECK(setUp("debian", "").status == 0);
    CHECK_CONTAINS(readFile(box.path("apt.log")), "install -y --no-install-recommends verilator");
}
