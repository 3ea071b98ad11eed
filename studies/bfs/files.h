// Reads graphs in three formats, and writes depths in the benchmark's.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "graph.h"
#include "words.h"

/// The vertex count; each vertex's first edge and edge count; the source; the edge count; each target and weight.
inline Graph read_benchmark(Words& words) {
  struct Range {
    long first, count, line;
  };
  const size_t vertices = words.number("the vertex count", 1, kMostItems);
  std::vector<Range> ranges;
  while (ranges.size() < vertices) {
    ranges.push_back({words.number("a vertex's first edge", 0, kMostItems),
                      words.number("a vertex's edge count", 0, kMostItems), words.line_number()});
  }
  Graph graph{{0}, {}};
  graph.source = words.number("the source", 0, vertices - 1);
  const long edges = words.number("the edge count", 0, kMostItems);
  std::vector<int> targets;
  for (long e = 0; e < edges; ++e) {
    targets.push_back(words.number("an edge's target", 0, vertices - 1));
    words.number("an edge's weight", INT_MIN, INT_MAX);
  }
  if (words.has_more()) words.refuse("the file goes on after its " + std::to_string(edges) + " edges");
  for (const Range& range : ranges) {
    if (range.first + range.count > edges || graph.offsets.back() + range.count > kMostItems) {
      words.refuse_at(range.line, "this vertex's edges go beyond the " + std::to_string(edges) + " in the file");
    }
    const auto first = targets.begin() + range.first;
    graph.targets.insert(graph.targets.end(), first, first + range.count);
    graph.offsets.push_back(graph.targets.size());
  }
  return graph;
}

inline void expect_columns(const Words& words, size_t columns) {
  if (words.line().size() == columns) return;
  words.refuse("expected " + std::to_string(columns) + " values on this line, and found " +
               std::to_string(words.line().size()));
}

/// Every vertex up to the last takes memory, so one huge number in a short file would take gigabytes.
inline Graph make_dense_graph(const Words& words, long vertices, const std::vector<Edge>& edges, bool both_ways) {
  constexpr long kSpareVertices = 1 << 24, kVerticesForAnEdge = 1000;
  if (vertices > kSpareVertices + kVerticesForAnEdge * static_cast<long>(edges.size())) {
    words.refuse("the graph has " + std::to_string(vertices) + " vertices for only " + std::to_string(edges.size()) +
                 " edges; number its vertices without gaps");
  }
  return make_graph(vertices, edges, both_ways);
}

/// A line for each edge: two vertices, counted from 0, and perhaps weights. The first edge's start is the source.
inline Graph read_edge_list(Words& words, bool undirected) {
  const size_t columns = std::max<size_t>(2, words.line().size());
  std::vector<Edge> edges;
  int last = 0;
  do {
    expect_columns(words, columns);
    edges.push_back({int(words.number("an edge's start", 0, kMostItems - 1)),
                     int(words.number("an edge's target", 0, kMostItems - 1))});
    last = std::max({last, edges.back().from, edges.back().to});
  } while (words.next_line());
  Graph graph = make_dense_graph(words, last + 1, edges, undirected);
  graph.source = edges[0].from;
  return graph;
}

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> known) {
  return std::find(known.begin(), known.end(), word) != known.end();
}

/// Each entry is an edge from its row to its column. Row 1 is vertex 0.
inline Graph read_matrix_market(Words& words, bool undirected) {
  const std::vector<std::string_view> banner = words.line();
  if (banner.size() != 5 || banner[1] != "matrix" || banner[2] != "coordinate" ||
      !is_among(banner[3], {"pattern", "integer", "real", "double", "complex"}) ||
      !is_among(banner[4], {"general", "symmetric", "skew-symmetric", "hermitian"})) {
    words.refuse("a graph needs a banner such as '%%MatrixMarket matrix coordinate pattern general'");
  }
  if (!words.next_line()) words.refuse("the file ends where the matrix's size should be");
  expect_columns(words, 3);
  const long vertices = words.number("the row count", 1, kMostItems);
  if (words.number("the column count", 1, kMostItems) != vertices) words.refuse("a graph's matrix must be square");
  const size_t entries = words.number("the entry count", 0, kMostItems);
  std::vector<Edge> edges;
  while (words.next_line()) {
    if (edges.size() == entries) words.refuse("the file goes on after its " + std::to_string(entries) + " entries");
    expect_columns(words, banner[3] == "pattern" ? 2 : banner[3] == "complex" ? 4 : 3);
    edges.push_back({int(words.number("a row", 1, vertices) - 1), int(words.number("a column", 1, vertices) - 1)});
  }
  if (edges.size() < entries) {
    words.refuse("the file ends after " + std::to_string(edges.size()) + " of " + std::to_string(entries) + " entries");
  }
  return make_dense_graph(words, vertices, edges, undirected || banner[4] != "general");
}

/// Moves past a line of column titles, unless they show that the first two columns are not an edge's start and target.
inline void skip_titles(Words& words) {
  const std::vector<std::string_view> titles = words.line();
  const auto is_title = [](std::string_view word) { return std::isalpha(static_cast<unsigned char>(word[0])) != 0; };
  if (!std::all_of(titles.begin(), titles.end(), is_title)) return;
  const auto names_start = [](std::string_view title) { return is_among(title, {"from", "source", "src", "start"}); };
  if (std::any_of(titles.begin() + 1, titles.end(), names_start)) {
    words.refuse("an edge's start must be the first column, and its target the second");
  }
  if (!words.next_line()) words.refuse("the file holds no graph");
  expect_columns(words, titles.size());
}

/// `format` is auto, benchmark or edges. A Matrix Market file says what it is.
inline Graph read_graph(const std::string& path, const std::string& format, bool undirected) {
  Words words(path);
  if (!words.next_line()) words.refuse("the file holds no graph");
  if (words.line()[0] == "matrixmarket") return read_matrix_market(words, undirected);
  skip_titles(words);
  const size_t columns = words.line().size();
  if (format == "edges" || (format == "auto" && columns >= 2 && columns <= 4)) return read_edge_list(words, undirected);
  if (undirected)
    fail("--undirected is for edge lists and matrices, and %s is in the benchmark's format", path.c_str());
  return read_benchmark(words);
}

inline void write_depths(const std::string& path, const std::vector<int>& depths) {
  FILE* const file = std::fopen(path.c_str(), "w");
  if (!file) fail("cannot write %s: %s", path.c_str(), std::strerror(errno));
  for (size_t v = 0; v < depths.size(); ++v) std::fprintf(file, "%zu) cost:%d\n", v, depths[v]);
  if (std::ferror(file) || std::fclose(file) != 0) fail("cannot write %s: %s", path.c_str(), std::strerror(errno));
}
