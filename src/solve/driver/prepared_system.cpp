#include "solve/driver/prepared_system.hpp"

#include <fmt/core.h>

#include "graph/ordering.hpp"
#include "solve/choice/hidden_constraints.hpp"
#include "solve/choice/hints.hpp"
#include "solve/driver/kernels.hpp"
#include "solve/driver/presolve.hpp"
#include "solve/driver/verdict/host_entries.hpp"
#include "solve/interface/fields.hpp"
#include "solve/interface/matrix_free.hpp"
#include "solve/interface/stacked_fields.hpp"
#include "solve/interface/system_map.hpp"
#include "sparse/ordering.hpp"

namespace linden {
namespace {

/// `P` is the preconditioning matrix, or null.
template <class T>
MatrixProperties operator_properties(const SystemData<T>& system, const StoredMatrix<T>* P) {
  if (system.A) return system.A->properties();
  MatrixProperties properties = P ? P->properties() : MatrixProperties{.rows = system.layout.global()};
  if (!seems_hermitian(*system.shell)) properties.asymmetry = 1;
  properties.balanced_rows = 0;
  return properties;
}

}  // namespace

template <class T>
struct PreparedSystem<T>::Numbering {
  HostVector<LocalIndex> perm, iperm;
  int block_size;  ///< Runs of this many rows stay together.
  Redistribution rows;
};

template <class T>
PreparedSystem<T>::PreparedSystem(const LinearSystem<T>& given, const SolverOptions& options,
                                  const Traits& traits, Change change, const PreparedSystem* earlier)
    : given_(given),
      unordered_(given),
      system_(given),
      given_properties_(operator_properties(
          data_of(given), data_of(change == Change::only_operator ? earlier->system_ : given).P.get())),
      properties_(given_properties_),
      true_residual_(given, properties_) {
  SystemData<T> data = data_of(given);
  data.storage = options.storage;
  if (change == Change::only_operator) {
    block_size_ = earlier->block_size_;
    data.nodes = data_of(earlier->unordered_).nodes;
  } else {
    find_nodes(data, traits);
    if (is_auto(options.preconditioner) && !traits.external) warnings_ = drop_false_hints(data);
  }
  // A caller's own preconditioner, or matrix to precondition with, is made for the caller's matrix.
  if (!traits.external && data.A && !data.P && change != Change::only_operator)
    presolve_and_equilibrate(data, options);
  null_space_.emplace(given, given_properties_, properties_.hermitian() && !fixed_rows_,
                      is_scaled() ? *scaling_ : nullptr, true_residual_);
  unordered_ = make_system(std::move(data));
  if (change == Change::everything) {
    use(nullptr);
    return;
  }

  arranged_block_ = earlier->arranged_block_;
  few_products_ = earlier->few_products_;
  perm_ = earlier->perm_;
  iperm_ = earlier->iperm_;
  numbering_ = earlier->numbering_;
  data = renumbered(numbering_.get());
  if (change == Change::only_operator) {
    data.P = data_of(earlier->system_).P;
    data.outermost = false;
    given_.set_preconditioning_matrix(earlier->given_.matrix());
    unordered_.set_preconditioning_matrix(earlier->given_.matrix());
  }
  if (data.A && data_of(earlier->given_).A &&
      (change == Change::values || same_pattern(given.matrix(), data_of(earlier->given_).A->matrix())))
    data.A->take_format_of(*data_of(earlier->system_).A);
  system_ = make_system(std::move(data));
}

template <class T>
void PreparedSystem<T>::find_nodes(SystemData<T>& data, const Traits& traits) {
  if (!given_.has_matrix()) return;
  const Matrix<T>& A = (data.A ? data.A : data.P)->matrix();
  const int known = traits.block_size > 0 ? traits.block_size : given_.block_size();
  block_size_ = agree_on_block_size(A, properties_, known);

  // On several ranks a node's unknowns lie on different ones, and PlacedSolver has brought them together.
  const int fields = comm_of(layout()).size() == 1 ? count_stacked_fields(given_, traits) : 1;
  stacked_ = fields > 1;
  if (stacked_) {
    label_stacked_fields(data, fields);
    block_size_ = fields;
  } else if (data.nodes.size == 0) {
    data.nodes = {block_size_};
  }
}

template <class T>
std::shared_ptr<const Scaling> PreparedSystem<T>::equilibration() {
  const SystemData<T>& data = data_of(given_);
  if (!scaling_) scaling_ = data.A ? choose_scaling(data.A->matrix(), given_properties_) : nullptr;
  return *scaling_;
}

template <class T>
void PreparedSystem<T>::presolve_and_equilibrate(SystemData<T>& data, const SolverOptions& options) {
  std::optional<Resigned<T>> resigned;
  if (options.presolve) {
    if (std::optional<Decoupled<T>> decoupled = decouple_fixed_rows(data.A->matrix(), properties_)) {
      properties_ = decoupled->properties;
      data.A = data.store(decoupled->A, properties_);
      fixed_rows_ = std::move(decoupled->fixed_rows);
      presolved_ = fmt::format("{} fixed unknowns taken out of the other rows",
                               comm_of(layout()).sum(std::ssize(*fixed_rows_)));
    }
    resigned = restore_row_signs(data.A->matrix(), properties_);
  }
  std::shared_ptr<const Scaling> scaling;
  Matrix<T> to_scale = resigned ? resigned->A : data.A->matrix();
  MatrixProperties of_that = resigned ? resigned->properties : properties_;
  if (options.presolve && !stacked_) {
    if (std::optional<Matrix<T>> saddle_point = label_hidden_constraints(data, to_scale, of_that)) {
      to_scale = std::move(*saddle_point);
      of_that = properties_of(to_scale);
    }
  }
  if (options.equilibrate) scaling = choose_scaling(to_scale, of_that);
  if (resigned) {
    Scaling with_signs =
        scaling ? *scaling : Scaling{filled(layout().owned(), 1.0), filled(layout().owned(), 1.0)};
    parallel_for(layout().owned(), [&](LocalIndex row) { with_signs.rows[row] *= resigned->signs[row]; });
    scaling = std::make_shared<const Scaling>(std::move(with_signs));
    presolved_ += presolved_.empty() ? "some rows negated" : ", and some rows negated";
  }
  if (options.equilibrate || scaling) scaling_ = scaling;
  if (!scaling) return;
  data = scaled(std::move(data), *scaling);
  properties_ = data.A->properties();
  row_scales_ = share<double>(executor_of(layout()), scaling->rows, scaling);
  column_scales_ = share<double>(executor_of(layout()), scaling->columns, scaling);
}

template <class T>
std::optional<Vector<T>> PreparedSystem<T>::with_fixed_values(const Vector<T>& b,
                                                              const Vector<T>* guess) const {
  if (!fixed_rows_) return std::nullopt;
  const Csr<T>& A = data_of(given_.matrix()).owned;
  const HostEntries<T> wanted(b);
  std::vector<T> x = guess ? guess->to_host() : std::vector<T>(layout().owned());
  bool changed = false;
  for (const LocalIndex row : *fixed_rows_) {
    const T value = wanted.span()[row] / A.at(row, row);
    if (is_finite(value)) changed = std::exchange(x[row], value) != value || changed;
  }
  if (!comm_of(layout()).any(changed)) return std::nullopt;
  return Vector<T>(layout(), std::span<const T>(x));
}

template <class T>
const FieldResidual<T>* PreparedSystem<T>::fields() {
  const SystemData<T>& data = data_of(given_);
  if (!data.A) return nullptr;
  if (!fields_)
    fields_.emplace(data.A->matrix(), given_properties_, equilibration(), is_scaled(), data.labels);
  return &*fields_;
}

template <class T>
void PreparedSystem<T>::arrange_for(const Traits& traits) {
  const SystemData<T>& data = data_of(unordered_);
  // A direct solver orders the rows itself, and leaves only a step or two to the method.
  few_products_ = traits.exact && data.A && !data.P && data.storage.format == Format::automatic;
  const bool may_renumber = data.storage.reorder && data.A && !traits.depends_on_numbering && !few_products_;
  int block_size = block_size_;
  if (traits.block_size > block_size)
    block_size = agree_on_block_size(unordered_.matrix(), properties_, traits.block_size);
  if (!may_renumber) block_size = 0;
  if (std::exchange(arranged_block_, block_size) != block_size)
    use(block_size > 0 ? choose_numbering(block_size, /*for_locality=*/true) : nullptr);
}

template <class T>
LinearSystem<T> PreparedSystem<T>::by_nodes() const {
  if (!stacked_) return unordered_;
  return make_system(renumbered(choose_numbering(block_size_, /*for_locality=*/false).get()));
}

template <class T>
auto PreparedSystem<T>::choose_numbering(int block_size, bool for_locality) const
    -> std::shared_ptr<const Numbering> {
  Csr<T> A = data_of(data_of(unordered_).A->matrix()).owned;
  HostVector<LocalIndex> perm;
  if (stacked_) {
    perm.resize(A.rows());
    parallel_for(A.rows(), [&, nodes = A.rows() / block_size_](LocalIndex row) {
      perm[row] = row % block_size_ * nodes + row / block_size_;
    });
    if (for_locality) A = permute(A, perm, invert(perm));
  }
  if (for_locality && comm_of(layout()).any(needs_locality_order(*A.pattern(), sizeof(T)))) {
    HostVector<LocalIndex> local = cuthill_mckee(*A.pattern(), block_size);
    if (stacked_) parallel_for(A.rows(), [&](LocalIndex row) { local[row] = perm[local[row]]; });
    perm = std::move(local);
  } else if (!stacked_) {
    return nullptr;
  }
  if (keep_nodes_whole(data_of(given_).labels, perm) || stacked_) block_size = 1;
  HostVector<GlobalIndex> origins(perm.size());
  parallel_for(layout().owned(),
               [&, first = layout().first()](LocalIndex row) { origins[row] = first + perm[row]; });
  HostVector<LocalIndex> iperm = invert(perm);
  return std::make_shared<const Numbering>(
      Numbering{std::move(perm), std::move(iperm), block_size, Redistribution(layout(), origins)});
}

template <class T>
SystemData<T> PreparedSystem<T>::renumbered(const Numbering* numbering) const {
  SystemData<T> data = data_of(unordered_);
  const std::optional<MatrixProperties> of_P = data.P ? data.P->known_properties() : std::nullopt;
  if (numbering) {
    const auto square = [&](const Matrix<T>& M) {
      return reorder(M, numbering->perm, numbering->iperm, numbering->block_size);
    };
    data.storage.reorder = false;
    data = data_of(mapped(make_system(std::move(data)), {numbering->rows, layout(), square}));
  }
  // The formats are the solver's own, since new values overwrite them.
  if (data.A) data.A = data.store(data.A->matrix(), properties_);
  if (data.A && data.A->is_converted_on_device() && numbering == numbering_.get())
    data.A->derive_from(data_of(unordered_).A, perm_);
  if (data.P) data.P = data.store(data.P->matrix(), of_P);
  data.outermost = data.A && !data.P;
  return data;
}

template <class T>
void PreparedSystem<T>::use(std::shared_ptr<const Numbering> numbering) {
  numbering_ = std::move(numbering);
  perm_ = iperm_ = {};
  if (numbering_) {
    perm_ = share<LocalIndex>(executor_of(layout()), numbering_->perm, numbering_);
    iperm_ = share<LocalIndex>(executor_of(layout()), numbering_->iperm, numbering_);
  }
  plain_.reset();
  system_ = make_system(renumbered(numbering_.get()));
}

template <class T>
const Operator<T>& PreparedSystem<T>::op() const {
  const SystemData<T>& data = data_of(system_);
  if (data.shell) return *data.shell;
  if (!few_products_) return *data.A->spmv();
  if (!plain_) plain_.emplace(data.A->matrix(), StorageOptions{.format = Format::csr});
  return *plain_;
}

template <class T>
void PreparedSystem<T>::renumber(Vector<T>& r, Vector<T>& spare) const {
  if (!numbering_) return;
  map(layout(), kernels::Gather<T>{.from = perm_.data(), .x = r.data(), .y = spare.data()});
  std::swap(r, spare);
}

template <class T>
void PreparedSystem<T>::correct(const Vector<T>* x, double a, const Vector<T>& e, Vector<T>& y) const {
  map(layout(), kernels::Correct<T>{.a = a,
                                    .iperm = iperm_.data(),
                                    .scales = column_scales_.data(),
                                    .x = x ? x->data() : nullptr,
                                    .e = e.data(),
                                    .y = y.data()});
}

template <class T>
void PreparedSystem<T>::scale_rows(Vector<T>& r) const {
  if (row_scales_)
    map(layout(), kernels::Correct<T>{.a = 1, .scales = row_scales_->data(), .e = r.data(), .y = r.data()});
}

template <class T>
HostVector<Accumulator<T>> PreparedSystem<T>::in_callers_terms(const Vector<T>& e) const {
  const HostEntries<T> own(e);
  const double* scales = is_scaled() ? scaling_.value()->columns.data() : nullptr;
  HostVector<Accumulator<T>> entries(layout().owned());
  parallel_for(layout().owned(), [&](LocalIndex i) {
    entries[i] = Accumulator<T>(own.span()[numbering_ ? numbering_->iperm[i] : i]) * (scales ? scales[i] : 1);
  });
  return entries;
}

#define INSTANTIATE(T) template class PreparedSystem<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
