// A directed graph in compressed rows, and the CPU's search of it.
#pragma once

#include <climits>
#include <numeric>
#include <vector>

#include "../common/flags.h"
#include "../common/host.h"

/// Vertices and edges are counted in an int, with room to round up to whole blocks.
constexpr long kMostItems = INT_MAX - 4096;
constexpr int kUnreached = -1;

struct Edge {
  int from, to;
};

struct Graph {
  std::vector<int> offsets;  // The edges of vertex v are targets[offsets[v]] up to targets[offsets[v + 1]].
  std::vector<int> targets;
  bool symmetric = false;  // Every edge is known to have its reverse.
  int source = 0;

  int vertices() const { return static_cast<int>(offsets.size()) - 1; }
};

/// Keeps the edges' order. Each thread reads them all and files those of its own vertices, which needs no atomics.
inline Graph make_graph(int vertices, const std::vector<Edge>& edges, bool both_ways) {
  const size_t count = edges.size() * (both_ways ? 2 : 1);
  if (count > kMostItems) fail("the graph has %zu edges, and at most %ld fit", count, kMostItems);
  Graph graph{std::vector<int>(vertices + 1), std::vector<int>(count), both_ways};
  const auto for_each_edge = [&](auto visit) {
    in_parallel(vertices, 1 << 16, [&](int begin, int end) {
      for (const Edge& edge : edges) {
        if (unsigned(edge.from - begin) < unsigned(end - begin)) visit(edge.from, edge.to);
        if (both_ways && unsigned(edge.to - begin) < unsigned(end - begin)) visit(edge.to, edge.from);
      }
    });
  };
  for_each_edge([&](int from, int) { ++graph.offsets[from + 1]; });
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  std::vector<int> filled = graph.offsets;
  for_each_edge([&](int from, int to) { graph.targets[filled[from]++] = to; });
  return graph;
}

inline Graph reversed(const Graph& graph) {
  std::vector<Edge> edges;
  edges.reserve(graph.targets.size());
  for (int v = 0; v < graph.vertices(); ++v) {
    for (int e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) edges.push_back({graph.targets[e], v});
  }
  return make_graph(graph.vertices(), edges, false);
}

inline std::vector<int> search_on_cpu(const Graph& graph) {
  std::vector<int> depths(graph.vertices(), kUnreached), queue{graph.source};
  depths[graph.source] = 0;
  for (size_t head = 0; head < queue.size(); ++head) {
    const int v = queue[head];
    for (int e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
      const int w = graph.targets[e];
      if (depths[w] != kUnreached) continue;
      depths[w] = depths[v] + 1;
      queue.push_back(w);
    }
  }
  return depths;
}
