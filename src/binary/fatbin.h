// A fatbin: the PTX and cubins of one translation unit, for several GPUs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "binary/bytes.h"

namespace warpwhy::binary {

enum class ImageKind : uint8_t { kPtx, kCubin, kOther };
enum class Compression : uint8_t { kNone, kLz4, kZstd };

struct FatbinImage {
  ImageKind kind = ImageKind::kOther;
  int capability = 0;     ///< 90 for sm_90 and compute_90.
  bool specific = false;  ///< Only for that very capability, as sm_90a is.
  Compression compression = Compression::kNone;
  Bytes stored;
  uint64_t unpacked_bytes = 0;
};

/// The fatbins that lie one after another in a section of a program.
std::vector<Bytes> split_fatbins(Bytes section);
/// The fatbin that starts at `start` in this process, whose own header gives its size.
Bytes fatbin_in_memory(const void* start);

/// These throw Error for damaged bytes.
std::vector<FatbinImage> read_fatbin(Bytes fatbin);
std::vector<std::byte> unpack(const FatbinImage& image);

}  // namespace warpwhy::binary
