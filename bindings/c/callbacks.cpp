#include "c/callbacks.hpp"

#include <utility>
#include <vector>

#include "c/arrays.hpp"

namespace linden::c {
namespace {

/// Runs the caller's function called `name`, and throws unless it returns 0.
template <class Call>
void call(std::string_view name, const Call& function) {
  forget_error();
  const int code = function();
  if (code == 0) return;
  if (code == LINDEN_NOT_OFFERED && name == "apply_transpose")
    refuse("its transpose is needed, but it has no apply_transpose");
  // The function may be passing on the status of its own call to Linden.
  const std::string_view cause = linden_last_error();
  refuse("{} returned {}{}{}", name, code, cause.empty() ? "" : ", after: ", cause);
}

template <class T>
void call_product(const linden_callbacks& functions, void* user, bool transpose, const Vector<T>& x,
                  Vector<T>& y) {
  const Layout& layout = y.layout();
  const linden_apply product = transpose ? functions.apply_transpose : functions.apply;
  const auto describe = [&](const T* data, Offset stride) {
    return linden_vectors{sizeof(linden_vectors), const_cast<T*>(data), layout.owned(), x.columns(), stride,
                          scalar_of<T>,           functions.memory};
  };
  const auto run = [&](const linden_vectors& in, const linden_vectors& out) {
    call(transpose ? "apply_transpose" : "apply",
         [&] { return product ? product(user, &in, &out) : int{LINDEN_NOT_OFFERED}; });
  };
  if (functions.memory == LINDEN_MEMORY_DEVICE && !layout.on_device())
    refuse("its callbacks ask for a device's memory, but the back end is {}", layout.backend());
  if (layout.on_device() && functions.memory == LINDEN_MEMORY_HOST) {
    const std::vector<T> input = x.to_host();
    std::vector<T> output(input.size());
    run(describe(input.data(), layout.owned()), describe(output.data(), layout.owned()));
    y.copy_from({layout, output, x.columns()});
  } else {
    layout.synchronize();
    run(describe(x.data(), x.stride()), describe(y.data(), y.stride()));
  }
}

template <class T>
class CallbackOperator final : public Operator<T> {
 public:
  CallbackOperator(Layout layout, std::shared_ptr<const Callbacks> callbacks)
      : layout_(std::move(layout)), callbacks_(std::move(callbacks)) {}

  const Layout& domain() const override { return layout_; }
  const Layout& range() const override { return layout_; }
  std::string name() const override { return callbacks_->name(); }
  void apply(const Vector<T>& x, Vector<T>& y) const override { product(false, x, y); }
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const override { product(true, x, y); }

 private:
  void product(bool transpose, const Vector<T>& x, Vector<T>& y) const {
    call_product(callbacks_->functions(), callbacks_->functions().user, transpose, x, y);
  }

  Layout layout_;
  std::shared_ptr<const Callbacks> callbacks_;
};

template <class T>
class CallbackPreconditioner final : public Preconditioner<T> {
 public:
  CallbackPreconditioner(std::shared_ptr<const Callbacks> callbacks, const Json& config)
      : callbacks_(std::move(callbacks)), instance_(functions().user) {
    if (!functions().create) return;
    call("create", [&] { return functions().create(functions().user, config.dump().c_str(), &instance_); });
  }
  CallbackPreconditioner(const CallbackPreconditioner&) = delete;
  CallbackPreconditioner& operator=(const CallbackPreconditioner&) = delete;
  ~CallbackPreconditioner() override {
    if (functions().create && functions().destroy) functions().destroy(instance_);
  }

  std::string name() const override { return callbacks_->name(); }
  Traits traits() const override {
    const int stated = functions().traits;
    return {.symmetric = (stated & LINDEN_SYMMETRIC) != 0,
            .linear = (stated & LINDEN_NONLINEAR) == 0,
            .depends_on_numbering = (stated & LINDEN_ANY_NUMBERING) == 0};
  }
  void apply(const Vector<T>& r, Vector<T>& z) const override {
    call_product(functions(), instance_, false, r, z);
  }
  void apply_transpose(const Vector<T>& r, Vector<T>& z) const override {
    call_product(functions(), instance_, true, r, z);
  }

 private:
  const linden_callbacks& functions() const { return callbacks_->functions(); }

  void build(const LinearSystem<T>& system, Reuse reuse) override {
    if (!functions().setup) return;
    const linden_system handle{{system.layout(), omp_get_max_threads()}, system};
    call("setup", [&] { return functions().setup(instance_, &handle, reuse == Reuse::pattern); });
  }

  std::shared_ptr<const Callbacks> callbacks_;
  void* instance_;
};

}  // namespace

Callbacks::Callbacks(const linden_callbacks& given)
    : functions_(given), name_(given.name && *given.name ? given.name : "unnamed") {}

Callbacks::~Callbacks() {
  if (functions_.release) functions_.release(functions_.user);
}

void require_valid(std::string_view name, const linden_callbacks* given) {
  require_struct(name, given);
  if (!given->apply) refuse("{}->apply is NULL", name);
  if (given->memory != LINDEN_MEMORY_HOST && given->memory != LINDEN_MEMORY_DEVICE)
    refuse("{}->memory is {}, which is no linden_memory", name, given->memory);
  if (given->traits < 0 || given->traits >= 2 * LINDEN_ANY_NUMBERING)
    refuse("{}->traits is {}, which is no sum of Linden's traits", name, given->traits);
}

template <class T>
std::shared_ptr<const Operator<T>> make_operator(const Layout& layout,
                                                 std::shared_ptr<const Callbacks> callbacks) {
  return std::make_shared<const CallbackOperator<T>>(layout, std::move(callbacks));
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_own_preconditioner(std::shared_ptr<const Callbacks> callbacks,
                                                           const Json& config) {
  return std::make_unique<CallbackPreconditioner<T>>(std::move(callbacks), config);
}

#define INSTANTIATE(T)                                                                                  \
  template std::shared_ptr<const Operator<T>> make_operator(const Layout&,                              \
                                                            std::shared_ptr<const Callbacks>);          \
  template std::unique_ptr<Preconditioner<T>> make_own_preconditioner(std::shared_ptr<const Callbacks>, \
                                                                      const Json&);
INSTANTIATE(double)
INSTANTIATE(float)
INSTANTIATE(std::complex<double>)

}  // namespace linden::c
