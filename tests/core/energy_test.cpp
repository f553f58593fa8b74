#include "core/energy.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "support/executors.hpp"
#include "support/scratch.hpp"

namespace linden::test {
namespace {

/// A powercap folder of this rank's own.
class EnergyMeterTest : public testing::Test {
 protected:
  void zone(const std::string& folder, const std::string& name, long microjoules) const {
    std::filesystem::create_directories(root_ / folder);
    std::ofstream(root_ / folder / "name") << name << '\n';
    std::ofstream(root_ / folder / "max_energy_range_uj") << "100000000\n";
    std::ofstream(root_ / folder / "energy_uj") << microjoules << '\n';
  }
  EnergySources sources(const std::string& nvml = "/no/such/library.so") const {
    return {.powercap = root_, .nvml = nvml, .interval = std::chrono::hours(1)};
  }
  void TearDown() override { world().barrier(); }

  Scratch scratch_;
  std::filesystem::path root_ = scratch_.path("powercap" + std::to_string(world().rank()));
};

TEST_F(EnergyMeterTest, AddsPackagesAndMemoryOnceEach) {
  const auto set_all = [&](long microjoules) {
    zone("intel-rapl:0", "package-0", microjoules);
    zone("intel-rapl:1", "package-1", 2 * microjoules);
    zone("intel-rapl:0:1", "dram", 4 * microjoules);
    zone("intel-rapl:0:0", "core", microjoules);
    zone("intel-rapl:2", "psys", microjoules);
    zone("intel-rapl-mmio:0", "package-0", microjoules);
  };
  set_all(1'000'000);
  EnergyMeter meter(sources());
  set_all(3'000'000);
  EXPECT_DOUBLE_EQ(meter.read().processors.value(), 14);
  EXPECT_FALSE(meter.read().devices);
  meter.restart();
  set_all(4'000'000);
  EXPECT_DOUBLE_EQ(meter.read().processors.value(), 7);
}

TEST_F(EnergyMeterTest, FollowsACounterThatWraps) {
  zone("intel-rapl:0", "package-0", 90'000'000);
  EnergyMeter meter(sources());
  zone("intel-rapl:0", "package-0", 80'000'000);
  EXPECT_DOUBLE_EQ(meter.read().processors.value(), 90);
  zone("intel-rapl:0", "package-0", 10'000'000);
  EXPECT_DOUBLE_EQ(meter.read().processors.value(), 120);
}

TEST_F(EnergyMeterTest, GivesNothingRatherThanAPartOrZero) {
  EXPECT_FALSE(EnergyMeter(sources()).read().processors);
  zone("intel-rapl:0", "package-0", 5);
  zone("intel-rapl:1", "package-1", 5);
  EnergyMeter meter(sources());
  EXPECT_FALSE(meter.read().processors);
  zone("intel-rapl:0", "package-0", 5'000'000);
  std::filesystem::remove(root_ / "intel-rapl:1/energy_uj");
  EXPECT_FALSE(meter.read().processors);
}

TEST_F(EnergyMeterTest, AddsTheGpusThatNvmlKnows) {
  if (!std::filesystem::exists(LINDEN_NVML_STAND_IN)) GTEST_SKIP() << "away from the build folder";
  EXPECT_DOUBLE_EQ(EnergyMeter(sources(LINDEN_NVML_STAND_IN)).read().devices.value(), 4.5);
}

}  // namespace
}  // namespace linden::test
