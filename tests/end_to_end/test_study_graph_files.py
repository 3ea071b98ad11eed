"""The search study reads one graph from three formats, however it was saved, and names the line of a fault."""

import pytest

# 0 -> 1 -> 2 -> 3, 0 -> 2, and 4 -> 0, which leaves 4 unreached.
BENCHMARK = "5\n0 2\n2 1\n3 1\n4 0\n4 1\n\n0\n\n5\n1 7\n2 7\n2 7\n3 7\n0 7\n"
EDGES = "0 1\n0 2\n1 2\n2 3\n4 0\n"
MATRIX = "%%MatrixMarket matrix coordinate real general\n5 5 5\n1 2 .5\n1 3 1e3\n2 3 -1\n3 4 1\n5 1 1\n"
DEPTHS = [0, 1, 1, 2, -1]


@pytest.fixture
def search(warpwhy, tmp_path):
    def run(content, *arguments):
        graph, output = tmp_path / "my graph.txt", tmp_path / "result.txt"
        graph.write_bytes(content if isinstance(content, bytes) else content.encode())
        words = ["--graph", graph, "--output", output, "--versions", "direction", "--runs", 0, *arguments]
        result = warpwhy.run("--on=sim", "studies/bfs/bfs.cu", "--", *words)
        return result, output.read_text() if output.exists() else None

    return run


def as_result(depths):
    return "".join(f"{vertex}) cost:{depth}\n" for vertex, depth in enumerate(depths))


@pytest.mark.parametrize("text", [BENCHMARK, EDGES, MATRIX], ids=["benchmark", "edges", "matrix"])
def test_how_a_file_was_saved_changes_nothing(search, text):
    untidy = "# saved by hand\n\n" + text.replace(" ", ",\t").replace("\n", " % note\r\n\r\n").rstrip()
    for content in (text, untidy.encode("utf-8-sig"), text.encode("utf-16")):
        result, depths = search(content)
        assert (result.status, depths) == (0, as_result(DEPTHS)), result.stderr


@pytest.mark.parametrize(
    ("content", "arguments", "depths"),
    [
        ("from,to\n" + EDGES, [], DEPTHS),
        (BENCHMARK.replace("\n", " "), [], DEPTHS),
        (EDGES.replace("\n", ".0\n"), [], DEPTHS),
        (MATRIX.lower().replace(" ", "\N{NO-BREAK SPACE}"), [], DEPTHS),
        (EDGES, ["--undirected"], [0, 1, 1, 2, 1]),
        (EDGES, ["--source", 2], [-1, -1, 0, 1, -1]),
        (MATRIX.replace("general", "symmetric"), [], [0, 1, 1, 2, 1]),
    ],
    ids=["titles", "one line", "decimal points", "pasted", "undirected", "source", "symmetric"],
)
def test_other_forms(search, content, arguments, depths):
    assert search(content, *arguments)[1] == as_result(depths)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", ":1: the file holds no graph"),
        (BENCHMARK[:-4], ":14: the file ends where an edge's target should be"),
        (BENCHMARK.replace("3 7", "5 7"), ":14: an edge's target is 5, outside the range from 0 to 4"),
        (BENCHMARK.replace("4 1", "4 2"), ":6: this vertex's edges go beyond the 5 in the file"),
        (EDGES[:-2], ":5: expected 2 values on this line, and found 1"),
        (EDGES.replace("2 3", "2 x"), ":4: an edge's target must be a whole number, not 'x'"),
        ("0 2000000000\n", ":1: the graph has 2000000001 vertices for only 1 edges"),
        ("Target,Source\n" + EDGES, ":1: an edge's start must be the first column"),
        (MATRIX[:-6], ":6: the file ends after 4 of 5 entries"),
        (MATRIX.replace("3 4", "3 0"), ":6: a column is 0, outside the range from 1 to 5"),
    ],
)
def test_a_fault_is_reported_with_its_line(search, content, message):
    result, depths = search(content)
    assert (result.status, depths) == (2, None)
    assert "my graph.txt" + message in result.stderr
