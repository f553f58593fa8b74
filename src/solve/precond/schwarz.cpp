#include <numeric>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "solve/registry.hpp"
#include "sparse/algebra.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

enum class Form { automatic, additive, restricted };

struct SchwarzOptions {
  int overlap = 1;
  Json local = "ilu0";
  Form form = Form::automatic;
  void describe(OptionReader& v) {
    v("overlap", overlap, {0, 100}, "Layers of other ranks' rows that each rank's subdomain takes in");
    v("local", local, resolve_preconditioner, "The preconditioner of each subdomain");
    v("form", form, {"auto", "additive", "restricted"},
      "Add up overlapping results, as cg needs, or keep the owner's; auto adds for a Hermitian matrix");
  }
};

/// A rank's rows and the layers around them, in the order of their global numbers.
template <class T>
struct Subdomain {
  Subdomain(const Matrix<T>& A, int overlap, int block_size) {
    const Joined<T> own = join(A, block_size);
    halo = own.halo;
    Joined<T> wide = with_ghost_rows(own, *halo);
    for (int layer = 1; layer < overlap; ++layer) {
      halo = wide.halo;
      wide = with_ghost_rows(own, *halo);
    }
    const LocalIndex owned = A.layout().owned();
    const std::span<const GlobalIndex> ghosts = halo->ghosts();
    before = static_cast<LocalIndex>(std::ranges::lower_bound(ghosts, A.layout().first()) - ghosts.begin());
    order.resize(halo->extent());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + owned, order.begin() + owned + before);
    block = permute(inner_columns(wide), order, invert(order));
  }

  /// Drops the couplings to rows beyond the last layer.
  Csr<T> inner_columns(const Joined<T>& wide) const {
    const Csr<T>& A = wide.block;
    const LocalIndex owned = halo->layout().owned();
    std::vector<LocalIndex> moved;
    for (const GlobalIndex ghost : wide.halo->ghosts())
      moved.push_back(std::ranges::binary_search(halo->ghosts(), ghost) ? halo->local(ghost) : -1);
    Pattern pattern{halo->extent()};
    HostVector<T> values;
    pattern.indices.reserve(A.nonzeros());
    values.reserve(A.nonzeros());
    for (LocalIndex row = 0; row < A.rows(); ++row) {
      for (Offset k = A.begin(row); k < A.end(row); ++k) {
        const LocalIndex column = A.index(k) < owned ? A.index(k) : moved[A.index(k) - owned];
        if (column < 0) continue;
        pattern.indices.push_back(column);
        values.push_back(A.value(k));
      }
      pattern.offsets.push_back(std::ssize(values));
    }
    return {std::move(pattern), std::move(values)};
  }

  /// The matrix that takes a vector to its entries in every subdomain.
  Matrix<T> restriction() const {
    const Layout& whole = halo->layout();
    GlobalRows<T> rows{HostVector<Offset>(order.size() + 1), HostVector<GlobalIndex>(order.size()),
                       HostVector<T>(order.size(), T(1))};
    std::iota(rows.offsets.begin(), rows.offsets.end(), 0);
    std::ranges::transform(order, rows.columns.begin(), [&](LocalIndex row) { return halo->global(row); });
    return make_matrix(layout_on(executor_of(whole), comm_of(whole), halo->extent()), whole, std::move(rows));
  }

  NearNullSpace<T> restrict(const NearNullSpace<T>& modes) const {
    NearNullSpace<T> local = modes;
    if (modes.count == 0) return local;
    const HostVector<T> theirs = halo->fetch(modes.values.data(), modes.count);
    const auto middle = theirs.begin() + Offset{before} * modes.count;
    local.values.insert(local.values.begin(), theirs.begin(), middle);
    local.values.insert(local.values.end(), middle, theirs.end());
    return local;
  }

  std::shared_ptr<const Halo> halo;
  LocalIndex before;             ///< The rows that come before the rank's own.
  HostVector<LocalIndex> order;  ///< Each row's number in `halo`.
  Csr<T> block;
};

/// One-level Schwarz, additive or restricted (Cai and Sarkis 1999), with a subdomain for each rank.
template <class T>
class Schwarz final : public Preconditioner<T> {
 public:
  Schwarz(const System<T>& system, const SchwarzOptions& options) : overlap_(options.overlap) {
    const Matrix<T>& A = system.matrix();
    const Communicator& comm = comm_of(A.layout());
    if (comm.size() == 1) {
      local_ = make_preconditioner(system, options.local);
      varies_ = local_->varies();
      return;
    }
    Csr<T> block = data_of(A).owned;
    NearNullSpace<T> modes = system.near_null_space();
    if (overlap_ > 0) {
      const Subdomain<T> subdomain(A, overlap_, std::max(modes.block_size, 1));
      const Matrix<T> R = subdomain.restriction();
      restriction_.emplace(R, system.storage());
      if (options.form == Form::automatic ? system.profile().hermitian() : options.form == Form::additive)
        addition_.emplace(transpose(R), system.storage());
      block = subdomain.block, before_ = subdomain.before, modes = subdomain.restrict(modes);
    }
    comm.together([&] {
      const System<T> local(local_matrix(executor_of(A.layout()), block), system.storage(), {},
                            std::move(modes));
      r_.emplace(local.layout()), z_.emplace(local.layout());
      try {
        if (block.rows() > 0) local_ = make_preconditioner(local, options.local);
      } catch (const Breakdown& error) {
        fail<Breakdown>("in the subdomain of rank {}, counting only its rows: {}", comm.rank(), error.what());
      }
    });
    varies_ = comm.any(local_ && local_->varies());
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    if (!r_) return local_->apply(r, z);
    const Executor& executor = executor_of(r.layout());
    const std::size_t owned_bytes = r.layout().owned() * sizeof(T);
    if (restriction_) {
      restriction_->apply(r, *r_);
    } else {
      copy(r, *r_);
    }
    if (local_) local_->apply(*r_, *z_);
    if (addition_) {
      addition_->apply(*z_, z);
    } else {
      executor.copy(z.data(), z_->data() + before_, owned_bytes, Direction::within);
    }
  }

  bool varies() const override { return varies_; }

  std::string summary() const override {
    if (!r_) return local_->summary();
    return fmt::format("{} subdomains with overlap {}",
                       restriction_ && !addition_ ? "restricted" : "additive", overlap_);
  }

 private:
  int overlap_;
  LocalIndex before_ = 0;
  bool varies_ = false;
  std::optional<FastMatrix<T>> restriction_, addition_;
  std::unique_ptr<Preconditioner<T>> local_;  ///< Null if this rank has no rows.
  mutable std::optional<Vector<T>> r_, z_;    ///< On the subdomain; empty on one rank.
};

}  // namespace

namespace kinds {
extern const PreconditionerKind schwarz = PreconditionerKind::of<Schwarz, SchwarzOptions>(
    "schwarz", "Overlapping subdomains, one for each rank, with any preconditioner inside");
}

}  // namespace linden
