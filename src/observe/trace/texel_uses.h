// A fetch's time depends on its texture object, which the code does not show, so the sampled blocks note that.
#pragma once

#include <algorithm>
#include <map>

#include "record/workload.h"
#include "sim/exec/core.h"
#include "sim/texture.h"

namespace warpwhy::observe {

class TexelUses {
 public:
  void count(const sim::Access& request, const ptx::Instruction& syntax) {
    if (syntax.opcode != "tex") return;
    const auto& texture = *reinterpret_cast<const sim::Texture*>(request.warp.sites[request.site].region.data);
    add(request.site, {texture.format.bytes(), texture.sampling.is_linear, syntax.has("3d"),
                       !texture.levels[0].is_tiled && texture.levels[0].height > 1});
  }

  void add(const TexelUses& other) {
    for (const auto& [site, use] : other.widest_) add(site, use);
  }

  record::TexelUse of(uint32_t site) const { return widest_.contains(site) ? widest_.at(site) : record::TexelUse{}; }

 private:
  void add(uint32_t site, record::TexelUse use) { widest_[site] = std::max(widest_[site], use); }

  std::map<uint32_t, record::TexelUse> widest_;
};

}  // namespace warpwhy::observe
