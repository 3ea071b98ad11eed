#include "sim/recording.h"

#include <fmt/core.h>
#include <zstd.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace warpwhy::sim {
namespace {

std::string decompressed_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string packed = contents.str();
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size >= ZSTD_CONTENTSIZE_ERROR) throw std::runtime_error(path + " is no recording");
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size)
    throw std::runtime_error(path + " is damaged");
  return bytes;
}

std::string take_field(std::string_view& rest) {
  uint32_t length = 0;
  rest.copy(reinterpret_cast<char*>(&length), sizeof length);
  std::string field(rest.substr(sizeof length, length));
  rest = rest.substr(sizeof length + length);
  return field;
}

std::vector<uint64_t> values_of_case(const std::vector<std::string>& kinds, const std::string& columns, uint32_t cases,
                                     uint32_t index) {
  std::vector<uint64_t> values;
  size_t start = 0;
  for (const std::string& kind : kinds) {
    const size_t width = kind.ends_with("64") ? 8 : 4;
    std::memcpy(&values.emplace_back(), &columns.at(start + index * width), width);
    start += cases * width;
  }
  return values;
}

uint64_t infinity_of(std::string_view kind) {
  if (kind == "f64") return uint64_t{0x7ff} << 52;
  if (kind == "f32") return 0x7f80'0000;
  return kind == "f16" ? 0x7c00 : 0x7f80;
}

/// Infinities and NaNs must match exactly.
bool floats_are_close(const RecordedForm& form, std::string_view kind, uint64_t a, uint64_t b) {
  if (a == b) return true;
  if (kind.ends_with("x2")) {
    kind.remove_suffix(2);
    return floats_are_close(form, kind, a & 0xffff, b & 0xffff) && floats_are_close(form, kind, a >> 16, b >> 16);
  }
  const uint64_t infinity = infinity_of(kind);
  if ((a & infinity) == infinity || (b & infinity) == infinity) return false;
  if (std::max(a, b) - std::min(a, b) <= form.allowed_ulps) return true;
  const auto number = [](uint64_t bits) {
    return static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  };
  return kind == "f32" && std::fabs(number(a) - number(b)) < form.allowed_error;
}

std::string in_hexadecimal(const std::vector<uint64_t>& values) {
  std::string text;
  for (const uint64_t value : values) text += fmt::format(" {:x}", value);
  return text;
}

}  // namespace

std::vector<RecordedForm> read_recording(const std::string& path) {
  const std::string bytes = decompressed_file(path);
  std::string_view rest = bytes;
  take_field(rest);  // The GPU's name.
  std::vector<RecordedForm> forms;
  while (!rest.empty()) {
    RecordedForm form{.text = take_field(rest), .ptx = take_field(rest)};
    std::istringstream layout(take_field(rest));
    layout >> form.cases >> form.allowed_ulps >> form.allowed_error;
    for (std::string kind; layout >> kind && kind != "->";) form.input_kinds.push_back(kind);
    for (std::string kind; layout >> kind;) form.output_kinds.push_back(kind);
    form.inputs = take_field(rest);
    if (form.inputs.empty() && !form.input_kinds.empty()) form.inputs = forms.at(forms.size() - 1).inputs;
    form.outputs = take_field(rest);
    forms.push_back(std::move(form));
  }
  return forms;
}

std::string describe_differences(const RecordedForm& form, const std::string& outputs) {
  constexpr int kCasesShown = 4;
  if (outputs == form.outputs) return "";
  std::string text;
  int count = 0;
  for (uint32_t index = 0; index < form.cases; ++index) {
    const auto expected = values_of_case(form.output_kinds, form.outputs, form.cases, index);
    const auto actual = values_of_case(form.output_kinds, outputs, form.cases, index);
    if (form.is_exact() ? expected == actual : floats_are_close(form, form.output_kinds.at(0), expected[0], actual[0]))
      continue;
    if (++count > kCasesShown) continue;
    const auto inputs = values_of_case(form.input_kinds, form.inputs, form.cases, index);
    text += fmt::format("\n  from{}: the GPU gave{}, the simulator{}", in_hexadecimal(inputs), in_hexadecimal(expected),
                        in_hexadecimal(actual));
  }
  return count == 0 ? "" : fmt::format("{} of {} cases differ{}", count, form.cases, text);
}

}  // namespace warpwhy::sim
