// The functions linden_host_*, which are other names for linden_subassembled_*.

#include <linden.h>

namespace {

linden_subassembled* system_of(linden_host* host) { return reinterpret_cast<linden_subassembled*>(host); }

}  // namespace

linden_status linden_host_create(const linden_decomposition* decomposition, int64_t fixed,
                                 const void* dirichlet, linden_product product, void* user,
                                 const char* options, int flags, linden_host** host) {
  linden_subassembled* system = nullptr;
  const linden_status status = linden_subassembled_create(decomposition, fixed, dirichlet, product, user,
                                                          options, flags, host ? &system : nullptr);
  if (host) *host = reinterpret_cast<linden_host*>(system);
  return status;
}

linden_status linden_host_set_pattern(linden_host* host, int64_t unknowns, int64_t entries,
                                      const void* offsets, const void* columns, int flags) {
  return linden_subassembled_set_pattern(system_of(host), unknowns, entries, offsets, columns, flags);
}

linden_status linden_host_set_values(linden_host* host, int64_t entries, const void* values, int flags) {
  return linden_subassembled_set_values(system_of(host), entries, values, flags);
}

linden_status linden_host_solve(linden_host* host, int64_t unknowns, const void* b, void* x,
                                linden_result* result) {
  return linden_subassembled_solve(system_of(host), unknowns, b, x, result);
}

linden_status linden_host_correct(linden_host* host, int64_t unknowns, const void* residual, void* correction,
                                  linden_result* result) {
  return linden_subassembled_correct(system_of(host), unknowns, residual, correction, result);
}

void linden_host_destroy(linden_host* host) { linden_subassembled_destroy(system_of(host)); }
