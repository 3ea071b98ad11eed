#include "sim/instructions/builtins.h"

#include "sim/exec/access.h"
#include "sim/instructions/device_printf.h"
#include "sim/lower/function_builder.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

/// One lane's view of a call.
class LaneCall {
 public:
  LaneCall(const Step& step, int lane)
      : step_(step), warp_(*step.warp), call_(warp_.core->grid.program.calls[step.op->flags]), lane_(lane) {}

  uint64_t argument(size_t index) const {
    const FrameRange& range = call_.arguments[index];
    return word(range, 0) | (range.bytes > 4 ? uint64_t{word(range, 1)} << 32 : 0);
  }

  void set_result(uint64_t value) const {
    if (call_.results.empty()) return;
    word(call_.results[0], 0) = static_cast<uint32_t>(value);
    if (call_.results[0].bytes > 4) word(call_.results[0], 1) = static_cast<uint32_t>(value >> 32);
  }

  ReadMemory memory() const {
    return [this](uint64_t address, void* into, uint32_t bytes) {
      return peek_to_print(step_, lane_, address, into, bytes);
    };
  }

 private:
  uint32_t& word(const FrameRange& range, uint32_t index) const {
    return warp_.local.at((warp_.frame->local_base + range.offset) / 4 + index).lanes[lane_];
  }

  const Step& step_;
  Warp& warp_;
  const Call& call_;
  int lane_;
};

struct PrintBody {
  template <class Isa>
  static void run(const Step& step) {
    for_each_lane(step.mask, [&](int lane) {
      const LaneCall call(step, lane);
      call.set_result(device_printf(call.memory(), call.argument(0), call.argument(1), step.warp->block->printed));
    });
  }
};

struct AssertBody {
  template <class Isa>
  static void run(const Step& step) {
    Warp& warp = *step.warp;
    const Dim3 block = warp.block->position;
    for_each_lane(step.mask, [&](int lane) {
      const LaneCall call(step, lane);
      const auto text = [&](size_t index) { return read_device_string(call.memory(), call.argument(index)); };
      const Dim3 thread = warp.core->grid.config.block.position(warp.index * kLanes + lane);
      warp.block->assertions +=
          fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n", text(1),
                      call.argument(2), text(3), block.x, block.y, block.z, thread.x, thread.y, thread.z, text(0));
      note_abort(warp, kLaneBit[lane], step.op->instruction, Abort::kAssert, text(0));
    });
  }
};

struct MallocBody {
  template <class Isa>
  static void run(const Step& step) {
    for_each_lane(step.mask, [&](int lane) {
      const LaneCall call(step, lane);
      const uint64_t bytes = call.argument(0), address = step.warp->core->grid.memory.allocate_on_heap(bytes);
      step.warp->core->observers.tell_all(&Observer::on_malloc, step, lane, address, bytes);
      call.set_result(address);
    });
  }
};

struct FreeBody {
  template <class Isa>
  static void run(const Step& step) {
    Core& core = *step.warp->core;
    for_each_lane(step.mask, [&](int lane) {
      const uint64_t address = LaneCall(step, lane).argument(0);
      if (const Region block = core.grid.memory.find(address); address != 0 && block.address == address) {
        core.observers.tell_all(&Observer::on_free, *step.warp, address, block.bytes);
      }
      if (address == 0 || core.grid.memory.free_on_heap(address)) return;
      fail("the kernel frees {:#x}, which has been freed already or did not come from a kernel's malloc or new, at {}",
           address, core.grid.program.describe_position(step.op->instruction));
    });
    // An instruction that remembered the block would not notice that it is gone.
    for (SiteCache& site : core.sites) {
      site.region = {};
      site.base_count = site.watched_place = 0;
    }
  }
};

}  // namespace

void emit_builtin_call(Decoder& decoder, std::string_view name, uint32_t call) {
  const size_t arguments = decoder.builder().program().calls[call].arguments.size();
  if (name == "vprintf" && arguments == 2) {
    decoder.emit_op({.handlers = scalar_handlers<PrintBody>(), .flags = call});
  } else if (name == "__assertfail" && arguments == 5) {
    decoder.emit_op({.handlers = scalar_handlers<AssertBody>(), .flags = call});
    decoder.builder().end_segment(Exit::kExit);
  } else if (name == "malloc" && arguments == 1) {
    decoder.builder().program().calls_malloc = true;
    decoder.emit_op({.handlers = scalar_handlers<MallocBody>(), .flags = call});
  } else if (name == "free" && arguments == 1) {
    decoder.emit_op({.handlers = scalar_handlers<FreeBody>(), .flags = call});
  } else if (name.starts_with("cuda") || name.starts_with("__cudaCDP")) {
    decoder.unsupported(fmt::format("it calls {}, and kernels cannot call the runtime (dynamic parallelism)", name));
  } else {
    decoder.unsupported(fmt::format("it calls {}, which the program's PTX does not define", name));
  }
}

}  // namespace warpwhy::sim
