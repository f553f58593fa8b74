#!/bin/sh
# The `run` of the bundle that `make gpu-check` makes: the tests and a Linpack on CUDA, then the race with cuSPARSE.
# Arguments go to the race, such as --side 100 or --library /path/to/libcusparse.so.12.
# Exit status: 0 if all is well, 1 if a test fails or a target is missed, 3 with no GPU or no cuSPARSE.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
libraries=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

if LD_LIBRARY_PATH=$libraries "$here/bin/linden" --help >/dev/null 2>&1; then
  start() { program=$1 && shift && LD_LIBRARY_PATH=$libraries "$here/bin/$program" "$@"; }
else
  echo "This machine's C library is too old, so the bundle's own is used."
  start() { program=$1 && shift && "$here/bin/loader" --library-path "$here/glibc:$libraries" "$here/bin/$program" "$@"; }
fi

start linden devices --backend cuda
tests=0
export LINDEN_TEST_EXECUTORS=cuda
start linden_tests --gtest_brief=1 || tests=1
start linden linpack --backend cuda --size 16000 || tests=1
race=0
start cusparse_race "$@" || race=$?
[ $tests -eq 0 ] || { echo "Some tests failed; see above." >&2 && exit 1; }
exit $race
