// mov, and the conversions between address spaces.
#include "sim/address_spaces.h"
#include "sim/exec/cluster.h"
#include "sim/instructions/addressing.h"
#include "sim/instructions/cluster.h"
#include "sim/instructions/families.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

// The flags of these two are a part's width in bits.
uint32_t join_narrow(uint32_t low, uint32_t high, Flags width) {
  return (low & ((1U << width.bits) - 1)) | high << width.bits;
}
uint32_t part_of_narrow(uint32_t whole, uint32_t shift, Flags width) {
  return (whole >> shift) & ((1U << width.bits) - 1);
}
uint64_t join_words(uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; }
uint32_t word_of(uint64_t whole, Flags shift) { return static_cast<uint32_t>(whole >> shift.bits); }

Value joined(Decoder& decoder, std::span<const Value> parts, int bits) {
  if (parts.size() == 1) return parts[0];
  const Value low = joined(decoder, parts.first(parts.size() / 2), bits / 2);
  const Value high = joined(decoder, parts.last(parts.size() / 2), bits / 2);
  const Value whole = decoder.temporary(bits == 64 ? Form::kBits64 : Form::kUnsigned32);
  if (bits == 64) {
    decoder.emit<join_words, Operation::kJoinWords>({whole, low, high});
  } else {
    decoder.emit<join_narrow>({whole, low, high}, bits / 2);
  }
  return whole;
}

void split(Decoder& decoder, std::span<const Value> parts, Value whole, int bits) {
  if (parts.size() == 1) {
    decoder.builder().emit_copy({parts[0], bits == 64 ? Form::kBits64 : Form::kUnsigned32}, whole);
    return;
  }
  const std::array<Value, 2> halves{decoder.temporary(Form::kUnsigned32), decoder.temporary(Form::kUnsigned32)};
  for (uint32_t half = 0; half < 2; ++half) {
    if (bits == 64) {
      decoder.emit<word_of, Operation::kTakeWord>({halves[half], whole}, 32 * half);
    } else {
      decoder.emit<part_of_narrow>({halves[half], whole, Value::constant(half * bits / 2)}, bits / 2);
    }
  }
  split(decoder, parts.first(parts.size() / 2), halves[0], bits / 2);
  split(decoder, parts.last(parts.size() / 2), halves[1], bits / 2);
}

std::vector<Value> parts_of(Decoder& decoder, int index, int bits) {
  const int count = decoder.part_count(index);
  if (bits == 128 && count == 1) {
    return {decoder.builder().half(decoder.part(index, 0), 0), decoder.builder().half(decoder.part(index, 0), 1)};
  }
  if (count != 1 && count != 2 && count != 4) decoder.unsupported();
  std::vector<Value> parts(count);
  for (int part = 0; part < count; ++part) parts[part] = decoder.part(index, part);
  return parts;
}

void decode_mov(Decoder& decoder) {
  decoder.counts_as(Work::kMove);
  const bool is_vector = decoder.take_one_of({"v2", "v4"}).has_value();
  const ptx::Type type = decoder.take_type();
  const int bits = 8 * ptx::size_of(type);
  const std::vector<Value> results = parts_of(decoder, 0, bits);
  const std::vector<Value> sources = parts_of(decoder, 1, bits);
  if (results.size() == 1 && sources.size() == 1)
    return decoder.builder().emit_copy({results[0], form_of(type)}, sources[0]);
  if (is_vector) {
    if (results.size() != sources.size()) decoder.unsupported();
    std::vector<Value> copies;
    for (const Value& source : sources) {
      decoder.builder().emit_copy({copies.emplace_back(decoder.temporary(form_of(type))), form_of(type)}, source);
    }
    for (size_t at = 0; at < copies.size(); ++at) decoder.builder().emit_copy({results[at], form_of(type)}, copies[at]);
    return;
  }
  const size_t pieces = bits == 128 ? 2 : 1;
  const int piece_bits = std::min(bits, 64);
  for (size_t piece = 0; piece < pieces; ++piece) {
    const auto of_piece = [&](std::span<const Value> all) {
      return all.subspan(piece * all.size() / pieces, all.size() / pieces);
    };
    split(decoder, of_piece(results), joined(decoder, of_piece(sources), piece_bits), piece_bits);
  }
}

/// Zero for a space whose addresses are generic already.
uint64_t take_window(Decoder& decoder) {
  switch (take_state_space(decoder)) {
    case ptx::StateSpace::kShared: return kSharedWindow;
    case ptx::StateSpace::kLocal: return kLocalWindow;
    case ptx::StateSpace::kGeneric: decoder.unsupported("its state space");
    default: return 0;
  }
}

uint64_t moved_by(uint64_t address, uint64_t distance) { return address + distance; }

/// LLVM may keep a parameter's address in 32 bits.
uint64_t in_parameters(uint32_t address) { return kParameterWindow + address; }

void decode_cvta(Decoder& decoder) {
  decoder.counts_as(Work::kMove);
  const bool from_generic = decoder.take("to");
  const bool is_from_parameters = !from_generic && decoder.has("param");
  const uint64_t window = take_window(decoder);
  const Form form = form_of(decoder.take_type());
  if (is_from_parameters && form == Form::kBits64) return decoder.emit_scalar<in_parameters>();
  if (window == 0 || form != Form::kBits64) {
    decoder.builder().emit_copy({decoder.operand(0), form}, decoder.operand(1));
  } else {
    decoder.emit<moved_by, Operation::kAdd>(
        {decoder.operand(0), decoder.operand(1), Value::constant(from_generic ? -window : window)});
  }
}

bool is_in_window(uint64_t address, uint64_t window) { return in_window(address, window); }
bool is_in_own_shared(uint64_t address) { return address - kSharedWindow < uint64_t{1} << kRankShift; }
bool is_global(uint64_t address) { return !in_window(address, kSharedWindow) && !in_window(address, kLocalWindow); }

void decode_isspacep(Decoder& decoder) {
  if (decoder.take_one_of({"shared", "shared::cta"})) {
    const Typed address = emit_relative_address(decoder, {decoder.operand(1), Form::kBits64});
    return decoder.emit_scalar<is_in_own_shared>({decoder.operand(0), address.value});
  }
  const ptx::StateSpace space = take_state_space(decoder);
  if (space == ptx::StateSpace::kGlobal) return decoder.emit_scalar<is_global>();
  if (space == ptx::StateSpace::kConst || space == ptx::StateSpace::kGeneric) decoder.unsupported();
  const uint64_t window = space == ptx::StateSpace::kShared  ? kSharedWindow
                          : space == ptx::StateSpace::kLocal ? kLocalWindow
                                                             : kParameterWindow;
  decoder.emit_scalar<is_in_window>({decoder.operand(0), decoder.operand(1), Value::constant(window)});
}

constexpr std::array<Opcode, 3> kMoveOpcodes{
    {{"mov", decode_mov}, {"cvta", decode_cvta}, {"isspacep", decode_isspacep}}};

}  // namespace

std::span<const Opcode> move_opcodes() { return kMoveOpcodes; }

}  // namespace warpwhy::sim
