#include "fem/assembly/fixed_rows.hpp"

#include <cmath>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "kernels/fixing.hpp"

namespace linden {

FixedRows::FixedRows(std::shared_ptr<const Halo> halo, const Pattern& owned, const Pattern& ghost,
                     std::vector<LocalIndex> nodes)
    : halo_(std::move(halo)),
      fixed_(static_cast<LocalIndex>(nodes.size())),
      rows_(std::move(nodes)),
      diagonal_(fixed_) {
  enum Kind : std::uint8_t { free, fixed, beside_fixed };
  const LocalIndex rows = owned.rows();
  HostVector<Kind> kinds(halo_->extent(), free);
  for (const LocalIndex row : rows_) kinds[row] = fixed;
  halo_->spread(kinds);

  const auto for_each_entry = [&](LocalIndex row, const auto& body) {
    for (Offset k = owned.offsets[row]; k < owned.offsets[row + 1]; ++k) body(k, owned.indices[k]);
    for (Offset k = ghost.offsets[row]; k < ghost.offsets[row + 1]; ++k) body(k, rows + ghost.indices[k]);
  };
  // The pattern is symmetric, so the fixed rows name the owned rows that have their columns.
  for (const LocalIndex row : rows_) {
    for_each_entry(row, [&](Offset /*position*/, LocalIndex column) {
      if (kinds[column] == free) kinds[column] = beside_fixed;
    });
  }
  for (LocalIndex row = 0; row < rows; ++row) {
    if (kinds[row] == beside_fixed || (kinds[row] == free && ghost.offsets[row + 1] > ghost.offsets[row]))
      rows_.push_back(row);
  }
  const auto for_each_taken = [&](LocalIndex row, const auto& body) {
    for_each_entry(row, [&](Offset position, LocalIndex column) {
      if (kinds[row] == fixed || kinds[column] == fixed) body(Entry{position, column, 0});
    });
  };
  offsets_.resize(rows_.size() + 1);
  parallel_for(std::ssize(rows_),
               [&](Offset i) { for_each_taken(rows_[i], [&](Entry) { ++offsets_[i + 1]; }); });
  entries_.resize(accumulate_offsets(offsets_));
  for_each_row(offsets_, [&](LocalIndex i) {
    Entry* next = entries_of(i).data();
    for_each_taken(rows_[i], [&](Entry entry) { *next++ = entry; });
  });

  const Executor& executor = executor_of(halo_->layout());
  given_ = filled(halo_->extent(), 0.0);
  device_rows_ = upload(executor, rows_);
  loads_ = Array<double>(executor, fixed_);
}

void FixedRows::take_out(double* owned_values, double* ghost_values) {
  const LocalIndex owned = halo_->layout().owned();
  for_each_row(offsets_, [&](LocalIndex i) {
    double largest = 0, *diagonal = nullptr;
    for (Entry& entry : entries_of(i)) {
      double& value = (entry.column < owned ? owned_values : ghost_values)[entry.position];
      entry.value = std::exchange(value, 0.0);
      largest = std::max(largest, std::abs(entry.value));
      if (entry.column == rows_[i]) diagonal = &value;
    }
    if (diagonal) *diagonal = diagonal_[i] = largest > 0 ? largest : 1;
  });
}

void FixedRows::impose(std::span<const double> values, double* b) {
  const Layout& layout = halo_->layout();
  comm_of(layout).together([&] {
    if (values.size() != nodes().size())
      fail("{} fixed values were given for {} fixed nodes", values.size(), fixed_);
  });
  for (LocalIndex i = 0; i < fixed_; ++i) given_[rows_[i]] = values[i];
  halo_->spread(given_);
  HostVector<double> changes(rows_.size());
  for_each_row(offsets_, [&](LocalIndex i) {
    double change = 0;
    if (i < fixed_) {
      change = diagonal_[i] * values[i];
    } else {
      for (const Entry& entry : entries_of(i)) change -= entry.value * given_[entry.column];
    }
    changes[i] = change;
  });
  const Array<const double> sent = upload(executor_of(layout), std::move(changes));
  executor_of(layout).map(static_cast<LocalIndex>(rows_.size()),
                          kernels::ImposeValues{device_rows_.data(), sent.data(), b, loads_.data(), fixed_});
}

std::vector<double> FixedRows::residuals(std::span<const double> u) const {
  const HostVector<double> loads = download(executor_of(halo_->layout()), loads_.data(), loads_.size());
  std::vector<double> result(fixed_);
  for (LocalIndex i = 0; i < fixed_; ++i) {
    for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k)
      result[i] += entries_[k].value * u[entries_[k].column];
    result[i] -= loads[i];
  }
  return result;
}

}  // namespace linden
