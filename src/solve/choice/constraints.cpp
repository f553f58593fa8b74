#include "solve/choice/constraints.hpp"

#include <array>

#include "solve/choice/hidden_constraints.hpp"
#include "solve/interface/fields.hpp"
#include "sparse/sample.hpp"

namespace linden {
namespace {

enum Sum { coupled, two_signed, skew, symmetric, constraints, log_weights, octaves, sums = octaves + 16 };
using Tally = std::array<double, sums>;

template <class T>
class RowSurvey {
 public:
  /// If there are `labels`, the constraints are their second field. Collective.
  RowSurvey(const MatrixData<T>& A, double usual_sign, RowData<FieldLabel> labels)
      : A_(A.owned), ghost_(A.ghost), usual_sign_(usual_sign), labels_(std::move(labels)) {
    // Numbered by field, nearly every row is coupled to another rank's.
    HostVector<Column> shared(A.halo->readers().empty() ? 0 : A_.rows());
    for (const LocalIndex row : A.halo->shared()) shared[row] = column_at(row);
    ghosts_ = A.halo->fetch(shared.data());
  }

  void add(LocalIndex row, Tally& tally) const {
    if (A_.length(row) + ghost_.length(row) > longest_row) return;
    column_at(row).is_constraint ? add_constraint(row, tally) : add_primal(row, tally);
  }

 private:
  using W = Accumulator<T>;
  static constexpr LocalIndex longest_row = 1000;

  struct Column {
    W diagonal;
    bool is_constraint;
  };

  Column column_at(LocalIndex row) const {
    const W diagonal = A_.at(row, row);
    return {diagonal, labels_ ? labels_.row(row)->field == 1 : !(usual_sign_ * std::real(diagonal) > 0)};
  }

  /// Calls `visit(column, entry, mirrored)`. The last is the adjoint's entry, if it is off the diagonal and
  /// on this rank.
  template <class Visit>
  void for_each_entry(LocalIndex row, const Visit& visit) const {
    for (Offset k = A_.begin(row); k < A_.end(row); ++k) {
      const LocalIndex j = A_.index(k);
      visit(column_at(j), A_.value(k), j == row ? std::nullopt : std::optional(conjugate(W(A_.at(j, row)))));
    }
    for (Offset k = ghost_.begin(row); k < ghost_.end(row); ++k)
      visit(ghosts_[ghost_.index(k)], ghost_.value(k), std::nullopt);
  }

  void add_primal(LocalIndex row, Tally& tally) const {
    const W diagonal = A_.at(row, row);
    W total = 0;
    double size = 0, gradient_size = 0, gradient_total = 0;
    tally[skew] += 2 * std::abs(std::imag(diagonal) / diagonal);
    for_each_entry(row, [&](const Column& column, W value, std::optional<W> mirrored) {
      if (column.is_constraint) {
        gradient_size += std::abs(std::real(value));
        gradient_total += std::real(value);
        return;
      }
      total += value;
      size += std::abs(value);
      if (!mirrored) return;
      tally[skew] += std::abs((value - *mirrored) / diagonal);
      tally[symmetric] += std::abs((value + *mirrored) / diagonal);
    });
    if (gradient_size == 0) return;
    ++tally[coupled];
    tally[two_signed] += std::abs(gradient_total) < 0.999 * gradient_size ? 1 : 0;
    const double halvings = -std::log2(std::abs(total) / size);
    ++tally[octaves + static_cast<int>(std::fmin(std::fmax(halvings, 0), sums - octaves - 1))];
  }

  void add_constraint(LocalIndex row, Tally& tally) const {
    double through_primal = 0;
    for_each_entry(row, [&](const Column& column, W value, std::optional<W> mirrored) {
      if (!column.is_constraint)
        through_primal += std::abs(value / column.diagonal * mirrored.value_or(value));
    });
    if (!std::isnormal(through_primal)) return;
    constexpr double negligible = 1e-6;
    ++tally[constraints];
    tally[log_weights] += std::log(std::abs(A_.at(row, row)) / through_primal + negligible);
  }

  const Csr<T>&A_, &ghost_;
  double usual_sign_;
  RowData<FieldLabel> labels_;
  HostVector<Column> ghosts_;
};

}  // namespace

template <class T>
std::optional<Constraints> find_constraints(const LinearSystem<T>& system,
                                            const MatrixProperties& properties) {
  const Matrix<T>& A = system.matrix();
  const SystemData<T>& data = data_of(system);
  const bool hidden = data.fields.size() == 2 && data.fields[1].name == hidden_constraints_name;
  const GlobalIndex usual = std::max(properties.positive_diagonals, properties.negative_diagonals);
  const GlobalIndex rows =
      hidden ? comm_of(A.layout()).sum(GlobalIndex{std::ssize(rows_of_field(A.layout(), data.labels, 1))})
             : properties.rows - properties.empty_rows - usual;
  if (rows <= 0 || rows > usual) return std::nullopt;
  const RowSurvey<T> survey(data_of(A), usual == properties.positive_diagonals ? 1 : -1,
                            hidden ? data.labels : RowData<FieldLabel>());
  Tally tally{};
  sample(A.layout().owned(), 200, [&](LocalIndex row) { survey.add(row, tally); });
  comm_of(A.layout()).template all_reduce<double>(tally, Combine::sum);

  // Rows beside a wall look like a mass matrix's, and on a coarse mesh they are most.
  int quartile = 0;
  for (double left = 0.75 * tally[coupled]; (left -= tally[octaves + quartile]) > 0;) ++quartile;
  return Constraints{
      .rows = rows,
      .are_pressures = tally[two_signed] > 0.75 * tally[coupled],
      .reaction = std::exp2(-quartile),
      .convection = tally[skew] > 0 ? tally[skew] / tally[symmetric] : 0,
      .own_weight = tally[constraints] > 0 ? std::exp(tally[log_weights] / tally[constraints]) : 0};
}

#define INSTANTIATE(T) \
  template std::optional<Constraints> find_constraints(const LinearSystem<T>&, const MatrixProperties&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
