#include "sampling/level/linear_forms.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "fem/case/binding.hpp"
#include "sparse/matrix_data.hpp"

namespace linden::sampling {
namespace {

using kernels::Operation;

/// A random coefficient c on a block, in (c ∇u, ∇v), (c u, v) or (c, v).
struct Term {
  enum class Kind { stiffness, mass, load };
  Kind kind;
  Formula formula;
  const ElementBlock* block;
};

/// An equation's random terms, and the equation without them.
struct Split {
  std::vector<Term> terms;
  TransportEquation rest;
};

/// A sample with a negative diffusion must fail, so that it is solved alone and told why.
Formula nan_if_negative(const Formula& k) {
  std::vector<kernels::Instruction> code = k.compile();
  while (!code.empty() && code.back().operation == Operation::scale && code.back().number > 0)
    code.pop_back();
  if (code.empty() || code.back().operation == Operation::exp) return k;
  return Formula::apply(Operation::select, Formula::apply(Operation::less, k, 0.0), std::nan(""), k);
}

std::optional<Split> split_terms(const Model& model) {
  const std::uint32_t random = random_variables(model.problem());
  const auto is_random = [&](const Formula& formula) { return (formula.variables() & random) != 0; };
  Split split{{}, model.equation()};
  if (split.rest.stabilization.type == Stabilization::Type::asgs || fixes_random_values(model.problem()))
    return std::nullopt;
  const auto take = [&](Term::Kind kind, const Formula& formula, const ElementBlock& block) {
    if (is_random(formula)) split.terms.push_back({kind, formula.with(variable::t, 0.0), &block});
  };
  const auto without = [&](const Formula& formula) { return is_random(formula) ? Formula() : formula; };

  for (std::size_t b = 0; b < split.rest.materials.size(); ++b) {
    Material& material = split.rest.materials[b];
    if (!std::ranges::all_of(material.velocity, &Formula::is_zero)) return std::nullopt;
    if (material.diffusion.size() > 1 && std::ranges::any_of(material.diffusion, is_random))
      return std::nullopt;
    const CellBlock& block = model.mesh().cells[b];
    take(Term::Kind::stiffness, nan_if_negative(material.diffusion[0]), block);
    take(Term::Kind::mass, material.reaction, block);
    take(Term::Kind::load, material.source, block);
    material.diffusion[0] = without(material.diffusion[0]);
    material.reaction = without(material.reaction);
    material.source = without(material.source);
    material.density = 1;
  }
  for (BoundaryLaw& law : split.rest.laws) {
    const Formula gain = law.flux + law.transfer * law.ambient;
    for (const FaceBlock& block : model.mesh().faces) {
      if (!block.in(law.boundary)) continue;
      take(Term::Kind::mass, law.transfer, block);
      take(Term::Kind::load, gain, block);
    }
    law = {.boundary = law.boundary, .flux = without(gain), .transfer = without(law.transfer)};
  }
  return split;
}

/// The transpose of one of the forms: a row for each coefficient value, filled in parallel.
struct Transposed {
  Pattern pattern;
  HostVector<double> values;

  void put(Offset& at, Offset target, double value) {
    pattern.indices[at] = static_cast<LocalIndex>(target), values[at++] = value;
  }
  void reserve_rows(int count, Offset length) {
    for (int row = 0; row < count; ++row) pattern.offsets.push_back(pattern.offsets.back() + length);
  }
  void allocate() { pattern.indices.resize(pattern.offsets.back()), values.resize(pattern.offsets.back()); }
  Csr<double> finish() { return transpose(Csr<double>(std::move(pattern), std::move(values))); }
};

class FormBuilder {
 public:
  FormBuilder(Model& model, const Csr<double>& A) : model_(model), A_(A), given_(A.rows(), std::nan("")) {
    const std::vector<double> values = model.fixed_values(0);
    for (std::size_t i = 0; i < values.size(); ++i) given_[model.assembler().fixed_nodes()[i]] = values[i];
    entries_.pattern.columns = static_cast<LocalIndex>(A.nonzeros());
    loads_.pattern.columns = A.rows();
  }

  LinearForms build(const Split& split, std::vector<PointFormula> coefficients, std::span<const double> b) {
    const Constants constants = constant_part(split.rest, b);
    entries_.reserve_rows(1, std::ssize(constants.entries));
    loads_.reserve_rows(1, std::ssize(constants.loads));
    for (std::size_t t = 0; t < split.terms.size(); ++t)
      reserve(split.terms[t], coefficients[t].points->per_element());
    entries_.allocate(), loads_.allocate();
    for (Offset at = 0; const auto& [position, value] : constants.entries) entries_.put(at, position, value);
    for (Offset at = 0; const auto& [row, value] : constants.loads) loads_.put(at, row, value);
    Offset first_row = 1;
    for (std::size_t t = 0; t < split.terms.size(); ++t) {
      const GaussPoints& points = *coefficients[t].points;
      parallel_for(points.block().size(), [&](LocalIndex element) {
        add(split.terms[t].kind, points, element, first_row + Offset{element} * points.per_element());
      });
      first_row += points.size();
    }
    return {std::move(coefficients), entries_.finish(), loads_.finish()};
  }

 private:
  struct Constants {
    std::vector<std::pair<Offset, double>> entries, loads;
  };

  bool is_free(LocalIndex node) const { return std::isnan(given_[node]); }

  /// Fixed rows are those of A and b, whose diagonal has the size of the other rows.
  Constants constant_part(const TransportEquation& rest, std::span<const double> b) const {
    TransportAssembler assembler(model_.mesh(), rest);
    const std::vector<HostVector<double>> fields = bind_fields(model_.problem(), model_.mesh());
    for (std::size_t f = 0; f < fields.size(); ++f) assembler.set_field(static_cast<int>(f), fields[f]);
    Vector<double> rest_b(model_.layout());
    const Csr<double> rest_A =
        data_of(assembler.assemble({.fixed_values = model_.fixed_values(0)}, rest_b)).owned;
    Constants constants;
    for (LocalIndex row = 0; row < A_.rows(); ++row) {
      const Csr<double>& from = is_free(row) ? rest_A : A_;
      for (Offset k = from.begin(row); k < from.end(row); ++k) {
        if (from.value(k) != 0) constants.entries.emplace_back(k, from.value(k));
      }
      if (const double load = is_free(row) ? rest_b.data()[row] : b[row]; load != 0)
        constants.loads.emplace_back(row, load);
    }
    return constants;
  }

  /// An element's free nodes, as places in it, in the order of their numbers.
  std::vector<int> free_nodes(std::span<const LocalIndex> nodes) const {
    std::vector<int> free;
    for (int a = 0; a < std::ssize(nodes); ++a) {
      if (is_free(nodes[a])) free.push_back(a);
    }
    std::ranges::sort(free, {}, [&](int a) { return nodes[a]; });
    return free;
  }

  void reserve(const Term& term, int points) {
    for (LocalIndex element = 0; element < term.block->size(); ++element) {
      const Offset free =
          std::ranges::count_if((*term.block)[element], [&](LocalIndex node) { return is_free(node); });
      const bool load = term.kind == Term::Kind::load;
      entries_.reserve_rows(points, load ? 0 : free * free);
      loads_.reserve_rows(points, load || free < term.block->width() ? free : 0);
    }
  }

  /// The columns of fixed nodes go to the right-hand side.
  void add(Term::Kind kind, const GaussPoints& points, LocalIndex element, Offset first_row) {
    const std::span<const LocalIndex> nodes = points.block()[element];
    const std::vector<int> free = free_nodes(nodes);
    std::array<Offset, std::size_t{max_element_nodes} * max_element_nodes> positions;
    for (std::size_t k = 0; k < free.size() * free.size() && kind != Term::Kind::load; ++k)
      positions[k] = A_.lower_bound(nodes[free[k / free.size()]], nodes[free[k % free.size()]]);
    std::array<Point, max_element_nodes> slopes{};
    for (int q = 0; q < points.per_element(); ++q) {
      if (kind == Term::Kind::stiffness) slopes = points.gradients(element, q);
      const double weight = points.weight(element, q);
      const auto entry = [&](int a, int b) {
        return weight * (kind == Term::Kind::mass ? points.shape(q, a) * points.shape(q, b)
                                                  : meshing::dot(slopes[a], slopes[b]));
      };
      Offset entry_at = entries_.pattern.offsets[first_row + q],
             load_at = loads_.pattern.offsets[first_row + q];
      for (int k = 0; const int a : free) {
        if (kind == Term::Kind::load) {
          loads_.put(load_at, nodes[a], weight * points.shape(q, a));
          continue;
        }
        for (const int b : free) entries_.put(entry_at, positions[k++], entry(a, b));
        if (free.size() == nodes.size()) continue;
        double load = 0;
        for (int b = 0; b < std::ssize(nodes); ++b)
          load -= is_free(nodes[b]) ? 0 : entry(a, b) * given_[nodes[b]];
        loads_.put(load_at, nodes[a], load);
      }
    }
  }

  Model& model_;
  const Csr<double>& A_;
  std::vector<double> given_;  ///< At each node; NaN if it is free.
  Transposed entries_, loads_;
};

}  // namespace

std::uint32_t random_variables(const Case& problem) {
  return ((1U << problem.random.size()) - 1) << variable::first_field;
}

bool fixes_random_values(const Case& problem) {
  return std::ranges::any_of(problem.boundaries, [&](const Condition& given) {
    return given.value && (given.value->variables() & random_variables(problem)) != 0;
  });
}

std::optional<LinearForms> find_linear_forms(Model& model, const Csr<double>& A, std::span<const double> b,
                                             double most_bytes) {
  const std::optional<Split> split = split_terms(model);
  if (!split) return std::nullopt;
  const bool revolved = model.problem().axisymmetric;
  std::vector<PointFormula> coefficients;
  double entries = 0;
  for (const Term& term : split->terms) {
    // The assembler's own rule, so that both give the same system.
    const int degree = 2 * traits(term.block->type).order + (revolved ? 1 : 0), width = term.block->width();
    const auto points = std::make_shared<const GaussPoints>(model.mesh(), *term.block, degree, revolved);
    entries += static_cast<double>(points->size()) * width * (term.kind == Term::Kind::load ? 1 : width);
    coefficients.push_back({term.formula, points});
  }
  constexpr double peak_bytes_per_entry = 2 * (sizeof(double) + sizeof(LocalIndex));
  if (entries * peak_bytes_per_entry > most_bytes) return std::nullopt;
  return FormBuilder(model, A).build(*split, std::move(coefficients), b);
}

}  // namespace linden::sampling
