#pragma once

#include <unordered_map>

#include "observe/first_thread.h"

namespace warpwhy::observe {

/// Gathers the instructions that use an accumulator of a wgmma which their warp has not waited for, and each wgmma
/// that lacks a fence.
class AccumulatorLog final : public sim::Observer {
 public:
  explicit AccumulatorLog(const KernelCode& kernel) : Observer({}), kernel_(kernel) {}

  bool on_block_start(const sim::Block& block) override;
  bool on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask lanes) override;
  void add(const AccumulatorLog& other) { reads_.add(other.reads_); }
  std::vector<record::EarlyRead> reads() const { return reads_.values(); }

 private:
  /// The wgmma that last wrote a register. Groups are counted from 1.
  struct Writer {
    uint32_t group = 0, instruction = 0;
  };
  struct WarpProducts {
    uint32_t started = 0, committed = 0, completed = 0;
    bool is_fenced = false;                    ///< Since its start or its last wait.
    std::vector<uint32_t> unfenced_segments;   ///< The first that it has run since then.
    std::vector<std::vector<Writer>> writers;  ///< By function and register.
  };

  void follow_wgmma(const sim::Warp& warp, int lane, uint32_t instruction, WarpProducts& products);
  void check_fence(const sim::Warp& warp, int lane, uint32_t instruction, const WarpProducts& products);
  void follow_other(const sim::Warp& warp, int lane, uint32_t instruction, WarpProducts& products);
  std::vector<Writer>& writers_for(uint32_t instruction, WarpProducts& products) const;
  static Writer latest_writer(const ptx::Operand& operand, const std::vector<Writer>& writers);
  void record(const sim::Warp& warp, int lane, uint32_t instruction, Writer writer, const WarpProducts& products);

  const KernelCode& kernel_;
  std::unordered_map<const sim::Warp*, WarpProducts> warps_;
  FirstByKey<uint32_t, record::EarlyRead> reads_;  ///< By line.
};

}  // namespace warpwhy::observe
