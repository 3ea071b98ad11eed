// A cluster's barrier, and the instructions that make and read addresses in its blocks' shared memory.
#include "sim/instructions/cluster.h"

#include "sim/exec/cluster.h"
#include "sim/instructions/addressing.h"
#include "sim/instructions/families.h"
#include "sim/instructions/special_registers.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

constexpr uint32_t kNoRank = 0x40;

struct ClusterArrivalBody {
  template <class Isa>
  static void run(const Step& step) {
    arrive_at_cluster_barrier(*step.warp, step.mask);
  }
};

/// A generic address has the shared one in its low half.
uint64_t in_block(uint64_t address, uint32_t rank) {
  return (address >> 32 << 32) | rank << kRankShift | address % (1U << kRankShift);
}
uint32_t rank_in(uint32_t address) { return address >> kRankShift; }
uint32_t relative_shared_address(uint32_t address, uint32_t rank_bits) { return address - rank_bits; }

/// The card faults if an instruction for a block's own memory gets another rank, so that becomes one that none has.
uint32_t relative_own_address(uint32_t address, uint32_t rank_bits) {
  const uint32_t relative = address - rank_bits;
  return relative >> kRankShift == 0 || is_before_start(relative)
             ? relative
             : kNoRank << kRankShift | relative % (1U << kRankShift);
}

void decode_mapa(Decoder& decoder) {
  take_state_space(decoder);
  decoder.take_type();
  decoder.emit<in_block>();
}

void decode_getctarank(Decoder& decoder) {
  take_state_space(decoder);
  decoder.take_type();
  decoder.emit<rank_in>();
}

constexpr std::array<Opcode, 2> kClusterOpcodes{{{"mapa", decode_mapa}, {"getctarank", decode_getctarank}}};

}  // namespace

void decode_cluster_barrier(Decoder& decoder) {
  decoder.take("aligned");
  decoder.take_one_of({"release", "relaxed", "acquire"});
  if (decoder.take("arrive")) {
    decoder.counts_as(Work::kFence);
    return decoder.emit_op({.handlers = scalar_handlers<ClusterArrivalBody>()});
  }
  if (!decoder.take("wait")) decoder.unsupported();
  decoder.counts_as(Work::kBarrier);
  decoder.builder().end_segment(Exit::kBarrier, {.flags = static_cast<uint32_t>(BarrierKind::kCluster)});
}

Typed emit_relative_address(Decoder& decoder, Typed address) {
  if (!decoder.builder().program().sees_ranks) return address;
  const Value rank_bits = emit_own_shared_address(decoder, address.form, 0), relative = decoder.temporary(address.form);
  if (address.form == Form::kBits64) {
    decoder.emit<relative_address>({relative, address.value, rank_bits});
  } else if (decoder.builder().syntax().has("shared::cluster")) {
    decoder.emit<relative_shared_address>({relative, address.value, rank_bits});
  } else {
    decoder.emit<relative_own_address>({relative, address.value, rank_bits});
  }
  return {relative, address.form};
}

std::span<const Opcode> cluster_opcodes() { return kClusterOpcodes; }

}  // namespace warpwhy::sim
