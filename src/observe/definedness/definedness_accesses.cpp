// The checker's part that follows values between memory and registers.
#include "observe/definedness/definedness_checker.h"
#include "observe/names.h"

namespace warpwhy::observe {
namespace {

uint64_t bytes_with_any_bit(uint64_t bits, uint32_t count) {
  uint64_t bytes = 0;
  for (uint32_t byte = 0; byte < count; ++byte)
    bytes |= static_cast<uint64_t>(((bits >> 8 * byte) & 0xff) != 0) << byte;
  return bytes;
}

uint64_t bits_of_bytes(uint64_t bytes, uint32_t count) {
  uint64_t bits = 0;
  for (uint32_t byte = 0; byte < count; ++byte) bits |= ((bytes >> byte) & 1) * 0xff << 8 * byte;
  return bits;
}

}  // namespace

bool DefinednessChecker::watches(uint32_t site, sim::Space space, const sim::Region& region) {
  const sim::AccessSite& info = program_.sites[site];
  if (space == sim::Space::kLocal) return true;
  if (space == sim::Space::kShared) return info.kind != sim::AccessKind::kLoad;
  GlobalDefinedness::Area* area = space == sim::Space::kGlobal ? memory_.area_of(site, region.address) : nullptr;
  if (area == nullptr) return false;
  const bool is_defined = area->states.is_complete() && !area->states.has_taints();
  return info.kind != sim::AccessKind::kLoad || !is_defined;
}

void DefinednessChecker::on_access(const sim::Access& access) {
  const sim::AccessSite& site = program_.sites[access.site];
  if (site.kind == sim::AccessKind::kLoad) {
    if (!site.is_mbarrier) load(access, site);
    return;
  }
  if (site.is_mbarrier) {
    memory_.define(access);
  } else if (site.kind == sim::AccessKind::kStore) {
    store(access, site);
  } else {
    update(access, site);
  }
  if (access.space != sim::Space::kShared) return;
  ByteStates& shared = memory_.shared_of(holder_of(access));
  if (!shared.was_found_complete() && shared.is_complete() && !shared.has_taints()) {
    watch_shared_loads(holder_of(access), *this, false);
  }
}

record::UndefinedValue DefinednessChecker::describe_read(const sim::Access& access, int lane, int byte) {
  const uint64_t address = access.base + access.pattern.wide_offsets[lane] + byte;
  const sim::Space space = access.space == sim::Space::kTexture ? sim::Space::kGlobal : access.space;
  record::UndefinedValue value{.read = thread_at(kernel_, access.warp, lane, program_.sites[access.site].instruction),
                               .space = static_cast<record::Space>(space)};
  if (space == sim::Space::kGlobal) value.allocation = memory_.area_of(access.site, address)->info;
  if (access.space == sim::Space::kShared) value.allocation = shared_variable_at(program_, address);
  if (access.space == sim::Space::kLocal) {
    const sim::Frame* owner = access.warp.frame;
    while (owner->parent != nullptr && address < owner->local_base) owner = owner->parent;
    value.allocation.address = owner->local_base;
  }
  value.offset = address - value.allocation.address;
  return value;
}

void DefinednessChecker::load(const sim::Access& access, const sim::AccessSite& site) {
  // A map's bytes, and what a copy read for a bad target, go nowhere.
  if (site.is_warp_wide || (site.is_bulk && site.kind == sim::AccessKind::kLoad)) loaded_.lanes = 0;
  memory_.read(access, loaded_);
  const sim::Mask lanes = loaded_.lanes & access.pattern.mask;
  sim::for_each_lane(lanes, [&](int lane) {
    ByteStates::Undefined& undefined = loaded_.at[lane];
    // An argument is written unannounced, unless its warp is stepped.
    // A library's merges read on past the end of a tile, and discard what comes of it in ways that cannot be followed.
    const bool is_excused =
        site.is_call_parameter || (access.space == sim::Space::kShared && is_library_kernel(program_));
    const uint64_t unwritten = is_excused ? 0 : std::exchange(undefined.unwritten, 0);
    if (undefined.taint.use() == Taint::Use::kStoredAlone) undefined.taint = undefined.taint.as(Taint::Use::kMoved);
    if (unwritten != 0 && (undefined.tainted == 0 || undefined.taint.use() != Taint::Use::kComputed)) {
      undefined.taint = new_taint(access.warp, lane, site.instruction,
                                  [&] { return describe_read(access, lane, std::countr_zero(unwritten)); });
    }
    undefined.tainted |= unwritten;
    if (undefined.tainted == 0) loaded_.lanes &= ~(sim::Mask{1} << lane);
  });
  if (site.is_warp_wide) load_matrix(access);
  if (loaded_.lanes != 0 && !site.is_async) start_stepping(access.warp);
}

void DefinednessChecker::load_matrix(const sim::Access& access) {
  const std::tuple when(&access.warp, access.warp.block->index, access.warp.instructions, access.site);
  if (std::exchange(matrix_.when, when) != when) matrix_.has_defined_part = false;
  const uint64_t whole = ByteStates::mask_of(access.pattern.bytes);
  sim::for_each_lane(access.pattern.mask, [&](int lane) {
    if (((loaded_.lanes >> lane) & 1) == 0 || loaded_.at[lane].tainted != whole) matrix_.has_defined_part = true;
  });
  if (matrix_.has_defined_part) loaded_.lanes = 0;
}

/// Channels may be converted or filtered, so a texel counts only if all of it is undefined.
void DefinednessChecker::mark_texels(const sim::Step& step, const sim::Operands& operands) {
  RegisterMarks& marks = marks_of(*step.warp, step.warp->frame);
  const uint32_t bytes = step.warp->sites[step.op->site].pattern.bytes;
  sim::for_each_lane(std::exchange(loaded_.lanes, 0), [&](int lane) {
    if (loaded_.at[lane].tainted != ByteStates::mask_of(bytes)) return;
    for (int index = 0; index < operands.destinations; ++index)
      marks.set(slot_of(step.op, index), lane, {~uint32_t{0}, loaded_.at[lane].taint.tag()});
  });
}

void DefinednessChecker::on_op_done(const sim::Step& step, const sim::Operands& operands) {
  if (!operands.accesses_memory) return;
  if (program_.instructions[step.op->instruction].work == sim::Work::kTexture) return mark_texels(step, operands);
  RegisterMarks& marks = marks_of(*step.warp, step.warp->frame);
  const sim::AccessSite& site = program_.sites[step.op->site];
  const sim::Mask lanes = std::exchange(loaded_.lanes, 0);
  const uint32_t bytes = std::min<uint32_t>(site.element_bytes, 8);
  for (int index = 0; index < operands.destinations; ++index) {
    const sim::Slot slot = slot_of(step.op, index);
    marks.clear(slot, step.mask);
    sim::for_each_lane(site.is_warp_wide && lanes != 0 ? step.mask : lanes, [&](int lane) {
      const ByteStates::Undefined& undefined = loaded_.at[site.is_warp_wide ? std::countr_zero(lanes) : lane];
      const uint64_t bits = site.is_warp_wide ? ~uint32_t{0} : bits_of_bytes(undefined.tainted >> index * bytes, bytes);
      if (bits != 0) marks.set(slot, lane, {bits, undefined.taint.tag()});
    });
  }
}

/// An index of a few undefined bits, as into a table of 256 entries, stays in bounds and only spoils the value.
void DefinednessChecker::check_address(const sim::Step& step, const sim::Operands& operands,
                                       const RegisterMarks& marks) {
  constexpr int kMostBitsOfASafeIndex = 16;
  const sim::AccessSite& site = program_.sites[step.op->site];
  if (site.is_async || site.is_warp_wide || site.is_mbarrier) return;
  const sim::Slot slot =
      slot_of(step.op, site.kind == sim::AccessKind::kStore ? operands.count() - 1 : operands.destinations);
  sim::for_each_lane(marks.lanes(slot) & step.mask, [&](int lane) {
    const Mark mark = marks.at(slot, lane);
    const Taint taint = Taint(mark.tag).as(Taint::Use::kComputed);
    const bool only_chooses = !state_of(*step.warp).branches.empty();
    if (site.kind == sim::AccessKind::kLoad && (only_chooses || std::popcount(mark.bits) <= kMostBitsOfASafeIndex)) {
      loaded_.lanes |= sim::Mask{1} << lane;
      loaded_.at[lane] = {0, ByteStates::mask_of(site.bytes()), taint};
    } else if (!only_chooses) {
      use(*step.warp, lane, step.op->instruction, taint, record::UseKind::kAddress);
    }
  });
}

void DefinednessChecker::store_taint(const sim::Access& access, int lane, uint64_t bytes, Taint taint) {
  if (access.space == sim::Space::kShared && !memory_.shared_of(holder_of(access)).has_taints()) {
    watch_shared_loads(holder_of(access), *this, true);
  }
  if (access.space == sim::Space::kGlobal) {
    // What becomes of memory that is not the device's own cannot be seen, so it counts as a result.
    const GlobalDefinedness::Area* area = memory_.area_of(access.site, access.base + access.pattern.wide_offsets[lane]);
    if (area == nullptr || area->is_host_visible) {
      const bool counts =
          taint.use() == Taint::Use::kComputed ||
          (taint.use() == Taint::Use::kStoredAlone && !global_.causes().is_from_global_memory(taint.cause()));
      if (counts) use(access.warp, lane, program_.sites[access.site].instruction, taint, record::UseKind::kStored);
      return;
    }
  }
  memory_.taint(access, lane, bytes, taint);
}

void DefinednessChecker::store_copied(const sim::Access& access, const sim::AccessSite& site) {
  const sim::Warp& warp = access.warp;
  // The op's own site is the load's. A short source leaves the rest zero.
  const sim::Step copy{site.is_bulk ? nullptr : &program_.ops[program_.sites[access.site - 1].op],
                       warp.frame->registers, warp.core->grid.constants};
  sim::for_each_lane(std::exchange(loaded_.lanes, 0) & access.pattern.mask, [&](int lane) {
    const uint32_t read = site.is_bulk ? site.bytes() : std::clamp(copy.in<uint32_t>(2)[lane], 1U, site.bytes());
    const uint64_t bytes = loaded_.at[lane].tainted & ByteStates::mask_of(read);
    if (bytes != 0) store_taint(access, lane, bytes, loaded_.at[lane].taint);
  });
}

void DefinednessChecker::store(const sim::Access& access, const sim::AccessSite& site) {
  memory_.define(access);
  const sim::Warp& warp = access.warp;
  if (site.is_async) return store_copied(access, site);
  if (!is_stepped(warp)) return;
  const RegisterMarks& marks = marks_of(warp, warp.frame);
  const sim::Op* op = &program_.ops[site.op];
  const uint64_t whole = ByteStates::mask_of(access.pattern.bytes);
  if (site.is_warp_wide) {
    const sim::Operands& operands = program_.operands[site.op];
    for (int index = 0; index < operands.count() && !operands.is_wide(index); ++index) {
      if (marks.lanes(slot_of(op, index)) != sim::kAllLanes) return;
    }
    const Mark mark = marks.at(op->slots[0], 0);
    if (mark.bits != 0)
      sim::for_each_lane(access.pattern.mask, [&](int lane) { store_taint(access, lane, whole, Taint(mark.tag)); });
    return;
  }
  sim::Mask lanes = 0;
  for (int element = 0; element < site.elements; ++element) lanes |= marks.lanes(op->slots[element]);
  sim::for_each_lane(lanes & access.pattern.mask, [&](int lane) {
    uint64_t bytes = 0, partly_set = 0;
    Taint taint;
    for (int element = 0; element < site.elements; ++element) {
      const Mark mark = marks.at(op->slots[element], lane);
      bytes |= bytes_with_any_bit(mark.bits, site.element_bytes) << element * site.element_bytes;
      partly_set |= bytes_with_any_bit(~mark.bits, site.element_bytes) << element * site.element_bytes;
      taint = Taint(std::max(taint.tag(), mark.tag));
    }
    if (taint.use() == Taint::Use::kMoved && bytes == whole && access.space == sim::Space::kGlobal &&
        facts_.stores_alone(access.site)) {
      taint = taint.as(Taint::Use::kStoredAlone);
    }
    // Memory is followed by the byte, so one in which a bit-field has been set must count as defined.
    if (taint.use() == Taint::Use::kMoved || (taint.use() == Taint::Use::kStoredAlone && site.element_bytes < 4))
      bytes &= ~partly_set;
    if (bytes != 0) store_taint(access, lane, bytes, taint);
  });
}

void DefinednessChecker::update(const sim::Access& access, const sim::AccessSite& site) {
  load(access, site);
  memory_.define(access);
  if (site.is_bulk) return store_copied(access, site);
  if (!is_stepped(access.warp)) return;
  const ptx::Instruction& syntax = *program_.instructions[site.instruction].syntax;
  const bool replaces = syntax.has("exch");
  const RegisterMarks& marks = marks_of(access.warp, access.warp.frame);
  const sim::Slot operand = program_.ops[site.op].slots[program_.operands[site.op].destinations + 1];
  const uint64_t whole = ByteStates::mask_of(access.pattern.bytes);
  sim::for_each_lane((loaded_.lanes | marks.lanes(operand)) & access.pattern.mask, [&](int lane) {
    const sim::Mask bit = sim::Mask{1} << lane;
    // An atomic on a byte is a loop of atomicCAS on its word, whose other bytes do not matter.
    if (loaded_.at[lane].tainted != whole && syntax.has("cas")) loaded_.lanes &= ~bit;
    const Mark mark = marks.at(operand, lane);
    if (mark.bits == 0 && (replaces || (loaded_.lanes & bit) == 0)) return;
    const Taint taint = mark.bits != 0 ? Taint(mark.tag) : loaded_.at[lane].taint;
    store_taint(access, lane, whole, replaces ? taint : taint.as(Taint::Use::kComputed));
  });
}

void DefinednessChecker::copy_arguments(const sim::Warp& warp, sim::Mask lanes, const sim::Frame& from_frame,
                                        std::span<const sim::FrameRange> from, const sim::Frame& to_frame,
                                        std::span<const sim::FrameRange> to) {
  for (size_t index = 0; index < std::min(from.size(), to.size()); ++index) {
    const uint32_t source = from_frame.local_base + from[index].offset, target = to_frame.local_base + to[index].offset;
    memory_.set_local(warp, lanes, target, to[index].bytes, true);
    if (!is_stepped(warp)) continue;
    for (uint32_t done = 0; done < std::min(from[index].bytes, to[index].bytes); done += 4) {
      sim::for_each_lane(lanes, [&](int lane) {
        const ByteStates::Undefined word = memory_.read_local(warp, lane, source + done, 4);
        memory_.taint_local(warp, lane, target + done, word.tainted, word.taint);
      });
    }
  }
}

void DefinednessChecker::on_call(const sim::Warp& warp, const sim::Frame& callee) {
  memory_.set_local(warp, callee.lanes, callee.local_base, callee.local_end - callee.local_base, false);
  if (is_stepped(warp)) marks_of(warp, &callee).clear();
  copy_arguments(warp, callee.lanes, *callee.parent,
                 program_.calls[program_.segments[callee.call_segment].detail].arguments, callee,
                 program_.functions[callee.function].parameters);
}

void DefinednessChecker::on_return(const sim::Warp& warp, const sim::Frame& callee, sim::Mask lanes) {
  copy_arguments(warp, lanes, callee, program_.functions[callee.function].results, *callee.parent,
                 program_.calls[program_.segments[callee.call_segment].detail].results);
}

void DefinednessChecker::on_free(const sim::Warp& /*warp*/, uint64_t address, uint64_t bytes) {
  if (GlobalDefinedness::Area* heap = global_.find(address)) heap->states.forget(address, bytes);
}

void DefinednessChecker::on_printed(const sim::Step& step, int lane, uint32_t address, uint32_t bytes) {
  for (uint32_t at = address; at < address + bytes; ++at) {
    const ByteStates::Undefined byte = memory_.read_local(*step.warp, lane, at, 1);
    if (byte.tainted != 0) use(*step.warp, lane, step.op->instruction, byte.taint, record::UseKind::kPrinted);
  }
}

}  // namespace warpwhy::observe
