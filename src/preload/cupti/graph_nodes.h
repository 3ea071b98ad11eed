// What the nodes of a graph do. The program may destroy a graph once it has instantiated it, so this is a copy.
#pragma once

#include <cupti.h>

#include <variant>
#include <vector>

#include "preload/cupti/kernels.h"
#include "replay/graph_memory.h"

namespace warpwhy::cupti {

/// A node that changes memory in a way that a replay cannot follow, such as a function of the host's.
struct UnknownWork {};

struct GraphNode {
  /// The range is an allocation, and the nodes are those of a child graph. Events and the like do nothing.
  using Work = std::variant<std::monostate, UnknownWork, Kernels::KeptLaunch, replay::RowsCopied, replay::RowsFilled,
                            replay::AddressRange, std::vector<GraphNode>>;

  CUgraphNode handle = nullptr;
  Work work;
  bool is_enabled = true;
};

/// Reads within one call of the driver. It throws Error where the driver refuses.
struct GraphReader {
  const CUpti_CallbackData& data;
  record::activity::CallRecord& call;

  /// In an order that their dependencies allow.
  std::vector<GraphNode> nodes_of(CUgraph graph) const;
  GraphNode::Work work_of(CUgraphNode node) const;
  /// `launch` gives the attributes.
  Kernels::KeptLaunch launch_of(const CUDA_KERNEL_NODE_PARAMS& given, DriverLaunch launch) const;
};

GraphNode::Work copy_of(const CUDA_MEMCPY3D& copy);
replay::RowsFilled fill_of(const CUDA_MEMSET_NODE_PARAMS& fill);

}  // namespace warpwhy::cupti
