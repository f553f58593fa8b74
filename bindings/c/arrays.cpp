#include "c/arrays.hpp"

#include <algorithm>
#include <limits>

namespace linden::c {

std::string_view scalar_name(int scalar) {
  switch (scalar) {
    case LINDEN_SCALAR_DOUBLE:
      return "double";
    case LINDEN_SCALAR_FLOAT:
      return "float";
    case LINDEN_SCALAR_COMPLEX:
      return "complex";
    default:
      refuse("scalar is {}, which is no linden_scalar", scalar);
  }
}

void require_scalar(const Layout& ranks, std::string_view name, int given, int wanted) {
  ranks.together([&] {
    if (given != wanted)
      refuse("{} is {}, but the matrix is {}", name, scalar_name(given), scalar_name(wanted));
  });
}

void require_memory(const Layout& layout, std::string_view name, int memory) {
  layout.together([&] {
    if (memory != LINDEN_MEMORY_HOST && memory != LINDEN_MEMORY_DEVICE)
      refuse("the memory of {} is {}, which is no linden_memory", name, memory);
    if (memory == LINDEN_MEMORY_DEVICE && !layout.on_device()) {
      refuse(
          "{} asks for a device's memory, but the back end is {}; name a device's in the context's options",
          name, layout.backend());
    }
  });
}

void require_array(const Layout& ranks, std::string_view name, const void* data, std::int64_t count,
                   std::size_t alignment) {
  ranks.together([&] {
    if (count < 0) refuse("{} cannot have {} elements", name, count);
    if (count > 0 && !data) refuse("{} is NULL", name);
    if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0)
      refuse("{} is not aligned to the {} bytes of its type", name, alignment);
  });
}

void require_vectors(const Layout& layout, std::string_view name, const linden_vectors* vectors, int scalar) {
  layout.together([&] {
    require_struct(name, vectors);
    if (vectors->rows != layout.owned())
      refuse("{} has {} rows, but the matrix has {}", name, vectors->rows, layout.owned());
    if (vectors->columns < 1 || vectors->columns > std::numeric_limits<int>::max())
      refuse("{} cannot have {} columns", name, vectors->columns);
    const std::int64_t widest = std::numeric_limits<std::int64_t>::max() / 16 / vectors->columns;
    if (vectors->stride != 0 && (vectors->stride < vectors->rows || vectors->stride > widest))
      refuse("{} has {} rows, so its stride cannot be {}", name, vectors->rows, vectors->stride);
  });
  require_scalar(layout, name, vectors->scalar, scalar);
  require_memory(layout, name, vectors->memory);
  require_array(layout, name, vectors->data, vectors->rows,
                scalar == LINDEN_SCALAR_FLOAT ? alignof(float) : alignof(double));
}

FlaggedArrays::FlaggedArrays(Layout layout, int flags) : layout_(std::move(layout)), flags_(flags) {
  layout_.together([&] {
    if (flags < 0 || flags >= 2 * LINDEN_COMPLETE_RHS)
      refuse("flags is {}, which is no sum of Linden's flags", flags);
    if ((flags & LINDEN_FLOAT) && (flags & LINDEN_COMPLEX))
      refuse("flags has LINDEN_FLOAT and LINDEN_COMPLEX, but complex numbers are pairs of double");
  });
  require_memory(layout_, "LINDEN_ON_DEVICE", memory());
}

int FlaggedArrays::scalar() const {
  if (flags_ & LINDEN_COMPLEX) return LINDEN_SCALAR_COMPLEX;
  return flags_ & LINDEN_FLOAT ? LINDEN_SCALAR_FLOAT : LINDEN_SCALAR_DOUBLE;
}

IndexView FlaggedArrays::indices(std::string_view name, const void* data, std::int64_t count) {
  if (flags_ & LINDEN_INDEX_64) return on_host<std::int64_t>(name, data, count);
  return on_host<std::int32_t>(name, data, count);
}

Vector<double> checked_coordinates(const Layout& unknowns, std::int64_t nodes, int dimension,
                                   const double* coordinates) {
  unknowns.together([&] {
    if (nodes < 0 || nodes > unknowns.global())
      refuse("nodes must be from 0 to {}, not {}", unknowns.global(), nodes);
  });
  const std::int64_t count = nodes * std::clamp(dimension, 0, 3);
  return bindings::import_coordinates(
      unknowns, checked_span<const double>(unknowns, "coordinates", coordinates, count), dimension);
}

}  // namespace linden::c
