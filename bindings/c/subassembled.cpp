#include "linden/subassembled.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "c/arrays.hpp"

using namespace linden;

struct linden_decomposition : c::Handle {
  Decomposition decomposition;
};

struct linden_subassembled : c::Handle {
  c::AnyScalar<SubassembledSystem> any;
};

namespace {

template <class T>
std::function<void(std::span<const T>, std::span<T>)> checked_product(linden_product product, void* user) {
  if (!product) return {};
  return [=](std::span<const T> x, std::span<T> y) {
    if (const int status = product(user, x.data(), y.data())) c::refuse("product returned {}", status);
  };
}

/// Calls `solve(system, in, out)` with the vectors called `names`.
template <class Solve>
linden_status solve_subassembled(linden_subassembled* system, std::pair<const char*, const char*> names,
                                 std::int64_t unknowns, const void* in, void* out, linden_result* result,
                                 const Solve& solve) {
  if (result) *result = {};
  const auto typed = [&]<class T>(SubassembledSystem<T>& one) {
    const auto input = c::checked_span<const T>(system->layout, names.first, in, unknowns);
    const auto output = c::checked_span<T>(system->layout, names.second, out, unknowns);
    return c::report(solve(one, input, output), result);
  };
  return c::with("system", system, [&] { return std::visit(typed, system->any); });
}

linden_decomposition handle_of(const Decomposition& decomposition, const linden_context& context) {
  return {{decomposition.layout(), context.threads}, decomposition};
}

}  // namespace

linden_status linden_decomposition_from_labels(const linden_context* context, int64_t unknowns,
                                               const int* owners, const int64_t* labels,
                                               linden_decomposition** decomposition) {
  return c::create("context", context, "decomposition", decomposition, [&] {
    const auto own_owners = c::checked_span<const int>(context->layout, "owners", owners, unknowns);
    const auto own_labels = c::checked_span<const int64_t>(context->layout, "labels", labels, unknowns);
    return handle_of(Decomposition::labelled(context->context, own_owners, own_labels), *context);
  });
}

linden_status linden_decomposition_from_neighbours(const linden_context* context, int64_t unknowns,
                                                   const int* owners, int neighbours, const int* ranks,
                                                   const int* counts, const void* shared, int flags,
                                                   linden_decomposition** decomposition) {
  return c::create("context", context, "decomposition", decomposition, [&] {
    c::FlaggedArrays arrays(context->layout, flags);
    const std::span<const int> own_owners = arrays.on_host<int>("owners", owners, unknowns);
    const std::span<const int> others = arrays.on_host<int>("ranks", ranks, neighbours);
    const std::span<const int> lengths = arrays.on_host<int>("counts", counts, neighbours);
    context->layout.together([&] {
      if (std::ranges::any_of(lengths, [](int length) { return length < 0; }))
        c::refuse("counts has a negative element");
    });
    const Offset total = std::accumulate(lengths.begin(), lengths.end(), Offset{0});
    const std::vector<LocalIndex> all = arrays.indices_below<LocalIndex>(unknowns, "shared", shared, total);
    std::vector<Neighbour> lists;
    auto next = all.begin();
    for (int n = 0; n < neighbours; ++n) {
      lists.push_back({others[n], {next, next + lengths[n]}});
      next += lengths[n];
    }
    return handle_of(Decomposition(context->context, own_owners, lists), *context);
  });
}

void linden_decomposition_destroy(linden_decomposition* decomposition) { delete decomposition; }

linden_status linden_subassembled_create(const linden_decomposition* decomposition, int64_t fixed,
                                         const void* dirichlet, linden_product product, void* user,
                                         const char* options, int flags, linden_subassembled** system) {
  return c::create("decomposition", decomposition, "system", system, [&] {
    const Layout& layout = decomposition->layout;
    const std::int64_t unknowns = std::ssize(decomposition->decomposition.global_indices());
    c::FlaggedArrays arrays(layout, flags & ~LINDEN_ON_DEVICE);
    const auto assembly = [&](int flag) { return flags & flag ? Assembly::complete : Assembly::partial; };
    return c::with_scalar(arrays.scalar(), [&]<class T>(T) {
      SubassembledOptions<T> chosen{
          .solver = c::parse_options(layout, options),
          .rows = assembly(LINDEN_COMPLETE_ROWS),
          .right_hand_side = assembly(LINDEN_COMPLETE_RHS),
          .dirichlet = arrays.indices_below<LocalIndex>(unknowns, "dirichlet", dirichlet, fixed),
          .device_vectors = (flags & LINDEN_ON_DEVICE) != 0,
          .product = checked_product<T>(product, user)};
      return linden_subassembled{{layout, decomposition->threads},
                                 SubassembledSystem<T>(decomposition->decomposition, std::move(chosen))};
    });
  });
}

linden_status linden_subassembled_set_pattern(linden_subassembled* system, int64_t unknowns, int64_t entries,
                                              const void* offsets, const void* columns, int flags) {
  return c::with("system", system, [&] {
    const LocalIndex rows = bindings::checked_share(system->layout, "unknowns", unknowns);
    c::FlaggedArrays arrays(system->layout, flags);
    const auto own_columns = arrays.indices_below<LocalIndex>(rows, "columns", columns, entries);
    const auto own_offsets = arrays.indices_below<Offset>(entries + 1, "offsets", offsets, rows + Offset{1});
    std::visit([&](auto& one) { one.set_pattern(own_offsets, own_columns); }, system->any);
  });
}

linden_status linden_subassembled_set_values(linden_subassembled* system, int64_t entries, const void* values,
                                             int flags) {
  return c::with("system", system, [&] {
    c::FlaggedArrays arrays(system->layout, flags);
    std::visit(
        [&]<class T>(SubassembledSystem<T>& one) { one.set_values(arrays.values<T>(values, entries)); },
        system->any);
  });
}

linden_status linden_subassembled_solve(linden_subassembled* system, int64_t unknowns, const void* b, void* x,
                                        linden_result* result) {
  return solve_subassembled(system, {"b", "x"}, unknowns, b, x, result,
                            [](auto& one, auto in, auto out) { return one.solve(in, out); });
}

linden_status linden_subassembled_correct(linden_subassembled* system, int64_t unknowns, const void* residual,
                                          void* correction, linden_result* result) {
  return solve_subassembled(system, {"residual", "correction"}, unknowns, residual, correction, result,
                            [](auto& one, auto in, auto out) { return one.correct(in, out); });
}

void linden_subassembled_destroy(linden_subassembled* system) { delete system; }
