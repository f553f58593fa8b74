#!/usr/bin/env bash
# Makes build-gpu/linden-gpu-check.tar.gz, which runs timings and the tests on a machine that has only
# Linux, NVIDIA's driver and cuSPARSE. With a GPU here it is then run, and otherwise rehearsed.
set -euo pipefail
cd "$(dirname "$0")/.."

name=linden-gpu-check
most_mib=60
bundle=build-gpu/$name

scripts/install-deps.sh build test
nvcc=$(scripts/device-compiler.sh cuda)
cmake --preset release -B build-gpu -DLINDEN_BUILD_TESTS=ON -DLINDEN_WARNINGS_AS_ERRORS=ON \
  -DLINDEN_WITH_MPI=OFF -DLINDEN_DEVICES=cuda -DLINDEN_NVCC="$nvcc"
cmake --build build-gpu --parallel "${JOBS:-$(nproc)}" --target linden linden_tests cusparse_race cusparse_stand_in

rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib/linden,glibc,cases}
install -s build-gpu/{linden,cusparse_race,tests/linden_tests} "$bundle/bin"
install -s build-gpu/lib/linden/liblinden_cuda.so "$bundle/lib/linden"
install -s build-gpu/benchmarks/cusparse/libcusparse_stand_in.so "$bundle/lib"
cp examples/aquifer/case.json "$bundle/cases/aquifer.json"
install scripts/gpu-bundle-run.sh "$bundle/run"

# The C library goes apart, since the other machine's own is better if it is new enough. The driver
# needs parts of it that nothing here links.
libraries=$(ldd "$bundle"/bin/* "$bundle"/lib/linden/* | awk '$2 == "=>" {print $3} $1 ~ /\/ld-linux/ {print $1}' | sort -u)
for library in $libraries; do
  case ${library##*/} in
    ld-linux*) cp -L "$library" "$bundle/bin/loader" ;;
    libc.so.*) cp -L "$library" "${library%/*}"/lib{m.so.6,dl.so.2,pthread.so.0,rt.so.1} "$bundle/glibc" ;;
    libm.so.* | libdl.so.* | libpthread.so.* | librt.so.*) ;;
    *) cp -L "$library" "$bundle/lib" ;;
  esac
done

tar -C build-gpu -czf "$bundle.tar.gz" "$name"
mib=$((($(stat -c %s "$bundle.tar.gz") >> 20) + 1))
if ((mib >= most_mib)); then
  echo "$bundle.tar.gz takes $mib MiB, and must stay under $most_mib" >&2
  exit 1
fi
echo "$bundle.tar.gz takes $mib MiB. On a CUDA machine: tar -xzf $name.tar.gz && $name/run"
if [[ -e /dev/nvidiactl || -e /dev/dxg ]]; then
  "$bundle/run"
else
  echo "There is no NVIDIA GPU here, so the bundle is rehearsed on the processor."
  scripts/gpu-bundle-rehearse.sh "$bundle.tar.gz"
fi
