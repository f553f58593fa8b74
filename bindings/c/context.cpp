#include "c/boundary.hpp"
#include "comm/fortran_handle.hpp"
#include "comm/where.hpp"

namespace linden::c {
namespace {

ContextOptions context_options(const Json& given) {
  ContextOptions options;
  for (const Json& item : given.items()) {
    if (item.key() == "backend" && item.type() == Json::Type::text) {
      options.backend = item.text();
    } else if (item.key() == "threads" && item.type() == Json::Type::integer &&
               std::in_range<int>(item.integer())) {
      options.threads = static_cast<int>(item.integer());
    } else {
      fail("options: a context takes backend=NAME and threads=N, not {}={}", item.key(), item.dump());
    }
  }
  return options;
}

template <class Ranks>
linden_status create_context(const Ranks& ranks, const char* options, linden_context** context) noexcept {
  if (context) *context = nullptr;
  return guarded([&] {
    const ThreadScope threads;
    const Communicator comm = ranks();
    const Json given = parse_options(comm, options);
    ContextOptions read;
    comm.together([&] {
      if (!context) fail("the place for the new context is NULL");
      read = context_options(given);
    });
    *context = std::make_unique<linden_context>(linden_context{context_on(comm, read)}).release();
  });
}

}  // namespace
}  // namespace linden::c

using namespace linden;

linden_status linden_context_create(const char* options, linden_context** context) {
  return c::create_context(Communicator::world, options, context);
}

linden_status linden_context_create_on(int comm, const char* options, linden_context** context) {
  return c::create_context([comm] { return from_fortran_handle(comm); }, options, context);
}

void linden_context_destroy(linden_context* context) { delete context; }
