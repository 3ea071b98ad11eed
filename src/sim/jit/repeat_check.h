// `locate_repeat` of exec/access.h as host code, for an access to one word.
#pragma once

#include "sim/exec/core.h"
#include "sim/jit/offsets.h"
#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

inline constexpr auto kFar = Xbyak::CodeGenerator::T_NEAR;

/// Its code finds the warp's sites in r9 and the access's base in rax, and uses rdi, r10 and r11.
class RepeatCheck {
 public:
  RepeatCheck(const Op& op, Xbyak::CodeGenerator& code) : op_(op), code_(code) {}

  static void load_sites(const Xbyak::Reg64& sites, Xbyak::CodeGenerator& code);
  /// Leaves unless the log of loads has room for so many more.
  static void check_room(size_t loads, const Xbyak::Label& exit, Xbyak::CodeGenerator& code);

  template <class Member>
  size_t in_pattern(Member Pattern::*member) const {
    return in_site(&SiteCache::pattern) + offset_of(member);
  }
  Xbyak::Address offset_of_lane(int lane) const;

  /// Leaves unless the site's pattern is one of all lanes, and its region and phase are known.
  void check_site(const Xbyak::Label& exit);
  void count();
  /// These two are for global memory. The first leaves if the site has no room for the visit.
  void add_visit(const Xbyak::Label& exit);
  /// Turns the base into its place on the host.
  void find_on_host();
  /// Does after that what the handlers' function of this name does.
  void prefetch_neighbours(bool is_store);
  /// Makes that many entries in the log, or goes to `unheard` if nobody hears of them. Only `log` may follow.
  static void open_log(size_t loads, const Xbyak::Label& unheard, Xbyak::CodeGenerator& code);
  void log(size_t entry);

 private:
  template <class Member>
  size_t in_site(Member SiteCache::*member) const {
    return op_.site * sizeof(SiteCache) + offset_of(member);
  }

  const Op& op_;
  Xbyak::CodeGenerator& code_;
};

}  // namespace warpwhy::sim::jit
#endif
