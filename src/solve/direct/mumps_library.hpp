#pragma once

// MUMPS's distributed interface, with its errors as Linden's. A build without MUMPS has no_mumps.cpp.

#include <memory>
#include <span>
#include <string>

#include "comm/communicator.hpp"
#include "linden/layout.hpp"

namespace linden::direct {

/// This rank's entries, counted from one. Of a symmetric matrix, those of one triangle.
struct MumpsPattern {
  bool symmetric = false;
  HostVector<LocalIndex> rows, columns;

  bool operator==(const MumpsPattern&) const = default;
};

/// One pattern and its factors, in `double` or its complex type. Every call is collective, destruction
/// included, and throws on all ranks or on none.
template <class W>
class MumpsInstance {
 public:
  virtual ~MumpsInstance() = default;

  /// `values` are in the order of the pattern, which the first call analyses.
  virtual void factor(HostVector<W> values) = 0;
  /// Overwrites this rank's rows of the right-hand sides, column after column, with those of the solutions.
  virtual void solve(std::span<W> b, int columns) = 0;

  virtual const MumpsPattern& pattern() const = 0;
  virtual std::string summary() const = 0;
};

/// Why this rank cannot use MUMPS, as a clause; empty if it can. The first call loads it.
std::string mumps_obstacle();

/// Every rank must have found no obstacle. Collective.
template <class W>
std::unique_ptr<MumpsInstance<W>> start_mumps(const Layout& layout, MumpsPattern pattern);

}  // namespace linden::direct
