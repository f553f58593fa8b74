#!/usr/bin/env bash
# Prints the path of a device back end's compiler, after installing it if need be:
#   device-compiler.sh cuda|hip|sycl
# HIP's is Debian's. The others come from conda-forge, into ~/.cache/linden.
set -euo pipefail

cache=$HOME/.cache/linden

# from_conda FOLDER PROGRAM PACKAGE...
from_conda() {
  local prefix=$cache/$1 program=$2
  shift 2
  if [[ ! -f $prefix/complete ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "There is no $program. Put one on the PATH, or install micromamba, which can fetch it." >&2
      exit 1
    fi
    echo "Installing $* into $prefix" >&2
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
    touch "$prefix/complete"
  fi
  echo "$prefix/bin/$program"
}

case ${1:-} in
  cuda)
    PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc ||
      from_conda cuda nvcc cuda-version=12.9 cuda-nvcc-impl cuda-cudart-static libcusparse-dev
    ;;
  hip)
    PATH=$PATH:${ROCM_PATH:-/opt/rocm}/bin
    command -v hipcc >/dev/null || "$(dirname "$0")/install-deps.sh" hip >&2
    command -v hipcc || { echo "There is no hipcc." >&2 && exit 1; }
    ;;
  sycl)
    command -v icpx || from_conda sycl icpx dpcpp_impl_linux-64=2025.3.2 intel-opencl-rt
    ;;
  *)
    echo "usage: device-compiler.sh cuda|hip|sycl" >&2
    exit 2
    ;;
esac
