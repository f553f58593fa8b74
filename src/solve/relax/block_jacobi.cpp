#include "comm/where.hpp"
#include "core/parallel.hpp"
#include "dense/small.hpp"
#include "solve/config/registry.hpp"
#include "solve/relax/diagonal.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

constexpr int largest_block = 64;

struct BlockJacobiOptions {
  int size = 0;
  int merge_up_to = 0;
  void describe(OptionReader& v) {
    v("size", size, {0, largest_block},
      "Rows in a block; with 0, a block is a node's unknowns, or consecutive rows with the same pattern");
    v("merge_up_to", merge_up_to, {0, largest_block},
      "If not 0, neighbouring blocks are merged, and large ones cut, to at most this many rows");
  }
};

template <class T>
bool same_columns(const Csr<T>& A, LocalIndex i, LocalIndex j) {
  const LocalIndex* columns = A.indices().data();
  return std::equal(columns + A.begin(i), columns + A.end(i), columns + A.begin(j), columns + A.end(j));
}

/// Each block's first row, then the number of rows. A block never spans two ranks.
template <class T>
HostVector<LocalIndex> find_blocks(const MatrixData<T>& A, int size, int longest) {
  HostVector<char> continues(A.owned.rows());
  for_each_row(A.owned.offsets(), [&](LocalIndex row) {
    continues[row] =
        row > 0 && (size > 0 ? (A.layout.first() + row) % size != 0
                             : same_columns(A.owned, row - 1, row) && same_columns(A.ghost, row - 1, row));
  });
  HostVector<LocalIndex> starts;
  for (LocalIndex row = 0; row < A.owned.rows(); ++row) {
    if (!continues[row] || row - starts.back() == longest) starts.push_back(row);
  }
  starts.push_back(A.owned.rows());
  return starts;
}

HostVector<LocalIndex> merged(const HostVector<LocalIndex>& starts, int longest) {
  HostVector<LocalIndex> kept{0};
  for (std::size_t k = 1; k < starts.size(); ++k) {
    if (k + 1 == starts.size() || starts[k + 1] - kept.back() > longest) kept.push_back(starts[k]);
  }
  return kept;
}

/// Writes the inverse of one block, row after row. Fails if it has none.
template <class T>
bool invert_block(const Csr<T>& A, LocalIndex first, int size, SmallSystem<Accumulator<T>>& block,
                  T* inverse) {
  block.reset(size, size);
  for (int i = 0; i < size; ++i) {
    block.b(i, i) = 1;
    for (Offset k = A.lower_bound(first + i, first); k < A.end(first + i) && A.index(k) < first + size; ++k)
      block.a(i, A.index(k) - first) = A.value(k);
  }
  if (!block.solve(4 * size * epsilon<T>)) return false;
  for (int k = 0; k < size * size; ++k) inverse[k] = T(block.b(k / size, k % size));
  return std::all_of(inverse, inverse + size * size, is_finite<T>);
}

/// The inverse of the block diagonal. A singular block is treated as Jacobi would treat its rows.
template <class T>
Csr<T> invert_blocks(const Matrix<T>& matrix, std::span<const LocalIndex> starts) {
  const Csr<T>& A = data_of(matrix).owned;
  const auto blocks = static_cast<LocalIndex>(starts.size() - 1);
  Pattern pattern{A.rows(), HostVector<Offset>(A.rows() + 1), {}};
  parallel_for(blocks, [&](LocalIndex block) {
    const LocalIndex size = starts[block + 1] - starts[block];
    std::fill_n(pattern.offsets.data() + starts[block] + 1, size, size);
  });
  HostVector<T> values(accumulate_offsets(pattern.offsets));
  pattern.indices.resize(values.size());
  const HostVector<T> fallback = inverse_diagonal(matrix);
  for_each_range(split_rows(pattern.offsets), [&](int /*part*/, LocalIndex begin, LocalIndex end) {
    SmallSystem<Accumulator<T>> work;
    for (auto first = std::lower_bound(starts.begin(), starts.end(), begin); *first < end; ++first) {
      const int size = first[1] - *first;
      const Offset at = pattern.offsets[*first];
      const bool inverted = invert_block(A, *first, size, work, &values[at]);
      for (int k = 0; k < size * size; ++k) {
        pattern.indices[at + k] = *first + k % size;
        if (!inverted) values[at + k] = k / size == k % size ? fallback[*first + k % size] : T(0);
      }
    }
  });
  return {std::move(pattern), std::move(values)};
}

/// Multiplies by the inverses of the diagonal blocks, held as a matrix in a fast format.
template <class T>
class BlockJacobi final : public Preconditioner<T> {
 public:
  explicit BlockJacobi(const BlockJacobiOptions& options) : options_(options) {}

  Traits traits() const override {
    Traits traits = built_in_traits(/*symmetric=*/true);
    traits.depends_on_numbering = true;
    return traits;
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override { inverse_->apply(r, z); }
  void apply_dot(const Vector<T>& r, Vector<T>& z, Reduction<T>& rz) const override {
    inverse_->apply_dot(r, z, rz);
  }

 private:
  void build(const LinearSystem<T>& system, Reuse /*reuse*/) override {
    const int size = options_.size > 0 ? options_.size : system.block_size();
    const int most = options_.merge_up_to;
    auto starts = find_blocks(data_of(system.matrix()), size, most > 0 ? most : largest_block);
    if (most > 0) starts = merged(starts, most);
    inverse_.emplace(local_matrix(executor_of(system.layout()), invert_blocks(system.matrix(), starts)),
                     storage_of(system));
  }

  BlockJacobiOptions options_;
  std::optional<MatrixOperator<T>> inverse_;
};

}  // namespace

namespace kinds {
extern const PreconditionerKind block_jacobi = PreconditionerKind::of<BlockJacobi, BlockJacobiOptions>(
    "block_jacobi", "The inverses of small blocks on the diagonal");
}

}  // namespace linden
