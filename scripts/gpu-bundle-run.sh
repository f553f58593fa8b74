#!/bin/sh
# The `run` of the bundle that `make gpu-check` makes: the timings first, and then the tests.
#   run [--logs FOLDER] [--library LIBCUSPARSE.so] [--backend cuda|cpu]
# `--backend cpu` is a rehearsal, on small systems and against a stand-in for cuSPARSE.
# Exit status: 0 if all is well, 1 if a step fails, runs out of time or misses its target, 2 for bad usage, and 3
# with no GPU.
set -u
here=$(cd "$(dirname "$0")" && pwd)
logs=linden-gpu-logs backend=cuda cusparse=
while [ $# -gt 0 ]; do
  case $1:${2:-} in
    --logs:?*) logs=$2 ;;
    --library:?*) cusparse=$2 ;;
    --backend:cuda | --backend:cpu) backend=$2 ;;
    *) echo "usage: run [--logs FOLDER] [--library LIBCUSPARSE.so] [--backend cuda|cpu]" >&2 && exit 2 ;;
  esac
  shift 2
done
mkdir -p "$logs" && logs=$(cd "$logs" && pwd) || exit 2
rm -f "$logs/failed"
deadline=$(($(date +%s) + 470))

side=216 cells=1e6 samples=512 order=16000
if [ "$backend" = cpu ]; then
  side=30 cells=1e4 samples=16 order=500 cusparse=$here/lib/libcusparse_stand_in.so
fi

# pip puts NVIDIA's libraries where no loader looks.
libraries=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
for folder in "$(python3 -c 'import nvidia; print(list(nvidia.__path__)[0])' 2>/dev/null)"/*/lib; do
  case $folder in */nvidia/*) libraries=$libraries:$folder ;; esac
done
own_libc=
if ! LD_LIBRARY_PATH=$libraries "$here/bin/linden" --help >/dev/null 2>&1; then
  echo "This machine's C library is too old, so the bundle's own is used."
  own_libc=yes
fi

# step NAME SECONDS PROGRAM ARGUMENT...: each has a process of its own, since a CUDA fault ruins all that follows it.
step() {
  name=$1 limit=$2 program=$here/bin/$3 began=$(date +%s)
  shift 3
  [ "$limit" -le $((deadline - began)) ] || limit=$((deadline - began))
  if [ -n "$own_libc" ]; then
    set -- "$here/bin/loader" --library-path "$here/glibc:$libraries" "$program" "$@"
  else
    set -- env LD_LIBRARY_PATH="$libraries" ${checker:+"$checker" --error-exitcode 1} "$program" "$@"
  fi
  status=124
  if [ "$limit" -gt 0 ]; then
    timeout --kill-after=5 "$limit" "$@" >"$logs/$name.log" 2>&1
    status=$?
  fi
  case $status in
    0) verdict=ok ;;
    124 | 137) verdict="OUT OF TIME" ;;
    *) verdict="FAILED with status $status" ;;
  esac
  echo "== $name: $verdict, after $(($(date +%s) - began)) s"
  [ "$status" -eq 0 ] || echo "$name" >>"$logs/failed"
  return "$status"
}

shown() {
  step "$@"
  tail -n 40 "$logs/$1.log"
}

step devices 30 linden devices --backend "$backend" || { cat "$logs/devices.log" && exit 3; }
shown cusparse 70 cusparse_race --backend "$backend" --side "$side" ${cusparse:+--library "$cusparse"}
shown solve 30 linden solve "stencil:7:$side" --backend "$backend" --trace "$logs/solve-trace.json"
shown solve-on-cpu 30 linden solve "stencil:7:$side" --backend cpu
shown assembly 40 linden bench assembly --backend "$backend" --elements hex8,tet4 --cells "$cells" --solve none
shown sampling 30 linden sample "$here/cases/aquifer.json" --backend "$backend" --samples "$samples" \
  --checkpoint "$logs/sampling.checkpoint"
shown linpack 40 linden linpack --backend "$backend" --size "$order"

export LINDEN_TEST_EXECUTORS="$backend" GTEST_TOTAL_SHARDS=12
at_once=4
threads=$((($(nproc) + at_once - 1) / at_once))
for first in $(seq 0 $((at_once - 1))); do
  for shard in $(seq "$first" $at_once $((GTEST_TOTAL_SHARDS - 1))); do
    GTEST_SHARD_INDEX=$shard OMP_NUM_THREADS=$((threads < 2 ? 2 : threads)) \
      step "tests-$shard" 100 linden_tests --gtest_brief=1 || tail -n 20 "$logs/tests-$shard.log"
  done &
done
wait
unset GTEST_TOTAL_SHARDS

if [ "$backend" = cuda ] && [ -z "$own_libc" ] && checker=$(command -v compute-sanitizer); then
  shown memcheck 40 linden solve stencil:27:20 --backend cuda --set preconditioner=multigrid
fi

echo "The logs are in $logs."
[ ! -e "$logs/failed" ] || { echo "These steps did not pass:" && cat "$logs/failed" && exit 1; }
