#include "solve/ranks/placed_solver.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "solve/near_null_space.hpp"
#include "solve/ranks/partition.hpp"
#include "solve/ranks/weights.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/redistribution.hpp"

namespace linden {
namespace {

using Partition = RankOptions::Partition;

void broadcast(const Communicator& comm, Result& result, int root) {
  std::vector<double> numbers{static_cast<double>(result.status), static_cast<double>(result.iterations),
                              result.residual, result.backward_error, result.setup_seconds};
  std::string config = result.config.dump();
  comm.broadcast(numbers, root);
  comm.broadcast(result.history, root);
  for (std::string* text : {&result.message, &result.method, &result.reason, &config})
    comm.broadcast(*text, root);
  result.status = static_cast<Status>(numbers[0]);
  result.iterations = static_cast<int>(numbers[1]);
  result.residual = numbers[2], result.backward_error = numbers[3], result.setup_seconds = numbers[4];
  result.config = Json::parse(config);
}

/// Moves the rows to the ranks that have a weight, and solves among those alone.
template <class T>
class MovedSolver final : public Solver<T> {
 public:
  MovedSolver(const Matrix<T>& A, const SolverOptions& options, const SolverHints<T>& hints,
              std::vector<int> weights, const SolverMaker<T>& make)
      : weights_(std::move(weights)),
        works_(weights_[comm_of(A.layout()).rank()] > 0),
        by_metis_(options.ranks.partition == Partition::metis),
        moves_(plan_moves(A, options, hints)),
        inner_layout_(layout_on(executor_of(A.layout()), comm().split(works_), moves_.to().owned())) {
    among_workers([&] { inner_layout_ = with_exchange(inner_layout_, options.exchange); });
    const Matrix<T> inner = moved("the matrix", A);
    const SolverHints<T> inner_hints = moved(hints);
    seconds_ = clock_.seconds();
    among_workers([&] { solver_ = make(inner, inner_hints); });
  }

  void update(const Matrix<T>& A) override {
    const Timer timer;
    const Matrix<T> inner = moved("the matrix", A);
    seconds_ += timer.seconds();
    among_workers([&] { solver_->update(inner); });
  }

  Result solve(const Vector<T>& b, Vector<T>& x, const Callback& callback) override {
    const Timer timer;
    require_distinct("b", b, "x", x);
    const Vector<T> inner_b = moved("b", b);
    Vector<T> inner_x = moved("x", x);
    const double moving = timer.seconds();
    Result result;
    among_workers([&] { result = solver_->solve(inner_b, inner_x, callback); });
    const Timer returning;
    moves_.move_back<T>(inner_x.to_host(), x);
    broadcast(comm(), result,
              static_cast<int>(std::ranges::find_if(weights_, std::identity()) - weights_.begin()));
    result.setup_seconds += std::exchange(seconds_, 0);
    result.solve_seconds = comm().max(result.solve_seconds) + moving + returning.seconds();
    describe(result);
    return result;
  }

 private:
  const Communicator& comm() const { return comm_of(moves_.from()); }

  Redistribution plan_moves(const Matrix<T>& A, const SolverOptions& options,
                            const SolverHints<T>& hints) const {
    const Json* named = options.preconditioner.find("block_size");
    const int hinted = near_null_space(A.layout(), hints).block_size;
    int block_size = named && named->integer() > 0 ? static_cast<int>(named->integer()) : hinted;
    if (block_size == 0 || A.rows() % block_size != 0) block_size = agree_on_block_size(A, profile(A), 0);
    const RowGraph graph{*data_of(A).owned.pattern(), *data_of(A).ghost.pattern(), *data_of(A).halo};
    const auto partition = by_metis_ ? partition_by_metis : partition_by_nonzeros;
    return Redistribution::to_ranks(A.layout(), executor_of(A.layout()),
                                    partition(graph, weights_, block_size));
  }

  /// An error that all the workers have reaches the idle ranks too. A worker that is alone with one
  /// must not wait for the others, which are waiting for it.
  void among_workers(const std::function<void()>& work) const {
    std::exception_ptr error;
    try {
      if (works_) work();
    } catch (...) {
      if (!comm_of(inner_layout_).meet(Communicator::patience_seconds)) throw;
      error = std::current_exception();
    }
    comm().together([&] {
      if (error) std::rethrow_exception(error);
    });
  }

  Matrix<T> moved(std::string_view name, const Matrix<T>& A) const {
    require_layout(name, A.layout(), moves_.from());
    require_layout(name, A.column_layout(), moves_.from());
    return on_layouts(inner_layout_, inner_layout_, moves_.move(A));
  }

  Vector<T> moved(std::string_view name, const Vector<T>& x) const {
    require_layout(name, x.layout(), moves_.from());
    return Vector<T>(inner_layout_, moves_.move(x), x.columns());
  }

  SolverHints<T> moved(SolverHints<T> hints) const {
    if (auto& other = hints.preconditioning_matrix) other = moved("the preconditioning matrix", *other);
    if (auto& modes = hints.near_null_space)
      modes = std::make_shared<const Vector<T>>(moved("the near-null space", *modes));
    if (auto& points = hints.coordinates) {
      const GlobalIndex unknowns = moves_.from().global() / points->layout().global();
      std::vector<GlobalIndex> nodes;
      for (LocalIndex row = 0; row < moves_.to().owned(); ++row) {
        if (moves_.origin(row) % unknowns == 0) nodes.push_back(moves_.origin(row) / unknowns);
      }
      const Redistribution node_moves(points->layout(), executor_of(inner_layout_), nodes);
      const Layout layout =
          layout_on(executor_of(inner_layout_), comm_of(inner_layout_), node_moves.to().owned());
      points = std::make_shared<const Vector<double>>(layout, node_moves.move(*points), points->columns());
    }
    return hints;
  }

  void describe(Result& result) const {
    Json weights = Json::array();
    for (const int weight : weights_) weights.append(weight);
    if (std::ranges::min(weights_) != std::ranges::max(weights_))
      result.config.set("ranks.weights", std::move(weights));
    result.reason += fmt::format("{}rows shared by {} among {} of {} ranks",
                                 result.reason.empty() ? "" : "; ", by_metis_ ? "METIS" : "nonzeros",
                                 comm().size() - std::ranges::count(weights_, 0), comm().size());
  }

  Timer clock_;
  std::vector<int> weights_;
  bool works_, by_metis_;
  Redistribution moves_;
  Layout inner_layout_;  ///< Over the ranks that work, or over those that do not.
  std::unique_ptr<Solver<T>> solver_;
  double seconds_ = 0;  ///< Spent on moving matrices since the last solve.
};

/// Leaves the rows where they are, on a communicator that has other options.
template <class T>
class TunedSolver final : public Solver<T> {
 public:
  TunedSolver(const Matrix<T>& A, const ExchangeOptions& options, SolverHints<T> hints,
              const SolverMaker<T>& make)
      : options_(options) {
    if (auto& other = hints.preconditioning_matrix) other = with_exchange(*other, options_);
    solver_ = make(with_exchange(A, options_), hints);
  }

  void update(const Matrix<T>& A) override { solver_->update(with_exchange(A, options_)); }
  Result solve(const Vector<T>& b, Vector<T>& x, const Callback& callback) override {
    return solver_->solve(b, x, callback);
  }

 private:
  ExchangeOptions options_;
  std::unique_ptr<Solver<T>> solver_;
};

}  // namespace

template <class T>
std::unique_ptr<Solver<T>> place_solver(const Matrix<T>& A, const SolverOptions& options,
                                        const SolverHints<T>& hints, const SolverMaker<T>& make) {
  if (comm_of(A.layout()).size() == 1 || A.rows() != A.columns()) return make(A, hints);
  const Partition partition = options.ranks.partition;
  if (hints.product && partition != Partition::given && partition != Partition::automatic)
    fail("ranks.partition would move rows, but the caller's product works on them where they are; use given");
  if (partition != Partition::given && !hints.product) {
    std::vector<int> weights = rank_weights(A.layout(), options.ranks);
    if (partition == Partition::metis && depends_on_numbering(options.preconditioner)) {
      fail(
          "ranks.partition is metis, which renumbers the rows, but {} depends on their numbers; use nonzeros",
          type_of(options.preconditioner));
    }
    if (partition != Partition::automatic || std::ranges::min(weights) != std::ranges::max(weights))
      return std::make_unique<MovedSolver<T>>(A, options, hints, std::move(weights), make);
  }
  if (options.exchange == comm_of(A.layout()).exchange()) return make(A, hints);
  return std::make_unique<TunedSolver<T>>(A, options.exchange, hints, make);
}

#define INSTANTIATE(T)                                                                     \
  template std::unique_ptr<Solver<T>> place_solver(const Matrix<T>&, const SolverOptions&, \
                                                   const SolverHints<T>&, const SolverMaker<T>&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
