#!/usr/bin/env bash
# device-compiler.sh cuda|hip|sycl        prints the path of a back end's compiler, after installing it if need be
# device-compiler.sh --installed NAME...  prints the names whose compiler is there already, and installs nothing
# HIP's compiler is Debian's. The others come from conda-forge, into ~/.cache/linden.
set -euo pipefail

cache=$HOME/.cache/linden
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:${ROCM_PATH:-/opt/rocm}/bin
declare -A compilers=([cuda]=nvcc [hip]=hipcc [sycl]=icpx)

# find_compiler NAME
find_compiler() {
  command -v "${compilers[$1]}" || { [[ -f $cache/$1/complete ]] && echo "$cache/$1/bin/${compilers[$1]}"; }
}

# from_conda NAME PACKAGE...
from_conda() {
  local name=$1
  shift
  if ! command -v micromamba >/dev/null; then
    echo "There is no ${compilers[$name]}. Put one on the PATH, or install micromamba, which can fetch it." >&2
    exit 1
  fi
  echo "Installing $* into $cache/$name" >&2
  micromamba create --yes --quiet --prefix "$cache/$name" --channel conda-forge "$@" >&2
  touch "$cache/$name/complete"
}

if [[ ${1:-} == --installed ]]; then
  for name in "${@:2}"; do
    if find_compiler "$name" >/dev/null; then echo "$name"; fi
  done
  exit 0
fi
if [[ ! ${1:-} =~ ^(cuda|hip|sycl)$ ]]; then
  echo "usage: device-compiler.sh cuda|hip|sycl, or --installed NAME..." >&2
  exit 2
fi

if find_compiler "$1"; then exit 0; fi
case $1 in
  cuda) from_conda cuda cuda-version=12.9 cuda-nvcc-impl cuda-cudart-static libcusparse-dev ;;
  hip) "$(dirname "$0")/install-deps.sh" hip >&2 ;;
  sycl) from_conda sycl dpcpp_impl_linux-64=2025.3.2 intel-opencl-rt ;;
esac
find_compiler "$1" || { echo "There is no ${compilers[$1]}." >&2 && exit 1; }
