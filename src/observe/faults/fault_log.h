#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "observe/kernel_code.h"
#include "record/execution.h"
#include "sim/device_memory.h"
#include "sim/exec/warp.h"

namespace warpwhy::observe {

/// Gathers bad accesses into one fault for each line and kind.
class FaultLog final : public sim::Observer {
 public:
  FaultLog(const KernelCode& kernel, const sim::DeviceMemory& memory, Dim3 block)
      : Observer({}), kernel_(kernel), memory_(memory), block_(block) {}

  void on_bad_access(const sim::Warp& warp, uint32_t site, const sim::BadAccess& access) override;
  void add(const FaultLog& other);
  std::vector<record::Fault> faults() const;
  /// The kind for which a card would fail the launch, if any.
  std::optional<record::FaultKind> fatal_kind() const { return fatal_kind_; }

 private:
  struct Entry {
    std::pair<uint64_t, uint32_t> first_thread;  ///< Its block, and its place there.
    record::Fault fault;
  };
  using Key = std::tuple<uint32_t, record::FaultKind, sim::Space, sim::AccessKind>;

  void note_fatal(record::FaultKind kind);

  const KernelCode& kernel_;
  const sim::DeviceMemory& memory_;
  Dim3 block_;
  std::map<Key, Entry> entries_;
  std::optional<record::FaultKind> fatal_kind_;
};

}  // namespace warpwhy::observe
