#include "record/activity/migrations.h"

#include <algorithm>
#include <map>

namespace warpwhy::record::activity {
namespace {

/// A call or a launch that can make pages move.
struct Cause {
  uint64_t end_ns = 0, called_ns = 0, stream = 0;
  int host_site = -1;
};

class Causes {
 public:
  explicit Causes(const Profile& profile) {
    for (const Launch& launch : profile.launches) {
      launches_[launch.start_ns] = {launch.start_ns + launch.measured_ns, launch.called_ns, launch.stream,
                                    launch.host_site};
    }
    for (const Call& call : profile.calls) {
      const CallOrigin& origin = profile.call_origins[call.origin];
      const Cause cause{call.end_ns(), call.start_ns, 0, origin.host_site};
      if (origin.name.find("Prefetch") != std::string::npos) prefetches_[call.start_ns] = cause;
      if (origin.kind == CallKind::kLaunch || origin.kind == CallKind::kCopy || origin.kind == CallKind::kFill)
        submissions_[call.start_ns] = cause;
    }
  }

  /// For the host's own faults it is the last work before them, which only tells one stretch from the next.
  Cause of(TransferKind kind, uint64_t time) const {
    if (!is_by_faults(kind)) return latest(prefetches_, time);
    const Cause launch = latest(launches_, time);
    return kind == TransferKind::kFaultsToDevice && time <= launch.end_ns ? launch : latest(submissions_, time);
  }

 private:
  using ByStart = std::map<uint64_t, Cause>;

  static Cause latest(const ByStart& causes, uint64_t time) {
    const auto after = causes.upper_bound(time);
    return after == causes.begin() ? Cause{} : std::prev(after)->second;
  }

  ByStart launches_, prefetches_, submissions_;
};

}  // namespace

void add_migrations(const Trace& trace, Profile& profile) {
  // The driver handles the next fault between two pieces. In a longer gap, the program does work of its own.
  constexpr uint64_t kLongestGapNs = 200'000;
  std::multimap<uint64_t, const TransferRecord*> pieces;
  for (const TransferRecord& record : trace.transfers) {
    if (is_migration(static_cast<TransferKind>(record.kind))) pieces.emplace(record.start, &record);
  }
  if (pieces.empty()) return;

  struct Stretch {
    size_t transfer = 0;
    uint64_t end_ns = 0;
  };
  const Causes causes(profile);
  std::map<std::tuple<TransferKind, uint64_t, uint64_t>, Stretch> stretches;
  for (const auto& [start, piece] : pieces) {
    const auto kind = static_cast<TransferKind>(piece->kind);
    const Cause cause = causes.of(kind, start);
    const auto [entry, is_new] =
        stretches.try_emplace({kind, cause.called_ns, cause.end_ns}, Stretch{profile.transfers.size(), start});
    if (is_new && kind == TransferKind::kFaultsToHost) {
      profile.transfers.push_back({kind, false, 0, start, start});
    } else if (is_new) {
      profile.transfers.push_back({kind, false, 0, cause.called_ns, start, 0,
                                   is_by_faults(kind) ? cause.stream : piece->stream, cause.host_site});
    }
    Stretch& stretch = entry->second;
    Transfer& transfer = profile.transfers[stretch.transfer];
    const uint64_t from = std::max(stretch.end_ns, start - std::min(start, kLongestGapNs));
    stretch.end_ns = std::max(stretch.end_ns, piece->end);
    transfer.bytes += piece->bytes;
    transfer.duration_ns += stretch.end_ns - std::min(from, stretch.end_ns);
  }
}

}  // namespace warpwhy::record::activity
