#include "solve/interface/guard.hpp"

#include <exception>
#include <thread>

#include "comm/communicator.hpp"
#include "comm/polling.hpp"
#include "core/fail.hpp"
#include "core/timer.hpp"
#include "sparse/operator.hpp"

namespace linden {
namespace {

template <class E>
std::exception_ptr nested_in(const std::string& message) {
  try {
    std::throw_with_nested(E(message));
  } catch (...) {
    return std::current_exception();
  }
}

/// The exception being handled, nested in one of Linden's that names `culprit`.
std::exception_ptr blame(const std::string& culprit) {
  const auto message = [&](const std::exception& error) {
    return fmt::format("in {}: {}", culprit, error.what());
  };
  try {
    throw;
  } catch (const Breakdown& error) {
    return nested_in<Breakdown>(message(error));
  } catch (const InputError& error) {
    return nested_in<InputError>(message(error));
  } catch (const ResourceError& error) {
    return nested_in<ResourceError>(message(error));
  } catch (const std::bad_alloc&) {
    return nested_in<ResourceError>(fmt::format("in {}: out of memory", culprit));
  } catch (const std::exception& error) {
    return nested_in<Error>(message(error));
  } catch (...) {
    return nested_in<Error>(fmt::format("in {}: an exception that is no std::exception", culprit));
  }
}

/// Whether any rank is `troubled`. The caller's code may communicate, so the other ranks may be waiting
/// inside it for a rank that threw. That rank therefore waits only so long, and then leaves alone with its
/// error.
bool any_trouble(const Communicator& comm, bool troubled, const std::exception_ptr& error) {
  constexpr double longest_wait = 10 * Communicator::patience_seconds;
  thread_local double count;  // MPI may still write it after this rank has given up.
  count = troubled;
  std::unique_ptr<InFlight> sum = comm.start_sum({&count, 1});
  for (const Timer timer; error && !poll(sum); std::this_thread::yield()) {
    if (timer.seconds() < longest_wait) continue;
    [[maybe_unused]] const InFlight* abandoned = sum.release();  // Destroying it would wait.
    std::rethrow_exception(error);
  }
  sum.reset();
  return count > 0;
}

/// Runs a caller's `work`, which returns whether its result is finite. If it throws on any rank, all throw.
/// Returns whether it is finite on all.
template <class Work>
bool run_guarded(const Communicator& comm, const std::string& culprit, const Work& work) {
  std::exception_ptr error;
  bool finite = false;
  try {
    finite = work();
  } catch (...) {
    error = blame(culprit);
  }
  if (!any_trouble(comm, !finite, error)) return true;
  try {
    comm.together([&] {
      if (error) std::rethrow_exception(error);
    });
  } catch (...) {
    std::rethrow_exception(error ? error
                                 : std::current_exception());  // This rank's own has the original nested.
  }
  return false;
}

template <class T>
bool is_finite_here(const Vector<T>& x) {
  for (int j = 0; j < x.columns(); ++j) {
    if (!std::isfinite(largest_owned_entry(x.column(j)))) return false;
  }
  return true;
}

/// y = Op x by the caller's `product`.
template <class T, class Product>
void apply_guarded(const Operator<T>& op, Product product, const std::string& culprit, const Vector<T>& x,
                   Vector<T>& y) {
  const Communicator& comm = comm_of(y.layout());
  const bool finite = run_guarded(comm, culprit, [&] {
    // The caller's code gets a view, since it may assign a whole new vector to its argument.
    Vector<T> result = Vector<T>::view(y.layout(), y.data(), y.columns(), y.stride());
    y.layout().synchronize();  // The caller's kernels run on another stream.
    (op.*product)(x, result);
    require_layout("its result", result.layout(), y.layout());
    y.copy_from(result);
    return is_finite_here(y);
  });
  // If x had already overflowed, the method is at fault, and finds that itself.
  if (!finite && comm.all(is_finite_here(x))) fail<Breakdown>("{} gave a number that is not finite", culprit);
}

template <class T>
class GuardedOperator final : public Operator<T> {
 public:
  explicit GuardedOperator(std::shared_ptr<const Operator<T>> A)
      : A_(std::move(A)), culprit_(fmt::format("the operator \"{}\"", A_->name())) {}

  const Layout& domain() const override { return A_->domain(); }
  const Layout& range() const override { return A_->range(); }
  std::string name() const override { return A_->name(); }

  void apply(const Vector<T>& x, Vector<T>& y) const override {
    apply_guarded(*A_, &Operator<T>::apply, culprit_, x, y);
  }
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const override {
    apply_guarded(*A_, &Operator<T>::apply_transpose, culprit_, x, y);
  }

 private:
  std::shared_ptr<const Operator<T>> A_;
  std::string culprit_;
};

template <class T>
class GuardedPreconditioner final : public Preconditioner<T> {
 public:
  GuardedPreconditioner(std::shared_ptr<Preconditioner<T>> M, std::string name)
      : M_(std::move(M)), name_(std::move(name)), culprit_(fmt::format("the preconditioner \"{}\"", name_)) {}

  std::string name() const override { return name_; }
  std::string summary() const override { return M_->summary(); }
  Traits traits() const override {
    Traits stated = M_->traits();
    stated.external = true;
    return stated;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    apply_guarded(*M_, &Operator<T>::apply, culprit_, r, z);
  }
  void apply_transpose(const Vector<T>& r, Vector<T>& z) const override {
    apply_guarded(*M_, &Operator<T>::apply_transpose, culprit_, r, z);
  }

 private:
  void build(const LinearSystem<T>& system, Reuse reuse) override {
    run_guarded(comm_of(system.layout()), culprit_, [&] {
      M_->setup(system, reuse);
      require_layout("its domain", M_->domain(), system.layout());
      require_layout("its range", M_->range(), system.layout());
      return true;
    });
  }

  std::shared_ptr<Preconditioner<T>> M_;
  std::string name_, culprit_;
};

}  // namespace

template <class T>
std::shared_ptr<const Operator<T>> guarded(std::shared_ptr<const Operator<T>> A) {
  return std::make_shared<const GuardedOperator<T>>(std::move(A));
}

template <class T>
std::unique_ptr<Preconditioner<T>> guarded(std::shared_ptr<Preconditioner<T>> M, std::string name) {
  return std::make_unique<GuardedPreconditioner<T>>(std::move(M), std::move(name));
}

template <class T>
std::unique_ptr<Preconditioner<T>> guarded(const PreconditionerFactory<T>& factory, const Json& config,
                                           const std::string& name) {
  std::shared_ptr<Preconditioner<T>> made;
  try {
    made = factory(config);
    if (!made) fail("it returned a null pointer");
  } catch (...) {
    std::rethrow_exception(blame(fmt::format("the factory of the preconditioner \"{}\"", name)));
  }
  return guarded(std::move(made), name);
}

#define INSTANTIATE(T)                                                                              \
  template std::unique_ptr<Preconditioner<T>> guarded(const PreconditionerFactory<T>&, const Json&, \
                                                      const std::string&);                          \
  template std::shared_ptr<const Operator<T>> guarded(std::shared_ptr<const Operator<T>>);          \
  template std::unique_ptr<Preconditioner<T>> guarded(std::shared_ptr<Preconditioner<T>>, std::string);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
