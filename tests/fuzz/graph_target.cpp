// The graph files of the search study.
#include "fuzz/targets.h"
#include "support/error.h"

// The study's `fail` ends the program, so its readers get one that throws.
#define fail end_the_study  // NOLINT(readability-identifier-naming)
#include "../../studies/common/flags.h"
#undef fail

template <class... Values>
[[noreturn]] void fail(const char* format, Values... /*values*/) {
  throw warpwhy::Error(format);
}

#include "../../studies/bfs/files.h"

namespace warpwhy::fuzz {
namespace {

void read_graph_file(const std::string& input) {
  const Graph graph = read_graph(as_file("graph", input), "auto", false);
  require(search_on_cpu(graph).at(graph.source) == 0, "the source is a vertex");
  require(graph.offsets.back() == std::ssize(graph.targets), "the vertices have all the edges");
}

std::vector<std::string> graph_seeds() {
  return {"5\n0 2\n2 1\n3 1\n4 0\n4 1\n\n0\n\n5\n1 7\n2 7\n2 7\n3 7\n0 7\n",
          "# a comment\r\nfrom,to\r\n0,1\r\n0,2.0\r\n1,2\r\n4,0\r\n",
          "%%MatrixMarket matrix coordinate real symmetric\n5 5 3\n1 2 .5\n1 3 1e3\n5 1 1\n"};
}

}  // namespace

Target graph_target() { return {"graph", true, read_graph_file, graph_seeds}; }

}  // namespace warpwhy::fuzz
