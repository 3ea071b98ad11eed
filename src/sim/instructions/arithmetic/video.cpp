// The video instructions: integer arithmetic on chosen bytes or half-words of a register. On sm_90, ptxas builds
// the scalar ones from other instructions, and departs from the PTX manual in corners. These follow the GPU.
#include <array>
#include <cstdlib>

#include "ptx/syntax.h"
#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/integer_types.h"
#include "sim/instructions/arithmetic/modifiers.h"

namespace warpwhy::sim::arithmetic {
namespace {

// clang-format off
enum class VideoOperation : uint8_t {
  kAdd, kSubtract, kAverage, kDistance, kMin, kMax, kShiftLeft, kShiftRight,
  kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual,
};
// clang-format on

/// What is done with the result and the last source.
enum class Secondary : uint8_t { kMerge, kAdd, kMin, kMax };

/// Some adjacent bits of a register.
struct Field {
  uint8_t shift = 0, width = 32;

  uint32_t mask() const { return (~0U >> (32 - width)) << shift; }
};

struct VideoOptions {
  VideoOperation operation : 4;
  Secondary secondary : 2;
  bool saturate : 1;
  bool is_signed : 1;
  bool wrap_shift;
  Field field;
};

struct FieldSource {
  Field field;
  bool is_signed, unused = false;
};

int64_t field_value(uint32_t word, Flags flags) {
  const auto source = from_flags<FieldSource>(flags);
  return extend(word >> source.field.shift, source.field.width, source.is_signed);
}

int64_t video_operation(int64_t a, int64_t b, VideoOptions options) {
  const int64_t shift = options.wrap_shift ? b & 31 : std::min<int64_t>(b, 32);
  switch (options.operation) {
    case VideoOperation::kAdd: return a + b;
    case VideoOperation::kSubtract: return a - b;
    case VideoOperation::kAverage: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case VideoOperation::kDistance: return std::abs(a - b);
    case VideoOperation::kMin: return std::min(a, b);
    case VideoOperation::kMax: return std::max(a, b);
    case VideoOperation::kShiftLeft: return options.saturate ? extend(a << shift, 34, true) : a << shift;
    case VideoOperation::kShiftRight: return a >> shift;
    case VideoOperation::kEqual: return a == b ? 1 : 0;
    case VideoOperation::kNotEqual: return a != b ? 1 : 0;
    case VideoOperation::kLess: return a < b ? 1 : 0;
    case VideoOperation::kLessEqual: return a <= b ? 1 : 0;
    case VideoOperation::kGreater: return a > b ? 1 : 0;
    default: return a >= b ? 1 : 0;
  }
}

int64_t clamped_to_width(int64_t value, uint32_t width, bool is_signed) {
  const int64_t count = int64_t{1} << width;
  const int64_t lowest = is_signed ? -count / 2 : 0;
  return std::clamp(value, lowest, lowest + count - 1);
}

uint32_t merged(uint32_t base, uint32_t bits, Field field) { return (base & ~field.mask()) | (bits & field.mask()); }

/// One lane's result, combined with `c`.
uint32_t simd_video_step(int64_t a, int64_t b, uint32_t c, Flags flags) {
  const auto options = from_flags<VideoOptions>(flags);
  int64_t value = video_operation(a, b, options);
  if (options.saturate) value = clamped_to_width(value, options.field.width, options.is_signed);
  const auto bits = static_cast<uint32_t>(value);
  return options.secondary == Secondary::kAdd ? c + bits : merged(c, bits << options.field.shift, options.field);
}

int64_t scalar_saturation(int64_t value, VideoOptions options) {
  if (options.operation >= VideoOperation::kShiftLeft) return clamped_to_width(value, 32, options.is_signed);
  if (options.field.width == 32) return options.is_signed ? clamp_to<int32_t>(value) : std::max<int64_t>(value, 0);
  // In a narrow field, a negative number counts as too large.
  const int64_t highest = (int64_t{1} << (options.field.width - (options.is_signed ? 1 : 0))) - 1;
  return value < 0 ? highest : std::min(value, highest);
}

uint32_t scalar_video(int64_t a, int64_t b, uint32_t c, Flags flags) {
  const auto options = from_flags<VideoOptions>(flags);
  int64_t value = video_operation(a, b, options);
  if (options.saturate) value = scalar_saturation(value, options);
  // Some results lose their upper bits before they meet `c`.
  const bool is_sum = options.operation <= VideoOperation::kSubtract;
  if (is_sum || (options.saturate && options.operation >= VideoOperation::kShiftLeft))
    value = static_cast<int32_t>(value);
  const auto bits = static_cast<uint32_t>(value);
  const bool below_c = options.is_signed ? value < static_cast<int32_t>(c) : static_cast<uint64_t>(value) < c;
  switch (options.secondary) {
    case Secondary::kAdd: return bits + c;
    case Secondary::kMin: return below_c ? bits : c;
    case Secondary::kMax: return below_c ? c : bits;
    // .h1 takes the result's upper half, whereas every byte takes its lowest.
    default: return merged(c, options.field.width == 8 ? bits << options.field.shift : bits, options.field);
  }
}

struct VideoMadOptions {
  uint8_t shift;
  bool product_negated : 1, c_negated : 1, plus_one : 1;
  uint8_t unused : 5;
  bool saturate, is_signed;
};

/// All three sources count as signed 32-bit numbers, whatever their types.
uint32_t video_multiply_add(int64_t a, int64_t b, int32_t c, Flags flags) {
  const auto options = from_flags<VideoMadOptions>(flags);
  const int64_t product = extend(a, 32, true) * extend(b, 32, true);
  const int64_t sum = (options.product_negated ? -product : product) + (options.c_negated ? -int64_t{c} : c) +
                      (options.plus_one ? 1 : 0);
  const int64_t value =
      options.is_signed ? sum >> options.shift : static_cast<int64_t>(static_cast<uint64_t>(sum) >> options.shift);
  return static_cast<uint32_t>(options.saturate ? clamped_to_width(value, 32, options.is_signed) : value);
}

/// The digits of a selector such as "b3210", which must number parts below `limit`.
std::string_view selector_digits(const Decoder& decoder, int operand, char letter, int limit,
                                 std::string_view otherwise) {
  const std::string_view selector = decoder.operand(operand).operand->selector;
  if (selector.empty()) return otherwise;
  const std::string_view digits = selector.substr(1);
  const auto in_range = [=](char digit) { return digit >= '0' && digit < '0' + limit; };
  if (selector[0] != letter || digits.empty() || !std::all_of(digits.begin(), digits.end(), in_range)) {
    decoder.unsupported("." + std::string(selector) + " is no selector of it");
  }
  return digits;
}

Field numbered_field(int index, int width) {
  return {static_cast<uint8_t>(index * width), static_cast<uint8_t>(width)};
}

/// The one field that a scalar instruction's operand names.
Field selected_field(const Decoder& decoder, int operand) {
  const bool half = decoder.operand(operand).operand->selector.starts_with('h');
  const std::string_view digits = selector_digits(decoder, operand, half ? 'h' : 'b', half ? 2 : 4, "");
  if (digits.size() > 1) decoder.unsupported();
  return digits.empty() ? Field{} : numbered_field(digits[0] - '0', half ? 16 : 8);
}

Value emit_field(Decoder& decoder, int operand, Field field, bool is_signed) {
  const Value value = decoder.temporary(Form::kBits64);
  decoder.emit_scalar<field_value>({value, decoder.operand(operand)}, to_flags(FieldSource{field, is_signed}));
  return value;
}

/// Takes everything but the sources' types. `name` is the opcode without its count of lanes.
VideoOptions take_video_options(Decoder& decoder, std::string_view name) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax", "vshl", "vshr"});
  auto operation = static_cast<int>(std::find(kNames.begin(), kNames.end(), name) - kNames.begin());
  VideoOptions options{};
  if (name == "vset") {
    const auto relation = decoder.take_one_of({"eq", "ne", "lt", "le", "gt", "ge"});
    if (!relation) decoder.unsupported("it names no comparison");
    operation += *relation;
    options.is_signed = decoder.peek_type() == Type::kS32;
  } else {
    options.is_signed = take_signedness(decoder);
  }
  options.operation = static_cast<VideoOperation>(operation);
  options.secondary = static_cast<Secondary>(1 + decoder.take_one_of({"add", "min", "max"}).value_or(-1));
  options.saturate = decoder.take("sat");
  options.wrap_shift = name.starts_with("vsh") && decoder.take_one_of({"clamp", "wrap"}) == 1;
  return options;
}

}  // namespace

void decode_scalar_video(Decoder& decoder) {
  VideoOptions options = take_video_options(decoder, decoder.opcode());
  options.field = selected_field(decoder, 0);
  const Value a = emit_field(decoder, 1, selected_field(decoder, 1), take_signedness(decoder));
  const Value b = emit_field(decoder, 2, selected_field(decoder, 2), take_signedness(decoder));
  const Value c = decoder.operand_count() > 3 ? decoder.operand(3) : Value::constant(0);
  decoder.emit_scalar<scalar_video>({decoder.operand(0), a, b, c}, to_flags(options));
}

void decode_simd_video(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  VideoOptions options = take_video_options(decoder, opcode.substr(0, opcode.size() - 1));
  const bool bytes = opcode.ends_with('4');
  const int count = bytes ? 4 : 2;
  const char letter = bytes ? 'b' : 'h';
  // The parts of both sources are numbered as one row, and a selector lists the highest lane's first.
  const auto emit_source = [&](std::string_view digits, int lane, bool is_signed) {
    if (std::ssize(digits) != count) decoder.unsupported();
    const int part = digits[count - 1 - lane] - '0';
    return emit_field(decoder, 1 + part / count, numbered_field(part % count, 32 / count), is_signed);
  };
  const bool a_signed = take_signedness(decoder);
  const bool b_signed = take_signedness(decoder);
  const std::string_view lanes = selector_digits(decoder, 0, letter, count, bytes ? "3210" : "10");
  Value so_far = decoder.operand(3);
  for (size_t index = 0; index < lanes.size(); ++index) {
    const int lane = lanes[index] - '0';
    const Value a = emit_source(selector_digits(decoder, 1, letter, 2 * count, bytes ? "3210" : "10"), lane, a_signed);
    const Value b = emit_source(selector_digits(decoder, 2, letter, 2 * count, bytes ? "7654" : "32"), lane, b_signed);
    const Value next = index + 1 == lanes.size() ? decoder.operand(0) : decoder.temporary(Form::kUnsigned32);
    options.field = numbered_field(lane, 32 / count);
    decoder.emit_scalar<simd_video_step>({next, a, b, so_far}, to_flags(options));
    so_far = next;
  }
}

void decode_vmad(Decoder& decoder) {
  decoder.counts_as(Work::kIntegerMultiply);
  take_signedness(decoder);  // The sources alone decide the result's sign.
  const bool a_signed = take_signedness(decoder);
  const bool b_signed = take_signedness(decoder);
  const auto negated = [&](int operand) { return decoder.operand(operand).operand->negated; };
  const auto scale = decoder.take_one_of({"shr7", "shr15"});
  const VideoMadOptions options{.shift = static_cast<uint8_t>(scale ? 7 + 8 * *scale : 0),
                                .product_negated = negated(1) != negated(2),
                                .c_negated = negated(3),
                                .plus_one = decoder.take("po"),
                                .saturate = decoder.take("sat"),
                                .is_signed = a_signed || b_signed || negated(1) != negated(2) || negated(3)};
  const Value a = emit_field(decoder, 1, selected_field(decoder, 1), a_signed);
  const Value b = emit_field(decoder, 2, selected_field(decoder, 2), b_signed);
  decoder.emit_scalar<video_multiply_add>({decoder.operand(0), a, b, decoder.operand(3)}, to_flags(options));
}

}  // namespace warpwhy::sim::arithmetic
