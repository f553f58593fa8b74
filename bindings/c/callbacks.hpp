#pragma once

// A C caller's functions as an operator or a preconditioner.

#include <memory>
#include <string>

#include "c/boundary.hpp"
#include "linden/preconditioner.hpp"

namespace linden::c {

/// A copy of a caller's struct, which releases its `user` at the end.
class Callbacks {
 public:
  explicit Callbacks(const linden_callbacks& given);
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks();

  const linden_callbacks& functions() const { return functions_; }
  const std::string& name() const { return name_; }

 private:
  linden_callbacks functions_;
  std::string name_;
};

/// Runs `body(copy)`, the whole of a function that is given callbacks. The copy is made before anything can
/// be refused, so that `user` is always released. It is null for a struct that is null or too short to read.
template <class Body>
linden_status with_callbacks(const linden_callbacks* given, const Body& body) noexcept {
  std::shared_ptr<const Callbacks> copy;
  return guarded([&] {
    if (given && given->size >= sizeof *given) copy = std::make_shared<const Callbacks>(*given);
    return body(copy);
  });
}

/// Refuses a struct, called `name`, that is null or incomplete. Not collective.
void require_valid(std::string_view name, const linden_callbacks* given);

template <class T>
std::shared_ptr<const Operator<T>> make_operator(const Layout& layout,
                                                 std::shared_ptr<const Callbacks> callbacks);

/// `config` is for the caller's `create`. Not collective.
template <class T>
std::unique_ptr<Preconditioner<T>> make_own_preconditioner(std::shared_ptr<const Callbacks> callbacks,
                                                           const Json& config);

}  // namespace linden::c
