#include "comm/where.hpp"
#include "core/fail.hpp"
#include "host/assembler.hpp"
#include "solve/config.hpp"
#include "solve/ginkgo.hpp"
#include "solve/matrix_free.hpp"

namespace linden {
namespace {

template <class T>
HostOptions<T> checked(const Decomposition& decomposition, HostOptions<T> options) {
  const Communicator& comm = comm_of(decomposition.layout());
  check_on_each_rank(comm, [&] {
    options.solver = from_ginkgo(options.solver);
    read_options<SolverOptions>(options.solver);
    if (options.hints.product)
      fail("hints.product is for make_solver; give a host system's as HostOptions::product");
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
class HostSystem<T>::State {
 public:
  State(const Decomposition& decomposition, HostOptions<T> options)
      : decomposition_(decomposition),
        options_(checked(decomposition, std::move(options))),
        fixed_(data_of(decomposition), options_.dirichlet),
        dirichlet_(data_of(decomposition), fixed_),
        transfer_(decomposition) {
    if (options_.product)
      options_.hints.product = [this](const Vector<T>& x, Vector<T>& y) { apply_with_identity_rows(x, y); };
  }

  void set_pattern(std::span<const Offset> offsets, std::span<const LocalIndex> columns) {
    assembler_ =
        std::make_unique<host::Assembler<T>>(decomposition_, fixed_, options_.rows, offsets, columns);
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
    Vector<T> b =
        transfer_.in_place(options_.right_hand_side) && !fixed_.any ? view(layout(), local_b) : room(b_);
    Vector<T> x = transfer_.in_place() ? view(layout(), local_x) : room(x_);
    transfer_.assemble(local_b, options_.right_hand_side, b);
    from_zero ? fill(T(0), x) : transfer_.pick(local_x, x);

    Result result = fixed_.any ? solve_for_free_unknowns(b, x, from_zero ? nullptr : local_x, callback)
                               : solver_->solve(b, x, callback);
    transfer_.spread(x, local_x);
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

  Vector<T> room(std::optional<Vector<T>>& kept) const {
    if (!kept) kept.emplace(layout());
    return kept->column(0);
  }
  T* local_room(Array<T>& kept) const {
    if (!kept.data()) kept = Array<T>(executor(), size());
    return kept.data();
  }
  const T* staged(std::span<const T> given, Array<T>& stage) const {
    if (!staging()) return given.data();
    executor().copy(local_room(stage), given.data(), given.size_bytes(), Direction::to_device);
    return stage.data();
  }

  void check_vectors(std::span<const T> in, std::span<const T> out, std::string_view in_name,
                     std::string_view out_name) const {
    check_on_each_rank(comm_of(layout()), [&] {
      for (const auto& [name, vector] : {std::pair{in_name, in}, {out_name, out}}) {
        if (vector.size() != size())
          fail("{} has {} entries, but there are {} local unknowns", name, vector.size(), size());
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
      options_.product ? lift_by_product(b) : assembler_->lift(x, b);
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

  void lift_by_product(Vector<T>& b) {
    Vector<T> work = room(lifted_);
    fill(T(0), work);
    dirichlet_.restore(work);
    transfer_.spread(work, local_room(operand_));
    apply_to_operand(work);
    axpy(T(-1), work, b);
  }

  void apply_with_identity_rows(const Vector<T>& x, Vector<T>& y) {
    transfer_.spread(x, local_room(operand_));
    dirichlet_.clear_local(operand_.data());
    apply_to_operand(y);
    dirichlet_.pass_through(x, y);
  }

  void apply_to_operand(Vector<T>& y) {
    executor().synchronize();
    comm_of(layout()).together([&] {
      if (!staging()) return options_.product({operand_.data(), size()}, {local_room(image_), size()});
      on_host_.resize(2 * size());
      const std::span<T> in = std::span(on_host_).first(size()), out = std::span(on_host_).last(size());
      executor().copy(in.data(), operand_.data(), in.size_bytes(), Direction::to_host);
      options_.product(in, out);
      staged(out, image_);
    });
    transfer_.assemble(image_.data(), options_.rows, y);
  }

  Decomposition decomposition_;
  HostOptions<T> options_;
  host::FixedUnknowns fixed_;
  host::Dirichlet<T> dirichlet_;
  host::Transfer<T> transfer_;
  std::unique_ptr<host::Assembler<T>> assembler_;
  std::optional<Matrix<T>> matrix_;
  std::unique_ptr<Solver<T>> solver_;
  // Each is allocated when first needed.
  std::optional<Vector<T>> b_, x_, lifted_;
  Array<T> b_stage_, x_stage_, operand_, image_;
  HostVector<T> on_host_;
};

template <class T>
HostSystem<T>::HostSystem(const Decomposition& decomposition, HostOptions<T> options)
    : state_(std::make_unique<State>(decomposition, std::move(options))) {}
template <class T>
HostSystem<T>::HostSystem(HostSystem&&) noexcept = default;
template <class T>
HostSystem<T>& HostSystem<T>::operator=(HostSystem&&) noexcept = default;
template <class T>
HostSystem<T>::~HostSystem() = default;

template <class T>
void HostSystem<T>::set_pattern(std::span<const Offset> offsets, std::span<const LocalIndex> columns) {
  state_->set_pattern(offsets, columns);
}

template <class T>
void HostSystem<T>::set_values(std::span<const T> values) {
  state_->set_values(values);
}

template <class T>
const Matrix<T>& HostSystem<T>::matrix() const {
  return state_->matrix();
}

template <class T>
Result HostSystem<T>::solve(std::span<const T> b, std::span<T> x, const Callback& callback) {
  return state_->solve(b, x, false, callback);
}

template <class T>
Result HostSystem<T>::correct(std::span<const T> residual, std::span<T> correction,
                              const Callback& callback) {
  return state_->solve(residual, correction, true, callback);
}

#define INSTANTIATE(T) template class HostSystem<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
