// The versions with a thread for each vertex, and flags for the frontier.
#pragma once

#include "search.cuh"

/// Wrong, in two ways. It adds to the frontier that it is reading, so a thread that runs late expands a vertex a level
/// early, and a longer path can overwrite a shorter one. And it indexes with BLOCK, whatever size it is launched with.
__global__ void racy_step(Rows graph, bool* frontier, bool* visited, int* depths, int* again) {
  const size_t v = size_t(blockIdx.x) * BLOCK + threadIdx.x;
  if (v >= graph.vertices || !frontier[v]) return;
  frontier[v] = false;
  visited[v] = true;
  for (int e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
    const int w = graph.targets[e];
    if (visited[w]) continue;
    depths[w] = depths[v] + 1;
    frontier[w] = true;
    *again = 1;
  }
}

/// The first phase marks the next frontier in an array of its own. Threads that meet at a vertex store the same values.
__global__ void mark_neighbours(Rows graph, const bool* frontier, const bool* visited, bool* marked, int* depths) {
  const size_t v = thread_index();
  if (v >= graph.vertices || !frontier[v]) return;
  for (int e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
    const int w = graph.targets[e];
    if (visited[w]) continue;
    depths[w] = depths[v] + 1;
    marked[w] = true;
  }
}

/// The second phase, a launch later, turns the marks into the frontier.
__global__ void adopt_marks(int vertices, bool* frontier, bool* visited, bool* marked, int* again) {
  const size_t v = thread_index();
  if (v >= vertices) return;
  frontier[v] = marked[v];
  if (!marked[v]) return;
  marked[v] = false;
  visited[v] = true;
  *again = 1;
}

class FlagSearch {
 public:
  explicit FlagSearch(int vertices) : frontier_(vertices), visited_(vertices), marked_(vertices), again_(1) {}

  /// Returns the number of steps.
  int run(const Search& search, bool racy) {
    reset_depths(search);
    for (DeviceArray<bool>* flags : {&frontier_, &visited_, &marked_}) flags->fill_bytes(0);
    bool *frontier = frontier_.data(), *visited = visited_.data(), *marked = marked_.data();
    check(cudaMemset(frontier + search.source, true, 1));
    check(cudaMemset(visited + search.source, true, 1));
    const Rows graph = search.outgoing;
    const int blocks = search.blocks_for(graph.vertices);
    int steps = 0;
    do {
      again_.fill_bytes(0);
      if (racy) {
        racy_step<<<blocks, search.block>>>(graph, frontier, visited, search.depths, again_.data());
      } else {
        mark_neighbours<<<blocks, search.block>>>(graph, frontier, visited, marked, search.depths);
        adopt_marks<<<blocks, search.block>>>(graph.vertices, frontier, visited, marked, again_.data());
      }
      ++steps;
    } while (again_.first());
    return steps;
  }

 private:
  DeviceArray<bool> frontier_, visited_, marked_;
  DeviceArray<int> again_;
};
