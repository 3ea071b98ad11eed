// Compares a program's results with those that it gave on an H100, which lie in recorded/NAME.bin beside it.
// `PROGRAM --record FILE` writes such a file: for each result, its name on a line, a count, and that many words.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "runtime_check.h"

using Words = std::vector<uint32_t>;

inline float as_float(uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline uint32_t bits_of(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

/// The same numbers on every host.
inline uint32_t random_word() {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return static_cast<uint32_t>(state >> 32);
}

inline float random_between(float low, float high) {
  return static_cast<float>(low + (double{high} - low) * (random_word() >> 8) * 0x1p-24);
}

/// A float whose exponent is within `spread` of that of 1. With no spread, any bits, and many that are special.
inline uint32_t random_number(int exponent_bits, int bits, int spread) {
  const int fraction_bits = bits - 1 - exponent_bits;
  const uint32_t top = (1U << exponent_bits) - 1;
  const uint32_t pick = random_word() >> 8;
  const uint32_t word = random_word() >> (32 - bits) & ~(top << fraction_bits);
  if (spread > 0) return word | (top / 2 - spread + pick % (2 * spread + 1)) << fraction_bits;
  if (spread < 0) return pick % 4 == 0 ? word & 1U << (bits - 1) : word | (pick / 4 % 3 * (top / 4)) << fraction_bits;
  return pick % 64 == 0 ? (word & 1U << (bits - 1)) | top << fraction_bits : word | (pick / 64 % top) << fraction_bits;
}

template <class T>
T* to_device(const std::vector<T>& values) {
  T* device = nullptr;
  OK(cudaMalloc(&device, values.size() * sizeof(T)));
  OK(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

inline Words words_at(const void* device, size_t count) {
  Words words(count);
  OK(cudaMemcpy(words.data(), device, 4 * count, cudaMemcpyDeviceToHost));
  return words;
}

/// A hash of each of `parts` runs of the words, which keeps a recording small and still says where it differs.
inline Words digests(const Words& words, size_t parts) {
  Words hashes(parts);
  for (size_t at = 0; at < words.size(); ++at) {
    uint32_t& hash = hashes[at * parts / words.size()];
    hash = (hash ^ hash >> 15 ^ words[at]) * 0x9e37'79b1 + 1;
  }
  return hashes;
}

class Recording {
 public:
  /// `source` is the program's __FILE__.
  Recording(int argc, char** argv, const std::string& source)
      : writes_(argc == 3 && argv[1] == std::string("--record")) {
    const size_t name = source.rfind('/') + 1;
    const std::string path =
        writes_ ? argv[2]
                : source.substr(0, name) + "recorded/" + source.substr(name, source.rfind('.') - name) + ".bin";
    file_ = std::fopen(path.c_str(), writes_ ? "wb" : "rb");
    if (file_ != nullptr) return;
    std::perror(path.c_str());
    std::exit(1);
  }
  ~Recording() { std::fclose(file_); }

  /// Every bit must match, unless there is a `tolerance` for the words as floats.
  void check(const std::string& name, const Words& actual, float tolerance = 0) {
    const std::string head = name + "\n" + std::to_string(actual.size()) + "\n";
    if (writes_) {
      std::fputs(head.c_str(), file_);
      std::fwrite(actual.data(), 4, actual.size(), file_);
      return;
    }
    std::string found(head.size(), ' ');
    Words expected(actual.size());
    if (std::fread(found.data(), 1, found.size(), file_) != found.size() || found != head ||
        std::fread(expected.data(), 4, expected.size(), file_) != expected.size()) {
      std::printf("%s: not in the recording at this place; record again\n", name.c_str());
      std::exit(1);
    }
    size_t wrong = 0;
    for (size_t at = 0; at < actual.size(); ++at) {
      if (actual[at] == expected[at] || std::fabs(as_float(actual[at]) - as_float(expected[at])) < tolerance) continue;
      if (++wrong > 3) continue;
      std::printf("%s: word %zu is %08x (%g), not %08x (%g)\n", name.c_str(), at, actual[at], as_float(actual[at]),
                  expected[at], as_float(expected[at]));
    }
    if (wrong == 0) return;
    std::printf("%s: %zu of %zu words differ\n", name.c_str(), wrong, actual.size());
    ++failures;
  }

  void check_status(const std::string& name, cudaError_t status) {
    check(name, {static_cast<uint32_t>(status), static_cast<uint32_t>(cudaGetLastError())});
  }

 private:
  bool writes_;
  FILE* file_;
};
