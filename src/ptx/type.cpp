#include "ptx/type.h"

#include <array>

namespace warpwhy::ptx {
namespace {

struct TypeRow {
  std::string_view name;
  int bytes;
};

// In the order of the enum.
constexpr std::array<TypeRow, 23> kTypes{{
    {"pred", 1}, {"b8", 1},    {"b16", 2},   {"b32", 4},    {"b64", 8},  {"b128", 16}, {"u8", 1},  {"u16", 2},
    {"u32", 4},  {"u64", 8},   {"u16x2", 4}, {"s8", 1},     {"s16", 2},  {"s32", 4},   {"s64", 8}, {"s16x2", 4},
    {"f16", 2},  {"f16x2", 4}, {"bf16", 2},  {"bf16x2", 4}, {"tf32", 4}, {"f32", 4},   {"f64", 8},
}};

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
  for (size_t index = 0; index < kTypes.size(); ++index) {
    if (kTypes[index].name == name) return static_cast<Type>(index);
  }
  return std::nullopt;
}

int size_of(Type type) { return kTypes[static_cast<size_t>(type)].bytes; }

}  // namespace warpwhy::ptx
