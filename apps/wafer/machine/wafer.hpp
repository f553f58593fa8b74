#pragma once

#include <algorithm>
#include <utility>

#include "core/parallel.hpp"
#include "wafer/machine/cost.hpp"
#include "wafer/machine/field.hpp"
#include "wafer/machine/machine.hpp"

namespace linden::wafer {

/// All that a program sees of the machine: one PE's memory, and its clock.
class Pe {
 public:
  template <class T>
  std::span<T> operator[](Field<T>& field) const {
    return field.on(index_);
  }
  template <class T>
  std::span<const T> operator[](const Field<T>& field) const {
    return field.on(index_);
  }

  void count_nonzeros(std::size_t count) { cycles_ += count * machine_.nonzero_cycles; }
  void count_elements(std::size_t count) { cycles_ += count * machine_.element_cycles; }
  float divide(float a, float b) {
    cycles_ += machine_.division_cycles;
    return a / b;
  }

 private:
  friend class Wafer;
  Pe(const Machine& machine, int index) : machine_(machine), index_(index) {}

  const Machine& machine_;
  int index_;
  std::int64_t cycles_ = 0;
};

/// A grid of simulated PEs with their host link, and the account of what they have done.
class Wafer {
 public:
  Wafer(const Machine& machine, Grid grid);

  const Machine& machine() const { return machine_; }
  Grid grid() const { return grid_; }
  /// The memory in use on the fullest PE, with its code.
  std::int64_t peak_bytes() const { return *std::ranges::max_element(used_bytes_); }

  /// Allocates a field of zeros. As on the hardware, memory is never freed. Throws ResourceError if a PE
  /// overflows, as do the two functions below.
  Field<float> allocate(std::string_view name, const Shares& shares);
  /// Allocates, and fills over the host link.
  template <class T>
  Field<T> load(std::string_view name, const Shares& shares, HostVector<T> data, int bytes = sizeof(T)) {
    reserve(name, shares, bytes);
    cross_link(Step::send, shares, bytes);
    return {shares, std::move(data), bytes};
  }
  Indices load_indices(std::string_view name, const Shares& shares, HostVector<std::int32_t> data,
                       Offset bound) {
    return load(name, shares, std::move(data), index_bytes(bound));
  }

  /// Over the host link. Element k, with all shares laid end to end, becomes `element(k)`.
  template <class Element>
  void send(Field<float>& field, const Element& element) {
    cross_link(Step::send, field.shares_, field.element_bytes_);
    parallel_for(field.shares_.total(), [&](Offset k) { field.data_[k] = static_cast<float>(element(k)); });
  }
  /// Over the host link: all shares, end to end. Valid until the field changes.
  template <class T>
  std::span<const T> collect(const Field<T>& field) {
    cross_link(Step::collect, field.shares_, field.element_bytes_);
    return field.data_;
  }

  /// Runs `program(pe)` on every PE. The step lasts as long as the slowest.
  template <class Program>
  void compute(const Program& program) {
    const int parts = parts_for(words_);
    std::vector<std::int64_t> slowest(parts);
    for_each_part(parts, [&](int part) {
      const std::int64_t pes = grid_.pes();
      std::int64_t cycles = 0;
      for (auto index = static_cast<int>(pes * part / parts); index < pes * (part + 1) / parts; ++index) {
        Pe pe(machine_, index);
        program(pe);
        cycles = std::max(cycles, pe.cycles_);
      }
      slowest[part] = cycles;
    });
    charge_cycles(Step::compute, *std::ranges::max_element(slowest));
  }

  /// Reads a number that is equal on all PEs, so that the simulator can take the branch that they all take.
  float agreed(const Field<float>& field, int element) const { return field.on(0)[element]; }

  void charge_cycles(Step step, std::int64_t cycles);
  /// Charges the time for the worker to read and write `bytes`.
  void charge_worker(Step step, std::int64_t bytes);
  /// The cost since the last call.
  Cost take_cost() { return std::exchange(cost_, {}); }

 private:
  void reserve(std::string_view name, const Shares& shares, int element_bytes);
  void cross_link(Step step, const Shares& shares, int element_bytes);

  Machine machine_;
  Grid grid_;
  std::vector<std::int64_t> used_bytes_;
  std::int64_t words_ = 0;  ///< On all PEs; a measure of the simulator's own work.
  Cost cost_;
};

/// The two steps that a run pays once: a problem of `bytes_in` starts, and `bytes_out` come back.
Cost session_cost(const Machine& machine, std::int64_t bytes_in, std::int64_t bytes_out);

}  // namespace linden::wafer
