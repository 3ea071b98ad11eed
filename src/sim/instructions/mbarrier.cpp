// Barriers that live in shared memory. The slots are the result, the address, a count or a phase, and bytes.
#include "sim/instructions/mbarrier.h"

#include <cstring>

#include "sim/exec/access.h"
#include "sim/exec/cluster.h"
#include "sim/exec/mbarrier_state.h"
#include "sim/instructions/addressing.h"
#include "sim/instructions/async_copy.h"
#include "sim/instructions/families.h"
#include "sim/lower/function_builder.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

constexpr uint32_t kMostArrivals = (1 << 20) - 1;

enum class MbarrierStep : uint8_t { kInit, kArrive, kArriveAndDrop, kTest, kTestParity };

struct MbarrierUpdate {
  MbarrierStep kind;
  uint64_t address;
  uint32_t count;
  int32_t bytes;
};

/// Returns the state from before.
Mbarrier update_mbarrier(Warp& warp, int lane, uint32_t site, const LanePointers& pointers,
                         const MbarrierUpdate& update) {
  const auto stop = [&](std::string_view problem) {
    const Program& program = warp.core->grid.program;
    fail("an mbarrier {}, at {}", problem, program.describe_position(program.sites[site].instruction));
  };
  Mbarrier before{};
  pointers.read(lane, reinterpret_cast<std::byte*>(&before), sizeof before);
  Mbarrier barrier = before;
  if (update.kind == MbarrierStep::kInit) {
    if (update.count > kMostArrivals) stop("cannot expect that many arrivals");
    barrier = {update.count, update.count, 0, 0};
  } else {
    if (int64_t{update.count} > barrier.pending) stop("gets more arrivals than it expects, or was never initialised");
    if (update.kind == MbarrierStep::kArriveAndDrop) barrier.expected -= update.count;
    barrier.pending -= update.count;
    barrier.bytes += update.bytes;
    const SharedPlace place = find_shared(*warp.block, static_cast<uint32_t>(update.address));
    Observers& observers = warp.core->observers;
    observers.tell_in_order(&Observer::on_mbarrier_arrival, warp, kLaneBit[lane], *place.block, place.address, site);
    if (barrier.pending == 0 && barrier.bytes == 0) {
      barrier = {barrier.expected, barrier.expected, 0, barrier.phase ^ 1U};
      observers.tell_in_order(&Observer::on_mbarrier_phase_end, *place.block, place.address);
      for (Warp& waiter : place.block->warps) waiter.failed_tests = 0;
    }
  }
  warp.failed_tests = 0;
  pointers.write(lane, reinterpret_cast<const std::byte*>(&barrier), sizeof barrier);
  return before;
}

struct MbarrierUpdateBody : AccessesMemory {
  template <class Isa>
  static void run(const Step& step) {
    const LanePointers pointers = locate_each(*step.warp, step.op->site, step.in<uint64_t>(1), step.mask, 8);
    for_each_lane(pointers.valid, [&](int lane) {
      const MbarrierUpdate update{static_cast<MbarrierStep>(step.op->flags), step.in<uint64_t>(1)[lane],
                                  static_cast<uint32_t>(step.in<uint64_t>(2)[lane]), step.in<int32_t>(3)[lane]};
      step.out<uint64_t>(0)[lane] =
          std::bit_cast<uint64_t>(update_mbarrier(*step.warp, lane, step.op->site, pointers, update));
    });
  }
};

/// A lane with a bad address passes, so that the launch ends and reports it.
struct MbarrierTestBody : AccessesMemory {
  template <class Isa>
  static void run(const Step& step) {
    Warp& warp = *step.warp;
    const auto* addresses = step.in<uint64_t>(1);
    const LanePointers pointers = locate_each(warp, step.op->site, addresses, step.mask, 8);
    const bool by_parity = static_cast<MbarrierStep>(step.op->flags) == MbarrierStep::kTestParity;
    Mask waiting = 0;
    for_each_lane(pointers.valid, [&](int lane) {
      const auto address = static_cast<uint32_t>(addresses[lane]);
      if (!warp.shared.holds(address, sizeof(Mbarrier))) {
        fail("a thread can wait only for an mbarrier in its own block's shared memory, at {}",
             warp.core->grid.program.describe_position(step.op->instruction));
      }
      Mbarrier barrier{};
      pointers.read(lane, reinterpret_cast<std::byte*>(&barrier), sizeof barrier);
      const uint64_t given = step.in<uint64_t>(2)[lane];
      if (barrier.phase == (by_parity ? given & 1 : std::bit_cast<Mbarrier>(given).phase)) waiting |= kLaneBit[lane];
    });
    for (Mask passed = pointers.valid & ~waiting; passed != 0;) {
      const uint64_t address = addresses[std::countr_zero(passed)];
      Mask alike = 0;
      for_each_lane(passed, [&](int lane) { alike |= addresses[lane] == address ? kLaneBit[lane] : 0; });
      warp.core->observers.tell_in_order(&Observer::on_mbarrier_passed, warp, alike, *warp.block,
                                         static_cast<uint32_t>(address), step.op->site);
      passed &= ~alike;
    }
    warp.failed_tests = waiting == step.mask ? warp.failed_tests + 1 : 0;
    if (waiting != 0) {
      warp.is_polling = true;
      warp.tested_mbarrier = static_cast<uint32_t>(addresses[std::countr_zero(waiting)]);
      warp.testing_instruction = step.op->instruction;
    }
    write_predicate(step, 0, ~waiting);
  }
};

struct MbarrierUse {
  MbarrierStep step;
  int address_operand = 0;
  std::optional<Value> result;
  Value count = Value::constant(0), bytes = Value::constant(0);
};

AccessSite as_mbarrier_site(AccessSite site, MbarrierStep step) {
  const bool tests = step >= MbarrierStep::kTest;
  site.kind = tests ? AccessKind::kLoad : step == MbarrierStep::kInit ? AccessKind::kStore : AccessKind::kAtomic;
  site.element_bytes = 8;
  site.is_mbarrier = true;
  site.is_increment = !tests;  // A warp's arrivals take one pass through the banks.
  site.scope = Scope::kBlock;
  if (site.ordering == Ordering::kWeak) site.ordering = tests ? Ordering::kAcquire : Ordering::kRelease;
  return site;
}

void emit_mbarrier_use(Decoder& decoder, AccessSite site, const MbarrierUse& use) {
  const bool tests = use.step >= MbarrierStep::kTest;
  site = as_mbarrier_site(site, use.step);
  const Form result_form = tests ? Form::kPredicate : Form::kBits64;
  const Typed result{use.result.value_or(decoder.temporary(result_form)), result_form};
  const std::array<Typed, 3> sources{{take_wide_address(decoder, use.address_operand, site),
                                      {use.count, Form::kBits64},
                                      {use.bytes, Form::kSigned32}}};
  decoder.builder().emit(
      {.handlers = tests ? scalar_handlers<MbarrierTestBody>() : scalar_handlers<MbarrierUpdateBody>(),
       .destinations = {&result, 1},
       .sources = sources,
       .flags = static_cast<uint32_t>(use.step)},
      decoder.builder().add_site(site));
}

uint32_t negated_bytes(uint32_t bytes) { return -bytes; }
uint32_t pending_count(uint64_t state) { return static_cast<uint32_t>(std::bit_cast<Mbarrier>(state).pending); }

MbarrierUse completion(Decoder& decoder, int index, Value bytes) {
  const Value negated = decoder.temporary(Form::kUnsigned32);
  decoder.emit_scalar<negated_bytes>({negated, bytes});
  return {.step = MbarrierStep::kArrive, .address_operand = index, .bytes = negated};
}

MbarrierUse take_mbarrier_use(Decoder& decoder) {
  if (const std::optional<int> drops = decoder.take_one_of({"arrive", "arrive_drop"})) {
    MbarrierUse use{*drops == 1 ? MbarrierStep::kArriveAndDrop : MbarrierStep::kArrive, 1, decoder.operand(0),
                    Value::constant(1)};
    decoder.take("noComplete");
    if (decoder.operand_count() > 2) (decoder.take("expect_tx") ? use.bytes : use.count) = decoder.operand(2);
    return use;
  }
  if (decoder.take_one_of({"test_wait", "try_wait"})) {
    return {decoder.take("parity") ? MbarrierStep::kTestParity : MbarrierStep::kTest, 1, decoder.operand(0),
            decoder.operand(2)};
  }
  if (decoder.take("init")) return {.step = MbarrierStep::kInit, .count = decoder.operand(1)};
  if (decoder.take("inval")) return {.step = MbarrierStep::kInit};
  if (decoder.take("expect_tx")) return {.step = MbarrierStep::kArrive, .bytes = decoder.operand(1)};
  if (!decoder.take("complete_tx")) decoder.unsupported();
  return completion(decoder, 0, decoder.operand(1));
}

void decode_mbarrier(Decoder& decoder) {
  decoder.take("b64");
  if (decoder.take("pending_count")) return decoder.emit_scalar<pending_count>();
  const MbarrierUse use = take_mbarrier_use(decoder);
  decoder.counts_as(use.step >= MbarrierStep::kTest ? Work::kLoad : Work::kAtomic);
  emit_mbarrier_use(decoder, take_access_modifiers(decoder, AccessKind::kLoad), use);
}

constexpr std::array<Opcode, 1> kMbarrierOpcodes{{{"mbarrier", decode_mbarrier}}};

}  // namespace

// The copies have finished already. Without .noinc, their arrival and the count that it adds cancel out.
void decode_arrival_of_copies(Decoder& decoder) {
  decoder.take("arrive");
  decoder.take("b64");
  decoder.counts_as(Work::kAtomic);
  AccessSite site{.space = take_state_space(decoder)};
  emit_copy_wait(decoder, CopyWait::kArrive, take_wide_address(decoder, 0, site).value);
  emit_mbarrier_use(decoder, site,
                    {.step = MbarrierStep::kArrive, .count = Value::constant(decoder.take("noinc") ? 1 : 0)});
}

void take_completion(Decoder& decoder, uint32_t bytes) {
  if (!decoder.take("mbarrier::complete_tx::bytes")) return;
  emit_mbarrier_use(decoder, completion_site(), completion(decoder, 2, Value::constant(bytes)));
}

AccessSite completion_site() { return as_mbarrier_site({.space = ptx::StateSpace::kShared}, MbarrierStep::kArrive); }

void complete_bytes(Warp& warp, int lane, uint32_t site, uint64_t address, uint32_t bytes) {
  std::array<uint64_t, kLanes> addresses{};
  addresses[lane] = address;
  const LanePointers pointers = locate_each(warp, site, addresses.data(), kLaneBit[lane], sizeof(Mbarrier));
  if (pointers.valid == 0) return;
  update_mbarrier(warp, lane, site, pointers, {MbarrierStep::kArrive, address, 0, -static_cast<int32_t>(bytes)});
}

std::span<const Opcode> mbarrier_opcodes() { return kMbarrierOpcodes; }

}  // namespace warpwhy::sim
