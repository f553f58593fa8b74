#include "support/executors.hpp"

#include <cstdlib>
#include <map>
#include <sstream>

#include "exec/cpu/levels.hpp"

namespace linden::test {

std::vector<std::string> executor_names() {
  std::vector<std::string> names;
  if (const char* chosen = std::getenv("LINDEN_TEST_EXECUTORS")) {
    std::istringstream list(chosen);
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }
  names = {"reference", "cpu"};
  if (started_by_launcher()) return names;
  const std::vector<std::string_view> levels = simd_levels();
  for (std::size_t k = 1; k < levels.size(); ++k) names.push_back("cpu_" + std::string(levels[k]));
  return names;
}

const Executor& executor_named(const std::string& name) {
  static std::map<std::string, Executor> made;
  if (!made.contains(name))
    made.emplace(name, name.starts_with("cpu_") ? Executor::cpu(name.substr(4)) : Executor::named(name));
  return made.at(name);
}

}  // namespace linden::test
