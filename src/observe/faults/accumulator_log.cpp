#include "observe/faults/accumulator_log.h"

#include <optional>
#include <set>

#include "observe/results/value_flow.h"

namespace warpwhy::observe {
namespace {

/// The compiler copies accumulators, into registers or its own memory, where the source does nothing with them.
bool is_copy(const ptx::Instruction& syntax) {
  return syntax.opcode == "mov" || syntax.opcode == "selp" || syntax.has_any({"local", "param"});
}

}  // namespace

bool AccumulatorLog::on_block_start(const sim::Block& block) {
  for (const sim::Warp& warp : block.warps) warps_.erase(&warp);
  return true;
}

bool AccumulatorLog::on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask lanes) {
  const sim::Program& program = *kernel_.program;
  const sim::Segment& run = program.segments[segment];
  WarpProducts& products = warps_[&warp];
  constexpr size_t kMostKept = 64;
  if (!products.is_fenced && products.unfenced_segments.size() < kMostKept)
    products.unfenced_segments.push_back(segment);
  for (uint32_t at = run.first_instruction; at < run.first_instruction + run.instruction_count; ++at) {
    if (program.instructions[at].syntax->opcode == "wgmma") {
      follow_wgmma(warp, std::countr_zero(lanes), at, products);
    } else if (products.started > products.completed) {
      follow_other(warp, std::countr_zero(lanes), at, products);
    }
  }
  return false;
}

/// A guard's value is not known here, so a guarded wait counts and a guarded product does not.
void AccumulatorLog::follow_wgmma(const sim::Warp& warp, int lane, uint32_t instruction, WarpProducts& products) {
  const ptx::Instruction& syntax = *kernel_.program->instructions[instruction].syntax;
  if (syntax.has("fence")) {
    products.is_fenced = true;
  } else if (syntax.has("commit_group")) {
    ++products.committed;
  } else if (syntax.has("wait_group") && !syntax.operands.empty()) {
    products.is_fenced = false;
    products.unfenced_segments.clear();
    const uint64_t left = std::min<uint64_t>(syntax.operands[0].literal.bits, products.committed);
    products.completed = std::max(products.completed, products.committed - static_cast<uint32_t>(left));
  } else if (syntax.operands.size() > 1 && !syntax.guard) {
    if (!products.is_fenced) check_fence(warp, lane, instruction, products);
    std::vector<Writer>& writers = writers_for(instruction, products);
    record(warp, lane, instruction, latest_writer(syntax.operands[1], writers), products);
    products.started = products.committed + 1;
    visit_registers(syntax.operands[0], [&](int reg) { writers[reg] = {products.started, instruction}; });
  }
}

/// The compiler moves arithmetic past a fence and makes copies of its own, so a fence anywhere since the last wait will
/// do, and a copy needs none.
void AccumulatorLog::check_fence(const sim::Warp& warp, int lane, uint32_t instruction, const WarpProducts& products) {
  const sim::Program& program = *kernel_.program;
  const sim::Instruction& product = program.instructions[instruction];
  std::set<int> used;
  for (const ptx::Operand& operand : std::span(product.syntax->operands).first(2)) {
    if (operand.parts.size() > 1) visit_registers(operand, [&](int reg) { used.insert(reg); });
  }
  std::optional<uint32_t> writer;
  for (const uint32_t segment : products.unfenced_segments) {
    const sim::Segment& run = program.segments[segment];
    const uint32_t end = run.first_instruction + run.instruction_count;
    for (uint32_t at = run.first_instruction; at < end && at != instruction; ++at) {
      const sim::Instruction& other = program.instructions[at];
      const ptx::Instruction& syntax = *other.syntax;
      if (other.function != product.function || syntax.operands.empty() || syntax.opcode == "wgmma" || is_copy(syntax))
        continue;
      visit_registers(syntax.operands[0], [&](int reg) { writer = used.contains(reg) ? at : writer; });
    }
  }
  if (!writer && products.started > 0) return;
  const uint32_t line = kernel_.sources.line_of(instruction_with_a_line(kernel_, warp, instruction));
  reads_.offer(line, rank_of(warp, lane), [&] {
    return record::EarlyRead{.at = thread_at(kernel_, warp, lane, instruction),
                             .product = writer ? kernel_.sources.source_of(*writer) : record::SourceLine{},
                             .lacks_fence = true};
  });
}

void AccumulatorLog::follow_other(const sim::Warp& warp, int lane, uint32_t instruction, WarpProducts& products) {
  const ptx::Instruction& syntax = *kernel_.program->instructions[instruction].syntax;
  if (syntax.operands.empty()) return;
  std::vector<Writer>& writers = writers_for(instruction, products);
  Writer latest;
  for (const ptx::Operand& source : std::span(syntax.operands).subspan(1)) {
    if (const Writer writer = latest_writer(source, writers); writer.group > latest.group) latest = writer;
  }
  if (latest.group > products.completed && !is_copy(syntax)) record(warp, lane, instruction, latest, products);
  if (syntax.operands[0].kind == ptx::Operand::Kind::kAddress) return;
  visit_registers(syntax.operands[0], [&](int reg) { writers[reg] = is_copy(syntax) ? latest : Writer{}; });
}

std::vector<AccumulatorLog::Writer>& AccumulatorLog::writers_for(uint32_t instruction, WarpProducts& products) const {
  const sim::Program& program = *kernel_.program;
  const uint32_t function = program.instructions[instruction].function;
  products.writers.resize(program.functions.size());
  products.writers[function].resize(program.functions[function].body.registers.size());
  return products.writers[function];
}

AccumulatorLog::Writer AccumulatorLog::latest_writer(const ptx::Operand& operand, const std::vector<Writer>& writers) {
  Writer latest;
  visit_registers(operand, [&](int reg) {
    if (writers[reg].group > latest.group) latest = writers[reg];
  });
  return latest;
}

void AccumulatorLog::record(const sim::Warp& warp, int lane, uint32_t instruction, Writer writer,
                            const WarpProducts& products) {
  if (writer.group <= products.completed) return;
  const uint32_t line = kernel_.sources.line_of(instruction_with_a_line(kernel_, warp, instruction));
  reads_.offer(line, rank_of(warp, lane), [&] {
    return record::EarlyRead{thread_at(kernel_, warp, lane, instruction), kernel_.sources.source_of(writer.instruction),
                             writer.group <= products.committed};
  });
}

}  // namespace warpwhy::observe
