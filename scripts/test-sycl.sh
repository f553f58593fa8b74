#!/usr/bin/env bash
# Builds the sycl back end and runs the suite on its device: a GPU if there is one, else the processor.
# It needs a configured build/ (`make test-sycl` sees to that). Arguments go to the test program.
set -euo pipefail
cd "$(dirname "$0")/.."

icpx=$(scripts/device-compiler.sh sycl)
cmake --build build --parallel "${JOBS:-$(nproc)}" --target linden linden_tests linden_sycl

# conda-forge's OpenCL runtime needs a later C++ library than the one that the system would load first.
runtime=$(dirname "$icpx")/../lib/libstdc++.so.6
[[ ! -f $runtime ]] || export LD_PRELOAD=$runtime
# OpenMP's idle threads would spin on the cores that the device works with.
export OMP_WAIT_POLICY=passive

# With no device, this ends the script and says why.
build/linden devices --backend sycl
LINDEN_TEST_EXECUTORS=sycl build/tests/linden_tests --gtest_brief=1 "$@"
