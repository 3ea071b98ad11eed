// tensor-cores-unused: a product of matrices of 16-bit floats is computed one number at a time.

#include <algorithm>
#include <cmath>

#include "rules/kernel/data_view.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Unit;
using record::Workload;

/// One tensor instruction multiplies 16 x 8 x 16, which is this many warp instructions of scalar products.
constexpr double kProductsInAnInstruction = 64;
/// For each, a warp with a patch of 16 by 32 results loads this many 128-byte lines.
constexpr double kPassesForAnInstruction = 3;

struct Product {
  uint32_t line = 0;
  double warps = 0;
  std::set<uint32_t> nodes;
  std::set<int> loads;  ///< Of its factors: from shared memory if it has a tile.
  double passes = 0, loaded_bytes = 0;
};

bool multiplies(const MachineOp& op) { return op.unit == Unit::kFp32 || op.unit == Unit::kFp16; }

Product find_product(const DataView& view) {
  const std::vector<double> products = view.by_line(record::Operation::kHalfProduct);
  Product product{static_cast<uint32_t>(std::ranges::max_element(products) - products.begin())};
  product.warps = products[product.line];
  std::set<int> nearby;
  for (uint32_t node = 0; node < view.workload.nodes.size() && product.warps > 0; ++node) {
    const auto ops = ops_of(view.workload, view.workload.nodes[node]);
    if (std::ranges::none_of(ops, [&](const MachineOp& op) { return op.line == product.line && multiplies(op); }))
      continue;
    product.nodes.insert(node);
    for (const MachineOp& op : ops) nearby.insert(op.site);
  }
  // Where data picks a factor's rows, neighbouring results need not share them, and so form no tile.
  const auto is_gathered = [&](const Site& site) {
    return nearby.contains(site.index) && site.is(record::Space::kGlobal, record::AccessKind::kLoad) &&
           site.use.addressing.is_indirect;
  };
  if (std::ranges::any_of(view.sites, is_gathered)) return product;
  for (const record::Space space : {record::Space::kShared, record::Space::kGlobal}) {
    for (const Site& site : view.sites) {
      if (!nearby.contains(site.index) || !site.is(space, record::AccessKind::kLoad) || !site.is_regular()) continue;
      product.loads.insert(site.index);
      product.passes += site.traffic.passes;
      product.loaded_bytes += site.use.bytes;
    }
    if (!product.loads.empty()) break;
  }
  return product;
}

void use_tensor_cores(Workload& workload, const Product& product) {
  const double instructions = product.warps / kProductsInAnInstruction;
  const double scalar =
      executed(workload, [&](const MachineOp& op) { return op.line == product.line && multiplies(op); });
  const double loads_left = std::min(1.0, instructions * kPassesForAnInstruction / product.passes);
  // A short loop is too short to hold a whole instruction, so each takes a part of the work.
  const double kept = std::max(instructions / scalar, loads_left);
  repeat_ops(workload, [&](const MachineOp& op, uint32_t node) {
    if (!product.nodes.contains(node)) return 1.0;
    if (op.line == product.line && multiplies(op)) return kept;
    return product.loads.contains(op.site) || is_arithmetic(op) ? loads_left : 1;
  });
  const double operations = 2 * product.warps * gpu::kWarpSize;
  for (MachineOp& op : workload.ops) {
    if (op.line != product.line || !multiplies(op)) continue;
    op.unit = Unit::kTensor;
    op.passes = static_cast<uint16_t>(std::ceil(operations / record::kOperationsInATensorPass / (kept * scalar)));
  }
  for (const int site : product.loads) scale_traffic(workload.sites[site], loads_left);
  workload.fp32_operations = std::max(0.0, workload.fp32_operations - operations);
}

}  // namespace

std::vector<Candidate> find_tensor_cores_unused(const Case& where) {
  // Both sides of a product must be 16 wide to fill a tensor instruction, and then each input has this many uses.
  constexpr double kLeastUses = 16, kMostUsesOfALoad = 16, kElementBytes = 2;
  const std::optional<DataView> view = DataView::of(where);
  if (!view || where.profile.gpu.timing.tensor_flops == 0) return {};
  const Product product = find_product(*view);
  const double products = product.warps * gpu::kWarpSize;
  double largest_input = 0;
  for (const record::ArrayUse& array : where.execution.data.arrays) {
    if (array.written_bytes == 0) largest_input = std::max(largest_input, array.read_bytes / kElementBytes);
  }
  if (product.loads.empty() || largest_input == 0 || products < kLeastUses * largest_input ||
      products > kMostUsesOfALoad * product.loaded_bytes / kElementBytes ||
      executed(view->workload, [](const MachineOp& op) { return op.unit == Unit::kTensor; }) > 0) {
    return {};
  }
  const gpu::Timing& timing = where.profile.gpu.timing;
  Draft finding{
      .message = "16-bit floats are multiplied one by one, and the tensor cores are idle",
      .evidence = {Phrase(
          "This line makes {products} products, {uses} for each element of the largest input. The tensor "
          "cores make them {rate} times as fast as the FP32 units.",
          as_count(std::llround(products)), as_count(std::llround(products / largest_input)),
          as_ratio(timing.tensor_flops / (2 * timing.fp32_rate)))},
      .fix =
          "Compute the product in tiles of 16 by 16 with nvcuda::wmma (<mma.h>) and a float accumulator, or call "
          "cuBLAS. The sums are then made in another order."};
  return {{.source = view->workload.lines[product.line],
           .extent = std::min(1.0, product.warps / executed(view->workload)),
           .what_if = [product](Workload& fixed) { use_tensor_cores(fixed, product); },
           .describe = [finding] { return finding; }}};
}

}  // namespace warpwhy::rules
