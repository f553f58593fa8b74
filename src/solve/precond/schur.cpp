#include "core/fail.hpp"
#include "solve/precond/diagonal.hpp"
#include "solve/precond/entrywise.hpp"
#include "solve/precond/split.hpp"
#include "solve/registry.hpp"
#include "sparse/algebra.hpp"
#include "sparse/assemble.hpp"
#include "sparse/matrix_data.hpp"

namespace linden {
namespace {

enum class Form { triangular, diagonal };
enum class Complement { diagonal, commutator };

struct SchurOptions {
  SplitOptions split;
  Form form = Form::triangular;
  Complement complement = Complement::commutator;
  Json first = "multigrid", second = "multigrid";
  void describe(OptionReader& v) {
    split.describe(v);
    v("form", form, {"triangular", "diagonal"},
      "Triangular takes about half the steps; minres needs diagonal");
    v("complement", complement, {"diagonal", "commutator"},
      "Approximate the Schur complement from the first block's diagonal, or by the least-squares commutator");
    v("first", first, resolve_preconditioner, "The preconditioner of the first block");
    v("second", second, resolve_preconditioner, "The preconditioner of the approximate Schur complement");
  }
};

/// diag(d) A.
template <class T>
Matrix<T> scale_rows(const HostVector<T>& d, const Matrix<T>& A) {
  const auto scaled = [&](LocalIndex row, LocalIndex /*column*/, T value) { return d[row] * value; };
  return make_matrix(A.layout(), map_entries(data_of(A).owned, scaled), map_entries(data_of(A).ghost, scaled),
                     data_of(A).halo);
}

template <class T>
Matrix<T> subtract(const Matrix<T>& A, const Matrix<T>& B) {
  if (B.nonzeros() == 0) return A;
  const GlobalRows<T> a = global_rows(A), b = global_rows(B);
  GlobalRows<T> both{
      HostVector<Offset>(a.offsets.size()), HostVector<GlobalIndex>(a.values.size() + b.values.size()), {}};
  both.values.resize(both.columns.size());
  both.offsets[0] = 0;
  for_each_row(a.offsets, [&](LocalIndex row) {
    Offset to = a.offsets[row] + b.offsets[row];
    for (Offset k = a.offsets[row]; k < a.offsets[row + 1]; ++k)
      both.columns[to] = a.columns[k], both.values[to++] = a.values[k];
    for (Offset k = b.offsets[row]; k < b.offsets[row + 1]; ++k)
      both.columns[to] = b.columns[k], both.values[to++] = -b.values[k];
    both.offsets[row + 1] = to;
  });
  sort_and_merge(both);
  return make_matrix(A.layout(), A.column_layout(), std::move(both));
}

/// For A = [F G; B C], inverts [F G; 0 -S] or diag(F, S) approximately, where S = B F⁻¹ G - C. With D
/// the diagonal of F and L = B D⁻¹ G - C, it takes S⁻¹ to be L⁻¹, or by the least-squares commutator
/// (Elman, Howle, Shadid, Shuttleworth and Tuminaro 2006), L⁻¹ (B D⁻¹ F D⁻¹ G - C) L⁻¹.
template <class T>
class Schur final : public Preconditioner<T> {
 public:
  Schur(const System<T>& system, const SchurOptions& options) : split_(system.matrix(), options.split) {
    const Matrix<T>& A = system.matrix();
    const Matrix<T> F = split_.block(A, 0, 0), G = split_.block(A, 0, 1), B = split_.block(A, 1, 0),
                    C = split_.block(A, 1, 1);
    const HostVector<T> inverse = inverse_diagonal(F);
    const Matrix<T> DG = scale_rows(inverse, G);
    first_ = inner(System<T>(F, system.storage()), options.first, "the first block");
    second_ = inner(System<T>(subtract(multiply(B, DG), C), system.storage()), options.second,
                    "the Schur complement");
    if (options.form == Form::triangular) coupling_.emplace(G, system.storage());
    if (options.complement == Complement::commutator)
      commutator_.emplace(subtract(multiply(B, scale_rows(inverse, multiply(F, DG))), C), system.storage());
  }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    split_.take(0, r, r1);
    split_.take(1, r, r2);
    second_->apply(r2, z2);
    if (commutator_) {
      commutator_->apply(z2, r2);
      second_->apply(r2, z2);
    }
    if (coupling_) {
      coupling_->apply_add(z2, r1);
      scale(-1, z2, z2);
    }
    first_->apply(r1, z1);
    split_.put(0, z1, z);
    split_.put(1, z2, z);
  }

  bool varies() const override { return first_->varies() || second_->varies(); }

  std::string summary() const override {
    return fmt::format("blocks of {} and {} rows", split_.layout(0).global(), split_.layout(1).global());
  }

 private:
  static std::unique_ptr<Preconditioner<T>> inner(const System<T>& system, const Json& config,
                                                  std::string_view part) {
    try {
      return make_preconditioner(system, config);
    } catch (const Breakdown& error) {
      fail<Breakdown>("in {}, counting only its rows: {}", part, error.what());
    }
  }

  Split<T> split_;
  std::unique_ptr<Preconditioner<T>> first_, second_;
  std::optional<FastMatrix<T>> coupling_, commutator_;
  mutable Vector<T> r1{split_.layout(0)}, z1{split_.layout(0)}, r2{split_.layout(1)}, z2{split_.layout(1)};
};

}  // namespace

namespace kinds {
extern const PreconditionerKind schur = PreconditionerKind::of<Schur, SchurOptions>(
    "schur", "A block preconditioner for saddle points, from an approximate Schur complement");
}

}  // namespace linden
