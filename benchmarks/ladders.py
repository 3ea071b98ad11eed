"""The studies' ladders: what to build and run, what to compare with, and the targets on an H100."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ladder:
    name: str  # A study's page marks the table for it with <!-- ladder: NAME -->.
    source: str
    arguments: str
    small_arguments: str  # A size that the simulator runs in seconds.
    baseline: str
    target: tuple[str, float] | None = None  # A version, and the least ratio of its rate to the baseline's.
    flags: str = ""
    library_flags: str = ""  # They add the baseline, on a GPU where the library is installed.
    runs: int = 7


LADDERS = [
    Ladder("rounds", "allocation/rounds.cu", "", "", "malloc", ("pool", 20)),
    Ladder("release", "peak-flops/asker.cu", "", "--steps 1000", "accumulators"),
    Ladder(
        "debug",
        "peak-flops/asker.cu",
        "--versions accumulators,chain",
        "--versions accumulators,chain --steps 1000",
        "accumulators",
        flags="-G",
        runs=3,
    ),
    Ladder(
        "chains",
        "peak-flops/peak.cu",
        "--blocks 132 --block 128",
        "--blocks 132 --block 128 --rounds 32",
        "theoretical",
    ),
    Ladder(
        "peak-float",
        "peak-flops/peak.cu",
        "--versions 1-chain,8-chains",
        "--versions 1-chain,8-chains --rounds 8",
        "theoretical",
        ("8-chains", 0.98),
    ),
    Ladder(
        "peak-double",
        "peak-flops/peak.cu",
        "--double --versions 1-chain,8-chains",
        "--double --versions 1-chain,8-chains --rounds 4",
        "theoretical",
        ("8-chains", 0.98),
    ),
    Ladder(
        "shapes",
        "peak-flops/peak.cu",
        "--shapes --versions 1-chain",
        "--shapes --versions 1-chain --rounds 32",
        "theoretical",
    ),
    Ladder(
        "stencil-float",
        "stencil/solver.cu",
        "--size 8192 --sweeps 12",
        "--size 1024 --sweeps 6",
        "global",
        ("several-sweeps", 4),
    ),
    Ladder(
        "stencil-double",
        "stencil/solver.cu",
        "--double --size 8192 --sweeps 12",
        "--double --size 1024 --sweeps 4",
        "global",
        runs=3,
    ),
    Ladder("volume", "stencil/volume.cu", "--size 256", "--size 128", "plain-x"),
    Ladder("bfs", "bfs/bfs.cu", "--rmat 22", "--rmat 16", "two-phase", ("direction", 5)),
    Ladder(
        "matmul",
        "divergence/matmul.cu",
        "--size 4096",
        "--size 1024",
        "cublas",
        ("pipelined", 1.0),
        library_flags="-DWITH_LIBRARIES -lcublas",
    ),
    Ladder("branch", "divergence/branch.cu", "--size 67108864", "--size 4194304", "branch"),
    Ladder(
        "reduce",
        "divergence/reduce.cu",
        "--size 268435456",
        "--size 4194304",
        "cub",
        ("vectors", 1),
        library_flags="-DWITH_LIBRARIES",
        runs=21,
    ),
]
