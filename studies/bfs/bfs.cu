// Breadth-first search, from a kernel whose result depends on its block size to a direction-optimising one.
#define BLOCK 256

#include <algorithm>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "../common/ladder.cuh"
#include "by_queue.cuh"
#include "by_vertex.cuh"
#include "files.h"
#include "generate.h"

enum Method { kRacy, kTwoPhase, kQueue, kDirection };

struct Version {
  const char* name;
  Method method;
};

Graph graph_from(Flags& flags) {
  const std::string path = flags.text("--graph", "", "a file: the benchmark's format, an edge list or Matrix Market");
  const std::string format = flags.text("--format", "auto", "benchmark or edges, if the first line does not tell");
  const bool undirected = flags.given("--undirected", "follow the file's edges both ways");
  const int random = flags.integer("--random", 0, 1, kMostItems, "a random graph of this many vertices (65536)");
  const int side = flags.integer("--grid", 0, 1, 23000, "a square grid with this side");
  const int scale = flags.integer("--rmat", 0, 1, 29, "an R-MAT graph of 2 to this power of vertices");
  const int edges = flags.integer("--edges", scale ? 16 : 3, 1, 1 << 20, "undirected edges for each generated vertex");
  const int source = flags.integer("--source", -1, 0, kMostItems, "the vertex to start from, if not the graph's own");
  flags.finish();
  if (!path.empty() + (random > 0) + (side > 0) + (scale > 0) > 1) {
    fail("give only one of --graph, --random, --grid and --rmat");
  }
  if (format != "auto" && format != "benchmark" && format != "edges") {
    fail("--format is auto, benchmark or edges, not '%s'", format.c_str());
  }
  Graph graph = !path.empty() ? read_graph(path, format, undirected)
                : side        ? grid_graph(side)
                : scale       ? rmat_graph(scale, edges)
                              : random_graph(random ? random : 65536, edges);
  if (source >= graph.vertices()) fail("--source is %d, and the last vertex is %d", source, graph.vertices() - 1);
  if (source >= 0) graph.source = source;
  return graph;
}

/// The racy version is here to be wrong, so it does not fail the program.
Verdict judge(const std::vector<int>& depths, const std::vector<int>& expected, int steps, bool racy) {
  size_t wrong = 0;
  for (size_t v = 0; v < depths.size(); ++v) wrong += depths[v] != expected[v];
  Verdict verdict = against_cpu(wrong == 0);
  if (wrong > 0) verdict.text += " at " + std::to_string(wrong) + " vertices";
  return {verdict.acceptable || racy, verdict.text + " after " + std::to_string(steps) + " steps"};
}

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  const auto versions = flags.versions<Version>(
      {{"racy", kRacy}, {"two-phase", kTwoPhase}, {"queue", kQueue}, {"direction", kDirection}});
  const int block = flags.integer("--block", BLOCK, 1, 1024, "threads in a block");
  const std::string output = flags.text("--output", "", "write the last version's depths to this file");
  Ladder ladder(flags, "G edges/s");
  const Graph graph = graph_from(flags);

  const int vertices = graph.vertices(), edges = graph.targets.size();
  const std::vector<int> expected = search_on_cpu(graph);
  std::printf("%d vertices and %d directed edges; %zu vertices are within %d steps of vertex %d\n", vertices, edges,
              size_t(vertices - std::count(expected.begin(), expected.end(), kUnreached)),
              *std::max_element(expected.begin(), expected.end()), graph.source);

  const DeviceGraph outgoing(graph);
  std::optional<DeviceGraph> incoming;
  if (!graph.symmetric) incoming.emplace(reversed(graph));
  DeviceArray<int> depths(vertices);
  const Search search{
      outgoing.rows(), (incoming ? *incoming : outgoing).rows(), edges, graph.source, depths.data(), block};
  FlagSearch with_flags(vertices);
  QueueSearch with_queue(vertices, edges);
  std::vector<int> result;
  for (const Version& version : versions) {
    const Method method = version.method;
    int steps = 0;
    const auto run = [&] {
      steps =
          method <= kTwoPhase ? with_flags.run(search, method == kRacy) : with_queue.run(search, method == kDirection);
    };
    const auto judge_depths = [&] { return judge(result = depths.download(), expected, steps, method == kRacy); };
    ladder.measure(
        version.name, edges, [] {}, run, judge_depths);
  }
  if (!output.empty()) write_depths(output, result);
  return ladder.exit_status();
}
