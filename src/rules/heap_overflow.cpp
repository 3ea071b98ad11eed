// heap-overflow: the threads that a card runs together take more from malloc than its heap holds.
#include "rules/faults.h"

namespace warpwhy::rules {

void check_heap_overflow(const Run& run, Findings& findings) {
  for (const Case& where : run.cases) {
    const std::optional<record::HeapOverflow>& overflow = where.execution.heap_overflow;
    if (!overflow) continue;
    Draft finding{.source = overflow->at.source, .message = "on a GPU the heap can run out here"};
    finding.evidence = {
        Phrase("The GPU runs {threads} that allocate at the same time. The heap must then hold up to {heap_needed} "
               "(predicted), and has {heap_size}.",
               as_count(overflow->threads, "thread"), as_size(overflow->needed_bytes), as_size(overflow->heap_bytes)),
        "Some threads then get a null pointer. None did on the simulator, whose warps run one after another."};
    finding.fix =
        "Give each thread its part of one buffer from cudaMalloc. Or call cudaDeviceSetLimit(cudaLimitMallocHeapSize, "
        "bytes) before the first launch, with twice what is needed, as the heap does not pack tightly.";
    findings.add_error(where, std::move(finding));
  }
}

}  // namespace warpwhy::rules
