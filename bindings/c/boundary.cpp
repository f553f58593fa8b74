#include "c/boundary.hpp"

#include <array>
#include <cstdio>

#include "comm/communicator.hpp"

namespace linden::c {
namespace {

// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error;

linden_status note(linden_status status, const char* text) {
  std::snprintf(last_error.data(), last_error.size(), "%s", text);
  return status;
}

constexpr int scalar_flags = LINDEN_FLOAT | LINDEN_COMPLEX;

const char* scalar_name(int flags) {
  return flags & LINDEN_COMPLEX ? "complex" : flags & LINDEN_FLOAT ? "float" : "double";
}

Json parse_words(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n", separators = " \t\r\n;";
  Json options = Json::object();
  const auto skip = [&](std::string_view these) {
    text.remove_prefix(std::min(text.find_first_not_of(these), text.size()));
  };
  const auto take_until = [&](std::string_view these) {
    const std::string_view word = text.substr(0, text.find_first_of(these));
    text.remove_prefix(word.size());
    return word;
  };
  for (skip(separators); !text.empty(); skip(separators)) {
    const std::string_view key = take_until(" \t\r\n;=");
    skip(blanks);
    if (key.empty() || !text.starts_with('=')) fail("options: expected KEY=VALUE at \"{}{}\"", key, text);
    text.remove_prefix(1);
    skip(blanks);
    std::string_view value = take_until(separators);
    if (value.ends_with(',')) value.remove_suffix(1);
    options.assign(fmt::format("{}={}", key, value), "options");
  }
  return options;
}

}  // namespace

void forget_error() noexcept { last_error[0] = '\0'; }

linden_status note_exception() noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return note(LINDEN_BAD_INPUT, error.what());
  } catch (const std::bad_alloc&) {
    return note(LINDEN_NO_RESOURCE, "out of memory");
  } catch (const std::exception& error) {
    return note(LINDEN_NO_RESOURCE, error.what());
  } catch (...) {
    return note(LINDEN_BAD_INPUT, "the caller's product threw an exception");
  }
}

linden_status report(const Result& result, linden_result* out) {
  if (out) {
    *out = {.iterations = result.iterations,
            .residual = result.residual,
            .backward_error = result.backward_error,
            .setup_seconds = result.setup_seconds,
            .solve_seconds = result.solve_seconds};
    to_string(result.status).copy(out->status, sizeof out->status - 1);
    result.method.copy(out->method, sizeof out->method - 1);
  }
  return result.converged() ? LINDEN_OK : note(LINDEN_NOT_CONVERGED, result.message.c_str());
}

Json parse_options(const Communicator& comm, const char* text) {
  Json options;
  comm.together([&] {
    const std::string_view given = text ? text : "";
    options = given.find('{') < given.find('=') ? Json::parse(given) : parse_words(given);
  });
  return options;
}

Arrays::Arrays(const Communicator& comm, const Executor& executor, int flags)
    : comm_(comm), executor_(executor), flags_(flags) {
  comm.together([&] {
    if (flags < 0 || flags >= 2 * LINDEN_COMPLETE_RHS)
      fail("flags is {}, which is no sum of Linden's flags", flags);
    if ((flags & scalar_flags) == scalar_flags)
      fail("flags has LINDEN_FLOAT and LINDEN_COMPLEX, but complex numbers are pairs of double");
    if (on_device() && executor.is_host()) {
      fail("flags has LINDEN_ON_DEVICE, but the back end is {}; name a device's in the context's options",
           executor.name());
    }
  });
}

void Arrays::require_scalar(std::string_view name, int scalar) const {
  comm_.together([&] {
    if ((flags_ & scalar_flags) != scalar)
      fail("{} is {}, but the matrix is {}", name, scalar_name(flags_), scalar_name(scalar));
  });
}

Indices Arrays::indices(std::string_view name, const void* data, std::int64_t count) {
  if (flags_ & LINDEN_INDEX_64) return {name, on_host<std::int64_t>(name, data, count), base()};
  return {name, on_host<std::int32_t>(name, data, count), base()};
}

void Arrays::check(std::string_view name, const void* data, std::int64_t count, std::size_t alignment) const {
  comm_.together([&] {
    if (count < 0) fail("{} cannot have {} elements", name, count);
    if (count > 0 && !data) fail("{} is NULL", name);
    if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0)
      fail("{} is not aligned to the {} bytes of its type", name, alignment);
  });
}

}  // namespace linden::c

const char* linden_version() { return LINDEN_VERSION; }
const char* linden_last_error() { return linden::c::last_error.data(); }
