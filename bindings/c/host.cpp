#include "linden/host.hpp"

#include <numeric>

#include "c/boundary.hpp"
#include "comm/where.hpp"

using namespace linden;

struct linden_decomposition {
  Context context;
  Decomposition decomposition;
};

struct linden_host {
  Context context;
  Layout layout;
  c::AnyScalar<HostSystem> any;

  c::Arrays arrays(int flags) const { return {comm_of(layout), executor_of(layout), flags}; }
};

namespace {

/// The indices [begin, end), each of one of `unknowns`, counted from zero.
std::vector<LocalIndex> local_indices(const Indices& given, Offset begin, Offset end, std::int64_t unknowns) {
  std::vector<LocalIndex> indices(end - begin);
  for (Offset k = begin; k < end; ++k) indices[k - begin] = static_cast<LocalIndex>(given.below(unknowns, k));
  return indices;
}

template <class T>
std::function<void(std::span<const T>, std::span<T>)> checked_product(linden_product product, void* user) {
  if (!product) return {};
  return [=](std::span<const T> x, std::span<T> y) {
    if (const int status = product(user, x.data(), y.data())) fail("product returned {}", status);
  };
}

/// Calls `solve(system, in, out)` with the vectors called `names`.
template <class Solve>
linden_status solve_on_host(linden_host* host, std::pair<const char*, const char*> names,
                            std::int64_t unknowns, const void* in, void* out, linden_result* result,
                            const Solve& solve) {
  if (result) *result = {};
  return c::with("host", host, [&] {
    const c::Arrays arrays = host->arrays(0);
    return std::visit(
        [&]<class T>(HostSystem<T>& system) {
          const std::span<const T> given = arrays.checked<const T>(names.first, in, unknowns);
          return c::report(solve(system, given, arrays.checked<T>(names.second, out, unknowns)), result);
        },
        host->any);
  });
}

}  // namespace

linden_status linden_decomposition_from_labels(const linden_context* context, int64_t unknowns,
                                               const int* owners, const int64_t* labels,
                                               linden_decomposition** decomposition) {
  return c::create("context", context, "decomposition", decomposition, [&] {
    const Context& on = context->context;
    const c::Arrays arrays(comm_of(on), executor_for(on, 0), 0);
    const std::span<const int> owning = arrays.checked<const int>("owners", owners, unknowns);
    return linden_decomposition{
        on, Decomposition::labelled(on, owning, arrays.checked<const int64_t>("labels", labels, unknowns))};
  });
}

linden_status linden_decomposition_from_neighbours(const linden_context* context, int64_t unknowns,
                                                   const int* owners, int neighbours, const int* ranks,
                                                   const int* counts, const void* shared, int flags,
                                                   linden_decomposition** decomposition) {
  return c::create("context", context, "decomposition", decomposition, [&] {
    const Context& on = context->context;
    c::Arrays arrays(comm_of(on), executor_for(on, 0), flags);
    const std::span<const int> owning = arrays.on_host<int>("owners", owners, unknowns);
    const std::span<const int> others = arrays.on_host<int>("ranks", ranks, neighbours);
    const std::span<const int> lengths = arrays.on_host<int>("counts", counts, neighbours);
    comm_of(on).together([&] {
      if (std::ranges::any_of(lengths, [](int length) { return length < 0; }))
        fail("counts has a negative element");
    });
    const Indices all =
        arrays.indices("shared", shared, std::accumulate(lengths.begin(), lengths.end(), Offset{0}));
    std::vector<Neighbour> lists;
    comm_of(on).together([&] {
      for (Offset n = 0, first = 0; n < neighbours; first += lengths[n++])
        lists.push_back({others[n], local_indices(all, first, first + lengths[n], unknowns)});
    });
    return linden_decomposition{on, Decomposition(on, owning, lists)};
  });
}

void linden_decomposition_destroy(linden_decomposition* decomposition) { delete decomposition; }

linden_status linden_host_create(const linden_decomposition* decomposition, int64_t fixed,
                                 const void* dirichlet, linden_product product, void* user,
                                 const char* options, int flags, linden_host** host) {
  return c::create("decomposition", decomposition, "host", host, [&] {
    const Decomposition& ranks = decomposition->decomposition;
    const Layout& layout = ranks.layout();
    c::Arrays arrays(comm_of(layout), executor_of(layout), flags & ~LINDEN_ON_DEVICE);
    const Indices given = arrays.indices("dirichlet", dirichlet, fixed);
    std::vector<LocalIndex> listed;
    comm_of(layout).together(
        [&] { listed = local_indices(given, 0, fixed, std::ssize(ranks.global_indices())); });
    const auto assembly = [&](int flag) { return flags & flag ? Assembly::complete : Assembly::partial; };
    return arrays.with_scalar([&]<class T>(T) {
      HostOptions<T> chosen{.solver = c::parse_options(comm_of(layout), options),
                            .rows = assembly(LINDEN_COMPLETE_ROWS),
                            .right_hand_side = assembly(LINDEN_COMPLETE_RHS),
                            .dirichlet = std::move(listed),
                            .device_vectors = (flags & LINDEN_ON_DEVICE) != 0,
                            .product = checked_product<T>(product, user)};
      return linden_host{decomposition->context, layout, HostSystem<T>(ranks, std::move(chosen))};
    });
  });
}

linden_status linden_host_set_pattern(linden_host* host, int64_t unknowns, int64_t entries,
                                      const void* offsets, const void* columns, int flags) {
  return c::with("host", host, [&] {
    const Communicator& comm = comm_of(host->layout);
    comm.together([&] {
      if (unknowns < 0 || unknowns >= std::numeric_limits<LocalIndex>::max())
        fail("there cannot be {} unknowns", unknowns);
    });
    c::Arrays arrays = host->arrays(flags);
    const Indices starts = arrays.indices("offsets", offsets, unknowns + 1);
    const Indices given = arrays.indices("columns", columns, entries);
    HostVector<Offset> own_offsets;
    std::vector<LocalIndex> own_columns;
    comm.together([&] {
      own_offsets = import_offsets(starts, static_cast<LocalIndex>(unknowns), given);
      own_columns = local_indices(given, 0, entries, unknowns);
    });
    std::visit([&](auto& system) { system.set_pattern(own_offsets, own_columns); }, host->any);
  });
}

linden_status linden_host_set_values(linden_host* host, int64_t entries, const void* values, int flags) {
  return c::with("host", host, [&] {
    c::Arrays arrays = host->arrays(flags);
    std::visit(
        [&]<class T>(HostSystem<T>& system) { system.set_values(arrays.values<T>(values, entries).values); },
        host->any);
  });
}

linden_status linden_host_solve(linden_host* host, int64_t unknowns, const void* b, void* x,
                                linden_result* result) {
  return solve_on_host(host, {"b", "x"}, unknowns, b, x, result,
                       [](auto& system, auto in, auto out) { return system.solve(in, out); });
}

linden_status linden_host_correct(linden_host* host, int64_t unknowns, const void* residual, void* correction,
                                  linden_result* result) {
  return solve_on_host(host, {"residual", "correction"}, unknowns, residual, correction, result,
                       [](auto& system, auto in, auto out) { return system.correct(in, out); });
}

void linden_host_destroy(linden_host* host) { delete host; }
