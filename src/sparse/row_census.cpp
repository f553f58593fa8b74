#include "sparse/row_census.hpp"

#include <algorithm>
#include <limits>

#include "comm/communicator.hpp"
#include "comm/where.hpp"
#include "linden/context.hpp"

namespace linden {
namespace {

GlobalIndex rows_per_band(GlobalIndex rows, int ranks) {
  constexpr GlobalIndex bands_per_rank = 256;
  // As in Layout::even, cuts at multiples of 12 keep the unknowns of a mesh node on one rank.
  const GlobalIndex share = rows / ranks, unit = share >= 120 ? 12 : 1;
  return (share / (bands_per_rank * unit) + 1) * unit;
}

}  // namespace

RowCensus::RowCensus(const Context& context, GlobalIndex rows)
    : context_(context),
      rows_(rows),
      band_(rows_per_band(rows, context.ranks())),
      counts_((rows + band_ - 1) / band_) {}

Layout RowCensus::balance() && {
  const Communicator& comm = comm_of(context_);
  comm.all_reduce(std::span(counts_), Combine::sum);
  // A row costs about as much as one of its entries, so runs of empty rows are shared too.
  std::vector<double> before{0};
  for (const Offset count : counts_) before.push_back(before.back() + static_cast<double>(count + band_));
  const auto start = [&](int rank) {
    if (rank == comm.size()) return rows_;
    const double goal = before.back() * rank / comm.size();
    auto cut = std::lower_bound(before.begin(), before.end(), goal);
    if (cut != before.begin() && goal - cut[-1] < *cut - goal) --cut;
    return std::min(rows_, (cut - before.begin()) * band_);
  };
  const GlobalIndex owned = start(comm.rank() + 1) - start(comm.rank());
  if (comm.any(owned >= std::numeric_limits<LocalIndex>::max())) return Layout::even(context_, rows_);
  return {context_, static_cast<LocalIndex>(owned)};
}

}  // namespace linden
