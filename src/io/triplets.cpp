#include "io/triplets.hpp"

#include "core/fail.hpp"

namespace linden::io {

void require_rising(std::span<const Offset> pointers, Offset count, std::string_view origin) {
  if (const auto fall = std::ranges::is_sorted_until(pointers); fall != pointers.end())
    fail("{}: pointer {} is less than the one before it", origin, fall - pointers.begin() + 1);
  if (pointers.front() != 0) fail("{}: the first pointer is not at the first entry", origin);
  if (pointers.back() != count)
    fail("{}: the pointers cover {} entries, but there are {}", origin, pointers.back(), count);
}

HostVector<TripletIndex> expand_pointers(std::span<const Offset> pointers, Offset first, Offset count) {
  HostVector<TripletIndex> outer(count);
  parallel_for(std::ssize(pointers) - 1, [&](Offset line) {
    const Offset end = std::min(pointers[line + 1] - first, count);
    for (Offset k = std::max<Offset>(pointers[line] - first, 0); k < end; ++k)
      outer[k] = static_cast<TripletIndex>(line);
  });
  return outer;
}

}  // namespace linden::io
