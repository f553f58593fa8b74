#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sparse/csr.hpp"
#include "sparse/operator.hpp"

namespace linden::race {

struct NamedSpmv {
  std::string name;
  std::unique_ptr<Operator<double>> product;
};

/// cuSPARSE's CSR product with 32-bit indices, in each of its algorithms, on the layout's stream.
/// The library is too large to ship, so it is loaded from `library`, or else from where CUDA puts it.
std::vector<NamedSpmv> cusparse_spmvs(const Layout& layout, const Csr<double>& A, const std::string& library);

}  // namespace linden::race
