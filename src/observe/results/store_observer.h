// Notes where each store of a launch went, and each load that one passes on: a strided range for each allocation.
#pragma once

#include <map>
#include <vector>

#include "observe/results/stored_types.h"
#include "observe/results/stores.h"
#include "sim/memory.h"
#include "sim/observer.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

class StoreObserver final : public sim::Observer {
 public:
  StoreObserver(const StoredTypes& types, sim::Memory& memory)
      : types_(types), memory_(memory), sites_(types.is_named.size()) {}

  void on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits) override;

  /// Takes in what another thread of the launch has seen.
  void add(const StoreObserver& other);
  std::vector<Store> stores() const;

 private:
  struct alignas(kFalseSharingBytes) Seen {
    sim::Region region;
    StridedRange places;
  };

  struct Site {
    std::map<uint64_t, Seen> by_region;
    Seen* latest = nullptr;
  };

  static bool add_at_once(const Site& site, const sim::Pattern& pattern, std::span<const sim::Visit> visits);
  /// Null outside any memory.
  Seen* seen_at(Site& site, uint64_t address, uint32_t width);
  std::vector<StridedRange> places_of(const SiteElement& element) const;

  const StoredTypes& types_;
  sim::Memory& memory_;
  std::vector<Site> sites_;
};

}  // namespace warpwhy::observe
