#include "solve/block/diagonal_block.hpp"

#include "core/fail.hpp"
#include "solve/interface/system_map.hpp"

namespace linden {

template <class T>
LinearSystem<T> DiagonalBlock<T>::restrict_to(const LinearSystem<T>& whole, const IndexSet& rows) {
  rows_.emplace(whole.layout(), rows);
  local_rows_ = upload(executor_of(whole.layout()), HostVector<LocalIndex>(rows_->sources()));
  return mapped(whole.has_matrix() ? with_matrix(whole, whole.matrix()) : whole,
                {.rows = *rows_, .to = layout(), .zeros = Zeros::drop});
}

template <class T>
void DiagonalBlock<T>::setup(const LinearSystem<T>& part, Reuse reuse) {
  const std::optional<Matrix<T>> earlier = std::exchange(matrix_, std::nullopt);
  if (part.has_matrix()) matrix_ = part.matrix();
  // Stored zeros were dropped, so new values can change a block's pattern.
  const bool keep = reuse == Reuse::pattern && earlier && matrix_ && same_pattern(*matrix_, *earlier);
  try {
    M_->setup(part, keep ? Reuse::pattern : Reuse::nothing);
  } catch (const Breakdown& error) {
    fail<Breakdown>("in {}, counting only its rows: {}", name_, error.what());
  }
}

template <class T>
Traits DiagonalBlock<T>::traits() const {
  Traits traits = M_->traits();
  traits.exact = false;
  // Runs of the block's rows are not runs of the system's.
  if (std::exchange(traits.block_size, 0) > 1) traits.depends_on_numbering = true;
  return traits;
}

template <class T>
Vector<T>& DiagonalBlock<T>::gather(const Vector<T>& r) const {
  Vector<T>& part = r_.shaped(layout(), r.columns());
  for (int j = 0; j < r.columns(); ++j)
    map(layout(),
        kernels::Gather<T>{.from = local_rows_.data(), .x = column_data(r, j), .y = column_data(part, j)});
  return part;
}

template <class T>
Vector<T>& DiagonalBlock<T>::solve(const Vector<T>& r_part) const {
  Vector<T>& z_part = z_.like(r_part);
  M_->apply(r_part, z_part);
  return z_part;
}

template <class T>
void DiagonalBlock<T>::scatter(const Vector<T>& z_part, Vector<T>& z) const {
  for (int j = 0; j < z.columns(); ++j)
    map(layout(),
        kernels::Scatter<T>{.to = local_rows_.data(), .x = column_data(z_part, j), .y = column_data(z, j)});
}

#define INSTANTIATE(T) template class DiagonalBlock<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
