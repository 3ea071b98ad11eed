// misaligned-access: an address is not a multiple of the size of the access.
#include <algorithm>

#include "rules/faults.h"

namespace warpwhy::rules {
namespace {

Draft explain_misaligned(const Case& /*where*/, const record::Fault& fault) {
  const int bytes = std::max(fault.bytes, 1);
  Draft finding;
  finding.message = Phrase("{} of {access_bytes} bytes at an address that is not a multiple of {access_bytes}",
                           access_noun(fault), bytes, bytes);
  Phrase sentence = Phrase("That is {misalignment} past a multiple of {access_bytes}",
                           as_count(fault.address % bytes, "byte"), bytes);
  if (fault.allocation && fault.address >= fault.allocation->address) {
    sentence += Phrase(", and {offset} into {}", as_count(fault.address - fault.allocation->address, "byte"),
                       allocation_noun(*fault.allocation, fault.space));
  }
  finding.evidence = {Phrase("{}. A GPU, unlike most CPUs, refuses such an access.", sentence)};
  finding.fix = Phrase(
      "Cast a pointer to {access_bytes}-byte types only at a multiple of {access_bytes} bytes: {}, or use narrower "
      "accesses (or memcpy) for what is not aligned.",
      bytes, bytes,
      fault.space == record::Space::kGlobal
          ? "round the offset or the row's pitch up"
          : Phrase("declare the array __align__({access_bytes}) and put the widest elements first", bytes));
  return finding;
}

}  // namespace

void check_misaligned_access(const Run& run, Findings& findings) {
  report_faults(run, findings, record::FaultKind::kMisaligned, explain_misaligned);
}

}  // namespace warpwhy::rules
