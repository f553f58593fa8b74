#pragma once

#include "wafer/product/plan.hpp"

namespace linden::wafer {

/// One simulated y = A x.
struct SpmvResult {
  std::vector<double> y;
  Cost first;   ///< From the start of the program, with the loading of the matrix.
  Cost repeat;  ///< A further product that finds the matrix loaded. x and y still cross the host link.
  std::int64_t peak_pe_bytes = 0;
  bool scaled = false;
};

/// Runs a plan that fits, with values that single precision can hold. `mode` matters only to the
/// fabric pipeline.
SpmvResult run_product(const Csr<double>& A, std::span<const double> x, const Machine& machine,
                       const Plan& plan, Mode mode);

/// The same for any values, which are scaled as needed. Throws InputError if y overflows a double.
SpmvResult multiply(const Csr<double>& A, std::span<const double> x, const Machine& machine, const Plan& plan,
                    Mode mode);

/// A x in double precision, with |A| |x|: the reference for the wafer's result.
class ReferenceSpmv {
 public:
  ReferenceSpmv(const Csr<double>& A, std::span<const double> x);

  const std::vector<double>& y() const { return y_; }
  /// The largest |y - A x| / (|A| |x|) of any row.
  double error(std::span<const double> y) const;

 private:
  std::vector<double> y_, size_;
};

}  // namespace linden::wafer
