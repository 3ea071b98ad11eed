// The top of the ladder: a queue for the frontier, and steps from the bottom up while the frontier is large.
//
// The queue holds slices of edge lists, not vertices, so a vertex with a million edges is spread over the whole GPU.
// Depths are volatile wherever one thread may read what another is setting; either value leads to the same result.
#pragma once

#include <utility>

#include "search.cuh"

constexpr int kSliceEdges = 32;
constexpr int kThreadsPerSlice = 8;

struct alignas(8) Slice {
  int begin, end;
};

/// The size of the frontier that a launch has found. Only a step from the bottom up counts its vertices.
struct Frontier {
  int slices, edges, vertices;
};

__device__ inline void enqueue(const Rows& graph, int v, Slice* queue, Frontier* found) {
  const int begin = graph.offsets[v], end = graph.offsets[v + 1];
  atomicAdd(&found->edges, end - begin);
  Slice* slot = queue + atomicAdd(&found->slices, divide_up(end - begin, kSliceEdges));
  for (int e = begin; e < end; e += kSliceEdges) *slot++ = {e, min(e + kSliceEdges, end)};
}

__global__ void enqueue_source(Rows graph, int source, Slice* queue, Frontier* found) {
  if (thread_index() == 0) enqueue(graph, source, queue, found);
}

__global__ void enqueue_level(Rows graph, const int* depths, int level, Slice* queue, Frontier* found) {
  const size_t v = thread_index();
  if (v < graph.vertices && depths[v] == level) enqueue(graph, v, queue, found);
}

/// Follows every edge of the frontier. The one thread that claims a vertex queues it.
__global__ void step_top_down(Rows graph, const Slice* queue, int slices, int* depths, int level, Slice* next,
                              Frontier* found) {
  if (thread_index() / kThreadsPerSlice >= slices) return;
  const Slice slice = queue[thread_index() / kThreadsPerSlice];
  for (int e = slice.begin + thread_index() % kThreadsPerSlice; e < slice.end; e += kThreadsPerSlice) {
    const int w = graph.targets[e];
    if (static_cast<volatile int*>(depths)[w] != kUnreached) continue;
    if (atomicCAS(&depths[w], kUnreached, level + 1) == kUnreached) enqueue(graph, w, next, found);
  }
}

/// Each unreached vertex looks for a parent in the frontier, and stops at the first: most edges are never read.
__global__ void step_bottom_up(Rows incoming, volatile int* depths, int level, Frontier* found) {
  const size_t v = thread_index();
  bool reached = false;
  if (v < incoming.vertices && depths[v] == kUnreached) {
    const int end = incoming.offsets[v + 1];
    for (int e = incoming.offsets[v]; e < end && !reached; ++e) reached = depths[incoming.targets[e]] == level;
    if (reached) depths[v] = level + 1;
  }
  const int count = __syncthreads_count(reached);
  if (threadIdx.x == 0 && count > 0) atomicAdd(&found->vertices, count);
}

class QueueSearch {
 public:
  QueueSearch(int vertices, int edges)
      : capacity_(size_t(vertices) + edges / kSliceEdges), queues_(2 * capacity_), found_(1) {}

  /// Returns the number of steps.
  int run(const Search& search, bool may_go_bottom_up) {
    reset_depths(search);
    const Rows graph = search.outgoing;
    const int vertex_blocks = search.blocks_for(graph.vertices);
    Slice *queue = queues_.data(), *next = queue + capacity_;
    Frontier frontier = launch(enqueue_source, 1, search, graph, search.source, queue);
    int level = 0;
    while (frontier.slices > 0) {
      if (may_go_bottom_up && frontier.edges > (long(search.edges) + graph.vertices) / kBottomUpFromShareOfEdges) {
        do {
          frontier = launch(step_bottom_up, vertex_blocks, search, search.incoming, search.depths, level++);
        } while (frontier.vertices > graph.vertices / kTopDownFromShareOfVertices);
        frontier = launch(enqueue_level, vertex_blocks, search, graph, search.depths, level, queue);
      } else {
        const int blocks = search.blocks_for(long(frontier.slices) * kThreadsPerSlice);
        frontier = launch(step_top_down, blocks, search, graph, queue, frontier.slices, search.depths, level++, next);
        std::swap(queue, next);
      }
    }
    return level;
  }

 private:
  static constexpr int kBottomUpFromShareOfEdges = 16, kTopDownFromShareOfVertices = 32;

  template <class Kernel, class... Arguments>
  Frontier launch(Kernel kernel, int blocks, const Search& search, Arguments... arguments) {
    found_.fill_bytes(0);
    kernel<<<blocks, search.block>>>(arguments..., found_.data());
    return found_.first();
  }

  size_t capacity_;
  DeviceArray<Slice> queues_;
  DeviceArray<Frontier> found_;
};
