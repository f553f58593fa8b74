#include "solve/problem.hpp"

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"
#include "kernels/verdict.hpp"
#include "solve/near_null_space.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/ordering.hpp"

namespace linden {
namespace {

template <class T>
Matrix<T> square(std::string_view what, const Matrix<T>& A) {
  if (A.rows() != A.columns())
    fail("{} has {} rows and {} columns; it must be square", what, A.rows(), A.columns());
  return A;
}

}  // namespace

template <class T>
Problem<T>::Problem(const Matrix<T>& A, const SolverHints<T>& hints, const SolverOptions& options,
                    const Problem* earlier)
    : given_(square("the matrix", A)),
      free_(hints.product ? std::make_shared<const MatrixFree<T>>(hints.product) : nullptr),
      profile_(linden::profile(A)),
      judge_(free_ ? Judge<T>(layout(), free_) : Judge<T>(A, profile_)) {
  NearNullSpace<T> modes = near_null_space(layout(), hints);
  const Json* named_size = options.preconditioner.find("block_size");
  const int known =
      named_size && named_size->integer() > 0 ? static_cast<int>(named_size->integer()) : modes.block_size;
  const int block_size = modes.block_size = agree_on_block_size(A, profile_, known);
  in_blocks_ = block_size > 1;

  const Pattern& pattern = *data_of(A).owned.pattern();
  if (earlier) {
    numbering_ = earlier->numbering_, order_ = earlier->order_, place_ = earlier->place_;
  } else if (options.storage.reorder && !free_ && !depends_on_numbering(options.preconditioner) &&
             comm_of(layout()).any(needs_locality_order(pattern, sizeof(T)))) {
    HostVector<LocalIndex> order = locality_order(pattern, block_size), place = invert(order);
    numbering_ = std::make_shared<const Numbering>(Numbering{std::move(order), std::move(place), block_size});
    order_ = share<LocalIndex>(executor_of(layout()), numbering_->order, numbering_);
    place_ = share<LocalIndex>(executor_of(layout()), numbering_->place, numbering_);
  }
  StorageOptions storage = options.storage;
  storage.reorder = storage.reorder && !numbering_;
  if (const auto& other = hints.preconditioning_matrix) {
    require_layout("the preconditioning matrix", square("the preconditioning matrix", *other).layout(),
                   layout());
    other_ = renumbered(*other, storage, std::nullopt, modes);
  }
  system_ = renumbered(A, storage, profile_, std::move(modes));
  if (free_) profile_ = free_->amend(profile_, layout());
  if (earlier) system_->take_storage_of(*earlier->system_);
}

template <class T>
System<T> Problem<T>::renumbered(const Matrix<T>& A, const StorageOptions& storage,
                                 std::optional<Profile> profile, NearNullSpace<T> modes) const {
  if (!numbering_) return System<T>(A, storage, profile, std::move(modes));
  const HostVector<T> given = std::exchange(modes.values, HostVector<T>(modes.values.size()));
  parallel_for(modes.count > 0 ? layout().owned() : 0, [&, count = Offset{modes.count}](LocalIndex row) {
    std::copy_n(given.data() + numbering_->order[row] * count, count, modes.values.data() + row * count);
  });
  return System<T>(reorder(A, numbering_->order, numbering_->place, numbering_->block_size), storage, profile,
                   std::move(modes));
}

template <class T>
void Problem<T>::renumber(Vector<T>& r, Vector<T>& spare) const {
  if (!numbering_) return;
  map(layout(), kernels::Gather<T>{.from = order_.data(), .x = r.data(), .y = spare.data()});
  std::swap(r, spare);
}

template <class T>
void Problem<T>::correct(const Vector<T>* x, double a, const Vector<T>& e, Vector<T>& y) const {
  map(layout(),
      kernels::Correct<T>{
          .a = a, .place = place_.data(), .x = x ? x->data() : nullptr, .e = e.data(), .y = y.data()});
}

#define INSTANTIATE(T) template class Problem<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
