#include "fem/assembly/dirichlet_rows.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "fem/kernels/dirichlet.hpp"

namespace linden {

std::vector<LocalIndex> owned_boundary_nodes(const Mesh& mesh, std::span<const int> boundaries) {
  std::vector<LocalIndex> all;
  for (const int boundary : boundaries) {
    std::vector<LocalIndex> both;
    std::ranges::set_union(all, mesh.boundary_nodes(boundary), std::back_inserter(both));
    all = std::move(both);
  }
  return all;
}

DirichletRows::DirichletRows(std::shared_ptr<const Halo> halo, const Pattern& owned, const Pattern& ghost,
                             std::vector<LocalIndex> nodes)
    : halo_(std::move(halo)),
      count_(static_cast<LocalIndex>(nodes.size())),
      rows_(std::move(nodes)),
      diagonal_(count_) {
  enum Kind : std::uint8_t { free, fixed, beside_fixed };
  const LocalIndex rows = owned.rows();
  HostVector<Kind> kinds(halo_->extent(), free);
  for (const LocalIndex row : rows_) kinds[row] = fixed;
  halo_->scatter_forward(kinds);

  const auto for_each_entry = [&](LocalIndex row, const auto& body) {
    for (Offset k = owned.offsets[row]; k < owned.offsets[row + 1]; ++k) body(k, owned.indices[k]);
    for (Offset k = ghost.offsets[row]; k < ghost.offsets[row + 1]; ++k) body(k, rows + ghost.indices[k]);
  };
  // The pattern is symmetric, so the columns of the Dirichlet rows are the rows with Dirichlet columns.
  for (const LocalIndex row : rows_) {
    for_each_entry(row, [&](Offset /*position*/, LocalIndex column) {
      if (kinds[column] == free) kinds[column] = beside_fixed;
    });
  }
  for (LocalIndex row = 0; row < rows; ++row) {
    if (kinds[row] == beside_fixed || (kinds[row] == free && ghost.offsets[row + 1] > ghost.offsets[row]))
      rows_.push_back(row);
  }
  const auto for_each_eliminated = [&](LocalIndex row, const auto& body) {
    for_each_entry(row, [&](Offset position, LocalIndex column) {
      if (kinds[row] == fixed || kinds[column] == fixed) body(Entry{position, column, 0});
    });
  };
  offsets_.resize(rows_.size() + 1);
  parallel_for(std::ssize(rows_),
               [&](Offset i) { for_each_eliminated(rows_[i], [&](Entry) { ++offsets_[i + 1]; }); });
  entries_.resize(accumulate_offsets(offsets_));
  for_each_row(offsets_, [&](LocalIndex i) {
    Entry* next = entries_of(i).data();
    for_each_eliminated(rows_[i], [&](Entry entry) { *next++ = entry; });
  });

  const Executor& executor = executor_of(halo_->layout());
  given_ = filled(halo_->extent(), 0.0);
  device_rows_ = upload(executor, rows_);
  loads_ = Array<double>(executor, count_);
}

void DirichletRows::eliminate(double* owned_values, double* ghost_values) {
  const LocalIndex owned = halo_->layout().owned();
  for_each_row(offsets_, [&](LocalIndex i) {
    double largest = 0;
    double* diagonal = nullptr;
    for (Entry& entry : entries_of(i)) {
      double& value = (entry.column < owned ? owned_values : ghost_values)[entry.position];
      entry.value = std::exchange(value, 0.0);
      largest = std::max(largest, std::abs(entry.value));
      if (entry.column == rows_[i]) diagonal = &value;
    }
    if (!diagonal) return;
    diagonal_[i] = largest > 0 ? largest : 1;
    *diagonal = diagonal_[i];
  });
}

void DirichletRows::impose(std::span<const double> values, double* b) {
  const Layout& layout = halo_->layout();
  comm_of(layout).together([&] {
    if (values.size() != nodes().size())
      fail("{} Dirichlet values were given for {} nodes", values.size(), count_);
  });
  for (LocalIndex i = 0; i < count_; ++i) given_[rows_[i]] = values[i];
  halo_->scatter_forward(given_);
  HostVector<double> changes(rows_.size());
  for_each_row(offsets_, [&](LocalIndex i) {
    double change = 0;
    if (i < count_) {
      change = diagonal_[i] * values[i];
    } else {
      for (const Entry& entry : entries_of(i)) change -= entry.value * given_[entry.column];
    }
    changes[i] = change;
  });
  const Array<const double> sent = upload(executor_of(layout), std::move(changes));
  executor_of(layout).map(
      static_cast<LocalIndex>(rows_.size()),
      kernels::ImposeDirichlet{device_rows_.data(), sent.data(), b, loads_.data(), count_});
}

std::vector<double> DirichletRows::residuals(std::span<const double> u) const {
  const HostVector<double> loads = download(executor_of(halo_->layout()), loads_.data(), loads_.size());
  std::vector<double> result(count_);
  for (LocalIndex i = 0; i < count_; ++i) {
    for (Offset k = offsets_[i]; k < offsets_[i + 1]; ++k)
      result[i] += entries_[k].value * u[entries_[k].column];
    result[i] -= loads[i];
  }
  return result;
}

}  // namespace linden
