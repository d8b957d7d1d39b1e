#include <lockstep/main.h>

int main(int argc, char** argv) {
    return lockstep::runCommandLine(argc, argv);
}
