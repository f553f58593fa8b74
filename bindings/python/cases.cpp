#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <atomic>
#include <map>
#include <thread>

#include "fem/simulation/simulate.hpp"
#include "python/native.hpp"
#include "sampling/sample.hpp"

namespace linden::python {
namespace {

/// A mesh and fields on it, with the nodes in the order of its file.
class Picture {
 public:
  void take_mesh(const Mesh& mesh) {
    dimension_ = mesh.dimension;
    place_.resize(mesh.local_nodes());
    for (LocalIndex i = 0; i < mesh.local_nodes(); ++i)
      place_[i] = mesh.file_order.empty() ? i : mesh.file_order[i];
    points_ = reordered(mesh.coordinates, dimension_);
    for (const CellBlock& block : mesh.cells) {
      Cells& cells = cells_[block.type];
      for (const LocalIndex node : block.nodes) cells.push_back(place_[node]);
    }
  }

  void take_field(const std::string& name, std::span<const double> values) {
    fields_[name] = reordered(values, 1);
  }

  /// With the report, as the package's `_cases` module expects them.
  nb::tuple finish(const Json& report) && {
    nb::dict cells, fields;
    for (auto& [type, nodes] : cells_)
      cells[std::string(traits(type).name).c_str()] =
          nb::make_tuple(to_numpy(std::move(nodes)), traits(type).nodes);
    for (auto& [name, values] : fields_) fields[name.c_str()] = to_numpy(std::move(values));
    return nb::make_tuple(report.dump(), to_numpy(std::move(points_)), dimension_, cells, fields);
  }

 private:
  using Cells = std::vector<GlobalIndex>;

  std::vector<double> reordered(std::span<const double> values, int width) const {
    std::vector<double> result(place_.size() * width);
    for (std::size_t i = 0; i < place_.size(); ++i)
      std::copy_n(values.data() + i * width, width, result.data() + place_[i] * width);
    return result;
  }

  int dimension_ = 1;
  std::vector<GlobalIndex> place_;
  std::vector<double> points_;
  std::map<ElementType, Cells> cells_;
  std::map<std::string, std::vector<double>> fields_;
};

Json case_of(const Context& context, const std::string& text, bool is_path) {
  return is_path ? read_case(context, text) : Json::parse(text, "case");
}

nb::tuple run_simulation(const Context& context, const std::string& text, bool is_path,
                         const std::string& output) {
  Picture picture;
  SignalWatch signals;
  const SimulationResult result = without_the_gil(context, [&] {
    return simulate(context, case_of(context, text, is_path),
                    {.output = output, .progress = [&](std::string_view) { signals.poll(); }},
                    [&](const Mesh& mesh, const Vector<double>& u) {
                      picture.take_mesh(mesh);
                      picture.take_field("u", u.to_host());
                    });
  });
  return std::move(picture).finish(result.report);
}

nb::tuple run_sampling(const Context& context, const std::string& text, bool is_path,
                       const std::string& output, std::optional<std::int64_t> samples,
                       std::optional<double> rmse, std::optional<double> budget, std::uint64_t seed,
                       bool fields) {
  Picture picture;
  SignalWatch signals;
  // Workers are at work while progress is shown, so an interruption is kept until they have stopped.
  std::exception_ptr interruption;
  std::atomic<bool> interrupted = false;
  sampling::SampleOptions options{
      .samples = samples, .rmse = rmse, .budget = budget, .seed = seed, .output = output};
  options.interrupted = [&] { return interrupted.load(); };
  options.progress = [&, caller = std::this_thread::get_id()](std::string_view) {
    try {
      if (std::this_thread::get_id() == caller) signals.poll();
    } catch (const nb::python_error&) {
      interruption = std::current_exception();
      interrupted = true;
    }
  };
  if (fields) {
    options.inspect = [&](const Mesh& mesh) {
      picture.take_mesh(mesh);
      for (const NodalField& field : mesh.fields) picture.take_field(field.name, field.values);
    };
  }
  const sampling::SampleResult result = without_the_gil(
      context, [&] { return sampling::sample(context, case_of(context, text, is_path), options); });
  if (interruption) std::rethrow_exception(interruption);
  return std::move(picture).finish(result.report);
}

}  // namespace

void add_cases(nb::module_& module) {
  module.def("simulate", run_simulation);
  module.def("sample", run_sampling, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace linden::python
