#include "solve/direct/lu.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "solve/direct/factors.hpp"
#include "solve/registry.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

template <class T>
FactorSize factor_size(const Matrix<T>& A, double entries) {
  return {A.rows(), A.nonzeros(), entries, sizeof(Wide<T>)};
}

template <class E>
HostVector<E> send_to_first(const Communicator& comm, const HostVector<E>& mine) {
  std::vector<std::int64_t> counts(comm.size(), 0);
  counts[0] = std::ssize(mine);
  return comm.all_to_all<E>(mine, counts);
}

/// All of A on the first rank, and nothing on the others. Throws on every rank if no factorization of
/// it could fit there. Collective.
template <class T>
Csr<T> whole_on_first_rank(const Matrix<T>& A) {
  const Communicator& comm = comm_of(A.layout());
  const FactorSize least = factor_size(A, static_cast<double>(A.nonzeros()) / 2);
  comm.together([&] {
    if (!least.indexable()) {
      fail<ResourceError>(
          "{} rows and {} entries are too many for the 32-bit indices of SuperLU; use an iterative "
          "preconditioner",
          A.rows(), A.nonzeros());
    }
    const auto wanted =
        static_cast<std::size_t>(least.bytes()) + 3 * A.nonzeros() * (sizeof(T) + sizeof(LocalIndex));
    if (const std::size_t free = available_host_bytes(); comm.rank() == 0 && wanted > free) {
      fail<ResourceError>(
          "lu needs over {} MiB on one rank, and {} MiB are free; use an iterative preconditioner",
          wanted >> 20, free >> 20);
    }
  });
  if (comm.size() == 1) return data_of(A).owned;
  const GlobalRows<T> mine = global_rows(A);
  HostVector<Offset> lengths(A.layout().owned());
  parallel_for(A.layout().owned(),
               [&](LocalIndex row) { lengths[row] = mine.offsets[row + 1] - mine.offsets[row]; });
  Pattern pattern;
  pattern.offsets = send_to_first(comm, lengths);
  pattern.columns = static_cast<LocalIndex>(pattern.offsets.size());
  pattern.offsets.insert(pattern.offsets.begin(), 0);
  accumulate_offsets(pattern.offsets);
  pattern.indices = send_to_first(comm, HostVector<LocalIndex>(mine.columns.begin(), mine.columns.end()));
  return {std::move(pattern), send_to_first(comm, mine.values)};
}

/// A direct solve on the first rank's host, always in double precision.
template <class T>
class Lu final : public Preconditioner<T> {
 public:
  Lu(const System<T>& system, const NoOptions& /*options*/) : layout_(system.layout()) {
    update(system);
    const bool first = comm_of(layout_).rank() == 0;
    staged_.resize(first ? layout_.global() : layout_.owned());
    if (!first) messages_.push_back({0, staged_.data(), staged_.size() * sizeof(T)});
    const std::span<const GlobalIndex> starts = layout_.starts();
    for (int rank = 1; first && rank < comm_of(layout_).size(); ++rank)
      messages_.push_back(
          {rank, staged_.data() + starts[rank], (starts[rank + 1] - starts[rank]) * sizeof(T)});
    std::erase_if(messages_, [](const Message& message) { return message.bytes == 0; });
  }

  bool update(const System<T>& system) override {
    const Csr<T> A = whole_on_first_rank(system.matrix());
    comm_of(layout_).together([&] {
      if (A.rows() == 0) return;
      factors_.factor(convert<W>(A));
      summary_ = factors_.summary();
    });
    comm_of(layout_).broadcast(summary_);
    return true;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    const Communicator& comm = comm_of(layout_);
    const std::size_t bytes = layout_.owned() * sizeof(T);
    executor_of(layout_).copy(staged_.data(), r.data(), bytes, Direction::to_host);
    if (comm.rank() == 0) {
      comm.start({}, messages_).reset();
      if (!staged_.empty()) solve_staged();
      comm.start(messages_, {}).reset();
    } else {
      comm.start(messages_, {}).reset();
      comm.start({}, messages_).reset();
    }
    executor_of(layout_).copy(z.data(), staged_.data(), bytes, Direction::to_device);
  }

  std::string summary() const override { return summary_; }

 private:
  using W = Wide<T>;

  void solve_staged() const {
    if constexpr (std::is_same_v<T, W>) {
      factors_.solve(staged_);
    } else {
      widened_.assign(staged_.begin(), staged_.end());
      factors_.solve(widened_);
      staged_.assign(widened_.begin(), widened_.end());
    }
  }

  Layout layout_;
  Factors<W> factors_;
  std::string summary_;
  mutable HostVector<T> staged_;  ///< The whole vector on the first rank, and its own part on another.
  mutable HostVector<W> widened_;
  std::vector<Message> messages_;  ///< Between the first rank and the others, either way.
};

}  // namespace

template <class T>
LuCost lu_cost(const Matrix<T>& A) {
  const Communicator& comm = comm_of(A.layout());
  std::vector<LuCost> cost(1);
  try {
    const Csr<T> whole = whole_on_first_rank(A);
    comm.together([&] {
      Arrangement arrangement;
      arrangement.fit(whole);
      const FactorSize size = factor_size(A, arrangement.elimination().entries);
      cost[0] = {size.bytes(), (is_complex<T> ? 4 : 1) * arrangement.elimination().flops, size.fits()};
    });
  } catch (const ResourceError&) {
    return {std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity(), false};
  }
  comm.broadcast(cost);
  return cost[0];
}

#define INSTANTIATE(T) template LuCost lu_cost(const Matrix<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

namespace kinds {
extern const PreconditionerKind lu = PreconditionerKind::of<Lu, NoOptions>(
    "lu", "A sparse LU factorization on one rank; use it with gmres or refinement");
}

}  // namespace linden
