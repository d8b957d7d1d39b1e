#!/usr/bin/env bash
# Usage: sanitized_build.sh TARGET
#
# Builds a CMake target with the sanitizers, in $BUILD-sanitize, and prints that folder's path.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${BUILD:-build}
build=${build%/}-sanitize

scripts/setup.sh build test sanitize
if [[ ! -f $build/build.ninja ]]; then
  cmake -S . -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Sanitize \
    -DCMAKE_CXX_COMPILER=clang++ >&2
fi
BUILD=$build scripts/build.sh "$1"
realpath "$build"
