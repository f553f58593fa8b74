#include "solve/direct/superlu.hpp"

#include <dlfcn.h>

#include <numeric>
#include <thread>

#include "core/fail.hpp"
#include "core/parallel.hpp"

// Last, because it defines macros with common names.
#include <slu_ddefs.h>

namespace linden {
namespace {

/// SuperLU first reserves this many entries for each of the matrix's, in each of L and U.
constexpr Offset reserved_fill = 30;
constexpr int panel_columns = 16, relaxed_columns = 8;
/// Pivots off the diagonal add fill that the ordering did not foresee, and arrays grow by copying.
constexpr double headroom = 2;

/// SuperLU prints or exits, and OpenBLAS tries for ever, when address space is refused. Asking for
/// it first, untouched, turns that into a ResourceError.
void require_address_space(double bytes) { HostVector<char>().reserve(static_cast<std::size_t>(bytes)); }

/// The BLAS calls are too small to share, and one thread gives the same bits every time.
constexpr int blas_threads = 1;
constexpr double blas_buffer_bytes = 136 << 20;

void* open_library() {
  require_address_space(blas_buffer_bytes * (std::thread::hardware_concurrency() + 2));
  const ThreadScope restore_after(blas_threads);
  void* library = dlopen(fmt::format("libsuperlu.so.{}", SUPERLU_MAJOR_VERSION).c_str(), RTLD_LAZY);
  if (!library) library = dlopen(LINDEN_SUPERLU_PATH, RTLD_LAZY);
  if (!library)
    fail<ResourceError>("lu needs SuperLU {}, which could not be loaded: {}", SUPERLU_MAJOR_VERSION,
                        dlerror());
  return library;
}

template <class Function>
Function* routine(const char* name) {
  static void* const library = open_library();
  void* found = dlsym(library, name);
  if (!found) fail<ResourceError>("the SuperLU library lacks {}", name);
  return reinterpret_cast<Function*>(found);
}

#define ROUTINE(name) routine<decltype(name)>(#name)

/// The real and the complex routines take the same arguments.
template <class W>
struct Routines {
  static const Routines& get() {
    static const Routines routines;
    return routines;
  }

  decltype(dgstrf)* factor = routine<decltype(dgstrf)>(is_complex<W> ? "zgstrf" : "dgstrf");
  decltype(dgstrs)* solve = routine<decltype(dgstrs)>(is_complex<W> ? "zgstrs" : "dgstrs");
  decltype(set_default_options)* default_options = ROUTINE(set_default_options);
  decltype(sp_preorder)* preorder = ROUTINE(sp_preorder);
  decltype(StatInit)* make_statistics = ROUTINE(StatInit);
  decltype(StatFree)* free_statistics = ROUTINE(StatFree);
  decltype(Destroy_CompCol_Permuted)* free_permuted = ROUTINE(Destroy_CompCol_Permuted);
  decltype(Destroy_SuperNode_Matrix)* free_lower = ROUTINE(Destroy_SuperNode_Matrix);
  decltype(Destroy_CompCol_Matrix)* free_upper = ROUTINE(Destroy_CompCol_Matrix);
};

template <class W>
constexpr Dtype_t scalar_code = is_complex<W> ? SLU_Z : SLU_D;

double work_bytes_per_row(std::size_t scalar_bytes) {
  return static_cast<double>((panel_columns + 1) * scalar_bytes + (2 * panel_columns + 20) * sizeof(int));
}

}  // namespace

bool FactorSize::indexable() const {
  constexpr double most = std::numeric_limits<int>::max();
  return reserved_fill * (nonzeros + rows) < most && headroom * entries < most &&
         static_cast<double>(rows * (panel_columns + 1) * scalar_bytes) < most;
}

double FactorSize::bytes() const {
  return entries * static_cast<double>(2 * scalar_bytes + sizeof(int)) +
         static_cast<double>(rows) * work_bytes_per_row(scalar_bytes);
}

bool FactorSize::fits() const {
  return indexable() && headroom * bytes() <= static_cast<double>(available_host_bytes());
}

template <class W>
struct SuperLu<W>::State {
  explicit State(LocalIndex rows) : row_order(rows), column_order(rows) { call.make_statistics(&statistics); }
  State(const State&) = delete;
  ~State() {
    if (L.Store) call.free_lower(&L);
    if (U.Store) call.free_upper(&U);
    call.free_statistics(&statistics);
  }

  const Routines<W>& call = Routines<W>::get();
  SuperMatrix L{}, U{};
  SuperLUStat_t statistics{};
  HostVector<int> row_order, column_order;
};

template <class W>
SuperLu<W>::SuperLu(const Csr<W>& B, double entries) {
  const LocalIndex n = B.rows();
  const FactorSize size{n, B.nonzeros(), entries, sizeof(W)};
  if (!size.indexable()) {
    fail<ResourceError>(
        "{} rows, {} entries and factors of {:.3g} entries are too many for the 32-bit indices of SuperLU; "
        "use an iterative preconditioner",
        n, B.nonzeros(), 2 * entries);
  }
  state_ = std::make_unique<State>(n);
  const Csr<W> columns = transpose(B);
  HostVector<int_t> starts(columns.offsets().begin(), columns.offsets().end());
  HostVector<int_t> rows(columns.indices().begin(), columns.indices().end());
  HostVector<int> tree(n);
  if (!size.fits()) {
    fail<ResourceError>(
        "lu needs up to {:.0f} MiB for its factors, and {} MiB are free; use an iterative preconditioner",
        headroom * size.bytes() / (1 << 20), available_host_bytes() >> 20);
  }
  require_address_space(
      static_cast<double>(reserved_fill * B.nonzeros() * (2 * sizeof(W) + 2 * sizeof(int))) +
      headroom * size.bytes() + blas_buffer_bytes);

  State& s = *state_;
  superlu_options_t options;
  s.call.default_options(&options);
  options.SymmetricMode = YES;
  options.DiagPivotThresh = 0.001;
  std::iota(s.column_order.begin(), s.column_order.end(), 0);
  NCformat store{static_cast<int_t>(B.nonzeros()), const_cast<W*>(columns.values().data()), rows.data(),
                 starts.data()};
  SuperMatrix A{SLU_NC, scalar_code<W>, SLU_GE, n, n, &store}, permuted{};
  GlobalLU_t memory{};
  int_t info = 0;
  const ThreadScope threads(blas_threads);
  s.call.preorder(&options, &A, s.column_order.data(), tree.data(), &permuted);
  s.call.factor(&options, &permuted, relaxed_columns, panel_columns, tree.data(), nullptr, 0,
                s.column_order.data(), s.row_order.data(), &s.L, &s.U, &memory, &s.statistics, &info);
  s.call.free_permuted(&permuted);
  if (!s.L.Store) fail<ResourceError>("SuperLU ran out of memory for the factors of {} rows", n);
}

template <class W>
SuperLu<W>::~SuperLu() = default;

// U's diagonal is stored with the supernodes of L.
template <class W>
double SuperLu<W>::smallest_pivot() const {
  const auto& L = *static_cast<const SCformat*>(state_->L.Store);
  double smallest = std::numeric_limits<double>::infinity();
  for (int j = 0; j < state_->L.ncol; ++j) {
    const W pivot = static_cast<const W*>(L.nzval)[L.nzval_colptr[j] + j - L.sup_to_col[L.col_to_sup[j]]];
    if (!is_finite(pivot)) return std::numeric_limits<double>::quiet_NaN();
    smallest = std::min(smallest, std::abs(pivot));
  }
  return smallest;
}

template <class W>
Offset SuperLu<W>::entries() const {
  return Offset{static_cast<const SCformat*>(state_->L.Store)->nnz} +
         static_cast<const NCformat*>(state_->U.Store)->nnz - state_->L.ncol;
}

template <class W>
void SuperLu<W>::solve(std::span<W> b) const {
  State& s = *state_;
  DNformat store{s.L.nrow, b.data()};
  SuperMatrix side{SLU_DN, scalar_code<W>, SLU_GE, s.L.nrow, 1, &store};
  int info = 0;
  const ThreadScope threads(blas_threads);
  s.call.solve(NOTRANS, &s.L, &s.U, s.column_order.data(), s.row_order.data(), &side, &s.statistics, &info);
}

template class SuperLu<double>;
template class SuperLu<std::complex<double>>;

}  // namespace linden
