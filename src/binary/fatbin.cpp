#include "binary/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

namespace warpwhy::binary {
namespace {

constexpr std::string_view kFatbin = "the program's device code (its fatbin)";
constexpr uint32_t kFatbinMagic = 0xba55ed50;

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t content_bytes;
};

struct ImageHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t compressed_bytes;
  uint32_t options_offset;
  uint16_t minor_version, major_version;
  uint32_t capability;
  uint32_t name_offset, name_bytes;
  uint64_t flags;
  uint64_t reserved;
  uint64_t unpacked_bytes;
};
static_assert(sizeof(ImageHeader) == 64);

constexpr uint16_t kPtxImage = 1, kCubinImage = 2;
constexpr uint64_t kLz4Flag = 0x2000, kZstdFlag = 0x8000, kSpecificFlag = 0x10'0000;
constexpr uint32_t kMaxCapability = 10'000;

// Bounds on what a damaged size field can make us allocate. Neither format can pack more tightly than its ratio.
constexpr uint64_t kMaxImageBytes = LZ4_MAX_INPUT_SIZE;
constexpr uint64_t kMaxLz4Ratio = 255, kMaxZstdRatio = 1 << 15;

FatbinHeader read_fatbin_header(Bytes bytes) {
  const auto header = read_at<FatbinHeader>(bytes, 0, kFatbin);
  if (header.magic != kFatbinMagic || header.header_bytes < sizeof header) fail("{} has an unknown format", kFatbin);
  return header;
}

FatbinImage read_image(ByteReader& reader) {
  const auto header = reader.read<ImageHeader>();
  if (header.header_bytes < sizeof header || header.capability > kMaxCapability) fail("{} is damaged", kFatbin);
  reader.take(header.header_bytes - sizeof header);

  FatbinImage image;
  if (header.kind == kPtxImage) image.kind = ImageKind::kPtx;
  if (header.kind == kCubinImage) image.kind = ImageKind::kCubin;
  if ((header.flags & kLz4Flag) != 0) image.compression = Compression::kLz4;
  if ((header.flags & kZstdFlag) != 0) image.compression = Compression::kZstd;
  image.capability = static_cast<int>(header.capability);
  image.specific = (header.flags & kSpecificFlag) != 0;
  image.stored = reader.take(header.padded_bytes);
  image.unpacked_bytes = header.padded_bytes;
  if (image.compression != Compression::kNone) {
    image.stored = slice(image.stored, 0, header.compressed_bytes, kFatbin);
    image.unpacked_bytes = header.unpacked_bytes;
  }
  return image;
}

std::vector<std::byte> unpack_lz4(const FatbinImage& image) {
  if (image.unpacked_bytes > image.stored.size() * kMaxLz4Ratio) fail("{} is damaged", kFatbin);
  std::vector<std::byte> result(image.unpacked_bytes);
  const int size = LZ4_decompress_safe(as_text(image.stored).data(), reinterpret_cast<char*>(result.data()),
                                       static_cast<int>(image.stored.size()), static_cast<int>(result.size()));
  if (size < 0) fail("{} cannot be unpacked: its LZ4 data is damaged", kFatbin);
  result.resize(size);
  return result;
}

std::vector<std::byte> unpack_zstd(const FatbinImage& image) {
  const uint64_t stated = ZSTD_getFrameContentSize(image.stored.data(), image.stored.size());
  if (stated == ZSTD_CONTENTSIZE_ERROR) fail("{} cannot be unpacked: its zstd data is damaged", kFatbin);
  if (image.unpacked_bytes > image.stored.size() * kMaxZstdRatio) fail("{} is damaged", kFatbin);
  std::vector<std::byte> result(std::min(stated, image.unpacked_bytes));
  const size_t size = ZSTD_decompress(result.data(), result.size(), image.stored.data(), image.stored.size());
  if (ZSTD_isError(size) != 0) fail("{} cannot be unpacked: {}", kFatbin, ZSTD_getErrorName(size));
  result.resize(size);
  return result;
}

}  // namespace

std::vector<Bytes> split_fatbins(Bytes section) {
  std::vector<Bytes> fatbins;
  while (!section.empty()) {
    if (section.front() == std::byte{0}) {  // The linker's padding.
      section = section.subspan(1);
      continue;
    }
    const FatbinHeader header = read_fatbin_header(section);
    const size_t size = header.header_bytes + slice(section, header.header_bytes, header.content_bytes, kFatbin).size();
    fatbins.push_back(section.first(size));
    section = section.subspan(size);
  }
  return fatbins;
}

Bytes fatbin_in_memory(const void* start) {
  const auto* bytes = static_cast<const std::byte*>(start);
  const FatbinHeader header = read_fatbin_header({bytes, sizeof(FatbinHeader)});
  return {bytes, header.header_bytes + header.content_bytes};
}

std::vector<FatbinImage> read_fatbin(Bytes fatbin) {
  const FatbinHeader header = read_fatbin_header(fatbin);
  ByteReader reader(slice(fatbin, header.header_bytes, header.content_bytes, kFatbin), kFatbin);
  std::vector<FatbinImage> images;
  while (!reader.at_end()) images.push_back(read_image(reader));
  return images;
}

std::vector<std::byte> unpack(const FatbinImage& image) {
  if (std::max<uint64_t>(image.unpacked_bytes, image.stored.size()) > kMaxImageBytes) {
    fail("{} is damaged, or holds more than {} bytes for one GPU", kFatbin, kMaxImageBytes);
  }
  if (image.compression == Compression::kLz4) return unpack_lz4(image);
  if (image.compression == Compression::kZstd) return unpack_zstd(image);
  return {image.stored.begin(), image.stored.end()};
}

}  // namespace warpwhy::binary
