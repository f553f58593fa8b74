#pragma once

#include "solve/driver/scaling/scaling.hpp"
#include "solve/driver/verdict/measurement.hpp"
#include "sparse/ghosted_csr.hpp"

namespace linden {

/// Measures true residuals field by field, on the host. A field is a set of unknowns that are coupled both
/// ways, and not only faintly, so its entries share a scale; no choice of units changes that. Loose rows,
/// such as constraints and boundary conditions, are pooled by their sizes. Every call but the accessors is
/// collective.
template <class T>
class FieldResidual {
 public:
  using W = Accumulator<T>;

  /// `scaling` may be null. With `iterates_scaled`, the method works on the system that it gives. Rows with
  /// different `labels`, if there are any, are in different fields.
  FieldResidual(const Matrix<T>& A, const MatrixProperties& properties,
                std::shared_ptr<const Scaling> scaling, bool iterates_scaled,
                const RowData<FieldLabel>& labels = {});

  LocalIndex count() const { return static_cast<LocalIndex>(pooled_.size()); }
  /// Whether the caller's own norm tells all that this does.
  bool is_redundant() const { return redundant_; }

  /// Sets r = b - A x; a null x is zero. `project` may then change r, before the fields are measured.
  Measurement measure(std::span<const T> b, const T* x, double unit, HostVector<W>& r,
                      const std::function<void(std::span<W>)>& project = {}) const;
  /// The open fields of r as the method sees them, over `norm`; zero in the others.
  HostVector<T> for_method(std::span<const W> r, const std::vector<bool>& open, Wide norm) const;
  /// Sets r to zero in all other fields.
  void keep_only(const std::vector<bool>& open, std::span<W> r) const;
  /// Of each field of a vector of unknowns, in the caller's units.
  std::vector<FieldSize> sizes(std::span<const W> x) const;

 private:
  void find_fields(const Matrix<T>& matrix, const MatrixProperties& properties,
                   const RowData<FieldLabel>& labels);
  void find_stiffnesses();
  double row_scale(LocalIndex i) const { return iterates_scaled_ ? scaling_->rows[i] : 1; }
  double column_scale(LocalIndex i) const { return scaling_ ? scaling_->columns[i] : 1; }

  GhostedCsr<T> A_;
  std::shared_ptr<const Scaling> scaling_;
  bool iterates_scaled_, redundant_ = false;
  HostVector<LocalIndex> field_;  ///< Of the owned rows, and then of the ghosts.
  std::vector<bool> pooled_;      ///< For each field.
  /// For each field √n / 1'A1 over its n rows, if the matrix is definite and the field does not float; else
  /// zero.
  std::vector<double> level_gains_;
  HostVector<double> row_sizes_;  ///< With the columns scaled.
};

}  // namespace linden
