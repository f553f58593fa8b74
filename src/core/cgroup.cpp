#include "core/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace linden {
namespace {

bool lists(const std::string& names, const std::string& name) {
  return (',' + names + ',').find(',' + name + ',') != std::string::npos;
}

struct Membership {
  int version = 0;
  std::string path;
};

/// Lines are "ID:CONTROLLERS:PATH". A controller is in version 2's hierarchy unless one of version 1 has it.
Membership membership(const std::string& root, const std::string& controller) {
  Membership found;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (lists(controllers, controller)) return {1, path};
    if (controllers.empty()) found = {2, path};
  }
  return found;
}

/// The folders of this process's group and of its ancestors, as far up as they are mounted.
std::vector<std::string> folders_of(const std::string& root, const std::string& controller) {
  const Membership group = membership(root, controller);
  std::vector<std::string> folders;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // "ID PARENT DEVICE TOP MOUNT-POINT ... - TYPE SOURCE OPTIONS"
    std::istringstream words(line);
    std::string word, top, mount_point, type, options;
    words >> word >> word >> word >> top >> mount_point;
    while (words >> word && word != "-") {
    }
    words >> type >> word >> options;
    if (group.version == 1 ? type != "cgroup" || !lists(options, controller) : type != "cgroup2") continue;
    // A container mounts its own group as the top, and may still be told the host's path to it.
    if (top == "/") top.clear();
    std::string below = (group.path + '/').starts_with(top + '/') ? group.path.substr(top.size()) : "";
    const std::string mounted = root + mount_point;
    for (; below.size() > 1; below.resize(below.rfind('/'))) folders.push_back(mounted + below);
    folders.push_back(mounted);
  }
  return folders;
}

struct MemoryFiles {
  const char *limit, *usage, *active_cache, *inactive_cache;
};

constexpr MemoryFiles memory_files[]{
    {"/memory.max", "/memory.current", "active_file", "inactive_file"},
    {"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_active_file", "total_inactive_file"}};

std::optional<std::size_t> free_in(const std::string& folder) {
  constexpr std::size_t unlimited = std::size_t{1} << 62;  // Version 1 gives about 2⁶³ for no limit.
  for (const MemoryFiles& files : memory_files) {
    const std::size_t limit = kernel_number(folder + files.limit).value_or(unlimited);
    if (limit >= unlimited) continue;
    std::size_t used = kernel_number(folder + files.usage).value_or(0);
    for (const char* cache : {files.active_cache, files.inactive_cache})
      used -= std::min(used, kernel_number(folder + "/memory.stat", cache).value_or(0));
    return limit - std::min(limit, used);
  }
  return std::nullopt;
}

std::optional<double> quota_in(const std::string& folder) {
  double quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

template <class Limit>
std::optional<Limit> least(const std::vector<std::string>& folders,
                           std::optional<Limit> (*limit_in)(const std::string&)) {
  std::optional<Limit> found;
  for (const std::string& folder : folders) {
    if (const std::optional<Limit> limit = limit_in(folder)) found = std::min(*limit, found.value_or(*limit));
  }
  return found;
}

}  // namespace

ControlGroups::ControlGroups(const std::string& root)
    : memory_folders_(folders_of(root, "memory")), cpu_folders_(folders_of(root, "cpu")) {}

std::optional<std::size_t> ControlGroups::free_bytes() const { return least(memory_folders_, free_in); }
std::optional<double> ControlGroups::cpu_quota() const { return least(cpu_folders_, quota_in); }

std::optional<std::size_t> kernel_number(const std::string& path, const std::string& label) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

}  // namespace linden
