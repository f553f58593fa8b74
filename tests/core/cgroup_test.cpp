#include "core/cgroup.hpp"

#include <filesystem>
#include <fstream>
#include <map>

#include "support/executors.hpp"
#include "support/scratch.hpp"

namespace linden::test {
namespace {

/// The groups of a process whose root folder has these files.
ControlGroups groups_with(const Scratch& scratch, const std::map<std::string, std::string>& files) {
  const std::string root = scratch.path(std::to_string(world().rank()));
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text << '\n';
  }
  return ControlGroups(root);
}

TEST(ControlGroups, AJobsLimitsHoldForItsTasks) {
  const Scratch scratch;
  const ControlGroups groups =
      groups_with(scratch, {{"/proc/self/cgroup", "0::/slurm/job_7/task_0"},
                            {"/proc/self/mountinfo",
                             "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                             "30 22 0:26 / /cg rw shared:9 - cgroup2 cgroup2 rw,nsdelegate"},
                            {"/cg/slurm/job_7/task_0/memory.max", "max"},
                            {"/cg/slurm/job_7/task_0/cpu.max", "max 100000"},
                            {"/cg/slurm/job_7/memory.max", "1000"},
                            {"/cg/slurm/job_7/memory.current", "700"},
                            {"/cg/slurm/job_7/memory.stat", "anon 400\ninactive_file 200\nactive_file 50"},
                            {"/cg/slurm/job_7/cpu.max", "400000 100000"},
                            {"/cg/slurm/memory.max", "9000"},
                            {"/cg/slurm/cpu.max", "250000 100000"}});
  EXPECT_EQ(groups.free_bytes(), 550);
  EXPECT_EQ(groups.cpu_quota(), 2.5);
}

TEST(ControlGroups, Version1HasAHierarchyForEachController) {
  const Scratch scratch;
  const ControlGroups groups = groups_with(
      scratch, {{"/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/ab\n3:memory:/job/step\n0::/"},
                {"/proc/self/mountinfo",
                 "30 22 0:26 / /cg/unified rw - cgroup2 cgroup2 rw\n"
                 "31 22 0:27 / /cg/memory rw - cgroup cgroup rw,memory\n"
                 "32 22 0:28 /docker/ab /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct"},
                {"/cg/memory/job/step/memory.limit_in_bytes", "9223372036854771712"},
                {"/cg/memory/job/memory.limit_in_bytes", "1000"},
                {"/cg/memory/job/memory.usage_in_bytes", "300"},
                {"/cg/memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 100"},
                {"/cg/cpu/cpu.cfs_quota_us", "50000"},
                {"/cg/cpu/cpu.cfs_period_us", "100000"}});
  EXPECT_EQ(groups.free_bytes(), 800);
  EXPECT_EQ(groups.cpu_quota(), 0.5);
}

TEST(ControlGroups, MaySetNoLimit) {
  const Scratch scratch;
  const ControlGroups groups =
      groups_with(scratch, {{"/proc/self/cgroup", "4:cpu:/"},
                            {"/proc/self/mountinfo", "32 22 0:28 / /cg rw - cgroup cgroup rw,cpu"},
                            {"/cg/cpu.cfs_quota_us", "-1"},
                            {"/cg/cpu.cfs_period_us", "100000"}});
  EXPECT_FALSE(groups.free_bytes());
  EXPECT_FALSE(groups.cpu_quota());
}

}  // namespace
}  // namespace linden::test
