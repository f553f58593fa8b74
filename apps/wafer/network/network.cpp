#include "wafer/network/network.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace linden::wafer {

std::vector<int> Line::starts(const Shares& shares) const {
  std::vector<int> result(length + 1);
  for (int k = 0; k < length; ++k) result[k + 1] = result[k] + shares.count((*this)[k]);
  return result;
}

std::unique_ptr<Network> make_network(const Wafer& wafer, Mode mode) {
  if (wafer.machine().colours < Network::colours) {
    fail("the fabric pipeline needs {} colours, and the machine has {}", Network::colours,
         wafer.machine().colours);
  }
  return mode == Mode::messages ? make_routed_network(wafer) : make_counted_network(wafer);
}

std::vector<std::vector<int>> senders(Reduction pattern, int length) {
  const int group = static_cast<int>(std::ceil(std::sqrt(length)));
  const auto receiver = [&](int k) {
    if (pattern == Reduction::star) return 0;
    if (pattern == Reduction::tree) return k & (k - 1);
    return pattern == Reduction::two_phase && k % group == 0 ? k - group : k - 1;
  };
  std::vector<std::vector<int>> result(length);
  for (int k = 1; k < length; ++k) result[receiver(k)].push_back(k);
  return result;
}

}  // namespace linden::wafer
