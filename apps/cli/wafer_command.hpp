#pragma once

// What the `wafer` commands share.

#include "cli/operands.hpp"
#include "wafer/product/plan.hpp"
#include "wafer/solve/solve.hpp"

namespace linden::cli {

/// Chooses the machine, and simulates on the first rank while any others wait.
class WaferCommand : public Command {
 public:
  void declare(Flags& flags) override;
  Exit run(const Invocation& invocation) final;

 protected:
  /// Reads the options that are the command's own.
  virtual void describe(OptionReader& /*reader*/) {}
  virtual Exit simulate(const Invocation& invocation) = 0;

  const wafer::Machine& machine() const { return machine_; }
  const std::string& machine_name() const { return machine_name_; }
  /// The keys that every result has.
  Json begin_json() const;
  std::string describe_machine() const;

 private:
  std::string machine_name_ = "wse3";
  wafer::Machine machine_;
};

/// For those that take a matrix and write a vector.
class WaferMatrixCommand : public WaferCommand {
 public:
  void declare(Flags& flags) override;

 protected:
  std::optional<wafer::Grid> chosen_grid() const;
  std::optional<wafer::Mode> chosen_mode() const;
  /// Refuses a complex matrix.
  Matrix<double> real_matrix(io::MatrixFile& file) const;
  /// Adds the matrix, the machine and the grid to both forms of a report. No mode: no network was used.
  void describe_run(const Matrix<double>& A, wafer::Grid grid, std::optional<wafer::Mode> mode,
                    std::int64_t peak_pe_bytes, bool scaled, Json& json, Summary& summary) const;

  std::string matrix_, output_;

 private:
  std::string grid_, mode_;
};

/// Refuses a complex vector, and one of several columns.
std::vector<double> real_vector(const Layout& layout, io::Entries entries);
void write_if_named(const std::string& path, const Layout& layout, std::span<const double> values);

/// Gives the page of `--report`, if there is one, a picture of the PEs' entries.
void exhibit_load(const Invocation& invocation, const wafer::Plan& plan);

/// The steps that the pipeline has.
std::vector<wafer::Step> steps_of(wafer::Pipeline pipeline, bool solving = false);
/// Adds `cycles`, `host_link_bytes` and `modelled_seconds`.
Json with_cost(Json json, const wafer::Cost& cost, std::span<const wafer::Step> steps);
/// A line for each step.
std::string step_table(const wafer::Cost& cost, std::span<const wafer::Step> steps);
/// Adds a solve's cost, and what its products would cost on a GPU and by the host pipeline, to both forms
/// of a report.
void describe_solve_cost(const Csr<double>& A, const wafer::Machine& machine, const wafer::Solution& solution,
                         std::optional<wafer::Grid> given_grid, Json& json, Summary& summary);
/// Three digits and a unit, such as "12.3 MB".
std::string size_text(std::int64_t bytes);
/// Such as "3.1× faster than" or "2× slower than".
std::string compared(double seconds, double other_seconds);

}  // namespace linden::cli
