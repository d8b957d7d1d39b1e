#!/usr/bin/env bash
# Usage: run.sh [GLOB...]
#
# `make bench`. cocotb needs a newer Verilator than Debian's, so both come from the prefix $PEER,
# which is made from conda-forge where micromamba is installed.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=${BUILD:-build}
peer=${PEER:-$build/peer}
scripts/build.sh lockstep_bench

if [[ -z ${PEER:-} && ! -x $peer/bin/cocotb-config && ${INSTALL_PACKAGES:-} != no ]] &&
  command -v micromamba >/dev/null; then
  echo "Installing cocotb and Verilator into $peer (INSTALL_PACKAGES=no declines)." >&2
  micromamba create -q -y -p "$(realpath -m "$peer")" -c conda-forge 'cocotb>=2' 'verilator>=5.036' >&2
fi
if [[ -x $peer/bin/cocotb-config && -x $peer/bin/verilator ]]; then
  set -- --peer "$peer" "$@"
else
  echo "fifo_vs_cocotb is left out: $peer/bin lacks cocotb-config or verilator." \
    "Install micromamba, or set PEER to a prefix that has both." >&2
fi
exec "$build/bin/lockstep_bench" rates "$@"
