#include "fem/assembly/transport.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "comm/where.hpp"
#include "core/fail.hpp"
#include "fem/assembly/cell_kernels.hpp"
#include "fem/assembly/coefficients.hpp"
#include "fem/assembly/integrals.hpp"
#include "fem/assembly/matrix_store.hpp"
#include "fem/assembly/pattern.hpp"
#include "fem/assembly/reactions.hpp"
#include "sparse/vector_math.hpp"

namespace linden {
namespace {

using Term = CellCoefficients::Term;

constexpr std::uint32_t bit(int variable) { return 1U << variable; }

/// Refuses an equation that does not fit the mesh. Collective.
TransportEquation checked(TransportEquation equation, const Mesh& mesh) {
  if (equation.materials.size() != mesh.cells.size())
    fail("{} materials were given for {} blocks of cells", equation.materials.size(), mesh.cells.size());
  std::vector<int> boundaries = equation.fixed;
  for (const BoundaryLaw& law : equation.laws) boundaries.push_back(law.boundary);
  for (const int boundary : boundaries) {
    if (boundary < 0 || boundary >= std::ssize(mesh.boundaries))
      fail("there is no boundary {}: the mesh has {}", boundary, mesh.boundaries.size());
  }
  if (!equation.axisymmetric) return equation;
  if (mesh.dimension == 3) fail("an axisymmetric case needs a mesh of dimension 1 or 2, not 3");
  double least = 0, most = 0;
  for (LocalIndex node = 0; node < mesh.local_nodes(); ++node) {
    least = std::min(least, mesh.position(node)[0]);
    most = std::max(most, mesh.position(node)[0]);
  }
  least = mesh.comm().min(least);
  if (least < -1e-9 * mesh.comm().max(most))
    fail("in an axisymmetric case x is the radius, but the mesh reaches x = {:g}", least);
  return equation;
}

std::vector<LocalIndex> nodes_of(const Mesh& mesh, const std::vector<int>& boundaries) {
  std::vector<LocalIndex> all;
  for (const int boundary : boundaries) {
    std::vector<LocalIndex> both;
    std::ranges::set_union(all, mesh.boundary_nodes(boundary), std::back_inserter(both));
    all = std::move(both);
  }
  return all;
}

std::string centre_of(const Mesh& mesh, std::span<const LocalIndex> nodes) {
  std::vector<double> centre(mesh.dimension);
  for (int d = 0; d < mesh.dimension; ++d) {
    for (const LocalIndex node : nodes) centre[d] += mesh.position(node)[d];
    centre[d] /= static_cast<double>(nodes.size());
  }
  return fmt::format("({:g})", fmt::join(centre, ", "));
}

}  // namespace

class TransportAssembler::Parts {
 public:
  Parts(const Mesh& mesh, TransportEquation given, const AssemblyOptions& options);

  /// The variables that the matrix uses; with `loads`, those that the right-hand side does too.
  std::uint32_t variables(bool loads) const;
  Matrix<double> assemble(const TransportState& state, Vector<double>& b, const CellLauncher& custom);
  void assemble_rhs(const TransportState& state, Vector<double>& b);
  /// What enters through each block, on this rank.
  Reactions inflows(const TransportState& state);
  Balance balance(const TransportState& state);
  /// The degree of the rule for the terms of the equation.
  int degree(const ElementBlock& block) const {
    return 2 * traits(block.type).order + (equation.axisymmetric ? 1 : 0);
  }

  const Mesh& mesh;
  const TransportEquation equation;
  const Executor& executor;
  const Array<const double> coordinates;
  Rules rules;
  NodalValues nodal;
  Integrals integrals;
  std::optional<FixedRows> fixed;
  double peclet = 0;

 private:
  /// On a block of faces, n·k∇u = gain − transfer u.
  struct FaceLaw {
    Formula transfer;
    TimedFormula gain, loss;  ///< The loss is the transfer and, for the form by parts, the outflow.
  };
  /// What goes with each of `sets_`.
  struct SetInfo {
    std::size_t block;
    std::optional<kernels::Measure> faces;
    Array<const std::uint8_t> places;
    Array<const LocalIndex> wide_places;
  };

  FaceLaw law_on(const FaceBlock& block) const;
  void find_places(const AssemblyOptions& options);
  void add_elements(const TransportState& state, kernels::Target target, const CellLauncher& custom);
  void add_cells(std::size_t set, const TransportState& state, const kernels::Target& target,
                 const CellLauncher& custom, kernels::Findings* findings);
  void add_faces(std::size_t set, double time, const kernels::Target& target, kernels::Findings* findings);
  [[noreturn]] void refuse(std::size_t set, double code, bool custom) const;
  kernels::Target target_for(Vector<double>& b) const;

  const bool atomic_;
  std::vector<CellCoefficients> coefficients_;
  bool by_parts_ = false;
  std::vector<FaceLaw> laws_;
  std::vector<ElementPacks> sets_;  ///< Each block of cells, then the faces that have terms.
  std::vector<SetInfo> infos_;
  std::optional<MatrixStore> store_;
  Array<kernels::Findings> findings_;  ///< For each pack of each set.
  std::optional<double> assembled_rate_;
};

TransportAssembler::Parts::Parts(const Mesh& mesh, TransportEquation given, const AssemblyOptions& options)
    : mesh(mesh),
      equation(checked(std::move(given), mesh)),
      executor(executor_of(mesh.layout())),
      coordinates(share<double>(executor, mesh.coordinates, mesh.halo)),
      rules(executor),
      nodal(mesh.halo),
      integrals(mesh, equation.axisymmetric, coordinates.data(), rules, nodal),
      atomic_(options.scatter == AssemblyOptions::Scatter::atomics) {
  for (const Material& material : equation.materials) {
    coefficients_.emplace_back(material, mesh, equation);
    // Where ρ a may jump between regions, only the form by parts conserves what crosses.
    by_parts_ |= !coefficients_.back().same_flow(coefficients_.front());
  }
  for (const FaceBlock& block : mesh.faces) laws_.push_back(law_on(block));
  mesh.comm().together([&] { find_places(options); });
  fixed.emplace(mesh.halo, store_->owned_pattern(), store_->ghost_pattern(), nodes_of(mesh, equation.fixed));
}

TransportAssembler::Parts::FaceLaw TransportAssembler::Parts::law_on(const FaceBlock& block) const {
  Formula transfer, gain;
  for (const BoundaryLaw& law : equation.laws) {
    if (!block.in(law.boundary)) continue;
    transfer = transfer + on_mesh(law.transfer, mesh);
    gain = gain + on_mesh(law.flux + law.transfer * law.ambient, mesh);
  }
  const bool carries = by_parts_ && !block.interior;
  return {transfer, gain, carries ? transfer + coefficients_[block.cell_block].outflow() : transfer};
}

void TransportAssembler::Parts::find_places(const AssemblyOptions& options) {
  for (std::size_t b = 0; b < mesh.cells.size(); ++b) {
    sets_.emplace_back(executor, mesh.cells[b].type, mesh.cells[b].nodes, mesh.owned_nodes(), options);
    infos_.push_back({.block = b});
  }
  for (std::size_t b = 0; b < mesh.faces.size(); ++b) {
    if (laws_[b].gain.formula().is_zero() && laws_[b].loss.formula().is_zero()) continue;
    for (const MeasuredElements& faces :
         face_sets(mesh.faces[b], mesh.faces[b].size(), equation.axisymmetric)) {
      sets_.emplace_back(executor, mesh.faces[b].type, faces.nodes, mesh.owned_nodes(), options);
      infos_.push_back({.block = b, .faces = faces.measure});
    }
  }
  MeshPattern pattern = find_pattern(sets_, mesh.owned_nodes(), mesh.local_nodes());
  std::size_t packs = 0;
  for (std::size_t set = 0; set < sets_.size(); ++set) {
    sets_[set].upload(executor);
    infos_[set].places = upload(executor, std::move(pattern.places[set].bytes));
    infos_[set].wide_places = upload(executor, std::move(pattern.places[set].wide));
    packs += sets_[set].packs().size();
  }
  findings_ = Array<kernels::Findings>(executor, packs);
  store_.emplace(mesh.halo, pattern.owned, pattern.ghost);
}

std::uint32_t TransportAssembler::Parts::variables(bool loads) const {
  std::uint32_t bits = equation.stabilization.shock_capturing > 0 ? bit(variable::u) : 0;
  for (const CellCoefficients& terms : coefficients_)
    bits |= loads ? terms.variables() : terms.matrix_variables();
  for (const FaceLaw& law : laws_)
    bits |= law.loss.formula().variables() | (loads ? law.gain.formula().variables() : 0);
  return bits;
}

kernels::Target TransportAssembler::Parts::target_for(Vector<double>& b) const {
  require_layout("the right-hand side", b.layout(), mesh.layout());
  fill(0.0, b);
  return {
      .rhs = b.data(), .owned = mesh.owned_nodes(), .has_ghosts = mesh.halo->size() > 0, .atomic = atomic_};
}

Matrix<double> TransportAssembler::Parts::assemble(const TransportState& state, Vector<double>& b,
                                                   const CellLauncher& custom) {
  if (custom && !executor.is_host())
    fail("an equation of your own runs on the processor, but the mesh is on the {} back end",
         executor.name());
  assembled_rate_.reset();
  kernels::Target target = target_for(b);
  mesh.comm().together([&] { store_->begin(target); });
  add_elements(state, target, custom);
  Matrix<double> A = store_->finish(*fixed);
  fixed->impose(state.fixed_values, b.data());
  if (!custom) assembled_rate_ = state.rate;
  return A;
}

void TransportAssembler::Parts::assemble_rhs(const TransportState& state, Vector<double>& b) {
  if (!assembled_rate_ || std::abs(*assembled_rate_ - state.rate) > 1e-9 * std::abs(state.rate))
    fail("a right-hand side needs the matrix to have been assembled with the same rate, {:g}", state.rate);
  add_elements(state, target_for(b), {});
  fixed->impose(state.fixed_values, b.data());
}

void TransportAssembler::Parts::add_elements(const TransportState& state, kernels::Target target,
                                             const CellLauncher& custom) {
  nodal.set(variable::u, custom || (variables(true) & bit(variable::u)) != 0 ? state.u : nullptr);
  nodal.set(variable::history, state.history);
  double largest = 0;
  mesh.comm().together([&] {
    kernels::Findings* next = findings_.data();
    for (std::size_t set = 0; set < sets_.size(); next += sets_[set++].packs().size()) {
      target.places = infos_[set].places.data();
      target.wide_places = infos_[set].wide_places.data();
      if (infos_[set].faces) {
        add_faces(set, state.time, target, next);
      } else {
        add_cells(set, state, target, custom, next);
      }
    }
    const auto findings = download(executor, findings_.data(), findings_.size());
    for (std::size_t set = 0, k = 0; set < sets_.size(); ++set) {
      for (const std::size_t end = k + sets_[set].packs().size(); k < end; ++k) {
        if (findings[k].values[1] > 0) refuse(set, findings[k].values[1], static_cast<bool>(custom));
        largest = std::max(largest, findings[k].values[0]);
      }
    }
  });
  peclet = mesh.comm().max(largest);
}

void TransportAssembler::Parts::add_cells(std::size_t set, const TransportState& state,
                                          const kernels::Target& target, const CellLauncher& custom,
                                          kernels::Findings* findings) {
  const Stabilization& stabilization = equation.stabilization;
  CellCoefficients& terms = coefficients_[set];
  const kernels::Discretization how{.rate = state.rate,
                                    .tau_diffusion = stabilization.diffusion,
                                    .tau_advection = stabilization.advection,
                                    .tau_reaction = stabilization.reaction,
                                    .shock_capturing = state.u ? stabilization.shock_capturing : 0,
                                    .has_history = state.history != nullptr,
                                    .streamline = stabilization.type != Stabilization::Type::none,
                                    .subscales = stabilization.type == Stabilization::Type::asgs,
                                    .revolved = equation.axisymmetric,
                                    .by_parts = by_parts_};
  const std::uint32_t wanted = (custom ? bit(variable::u) | nodal.fields() : terms.variables()) |
                               (how.shock_capturing > 0 ? bit(variable::u) : 0) |
                               (how.has_history ? bit(variable::history) : 0);
  kernels::CellWork work{{},
                         rules(sets_[set].type(), degree(mesh.cells[set])),
                         nodal.inputs(wanted, terms.gradients()),
                         how,
                         target};
  const kernels::Transport transport = terms.at(executor, state.time);
  const bool tuned = executor.info().kind != BackendInfo::Kind::reference;
  // The kernels for tri3 and tet4 get the same result from the centroid alone if nothing varies in a cell.
  const bool uniform =
      !custom && transport.uniform() && !how.has_history && !how.revolved && how.shock_capturing == 0;
  if (tuned && uniform && work.rule.affine && mesh.dimension > 1) work.rule = rules(sets_[set].type(), 1);
  for (const ElementPacks::Pack& pack : sets_[set].packs()) {
    work.elements = sets_[set].view(pack, coordinates.data(), mesh.dimension);
    const auto run = [&](const auto& kernel) { executor.reduce(pack.size, kernel, findings, nullptr); };
    if (custom) {
      custom(work, pack.size, findings);
    } else if (mesh.dimension == 1) {
      with_cell_kernel<1>(work, transport, tuned, run);
    } else if (mesh.dimension == 2) {
      with_cell_kernel<2>(work, transport, tuned, run);
    } else {
      with_cell_kernel<3>(work, transport, tuned, run);
    }
    ++findings;
  }
}

void TransportAssembler::Parts::add_faces(std::size_t set, double time, const kernels::Target& target,
                                          kernels::Findings* findings) {
  FaceLaw& law = laws_[infos_[set].block];
  kernels::AssembleFaces kernel{
      .rule = rules(sets_[set].type(), degree(mesh.faces[infos_[set].block])),
      .nodal = nodal.inputs(law.loss.formula().variables() | law.gain.formula().variables()),
      .measure = infos_[set].faces.value_or(kernels::Measure{}),
      .target = target,
      .loss = law.loss.at(executor, time),
      .gain = law.gain.at(executor, time)};
  for (const ElementPacks::Pack& pack : sets_[set].packs()) {
    kernel.elements = sets_[set].view(pack, coordinates.data(), mesh.dimension);
    executor.reduce(pack.size, kernel, findings++, nullptr);
  }
}

void TransportAssembler::Parts::refuse(std::size_t set, double code, bool custom) const {
  const auto whole = static_cast<Offset>(code);
  const int fault = static_cast<int>(whole % kernels::fault_kinds);
  const LocalIndex element = sets_[set].element_in(static_cast<LocalIndex>(whole / kernels::fault_kinds - 1));
  if (infos_[set].faces) {
    const FaceBlock& block = mesh.faces[infos_[set].block];
    std::vector<std::string_view> names;
    for (const BoundaryLaw& law : equation.laws) {
      if (block.in(law.boundary)) names.push_back(mesh.boundaries[law.boundary].name);
    }
    const std::string place = centre_of(mesh, block[element]);
    if (names.empty()) fail("the density or velocity is not finite on the surface near {}", place);
    fail("the flux, transfer or ambient value of boundary \"{}\" is not finite near {}",
         fmt::join(names, "\" or \""), place);
  }
  const CellBlock& block = mesh.cells[set];
  const std::string cell =
      fmt::format("element {}, near {}", block.tag(element), centre_of(mesh, block[element]));
  if (fault == kernels::degenerate_element) fail("{}, is degenerate: it is flat or turned inside out", cell);
  if (fault == kernels::not_finite) fail("the terms of the equation are not finite in {}", cell);
  if (custom) fail("the equation reports fault {} in {}", fault, cell);
  fail("{} in {}", coefficients_[set].describe(fault), cell);
}

Reactions TransportAssembler::Parts::inflows(const TransportState& state) {
  nodal.set(variable::u, state.u);
  const std::vector<double> residuals = fixed->residuals(nodal.to_host(variable::u));
  Reactions flows = share_reactions(mesh, equation.fixed, equation.axisymmetric, fixed->nodes(), residuals);
  for (std::size_t b = 0; b < mesh.faces.size(); ++b) {
    const FaceBlock& block = mesh.faces[b];
    const Formula loss =
        laws_[b].transfer + (block.interior ? 0.0 : coefficients_[block.cell_block].outflow());
    flows.faces[b] += integrals(block, laws_[b].gain.formula() - loss * Formula::of(variable::u), state.time,
                                degree(block));
  }
  return flows;
}

TransportAssembler::Balance TransportAssembler::Parts::balance(const TransportState& state) {
  const Reactions flows = inflows(state);
  nodal.set(variable::history, state.history);
  const Formula u = Formula::of(variable::u);
  const Formula change = state.rate * u - (state.history ? Formula::of_kernel(variable::history) : 0.0);
  std::array<double, 4> sums{};
  for (const double flow : flows.faces) sums[0] += flow;
  for (const double flow : flows.marks) sums[0] += flow;
  for (std::size_t b = 0; b < mesh.cells.size(); ++b) {
    const auto integral = [&](const Formula& f) {
      return integrals(mesh.cells[b], f, state.time, degree(mesh.cells[b]));
    };
    sums[1] += integral(coefficients_[b][Term::source]);
    sums[2] += integral(coefficients_[b][Term::reaction] * u);
    sums[3] += integral(coefficients_[b][Term::density] * change);
  }
  mesh.comm().all_reduce(std::span<double>(sums), Combine::sum);
  return {sums[0], sums[1], sums[2], sums[3]};
}

TransportAssembler::TransportAssembler(const Mesh& mesh, TransportEquation equation,
                                       const AssemblyOptions& options)
    : parts_(std::make_unique<Parts>(mesh, std::move(equation), options)) {}
TransportAssembler::TransportAssembler(TransportAssembler&&) noexcept = default;
TransportAssembler::~TransportAssembler() = default;

std::span<const LocalIndex> TransportAssembler::fixed_nodes() const { return parts_->fixed->nodes(); }
void TransportAssembler::set_field(int index, std::span<const double> values) {
  parts_->nodal.set_field(index, values);
}
bool TransportAssembler::nonlinear() const { return (parts_->variables(true) & bit(variable::u)) != 0; }
double TransportAssembler::peclet() const { return parts_->peclet; }

bool TransportAssembler::matrix_varies() const {
  return (parts_->variables(false) & (bit(variable::u) | bit(variable::t))) != 0;
}

Matrix<double> TransportAssembler::assemble(const TransportState& state, Vector<double>& b) {
  return parts_->assemble(state, b, {});
}

Matrix<double> TransportAssembler::assemble_with(const CellLauncher& launch, const TransportState& state,
                                                 Vector<double>& b) {
  return parts_->assemble(state, b, launch);
}

void TransportAssembler::assemble_rhs(const TransportState& state, Vector<double>& b) {
  parts_->assemble_rhs(state, b);
}

std::vector<double> TransportAssembler::boundary_flux(const TransportState& state) {
  const Mesh& mesh = parts_->mesh;
  const Reactions flows = parts_->inflows(state);
  std::vector<double> sums(mesh.boundaries.size());
  for (std::size_t b = 0; b < mesh.faces.size(); ++b) {
    for (const int boundary : mesh.faces[b].groups) sums[boundary] += flows.faces[b];
  }
  for (std::size_t b = 0; b < mesh.marks.size(); ++b) {
    for (const int boundary : mesh.marks[b].groups) sums[boundary] += flows.marks[b];
  }
  mesh.comm().all_reduce(std::span(sums), Combine::sum);
  return sums;
}

TransportAssembler::Balance TransportAssembler::balance(const TransportState& state) {
  return parts_->balance(state);
}

double TransportAssembler::integrate(const Formula& integrand, const TransportState& state) {
  parts_->nodal.set(variable::u, state.u);
  double sum = 0;
  for (const CellBlock& block : parts_->mesh.cells)
    sum += parts_->integrals(block, integrand, state.time, parts_->degree(block) + 2);
  return parts_->mesh.comm().sum(sum);
}

double TransportAssembler::integrate(const Formula& integrand, int boundary, const TransportState& state) {
  parts_->nodal.set(variable::u, state.u);
  double sum = 0;
  for (const FaceBlock& block : parts_->mesh.faces) {
    if (block.in(boundary)) sum += parts_->integrals(block, integrand, state.time, parts_->degree(block) + 2);
  }
  return parts_->mesh.comm().sum(sum);
}

}  // namespace linden
