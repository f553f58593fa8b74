#pragma once

// The boundary with C: no exception crosses it, and no argument is trusted.

#include <linden.h>

#include <complex>
#include <variant>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "exec/array.hpp"
#include "host/caller.hpp"
#include "sparse/import.hpp"

struct linden_context {
  linden::Context context;
};

namespace linden::c {

template <template <class> class Holder>
using AnyScalar = std::variant<Holder<double>, Holder<float>, Holder<std::complex<double>>>;

/// Notes the exception being handled as this thread's last error.
linden_status note_exception() noexcept;
/// Fills `out` in, unless it is null, and notes why a solve missed its goal.
linden_status report(const Result& result, linden_result* out);
void forget_error() noexcept;

/// Runs the body of a function, which returns a status or nothing.
template <class Body>
linden_status guarded(const Body& body) noexcept {
  try {
    forget_error();
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return LINDEN_OK;
    } else {
      return body();
    }
  } catch (...) {
    return note_exception();
  }
}

/// The same on a handle, called `name`, and with its context's threads.
template <class Handle, class Body>
linden_status with(std::string_view name, Handle* handle, const Body& body) noexcept {
  return guarded([&] {
    if (!handle) fail("{} is NULL", name);
    const ThreadScope threads(handle->context.threads());
    return body();
  });
}

/// Makes the handle `*out`, called `name`, from another; it is null after a failure.
template <class From, class Made, class Make>
linden_status create(std::string_view from_name, const From* from, std::string_view name, Made** out,
                     const Make& make) noexcept {
  if (out) *out = nullptr;
  return with(from_name, from, [&] {
    comm_of(from->context).together([&] {
      if (!out) fail("the place for the new {} is NULL", name);
    });
    *out = std::make_unique<Made>(make()).release();
  });
}

/// JSON, or KEY=VALUE words between blanks or semicolons; null is empty. Collective.
Json parse_options(const Communicator& comm, const char* text);

template <class T>
inline constexpr int scalar_flag = is_complex<T>              ? LINDEN_COMPLEX
                                   : std::is_same_v<T, float> ? LINDEN_FLOAT
                                                              : 0;

/// The arrays of one call, as its flags describe them. Every call is collective.
class Arrays {
 public:
  /// Arrays on a device are in `executor`'s memory.
  Arrays(const Communicator& comm, const Executor& executor, int flags);

  bool on_device() const { return flags_ & LINDEN_ON_DEVICE; }
  int base() const { return flags_ & LINDEN_ONE_BASED ? 1 : 0; }

  /// Calls `body(T{})` for the scalar that the flags name.
  template <class Body>
  auto with_scalar(const Body& body) const {
    if (flags_ & LINDEN_COMPLEX) return body(std::complex<double>{});
    return flags_ & LINDEN_FLOAT ? body(float{}) : body(double{});
  }
  /// Refuses numbers, called `name`, of another type than the matrix's.
  void require_scalar(std::string_view name, int scalar) const;

  /// Wherever it is.
  template <class E, class Pointer>
  std::span<E> checked(std::string_view name, Pointer data, std::int64_t count) const {
    check(name, data, count, alignof(E));
    return {static_cast<E*>(data), static_cast<std::size_t>(count)};
  }

  /// In host memory, for as long as this object lasts.
  template <class E>
  std::span<const E> on_host(std::string_view name, const void* data, std::int64_t count) {
    const std::span<const E> given = checked<const E>(name, data, count);
    if (!on_device()) return given;
    const auto copy = std::make_shared<const HostVector<E>>(download(executor_, given.data(), given.size()));
    copies_.push_back(copy);
    return *copy;
  }

  Indices indices(std::string_view name, const void* data, std::int64_t count);

  template <class T>
  Values<T> values(const void* data, std::int64_t count) {
    require_scalar("values", scalar_flag<T>);
    return {"values", on_host<T>("values", data, count), base()};
  }

 private:
  void check(std::string_view name, const void* data, std::int64_t count, std::size_t alignment) const;

  const Communicator& comm_;
  const Executor& executor_;
  int flags_;
  std::vector<std::shared_ptr<const void>> copies_;
};

}  // namespace linden::c
