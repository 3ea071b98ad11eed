#include "sim/device_memory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <vector>

namespace warpwhy::sim {
namespace {

constexpr uint64_t kTestCapacity = uint64_t{64} << 30;

Region allocate_on_device(DeviceMemory& memory, uint64_t bytes) {
  return memory.allocate(bytes, MemoryKind::kDevice, "cudaMalloc", 3).value();
}

TEST(DeviceMemory, GivesZeroedAlignedMemoryAndFindsItExactly) {
  DeviceMemory memory(kTestCapacity);
  for (const uint64_t bytes : {1, 1000, 200'000, 5'000'000}) {
    const Region region = allocate_on_device(memory, bytes);
    EXPECT_EQ(region.address % 512, 0);
    EXPECT_EQ(reinterpret_cast<uint64_t>(region.data) % 256, 0);
    EXPECT_EQ(region.data[0] | region.data[bytes - 1], std::byte{0});
    EXPECT_EQ(memory.find(region.address + bytes - 1).data, region.data);
    EXPECT_EQ(memory.find(region.address + bytes).bytes, 0);
    EXPECT_EQ(memory.find(region.address - 1).bytes, 0);
  }
}

TEST(DeviceMemory, AddressesRepeat) {
  const auto second_address = [] {
    DeviceMemory memory(kTestCapacity);
    allocate_on_device(memory, 100);
    return allocate_on_device(memory, 100).address;
  };
  EXPECT_EQ(second_address(), second_address());
}

TEST(DeviceMemory, TheHostReachesOnlyManagedAndPinnedMemory) {
  DeviceMemory memory(kTestCapacity);
  for (const MemoryKind kind : {MemoryKind::kManaged, MemoryKind::kPinned}) {
    const Region region = memory.allocate(100, kind, "").value();
    EXPECT_EQ(reinterpret_cast<uint64_t>(region.data), region.address);
    EXPECT_EQ(region.data[99], std::byte{0});
  }
  const uint64_t address = allocate_on_device(memory, 100).address;
  EXPECT_TRUE(memory.is_device_address(address));
  EXPECT_DEATH(*reinterpret_cast<volatile char*>(address) = 1, "");
}

TEST(DeviceMemory, TracesAStrayAccessToItsAllocation) {
  DeviceMemory memory(kTestCapacity);
  const Region first = allocate_on_device(memory, 1024);
  const Region second = allocate_on_device(memory, 1024);
  EXPECT_EQ(memory.nearest(first.address + 200 * 1024).value().region.address, first.address);
  EXPECT_EQ(memory.nearest(second.address - 4).value().region.address, second.address);
  EXPECT_FALSE(memory.nearest(0));

  EXPECT_FALSE(memory.free(first.address + 4));
  EXPECT_TRUE(memory.free(first.address, 8));
  EXPECT_FALSE(memory.free(first.address));
  EXPECT_EQ(memory.find(first.address).bytes, 0);
  const Allocation freed = memory.nearest(first.address + 4).value();
  EXPECT_TRUE(freed.freed && freed.allocated_at == 3 && freed.freed_at == 8);
}

TEST(DeviceMemory, HoldsNoMoreThanItsCapacity) {
  DeviceMemory memory(1000);
  const Region region = allocate_on_device(memory, 600);
  EXPECT_FALSE(memory.allocate(401, MemoryKind::kDevice, ""));
  EXPECT_FALSE(memory.allocate(UINT64_MAX, MemoryKind::kPinned, ""));
  EXPECT_TRUE(memory.allocate(2000, MemoryKind::kManaged, ""));
  EXPECT_EQ(memory.bytes_in_use(), 600);
  memory.free(region.address);
  EXPECT_TRUE(memory.allocate(1000, MemoryKind::kDevice, ""));
}

TEST(DeviceMemory, UsesAddressesAgainButNeverThoseOfALiveAllocation) {
  DeviceMemory memory(kTestCapacity);
  const Region kept = allocate_on_device(memory, 100);
  std::vector<uint64_t> addresses;
  for (int i = 0; i < 8000; ++i) {
    addresses.push_back(allocate_on_device(memory, 256 << 20).address);
    ASSERT_GT(addresses.back(), kept.address + kept.bytes);
    memory.free(addresses.back());
  }
  EXPECT_FALSE(std::is_sorted(addresses.begin(), addresses.end()));
  EXPECT_EQ(memory.find(kept.address).data, kept.data);
}

TEST(DeviceMemory, HoldsMoreManagedAllocationsThanLinuxAllowsMappings) {
  DeviceMemory memory(kTestCapacity);
  for (int i = 0; i < 70'000; ++i) ASSERT_TRUE(memory.allocate(16, MemoryKind::kManaged, ""));
}

TEST(DeviceMemory, RegistersTheProgramsOwnMemoryOnce) {
  DeviceMemory memory(kTestCapacity);
  std::array<std::byte, 64> own{};
  const auto address = reinterpret_cast<uint64_t>(&own[16]);
  EXPECT_TRUE(memory.add_registered(&own[16], 16, ""));
  EXPECT_FALSE(memory.add_registered(own.data(), 17, ""));
  EXPECT_FALSE(memory.add_registered(&own[31], 4, ""));
  EXPECT_TRUE(memory.add_registered(&own[32], 4, ""));
  EXPECT_EQ(memory.find(address + 15).data, &own[16]);
  EXPECT_TRUE(memory.free(address));
  EXPECT_TRUE(memory.add_registered(own.data(), 17, ""));
}

}  // namespace
}  // namespace warpwhy::sim
