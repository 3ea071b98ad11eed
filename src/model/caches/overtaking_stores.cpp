#include "model/caches/overtaking_stores.h"

#include <vector>

namespace warpwhy::model {

SitePairs find_overtaking_stores(const record::KernelShape& kernel) {
  SitePairs pairs;
  for (const record::SegmentShape& segment : kernel.segments) {
    if (segment.translations.empty()) continue;
    for (const record::MachineBlock& block : segment.translations.front().blocks) {
      std::vector<record::MachineOp> pending;
      for (const record::PlacedOp& placed : block.ops) {
        const record::MachineOp& op = placed.op;
        std::erase_if(pending, [&](const record::MachineOp& load) { return (load.signals & op.waits) != 0; });
        if (op.site < 0) continue;
        const record::AccessKind kind = kernel.sites[op.site].kind;
        if (kind == record::AccessKind::kLoad && op.signals != 0) pending.push_back(op);
        if (kind != record::AccessKind::kStore) continue;
        for (const record::MachineOp& load : pending) pairs.emplace(load.site, op.site);
      }
    }
  }
  return pairs;
}

}  // namespace warpwhy::model
