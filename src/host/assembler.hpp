#pragma once

#include <array>
#include <optional>

#include "host/dirichlet.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::host {

/// Works out once where each of a host code's entries belongs, and then turns any number of sets of
/// values into matrices that share one pattern. Every call is collective.
template <class T>
class Assembler {
 public:
  Assembler(const Decomposition& decomposition, const FixedUnknowns& fixed, Assembly assembly,
            std::span<const Offset> offsets, std::span<const LocalIndex> columns);

  /// The entries in Dirichlet columns are kept back for `lift`. A refusal changes nothing.
  Matrix<T> assemble(std::span<const T> values);
  /// b -= A x, over the Dirichlet columns alone.
  void lift(const Vector<T>& x, Vector<T>& b);

 private:
  struct Key {
    GlobalIndex row, column;
  };
  enum class Row : char {
    straight,   ///< The host's row is the owned block's, entry for entry.
    scattered,  ///< Its entries go where `places_` says.
    fixed,
  };
  /// Where another rank's entry goes: a position in the owned block, or ~ one in the ghost block.
  struct Arrival {
    Offset from, to;
  };
  struct Block {
    std::shared_ptr<const Pattern> pattern;
    /// Two take turns, as the solver holds one; fresh memory would cost more than the copy.
    std::array<std::shared_ptr<HostVector<T>>, 2> buffers;
    HostVector<Offset> lifted;  ///< The entries of free rows in Dirichlet columns.
    SparseRows<T> coupling;

    std::shared_ptr<HostVector<T>> spare_buffer();
  };

  const DecompositionData& ranks() const { return data_of(decomposition_); }
  std::span<const T> host_row(std::span<const T> values, LocalIndex place) const;
  HostVector<Key> swap_keys(std::span<const LocalIndex> columns);
  void build_pattern(std::span<const LocalIndex> columns, std::span<const Key> arriving);
  LocalIndex place_in_row(LocalIndex row, GlobalIndex column) const;
  void plan_rows(std::span<const LocalIndex> columns);
  void plan_arrivals(std::span<const Key> arriving);
  void plan_lifting();

  std::unique_ptr<InFlight> swap_values(std::span<const T> values);
  bool fill_rows(std::span<const T> values, T* owned, T* ghost) const;
  [[noreturn]] void refuse(std::span<const T> values) const;

  Decomposition decomposition_;
  Assembly assembly_;
  HostVector<Offset> offsets_;
  HostVector<Row> kinds_;
  HostVector<Offset> first_place_;  ///< For each row, where its part of `places_` starts.
  HostVector<LocalIndex> places_;   ///< From the row's start in the owned block, or ~ in the ghost block.
  HostVector<T> outgoing_, incoming_;
  std::vector<Message> sends_, receives_;
  HostVector<Arrival> arrivals_;
  Block owned_, ghost_;
  std::shared_ptr<const Halo> halo_;
  std::optional<Exchange<T>> exchange_;
};

}  // namespace linden::host
