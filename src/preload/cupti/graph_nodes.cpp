#include "preload/cupti/graph_nodes.h"

#include <map>
#include <set>

#include "preload/cupti/session.h"

namespace warpwhy::cupti {
namespace {

template <class Value>
Value ask(const char* call, CUgraphNode node) {
  Value value{};
  Session::instance().call_driver(call, node, &value);
  return value;
}

std::vector<CUgraphNode> dependencies_of(CUgraphNode node) {
  const Session& session = Session::instance();
  const auto list = [&](CUgraphNode* nodes, CUgraphEdgeData* edges, size_t* count) {
    // The old form refuses the kinds of edge that came with the new one, in CUDA 12.3.
    if (session.try_driver("cuGraphNodeGetDependencies_v2", node, nodes, edges, count) != CUDA_SUCCESS)
      session.call_driver("cuGraphNodeGetDependencies", node, nodes, count);
  };
  size_t count = 0;
  list(nullptr, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  std::vector<CUgraphEdgeData> edges(count);
  if (count > 0) list(nodes.data(), edges.data(), &count);
  return nodes;
}

/// Where the dependencies leave a choice, the order is that in which the nodes were added.
std::vector<CUgraphNode> in_order(const std::vector<CUgraphNode>& nodes) {
  std::map<CUgraphNode, std::vector<size_t>> dependents;
  std::vector<size_t> awaited;
  std::set<size_t> ready;
  for (size_t at = 0; at < nodes.size(); ++at) {
    const std::vector<CUgraphNode> dependencies = dependencies_of(nodes[at]);
    for (CUgraphNode dependency : dependencies) dependents[dependency].push_back(at);
    awaited.push_back(dependencies.size());
    if (dependencies.empty()) ready.insert(at);
  }
  std::vector<CUgraphNode> ordered;
  while (!ready.empty()) {
    ordered.push_back(nodes[ready.extract(ready.begin()).value()]);
    for (const size_t dependent : dependents[ordered.back()]) {
      if (--awaited[dependent] == 0) ready.insert(dependent);
    }
  }
  return ordered;
}

DriverLaunch attributes_of(CUgraphNode node) {
  DriverLaunch launch;
  for (const CUlaunchAttributeID attribute : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttributeValue value{};
    if (Session::instance().try_driver("cuGraphKernelNodeGetAttribute", node, attribute, &value) == CUDA_SUCCESS)
      launch.set(attribute, value);
  }
  return launch;
}

}  // namespace

GraphNode::Work copy_of(const CUDA_MEMCPY3D& copy) {
  if (copy.srcMemoryType == CU_MEMORYTYPE_ARRAY || copy.dstMemoryType == CU_MEMORYTYPE_ARRAY || copy.Depth > 1)
    return UnknownWork{};
  const auto base = [](CUmemorytype type, const void* host, CUdeviceptr device) -> uint64_t {
    return type == CU_MEMORYTYPE_HOST ? reinterpret_cast<uint64_t>(host) : device;
  };
  return replay::RowsCopied{base(copy.dstMemoryType, copy.dstHost, copy.dstDevice) + copy.dstXInBytes +
                                (copy.dstZ * copy.dstHeight + copy.dstY) * copy.dstPitch,
                            copy.dstPitch,
                            base(copy.srcMemoryType, copy.srcHost, copy.srcDevice) + copy.srcXInBytes +
                                (copy.srcZ * copy.srcHeight + copy.srcY) * copy.srcPitch,
                            copy.srcPitch,
                            copy.WidthInBytes,
                            copy.Height};
}

replay::RowsFilled fill_of(const CUDA_MEMSET_NODE_PARAMS& fill) {
  return {fill.dst, fill.pitch, fill.width, fill.height, fill.value, fill.elementSize};
}

Kernels::KeptLaunch GraphReader::launch_of(const CUDA_KERNEL_NODE_PARAMS& given, DriverLaunch launch) const {
  launch.function = given.func != nullptr ? given.func : reinterpret_cast<CUfunction>(given.kern);
  launch.context = data.context;
  launch.context_id = data.contextUid;
  launch.grid = {given.gridDimX, given.gridDimY, given.gridDimZ};
  launch.block = {given.blockDimX, given.blockDimY, given.blockDimZ};
  launch.dynamic_shared_bytes = given.sharedMemBytes;
  launch.arguments = given.kernelParams;
  launch.extra = given.extra;
  return Kernels::instance().keep_launch(launch, call);
}

GraphNode::Work GraphReader::work_of(CUgraphNode node) const {
  switch (ask<CUgraphNodeType>("cuGraphNodeGetType", node)) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return launch_of(ask<CUDA_KERNEL_NODE_PARAMS>("cuGraphKernelNodeGetParams_v2", node), attributes_of(node));
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copy_of(ask<CUDA_MEMCPY3D>("cuGraphMemcpyNodeGetParams", node));
    case CU_GRAPH_NODE_TYPE_MEMSET: return fill_of(ask<CUDA_MEMSET_NODE_PARAMS>("cuGraphMemsetNodeGetParams", node));
    case CU_GRAPH_NODE_TYPE_GRAPH: return nodes_of(ask<CUgraph>("cuGraphChildGraphNodeGetGraph", node));
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
      const auto allocation = ask<CUDA_MEM_ALLOC_NODE_PARAMS>("cuGraphMemAllocNodeGetParams", node);
      return replay::AddressRange{allocation.dptr, allocation.bytesize};
    }
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return {};
    default: return UnknownWork{};
  }
}

std::vector<GraphNode> GraphReader::nodes_of(CUgraph graph) const {
  const Session& session = Session::instance();
  size_t count = 0;
  session.call_driver("cuGraphGetNodes", graph, static_cast<CUgraphNode*>(nullptr), &count);
  std::vector<CUgraphNode> handles(count);
  if (count > 0) session.call_driver("cuGraphGetNodes", graph, handles.data(), &count);
  std::vector<GraphNode> nodes;
  for (CUgraphNode handle : in_order(handles)) nodes.push_back({handle, work_of(handle)});
  return nodes;
}

}  // namespace warpwhy::cupti
