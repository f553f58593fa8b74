#include "solve/driver/verdict/residual_meter.hpp"

#include "core/trace.hpp"
#include "solve/driver/verdict/host_entries.hpp"

namespace linden {

template <class T>
ResidualMeter<T>::ResidualMeter(PreparedSystem<T>& system, const Vector<T>& b, double unit)
    : system_(system), b_(b), unit_(unit), fields_(system.is_scaled() ? system.fields() : nullptr) {}

template <class T>
bool ResidualMeter<T>::tell_fields_apart() {
  if (fields_) return false;
  const FieldResidual<T>* fields = system_.fields();
  if (fields && !fields->is_redundant()) fields_ = fields;
  return fields_ != nullptr;
}

template <class T>
Measurement ResidualMeter<T>::measure(const Vector<T>* x) {
  const trace::Span span(trace::Kind::phase, "true residual");
  Measurement found = fields_ ? measure_fields(x) : measure_whole(x);
  // An entry of x that no row uses is not seen in the residual.
  if (!std::isfinite(found.solution()) || std::isnan(found.norms.plain.residual)) {
    found.norms.plain.residual = std::numeric_limits<double>::infinity();
    for (FieldNorms& field : found.fields)
      field.plain = field.iterated = std::numeric_limits<Wide>::infinity();
  }
  return found;
}

template <class T>
Measurement ResidualMeter<T>::measure_whole(const Vector<T>* x) {
  const ResidualNorms norms = system_.true_residual().measure(b_, x, unit_, r_);
  double reducible = norms.plain.residual;
  if (system_.null_space().constrains_b()) {
    system_.null_space().remove_from(r_, Side::left);
    reducible = norm(r_);
  }
  const Wide residual = Wide{reducible} / unit_;
  return {norms, {{.plain = residual, .iterated = residual, .x = {norms.solution, norms.solution}}}};
}

template <class T>
Measurement ResidualMeter<T>::measure_fields(const Vector<T>* x) {
  std::optional<HostEntries<T>> entries;
  if (x) entries.emplace(*x);
  return fields_->measure(HostEntries<T>(b_).span(), x ? entries->span().data() : nullptr, unit_, host_r_,
                          [&](std::span<W> r) { system_.null_space().remove_from_entries(r, Side::left); });
}

template <class T>
Vector<T>& ResidualMeter<T>::for_method(const std::vector<bool>& open, Wide norm, Vector<T>& spare) {
  if (fields_) {
    set_entries<T>(fields_->for_method(host_r_, open, norm), r_);
  } else {
    scale(static_cast<double>(1 / (norm * unit_)), r_, r_);
  }
  system_.renumber(r_, spare);
  return r_;
}

template <class T>
std::vector<FieldSize> ResidualMeter<T>::sizes(const Vector<T>& correction) const {
  if (!fields_ && system_.null_space().empty()) {
    const Wide size = norm(correction);
    return {{size, size}};
  }
  HostVector<W> entries = system_.in_callers_terms(correction);
  system_.null_space().remove_from_entries(entries, Side::right);
  if (fields_) return fields_->sizes(entries);
  Wide size = 0;
  for (const W entry : entries) size += wide_square(entry);
  finish_norms(comm_of(b_.layout()), std::span(&size, 1));
  return {{size, size}};
}

#define INSTANTIATE(T) template class ResidualMeter<T>;
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
