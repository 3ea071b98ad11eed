#include "sim/jit/shared_load.h"

#ifdef WARPWHY_AVX2
#include "sim/exec/core.h"
#include "sim/jit/offsets.h"

namespace warpwhy::sim::jit {
namespace {

using namespace Xbyak::util;  // NOLINT(google-build-using-namespace): the registers' names.

/// r9 holds the warp's sites, and eax the first lane's address.
class SharedLoadTranslator {
 public:
  SharedLoadTranslator(const Op& op, Xbyak::CodeGenerator& code) : op_(op), code_(code) {}

  void check_pattern(const std::array<Xbyak::Zmm, 2>& addresses, const std::array<Xbyak::Zmm, 2>& spare,
                     const Xbyak::Label& exit) {
    code_.mov(r9, code_.ptr[r8 + offset_of(&Warp::sites)]);
    code_.cmp(code_.dword[in_pattern(&Pattern::mask)], -1);
    code_.jne(exit, kFar);
    const Xbyak::Xmm first(addresses[0].getIdx());
    code_.vmovd(eax, first);
    code_.vpbroadcastd(spare[1], first);
    for (int part = 0; part < 2; ++part) {
      code_.vpsubd(spare[part], addresses[part], spare[1]);
      code_.vpcmpd(part == 0 ? k3 : k4, spare[part], offset_of_lane(part * kLanes / 2), kDiffers);
    }
    code_.kortestw(k3, k4);
    code_.jne(exit, kFar);
    code_.add(eax, static_cast<uint32_t>(op_.offset));
  }

  void check_site(const Xbyak::Label& exit) {
    code_.mov(r10, rax);
    code_.sub(r10, code_.ptr[in_site(&SiteCache::first_base)]);
    code_.cmp(r10, code_.ptr[in_site(&SiteCache::base_count)]);
    code_.jae(exit, kFar);
    static_assert(SiteCache::kPhases == 32);
    code_.mov(r10d, code_.ptr[in_site(&SiteCache::announced_phases)]);
    code_.bt(r10d, eax);
    code_.jnc(exit, kFar);
    code_.mov(r10d, code_.ptr[in_site(&SiteCache::watch)]);
    code_.test(code_.ptr[r8 + offset_of(&Warp::watch)], r10d);
    code_.jne(exit, kFar);
  }

  void count(const Xbyak::Label& exit) {
    code_.mov(r11, code_.ptr[r8 + offset_of(&Warp::shared_loads)]);
    code_.mov(r10, code_.ptr[r11 + offset_of(&SharedLoadLog::next)]);
    code_.cmp(r10, code_.ptr[r11 + offset_of(&SharedLoadLog::end)]);
    code_.je(exit, kFar);
    code_.mov(code_.ptr[r10 + offset_of(&SharedLoad::base)], eax);
    code_.mov(edi, code_.ptr[r8 + offset_of(&Warp::index)]);
    code_.add(edi, op_.site * kLanes);
    code_.mov(code_.ptr[r10 + offset_of(&SharedLoad::site_and_warp)], edi);
    code_.mov(rdi, code_.ptr[r11 + offset_of(&SharedLoadLog::step)]);
    code_.lea(r10, code_.ptr[r10 + rdi * sizeof(SharedLoad)]);
    code_.mov(code_.ptr[r11 + offset_of(&SharedLoadLog::next)], r10);
    code_.mov(edi, eax);
    code_.and_(edi, SiteCache::kPhases - 1);
    code_.inc(code_.qword[in_site(&SiteCache::repeats) + rdi * sizeof(uint64_t)]);
  }

  void read(const std::array<Xbyak::Zmm, 2>& results, const Xbyak::Zmm& spare) {
    const Xbyak::RegExp shared = r8 + offset_of(&Warp::shared);
    code_.sub(rax, code_.ptr[shared + offset_of(&Region::address)]);
    code_.add(rax, code_.ptr[shared + offset_of(&Region::data)]);
    Xbyak::Label contiguous, broadcast, done;
    static_assert(Pattern::Layout::kScattered < Pattern::Layout::kContiguous);
    code_.cmp(code_.byte[in_pattern(&Pattern::layout)], static_cast<uint32_t>(Pattern::Layout::kContiguous));
    code_.je(contiguous, kFar);
    code_.ja(broadcast, kFar);
    for (int part = 0; part < 2; ++part) {
      code_.vmovups(spare, offset_of_lane(part * kLanes / 2));
      code_.kxnorw(k3, k0, k0);
      code_.vpgatherdd(results[part] | k3, code_.ptr[rax + spare]);
    }
    code_.jmp(done, kFar);
    code_.L(contiguous);
    read_groups(results, spare, [&](const Xbyak::Ymm& group) { code_.vmovups(group, code_.ptr[rax + r10]); });
    code_.jmp(done, kFar);
    code_.L(broadcast);
    read_groups(results, spare, [&](const Xbyak::Ymm& group) { code_.vbroadcastss(group, code_.ptr[rax + r10]); });
    code_.L(done);
  }

 private:
  static constexpr auto kFar = Xbyak::CodeGenerator::T_NEAR;
  static constexpr uint8_t kDiffers = 4;

  template <class Member>
  Xbyak::RegExp in_site(Member SiteCache::*member) const {
    return r9 + (op_.site * sizeof(SiteCache) + offset_of(member));
  }
  template <class Member>
  Xbyak::RegExp in_pattern(Member Pattern::*member) const {
    return in_site(&SiteCache::pattern) + offset_of(member);
  }
  Xbyak::Address offset_of_lane(int lane) const {
    return code_.ptr[in_pattern(&Pattern::offsets) + lane * sizeof(int32_t)];
  }

  /// `read_group` finds the offset of its 8 lanes in r10.
  template <class Read>
  void read_groups(const std::array<Xbyak::Zmm, 2>& results, const Xbyak::Zmm& spare, Read read_group) {
    for (int group = 0; group < 4; ++group) {
      const Xbyak::Zmm& result = results[group / 2];
      const Xbyak::Ymm lanes((group % 2 == 0 ? result : spare).getIdx());
      code_.movsxd(r10, code_.dword[offset_of_lane(8 * group).getRegExp()]);
      read_group(lanes);
      if (group % 2 == 1) code_.vinserti64x4(result, result, lanes, 1);
    }
  }

  const Op& op_;
  Xbyak::CodeGenerator& code_;
};

}  // namespace

void translate_shared_load(const Op& op, Handler handler, RegisterCache& registers, std::deque<SideExit>& exits,
                           Xbyak::CodeGenerator& code) {
  // Taking a register may emit code, which must come before the first way out.
  const std::array addresses{registers.read(op.slots[1], 0), registers.read(op.slots[1], 1)};
  const std::array results{registers.temporary(), registers.temporary()};
  const Xbyak::Zmm spare = registers.temporary();
  const Xbyak::Label& exit = exits.emplace_back(SideExit{&op, handler, registers}).label;
  if (!std::exchange(registers.are_all_lanes_active, true)) {
    code.cmp(ecx, -1);
    code.jne(exit, Xbyak::CodeGenerator::T_NEAR);
  }
  SharedLoadTranslator translator(op, code);
  translator.check_pattern(addresses, results, exit);
  translator.check_site(exit);
  translator.count(exit);
  translator.read(results, spare);
  for (int part = 0; part < 2; ++part)
    registers.write(op.slots[0], part, results[part], {.lasts = op.scratch_lanes == 0});
  registers.free_temporaries();
}

}  // namespace warpwhy::sim::jit
#endif
