// register-banks: the multiply-adds of a tile in registers read two operands from one bank, and so issue late.

#include <algorithm>

#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Workload;

bool is_float(const MachineOp& op) { return op.unit == record::Unit::kFp32; }

bool reads_a_bank_twice(const MachineOp& op) {
  return is_float(op) && std::max(op.reads.even - op.reused.even, op.reads.odd - op.reused.odd) > 1;
}

Draft banks_finding(double share) {
  return {
      .message =
          Phrase("{conflict_share} of these multiply-adds read two registers from the same bank", as_share(share)),
      .evidence = {"Even and odd registers form two banks, and each gives one operand a cycle. A multiply-add has "
                   "three, so it issues in time only if it reuses one of the one before, and the other two lie apart "
                   "(counted in the machine code)."},
      .fix =
          "Leave ptxas free to place the sums: a 16-byte store ties four of them to registers in a row, so store "
          "a copy, such as `sum + 0`. And go up and down the tile, so that each product shares a factor with the "
          "one before."};
}

}  // namespace

std::vector<Candidate> find_register_banks(const Case& where) {
  // Other instructions leave the banks time to catch up.
  constexpr double kLeastFloatShare = 0.8, kLeastConflictShare = 0.5;
  constexpr int kFirstWithTwoBanks = 70;
  if (!where.execution.workload || where.profile.gpu.capability() < kFirstWithTwoBanks) return {};
  const Workload& workload = *where.execution.workload;
  const std::vector<double> floats = executed_by_line(workload, is_float);
  const auto line = static_cast<uint32_t>(std::ranges::max_element(floats) - floats.begin());
  // Only a product of tiles reuses operands, and so can be free of conflicts.
  const auto reuses = [line](const MachineOp& op) { return op.line == line && op.reused.even + op.reused.odd > 0; };
  if (!workload.from_machine_code || floats[line] < kLeastFloatShare * executed(workload) ||
      2 * executed(workload, reuses) < floats[line])
    return {};
  const double share = executed_by_line(workload, reads_a_bank_twice)[line] / floats[line];
  if (share < kLeastConflictShare) return {};
  const auto spread_operands = [line](Workload& fixed) {
    for (MachineOp& op : fixed.ops) {
      if (op.line == line && reads_a_bank_twice(op)) end_bank_waits(op);
    }
  };
  return {{.source = workload.lines[line], .extent = share, .what_if = spread_operands, .describe = [share] {
             return banks_finding(share);
           }}};
}

}  // namespace warpwhy::rules
