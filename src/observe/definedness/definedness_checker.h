// Follows undefined values through a launch: bytes that nothing has written, and what a shuffle takes from a lane that
// has no part in it.
//
// To load such a value is no error, since padding, halos and discarded lanes are ordinary. A warp that has one in a
// register is single-stepped, with a mark beside each undefined bit (propagation.h), and its stores pass the marks on
// to memory. The value is reported once it decides a branch or an address, is printed, or reaches the host.
#pragma once

#include <unordered_map>

#include "observe/definedness/code_facts.h"
#include "observe/definedness/memory_taints.h"
#include "observe/definedness/propagation.h"
#include "observe/first_thread.h"

namespace warpwhy::observe {

class DefinednessChecker final : public sim::Observer {
 public:
  /// `launch` is its place in the host's order.
  DefinednessChecker(const KernelCode& kernel, GlobalDefinedness& global, int launch);

  bool on_block_start(const sim::Block& block) override;
  bool on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask lanes) override;
  void on_call(const sim::Warp& warp, const sim::Frame& callee) override;
  void on_return(const sim::Warp& warp, const sim::Frame& callee, sim::Mask lanes) override;
  void on_free(const sim::Warp& warp, uint64_t address, uint64_t bytes) override;
  bool watches(uint32_t site, sim::Space space, const sim::Region& region) override;
  void on_access(const sim::Access& access) override;
  void on_collective(const sim::Step& step) override;
  void on_op(const sim::Step& step, const sim::Operands& operands) override;
  void on_op_done(const sim::Step& step, const sim::Operands& operands) override;
  void on_printed(const sim::Step& step, int lane, uint32_t address, uint32_t bytes) override;

  void add(const DefinednessChecker& other);
  /// Each cause is reported once in a run.
  std::vector<record::UndefinedUse> take_uses();
  std::vector<uint64_t> highest_stores() const {
    const std::span<const uint64_t> own = memory_.highest_stores();
    return highest_stores_.empty() ? std::vector(own.begin(), own.end()) : highest_stores_;
  }

 private:
  /// Lanes that have branched on an undefined value, and have yet to come to where the ways meet.
  struct OpenBranch {
    const sim::Frame* frame;
    uint32_t branch;
    sim::Mask lanes;
    Taint taint;
  };
  struct SteppedWarp {
    uint64_t serial = 0;  ///< 0 unless it is stepped.
    std::vector<OpenBranch> branches;
  };
  struct FrameMarks {
    uint64_t serial = 0;  ///< Of the warp whose marks they are: a frame passes from one to the next.
    RegisterMarks marks;
  };
  struct Use {
    uint32_t cause = 0;
    record::UseKind kind = record::UseKind::kBranch;
    record::SourceLine source;
  };

  SteppedWarp& state_of(const sim::Warp& warp);
  bool is_stepped(const sim::Warp& warp) { return warp.steppers != 0 && state_of(warp).serial != 0; }
  void start_stepping(const sim::Warp& warp);
  RegisterMarks& marks_of(const sim::Warp& warp, const sim::Frame* frame);
  /// `make` gives the record::UndefinedValue, and is called only for an earlier thread than before.
  template <class Make>
  Taint new_taint(const sim::Warp& warp, int lane, uint32_t instruction, Make make);
  void use(const sim::Warp& warp, int lane, uint32_t instruction, Taint taint, record::UseKind kind);

  // In definedness_accesses.cpp.
  void load(const sim::Access& access, const sim::AccessSite& site);
  void load_matrix(const sim::Access& access);
  void mark_texels(const sim::Step& step, const sim::Operands& operands);
  void store(const sim::Access& access, const sim::AccessSite& site);
  void update(const sim::Access& access, const sim::AccessSite& site);
  void store_copied(const sim::Access& access, const sim::AccessSite& site);
  void store_taint(const sim::Access& access, int lane, uint64_t bytes, Taint taint);
  record::UndefinedValue describe_read(const sim::Access& access, int lane, int byte);
  void check_address(const sim::Step& step, const sim::Operands& operands, const RegisterMarks& marks);
  void copy_arguments(const sim::Warp& warp, sim::Mask lanes, const sim::Frame& from_frame,
                      std::span<const sim::FrameRange> from, const sim::Frame& to_frame,
                      std::span<const sim::FrameRange> to);

  void branch(const sim::Step& step, int slot, const RegisterMarks& marks);

  const KernelCode& kernel_;
  const sim::Program& program_;
  GlobalDefinedness& global_;
  int launch_;
  MemoryTaints memory_;
  CodeFacts facts_;
  Propagation propagation_;

  std::unordered_map<const sim::Warp*, SteppedWarp> warps_;
  std::unordered_map<const sim::Frame*, FrameMarks> frames_;
  const sim::Warp* last_warp_ = nullptr;
  SteppedWarp* last_state_ = nullptr;
  const sim::Frame* last_frame_ = nullptr;
  FrameMarks* last_marks_ = nullptr;
  uint64_t serials_ = 0;

  LaneBytes loaded_;  ///< By the op that is running. All of its undefined bytes count as `tainted`.
  /// A matrix load is several accesses, and counts as undefined only if all of them are.
  struct {
    std::tuple<const sim::Warp*, uint64_t, uint64_t, uint32_t> when;
    bool has_defined_part = false;
  } matrix_;

  std::unordered_map<uint32_t, std::pair<uint64_t, uint32_t>> causes_;  ///< By instruction: a rank, and the cause.
  FirstByKey<uint32_t, Use> uses_;
  std::vector<uint64_t> highest_stores_;  ///< Of all threads, once they have been added.
};

template <class Make>
Taint DefinednessChecker::new_taint(const sim::Warp& warp, int lane, uint32_t instruction, Make make) {
  const auto [known, is_new] = causes_.try_emplace(instruction_with_a_line(kernel_, warp, instruction));
  auto& [rank, cause] = known->second;
  if (is_new || rank_of(warp, lane) < rank) {
    rank = rank_of(warp, lane);
    cause = global_.causes().add(launch_, rank, make());
  }
  return {cause, Taint::Use::kMoved};
}

}  // namespace warpwhy::observe
