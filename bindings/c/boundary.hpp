#pragma once

// The boundary with C: no exception crosses it, and no handle is trusted to be there.

#include <linden.h>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <variant>

#include "common/support.hpp"
#include "linden/matrix.hpp"
#include "linden/solver.hpp"
#include "linden/system.hpp"

namespace linden::c {

using bindings::refuse;

/// The alternatives are in the order of the enum linden_scalar.
template <template <class> class Holder>
using AnyScalar = std::variant<Holder<double>, Holder<float>, Holder<std::complex<double>>>;

/// What every handle has: the ranks that must agree on an error, and the threads that a call runs on.
struct Handle {
  Layout layout;
  int threads;
};

/// Notes the exception being handled as this thread's last error.
linden_status note_exception() noexcept;
/// LINDEN_OK, or else notes why the solve missed its goal.
linden_status status_of(const Result& result);
/// The same, and fills `out` in unless it is null.
linden_status report(const Result& result, linden_result* out);
void forget_error() noexcept;

/// Runs the body of a function, which returns a status or nothing.
template <class Body>
linden_status guarded(const Body& body) noexcept {
  try {
    forget_error();
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else if (const linden_status status = body()) {
      return status;
    }
    forget_error();  // A callback may have left one.
    return LINDEN_OK;
  } catch (...) {
    return note_exception();
  }
}

/// The same on a handle, called `name`, and with its threads.
template <class Body>
linden_status with(std::string_view name, const Handle* handle, const Body& body) noexcept {
  return guarded([&] {
    if (!handle) refuse("{} is NULL", name);
    const bindings::ThreadCountGuard threads(handle->threads);
    return body();
  });
}

/// Makes the handle `*out`, called `name`, from another; it is null after a failure.
template <class Made, class Make>
linden_status create(std::string_view from_name, const Handle* from, std::string_view name, Made** out,
                     const Make& make) noexcept {
  if (out) *out = nullptr;
  return with(from_name, from, [&] {
    from->layout.together([&] {
      if (!out) refuse("the place for the new {} is NULL", name);
    });
    *out = std::make_unique<Made>(make()).release();
  });
}

/// Refuses a null struct, and one whose `size` is not this version's. A larger one is a later version's, and
/// serves if the members that this version lacks are zero. Not collective.
template <class Struct>
void require_struct(std::string_view name, const Struct* given) {
  constexpr std::size_t largest = 1024;
  if (!given) refuse("{} is NULL", name);
  if (given->size < sizeof(Struct) || given->size > largest)
    refuse("{}->size is {}; set it to the struct's sizeof, {}", name, given->size, sizeof(Struct));
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  if (std::any_of(bytes + sizeof(Struct), bytes + given->size, [](unsigned char byte) { return byte != 0; }))
    refuse("{} sets members that Linden {} does not have", name, linden_version());
}

/// The object in the handle `other`, called `name`, which must be there and have the scalar T. Collective.
template <template <class> class Holder, class T, class Other>
const Holder<T>& object_of(const Layout& ranks, std::string_view name, const Other* other) {
  ranks.together([&] {
    if (!other) refuse("{} is NULL", name);
    if (!std::holds_alternative<Holder<T>>(other->any))
      refuse("{} has another type of number than the handle that it is given to", name);
  });
  return std::get<Holder<T>>(other->any);
}

/// Calls `body` on the object of a handle, called `name`, which its own callbacks must not use meanwhile.
template <class Owner, class Body>
linden_status use(std::string_view name, Owner* handle, const Body& body) noexcept {
  if (handle && handle->busy)
    return guarded([&] { refuse("a {} cannot be used from its own callback", name); });
  if (handle) handle->busy = true;
  const linden_status status = with(name, handle, [&] { return std::visit(body, handle->any); });
  if (handle) handle->busy = false;
  return status;
}

/// JSON, or KEY=VALUE words between blanks or semicolons; null is empty. Collective.
Json parse_options(const Layout& ranks, const char* text);

}  // namespace linden::c

struct linden_context : linden::c::Handle {
  linden::Context context;
};

struct linden_matrix : linden::c::Handle {
  linden::c::AnyScalar<linden::Matrix> any;
  std::optional<linden::SparsityPattern> pattern;  ///< Only of a matrix that was made from arrays.
  std::shared_ptr<const linden::Vector<double>> coordinates;
};

struct linden_system : linden::c::Handle {
  linden::c::AnyScalar<linden::LinearSystem> any;
};

namespace linden::c {

/// With the matrix's coordinates. Collective.
linden_system system_of(const linden_matrix& matrix);

}  // namespace linden::c
