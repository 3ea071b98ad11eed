// ld, st, and the instructions that order or prefetch them.
#include <atomic>
#include <cstring>

#include "sim/address_spaces.h"
#include "sim/exec/core.h"
#include "sim/instructions/addressing.h"
#include "sim/instructions/families.h"
#include "sim/instructions/mbarrier.h"
#include "sim/instructions/transfer.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

Operation operation_of(const AccessSite& site) {
  const bool is_load = site.kind == AccessKind::kLoad;
  if (site.element_bytes != 4 || site.elements != 1) return Operation::kNone;
  if (site.space == ptx::StateSpace::kGlobal) return is_load ? Operation::kLoadGlobal : Operation::kStoreGlobal;
  return is_load && site.space == ptx::StateSpace::kShared ? Operation::kLoadShared : Operation::kNone;
}

// Loops that read a volatile value which happens not to change are common enough, and are no waits.
constexpr uint32_t kLoadPatience = 16;

/// The flags hold the size, negated for a signed type.
template <class Bits>
struct ParameterBody {
  template <class Isa>
  static void run(const Step& step) {
    const auto size = static_cast<int32_t>(step.op->flags);
    const std::vector<std::byte>& parameters = step.warp->core->grid.config.parameters;
    uint64_t bits = 0;
    std::memcpy(&bits, &parameters.at(step.op->offset + std::abs(size) - 1) + 1 - std::abs(size), std::abs(size));
    if (size < 0) bits = static_cast<int64_t>(bits << (64 + 8 * size)) >> (64 + 8 * size);
    write_lanes<Bits>(step, 0, [=](int /*lane*/) { return static_cast<Bits>(bits); });
  }
};

/// A kernel's parameter at a fixed place is the same for the whole launch, and no access on a GPU.
bool try_parameter_load(Decoder& decoder, const AccessSite& site, const Address& address,
                        const std::vector<Typed>& elements) {
  if (site.kind != AccessKind::kLoad || site.space != ptx::StateSpace::kParam) return false;
  const ptx::Operand& name = *address.base.value.operand;
  const std::optional<Placement> place = decoder.builder().placement(name);
  if (!place || name.offset < 0 || static_cast<uint64_t>(name.offset) + site.bytes() > place->bytes) {
    return false;
  }
  auto offset = static_cast<int64_t>(place->address - kParameterWindow) + name.offset;
  for (const Typed& element : elements) {
    decoder.emit_op({.handlers = site.element_bytes == 8 ? scalar_handlers<ParameterBody<uint64_t>>()
                                                         : scalar_handlers<ParameterBody<uint32_t>>(),
                     .destinations = {&element, 1},
                     .flags = static_cast<uint32_t>(site.is_signed ? -site.element_bytes : site.element_bytes),
                     .offset = offset,
                     .pure = true});
    offset += site.element_bytes;
  }
  return true;
}

std::vector<Typed> take_elements(Decoder& decoder, int index, AccessSite& site) {
  const ptx::Type type = decoder.take_type();
  if (type == ptx::Type::kPred || decoder.part_count(index) != site.elements) decoder.unsupported();
  site.is_signed = ptx::is_signed(type);
  std::vector<Typed> elements;
  if (type == ptx::Type::kB128) {
    if (site.elements != 1) decoder.unsupported();
    site.element_bytes = 8;
    site.elements = 2;
    for (int half = 0; half < 2; ++half) {
      elements.push_back({decoder.builder().half(decoder.part(index, 0), half), Form::kBits64});
    }
    return elements;
  }
  site.element_bytes = static_cast<uint8_t>(ptx::size_of(type));
  for (int part = 0; part < site.elements; ++part) elements.push_back({decoder.part(index, part), form_of(type)});
  return elements;
}

void decode_transfer(Decoder& decoder) {
  const bool is_load = decoder.opcode() != "st";
  AccessSite site = take_access_modifiers(decoder, is_load ? AccessKind::kLoad : AccessKind::kStore);
  std::vector<Typed> operands = take_elements(decoder, is_load ? 0 : 1, site);
  const Address address = take_address(decoder, is_load ? 1 : 0, site);
  decoder.counts_as(Work::kMove);
  if (try_parameter_load(decoder, site, address, operands)) return;
  if (!site.is_call_parameter) decoder.counts_as(is_load ? Work::kLoad : Work::kStore);

  operands.push_back(address.base);
  const std::span<const Typed> all(operands);
  const size_t results = is_load ? site.elements : 0;
  decoder.builder().emit({.handlers = transfer_handlers(site),
                          .destinations = all.first(results),
                          .sources = all.subspan(results),
                          .flags = site.elements,
                          .offset = address.offset,
                          .primitive = {operation_of(site)}},
                         decoder.builder().add_site(site));
  take_completion(decoder, site.bytes());
  if (is_load && (site.ordering != Ordering::kWeak || site.bypasses_l1)) {
    emit_poll(decoder, operands[0].value, address.base.value, kLoadPatience);
  }
}

struct FenceBody {
  template <class Isa>
  static void run(const Step& step) {
    const auto scope = static_cast<Scope>(step.op->flags);
    // A block stays on one host thread for as long as that thread's turn lasts.
    if (scope != Scope::kBlock) std::atomic_thread_fence(std::memory_order_seq_cst);
    step.warp->core->observers.tell_in_order(&Observer::on_fence, *step.warp, step.mask, scope);
  }
};

struct ProxyFenceBody {
  template <class Isa>
  static void run(const Step& step) {
    step.warp->core->observers.tell_in_order(&Observer::on_proxy_fence, *step.warp, step.mask);
  }
};

void decode_fence(Decoder& decoder) {
  decoder.counts_as(Work::kFence);
  // All proxies are one memory here, so only the checks care.
  if (decoder.take_one_of({"proxy", "mbarrier_init"})) {
    if (decoder.take_one_of({"async", "async::generic"}) && !decoder.has("global"))
      decoder.emit_op({.handlers = scalar_handlers<ProxyFenceBody>()});
    decoder.builder().untaken_modifiers().clear();
    return;
  }
  decoder.take_one_of({"sc", "acq_rel", "acquire", "release"});
  decoder.take_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const Scope scope = take_scope(decoder, Scope::kSystem);
  decoder.emit_op({.handlers = scalar_handlers<FenceBody>(), .flags = static_cast<uint32_t>(scope)});
}

/// These steer caches, and change no result.
void decode_cache_hint(Decoder& decoder) {
  decoder.builder().untaken_modifiers().clear();
  decoder.counts_as(Work::kMove);
  if (decoder.opcode() == "createpolicy") {
    decoder.builder().emit_copy({decoder.operand(0), Form::kBits64}, Value::constant(0));
  }
}

constexpr std::array<Opcode, 10> kMemoryOpcodes{{
    {"ld", decode_transfer},
    {"ldu", decode_transfer},
    {"st", decode_transfer},
    {"fence", decode_fence},
    {"membar", decode_fence},
    {"prefetch", decode_cache_hint},
    {"prefetchu", decode_cache_hint},
    {"applypriority", decode_cache_hint},
    {"discard", decode_cache_hint},
    {"createpolicy", decode_cache_hint},
}};

}  // namespace

std::span<const Opcode> memory_opcodes() { return kMemoryOpcodes; }

}  // namespace warpwhy::sim
