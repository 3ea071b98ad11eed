// Undirected graphs of three kinds. The same arguments always give the same graph.
#pragma once

#include <vector>

#include "graph.h"

inline size_t count_edges(int vertices, int edges_per_vertex) {
  const long count = long(vertices) * edges_per_vertex;
  if (2 * count > kMostItems) fail("the graph would have %ld edges, and at most %ld fit", 2 * count, kMostItems);
  return count;
}

/// Each vertex is joined to `edges_per_vertex` others, chosen evenly.
inline Graph random_graph(int vertices, int edges_per_vertex) {
  const auto edge = [&](size_t i) { return Edge{int(i / edges_per_vertex), int(random_bits(i) % vertices)}; };
  return make_graph(vertices, tabulate<Edge>(count_edges(vertices, edges_per_vertex), edge), true);
}

/// A square lattice: many levels, each with a small frontier.
inline Graph grid_graph(int side) {
  std::vector<Edge> edges;
  edges.reserve(count_edges(side * side, 2));
  for (int v = 0; v < side * side; ++v) {
    if (v % side + 1 < side) edges.push_back({v, v + 1});
    if (v / side + 1 < side) edges.push_back({v, v + side});
  }
  return make_graph(side * side, edges, true);
}

/// R-MAT on 2^scale vertices, with Graph500's odds of 57, 19, 19 and 5%: few levels, and a few vertices of huge degree.
inline Graph rmat_graph(int scale, int edges_per_vertex) {
  const unsigned mask = (1u << scale) - 1;
  // Renames vertices one to one, so that the hubs are not neighbours in memory.
  const auto scatter = [&](unsigned v) {
    v = (v + 1) * 0x9e3779b1 & mask;
    return int((v ^ v >> (scale / 2 + 1)) * 0x85ebca6b & mask);
  };
  const auto edge = [&](size_t i) {
    unsigned from = 0, to = 0;
    uint64_t bits = 0;
    for (int level = 0; level < scale; ++level) {
      bits = level % 4 == 0 ? random_bits(32 * i + level) : bits >> 16;
      const unsigned percent = (bits & 0xffff) * 100 >> 16;
      const unsigned quadrant = (percent >= 57) + (percent >= 76) + (percent >= 95);
      from = 2 * from + quadrant / 2;
      to = 2 * to + quadrant % 2;
    }
    return Edge{scatter(from), scatter(to)};
  };
  const std::vector<Edge> edges = tabulate<Edge>(count_edges(1 << scale, edges_per_vertex), edge);
  Graph graph = make_graph(1 << scale, edges, true);
  graph.source = edges[0].from;  // Many vertices have no edge at all.
  return graph;
}
