#!/usr/bin/env bash
# Builds and tests Linden another way, in build-NAME: test-variant.sh clang | mpich | no-mpi | aarch64
set -euo pipefail
cd "$(dirname "$0")/.."

name=${1:-}
folder=build-$name
jobs=${JOBS:-$(nproc)}
case $name in
  clang) flags=(-DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_C_COMPILER=clang-22) ;;
  mpich) flags=(-DMPI_EXECUTABLE_SUFFIX=.mpich) ;;
  no-mpi | aarch64) flags=(-DLINDEN_WITH_MPI=OFF) ;;
  *) echo "test-variant.sh: give clang, mpich, no-mpi or aarch64" >&2 && exit 2 ;;
esac
scripts/install-deps.sh build test
[[ $name == no-mpi ]] || scripts/install-deps.sh "$name"
flags+=(-G Ninja -B "$folder" -DCMAKE_BUILD_TYPE=Release -DLINDEN_WARNINGS_AS_ERRORS=ON -DLINDEN_DEVICES=)

if [[ $name == aarch64 ]]; then
  cmake -S tests/cross "${flags[@]}" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ -DCMAKE_CXX_FLAGS=-Wno-psabi
  cmake --build "$folder" --parallel "$jobs"
  LINDEN_TEST_EXECUTORS=reference,cpu_neon,cpu_portable \
    qemu-aarch64 -L /usr/aarch64-linux-gnu "$folder/kernel_tests" --gtest_brief=1
else
  cmake -S . "${flags[@]}"
  cmake --build "$folder" --parallel "$jobs"
  [[ $name != mpich ]] || export LD_PRELOAD=$PWD/$folder/tests/libyield_when_idle.so
  ctest --test-dir "$folder" --output-on-failure
fi
