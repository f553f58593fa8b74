#include "support/executors.hpp"

#include <cstdlib>
#include <map>
#include <sstream>

#include "comm/launcher.hpp"
#include "exec/cpu/levels.hpp"
#include "exec/emulated/emulator.hpp"

namespace linden::test {
namespace {

Executor make_executor(const std::string& name) {
  if (name.starts_with("cpu_")) return Executor::cpu(name.substr(4));
  return name == "emulated_64" ? emulated::make_executor({.group_size = 64}) : Executor::named(name);
}

}  // namespace

std::vector<std::string> executor_names() {
  std::vector<std::string> names;
  if (const char* chosen = std::getenv("LINDEN_TEST_EXECUTORS")) {
    std::istringstream list(chosen);
    for (std::string name; std::getline(list, name, ',');) names.push_back(name);
    return names;
  }
  names = {"reference", "cpu", "emulated"};
  if (JobLauncher::find().present) return names;
  names.emplace_back("emulated_64");
  const std::vector<std::string_view> levels = simd_levels();
  for (std::size_t k = 1; k < levels.size(); ++k) names.push_back("cpu_" + std::string(levels[k]));
  return names;
}

std::vector<std::string> device_names() {
  std::vector<std::string> names = executor_names();
  std::erase_if(names,
                [](const std::string& name) { return name == "reference" || name.starts_with("cpu"); });
  return names;
}

const Executor& executor_named(const std::string& name) {
  static std::map<std::string, Executor> made;
  if (!made.contains(name)) made.emplace(name, make_executor(name));
  return made.at(name);
}

}  // namespace linden::test
