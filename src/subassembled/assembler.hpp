#pragma once

#include <array>
#include <optional>

#include "sparse/matrix_data.hpp"
#include "subassembled/dirichlet.hpp"

namespace linden::subassembled {

/// Works out once where each of an application's entries belongs, and then turns any number of sets of
/// values into matrices that share one pattern. Every call is collective.
template <class T>
class SubdomainAssembler {
 public:
  SubdomainAssembler(const Decomposition& decomposition, const DirichletUnknowns& fixed, Assembly assembly,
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
    contiguous,  ///< The caller's row is the owned block's, entry for entry.
    scattered,   ///< Its entries go where `positions_` says.
    fixed,
  };
  /// Where another rank's entry goes: a position in the owned block, or ~ one in the ghost block.
  struct Arrival {
    Offset from, to;
  };
  struct Block {
    std::shared_ptr<const Pattern> pattern;
    /// Double buffering: the solver holds one, and first touch of fresh memory would cost more than the copy.
    std::array<std::shared_ptr<HostVector<T>>, 2> buffers;
    HostVector<Offset> lifted;  ///< The entries of free rows in Dirichlet columns.
    SparseRows<T> coupling;

    std::shared_ptr<HostVector<T>> spare_buffer();
  };

  const DecompositionData& decomposition() const { return data_of(decomposition_); }
  /// `row` is in the halo's numbering: owned rows, then ghosts.
  std::span<const T> given_row(std::span<const T> values, LocalIndex row) const;
  HostVector<Key> exchange_keys(std::span<const LocalIndex> columns);
  void build_pattern(std::span<const LocalIndex> columns, std::span<const Key> arriving);
  /// As in `positions_`.
  LocalIndex position_in_row(LocalIndex row, GlobalIndex column) const;
  void plan_rows(std::span<const LocalIndex> columns);
  void plan_arrivals(std::span<const Key> arriving);
  void plan_lifting();

  std::unique_ptr<InFlight> exchange_values(std::span<const T> values);
  bool fill_rows(std::span<const T> values, T* owned, T* ghost) const;
  [[noreturn]] void refuse(std::span<const T> values) const;

  Decomposition decomposition_;
  Assembly assembly_;
  HostVector<Offset> offsets_;
  HostVector<Row> kinds_;
  HostVector<Offset> first_position_;  ///< For each row, where its part of `positions_` starts.
  HostVector<LocalIndex> positions_;   ///< From the row's start in the owned block, or ~ in the ghost block.
  HostVector<T> outgoing_, incoming_;
  std::vector<Message> sends_, receives_;
  HostVector<Arrival> arrivals_;
  Block owned_, ghost_;
  std::shared_ptr<const Halo> halo_;
  std::optional<Exchange<T>> exchange_;
};

}  // namespace linden::subassembled
