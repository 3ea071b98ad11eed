#include "sim/jit/avx2/group_loads.h"

#ifdef WARPWHY_AVX2
#include <algorithm>

#include "sim/jit/repeat_check.h"

namespace warpwhy::sim::jit {
namespace {

using Xbyak::util::eax, Xbyak::util::r10, Xbyak::util::r8, Xbyak::util::r9, Xbyak::util::rax, Xbyak::util::rdi;

constexpr int kGroupLanes = GroupRegisters::kGroupLanes, kGroups = kLanes / kGroupLanes;

void load_base(const Op& op, const Xbyak::RegExp& address, Xbyak::CodeGenerator& code) {
  code.mov(eax, code.ptr[address]);
  code.add(eax, static_cast<uint32_t>(op.offset));
}

/// The first registers get each lane's distance from the first.
void load_offsets(Slot addresses, Xbyak::CodeGenerator& code) {
  const Xbyak::RegExp row = RegisterCache::start_of(addresses);
  code.vpbroadcastd(GroupRegisters::kScratch, code.ptr[row]);
  for (int group = 0; group < kGroups; ++group) {
    code.vmovups(Xbyak::Ymm(group), code.ptr[row + sizeof(uint32_t) * kGroupLanes * group]);
    code.vpsubd(Xbyak::Ymm(group), Xbyak::Ymm(group), GroupRegisters::kScratch);
  }
}

void check_offsets(const RepeatCheck& check, const Xbyak::Label& exit, Xbyak::CodeGenerator& code) {
  const Xbyak::Ymm differences(kGroups);
  code.vpxor(differences, Xbyak::Ymm(0), check.offset_of_lane(0));
  for (int group = 1; group < kGroups; ++group) {
    code.vpxor(GroupRegisters::kScratch, Xbyak::Ymm(group), check.offset_of_lane(kGroupLanes * group));
    code.vpor(differences, differences, GroupRegisters::kScratch);
  }
  code.vptest(differences, differences);
  code.jne(exit, kFar);
}

}  // namespace

void prepare_group_loads(Run run, const Xbyak::Label& exit, Xbyak::CodeGenerator& code) {
  std::vector<const Op*> loads;
  for (const ListedOp& listed : run) {
    if (listed.is_shared_load()) loads.push_back(listed.op);
  }
  code.cmp(Xbyak::util::ecx, -1);
  code.jne(exit, kFar);
  RepeatCheck::check_room(loads.size(), exit, code);
  RepeatCheck::load_sites(r9, code);
  std::vector<const Op*> by_address = loads;
  std::ranges::stable_sort(by_address, {}, [](const Op* op) { return op->slots[1]; });
  std::optional<Slot> loaded;
  for (const Op* op : by_address) {
    if (std::exchange(loaded, op->slots[1]) != op->slots[1]) load_offsets(op->slots[1], code);
    RepeatCheck check(*op, code);
    check_offsets(check, exit, code);
    load_base(*op, RegisterCache::start_of(op->slots[1]), code);
    check.check_site(exit);
  }
  for (const Op* op : loads) {
    load_base(*op, RegisterCache::start_of(op->slots[1]), code);
    RepeatCheck(*op, code).count();
  }
  Xbyak::Label logged;
  RepeatCheck::open_log(loads.size(), logged, code);
  for (size_t entry = 0; entry < loads.size(); ++entry) {
    load_base(*loads[entry], RegisterCache::start_of(loads[entry]->slots[1]), code);
    RepeatCheck(*loads[entry], code).log(entry);
  }
  code.L(logged);
  // The groups find the sites in rdi, and shared memory's address 0 in r10.
  RepeatCheck::load_sites(rdi, code);
  const Xbyak::RegExp shared = r8 + offset_of(&Warp::shared);
  code.mov(r10, code.ptr[shared + offset_of(&Region::data)]);
  code.sub(r10, code.ptr[shared + offset_of(&Region::address)]);
}

void translate_group_load(const Op& op, GroupRegisters& registers, Xbyak::CodeGenerator& code) {
  const Vector result = registers.temporary(), indices = registers.temporary();
  const Xbyak::RegExp addresses = registers.start_of({op.slots[1]});
  Xbyak::Label contiguous, done;
  load_base(op, addresses, code);
  static_assert(Pattern::Layout::kScattered < Pattern::Layout::kContiguous);
  code.cmp(code.byte[rdi + RepeatCheck(op, code).in_pattern(&Pattern::layout)],
           static_cast<uint32_t>(Pattern::Layout::kContiguous));
  code.je(contiguous);
  code.vbroadcastss(result, code.ptr[r10 + rax]);
  code.ja(done);
  const Xbyak::Xmm offset(indices.getIdx());
  code.mov(eax, static_cast<uint32_t>(op.offset));
  code.vmovd(offset, eax);
  code.vpbroadcastd(indices, offset);
  code.vpaddd(indices, indices, code.ptr[addresses]);
  code.vpcmpeqd(GroupRegisters::kScratch, indices, indices);
  code.vpgatherdd(result, code.ptr[r10 + indices], GroupRegisters::kScratch);
  code.jmp(done);
  code.L(contiguous);
  code.vmovups(result, code.ptr[r10 + rax]);
  code.L(done);
  registers.write({op.slots[0]}, result, {.lasts = op.scratch_lanes == 0});
  registers.free_temporaries();
}

}  // namespace warpwhy::sim::jit
#endif
