#include "support/digest.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cstring>

namespace warpwhy {
namespace {

/// One-to-one in each argument, so that a single changed word always shows.
uint64_t stir(uint64_t state, uint64_t word) {
  return std::rotl(state + word * 0xbf58'476d'1ce4'e5b9, 29) * 0x9e37'79b9'7f4a'7c15;
}

}  // namespace

// Four sums run side by side, which keeps up with memory. A library for it is missing on many GPU machines.
std::string digest_of(std::string_view bytes) {
  std::array<uint64_t, 4> sums{1, 2, 3, 4};
  const auto add = [&](const char* data, size_t count) {
    std::array<uint64_t, 4> words{};
    std::memcpy(words.data(), data, count);
    for (size_t at = 0; at < sums.size(); ++at) sums[at] = stir(sums[at], words[at]);
  };
  size_t done = 0;
  for (; done + sizeof sums <= bytes.size(); done += sizeof sums) add(bytes.data() + done, sizeof sums);
  if (done < bytes.size()) add(bytes.data() + done, bytes.size() - done);
  uint64_t digest = bytes.size();
  for (const uint64_t sum : sums) digest = stir(digest, sum ^ (sum >> 32));
  return hexadecimal(digest ^ (digest >> 32));
}

std::string hexadecimal(uint64_t number) { return fmt::format("{:016x}", number); }

}  // namespace warpwhy
