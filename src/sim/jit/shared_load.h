// The usual load of a word from shared memory, as host code. It is `locate_repeat` of exec/access.h, and the copying.
#pragma once

#include <deque>

#include "sim/jit/register_cache.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

/// A place from which host code leaves the rest of its run to the handlers, beginning with that of `op`.
struct SideExit {
  const Op* op;
  Handler handler;
  RegisterCache registers;  ///< As they are there.
  Xbyak::Label label;
};

/// Any load that is not a repeat by all lanes takes a side exit, which it adds to `exits`.
void translate_shared_load(const Op& op, Handler handler, RegisterCache& registers, std::deque<SideExit>& exits,
                           Xbyak::CodeGenerator& code);

}  // namespace warpwhy::sim::jit
#endif
