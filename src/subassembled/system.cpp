#include <functional>
#include <optional>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "exec/devices.hpp"
#include "solve/config/ginkgo.hpp"
#include "solve/config/options.hpp"
#include "solve/interface/matrix_free.hpp"
#include "subassembled/assembler.hpp"

namespace linden {
namespace {

template <class T>
SubassembledOptions<T> checked(const Decomposition& decomposition, SubassembledOptions<T> options) {
  const Communicator& comm = comm_of(decomposition.layout());
  check_on_each_rank(comm, [&] {
    options.solver = from_ginkgo(options.solver);
    read_options<SolverOptions>(options.solver);
    if (options.hints.product)
      fail("hints.product is for make_solver; give a subassembled system's as SubassembledOptions::product");
    if (options.device_vectors && !decomposition.layout().on_device()) {
      fail("device_vectors is set, but the back end is {}, which has no device; name one in the context",
           executor_of(decomposition.layout()).name());
    }
  });
  const auto agree = [&](std::string_view name, std::int64_t value) {
    if (comm.min(value) != comm.max(value)) fail("the ranks differ in the option {}", name);
  };
  agree("rows", options.rows == Assembly::partial);
  agree("right_hand_side", options.right_hand_side == Assembly::partial);
  agree("product", options.product != nullptr);
  agree("solver", static_cast<std::int64_t>(std::hash<std::string>()(options.solver.dump())));
  return options;
}

template <class T>
bool overlap(std::span<const T> a, std::span<const T> b) {
  const std::less<const T*> before;
  return before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

}  // namespace

template <class T>
class SubassembledSystem<T>::State {
 public:
  State(const Decomposition& decomposition, SubassembledOptions<T> options)
      : decomposition_(decomposition),
        options_(checked(decomposition, std::move(options))),
        fixed_(data_of(decomposition), options_.dirichlet),
        dirichlet_(data_of(decomposition), fixed_),
        scatter_(decomposition) {
    if (options_.product)
      options_.hints.product = [this](const Vector<T>& x, Vector<T>& y) { apply_with_identity_rows(x, y); };
  }

  void set_pattern(std::span<const Offset> offsets, std::span<const LocalIndex> columns) {
    assembler_ = std::make_unique<subassembled::SubdomainAssembler<T>>(decomposition_, fixed_, options_.rows,
                                                                       offsets, columns);
    solver_.reset();
    matrix_.reset();
  }

  void set_values(std::span<const T> values) {
    if (!assembler_) fail("set_values needs a pattern; call set_pattern first");
    Matrix<T> next = assembler_->assemble(values);
    // If the set-up throws, no solver is left with half of the new values.
    std::unique_ptr<Solver<T>> solver = std::move(solver_);
    if (solver && matrix_) {
      solver->update(next);
    } else {
      solver = make_solver(next, options_.solver, options_.hints);
    }
    matrix_ = std::move(next);
    solver_ = std::move(solver);
  }

  const Matrix<T>& matrix() const {
    if (!matrix_) fail("there is no matrix yet; call set_pattern and set_values first");
    return *matrix_;
  }

  /// With `from_zero`, x is not read, and its Dirichlet values are zero.
  Result solve(std::span<const T> b_given, std::span<T> x_given, bool from_zero, const Callback& callback) {
    check_vectors(b_given, x_given, from_zero ? "the residual" : "b", from_zero ? "the correction" : "x");
    if (!solver_) set_up_without_matrix();
    T* local_b = const_cast<T*>(staged(b_given, b_stage_));  // Viewed only where nothing is written.
    T* local_x = const_cast<T*>(staged(x_given, x_stage_));
    Vector<T> b = scatter_.in_place(options_.right_hand_side) && !fixed_.any
                      ? Vector<T>::view(layout(), local_b)
                      : workspace(b_);
    Vector<T> x = scatter_.in_place() ? Vector<T>::view(layout(), local_x) : workspace(x_);
    scatter_.assemble(local_b, options_.right_hand_side, b);
    if (from_zero) {
      fill(T(0), x);
    } else {
      scatter_.gather_owned(local_x, x);
    }

    Result result = fixed_.any ? solve_for_free_unknowns(b, x, from_zero ? nullptr : local_x, callback)
                               : solver_->solve(b, x, callback);
    scatter_.scatter_forward(x, local_x);
    if (staging()) executor().copy(x_given.data(), local_x, x_given.size_bytes(), Direction::to_host);
    executor().synchronize();
    return result;
  }

 private:
  const Layout& layout() const { return decomposition_.layout(); }
  const Executor& executor() const { return executor_of(layout()); }
  std::size_t size() const { return data_of(decomposition_).size(); }
  /// The caller's vectors are on the host, and the solver's are not.
  bool staging() const { return layout().on_device() && !options_.device_vectors; }

  Vector<T> workspace(const Workspace<T>& kept) const { return kept.shaped(layout(), 1).column(0); }

  T* local_workspace(Array<T>& kept) const {
    if (!kept.data()) kept = Array<T>(executor(), size());
    return kept.data();
  }
  const T* staged(std::span<const T> given, Array<T>& stage) const {
    if (!staging()) return given.data();
    executor().copy(local_workspace(stage), given.data(), given.size_bytes(), Direction::to_device);
    return stage.data();
  }

  void check_vectors(std::span<const T> in, std::span<const T> out, std::string_view in_name,
                     std::string_view out_name) const {
    check_on_each_rank(comm_of(layout()), [&] {
      for (const auto& [name, vector] : {std::pair{in_name, in}, {out_name, out}}) {
        if (vector.size() != size())
          fail("{} has {} entries, but there are {} local unknowns", name, vector.size(), size());
        if (options_.device_vectors && !vector.empty())
          require_device_memory(executor(), vector.data(), name);
      }
      if (overlap(in, out)) fail("{} and {} must not share memory", in_name, out_name);
    });
  }

  void set_up_without_matrix() {
    if (!options_.product)
      fail("there is nothing to solve with; call set_pattern and set_values, or give a product");
    Json options = options_.solver;
    const Json named = read_options<SolverOptions>(options).preconditioner;
    if (type_of(named) != "auto" && type_of(named) != "none")
      fail("the preconditioner {} needs a matrix; call set_pattern and set_values as well", type_of(named));
    solver_ =
        make_solver(identity_matrix<T>(layout()), options.set("preconditioner", "none"), options_.hints);
  }

  /// `local_x` holds the Dirichlet values; null if they are zero.
  Result solve_for_free_unknowns(Vector<T>& b, Vector<T>& x, const T* local_x, const Callback& callback) {
    if (local_x) {
      dirichlet_.read(local_x, x);
      if (options_.product) {
        lift_by_product(b);
      } else {
        assembler_->lift(x, b);
      }
    } else {
      dirichlet_.save(x);
    }
    dirichlet_.clear(b);
    dirichlet_.clear(x);
    try {
      Result result = solver_->solve(b, x, callback);
      dirichlet_.restore(x);
      return result;
    } catch (...) {
      dirichlet_.restore(x);  // x may be the caller's own memory.
      throw;
    }
  }

  /// b -= A g, where g holds the Dirichlet values and is zero elsewhere.
  void lift_by_product(Vector<T>& b) {
    Vector<T> work = workspace(lifted_);
    fill(T(0), work);
    dirichlet_.restore(work);
    scatter_.scatter_forward(work, local_workspace(operand_));
    apply_to_operand(work);
    axpy(T(-1), work, b);
  }

  /// y = A x, with the rows and columns of the identity at the Dirichlet unknowns.
  void apply_with_identity_rows(const Vector<T>& x, Vector<T>& y) {
    scatter_.scatter_forward(x, local_workspace(operand_));
    dirichlet_.clear_local(operand_.data());
    apply_to_operand(y);
    dirichlet_.pass_through(x, y);
  }

  /// Calls the product on `operand_`, and sums the shared rows into y.
  void apply_to_operand(Vector<T>& y) {
    executor().synchronize();
    comm_of(layout()).together([&] {
      if (!staging()) return options_.product({operand_.data(), size()}, {local_workspace(image_), size()});
      on_host_.resize(2 * size());
      const std::span<T> in = std::span(on_host_).first(size()), out = std::span(on_host_).last(size());
      executor().copy(in.data(), operand_.data(), in.size_bytes(), Direction::to_host);
      options_.product(in, out);
      staged(out, image_);
    });
    scatter_.assemble(image_.data(), options_.rows, y);
  }

  Decomposition decomposition_;
  SubassembledOptions<T> options_;
  subassembled::DirichletUnknowns fixed_;
  subassembled::DirichletValues<T> dirichlet_;
  subassembled::VectorScatter<T> scatter_;
  std::unique_ptr<subassembled::SubdomainAssembler<T>> assembler_;
  std::optional<Matrix<T>> matrix_;
  std::unique_ptr<Solver<T>> solver_;
  // Each is allocated when first needed.
  Workspace<T> b_, x_, lifted_;
  Array<T> b_stage_, x_stage_, operand_, image_;
  HostVector<T> on_host_;
};

template <class T>
SubassembledSystem<T>::SubassembledSystem(const Decomposition& decomposition, SubassembledOptions<T> options)
    : state_(std::make_unique<State>(decomposition, std::move(options))) {}
template <class T>
SubassembledSystem<T>::SubassembledSystem(SubassembledSystem&&) noexcept = default;
template <class T>
SubassembledSystem<T>& SubassembledSystem<T>::operator=(SubassembledSystem&&) noexcept = default;
template <class T>
SubassembledSystem<T>::~SubassembledSystem() = default;

template <class T>
void SubassembledSystem<T>::set_pattern(std::span<const Offset> offsets,
                                        std::span<const LocalIndex> columns) {
  state_->set_pattern(offsets, columns);
}

template <class T>
void SubassembledSystem<T>::set_values(std::span<const T> values) {
  state_->set_values(values);
}

template <class T>
const Matrix<T>& SubassembledSystem<T>::matrix() const {
  return state_->matrix();
}

template <class T>
Result SubassembledSystem<T>::solve(std::span<const T> b, std::span<T> x, const Callback& callback) {
  return state_->solve(b, x, false, callback);
}

template <class T>
Result SubassembledSystem<T>::correct(std::span<const T> residual, std::span<T> correction,
                                      const Callback& callback) {
  return state_->solve(residual, correction, true, callback);
}

#define INSTANTIATE(T) template class SubassembledSystem<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
