// A kernel and the functions that it calls, in the form that the executor runs. It never changes once it is built.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.h"
#include "sim/op.h"
#include "sim/work.h"

namespace warpwhy::sim {

/// One PTX instruction, for whoever counts it or names it.
struct Instruction {
  const ptx::Instruction* syntax = nullptr;
  uint32_t function = 0;
  Work work = Work::kInteger;
  uint32_t flops = 0;  ///< For one lane; of a matrix product, a lane's share.
};

enum class AccessKind : uint8_t { kLoad, kStore, kAtomic };
/// kWeak is a plain access; a volatile one is kRelaxed.
enum class Ordering : uint8_t { kWeak, kRelaxed, kAcquire, kRelease, kAcquireRelease };
enum class Scope : uint8_t { kBlock, kDevice, kSystem };

/// A place in the program that accesses memory.
struct AccessSite {
  uint32_t instruction = 0;
  uint32_t op = 0;  ///< Index into Program::ops.
  AccessKind kind = AccessKind::kLoad;
  ptx::StateSpace space = ptx::StateSpace::kGeneric;
  uint8_t element_bytes = 4;
  uint8_t elements = 1;
  bool is_signed = false;
  bool is_call_parameter = false;  ///< Kept in local memory here, but in registers on a GPU.
  bool is_volatile = false;
  bool bypasses_l1 = false;
  bool uses_result = true;    ///< False for an atomic whose old value is thrown away.
  bool is_increment = false;  ///< An atomic that adds the constant 1.
  bool is_async = false;      ///< Half of an asynchronous copy, which the thread does not wait for here.
  bool is_bulk = false;       ///< Likewise, but its lanes are only pieces of what `Warp::issuing_lane` asked for.
  bool is_mbarrier = false;
  bool is_warp_wide = false;  ///< A matrix instruction: it waits for all lanes, and which moves what is not defined.
  bool is_product_operand = false;  ///< wgmma reads it, at any time until the wait.
  bool is_read_only = false;        ///< __ldg: it may give what memory held when the launch began.
  Ordering ordering = Ordering::kWeak;
  Scope scope = Scope::kSystem;

  uint32_t bytes() const { return uint32_t{element_bytes} * elements; }
  /// An ordinary `ld`.
  bool is_plain_load() const {
    return kind == AccessKind::kLoad && ordering == Ordering::kWeak && !is_async && !is_warp_wide;
  }
};

/// How a segment ends. The operands are in its last op.
enum class Exit : uint8_t {
  kJump,
  kBranch,  ///< To `taken` where the predicate, xor the op's flags, is set.
  kSwitch,  ///< To `Program::switches[detail][index]`.
  kCall,    ///< `Program::calls[detail]`.
  kReturn,
  kExit,
  kBarrier,
  kCollective,
};

/// Ops that a group of lanes runs from first to last. Only between segments can lanes part, meet or wait.
///
/// A function's segments are in an order in which every edge but a loop's way back leads forward, and loops are
/// contiguous. Always running the lanes that are furthest behind therefore joins them at the first chance.
struct Segment {
  const Op* ops = nullptr;
  Exit exit = Exit::kJump;
  bool is_guard = false;  ///< A kBranch that stands for the guard of an instruction that is no branch.
  uint32_t next = 0, taken = 0;
  uint32_t first_instruction = 0, instruction_count = 0;
  uint32_t detail = 0;
  void (*collective)(const Step&) = nullptr;

  /// The one that ends it.
  uint32_t last_instruction() const { return first_instruction + instruction_count - (instruction_count > 0 ? 1 : 0); }
};

/// Bytes of a function's local frame.
struct FrameRange {
  uint32_t offset = 0, bytes = 0;
};

struct Function {
  const ptx::Function* syntax = nullptr;
  int unit = 0;
  const ptx::Module* module = nullptr;
  ptx::Body body;
  uint32_t first_segment = 0, segment_count = 0;
  uint32_t register_bytes = 0;  ///< For a warp.
  uint32_t local_bytes = 0;     ///< For a thread.
  std::vector<FrameRange> results, parameters;
};

struct Call {
  int callee = -1;  ///< -1 if the address is in the op's first slot.
  std::vector<FrameRange> results, arguments;
};

struct SharedVariable {
  std::string_view name;
  uint32_t offset = 0, bytes = 0;  ///< No bytes for dynamic shared memory.
};

struct Program {
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  std::deque<Function> functions;  ///< The kernel first.
  std::vector<Instruction> instructions;
  std::vector<Op> ops;
  std::vector<Operands> operands;         ///< By op.
  std::shared_ptr<const void> host_code;  ///< What sim/jit has made of them.
  std::vector<Segment> segments;
  std::vector<AccessSite> sites;
  std::vector<uint32_t> guards;  ///< The instruction of each guard op.
  std::vector<Call> calls;
  std::vector<std::vector<uint32_t>> switches;
  std::vector<std::string> unsupported;  ///< Why each unsupported op is so.
  std::map<uint64_t, uint32_t> function_at_address;

  /// Values that are the same in every warp of a launch, stored backwards from the end. Literals are filled in;
  /// each op of `prologue` computes one of the others, and is followed by a stop.
  std::vector<std::byte> constants;
  std::vector<Op> prologue;
  std::vector<Operands> prologue_operands;

  std::vector<SharedVariable> shared_variables;
  uint32_t static_shared_end = 0;  ///< Dynamic shared memory starts here.
  bool uses_reserved_shared = false;
  bool sees_ranks = false;  ///< It uses its cluster, so its shared addresses hold their block's rank.
  bool has_bulk_copies = false;
  bool has_warpgroup_products = false;
  bool calls_malloc = false;

  /// "file.cu:12", with the lines that it was inlined at; failing that, the line of the PTX.
  std::string describe_position(uint32_t instruction) const;
};

/// Where each of a kernel's parameters lies in the bytes that a launch passes.
std::vector<FrameRange> kernel_parameter_layout(const ptx::Function& kernel);

}  // namespace warpwhy::sim
