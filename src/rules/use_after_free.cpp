// use-after-free: a kernel uses memory that has been freed.
#include "rules/faults.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::rules {
namespace {

Finding explain_use_after_free(const Case& where, const profile::Fault& fault) {
  Finding finding;
  finding.message = fmt::format("{} in memory that has been freed", access_noun(fault));
  if (fault.allocation) {
    finding.evidence = {fmt::format("It is {} into {}. On a GPU those bytes may by now belong to another buffer.",
                                    count_of(fault.address - fault.allocation->address, "byte"),
                                    allocation_noun(*fault.allocation, fault.space))};
  }
  const profile::SourceLine launch = profile::host_line(where.profile, where.launch.host_site);
  if (!launch.file.empty() && !fault.source.file.empty()) finding.related.push_back({launch, "launched here"});
  finding.fix =
      "Free the buffer after the last launch that uses it. If a destructor frees it, look for a copy of the owning "
      "object, or for a scope that ends too early.";
  return finding;
}

}  // namespace

void check_use_after_free(const Run& run, Findings& findings) {
  report_faults(run, findings, profile::FaultKind::kUseAfterFree, explain_use_after_free);
}

}  // namespace warpwhy::rules
