#include "sim/jit/avx512/warp_access.h"

#ifdef WARPWHY_AVX2
#include "sim/jit/repeat_check.h"

namespace warpwhy::sim::jit {
namespace {

using Xbyak::util::eax, Xbyak::util::k0, Xbyak::util::k3, Xbyak::util::k4, Xbyak::util::r10, Xbyak::util::r8,
    Xbyak::util::r9, Xbyak::util::rax;
using Pair = std::array<Vector, 2>;

/// Leaves the first lane's address in eax.
void check_pattern(const RepeatCheck& check, const Pair& addresses, const Pair& spare, const Xbyak::Label& exit,
                   Xbyak::CodeGenerator& code) {
  constexpr uint8_t kDiffers = 4;
  const Xbyak::Xmm first(addresses[0].getIdx());
  code.vmovd(eax, first);
  code.vpbroadcastd(spare[1], first);
  for (int part = 0; part < 2; ++part) {
    code.vpsubd(spare[part], addresses[part], spare[1]);
    code.vpcmpd(part == 0 ? k3 : k4, spare[part], check.offset_of_lane(part * kLanes / 2), kDiffers);
  }
  code.kortestw(k3, k4);
  code.jne(exit, kFar);
}

/// The same for addresses of 64 bits, and rax.
void check_wide_pattern(const RepeatCheck& check, const std::array<Vector, 4>& addresses,
                        const std::array<Vector, 3>& spare, const Xbyak::Label& exit, Xbyak::CodeGenerator& code) {
  constexpr uint8_t kOrDifference = 0xf6;
  const auto& [differences, offsets, first] = spare;
  code.vmovq(rax, Xbyak::Xmm(addresses[0].getIdx()));
  code.vpbroadcastq(first, Xbyak::Xmm(addresses[0].getIdx()));
  for (size_t part = 0; part < addresses.size(); ++part) {
    const Xbyak::Address known =
        code.ptr[r9 + check.in_pattern(&Pattern::wide_offsets) + part * WarpRegisters::kPartBytes];
    code.vpsubq(offsets, addresses[part], first);
    part == 0 ? code.vpxorq(differences, offsets, known) : code.vpternlogq(differences, offsets, known, kOrDifference);
  }
  code.vptestmq(k3, differences, differences);
  code.kortestb(k3, k3);
  code.jne(exit, kFar);
}

void check_all_lanes(WarpRegisters& registers, const Xbyak::Label& exit, Xbyak::CodeGenerator& code) {
  if (std::exchange(registers.are_all_lanes_active, true)) return;
  code.cmp(Xbyak::util::ecx, -1);
  code.jne(exit, kFar);
}

/// Moves both halves of the warp at once if they lie in one run from rax on, and then goes to `done`.
template <class Move>
void move_if_linear(const RepeatCheck& check, const Xbyak::Label& done, Xbyak::CodeGenerator& code, Move move) {
  Xbyak::Label otherwise;
  code.cmp(code.byte[r9 + check.in_pattern(&Pattern::is_linear)], 0);
  code.je(otherwise);
  for (size_t part = 0; part < 2; ++part) move(part, code.ptr[rax + part * WarpRegisters::kPartBytes]);
  code.jmp(done, kFar);
  code.L(otherwise);
}

/// Each group of 8 lanes lies side by side, around rax.
void write_lanes(const RepeatCheck& check, const Pair& values, Xbyak::CodeGenerator& code) {
  Xbyak::Label done;
  move_if_linear(check, done, code,
                 [&](size_t part, const Xbyak::Address& place) { code.vmovups(place, values[part]); });
  for (int group = 0; group < 4; ++group) {
    const int value = values[group / 2].getIdx();
    code.movsxd(r10, code.dword[check.offset_of_lane(8 * group).getRegExp()]);
    group % 2 == 0 ? code.vmovups(code.ptr[rax + r10], Xbyak::Ymm(value))
                   : code.vextracti64x4(code.ptr[rax + r10], Xbyak::Zmm(value), 1);
  }
  code.L(done);
}

/// The first lane's word is at rax.
void read_lanes(const RepeatCheck& check, const Pair& results, const Vector& spare, Xbyak::CodeGenerator& code) {
  // `read_group` finds the offset of its 8 lanes in r10.
  const auto read_groups = [&](auto read_group) {
    for (int group = 0; group < 4; ++group) {
      const Xbyak::Zmm result(results[group / 2].getIdx());
      const Xbyak::Ymm lanes(group % 2 == 0 ? result.getIdx() : spare.getIdx());
      code.movsxd(r10, code.dword[check.offset_of_lane(8 * group).getRegExp()]);
      read_group(lanes);
      if (group % 2 == 1) code.vinserti64x4(result, result, lanes, 1);
    }
  };
  Xbyak::Label contiguous, broadcast, done;
  move_if_linear(check, done, code,
                 [&](size_t part, const Xbyak::Address& place) { code.vmovups(results[part], place); });
  static_assert(Pattern::Layout::kScattered < Pattern::Layout::kContiguous);
  code.cmp(code.byte[r9 + check.in_pattern(&Pattern::layout)], static_cast<uint32_t>(Pattern::Layout::kContiguous));
  code.je(contiguous, kFar);
  code.ja(broadcast, kFar);
  for (int part = 0; part < 2; ++part) {
    code.vmovups(spare, check.offset_of_lane(part * kLanes / 2));
    code.kxnorw(k3, k0, k0);
    code.vpgatherdd(results[part] | k3, code.ptr[rax + spare]);
  }
  code.jmp(done, kFar);
  code.L(contiguous);
  read_groups([&](const Xbyak::Ymm& group) { code.vmovups(group, code.ptr[rax + r10]); });
  code.jmp(done, kFar);
  code.L(broadcast);
  read_groups([&](const Xbyak::Ymm& group) { code.vbroadcastss(group, code.ptr[rax + r10]); });
  code.L(done);
}

}  // namespace

void translate_shared_load(const ListedOp& listed, WarpRegisters& registers, std::deque<SideExit>& exits,
                           Xbyak::CodeGenerator& code) {
  const Op& op = *listed.op;
  // Taking a register may emit code, which must come before the first way out.
  const Pair addresses{registers.read({op.slots[1], Width::k32, 0}), registers.read({op.slots[1], Width::k32, 1})};
  const Pair results{registers.temporary(), registers.temporary()};
  const Vector spare = registers.temporary();
  const Xbyak::Label& exit = exits.emplace_back(SideExit{listed, registers}).label;
  check_all_lanes(registers, exit, code);
  RepeatCheck check(op, code);
  RepeatCheck::load_sites(r9, code);
  check_pattern(check, addresses, results, exit, code);
  code.add(eax, static_cast<uint32_t>(op.offset));
  check.check_site(exit);
  RepeatCheck::check_room(1, exit, code);
  check.count();
  Xbyak::Label logged;
  RepeatCheck::open_log(1, logged, code);
  check.log(0);
  code.L(logged);
  const Xbyak::RegExp shared = r8 + offset_of(&Warp::shared);
  code.sub(rax, code.ptr[shared + offset_of(&Region::address)]);
  code.add(rax, code.ptr[shared + offset_of(&Region::data)]);
  read_lanes(check, results, spare, code);
  for (int part = 0; part < 2; ++part)
    registers.write({op.slots[0], Width::k32, part}, results[part], {.lasts = op.scratch_lanes == 0});
  registers.free_temporaries();
}

void translate_global_access(const ListedOp& listed, bool prefetches, WarpRegisters& registers,
                             std::deque<SideExit>& exits, Xbyak::CodeGenerator& code) {
  const Op& op = *listed.op;
  const bool is_store = listed.operands->primitive.operation == Operation::kStoreGlobal;
  const auto address = [&](int part) { return registers.read({op.slots[1], Width::k64, part}); };
  const auto value = [&](int part) {
    return is_store ? registers.read({op.slots[0], Width::k32, part}) : registers.temporary();
  };
  const std::array addresses{address(0), address(1), address(2), address(3)};
  const Pair values{value(0), value(1)};
  const std::array spare{registers.temporary(), registers.temporary(), registers.temporary()};
  const Xbyak::Label& exit = exits.emplace_back(SideExit{listed, registers}).label;
  check_all_lanes(registers, exit, code);
  RepeatCheck check(op, code);
  RepeatCheck::load_sites(r9, code);
  check_wide_pattern(check, addresses, spare, exit, code);
  if (op.offset != 0) {
    code.mov(r10, op.offset);
    code.add(rax, r10);
  }
  check.check_site(exit);
  if (is_store) {
    code.cmp(code.byte[r9 + check.in_pattern(&Pattern::layout)], static_cast<uint32_t>(Pattern::Layout::kContiguous));
    code.jne(exit, kFar);
  }
  check.add_visit(exit);
  check.count();
  check.find_on_host();
  if (prefetches) check.prefetch_neighbours(is_store);
  if (is_store) {
    write_lanes(check, values, code);
  } else {
    read_lanes(check, values, spare[0], code);
    for (int part = 0; part < 2; ++part)
      registers.write({op.slots[0], Width::k32, part}, values[part], {.lasts = op.scratch_lanes == 0});
  }
  registers.free_temporaries();
}

}  // namespace warpwhy::sim::jit
#endif
