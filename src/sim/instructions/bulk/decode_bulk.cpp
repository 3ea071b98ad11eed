#include <bit>

#include "sim/exec/core.h"
#include "sim/instructions/addressing.h"
#include "sim/instructions/async_copy.h"
#include "sim/instructions/bulk/bulk_copy.h"
#include "sim/instructions/mbarrier.h"
#include "sim/lower/function_builder.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

void copy_range(const Step& step, int lane) {
  BulkTransfer transfer(step, lane);
  const uint32_t bytes = step.in<uint32_t>(kBulkBytes)[lane];
  if (bytes % kBulkPieceBytes != 0)
    transfer.stop(fmt::format("of {} bytes is no multiple of {}", bytes, kBulkPieceBytes));
  transfer.start(bytes, bytes);
  for (uint32_t done = 0; done < bytes;) {
    BulkPieces pieces;
    for (int piece = 0; piece < kLanes && done < bytes; ++piece, done += kBulkPieceBytes) {
      pieces.targets[piece] = transfer.target() + done;
      pieces.sources[piece] = transfer.source() + done;
      pieces.copied |= kLaneBit[piece];
    }
    transfer.move(pieces);
  }
  transfer.finish();
}

template <void (*Copy)(const Step&, int)>
struct BulkCopyBody : AccessesMemory {
  template <class Isa>
  static void run(const Step& step) {
    for_each_lane(step.mask, [&](int lane) { Copy(step, lane); });
  }
};

AccessSite take_bulk_side(Decoder& decoder, AccessKind kind) {
  const ptx::StateSpace space = take_state_space(decoder);
  if (space != ptx::StateSpace::kGlobal && space != ptx::StateSpace::kShared) decoder.unsupported("its state spaces");
  return {.kind = kind,
          .space = space,
          .elements = kBulkPieceBytes / 4,
          .bypasses_l1 = true,
          .uses_result = false,
          .is_increment = kind == AccessKind::kAtomic,
          .is_async = true,
          .is_bulk = true,
          .ordering = kind == AccessKind::kAtomic ? Ordering::kRelaxed : Ordering::kWeak,
          .scope = Scope::kDevice};
}

BulkForm take_bulk_form(Decoder& decoder) {
  BulkForm form{.is_multicast = decoder.take("multicast::cluster")};
  if (decoder.take("tensor")) {
    form.rank = static_cast<uint8_t>(decoder.take_one_of({"1d", "2d", "3d", "4d", "5d"}).value_or(-1) + 1);
    if (form.rank == 0) decoder.unsupported();
    decoder.take("tile");
  }
  if (decoder.take("reduce")) {
    const std::optional<int> update = decoder.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor"});
    if (!update) decoder.unsupported();
    form.update = static_cast<Update>(*update);
    decoder.take("noftz");
    if (form.rank == 0) form.type = decoder.take_type();
    if (form.rank == 0 && !can_update(form.update, form.type)) decoder.unsupported("its type");
  }
  std::erase_if(decoder.builder().untaken_modifiers(),
                [](const ptx::Modifier& modifier) { return modifier.is_cache_hint; });
  return form;
}

/// `[map, {x, y}]`. Returns the map's address.
Typed take_tensor(Decoder& decoder, int index, uint32_t rank, std::vector<Typed>& coordinates) {
  const std::vector<ptx::Operand>& parts = decoder.operand(index).operand->parts;
  if (parts.size() != 2 || parts[1].parts.size() != rank) decoder.unsupported("its coordinates");
  for (const ptx::Operand& coordinate : parts[1].parts) coordinates.push_back({{&coordinate}, Form::kSigned32});
  return wide_address(decoder, {.base = {{&parts.front()}, Form::kBits64},
                                .offset = parts[0].kind == ptx::Operand::Kind::kRegister ? parts[0].offset : 0});
}

void decode_bulk_copy(Decoder& decoder) {
  const BulkForm form = take_bulk_form(decoder);
  AccessSite store = take_bulk_side(decoder, form.update == Update::kExch ? AccessKind::kStore : AccessKind::kAtomic);
  AccessSite load = take_bulk_side(decoder, AccessKind::kLoad);
  const bool is_to_global = store.space == ptx::StateSpace::kGlobal;
  if (!decoder.take(is_to_global ? "bulk_group" : "mbarrier::complete_tx::bytes")) decoder.unsupported();

  std::vector<Typed> extent;
  const auto take_side = [&](int index, AccessSite& site) {
    return form.rank > 0 && site.space == ptx::StateSpace::kGlobal ? take_tensor(decoder, index, form.rank, extent)
                                                                   : take_wide_address(decoder, index, site);
  };
  std::vector<Typed> sources{take_side(0, store), take_side(1, load)};
  int next = 2;
  if (form.rank == 0) extent.push_back({decoder.operand(next++), Form::kUnsigned32});
  if (extent.empty()) decoder.unsupported("its state spaces");
  AccessSite completion = completion_site();
  sources.push_back(is_to_global ? Typed{Value::constant(0), Form::kBits64}
                                 : take_wide_address(decoder, next++, completion));
  sources.push_back({form.is_multicast ? decoder.operand(next) : Value::constant(0), Form::kUnsigned32});
  sources.insert(sources.end(), extent.begin(), extent.end());

  FunctionBuilder& builder = decoder.builder();
  decoder.counts_as(Work::kLoad);
  builder.program().has_bulk_copies = true;
  builder.emit({.handlers = form.rank > 0 ? scalar_handlers<BulkCopyBody<copy_tensor>>()
                                          : scalar_handlers<BulkCopyBody<copy_range>>(),
                .sources = sources,
                .flags = std::bit_cast<uint32_t>(form)},
               builder.add_site(load));
  builder.add_site(store);
  builder.add_site(completion);
  if (form.rank == 0) return;
  for (AccessSite edge : {load, store}) {
    edge.element_bytes = edge.elements = 1;
    builder.add_site(edge);
  }
  load.space = ptx::StateSpace::kGlobal;
  builder.add_site(load);
}

}  // namespace

void decode_bulk(Decoder& decoder) {
  const std::optional<int> other = decoder.take_one_of({"commit_group", "wait_group", "prefetch"});
  if (!other) return decode_bulk_copy(decoder);
  if (*other == 0) emit_copy_wait(decoder, CopyWait::kCommitBulk, Value::constant(0));
  if (*other == 1) emit_copy_wait(decoder, CopyWait::kWaitForBulk, Value::constant(decoder.literal(0)));
  decoder.builder().untaken_modifiers().clear();
  decoder.counts_as(Work::kMove);
}

}  // namespace warpwhy::sim
