#include "observe/machine/listing.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "observe/machine/fetch_order.h"
#include "observe/machine/product_order.h"

namespace warpwhy::observe {
namespace {

using binary::Opcode;
using record::Unit;

Unit arithmetic_unit_of(Opcode opcode, int capability) {
  if (opcode == "HFMA2.MMA") return capability >= 100 ? Unit::kInteger : Unit::kFp16;
  if (opcode.is_among({"VOTE", "VIADD"})) return Unit::kNone;  // VIADD goes to whichever pipe is free.
  if (opcode.is_between("FMUL", "FFMA")) return Unit::kFp32;
  if (opcode.is_between("IMAD", "IMAD.HI")) return Unit::kIntegerMultiply;
  if (opcode.is_between("DMUL", "DFMA")) return Unit::kFp64;
  if (opcode.is_between("HADD2", "HSETP2")) return Unit::kFp16;
  if (opcode.is_among({"IMMA", "HMMA", "BMMA", "DMMA"})) return Unit::kTensor;
  return opcode.is_among({"LDSM", "STSM"}) ? Unit::kMemory : Unit::kInteger;
}

Unit unit_of(Opcode opcode, int capability) {
  if (opcode.is_arithmetic()) return arithmetic_unit_of(opcode, capability);
  if (opcode.is_branch() || opcode.is_call() || opcode.is_among({"RET", "BSYNC"})) return Unit::kBranch;
  if (opcode.is_wgmma() && capability == 90) return Unit::kTensor;
  if (opcode == "BAR") return Unit::kBarrier;
  if (opcode == "MEMBAR") return Unit::kFence;
  if (opcode == "LDGSTS") return Unit::kAsyncCopy;
  if (opcode.is_among({"UTMALDG", "UTMASTG", "UTMAREDG", "UBLKCP", "UBLKRED"})) return Unit::kBulkCopy;
  if (opcode.is_among({"LDGDEPBAR", "UTMACMDFLUSH"})) return Unit::kAsyncCommit;
  if (opcode == "DEPBAR") return Unit::kAsyncWait;
  if (opcode.is_among({"FLO", "BREV", "FCHK", "MUFU", "POPC"})) return Unit::kSpecial;
  if (opcode.is_between("F2F", "FRND")) return Unit::kConvert;
  if (opcode.is_between("F2F.64", "FRND.64")) return Unit::kConvert64;
  if (opcode.is_among({"S2R", "S2UR", "LDC", "LDCU"})) return Unit::kRegisterRead;
  if (opcode.is_among({"SHFL", "MATCH", "REDUX"})) return Unit::kShuffle;
  const bool is_access =
      opcode.is_between("TEX", "TXQ") || opcode.is_between("LD", "RED") || opcode.is_between("SUATOM", "SURED") ||
      opcode.is_among({"ATOM.F32", "ATOMG.F32", "REDG.F32", "ATOMG", "ATOMG.CAS", "SYNCS", "STAS", "REDAS"});
  return is_access ? Unit::kMemory : Unit::kNone;
}

bool is_retryable_atomic(const ptx::Instruction& syntax) {
  if (syntax.opcode != "atom" || syntax.operands.empty()) return false;
  const ptx::Operand& value = syntax.operands.back();
  const bool is_zero = value.kind == ptx::Operand::Kind::kLiteral && value.literal.bits == 0;
  return syntax.has_any({"cas", "exch"}) || is_zero;
}

/// It is a lock too, if the thread waits for the old bits.
bool changes_bits(const ptx::Instruction& syntax) { return syntax.opcode == "atom" && syntax.has_any({"or", "and"}); }

bool calls(const ptx::Instruction& syntax, std::string_view function) {
  return syntax.opcode == "call" && std::ranges::count(syntax.operands, function, &ptx::Operand::name) > 0;
}

bool ends_block(const ListedOp& listed) {
  const Opcode opcode = listed.fields.opcode;
  return opcode.is_branch() || opcode.is_call() || opcode.is_among({"RET", "EXIT"});
}

void note_synchronisation(const binary::InstructionFields& fields, record::MachineOp& op) {
  op.barrier_warps = fields.barrier_warps;
  if (fields.is_block_fence || (op.unit == Unit::kBarrier && fields.only_arrives)) op.passes = 0;
  // ptxas puts a block's barrier beside the cluster's, for a launch that has no clusters.
  if (fields.opcode == "BAR" && op.origin == record::Origin::kClusterBarrier) op.unit = Unit::kNone;
  if (fields.is_cluster_barrier && !fields.only_arrives) op.unit = Unit::kBarrier;
}

void add_read(uint8_t source, Unit unit, record::BankReads& reads) {
  if (source % 2 == 0) ++reads.even;
  if (source % 2 == 1 || unit == Unit::kFp64) ++reads.odd;
}

/// The reuse cache keeps one register of each bank for each place of an operand. A square reads its register once.
void count_register_reads(std::vector<ListedOp>& ops) {
  std::array<std::array<int, 2>, 3> kept{{{-1, -1}, {-1, -1}, {-1, -1}}};
  for (ListedOp& listed : ops) {
    if (!listed.fields.opcode.is_arithmetic() || listed.op.unit == Unit::kTensor) continue;
    for (size_t place = 0; place < kept.size(); ++place) {
      const uint8_t source = listed.fields.sources[place];
      if (source == binary::kZeroRegister) continue;
      const bool is_reused = kept[place][source % 2] == source;
      kept[place][source % 2] = (listed.fields.kept_sources >> place & 1) != 0 ? source : -1;
      if (std::ranges::count(std::span(listed.fields.sources).first(place), source) > 0) continue;
      add_read(source, listed.op.unit, listed.op.reads);
      if (is_reused) add_read(source, listed.op.unit, listed.op.reused);
    }
  }
}

/// The instructions of one translation unit, by their line of PTX.
using InstructionsByLine = std::map<int, uint32_t>;

class FunctionLister {
 public:
  FunctionLister(const sim::Program& program, const std::vector<int>& first_sites)
      : program_(program), first_sites_(first_sites) {}

  /// Returns false if the line table does not fit the PTX.
  bool read(const binary::CompiledFunction& function, int capability, const InstructionsByLine& lines) {
    size_t exact = 0;
    ProductOrder products(program_);
    FetchOrder fetches(program_);
    for (const binary::MachineInstruction& raw : function.code) {
      auto found = lines.lower_bound(raw.ptx_line);
      if (found == lines.end()) --found;
      exact += static_cast<size_t>(found->first == raw.ptx_line);
      const binary::InstructionFields fields = binary::decode_fields(raw, capability);
      const bool is_fetch = fields.opcode.is_between("TEX", "TXQ") && fields.opcode != "TXQ";
      ops_.push_back(
          place(fields, capability,
                is_fetch ? fetches.instruction_of(found->second) : products.instruction_of(fields, found->second)));
    }
    return 3 * exact > ops_.size();
  }

  void list(std::vector<ListedBlock>& blocks, int& loop_count) {
    const uint32_t base = blocks.empty() ? 0 : blocks.back().end_address + 1;
    count_register_reads(ops_);
    find_structure();
    to_return_ = ways_to_return();
    for (size_t first = 0, end = 0, fallback_end = 0; first < ops_.size(); first = end) {
      for (end = first + 1; end < ops_.size() && !starts_block_[end];) ++end;
      const size_t last_at = end - 1;
      const ListedOp& last = ops_[last_at];
      if (last.fields.jump == 0 || is_apart_[first] || is_padding(first, end)) continue;
      ListedBlock& block = blocks.emplace_back();
      if (is_slow_path(first, end)) {
        block.slow_path_of = static_cast<int>(last.instruction);
        end = std::max(end, target_of(first - 1).value_or(end));
      }
      if (first < fallback_end) block.slow_path_of = static_cast<int>(last.instruction);
      fallback_end = std::max(fallback_end, end_of_atomic_fallback(first, end));
      block.ops.assign(ops_.begin() + static_cast<ptrdiff_t>(first), ops_.begin() + static_cast<ptrdiff_t>(end));
      block.address = base + static_cast<uint32_t>(first);
      block.end_address = base + static_cast<uint32_t>(end);
      if (calls_routine(last_at)) append_routine(last_at, block);
      find_repetition(block);
      find_loop(first, block, loop_count);
    }
    loop_count += static_cast<int>(loops_.size());
  }

 private:
  sim::Work work_of(const ListedOp& op) const { return program_.instructions[op.instruction].work; }

  ListedOp place(const binary::InstructionFields& fields, int capability, uint32_t instruction) const {
    ListedOp placed{{.op = {.unit = unit_of(fields.opcode, capability),
                            .origin = origin_of(program_.instructions[instruction]),
                            .stall = fields.stall,
                            .signals = fields.signals,
                            .waits = fields.waits,
                            .yields = fields.yields},
                     .instruction = instruction,
                     .bytes = fields.bytes,
                     .is_local_store = fields.opcode == "STL"},
                    fields};
    if (fields.has_constant_operand && placed.op.origin == record::Origin::kOther)
      placed.op.origin = record::Origin::kConstantOperand;
    if ((fields.opcode.is_call() || fields.opcode == "RET") && placed.op.origin == record::Origin::kOther)
      placed.op.origin = fields.calls_by_pointer ? record::Origin::kJumpTable : record::Origin::kCall;
    if (fields.opcode == "MATCH") placed.op.origin = record::Origin::kMatch;
    if (fields.opcode == "BRX") placed.op.origin = record::Origin::kJumpTable;
    if (fields.opcode == "ULDC.INDEXED") placed.op.origin = record::Origin::kUniformConstant;
    if (fields.signals != 0 && changes_bits(*program_.instructions[instruction].syntax))
      placed.op.origin = record::Origin::kRetryableAtomic;
    if (fields.opcode.is_among({"IMAD.WIDE", "IMAD.HI", "TEX"})) placed.op.passes = 2;
    if (fields.waits_for_groups) placed.op.unit = Unit::kTensorWait;
    if (fields.opcode == "DEPBAR" || fields.waits_for_groups) placed.op.passes = fields.allowed_pending;
    if (placed.op.unit == Unit::kTensor) {
      placed.op.tensor = {tensor_type_of(*program_.instructions[instruction].syntax), fields.opcode.is_wgmma(),
                          fields.ends_group};
    }
    if (ProductOrder::adds_nothing(fields)) placed.op.passes = 0;
    if (placed.op.unit == Unit::kBranch && fields.is_conditional) placed.op.passes = 0;
    note_synchronisation(fields, placed.op);
    attach_site(placed);
    if (placed.op.tensor.is_async && placed.op.passes > 0) placed.op.site = first_sites_[instruction];
    return placed;
  }

  void attach_site(ListedOp& placed) const {
    const int site = first_sites_[placed.instruction];
    const ptx::StateSpace space = site >= 0 ? program_.sites[site].space : ptx::StateSpace::kGeneric;
    const bool is_real = site >= 0 && !program_.sites[site].is_call_parameter;
    if (placed.op.unit == Unit::kBulkCopy) {
      const bool is_copy =
          is_real && program_.sites[site].is_bulk && program_.sites[site].kind == sim::AccessKind::kLoad;
      // Its time is that of its side in global memory, and the store's site follows the load's.
      if (is_copy) placed.op.site = space == ptx::StateSpace::kGlobal ? site : site + 1;
      if (!is_copy) placed.op.unit = Unit::kNone;
      return;
    }
    if (placed.fields.opcode == "LDC") {
      if (!is_real || (space != ptx::StateSpace::kConst && space != ptx::StateSpace::kParam)) return;
      placed.op.unit = Unit::kMemory;
    } else if (placed.fields.opcode.is_among({"LDL", "STL"})) {
      if (!is_real || (space != ptx::StateSpace::kLocal && space != ptx::StateSpace::kGeneric)) return;
    } else if (placed.op.unit != Unit::kMemory && placed.op.unit != Unit::kAsyncCopy) {
      return;
    } else if (!is_real) {
      placed.op.unit = Unit::kShuffle;  // It still passes through the memory pipeline.
      return;
    }
    placed.op.site = site;
  }

  std::optional<size_t> target_of(size_t at) const {
    const int64_t target = static_cast<int64_t>(at) + ops_[at].fields.jump.value_or(-static_cast<int64_t>(at) - 1);
    return target >= 0 && static_cast<size_t>(target) < ops_.size() ? std::optional<size_t>(target) : std::nullopt;
  }

  bool calls_routine(size_t at) const {
    return ops_[at].fields.opcode.is_call() && work_of(ops_[at]) != sim::Work::kCall &&
           work_of(ops_[at]) != sim::Work::kBranch && target_of(at) > at;
  }

  /// Where ptxas has turned a loop around, the line table may give its branch to another instruction. The loops that
  /// ptxas makes itself, as for an atomic, hold little else.
  bool closes_loop_of_ptx(size_t first, size_t branch) const {
    constexpr size_t kFewestInstructions = 8;
    if (work_of(ops_[branch]) == sim::Work::kBranch) return true;
    if (!ops_[branch].fields.is_conditional || work_of(ops_[branch]) == sim::Work::kAtomic) return false;
    std::set<uint32_t> instructions;
    for (size_t at = first; at < branch; ++at) instructions.insert(ops_[at].instruction);
    return instructions.size() >= kFewestInstructions;
  }

  void find_structure() {
    starts_block_.assign(ops_.size() + 1, false);
    is_apart_.assign(ops_.size(), false);
    std::set<size_t> routines, functions{ops_.size()};
    for (size_t at = 0; at < ops_.size(); ++at) {
      const std::optional<size_t> target = target_of(at);
      if (ends_block(ops_[at])) starts_block_[at + 1] = true;
      if (!target) continue;
      starts_block_[*target] = true;
      if (ops_[at].fields.tests_divergence) {
        mark_code_for_diverged_warps(*target);
      } else if (calls_routine(at)) {
        routines.insert(*target);
      } else if (ops_[at].fields.opcode.is_call()) {
        functions.insert(*target);
      } else if (*target < at && !is_apart_[at] && closes_loop_of_ptx(*target, at)) {
        loops_.emplace_back(*target, at);
      }
    }
    for (const size_t routine : routines) {
      for (size_t at = routine; at < *functions.upper_bound(routine); ++at) is_apart_[at] = true;
    }
  }

  /// Such code stands apart from the rest, and ends by jumping back.
  void mark_code_for_diverged_warps(size_t first) {
    for (size_t at = first; at < ops_.size(); ++at) {
      is_apart_[at] = true;
      const binary::InstructionFields& fields = ops_[at].fields;
      if (ends_block(ops_[at]) && !fields.opcode.is_call() && !fields.is_conditional) return;
    }
  }

  /// A division or root calls its routine only for unusual operands, behind a branch that the PTX does not have.
  bool is_slow_path(size_t first, size_t end) const {
    if (first == 0 || !calls_routine(end - 1)) return false;
    const ListedOp& before = ops_[first - 1];
    return before.fields.opcode.is_branch() && work_of(before) != sim::Work::kBranch;
  }

  /// An atomic on a generic address is first tried in global memory, and then jumps over its code for other spaces.
  size_t end_of_atomic_fallback(size_t first, size_t end) const {
    const auto is_generic = [](const ListedOp& op) { return op.fields.opcode.is_among({"ATOM", "ATOM.F32"}); };
    const bool jumps_over = work_of(ops_[end - 1]) == sim::Work::kAtomic && ops_[end - 1].fields.is_conditional &&
                            std::ranges::any_of(std::span(ops_).subspan(first, end - first), is_generic);
    return jumps_over ? target_of(end - 1).value_or(0) : 0;
  }

  bool is_padding(size_t first, size_t end) const {
    while (first < end && ops_[first].fields.opcode == "NOP") ++first;
    return first == end;
  }

  /// The instructions from each place to the next return, by the shortest way forward.
  std::vector<size_t> ways_to_return() const {
    std::vector<size_t> lengths(ops_.size() + 1, ops_.size());
    for (size_t at = ops_.size(); at-- > 0;) {
      const binary::InstructionFields& fields = ops_[at].fields;
      const size_t jumped = fields.opcode.is_branch() && target_of(at) > at ? target_of(at).value_or(at) : at + 1;
      lengths[at] =
          1 +
          (fields.opcode == "RET" ? 0 : std::min(lengths[jumped], lengths[fields.is_conditional ? at + 1 : jumped]));
    }
    return lengths;
  }

  /// Follows a routine past its conditional branches. A slow path is mostly taken for a zero, which leaves it soonest.
  void append_routine(size_t call, ListedBlock& block) const {
    for (size_t at = target_of(call).value_or(ops_.size()); at < ops_.size(); ++at) {
      ListedOp& op = block.ops.emplace_back(ops_[at]);
      op.instruction = ops_[call].instruction;
      op.op.origin = ops_[call].op.origin;
      if (op.fields.opcode == "RET" && !op.fields.is_conditional) return;
      const size_t target = target_of(at).value_or(at);
      if (!op.fields.opcode.is_branch() || target <= at) continue;
      if (op.fields.is_conditional && (block.slow_path_of < 0 || to_return_[target] > to_return_[at + 1])) continue;
      op.op.passes = 1;
      at = target - 1;
    }
  }

  /// ptxas makes loops of its own for a shared atomic that the hardware lacks, and for a bulk copy.
  void find_repetition(ListedBlock& block) const {
    const auto syntax_of = [this](const ListedOp& op) { return program_.instructions[op.instruction].syntax; };
    for (const ListedOp& op : block.ops) {
      if (op.fields.opcode == "ATOMS.CAST" && !syntax_of(op)->has("cas")) block.retried_atomic = op.op.site;
    }
    ListedOp& last = block.ops.back();
    if (last.fields.jump.value_or(0) < 0 && syntax_of(last)->has("bulk")) last.op.origin = record::Origin::kLaneLoop;
  }

  void find_loop(size_t at, ListedBlock& block, int first_id) const {
    size_t innermost = 0;
    for (size_t loop = 0; loop < loops_.size(); ++loop) {
      if (at < loops_[loop].first || at > loops_[loop].second) continue;
      if (block.loop_depth++ == 0 || loops_[loop].first > loops_[innermost].first) innermost = loop;
      block.loop = first_id + static_cast<int>(innermost);
    }
  }

  const sim::Program& program_;
  const std::vector<int>& first_sites_;
  std::vector<ListedOp> ops_;
  std::vector<bool> starts_block_;
  std::vector<bool> is_apart_;  ///< It belongs to a routine, or to the code for diverged warps.
  std::vector<size_t> to_return_;
  std::vector<std::pair<size_t, size_t>> loops_;
};

}  // namespace

std::vector<int> first_site_of_each_instruction(const sim::Program& program) {
  std::vector<int> sites(program.instructions.size(), -1);
  for (size_t site = program.sites.size(); site-- > 0;) sites[program.sites[site].instruction] = static_cast<int>(site);
  return sites;
}

record::TensorType tensor_type_of(const ptx::Instruction& product) {
  using enum record::TensorType;
  if (product.has("f64")) return product.has("m8n8k4") ? kSmallFp64 : kFp64;
  if (product.has("tf32")) return kTf32;
  if (product.has_any({"e4m3", "e5m2"})) return kFp8;
  if (product.has_any({"s8", "u8"})) return kInt8;
  if (product.has_any({"s4", "u4"})) return kInt4;
  if (product.has("b1")) return kBit;
  return product.has("f32") ? kHalf : kHalfSums;
}

record::Origin origin_of(const sim::Instruction& instruction) {
  if (instruction.work == sim::Work::kIntegerDivide) return record::Origin::kIntegerDivision;
  const ptx::Instruction& syntax = *instruction.syntax;
  if (is_retryable_atomic(syntax)) return record::Origin::kRetryableAtomic;
  if (calls(syntax, "malloc") || calls(syntax, "free")) return record::Origin::kHeapCall;
  if (syntax.opcode == "barrier" && syntax.has("cluster")) return record::Origin::kClusterBarrier;
  if (calls(syntax, "vprintf")) return record::Origin::kPrintf;
  if (syntax.opcode != "cvt" || !syntax.has("f32") || !syntax.has("f64")) return record::Origin::kOther;
  return syntax.source_type() == ptx::Type::kF32 ? record::Origin::kWidening : record::Origin::kNarrowing;
}

std::optional<std::vector<ListedBlock>> list_machine_code(const sim::Program& program, const binary::Cubin& cubin) {
  if (cubin.capability < binary::kFirstWith128BitInstructions || program.instructions.empty()) return std::nullopt;
  const std::vector<int> first_sites = first_site_of_each_instruction(program);
  std::map<int, InstructionsByLine> lines_of_unit;
  for (uint32_t index = 0; index < program.instructions.size(); ++index) {
    const sim::Instruction& instruction = program.instructions[index];
    uint32_t& chosen = lines_of_unit[program.functions[instruction.function].unit]
                           .try_emplace(instruction.syntax->ptx_line, index)
                           .first->second;
    // Inline assembly can put several on a line. The one that accesses memory matters most.
    if (first_sites[index] >= 0) chosen = index;
  }

  std::vector<ListedBlock> blocks;
  int loop_count = 0;
  for (const sim::Function& function : program.functions) {
    const auto compiled = cubin.functions.find(std::string(function.syntax->name));
    FunctionLister lister(program, first_sites);
    if (compiled != cubin.functions.end() && !lines_of_unit[function.unit].empty() &&
        lister.read(compiled->second, cubin.capability, lines_of_unit[function.unit])) {
      lister.list(blocks, loop_count);
    } else if (function.syntax->is_kernel) {
      return std::nullopt;
    }
  }
  return blocks;
}

}  // namespace warpwhy::observe
