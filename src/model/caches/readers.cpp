#include "model/caches/readers.h"

#include <algorithm>
#include <bit>

#include "model/share.h"

namespace warpwhy::model {

using record::Granule;

/// The other sites wait for the first miss too, as far as they read in the same epoch.
void Readers::add(const Granule& granule, double touches, double first_miss, double later_misses, L2Outcome& of_first) {
  const double bytes = std::max<double>(timing_.dram_access_bytes, gpu::kSectorBytes * sectors_in(granule.read_bytes));
  const uint64_t others = granule.readers & ~(uint64_t{1} << Granule::bit_of(granule.reader));
  const double own = first_miss + (others == 0 ? later_misses : 0);
  charge(of_first, {own * bytes, touches, own}, 1);
  ++of_first.read_first;
  const double each_later = share(later_misses, std::popcount(others));
  for (uint64_t bits = others; bits != 0; bits &= bits - 1) {
    Misses& sums = of_bit_[std::countr_zero(bits)];
    sums = {sums.bytes + each_later * bytes, sums.touches + touches, sums.missed_touches + first_miss + each_later};
  }
}

void Readers::add_later_readers(std::vector<L2Outcome>& outcomes) const {
  if (std::ranges::all_of(of_bit_, [](const Misses& misses) { return misses.touches == 0; })) return;
  std::array<double, Granule::kReaderBits> sectors{};
  for (uint32_t site = 0; site < outcomes.size(); ++site) sectors[Granule::bit_of(site)] += sectors_read(site);
  for (uint32_t site = 0; site < outcomes.size(); ++site)
    charge(outcomes[site], of_bit_[Granule::bit_of(site)], share(sectors_read(site), sectors[Granule::bit_of(site)]));
}

void Readers::charge(L2Outcome& outcome, const Misses& misses, double share) const {
  const double weight = share * trace_.launch.granule_scale;
  outcome.read_bytes += weight * misses.bytes;
  outcome.accesses += weight * misses.bytes / timing_.dram_access_bytes;
  outcome.touches += weight * misses.touches;
  outcome.missed_touches += weight * misses.missed_touches;
}

double Readers::sectors_read(uint32_t site) const {
  const record::SiteTrace& counted = trace_.launch.sites[site];
  const bool is_sampled = counted.space == record::Space::kGlobal || counted.space == record::Space::kTexture;
  const bool reads = trace_.kernel->sites[site].kind != record::AccessKind::kStore;
  return is_sampled && reads ? static_cast<double>(counted.cost) : 0;
}

}  // namespace warpwhy::model
