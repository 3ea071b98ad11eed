// atom and red. Lanes take their turns from the lowest up. The slots are the result, the address and two operands.
#include "sim/instructions/atomic.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <type_traits>

#include "sim/exec/access.h"
#include "sim/instructions/addressing.h"
#include "sim/instructions/arithmetic/narrow_float.h"
#include "sim/instructions/families.h"
#include "sim/instructions/mbarrier.h"
#include "sim/lower/function_builder.h"
#include "support/unaligned.h"

namespace warpwhy::sim {
namespace {

// An atomic that fails twice in the same way is a lock that someone else holds.
constexpr uint32_t kAtomicPatience = 2;

struct AtomicForm {
  Update update;
  ptx::Type type;
  uint16_t keeps_subnormals = 0;
};

uint32_t update_half(AtomicForm form, uint32_t old, uint32_t operand) {
  using arithmetic::NarrowFormat;
  const NarrowFormat format = arithmetic::is_bfloat(form.type) ? NarrowFormat::kBf16 : NarrowFormat::kF16;
  const double a = arithmetic::widen(old, format);
  const double b = arithmetic::widen(operand, format);
  if (form.update == Update::kAdd) return arithmetic::narrow(a + b, format);
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  const bool keeps_a = std::isnan(b) || (!std::isnan(a) && a_is_less == (form.update == Update::kMin));
  return arithmetic::narrow(keeps_a ? a : b, format);
}

template <class Bits>
Bits update_float(AtomicForm form, Bits old, Bits operand, bool in_shared) {
  using namespace arithmetic;  // NOLINT(google-build-using-namespace)
  if constexpr (sizeof(Bits) == 8) {
    const double sum = as_double(old) + as_double(operand);
    if (in_shared) return bits_of(finished<false>(sum, as_double(old), as_double(operand)));
    // The adder at L2 prefers the operand's NaN, and does not make it quiet.
    return bits_of(std::isnan(sum) ? first_nan(as_double(operand), as_double(old)) : sum);
  } else if (form.type == ptx::Type::kF32) {
    // The adder at L2 flushes subnormals, except for a bulk copy; shared memory uses the ordinary one.
    return bits_of(in_shared || form.keeps_subnormals != 0
                       ? finished<false>(as_float(old) + as_float(operand))
                       : finished<true>(flushed(as_float(old)) + flushed(as_float(operand))));
  } else {
    const uint32_t high = is_half_pair(form.type) ? update_half(form, old >> 16, operand >> 16) : 0;
    return static_cast<Bits>(high << 16 | update_half(form, old & 0xffff, operand & 0xffff));
  }
}

template <class Bits>
[[gnu::always_inline]] inline Bits updated(AtomicForm form, Bits old, Bits operand, Bits replacement, bool in_shared) {
  if (ptx::is_float(form.type)) return update_float(form, old, operand, in_shared);
  using Signed = std::make_signed_t<Bits>;
  const bool is_less = ptx::is_signed(form.type) ? static_cast<Signed>(old) < static_cast<Signed>(operand)  //
                                                 : old < operand;
  switch (form.update) {
    case Update::kAdd: return old + operand;
    case Update::kMin: return is_less ? old : operand;
    case Update::kMax: return is_less ? operand : old;
    case Update::kInc: return old >= operand ? 0 : old + 1;
    case Update::kDec: return old == 0 || old > operand ? operand : old - 1;
    case Update::kAnd: return old & operand;
    case Update::kOr: return old | operand;
    case Update::kXor: return old ^ operand;
    case Update::kExch: return operand;
    default: return old == operand ? replacement : old;
  }
}

/// `next_of` is called again if another host thread gets in between.
template <class Bits, class Next>
void apply_atomically(std::byte* address, Next next_of) {
  const std::atomic_ref<Bits> word(*reinterpret_cast<Bits*>(address));
  Bits old = word.load();
  for (Bits next = 0; (next = next_of(old)) != old;) {
    if (word.compare_exchange_weak(old, next)) break;
  }
}

template <class Bits>
void apply_to_each(AtomicForm form, std::byte* target, std::span<const std::byte> operands) {
  for (size_t at = 0; at < operands.size(); at += sizeof(Bits)) {
    Bits operand = 0;
    std::memcpy(&operand, &operands[at], sizeof operand);
    apply_atomically<Bits>(target + at, [&](Bits old) { return updated(form, old, operand, operand, false); });
  }
}

template <class Isa, class Address>
LanePointers locate_atomic(const Step& step, int slot, uint32_t bytes) {
  const uint64_t base = read_addresses<Isa, Address>(step, slot, bytes);
  std::byte* host = locate(*step.warp, step.op->site, base);
  if (host == nullptr) return locate_lanes(*step.warp, step.op->site, base);
  LanePointers pointers;
  const Pattern& pattern = step.warp->sites[step.op->site].pattern;
  for (int lane = 0; lane < kLanes; ++lane) pointers.at[lane] = host + pattern.offsets[lane];
  pointers.valid = step.mask;
  const Region& shared = step.warp->shared;
  if (static_cast<uint64_t>(host - shared.data) < shared.bytes) pointers.shared = step.mask;
  return pointers;
}

/// The first lane of `rest`, and those right after it that have its address.
Mask lanes_at_one_word(const LanePointers& pointers, Mask rest) {
  const std::byte* word = pointers.at[std::countr_zero(rest)];
  Mask others = rest & (rest - 1);
  while (others != 0 && pointers.at[std::countr_zero(others)] == word) others &= others - 1;
  return rest & ~others;
}

template <class Bits>
void update_lanes(const Step& step, const LanePointers& pointers) {
  const auto form = std::bit_cast<AtomicForm>(step.op->flags);
  const auto* operands = step.in<LaneBits<Bits>>(2);
  const auto* replacements = step.in<LaneBits<Bits>>(3);
  // A result may replace an operand, which a retry needs again.
  std::array<Bits, kLanes> results{};
  const auto fold = [&](Mask lanes, Bits value, bool in_shared) {
    for_each_lane(lanes, [&](int lane) {
      results[lane] = value;
      value = updated<Bits>(form, value, operands[lane], replacements[lane], in_shared);
    });
    return value;
  };
  const Mask in_block = step.mask & (pointers.shared | pointers.local);
  const bool adds_integers = form.update == Update::kAdd && !ptx::is_float(form.type);
  for_each_lane(in_block & pointers.shared, [&](int lane) {
    const Bits old = results[lane] = value_at<Bits>(pointers.at[lane]);
    const Bits next = adds_integers ? static_cast<Bits>(old + operands[lane]) : fold(kLaneBit[lane], old, true);
    std::memcpy(pointers.at[lane], &next, sizeof next);
  });
  for_each_lane(in_block & pointers.local, [&](int lane) {
    Bits old = 0;
    pointers.read(lane, reinterpret_cast<std::byte*>(&old), sizeof old);
    const Bits next = fold(kLaneBit[lane], old, true);
    pointers.write(lane, reinterpret_cast<const std::byte*>(&next), sizeof next);
  });
  // The host's atomic costs more than all else, so lanes with one address share one.
  for (Mask rest = step.mask & pointers.valid & ~in_block; rest != 0;) {
    const Mask lanes = lanes_at_one_word(pointers, rest);
    apply_atomically<Bits>(pointers.at[std::countr_zero(rest)], [&](Bits old) { return fold(lanes, old, false); });
    rest &= ~lanes;
  }
  for_each_lane(step.mask, [&](int lane) { step.out<LaneBits<Bits>>(0)[lane] = results[lane]; });
}

template <class Bits, class Address>
struct AtomicBody : AccessesMemory {
  template <class Isa>
  static void run(const Step& step) {
    update_lanes<Bits>(step, locate_atomic<Isa, Address>(step, 1, sizeof(Bits)));
  }
};

template <class Address>
Handlers atomic_handlers(int bytes) {
  if (bytes == 2) return vector_handlers<AtomicBody<uint16_t, Address>>();
  return bytes == 4 ? vector_handlers<AtomicBody<uint32_t, Address>>()
                    : vector_handlers<AtomicBody<uint64_t, Address>>();
}

AtomicForm take_atomic_form(Decoder& decoder) {
  const auto update = decoder.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  decoder.take("noftz");
  const ptx::Type type = decoder.take_type();
  if (!update || !can_update(static_cast<Update>(*update), type)) decoder.unsupported();
  return {static_cast<Update>(*update), type};
}

/// The slots are the result's halves, the address, and the halves of two operands. The flags are 1 to compare.
struct WideAtomicBody : AccessesMemory {
  template <class Isa>
  static void run(const Step& step) {
    using Halves = std::array<uint64_t, 2>;
    static std::mutex one_at_a_time;
    const LanePointers pointers =
        locate_each(*step.warp, step.op->site, step.in<uint64_t>(2), step.mask, sizeof(Halves));
    const std::lock_guard lock(one_at_a_time);
    for_each_lane(step.mask, [&](int lane) {
      const auto operand = [&](int slot) {
        return Halves{step.in<uint64_t>(slot)[lane], step.in<uint64_t>(slot + 1)[lane]};
      };
      Halves old{};
      if ((pointers.valid & kLaneBit[lane]) != 0) {
        pointers.read(lane, reinterpret_cast<std::byte*>(old.data()), sizeof old);
        const Halves next = operand(5);
        if (step.op->flags == 0 || old == operand(3))
          pointers.write(lane, reinterpret_cast<const std::byte*>(next.data()), sizeof next);
      }
      for (int half = 0; half < 2; ++half) step.out<uint64_t>(half)[lane] = old[half];
    });
  }
};

void decode_wide_atomic(Decoder& decoder, AccessSite site) {
  const std::optional<int> compares = decoder.take_one_of({"exch", "cas"});
  if (!compares) decoder.unsupported();
  site.element_bytes = 16;
  const auto half = [&](int index, int which) {
    return Typed{decoder.builder().half(decoder.operand(index), which), Form::kBits64};
  };
  const std::array<Typed, 2> results{half(0, 0), half(0, 1)};
  const std::array<Typed, 5> sources{take_wide_address(decoder, 1, site), half(2, 0), half(2, 1),
                                     half(2 + *compares, 0), half(2 + *compares, 1)};
  decoder.counts_as(Work::kAtomic);
  decoder.builder().emit({.handlers = scalar_handlers<WideAtomicBody>(),
                          .destinations = results,
                          .sources = sources,
                          .flags = static_cast<uint32_t>(*compares)},
                         decoder.builder().add_site(site));
  emit_poll(decoder, results[0].value, results[1].value, kAtomicPatience);
}

/// Each element of a vector is an atomic of its own.
void decode_atomic(Decoder& decoder) {
  FunctionBuilder& builder = decoder.builder();
  const int first = decoder.opcode() == "atom" ? 1 : 0;
  AccessSite site = take_access_modifiers(decoder, AccessKind::kAtomic);
  if (decoder.take("b128")) return decode_wide_atomic(decoder, site);
  const AtomicForm form = take_atomic_form(decoder);
  const Form value_form = form_of(form.type);
  const Address address = take_address(decoder, first, site);
  if (site.space != ptx::StateSpace::kGeneric && site.space != ptx::StateSpace::kGlobal &&
      site.space != ptx::StateSpace::kShared) {
    decoder.unsupported("its state space");
  }
  const int elements = std::exchange(site.elements, 1);
  site.element_bytes = static_cast<uint8_t>(ptx::size_of(form.type));
  decoder.counts_as(Work::kAtomic);

  for (int element = 0; element < elements; ++element) {
    const Typed result{first == 1 ? decoder.part(0, element) : decoder.temporary(value_form), value_form};
    const Value operand = decoder.part(first + 1, element);
    const Value replacement = form.update == Update::kCas ? decoder.operand(first + 2) : operand;
    const std::array<Typed, 3> sources{{address.base, {operand, value_form}, {replacement, value_form}}};
    site.uses_result = builder.is_read(result.value);
    site.is_increment = form.update == Update::kAdd && site.element_bytes == 4 && builder.known_integer(operand) == 1;
    builder.emit({.handlers = site.space == ptx::StateSpace::kShared ? atomic_handlers<uint32_t>(site.element_bytes)
                                                                     : atomic_handlers<uint64_t>(site.element_bytes),
                  .destinations = {&result, 1},
                  .sources = sources,
                  .flags = std::bit_cast<uint32_t>(form),
                  .offset = address.offset + int64_t{element} * site.element_bytes},
                 builder.add_site(site));
    if (site.uses_result) emit_poll(decoder, result.value, address.base.value, kAtomicPatience);
  }
  take_completion(decoder, site.bytes());
}

constexpr std::array<Opcode, 2> kAtomicOpcodes{{{"atom", decode_atomic}, {"red", decode_atomic}}};

}  // namespace

bool can_update(Update update, ptx::Type type) {
  if (ptx::size_of(type) < 2 || ptx::size_of(type) > 8) return false;
  return !ptx::is_float(type) || update <= (arithmetic::is_half(type) ? Update::kMax : Update::kAdd);
}

void reduce_elements(Update update, ptx::Type type, bool flushes, std::byte* target,
                     std::span<const std::byte> operands) {
  switch (ptx::size_of(type)) {
    case 2: return apply_to_each<uint16_t>({update, type}, target, operands);
    case 4: return apply_to_each<uint32_t>({update, type, flushes ? uint16_t{0} : uint16_t{1}}, target, operands);
    default: return apply_to_each<uint64_t>({update, type}, target, operands);
  }
}

std::span<const Opcode> atomic_opcodes() { return kAtomicOpcodes; }

}  // namespace warpwhy::sim
