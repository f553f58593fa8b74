#include "dense/devices/rank_memory.hpp"

#include "core/fail.hpp"
#include "exec/gpu/device_backend.hpp"

namespace linden::dense {

void RankMemory::attach(const Descriptor& file, std::span<std::byte> bytes) {
  std::shared_ptr<void> memory = map_shared(file, bytes.size());
  gpu::Driver& driver = gpu::driver_of(device_.backend());
  if (driver.lock_pages(memory.get(), bytes.size()))
    memory = {memory.get(), [&driver, mapping = memory](void* pages) { driver.unlock_pages(pages); }};
  mapped_[bytes.data()] = {std::move(memory), bytes.size()};
}

void RankMemory::detach(std::byte* start) {
  const auto mapping = mapped_.find(start);
  if (mapping == mapped_.end()) return;
  for (auto held = held_.lower_bound(start);
       held != held_.end() && held->first < start + mapping->second.bytes;)
    release(held++->first, {});
  mapped_.erase(mapping);
}

bool RankMemory::hold(std::span<std::byte> bytes) {
  if (bytes.size() > room_) return false;
  const std::byte* source = on_host(bytes.data(), bytes.size());
  std::shared_ptr<void> copy;
  try {
    copy = device_.allocate(bytes.size());
  } catch (const ResourceError&) {
    return false;  // Another program has taken the room.
  }
  device_.copy(copy.get(), source, bytes.size(), Direction::to_device);
  held_[bytes.data()] = {std::move(copy), bytes.size()};
  room_ -= bytes.size();
  return true;
}

void RankMemory::release(std::byte* start, std::span<std::byte> wanted) {
  const std::byte* source = on_device(wanted.data(), wanted.size());
  if (!held_.contains(start) || (!source && !wanted.empty()))
    fail<Error>("a rank released memory that the device does not hold");
  if (!wanted.empty())
    device_.copy(on_host(wanted.data(), wanted.size()), source, wanted.size(), Direction::to_host);
  room_ += held_.extract(start).mapped().bytes;
}

std::byte* RankMemory::on_host(std::byte* start, std::size_t bytes) const {
  if (std::byte* found = find(mapped_, start, bytes)) return found;
  fail<Error>("a rank named memory that it does not share with the device's server");
}

std::byte* RankMemory::find(const Ranges& ranges, std::byte* start, std::size_t bytes) {
  const auto after = ranges.upper_bound(start);
  if (after == ranges.begin()) return nullptr;
  const auto& [first, range] = *std::prev(after);
  const std::size_t offset = start - first;
  return offset <= range.bytes && bytes <= range.bytes - offset
             ? static_cast<std::byte*>(range.memory.get()) + offset
             : nullptr;
}

}  // namespace linden::dense
