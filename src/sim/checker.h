#pragma once

#include <cstdint>

#include "sim/observer.h"

namespace warpwhy::sim {

/// Hears every access of a launch and everything that orders accesses. Such a launch runs on one host thread, so
/// the events come in the order in which they take effect.
class Checker {
 public:
  virtual ~Checker() = default;

  virtual void on_block_start(const Block& block) = 0;

  /// Before a `st` is announced. Its values are in the op's first slots, an element in each.
  virtual void on_store(const Op& op) = 0;
  /// As Observer::on_access, and before the access too.
  virtual void on_access(const Warp& warp, uint32_t site, Space space, uint64_t base, const Pattern& pattern) = 0;
  /// A kernel gives back what a kernel's malloc gave.
  virtual void on_free(uint64_t address) = 0;

  virtual void on_barrier_arrival(const Warp& warp, uint32_t barrier) = 0;
  /// Before the warps that wait there go on.
  virtual void on_barrier_opening(const Block& block, uint32_t barrier) = 0;
  virtual void on_warp_sync(const Warp& warp, Mask lanes) = 0;
  /// A shuffle, a vote or any other collective.
  virtual void on_exchange(const Warp& warp, Mask lanes) = 0;
  virtual void on_fence(const Warp& warp, Mask lanes, Scope scope) = 0;

  virtual void on_mbarrier_arrival(const Warp& warp, Mask lanes, uint32_t address) = 0;
  virtual void on_mbarrier_phase_end(const Block& block, uint32_t address) = 0;
  virtual void on_mbarrier_passed(const Warp& warp, Mask lanes, uint32_t address) = 0;
};

/// Hears every store and atomic to global memory, from all of a launch's host threads.
class WriteWatcher {
 public:
  virtual ~WriteWatcher() = default;

  /// As the launch starts. False if it need not be watched after all.
  virtual bool prepare() = 0;
  virtual void on_write(const AccessSite& site, uint64_t base, const Pattern& pattern) = 0;
};

}  // namespace warpwhy::sim
