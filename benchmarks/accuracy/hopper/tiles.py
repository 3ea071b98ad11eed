"""tiles.py FAMILY/PROBLEM/[START]...: launches configurations of Triton's kernels, and prints their names.

Each result is checked against NumPy's. The kernels have the usual form, as in Triton's tutorials.
"""

# These packages are too large to install for the type check.
# mypy: disable-error-code="import-not-found, untyped-decorator"

import sys
from collections.abc import Callable

import numpy as np
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

Tiles = list[tuple[int, ...]]  # A tile's sides, the warps and the stages.
PRODUCT_TILES: Tiles = [
    *[(128, 256, 64, 8, stages) for stages in (2, 3, 4)],
    *[(128, 128, 64, 4, stages) for stages in (1, 2, 3, 4)],
    *[(64, 64, 64, 4, stages) for stages in (2, 4)],
    *[(256, 128, 64, 8, 3), (256, 64, 64, 8, 3), (128, 256, 32, 8, 5), (128, 128, 128, 8, 3), (128, 128, 64, 8, 3)],
    *[(128, 128, 32, 4, 4), (64, 256, 32, 4, 4), (128, 64, 32, 4, 4), (64, 128, 32, 4, 4), (64, 128, 64, 4, 3)],
    *[(128, 32, 32, 4, 4), (64, 32, 32, 2, 5), (32, 64, 32, 2, 5)],
]
ATTENTION_TILES: Tiles = [
    *[(64, keys, 4, stages) for keys in (32, 64, 128) for stages in (1, 2, 3)],
    *[(128, keys, 8, stages) for keys in (32, 64, 128) for stages in (2, 3)],
    *[(128, keys, 4, stages) for keys in (32, 64) for stages in (2, 4)],
    *[(128, 64, 8, 1), (128, 64, 8, 4), (256, 64, 8, 3)],
]
PRODUCTS = {"fitted": (2048, 2048, 2048), "fitted2": (3072, 4096, 1024), "unseen": (2560, 3072, 1280)}  # m, n, k
ATTENTIONS = {"fitted": (16, 2048, 64), "fitted2": (40, 1024, 128), "unseen": (28, 1536, 64)}  # heads, length, width


@triton.jit
def corner(m: tl.tensor, n: tl.tensor, tm: tl.constexpr, tn: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """Blocks go down bands of eight rows of tiles, so that those that run together share their data."""
    in_band = 8 * tl.cdiv(n, tn)
    first = tl.program_id(0) // in_band * 8
    height = min(tl.cdiv(m, tm) - first, 8)
    return (first + tl.program_id(0) % in_band % height) * tm, tl.program_id(0) % in_band // height * tn


@triton.jit
def by_pointers(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    tm: tl.constexpr,
    tn: tl.constexpr,
    tk: tl.constexpr,
) -> None:
    row, column = corner(m, n, tm, tn)
    rows, columns, steps = row + tl.arange(0, tm)[:, None], column + tl.arange(0, tn)[None, :], tl.arange(0, tk)
    left, right = a + rows * k + steps[None, :], b + steps[:, None] * n + columns
    sums = tl.zeros((tm, tn), tl.float32)
    for first in range(0, k, tk):
        is_inside = steps < k - first
        sums = tl.dot(tl.load(left, is_inside[None, :], 0.0), tl.load(right, is_inside[:, None], 0.0), sums)
        left += tk
        right += tk * n
    tl.store(c + rows * n + columns, sums.to(tl.float16), (rows < m) & (columns < n))


@triton.jit
def by_descriptors(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    tm: tl.constexpr,
    tn: tl.constexpr,
    tk: tl.constexpr,
) -> None:
    row, column = corner(m, n, tm, tn)
    sums = tl.zeros((tm, tn), tl.float32)
    for first in range(0, k, tk):
        sums = tl.dot(a.load([row, first]), b.load([first, column]), sums)
    c.store([row, column], sums.to(tl.float16))


@triton.jit
def attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.tensor,
    scale: tl.tensor,
    width: tl.constexpr,
    tq: tl.constexpr,
    tk: tl.constexpr,
) -> None:
    rows = tl.program_id(0) * tq + tl.arange(0, tq)[:, None]
    across = tl.program_id(1) * length * width + tl.arange(0, width)[None, :]
    queries = tl.load(q + rows * width + across)
    highest = tl.full((tq,), float("-inf"), tl.float32)
    total = tl.zeros((tq,), tl.float32)
    sums = tl.zeros((tq, width), tl.float32)
    for first in range(0, length, tk):
        places = (first + tl.arange(0, tk)[:, None]) * width + across
        scores = tl.dot(queries, tl.trans(tl.load(k + places)))
        higher = tl.maximum(highest, tl.max(scores, 1) * scale)
        weights = tl.exp2(scores * scale - higher[:, None])
        fading = tl.exp2(highest - higher)
        total = total * fading + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.float16), tl.load(v + places), sums * fading[:, None])
        highest = higher
    tl.store(out + rows * width + across, (sums / total[:, None]).to(tl.float16))


def run_each(chosen: str, tiles: Tiles, shape: tuple[int, ...], launch: Callable[..., None], last: np.ndarray) -> None:
    """`last` is what the result's last rows must be."""
    for *tile, warps, stages in tiles:
        name = f"{chosen.rpartition('/')[0]}/{'x'.join(map(str, tile))}-w{warps}-s{stages}"
        if name.startswith(chosen):
            out = torch.zeros(shape, dtype=torch.float16).cuda()
            launch(out, *tile, num_warps=warps, num_stages=stages)
            np.testing.assert_allclose(out.view(-1, shape[-1])[-len(last) :].cpu().numpy(), last, 2e-3, 2e-3)
            print(name, flush=True)


def run_products(chosen: str, m: int, n: int, k: int) -> None:
    a, b = torch.randn(m, k).half(), torch.randn(k, n).half()
    last = a[-64:].double().numpy() @ b.double().numpy()
    a, b = a.cuda(), b.cuda()

    def launch(c: torch.Tensor, tm: int, tn: int, tk: int, **options: int) -> None:
        kernel, operands = by_pointers, [a, b, c]
        if chosen.startswith("descriptors"):
            kernel = by_descriptors
            operands = list(map(TensorDescriptor.from_tensor, operands, [[tm, tk], [tk, tn], [tm, tn]]))
        kernel[(m // tm * (n // tn),)](*operands, m, n, k, tm, tn, tk, **options)

    run_each(chosen, PRODUCT_TILES, (m, n), launch, last)


def run_attentions(chosen: str, heads: int, length: int, width: int) -> None:
    q, k, v = (torch.randn(heads, length, width).half() for _ in range(3))
    weights = np.exp(q[-1].double().numpy() @ k[-1].double().numpy().T * width**-0.5)
    last = weights / weights.sum(1, keepdims=True) @ v[-1].double().numpy()
    inputs = q.cuda(), k.cuda(), v.cuda()

    def launch(out: torch.Tensor, tq: int, tk: int, **options: int) -> None:
        attention[(length // tq, heads)](*inputs, out, length, width**-0.5 / np.log(2).item(), width, tq, tk, **options)

    run_each(chosen, ATTENTION_TILES, q.shape, launch, last)


torch.manual_seed(1)
for argument in sys.argv[1:]:
    family, problem, _ = argument.split("/")
    if family == "attention":
        run_attentions(argument, *ATTENTIONS[problem])
    else:
        run_products(argument, *PRODUCTS[problem])
