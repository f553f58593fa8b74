#include "c/boundary.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <limits>
#include <new>

namespace linden::c {
namespace {

// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error;
thread_local std::array<char, 2048> last_warnings;
thread_local double last_error_estimate = std::numeric_limits<double>::quiet_NaN();

linden_status note(linden_status status, const char* text) {
  std::snprintf(last_error.data(), last_error.size(), "%s", text);
  return status;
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
    if (key.empty() || !text.starts_with('=')) refuse("options: expected KEY=VALUE at \"{}{}\"", key, text);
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
  } catch (const Breakdown& error) {
    return note(LINDEN_NOT_CONVERGED, error.what());
  } catch (const std::bad_alloc&) {
    return note(LINDEN_NO_RESOURCE, "out of memory");
  } catch (const std::exception& error) {
    return note(LINDEN_NO_RESOURCE, error.what());
  } catch (...) {
    return note(LINDEN_BAD_INPUT, "a callback threw an exception");
  }
}

linden_status status_of(const Result& result) {
  return result.converged() ? LINDEN_OK : note(LINDEN_NOT_CONVERGED, result.message.c_str());
}

linden_status report(const Result& result, linden_result* out) {
  last_error_estimate = result.error_estimate;
  std::string warnings;
  for (const std::string& warning : result.warnings) warnings += (warnings.empty() ? "" : "\n") + warning;
  std::snprintf(last_warnings.data(), last_warnings.size(), "%s", warnings.c_str());
  if (out) {
    *out = {.iterations = result.iterations,
            .residual = result.residual,
            .backward_error = result.backward_error,
            .setup_seconds = result.setup_seconds,
            .solve_seconds = result.solve_seconds};
    to_string(result.status).copy(out->status, sizeof out->status - 1);
    result.method.copy(out->method, sizeof out->method - 1);
  }
  return status_of(result);
}

Json parse_options(const Layout& ranks, const char* text) {
  Json options;
  ranks.together([&] {
    const std::string_view given = text ? text : "";
    options = given.find('{') < given.find('=') ? Json::parse(given) : parse_words(given);
  });
  return options;
}

}  // namespace linden::c

const char* linden_version() { return LINDEN_VERSION; }
const char* linden_last_error() { return linden::c::last_error.data(); }
double linden_last_error_estimate() { return linden::c::last_error_estimate; }
const char* linden_last_warnings() { return linden::c::last_warnings.data(); }
