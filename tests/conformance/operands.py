"""Operands as bit patterns: the edges of each kind, and seeded random ones."""

import functools
import itertools
import math
import random
import re
import struct

# The bits of the exponent and of the fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
# `count` is a shift or a bit position, `few` repeats across lanes, and `lane` is mostly a lane's number.
SPECIAL = {
    "pred": [0, 1],
    "few": [0, 1, 2, 0x80000000],
    "lane": [*range(34), 63, 0xFFFFFFFF],
    "count": [0, 1, 2, 7, 8, 15, 16, 17, 24, 31, 32, 33, 47, 63, 64, 65, 255, 256, 260, 0x10001, 1 << 31]
    + [(1 << 32) - step for step in (1, 2, 5)],
}


def bits_of(kind: str) -> int:
    """The width of a kind."""
    if kind in SPECIAL:
        return 32
    width = re.fullmatch(r"(?:[bsuf]|bf)(\d+)(x2)?", kind)
    if not width:
        raise SystemExit(f"unknown kind of operand: {kind}")
    return int(width[1]) * (2 if width[2] else 1)


def float_edges(kind: str, thorough: bool) -> list[int]:
    """Zeros, subnormals, limits and NaNs; if `thorough`, also whatever is a tie or a limit in a conversion."""
    exponent_bits, fraction_bits = FLOATS[kind]
    unit = 1 << fraction_bits
    bias = (1 << (exponent_bits - 1)) - 1
    one, infinity = bias * unit, (2 * bias + 1) * unit
    sizes = [0, 1, unit - 1, unit, unit + 1, one - unit, one - 2, one - 1, one, one + 1, one + unit * 3 // 2]
    sizes += [one - (fraction_bits + 1) * unit, infinity - 1, infinity, infinity + 5, infinity + unit // 2 + 9]
    if thorough:
        sizes += [one + unit // 2, one + unit + unit // 4, unit // 2, infinity + unit - 1, infinity + unit // 4]
        for power in (-149, -133, -126, -25, -24, -14, -10, -6, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 126, 128):
            if -bias < power <= bias:
                sizes += [one + power * unit + step for step in (-1, 0, 1)]
    return [size | sign << (exponent_bits + fraction_bits) for size in sizes for sign in (0, 1)]


def edges(kind: str, thorough: bool) -> list[int]:
    """The values of a kind at which mistakes show."""
    if kind in SPECIAL:
        return SPECIAL[kind]
    if kind in FLOATS:
        return float_edges(kind, thorough)
    if kind.endswith("x2"):
        halves = edges(kind.removesuffix("x2"), thorough)
        return [low | halves[(7 * index + 3) % len(halves)] << 16 for index, low in enumerate(halves)]
    width = max(bits_of(kind), 16)
    powers = {7, 8, 15, 16, 23, 24, 31, 32, 53, 63} if thorough else {width // 2, width - 1}
    sizes = [0, 1, 2, 3, 7] + [(1 << power) + step for power in powers if power < width for step in (-1, 0, 1)]
    return sorted({sign * size % (1 << width) for size in sizes for sign in (1, -1)})


def random_float(kind: str, source: random.Random) -> int:
    """Mostly of a size near one, and often short, so that sums cancel and results tie."""
    exponent_bits, fraction_bits = FLOATS[kind]
    bias = (1 << (exponent_bits - 1)) - 1
    spread = min(source.choice([1, 3, 10, 30, 150, bias]), bias)
    exponent = bias + source.randint(-spread, spread)
    dropped = source.choice([0, source.randrange(fraction_bits)])
    fraction = source.getrandbits(fraction_bits) >> dropped << dropped
    return (source.getrandbits(1) << exponent_bits | exponent) << fraction_bits | fraction


def random_value(kind: str, source: random.Random) -> int:
    """Any value of a kind."""
    if kind in SPECIAL:
        return source.randrange(34) if kind == "count" else source.choice(SPECIAL[kind])
    if kind in FLOATS:
        return random_float(kind, source)
    if kind.endswith("x2"):
        half = kind.removesuffix("x2")
        return random_value(half, source) | random_value(half, source) << 16
    width = max(bits_of(kind), 16)
    size = source.getrandbits(source.choice([width, source.randint(1, width)]))
    return source.choice([size, -size]) % (1 << width)


@functools.cache
def operand_columns(kinds: tuple[str, ...], cases: int) -> bytes:
    """A column of values for each operand. Up to three quarters of the cases combine edges."""
    source = random.Random(" ".join(kinds))
    pools = [edges(kind, thorough=len(kinds) == 1) for kind in kinds]
    combinations = math.prod(len(pool) for pool in pools)
    rows = source.sample(list(itertools.product(*pools)), min(combinations, cases * 3 // 4))
    rows += [tuple(random_value(kind, source) for kind in kinds) for _ in range(cases - len(rows))]
    return b"".join(
        struct.pack(f"<{cases}{'Q' if bits_of(kind) == 64 else 'I'}", *(row[index] for row in rows))
        for index, kind in enumerate(kinds)
    )
