#include <gtest/gtest.h>
#include <lz4.h>

#include <algorithm>
#include <array>

#include "binary/elf_file.h"
#include "binary/fatbin.h"
#include "binary/fixtures.h"
#include "binary/selection.h"
#include "support/text.h"

namespace warpwhy::binary {
namespace {

DeviceCode select_from(const std::string& fatbin, int capability) {
  return select_device_code({bytes_of(fatbin), {bytes_of(fatbin)}}, capability);
}

/// The text of the PTX line that each machine instruction with this opcode came from.
std::vector<std::string> sources_of(const DeviceCode& code, const std::string& function, uint64_t opcode) {
  const std::vector<std::string_view> lines = split_lines(code.ptx.at(0));
  std::vector<std::string> sources;
  for (const MachineInstruction& instruction : code.cubin.functions.at(function).code) {
    if ((instruction.low & 0xfff) == opcode) sources.emplace_back(trim(lines.at(instruction.ptx_line - 1)));
  }
  return sources;
}

void expect_staged_kernel(const DeviceCode& code) {
  constexpr uint64_t kBarrier = 0xb1d;
  const CompiledFunction& kernel = code.cubin.functions.at("staged");
  EXPECT_EQ(kernel.static_shared_bytes, 400);
  EXPECT_GE(kernel.stack_bytes, 160);
  EXPECT_GT(kernel.registers, code.cubin.functions.at("plain").registers);
  EXPECT_EQ(code.cubin.functions.at("plain").static_shared_bytes, 0);
  EXPECT_EQ(code.cubin.constant_bytes, 16);
  EXPECT_EQ(sources_of(code, "staged", kBarrier), std::vector<std::string>{"bar.sync 0;"});
}

/// A fatbin with one image of PTX for sm_90, packed as CUDA 12 does it.
std::string lz4_fatbin(const std::string& ptx) {
  std::string packed(LZ4_compressBound(static_cast<int>(ptx.size())), '\0');
  const uint64_t size =
      LZ4_compress_default(ptx.data(), packed.data(), static_cast<int>(ptx.size()), static_cast<int>(packed.size()));
  const std::array<uint64_t, 10> headers = {0x0010'0001'ba55'ed50,
                                            64 + packed.size(),
                                            0x40'0101'0001,
                                            packed.size(),
                                            size,
                                            uint64_t{90} << 32,
                                            0,
                                            0x2011,
                                            0,
                                            ptx.size()};
  return std::string(as_text(std::as_bytes(std::span(headers)))) + packed;
}

TEST(Selection, TakesTheNewestPtxThatFitsWithItsOwnCubin) {
  const DeviceCode code = select_from(read_fixture("several.fatbin"), 90);
  EXPECT_EQ(code.ptx_capability, 80);
  EXPECT_NE(code.ptx.at(0).find(".target sm_80"), std::string::npos);
  EXPECT_EQ(code.cubin.capability, 80);
  expect_staged_kernel(code);
}

TEST(Selection, TakesTheOldestPtxForAnOlderGpu) {
  const DeviceCode code = select_from(read_fixture("several.fatbin"), 30);
  EXPECT_EQ(code.ptx_capability, 75);
  EXPECT_TRUE(code.cubin.functions.empty());
}

TEST(Selection, KeepsNoLinesThatReferToOtherPtx) {
  const std::string cubins = read_fixture("several.fatbin");
  const std::string ptx = lz4_fatbin(".target sm_90");
  const DeviceCode code = select_device_code({bytes_of(cubins), {bytes_of(ptx)}}, 90);
  ASSERT_EQ(code.cubin.capability, 90);
  const std::vector<MachineInstruction>& machine_code = code.cubin.functions.at("staged").code;
  EXPECT_FALSE(machine_code.empty());
  EXPECT_TRUE(std::all_of(machine_code.begin(), machine_code.end(), [](auto entry) { return entry.ptx_line == 0; }));
}

TEST(Selection, FollowsTheWrapperOfLinkedCode) {
  const std::string program = read_fixture("linked");
  const ElfFile elf(bytes_of(program));
  const std::array<const void*, 2> units = {elf.contents("__nv_relfatbin").data(), nullptr};
  const struct {
    int32_t magic, version;
    const void *fatbin, *units;
  } wrapper = {0x466243b1, 2, elf.contents(".nv_fatbin").data(), units.data()};

  const DeviceCode code = select_device_code(unwrap_fatbins(&wrapper), 90);
  expect_staged_kernel(code);
  EXPECT_FALSE(code.cubin.functions.at("_Z4picki").code.empty());
  EXPECT_TRUE(select_from(std::string(as_text(elf.contents(".nv_fatbin"))), 90).ptx.empty());
}

TEST(Fatbin, UnpacksLz4) {
  const std::string ptx = ".target sm_90\n" + std::string(1000, '\n');
  EXPECT_EQ(select_from(lz4_fatbin(ptx), 90).ptx, std::vector<std::string>{ptx});
}

/// Sets each byte in turn to 0xff. Returns how often `read` threw Error; anything else fails the test.
template <class Read>
int count_refusals(std::string bytes, size_t step, const Read& read) {
  int refusals = 0;
  for (size_t i = 0; i < bytes.size(); i += step) {
    const char original = std::exchange(bytes[i], '\xff');
    try {
      read(bytes);
    } catch (const Error&) {
      ++refusals;
    }
    bytes[i] = original;
  }
  return refusals;
}

TEST(Fatbin, DamageIsAnErrorOrHarmless) {
  const std::string fatbin = read_fixture("several.fatbin");
  EXPECT_GT(count_refusals(fatbin, 3, [](const std::string& bytes) { select_from(bytes, 90); }), 0);
  EXPECT_GT(
      count_refusals(lz4_fatbin(fatbin.substr(0, 300)), 1, [](const std::string& bytes) { select_from(bytes, 90); }),
      0);
  for (const size_t size : {size_t{0}, size_t{20}, fatbin.size() - 1}) {
    EXPECT_THROW(select_from(fatbin.substr(0, size), 90), Error);
  }
}

TEST(Cubin, RefusesOtherFiles) {
  EXPECT_THROW(read_cubin(bytes_of(".version 9.0")), Error);
  EXPECT_THROW(read_cubin(bytes_of(read_fixture("linked"))), Error);
}

}  // namespace
}  // namespace warpwhy::binary
