// Where several functions share a hook, their parameters begin alike.
#include "preload/cupti/graph_hooks.h"

#include <map>

#include "preload/cupti/graph_nodes.h"
#include "support/unaligned.h"

namespace warpwhy::cupti {
namespace {

using Data = const CUpti_CallbackData&;
using record::activity::CallRecord;
using Nodes = std::vector<GraphNode>;

/// CUDA lets only one thread at a time use a graph, so the lock need not outlast the search.
Nodes& nodes_of(CUgraphExec graph) {
  static auto* const mutex = new std::mutex;
  static auto* const graphs = new std::map<CUgraphExec, Nodes>;
  const std::lock_guard lock(*mutex);
  return (*graphs)[graph];
}

/// Those that a launch runs, with the nodes of child graphs in their places.
void list_enabled(const Nodes& nodes, std::vector<const GraphNode*>& list) {
  for (const GraphNode& node : nodes) {
    if (const Nodes* children = std::get_if<Nodes>(&node.work)) {
      list_enabled(*children, list);
    } else if (node.is_enabled) {
      list.push_back(&node);
    }
  }
}

std::vector<const GraphNode*> launched_nodes(Data data) {
  std::vector<const GraphNode*> list;
  if (!is_capturing()) list_enabled(nodes_of(parameters<cuGraphLaunch_params>(data).hGraph), list);
  return list;
}

GraphNode* find_node(Nodes& nodes, CUgraphNode handle) {
  for (GraphNode& node : nodes) {
    if (node.handle == handle) return &node;
    Nodes* children = std::get_if<Nodes>(&node.work);
    if (GraphNode* child = children != nullptr ? find_node(*children, handle) : nullptr) return child;
  }
  return nullptr;
}

/// The graphs have the same form, and the program goes on naming the nodes of the first.
void update(GraphNode::Work& work, GraphNode::Work newer) {
  Nodes* nodes = std::get_if<Nodes>(&work);
  Nodes* newer_nodes = std::get_if<Nodes>(&newer);
  if (nodes != nullptr && newer_nodes != nullptr && nodes->size() == newer_nodes->size()) {
    for (size_t at = 0; at < nodes->size(); ++at) update((*nodes)[at].work, std::move((*newer_nodes)[at].work));
  } else {
    work = std::move(newer);
  }
}

void after_instantiate(Data data, CallRecord& call) {
  const auto& given = parameters<cuGraphInstantiateWithFlags_params>(data);
  nodes_of(*given.phGraphExec) = GraphReader{data, call}.nodes_of(given.hGraph);
}

void after_update(Data data, CallRecord& call) {
  const auto& given = parameters<cuGraphExecUpdate_v2_params>(data);
  GraphNode::Work whole = std::exchange(nodes_of(given.hGraphExec), {});
  update(whole, GraphReader{data, call}.nodes_of(given.hGraph));
  nodes_of(given.hGraphExec) = std::get<Nodes>(std::move(whole));
}

void before_destroy(Data data, CallRecord& /*call*/) {
  nodes_of(parameters<cuGraphExecDestroy_params>(data).hGraphExec) = {};
}

void set_kernel(const GraphReader& reader, GraphNode& node, const CUDA_KERNEL_NODE_PARAMS& given) {
  if (const auto* old = std::get_if<Kernels::KeptLaunch>(&node.work)) node.work = reader.launch_of(given, old->launch);
}

void change_kernel(const GraphReader& reader, GraphNode& node) {
  set_kernel(reader, node, *parameters<cuGraphExecKernelNodeSetParams_v2_params>(reader.data).nodeParams);
}

void change_copy(const GraphReader& reader, GraphNode& node) {
  node.work = copy_of(*parameters<cuGraphExecMemcpyNodeSetParams_params>(reader.data).copyParams);
}

void change_fill(const GraphReader& reader, GraphNode& node) {
  node.work = fill_of(*parameters<cuGraphExecMemsetNodeSetParams_params>(reader.data).memsetParams);
}

void change_child(const GraphReader& reader, GraphNode& node) {
  update(node.work, reader.nodes_of(parameters<cuGraphExecChildGraphNodeSetParams_params>(reader.data).childGraph));
}

void change_enabled(const GraphReader& reader, GraphNode& node) {
  node.is_enabled = parameters<cuGraphNodeSetEnabled_params>(reader.data).isEnabled != 0;
}

/// Each kind's parameters begin like those of its own call.
void change_any(const GraphReader& reader, GraphNode& node) {
  const CUgraphNodeParams& given = *parameters<cuGraphExecNodeSetParams_params>(reader.data).nodeParams;
  const auto* own = reinterpret_cast<const std::byte*>(&given.kernel);
  if (given.type == CU_GRAPH_NODE_TYPE_KERNEL) set_kernel(reader, node, value_at<CUDA_KERNEL_NODE_PARAMS>(own));
  if (given.type == CU_GRAPH_NODE_TYPE_MEMCPY) node.work = copy_of(given.memcpy.copyParams);
  if (given.type == CU_GRAPH_NODE_TYPE_MEMSET) node.work = fill_of(value_at<CUDA_MEMSET_NODE_PARAMS>(own));
  if (given.type == CU_GRAPH_NODE_TYPE_GRAPH) update(node.work, reader.nodes_of(given.graph.graph));
}

template <void (*kChange)(const GraphReader&, GraphNode&)>
void after_change(Data data, CallRecord& call) {
  const auto& given = parameters<cuGraphNodeSetEnabled_params>(data);
  if (GraphNode* node = find_node(nodes_of(given.hGraphExec), given.hNode)) kChange({data, call}, *node);
}

void before_graph_launch(Data data, CallRecord& call) {
  Kernels::instance().before_graph_launch(launched_nodes(data), call);
}

/// A card cannot stop within a graph, so the rest of it runs too.
void after_graph_launch(Data data, CallRecord& call) {
  bool has_last = false;
  for (const GraphNode* node : launched_nodes(data)) {
    if (const auto* kept = std::get_if<Kernels::KeptLaunch>(&node->work))
      has_last |= count_launch(kept->kernel->mangled_name.c_str(), kept->kernel->is_recorded);
  }
  if (has_last) stop_in(call);
}

}  // namespace

Hooks graph_hooks_for(std::string_view name) {
  if (name.starts_with("cuGraphInstantiate")) return {.after = after_instantiate};
  const std::map<std::string_view, Hooks> rows = {
      {"cuGraphLaunch", {before_graph_launch, after_graph_launch}},
      {"cuGraphExecDestroy", {.before = before_destroy}},
      {"cuGraphExecUpdate", {.after = after_update}},
      {"cuGraphExecKernelNodeSetParams", {.after = after_change<change_kernel>}},
      {"cuGraphExecMemcpyNodeSetParams", {.after = after_change<change_copy>}},
      {"cuGraphExecMemsetNodeSetParams", {.after = after_change<change_fill>}},
      {"cuGraphExecChildGraphNodeSetParams", {.after = after_change<change_child>}},
      {"cuGraphExecNodeSetParams", {.after = after_change<change_any>}},
      {"cuGraphNodeSetEnabled", {.after = after_change<change_enabled>}},
  };
  const auto found = rows.find(name);
  return found != rows.end() ? found->second : Hooks{};
}

}  // namespace warpwhy::cupti
