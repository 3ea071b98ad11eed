// What every version of the search has on the device.
#pragma once

#include "../common/device.cuh"
#include "graph.h"

/// A Graph as kernels see it.
struct Rows {
  const int* offsets;
  const int* targets;
  int vertices;
};

class DeviceGraph {
 public:
  explicit DeviceGraph(const Graph& graph)
      : offsets_(graph.offsets), targets_(graph.targets), vertices_(graph.vertices()) {}
  Rows rows() const { return {offsets_.data(), targets_.data(), vertices_}; }

 private:
  DeviceArray<int> offsets_, targets_;
  int vertices_;
};

struct Search {
  Rows outgoing, incoming;
  int edges;
  int source;
  int* depths;
  int block;  // Threads in a block. Any number will do.

  int blocks_for(long threads) const { return divide_up(threads, block); }
};

__device__ inline size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

inline void reset_depths(const Search& search) {
  static_assert(kUnreached == -1, "bytes of 0xff must mean unreached");
  check(cudaMemsetAsync(search.depths, 0xff, search.outgoing.vertices * sizeof(int)));
  check(cudaMemsetAsync(search.depths + search.source, 0, sizeof(int)));
}
