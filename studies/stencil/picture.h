// Writes a field as a BMP file, which every viewer and browser opens.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

#include "../common/flags.h"

/// A pixel for each of `side` x `side` values, with y upwards: blue below zero, white at zero and red above.
template <class T>
void write_picture(const std::string& path, const std::vector<T>& values, int side, int pitch) {
  T largest = 0;
  for (const T value : values) largest = std::max(largest, std::abs(value));
  const uint32_t row_bytes = (3 * side + 3) / 4 * 4, header_bytes = 54, width = side;
  const uint32_t one_plane_of_24_bits = 1 | 24 << 16;
  const uint32_t header[13] = {
      header_bytes + row_bytes * width, 0, header_bytes, 40, width, width, one_plane_of_24_bits};

  FILE* const file = std::fopen(path.c_str(), "wb");
  if (!file) fail("cannot write %s: %s", path.c_str(), std::strerror(errno));
  std::fputs("BM", file);
  std::fwrite(header, sizeof header, 1, file);
  std::vector<uint8_t> row(row_bytes);
  for (size_t y = 0; y < width; ++y) {
    for (size_t x = 0; x < width; ++x) {
      const T value = values[y * pitch + x];
      const auto pale = static_cast<uint8_t>(value == 0 ? 255 : 255 * (1 - std::abs(value) / largest));
      row[3 * x] = value < 0 ? 255 : pale;
      row[3 * x + 1] = pale;
      row[3 * x + 2] = value > 0 ? 255 : pale;
    }
    std::fwrite(row.data(), 1, row_bytes, file);
  }
  if (std::ferror(file) || std::fclose(file) != 0) fail("cannot write %s: %s", path.c_str(), std::strerror(errno));
}
