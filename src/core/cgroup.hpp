#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace linden {

/// The limits that Linux's control groups, of version 1 or 2, set on this process. A batch system sets them
/// on a job's group, which lies above the process's own, so each is the least over all the ancestors.
class ControlGroups {
 public:
  /// Finds the groups, from the /proc and the mounts under `root`.
  explicit ControlGroups(const std::string& root = "");

  /// What the groups' processes may still take together. Cached files count as free. Empty with no limit.
  std::optional<std::size_t> free_bytes() const;
  /// How many processors' time they may use together. Empty with no limit.
  std::optional<double> cpu_quota() const;

 private:
  std::vector<std::string> memory_folders_, cpu_folders_;
};

/// The number after the word `label` in a file of the kernel's; with no label, its first word.
std::optional<std::size_t> kernel_number(const std::string& path, const std::string& label = "");

}  // namespace linden
