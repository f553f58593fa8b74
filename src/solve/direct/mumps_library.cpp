// ICNTL, INFO and INFOG are numbered as in the MUMPS user's guide.

#include "solve/direct/mumps_library.hpp"

#include <dmumps_c.h>
#include <zmumps_c.h>

#include <algorithm>
#include <exception>
#include <numeric>

#include "comm/fortran_handle.hpp"
#include "comm/halo.hpp"
#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "core/scalar.hpp"
#include "core/shared_library.hpp"

namespace linden::direct {
namespace {

static_assert(std::is_same_v<MUMPS_INT, LocalIndex>,
              "this MUMPS has 64-bit default integers; use a standard build, or -DLINDEN_WITH_MUMPS=OFF");

struct Library {
  Library() {
    const ThreadScope keep_threads;  // Loading a BLAS may change their number.
    load(LINDEN_DMUMPS_FILE, "dmumps_c", real);
    load(LINDEN_ZMUMPS_FILE, "zmumps_c", complex);
  }

  template <class Driver>
  void load(const char* file, const char* name, Driver*& driver) {
    const SharedLibrary library({file}, SharedLibrary::Binding::now);
    void (*theirs)() = nullptr, (*ours)() = nullptr;
    library.find("PMPI_Comm_rank", theirs);
    SharedLibrary{""}.find("PMPI_Comm_rank", ours);
    if (!library) {
      obstacle = "its library could not be loaded: " + library.failure();
    } else if (!library.find(name, driver)) {
      obstacle = fmt::format("{} lacks the function {}", file, name);
    } else if (!theirs || theirs != ours) {
      obstacle = fmt::format(
          "{} was not built for the MPI that Linden uses; configure with LINDEN_DMUMPS_LIBRARY and "
          "LINDEN_ZMUMPS_LIBRARY naming a build that was",
          file);
    }
  }

  static const Library& get() {
    static const Library library;
    return library;
  }

  decltype(dmumps_c)* real = nullptr;
  decltype(zmumps_c)* complex = nullptr;
  std::string obstacle;
};

enum class Job { end = -2, start = -1, analyse = 1, factor = 2, solve = 3 };

bool is_among(int status, std::initializer_list<int> errors) {
  return std::ranges::count(errors, status) > 0;
}
/// A work array or a buffer was too small, which a larger ICNTL(14) mends.
bool lacks_workspace(int status) { return is_among(status, {-8, -9, -11, -12, -14, -15, -17, -20}); }
constexpr int structurally_singular = -6, numerically_singular = -10;

/// MUMPS gives a count that would overflow in millions, and negated.
double count_of(MUMPS_INT reported) { return reported < 0 ? -1e6 * reported : reported; }

/// MUMPS takes a null pointer for a missing array, even where a rank has no elements.
template <class Pointer, class E>
void point(Pointer& field, HostVector<E>& elements) {
  elements.reserve(1);
  field = reinterpret_cast<Pointer>(elements.data());
}

template <class W>
class Instance final : public MumpsInstance<W> {
 public:
  Instance(const Layout& layout, MumpsPattern pattern)
      : layout_(layout), pattern_(std::move(pattern)), owned_rows_(layout.owned()) {
    std::iota(owned_rows_.begin(), owned_rows_.end(), static_cast<LocalIndex>(layout.first() + 1));
    id_.comm_fortran = to_fortran_handle(comm());
    id_.par = 1;  // The first rank works too.
    id_.sym = pattern_.symmetric ? 2 : 0;
    require(run(Job::start));
    icntl(1) = icntl(2) = icntl(3) = icntl(4) = 0;  // No printing.
    icntl(8) = 7;    // Equilibration, so that null pivots do not depend on units.
    icntl(18) = 3;   // A distributed matrix,
    icntl(20) = 10;  // right-hand sides
    icntl(21) = 1;   // and solutions.
    icntl(24) = 1;   // Null pivots are set aside, which solves a consistent singular system.
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  /// Ending is collective, so a rank that may be leaving alone after an error must not wait for it.
  ~Instance() override {
    if (mpi_is_running() && std::uncaught_exceptions() == 0) run(Job::end);
  }

  void analyse() {
    id_.n = static_cast<MUMPS_INT>(layout_.global());
    id_.nnz_loc = std::ssize(pattern_.rows);
    point(id_.irn_loc, pattern_.rows);
    point(id_.jcn_loc, pattern_.columns);
    require(run(Job::analyse));
    constexpr double megabyte = 1e6;
    tight_bytes_ = megabyte * info(15) / relaxation();
  }

  void factor(HostVector<W> values) override {
    values_ = std::move(values);
    point(id_.a_loc, values_);
    if (tight_bytes_ < 0) analyse();
    factor();
  }

  void solve(std::span<W> b, int columns) override {
    HostVector<W> x;
    int status = try_solve(b, columns, x);
    for (; lacks_workspace(status) && grow_workspace(); status = try_solve(b, columns, x)) factor();
    require(status);
    return_to_owners(x, columns, b);
  }

  const MumpsPattern& pattern() const override { return pattern_; }

  std::string summary() const override {
    std::string text = fmt::format("MUMPS {}, {} with {:.0f} entries", MUMPS_VERSION,
                                   pattern_.symmetric ? "LDLT" : "LU", count_of(infog(29)));
    if (infog(28) > 0) text += fmt::format("; null pivots: {}", infog(28));
    return text;
  }

 private:
  const Communicator& comm() const { return comm_of(layout_); }
  MUMPS_INT& icntl(int number) { return id_.icntl[number - 1]; }
  MUMPS_INT info(int number) const { return id_.info[number - 1]; }
  MUMPS_INT infog(int number) const { return id_.infog[number - 1]; }
  double relaxation() { return 1 + icntl(14) / 100.0; }

  /// The status is the same on all ranks, and negative for an error.
  int run(Job job) {
    id_.job = static_cast<MUMPS_INT>(job);
    if constexpr (is_complex<W>) {
      Library::get().complex(&id_);
    } else {
      Library::get().real(&id_);
    }
    return infog(1);
  }

  void factor() {
    solution_halo_.reset();
    for (;;) {
      require_room();
      const int status = run(Job::factor);
      if (status == numerically_singular && icntl(13) == 0) {
        icntl(13) = 1;  // ScaLAPACK, which factors the root, cannot set null pivots aside.
        analyse();
      } else if (!lacks_workspace(status) || !grow_workspace()) {
        return require(status);
      }
    }
  }

  /// Doubles it. Delayed pivots need room that the analysis cannot foresee.
  bool grow_workspace() {
    constexpr int most_percent = 1'000'000;
    icntl(14) = std::min(2 * icntl(14) + 100, most_percent);
    return icntl(14) < most_percent;
  }

  /// The system would grant too much, and then kill the job. The workspace of an earlier factorization is
  /// freed by the next.
  void require_room() {
    const Communicator node = comm().split_by_node();
    const double bytes = tight_bytes_ * relaxation();
    const double needed = node.sum(bytes), held = node.sum(held_bytes_);
    comm().together([&] {
      const double free = static_cast<double>(available_host_bytes()) + held;
      if (needed <= free) return;
      fail<ResourceError>(
          "mumps needs {:.0f} MiB on the node of rank {}, and {:.0f} MiB are free; use more nodes, or "
          "an iterative preconditioner",
          needed / (1 << 20), comm().rank(), free / (1 << 20));
    });
    held_bytes_ = bytes;
  }

  void require(int status) const {
    if (status >= 0) return;
    const std::string code = fmt::format("INFOG(1) is {} and INFOG(2) is {}", status, infog(2));
    if (status == structurally_singular || status == numerically_singular)
      fail<Breakdown>("MUMPS found the matrix singular: {}", code);
    if (is_among(status, {-5, -7, -13})) {
      fail<ResourceError>(
          "MUMPS could not allocate {:.0f} numbers on one rank; use more nodes, or an iterative "
          "preconditioner: {}",
          count_of(infog(2)), code);
    }
    if (lacks_workspace(status))
      fail<ResourceError>("MUMPS ran out of workspace, however much it got: {}", code);
    if (status == -51)
      fail<ResourceError>("the graph is too large for the 32-bit ordering in MUMPS: {}", code);
    fail<Breakdown>("MUMPS failed: {}; its user's guide explains these", code);
  }

  /// `x` gets the rows that this rank eliminated, which `solution_rows_` names.
  int try_solve(std::span<W> b, int columns, HostVector<W>& x) {
    const MUMPS_INT eliminated = info(23);
    comm().together([&] {
      solution_rows_.resize(eliminated);
      x.resize(std::max<Offset>(eliminated, 1) * columns);
    });
    id_.nrhs = columns;
    id_.nloc_rhs = layout_.owned();
    id_.lrhs_loc = std::max(layout_.owned(), 1);
    id_.lsol_loc = std::max(eliminated, 1);
    point(id_.irhs_loc, owned_rows_);
    point(id_.isol_loc, solution_rows_);
    point(id_.sol_loc, x);
    id_.rhs_loc = b.empty() ? id_.sol_loc : reinterpret_cast<decltype(id_.rhs_loc)>(b.data());
    return run(Job::solve);
  }

  void return_to_owners(const HostVector<W>& x, int columns, std::span<W> owned) {
    const Offset count = std::ssize(solution_rows_), n = layout_.owned();
    if (!solution_halo_) {
      std::vector<GlobalIndex> rows(count);
      std::ranges::transform(solution_rows_, rows.begin(), [](MUMPS_INT row) { return row - 1; });
      solution_halo_ = make_halo(layout_, rows);
      solution_places_.resize(count);
      parallel_for(count, [&](Offset k) { solution_places_[k] = solution_halo_->local(rows[k]); });
    }
    HostVector<W> by_row(Offset{solution_halo_->extent()} * columns);
    parallel_for(count, [&](Offset k) {
      for (int j = 0; j < columns; ++j) by_row[Offset{solution_places_[k]} * columns + j] = x[j * count + k];
    });
    solution_halo_->scatter_reverse(by_row, [](W& mine, W theirs) { mine = theirs; }, columns);
    parallel_for(n, [&](Offset i) {
      for (int j = 0; j < columns; ++j) owned[j * n + i] = by_row[i * columns + j];
    });
  }

  Layout layout_;
  MumpsPattern pattern_;
  HostVector<W> values_;
  HostVector<LocalIndex> owned_rows_, solution_rows_;  ///< Counted from one.
  std::shared_ptr<const Halo> solution_halo_;  ///< Its ghosts are the solution's rows of other owners.
  HostVector<LocalIndex> solution_places_;     ///< The solution's rows, in the halo's numbering.
  double tight_bytes_ = -1;  ///< What the analysis predicts for this rank, with no spare workspace.
  double held_bytes_ = 0;
  std::conditional_t<is_complex<W>, ZMUMPS_STRUC_C, DMUMPS_STRUC_C> id_{};
};

}  // namespace

std::string mumps_obstacle() {
  if (!mpi_is_running())
    return "it needs MPI, which runs only under a launcher; start the program with mpirun";
  return Library::get().obstacle;
}

template <class W>
std::unique_ptr<MumpsInstance<W>> start_mumps(const Layout& layout, MumpsPattern pattern) {
  return std::make_unique<Instance<W>>(layout, std::move(pattern));
}

template std::unique_ptr<MumpsInstance<double>> start_mumps(const Layout&, MumpsPattern);
template std::unique_ptr<MumpsInstance<std::complex<double>>> start_mumps(const Layout&, MumpsPattern);

}  // namespace linden::direct
