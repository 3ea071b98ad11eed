#include "device/checks/dependent_launches.h"

#include <algorithm>

namespace warpwhy::device {

std::optional<record::StreamRace> find_early_access(const CheckedWork& primary, const WorkLabel& dependent,
                                                    const observe::UsedBytes& early, const sim::DeviceMemory& memory) {
  using observe::Use;
  const auto is_plain = [](const observe::UsedPage& page) { return page.use == Use::kRead || page.use == Use::kWrite; };
  const auto deed_of = [](Use use) { return use == Use::kRead ? record::Deed::kReads : record::Deed::kWrites; };
  std::optional<record::StreamRace> race;
  for (const observe::UsedPage& own : early) {
    for (const observe::UsedPage& other : observe::pages_in(primary.used, own.address, 1)) {
      const std::optional<uint32_t> byte = own.bytes.first_in_common(other.bytes);
      if (!byte || (!is_writing(own.use) && !is_writing(other.use))) continue;
      const bool both_are_atomic = !is_plain(own) && !is_plain(other);
      if (is_for_flag(own.use) || (both_are_atomic && primary.has_fenced)) return std::nullopt;
      if (race || both_are_atomic) continue;
      race = {.earlier = primary.label.doing(deed_of(other.use)),
              .later = dependent.doing(deed_of(own.use)),
              .launches = {primary.label.launch, dependent.launch}};
      place_race(memory, own.address + *byte, *race);
    }
  }
  return race;
}

}  // namespace warpwhy::device
