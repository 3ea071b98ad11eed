#include "sim/jit/repeat_check.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

using Xbyak::util::eax, Xbyak::util::edi, Xbyak::util::r10, Xbyak::util::r10d, Xbyak::util::r11, Xbyak::util::r8,
    Xbyak::util::r9, Xbyak::util::rax, Xbyak::util::rdi;

void RepeatCheck::load_sites(const Xbyak::Reg64& sites, Xbyak::CodeGenerator& code) {
  code.mov(sites, code.ptr[r8 + offset_of(&Warp::sites)]);
}

void RepeatCheck::check_room(size_t loads, const Xbyak::Label& exit, Xbyak::CodeGenerator& code) {
  code.mov(r11, code.ptr[r8 + offset_of(&Warp::shared_loads)]);
  code.imul(r10, code.ptr[r11 + offset_of(&SharedLoadLog::step)], static_cast<int>(loads * sizeof(SharedLoad)));
  code.add(r10, code.ptr[r11 + offset_of(&SharedLoadLog::next)]);
  code.cmp(r10, code.ptr[r11 + offset_of(&SharedLoadLog::end)]);
  code.ja(exit, kFar);
}

Xbyak::Address RepeatCheck::offset_of_lane(int lane) const {
  return code_.ptr[r9 + in_pattern(&Pattern::offsets) + lane * sizeof(int32_t)];
}

void RepeatCheck::check_site(const Xbyak::Label& exit) {
  code_.cmp(code_.dword[r9 + in_pattern(&Pattern::mask)], -1);
  code_.jne(exit, kFar);
  code_.mov(r10, rax);
  code_.sub(r10, code_.ptr[r9 + in_site(&SiteCache::first_base)]);
  code_.cmp(r10, code_.ptr[r9 + in_site(&SiteCache::base_count)]);
  code_.jae(exit, kFar);
  static_assert(SiteCache::kPhases == 32);
  code_.mov(r10d, code_.ptr[r9 + in_site(&SiteCache::announced_phases)]);
  code_.bt(r10d, eax);
  code_.jnc(exit, kFar);
  code_.mov(r10d, code_.ptr[r9 + in_site(&SiteCache::watch)]);
  code_.test(code_.ptr[r8 + offset_of(&Warp::watch)], r10d);
  code_.jne(exit, kFar);
}

void RepeatCheck::count() {
  code_.mov(edi, eax);
  code_.and_(edi, SiteCache::kPhases - 1);
  code_.inc(code_.qword[r9 + in_site(&SiteCache::repeats) + rdi * sizeof(uint64_t)]);
}

void RepeatCheck::add_visit(const Xbyak::Label& exit) {
  const Xbyak::RegExp count = r9 + in_site(&SiteCache::visit_count), visit = r9 + r10 + in_site(&SiteCache::visits);
  code_.movzx(r10d, code_.byte[count]);
  code_.cmp(r10d, SiteCache::kMostVisits);
  code_.je(exit, kFar);
  code_.inc(code_.byte[count]);
  code_.imul(r10d, r10d, sizeof(Visit));
  code_.mov(code_.ptr[visit + offset_of(&Visit::base)], rax);
  code_.mov(r11, code_.ptr[r8 + offset_of(&Warp::block)]);
  code_.mov(edi, code_.ptr[r11 + offset_of(&Block::index)]);
  code_.mov(code_.ptr[visit + offset_of(&Visit::block)], edi);
  code_.mov(edi, code_.ptr[r8 + offset_of(&Warp::instructions)]);
  code_.mov(code_.ptr[visit + offset_of(&Visit::instructions)], edi);
}

void RepeatCheck::find_on_host() {
  code_.sub(rax, code_.ptr[r9 + in_site(&SiteCache::first_base)]);
  code_.add(rax, code_.ptr[r9 + in_site(&SiteCache::data)]);
}

void RepeatCheck::prefetch_neighbours(bool is_store) {
  const Xbyak::Address last_place = code_.ptr[r9 + in_site(&SiteCache::last_place)];
  code_.mov(r10, rax);
  code_.sub(r10, last_place);
  code_.mov(last_place, rax);
  code_.lea(r11, code_.ptr[r10 + SiteCache::kLongestPrefetchedRow]);
  code_.xor_(edi, edi);
  code_.cmp(r11, 2 * SiteCache::kLongestPrefetchedRow);
  code_.cmovae(r10, rdi);
  code_.movsxd(r11, code_.dword[offset_of_lane(kLanes / 2).getRegExp()]);
  code_.add(r11, rax);
  for (const Xbyak::Reg64& half : {rax, r11}) {
    const Xbyak::Address along = code_.ptr[half + SiteCache::kPrefetchedAlong];
    is_store ? code_.prefetchw(along) : code_.prefetcht1(along);
    code_.prefetcht1(code_.ptr[half + r10 * SiteCache::kPrefetchedWarpsDown]);
  }
}

void RepeatCheck::open_log(size_t loads, const Xbyak::Label& unheard, Xbyak::CodeGenerator& code) {
  code.mov(r11, code.ptr[r8 + offset_of(&Warp::shared_loads)]);
  code.cmp(code.qword[r11 + offset_of(&SharedLoadLog::step)], 0);
  code.je(unheard, kFar);
  code.mov(r10, code.ptr[r11 + offset_of(&SharedLoadLog::next)]);
  code.add(code.qword[r11 + offset_of(&SharedLoadLog::next)], loads * sizeof(SharedLoad));
  code.mov(edi, code.ptr[r8 + offset_of(&Warp::index)]);
}

void RepeatCheck::log(size_t entry) {
  const Xbyak::RegExp load = r10 + entry * sizeof(SharedLoad);
  code_.mov(code_.ptr[load + offset_of(&SharedLoad::base)], eax);
  code_.lea(r11.cvt32(), code_.ptr[rdi + size_t{op_.site} * kLanes]);
  code_.mov(code_.ptr[load + offset_of(&SharedLoad::site_and_warp)], r11.cvt32());
}

}  // namespace warpwhy::sim::jit
#endif
