#define CATCH_CONFIG_RUNNER
// Tests crash child processes on purpose, and Catch's handlers would report from inside them.
#define CATCH_CONFIG_NO_POSIX_SIGNALS
#include "tests/support/catch.h"

int main(int argc, char** argv) {
    return Catch::Session().run(argc, argv);
}
