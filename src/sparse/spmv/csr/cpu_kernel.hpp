#pragma once

// CSR on the CPU. Threads share the entries equally, even those of one long row.

#include "sparse/spmv/cpu/kernels.hpp"

namespace linden::kernels {

/// A part starts at an entry, which may lie within a long row.
struct CsrCut {
  LocalIndex row;
  Offset entry;
};

template <class T>
struct CsrSpmv {
  CsrView<T> A;
  const CsrCut* cuts;
  Operands<T> v;

  template <class Level>
  void run(const Launch& launch) const;
};

}  // namespace linden::kernels
