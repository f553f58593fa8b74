#include "dense/core_math.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/timer.hpp"
#include "dense/blas.hpp"

namespace linden::dense {
namespace {

/// The rest of the second cache is for the rows of A and C that pass through it.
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

CoreMath::CoreMath(Executor cpu, Options::Gemm gemm) : cpu_(std::move(cpu)) {
  const bool automatic = gemm == Options::Gemm::automatic;
  if (gemm == Options::Gemm::blas || (automatic && std::getenv("LINDEN_BLAS"))) {
    blas_ = &Blas::get();
  } else if (automatic && !cpu_.info().detail.starts_with("avx")) {
    try {
      blas_ = &Blas::get();
    } catch (const ResourceError&) {  // NOLINT(bugprone-empty-catch): Linden's own product serves.
    }
  }
}

std::string CoreMath::name() const {
  return blas_ ? blas_->name() : fmt::format("Linden's {} kernels", cpu_.info().detail);
}

void CoreMath::subtract(const Product& product) const {
  if (product.flops() == 0) return;
  if (blas_) return blas_->subtract(product);
  with_type(product.scalar, [&]<class T>(T /*zero*/) {
    cpu_.map(1, kernels::SubtractProduct<T>{product.as<T>(), scratch()});
  });
}

template <class T>
void CoreMath::solve_unit_lower(const Block<T>& l, const Block<T>& b) const {
  if (l.rows <= 1) return;
  if constexpr (!is_complex<T>) {
    if (l.rows <= kernels::SolveUnitLower<T>::largest_order)
      return cpu_.map(
          1, kernels::SolveUnitLower<T>{l.rows, b.columns, l.data, l.stride, b.data, b.stride, scratch()});
  }
  const Offset half = l.rows / 2, rest = l.rows - half;
  const Block<T> upper = b.part(0, 0, half, b.columns), lower = b.from_row(half);
  solve_unit_lower(l.part(0, 0, half, half), upper);
  subtract(Product::of(l.part(half, 0, rest, half), upper, lower));
  solve_unit_lower(l.part(half, half, rest, rest), lower);
}

double CoreMath::peak(Scalar scalar) const {
  const auto best_rate = [&]<class R>(R sink) {
    double best = 0, flops = 0;
    for (int round = 0; round < 16; ++round) {
      const Timer timer;
      cpu_.map(1, kernels::PeakLoop<R>{.turns = 100'000, .sink = &(sink = 1), .flops = &flops});
      best = std::max(best, flops / timer.seconds());
    }
    return best;
  };
  return scalar == Scalar::single ? best_rate(float{}) : best_rate(double{});
}

#define INSTANTIATE(T) template void CoreMath::solve_unit_lower(const Block<T>&, const Block<T>&) const;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden::dense
