#include "sim/instructions/addressing.h"

#include "sim/exec/warp.h"
#include "sim/instructions/cluster.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

/// Hints change no result.
void take_cache_hints(Decoder& decoder, AccessSite& site) {
  site.bypasses_l1 = decoder.take_one_of({"cg", "cv", "L1::no_allocate"}).has_value();
  decoder.take_one_of({"ca", "cs", "lu", "wb", "wt"});
  site.is_read_only = decoder.take("nc");
  std::erase_if(decoder.builder().untaken_modifiers(),
                [](const ptx::Modifier& modifier) { return modifier.is_cache_hint; });
}

uint64_t displaced(uint64_t base, uint64_t offset) { return base + offset; }

struct PollBody {
  template <class Isa>
  static void run(const Step& step) {
    const auto* values = step.in<uint32_t>(0);
    const auto* keys = step.in<uint32_t>(1);
    uint32_t sum = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      const uint32_t mixed = (values[lane] * 0x9e37'79b1 + keys[lane]) * (2 * lane + 0x85eb'ca6b);
      sum += (mixed ^ (mixed >> 15)) & lane_select<uint32_t>(step.mask, lane);
    }
    Warp& warp = *step.warp;
    const uint64_t hash = (uint64_t{sum} << 32 | step.mask) + warp.block->index * 0x9e37'79b9'7f4a'7c15;
    Poll& poll = warp.polls[step.op->instruction % warp.polls.size()];
    constexpr uint32_t kFewestRounds = 16;
    const uint32_t patience = step.op->flags, rounds = poll.rounds_at(hash);
    if (poll.repeats_of(hash) >= patience || rounds >= std::max(patience, kFewestRounds)) warp.is_polling = true;
    warp.failed_tests = 0;
  }
};

}  // namespace

ptx::StateSpace take_state_space(Decoder& decoder) {
  for (const ptx::Modifier modifier : decoder.builder().untaken_modifiers()) {
    if (modifier.space != ptx::StateSpace::kGeneric && decoder.take(modifier.name)) return modifier.space;
  }
  return ptx::StateSpace::kGeneric;
}

Scope take_scope(Decoder& decoder, Scope otherwise) {
  if (decoder.take("cta")) return Scope::kBlock;
  if (decoder.take_one_of({"cluster", "gpu", "gl"})) return Scope::kDevice;
  return decoder.take("sys") ? Scope::kSystem : otherwise;
}

AccessSite take_access_modifiers(Decoder& decoder, AccessKind kind) {
  const bool is_atomic = kind == AccessKind::kAtomic;
  AccessSite site{.kind = kind, .space = take_state_space(decoder)};
  site.is_volatile = decoder.take("volatile");
  decoder.take("mmio");
  if (decoder.has("mbarrier::complete_tx::bytes")) decoder.take("async");
  const std::optional<int> ordering = decoder.take_one_of({"weak", "relaxed", "acquire", "release", "acq_rel"});
  site.ordering = ordering ? static_cast<Ordering>(*ordering)
                           : (is_atomic || site.is_volatile ? Ordering::kRelaxed : Ordering::kWeak);
  site.scope = take_scope(decoder, is_atomic ? Scope::kDevice : Scope::kSystem);
  if (const std::optional<int> length = decoder.take_one_of({"v2", "v4", "v8"})) site.elements = 2 << *length;
  take_cache_hints(decoder, site);
  site.bypasses_l1 = site.bypasses_l1 || (site.ordering != Ordering::kWeak && site.scope != Scope::kBlock);
  return site;
}

Address take_address(Decoder& decoder, int index, AccessSite& site) {
  const ptx::Operand& operand = *decoder.operand(index).operand;
  if (operand.kind != ptx::Operand::Kind::kAddress || operand.parts.size() != 1) decoder.unsupported("its address");
  const ptx::Operand& base = operand.parts[0];
  const std::optional<Placement> place = decoder.builder().placement(base);
  if (site.space == ptx::StateSpace::kGeneric && place) site.space = place->space;
  if (site.space == ptx::StateSpace::kParam &&
      (place ? place->in_frame : !decoder.builder().function().syntax->is_kernel)) {
    site.space = ptx::StateSpace::kLocal;
    site.is_call_parameter = true;
  }
  const bool is_narrow = site.space == ptx::StateSpace::kShared || site.space == ptx::StateSpace::kLocal;
  // A name's offset is part of its value.
  const Typed given{{.operand = &base}, is_narrow ? Form::kUnsigned32 : Form::kBits64};
  const bool may_be_shared = site.space == ptx::StateSpace::kShared || site.space == ptx::StateSpace::kGeneric;
  return {may_be_shared ? emit_relative_address(decoder, given) : given,
          base.kind == ptx::Operand::Kind::kRegister ? base.offset : 0};
}

Typed take_wide_address(Decoder& decoder, int index, AccessSite& site) {
  return wide_address(decoder, take_address(decoder, index, site));
}

Typed wide_address(Decoder& decoder, const Address& address) {
  if (address.offset == 0) return {address.base.value, Form::kBits64};
  const Value sum = decoder.temporary(Form::kBits64);
  decoder.emit<displaced, Operation::kAdd>({sum, address.base.value, Value::constant(address.offset)});
  return {sum, Form::kBits64};
}

void emit_poll(Decoder& decoder, Value value, Value key, uint32_t patience) {
  if (value.operand != nullptr && value.operand->kind == ptx::Operand::Kind::kSink) return;
  const std::array<Typed, 2> low_words{{{value, Form::kUnsigned32}, {key, Form::kUnsigned32}}};
  decoder.emit_op({.handlers = vector_handlers<PollBody>(), .sources = low_words, .flags = patience});
}

}  // namespace warpwhy::sim
