// cudaMemcpy against size, as the host sees it: from the call until the data has arrived.
#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "bench/groups.h"
#include "gpu/peaks.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

struct Route {
  const char* name;
  void* target;
  const void* source;
  const char* parameter;  ///< Null for the copy on the device.
};

/// Returns the seconds of the smallest copy.
double measure_route(Harness& harness, const Route& route, uint64_t most_bytes) {
  const bool on_device = route.parameter == nullptr;
  double least_seconds = 0;
  for (uint64_t size = kKiB; size < 16 * most_bytes; size *= 16) {
    const uint64_t bytes = std::min(size, most_bytes);
    const Statistic seconds = harness.measure_on_host([&] {
      return seconds_on_host([&] {
        check(cudaMemcpy(route.target, route.source, bytes, cudaMemcpyDefault), "cudaMemcpy");
        synchronise();
      });
    });
    if (size == kKiB) least_seconds = seconds.median;
    harness.begin_table("One cudaMemcpy, until its data has arrived");
    harness.report_cell(size_text(bytes), route.name, times(seconds, 1e6), "us");
    if (bytes < most_bytes) continue;

    harness.begin_table("Copying " + size_text(bytes));
    if (on_device) {
      harness.report(fmt::format("{}, read plus written", route.name), divided_into(2e-9 * bytes, seconds), "GB/s",
                     gpu::peaks_of(harness.gpu()).dram_gb_per_s);
    } else {
      const Statistic rate = divided_into(1e-9 * bytes, seconds);
      harness.report(route.name, rate, "GB/s", harness.monitor().pcie_gb_per_s());
      harness.save(route.parameter, rate.median, "cudaMemcpy of " + size_text(bytes));
    }
  }
  return least_seconds;
}

}  // namespace

void measure_copies(Harness& harness) {
  const uint64_t bytes =
      std::bit_floor(std::min({harness.sized(kGiB, 16 * kKiB), free_device_bytes() / 3, spare_host_bytes()}));
  const Buffer first(bytes);
  const Buffer second(bytes);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes), "cudaMallocHost");
  const std::unique_ptr<void, cudaError_t (*)(void*)> pinned_owner(pinned, cudaFreeHost);
  std::vector<uint32_t> pageable(bytes / sizeof(uint32_t));
  uint32_t* const words = pageable.data();
  const size_t count = pageable.size();
  for (size_t word = 0; word < count; ++word) words[word] = word * kWordFactor;

  // The data takes every route in turn, so one comparison at the end checks them all.
  measure_route(harness, {"pageable in", first.data(), words, "pageable_to_device_gb_per_s"}, bytes);
  measure_route(harness, {"pinned out", pinned, first.data(), "pinned_to_host_gb_per_s"}, bytes);
  first.clear();
  const double latency =
      measure_route(harness, {"pinned in", first.data(), pinned, "pinned_to_device_gb_per_s"}, bytes);
  harness.save("copy_latency_ns", latency * 1e9, "cudaMemcpy of 1 KiB of pinned memory");
  measure_route(harness, {"on the device", second.data(), first.data(), nullptr}, bytes);
  std::memset(words, 0, bytes);
  measure_route(harness, {"pageable out", words, second.data(), "pageable_to_host_gb_per_s"}, bytes);

  size_t right = 0;
  while (right < count && words[right] == static_cast<uint32_t>(right * kWordFactor)) ++right;
  expect_result(right == count, "the copies");
}

}  // namespace warpwhy::bench
