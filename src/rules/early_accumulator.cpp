// early-accumulator: a thread uses an accumulator of a wgmma that it has not waited for, or a wgmma
// uses registers before its fence.
#include "rules/faults.h"

namespace warpwhy::rules {
namespace {

Draft missing_fence(const Case& where, const record::EarlyRead& read) {
  Draft finding{.source = read.at.source, .message = "this wgmma uses registers with no wgmma.fence before it"};
  finding.evidence = {Phrase(
      "Thread {} reaches it with no fence since those registers were set. PTX leaves the product undefined. Where "
      "ptxas notices, it adds a fence of its own.",
      thread_text(read.at, where.launch))};
  if (!read.product.file.empty() && !is_same_line(read.product, read.at.source))
    finding.related.push_back({read.product, "the write"});
  finding.fix =
      "Put wgmma.fence.sync.aligned before the first wgmma, and again after each change to an accumulator or to A.";
  return finding;
}

}  // namespace

void check_early_accumulator(const Run& run, Findings& findings) {
  for (const Case& where : run.cases) {
    for (const record::EarlyRead& read : where.execution.early_reads) {
      if (read.lacks_fence) {
        findings.add_error(where, missing_fence(where, read));
        continue;
      }
      Draft finding{.source = read.at.source,
                    .message = "this line reads an accumulator before the wait for its wgmma"};
      finding.evidence = {
          Phrase("Thread {} uses it while the wgmma {}. PTX leaves the value undefined. Where ptxas notices, it adds a "
                 "wait of its own, and the overlap is lost.",
                 thread_text(read.at, where.launch),
                 read.is_committed ? "may still be running" : "is in no committed group, so that no wait covers it")};
      if (!read.product.file.empty() && !is_same_line(read.product, read.at.source))
        finding.related.push_back({read.product, "the wgmma that writes it"});
      finding.fix =
          "Put wgmma.commit_group and wgmma.wait_group before this line, with a count that does not leave this group "
          "pending. Name the accumulators as operands of the wait's asm, so that the compiler keeps their uses after "
          "it.";
      findings.add_error(where, finding);
    }
  }
}

}  // namespace warpwhy::rules
