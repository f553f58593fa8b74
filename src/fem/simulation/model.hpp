#pragma once

#include <span>
#include <vector>

#include "fem/assembly/transport.hpp"
#include "fem/case/case.hpp"

namespace linden {

/// Where a run's time goes, in seconds.
struct Phases {
  double mesh = 0, pattern = 0, assemble = 0, setup = 0, solve = 0, evaluate = 0, write = 0;
};

/// A case on a mesh: its equation, ready to assemble, and its formulas at the nodes. Both must outlive it.
/// Calls are collective, since a formula that is not finite is refused on all ranks.
class Model {
 public:
  Model(const Case& problem, const Mesh& mesh);

  const Case& problem() const { return problem_; }
  const Mesh& mesh() const { return mesh_; }
  const Layout& layout() const { return mesh_.layout(); }
  const TransportEquation& equation() const { return equation_; }
  TransportAssembler& assembler() { return assembler_; }

  /// Replaces one of the case's fields, at every local node.
  void set_field(int index, HostVector<double> values);

  /// At the owned nodes.
  HostVector<double> at_nodes(const Quantity& quantity, double time) const;
  /// At the assembler's fixed nodes; where boundaries meet, the later one's.
  std::vector<double> fixed_values(double time) const;
  /// What `u` holds at the fixed nodes.
  std::vector<double> fixed_part(const Vector<double>& u) const;
  void impose(std::span<const double> fixed_values, Vector<double>& u) const;

 private:
  struct FixedPart {
    Quantity value;
    std::vector<LocalIndex> places;  ///< Among the fixed nodes.
  };

  double at_node(const Quantity& quantity, const HostFormula& formula, LocalIndex node, double time) const;

  const Case& problem_;
  const Mesh& mesh_;
  TransportEquation equation_;
  std::vector<HostVector<double>> fields_;
  TransportAssembler assembler_;
  std::vector<FixedPart> fixed_parts_;
  Array<const LocalIndex> fixed_nodes_;
  Array<double> staged_;    ///< Fixed values on their way to or from the executor.
  Array<double> replaced_;  ///< What they overwrite.
};

}  // namespace linden
