// The rate of the tensor cores, by instruction, type and shape.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "bench/groups.h"

namespace warpwhy::bench {
namespace {

constexpr int kWarpgroupThreads = 128;

std::string label_of(const Product& product) {
  return fmt::format("{}, m{}n{}k{}", product.type, product.m, product.n, product.k);
}

double operations_of(const Product& product) { return 2.0 * product.m * product.n * product.k; }

/// The cycles of each product of a warp, on one SM. A whole card lowers its clock under such a load, and NVML hides it.
Statistic cycles_of(const Harness& harness, const Product& product, int threads) {
  const Buffer results(sizeof(double) * threads);
  const auto rounds = static_cast<uint32_t>(harness.sized(500, 1));
  const Statistic cycles = harness.count_cycles(product.kernel, threads, {.results = results.data(), .rounds = rounds});
  const double products = 1.0 * rounds * kProductsPerRound;
  const double expected = std::min(products / product.chains * product.k, product.largest);
  for (const double sum : results.read<double>()) expect_result(sum == expected, label_of(product));
  return times(cycles, 1 / products);
}

/// Returns the best operations a cycle of each type.
std::map<std::string, double> measure_rates(Harness& harness, const std::vector<Product>& products,
                                            const char* column) {
  std::map<std::string, double> best;
  for (const Product& product : products) {
    const bool is_wgmma = product.m == 64;
    const int threads = is_wgmma ? kWgmmaThreads : kMmaThreads;
    const int at_once = threads / (is_wgmma ? kWarpgroupThreads : gpu::kWarpSize);
    const Statistic rate = divided_into(at_once * operations_of(product), cycles_of(harness, product, threads));
    harness.report_cell(label_of(product), column, rate, "FLOP/cycle");
    best[product.type] = std::max(best[product.type], rate.median);
  }
  return best;
}

void measure_mma(Harness& harness) {
  std::vector<Product> products = mma_products();
  if (harness.gpu().capability() == 90) std::ranges::copy(hopper_mma_products(), std::back_inserter(products));
  harness.begin_table("Tensor cores of one SM through mma");
  std::map<std::string, double> rates = measure_rates(harness, products, "");
  for (const auto& [type, parameter] : {std::pair{"f16 into f16", "tensor_half_sum_factor"},
                                        {"tf32", "tensor_tf32_factor"},
                                        {"fp8", "tensor_fp8_factor"},
                                        {"int8", "tensor_int8_factor"},
                                        {"int4", "tensor_int4_factor"},
                                        {"bits", "tensor_bit_factor"}}) {
    if (rates.contains(type))
      harness.save(parameter, rates[type] / rates["f16"], fmt::format("mma, {} against f16", type));
  }
  harness.save("tensor_fp64_flops", rates["f64"], "mma, f64 in its fastest shape");
}

void measure_wgmma(Harness& harness) {
  harness.begin_table("Tensor cores of one SM through wgmma, by the place of A");
  const double rate = measure_rates(harness, wgmma_products(false), "shared memory")["f16"];
  measure_rates(harness, wgmma_products(true), "registers");
  harness.save("wgmma_flops", rate, "wgmma, f16 in its fastest shape");

  const Product awaited = awaited_wgmma_product();
  const Statistic cycles = cycles_of(harness, awaited, kWarpgroupThreads);
  harness.begin_table("A wgmma and the wait for it");
  harness.report(label_of(awaited), cycles, "cycles");
  harness.save("wgmma_latency", std::max(0.0, cycles.median - operations_of(awaited) / rate),
               "a wgmma and its wait, less its time at the full rate");
}

}  // namespace

void measure_tensor(Harness& harness) {
  if (harness.gpu().capability() >= 80) measure_mma(harness);
  if (harness.gpu().capability() == 90) measure_wgmma(harness);
}

}  // namespace warpwhy::bench
