#include "dense/blas_kernels.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/timer.hpp"
#include "dense/blas.hpp"

namespace linden::dense {
namespace {

/// Five eighths of L2 hold the packed B; the rest is left to the rows of A and C that stream through.
kernels::DenseScratch scratch() {
  constexpr long usual_cache = 512 << 10, most_bytes = 1 << 20;
  static const long cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
  static const std::size_t bytes = std::clamp<long>((cache > 0 ? cache : usual_cache) * 5 / 8,
                                                    kernels::DenseScratch::least_bytes, most_bytes);
  // As large as a huge page, whose lines cannot crowd into a few of the cache's sets.
  thread_local HostVector<std::byte> memory(most_bytes);
  return {memory.data(), bytes};
}

}  // namespace

BlasKernels::BlasKernels(Executor cpu, Options::Gemm gemm) : cpu_(std::move(cpu)) {
  const bool automatic = gemm == Options::Gemm::automatic;
  if (gemm == Options::Gemm::blas || (automatic && std::getenv("LINDEN_BLAS"))) {
    library_ = &Blas::get();
  } else if (automatic && !cpu_.info().detail.starts_with("avx")) {
    try {
      library_ = &Blas::get();
    } catch (const ResourceError&) {  // NOLINT(bugprone-empty-catch): Linden's own GEMM serves.
    }
  }
}

std::string BlasKernels::name() const {
  return library_ ? library_->name() : fmt::format("Linden's {} kernels", cpu_.info().detail);
}

void BlasKernels::gemm(const AnyGemmArgs& args) const {
  if (args.flops() == 0) return;
  if (library_) return library_->gemm(args);
  with_type(args.scalar,
            [&]<class T>(T /*zero*/) { cpu_.map(1, kernels::Gemm<T>{args.as<T>(), scratch()}); });
}

template <class T>
void BlasKernels::trsm(const MatrixView<T>& l, const MatrixView<T>& b) const {
  if (l.rows <= 1) return;
  if constexpr (!is_complex<T>) {
    if (l.rows <= kernels::Trsm<T>::largest_order)
      return cpu_.map(1, kernels::Trsm<T>{l.rows, b.columns, l.data, l.stride, b.data, b.stride, scratch()});
  }
  const Offset half = l.rows / 2, rest = l.rows - half;
  const MatrixView<T> upper = b.part(0, 0, half, b.columns), lower = b.from_row(half);
  trsm(l.part(0, 0, half, half), upper);
  gemm(AnyGemmArgs::of(l.part(half, 0, rest, half), upper, lower));
  trsm(l.part(half, half, rest, rest), lower);
}

double BlasKernels::peak(Scalar scalar) const {
  const auto best_rate = [&]<class R>(R sink) {
    double best = 0, flops = 0;
    for (int round = 0; round < 16; ++round) {
      const Timer timer;
      sink = 1;
      cpu_.map(1, kernels::PeakLoop<R>{.turns = 100'000, .sink = &sink, .flops = &flops});
      best = std::max(best, flops / timer.seconds());
    }
    return best;
  };
  return scalar == Scalar::single ? best_rate(float{}) : best_rate(double{});
}

#define INSTANTIATE(T) template void BlasKernels::trsm(const MatrixView<T>&, const MatrixView<T>&) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
