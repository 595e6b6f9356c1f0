"""Failure rules with known minima, for counting trials. They are model-written, after real bug reports."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def up(value, tile=32):
    return (value + tile - 1) // tile * tile


def product(*dims):
    return math.prod(dims)


def matmul(m, k, n):
    return m * k + k * n


def conv(n, c, h, w, o):
    return n * c * h * w + o * c * 9


@dataclass(frozen=True)
class Rule:
    """`fails` and `other` take the free dimensions, as numbers or as NumPy grids."""

    kind: str
    start: tuple[int, ...]
    fails: Callable
    elements: Callable = product
    other: Callable | None = None  # a second bug, which wins where both hold
    rate: float = 1
    says: Callable | None = None  # the numbers in the error's text

    def point(self, x, w=None):
        """The free dimensions, from the shapes of an op's input and weight."""
        return (*x, w[1] if self.elements is matmul else w[0]) if w else tuple(x)

    def minimum(self, best=math.inf):
        """By brute force over every case no larger than the start in any dimension, and smaller than `best`."""
        for first in range(1, self.start[0] + 1):
            if self.elements(first, *[1] * len(self.start[1:])) >= best:
                break
            rest = np.ogrid[
                tuple(slice(1, self._longest(first, n, best) + 1) for n in range(1, len(self.start)))
            ]
            sizes = self.elements(first, *rest)
            hit = self.fails(first, *rest) & ~np.asarray(self.other(first, *rest) if self.other else False)
            hit, sizes = np.broadcast_arrays(hit, sizes)
            best = min(best, sizes[hit].min()) if hit.any() else best
        return int(best)

    def _longest(self, first, axis, best):
        """How long this axis can be in a case of fewer elements than `best`."""
        case = [first, *[1] * len(self.start[1:])]
        case[axis] = np.arange(1, self.start[axis] + 1)
        return np.count_nonzero(self.elements(*case) < best)


def log_uniform(rng, low, high):
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def limit(rng, low, high):
    """A third each: a power of two, a round decimal, any number."""
    value = log_uniform(rng, low, high)
    unit = 10 ** (len(str(value)) - 1)
    return min(max(rng.choice([1 << round(math.log2(value)), round(value / unit) * unit, value]), low), high)


def family(rng):
    """One rule of each kind, with numbers drawn from `rng`."""
    pick = rng.choice
    image = (pick([2, 4, 8]), pick([64, 96, 128]), pick([56, 112, 128]), pick([56, 120, 224]))
    tokens = (pick([2, 8, 16]), pick([384, 512, 1024]), pick([768, 1000, 1280]))
    mm = (pick([128, 256, 384]), pick([512, 768]), pick([256, 640]))
    long = (pick([4, 32]), pick([32000, 50257, 16384]))
    t, u, v = limit(rng, 20, 300), limit(rng, 5, 50), limit(rng, 1000, 15000)
    big, m, k = limit(rng, 20_000, 300_000), pick([8, 16, 32, 64]), pick([2, 4, 8])
    area, odd = limit(rng, 300, 3000), pick([77, 197, 333, 1001, 1500])
    low = limit(rng, 40, 200)
    inside = low + rng.randrange(1, low // 2)
    return [
        Rule("threshold", tokens, lambda b, s, d: s > t),
        Rule("threshold", image, lambda n, c, h, w: c >= u),
        Rule("threshold", long, lambda b, n: n > v),
        Rule("threshold", long, lambda b, n: n * 4 > v * 4, says=lambda b, n: (n * 4, v * 4)),
        Rule("threshold", mm, lambda a, b, c: b > t, matmul),
        Rule("threshold", image, lambda n, c, h, w: (c > u) & (w >= 17)),
        Rule("threshold", tokens, lambda b, s, d: (b > 1) & (s >= u) & (d > t)),
        Rule("threshold", image, lambda n, c, h, w: (h > 48) | (w > u)),
        Rule("product", tokens, lambda b, s, d: b * s * d > big),
        Rule("product", image, lambda n, c, h, w: h * w > area),
        Rule("product", image, lambda n, c, h, w: (c >= u) & (h * w >= area)),
        Rule("product", mm, lambda a, b, c: a * c > v, matmul),
        Rule("product", mm, lambda a, b, c: a * b * c > big * 10, matmul),
        Rule("product", (1, 96, 56, 56, 128), lambda n, c, h, w, o: c * o > v // 2, conv),
        Rule("padded", tokens, lambda b, s, d: b * up(s) * up(d) * 2 > big * 2),
        Rule("padded", image, lambda n, c, h, w: n * c * up(h) * up(w) > big),
        Rule(
            "padded",
            tokens,
            lambda b, s, d: b * s * up(d, 128) * 4 > big * 4,
            says=lambda b, s, d: (b * s * up(d, 128) * 4, big * 4),
        ),
        Rule("multiple", tokens, lambda b, s, d: (s % m == 0) & (s > t)),
        Rule("multiple", image, lambda n, c, h, w: (c % 32 == 0) & (h > u)),
        Rule("multiple", (6, 840, 64), lambda b, s, d: (s % 7 == 0) & (s > t)),
        Rule("non-multiple", (8, odd * 3, 64), lambda b, s, d: (s % m != 0) & (s > min(t, 200))),
        Rule("non-multiple", (4, 64, 75, 101), lambda n, c, h, w: (h % 2 == 1) & (h > u)),
        Rule("non-multiple", (8, 32 * 20 + 1), lambda b, s: (s % 32 == 1) & (s > t)),
        Rule("window", (8, inside, 256), lambda b, s, d: (s >= low) & (s <= inside + 5)),
        Rule("window", (4, 64, 7, 300), lambda n, c, h, w: (h >= 3) & (h <= 9) & (w > min(t, 250))),
        Rule("ratio", (4, 1024, 48), lambda b, s, d: (s >= k * d) & (d >= min(u, 40))),
        Rule("ratio", (2, 32, 112, 112), lambda n, c, h, w: (h == w) & (h > u)),
        Rule("ratio", (2, 600, 200), lambda b, s, d: (s > d) & (d > min(t, 150))),
        Rule("single value", (8, odd, 512), lambda b, s, d: s == odd),
        Rule("single value", (2, 320, 64, 64), lambda n, c, h, w: (c == 320) & (w >= u)),
        Rule("needs small", (3, 64, 2, 224), lambda n, c, h, w: (h <= 2) & (w > u)),
        Rule("needs small", (2, 12, 900), lambda b, s, d: (s < 16) & (s > 3) & (s * d > area)),
        Rule("two bugs", tokens, lambda b, s, d: s > t, other=lambda b, s, d: (s > 16) & (s % 16 != 0)),
        Rule("two bugs", long, lambda b, n: n > v, other=lambda b, n: (n > t) & (n <= v)),
        Rule("two bugs", tokens, lambda b, s, d: d > u, other=lambda b, s, d: (d > 100) & (d < 400)),
        Rule("threshold", (4, 320, 16, 16, 128), lambda n, c, h, w, o: (c > t) & (o >= u), conv),
        Rule("multiple", (2, 4096, 4096), lambda b, s, d: (s % 64 == 0) & (s >= v // 4) & (d > t)),
        Rule("flaky", tokens, lambda b, s, d: s > t, rate=pick([0.5, 0.7])),
        Rule("flaky", image, lambda n, c, h, w: (c > u) & (h > 8), rate=0.8),
    ]


def tiles(value, tile=32):
    return up(value, tile) // tile


def compound(rng):
    """Rules that join several dimensions, or several conditions on one."""
    pick = rng.choice
    image = (pick([2, 4]), pick([96, 192, 320]), pick([60, 96, 128]), pick([80, 112, 160]))
    tokens = (pick([4, 8]), pick([640, 1024, 1536]), pick([768, 896, 1280]))
    mm = (pick([192, 320, 512]), pick([384, 640, 1024]), pick([288, 480, 768]))
    cnn = (1, pick([128, 256]), pick([48, 64]), pick([48, 64]), pick([96, 192]))
    heads = (2, pick([8, 12, 16]), pick([384, 512]), pick([64, 128]))
    t, s, u, w = limit(rng, 60, 380), limit(rng, 40, 180), limit(rng, 6, 45), limit(rng, 6, 45)
    big, area, m = limit(rng, 30_000, 400_000), limit(rng, 400, 2000), pick([16, 32, 64])
    count = limit(rng, 8, 50)
    return [
        Rule("sum", tokens, lambda b, n, d: n + d > 2 * t + 200),
        Rule("sum", image, lambda n, c, h, v: h + v > 2 * u + 40),
        Rule("sum", mm, lambda a, b, c: a * b + b * c + a * c > big // 2, matmul),
        Rule("sum", tokens, lambda b, n, d: b * n * d * 2 + d * 4096 > big * 8),
        Rule("either", tokens, lambda b, n, d: (n > t + 200) | (d > s)),
        Rule("either", tokens, lambda b, n, d: (n > s) | (d > t + 200)),
        Rule("either", image, lambda n, c, h, v: (c > 90) | ((h > 6) & (v > 6))),
        Rule("either", tokens, lambda b, n, d: ((b > 2) & (n > t)) | (d > 700)),
        Rule("product", cnn, lambda n, c, h, v, o: (c * h * v > big // 2) & (o > u), conv),
        Rule("product", cnn, lambda n, c, h, v, o: (c > 2 * u) & (o > w) & (h > 8), conv),
        Rule("product", cnn, lambda n, c, h, v, o: o * h * v > big // 2, conv),
        Rule("product", mm, lambda a, b, c: (a > s) & (c > u), matmul),
        Rule("product", mm, lambda a, b, c: (a > u) & (b > t) & (c > w), matmul),
        Rule("product", heads, lambda b, h, n, d: b * h * n * n > big),
        Rule("product", heads, lambda b, h, n, d: (b * h > 6) & (n > s)),
        Rule("product", image, lambda n, c, h, v: (h * v > area) & (h > u) & (v > w)),
        Rule("product", tokens, lambda b, n, d: (n * d > big) & (d % m == 0)),
        Rule("product", image, lambda n, c, h, v: (n * c * h * v > big) & (c % 32 == 0)),
        Rule("padded", mm, lambda a, b, c: tiles(a) * tiles(c) > count, matmul),
        Rule("padded", mm, lambda a, b, c: up(a) * up(b) + up(b) * up(c) > big // 3, matmul),
        Rule("padded", image, lambda n, c, h, v: up(n * h * v) * up(c) > big),
        Rule("padded", tokens, lambda b, n, d: up(n) * up(d) > big),
        Rule("padded", tokens, lambda b, n, d: tiles(b * n, 256) * up(d) > area * 2),
        Rule("padded", (4, 32 * 41, 256), lambda b, n, d: (tiles(n) % 2 == 1) & (n > t)),
        Rule("multiple", tokens, lambda b, n, d: (n % m == 0) & (d % m == 0) & (n > t)),
        Rule("multiple", (6, 960, 48), lambda b, n, d: (n % 3 == 0) & (n % 8 == 0) & (n > t) & (b > 1)),
        Rule("multiple", (3, 1024, 64), lambda b, n, d: (n & (n - 1) == 0) & (n > t)),
        Rule("multiple", (4, 96, 60, 80), lambda n, c, h, v: (h * v % 32 == 0) & (c > u)),
        Rule("multiple", (2, 768, 96), lambda b, n, d: (n % d == 0) & (d > u) & (n > d)),
        Rule("non-multiple", (4, 1001, 333), lambda b, n, d: (n % 32 != 0) & (d % 8 != 0) & (n > t)),
        Rule("non-multiple", (4, 1000, 77), lambda b, n, d: (n % 8 == 0) & (n % 32 != 0) & (n > t)),
        Rule("non-multiple", (3, 70, 45, 45), lambda n, c, h, v: (c % 32 != 0) & (c > 32) & (h * v > 99)),
        Rule("non-multiple", (4, 1018, 64), lambda b, n, d: (n % 32 > 16) & (n > t)),
        Rule("window", (8, 900, 300), lambda b, n, d: (n > 900 - t) & (n < 950) & (d > s)),
        Rule("window", (4, 300, 200), lambda b, n, d: (n * d > 40_000 + area) & (n * d < 65_536)),
        Rule("window", (8, 1000, 64), lambda b, n, d: (n > 800) | ((n > s) & (n < 2 * s))),
        Rule("ratio", (2, 2048, 24), lambda b, n, d: (n > 16 * d) & (d > 1)),
        Rule("ratio", (384, 96, 64), lambda a, b, c: (a > 3 * c) & (c >= u) & (b > 1), matmul),
        Rule("ratio", (2, 64, 120, 60), lambda n, c, h, v: (h == 2 * v) & (v > u)),
        Rule("needs small", (1, 3, 224, 224), lambda n, c, h, v: (c == 3) & (h * v > area)),
        Rule("needs small", (64, 5, 700), lambda b, n, d: (n < 8) & (b * d > area * 4)),
        Rule("single value", (2, 77, 640), lambda b, n, d: (n == 77) & (d > t)),
        Rule("two bugs", tokens, lambda b, n, d: n * d > big, other=lambda b, n, d: (n == 1) | (d == 1)),
        Rule("two bugs", tokens, lambda b, n, d: d > t, other=lambda b, n, d: d % 2 == 1),
        Rule("two bugs", image, lambda n, c, h, v: c > u, other=lambda n, c, h, v: h < 4),
        Rule("flaky", image, lambda n, c, h, v: h * v > area, rate=0.75),
    ]


def model_sized(rng):
    """Larger starts with up to five dimensions, and limits that are no round numbers."""
    pick = rng.choice
    image = (pick([1, 2, 8]), pick([256, 320, 512]), pick([64, 120, 128]), pick([64, 128, 160]))
    tokens = (pick([4, 16]), pick([2048, 1500, 3072]), pick([512, 640]))
    heads = (pick([2, 4]), pick([12, 20, 32]), pick([1024, 777]), pick([64, 80, 128]))
    mm = (pick([256, 512]), pick([1024, 2048]), pick([192, 384]))
    few, some, many = rng.randrange(5, 60), rng.randrange(65, 250), rng.randrange(300, 700)
    big, m, p = rng.randrange(100_000, 900_000), pick([3, 5, 6, 7, 12, 24]), pick([11, 13, 17, 31])
    return [
        Rule(
            "padded",
            image,
            lambda n, c, h, w: up(h * w) * up(c) * 2 > big,
            says=lambda n, c, h, w: (up(h * w) * up(c) * 2, big),
        ),
        Rule("padded", image, lambda n, c, h, w: n * c * up(h) * up(w) * 2 > big),
        Rule("padded", image, lambda n, c, h, w: (w + 2) * 3 * up(c, 16) * 2 > big // 10),
        Rule("padded", mm, lambda x, k, y: (up(x) * up(k) + up(k) * up(y) + up(x) * up(y)) * 4 > big, matmul),
        Rule("padded", heads, lambda n, h, s, e: h * up(s) * up(e) > big // 2),
        Rule("padded", tokens, lambda n, s, e: tiles(n * s) > few + 64),
        Rule("padded", tokens, lambda n, s, e: (tiles(s) > 8) & (tiles(e) > few // 8 + 1)),
        Rule("padded", (4, 32 * 33, 32 * 9), lambda n, s, e: (tiles(s) % 8 != 0) & (tiles(s) > 8) & (e > 32)),
        Rule("product", heads, lambda n, h, s, e: (n * h > few // 3) & (s > some) & (e >= 32)),
        Rule("product", tokens, lambda n, s, e: s * e >= 2**15),
        Rule("product", heads, lambda n, h, s, e: (h * s * e > 65535) & (n > 1)),
        Rule("multiple", (2, m * 160, 128), lambda n, s, e: (s % m == 0) & (s > some)),
        Rule("multiple", (2, p * 64, 96), lambda n, s, e: (s % p == 0) & (e > few)),
        Rule("multiple", (2, 256, 64, 64), lambda n, c, h, w: (c % 32 == 0) & (h % 8 == 0) & (w > few)),
        Rule("multiple", (8, 2048, 512), lambda n, s, e: (s % 128 == 0) & (n * s >= many * 4)),
        Rule("multiple", (6, 1536, 640), lambda n, s, e: (s * e % 1024 == 0) & (n > 2)),
        Rule(
            "non-multiple",
            (3, 1001, 999),
            lambda n, s, e: (s % 2 == 1) & (e % 2 == 1) & (s > few) & (e > some),
        ),
        Rule("non-multiple", (2, 250, 70, 70), lambda n, c, h, w: (c % 16 != 0) & (c * h * w > big // 20)),
        Rule("non-multiple", (8, 1025, 512), lambda n, s, e: (s % 32 == 1) & (s > some)),
        Rule("non-multiple", (8, 1023, 512), lambda n, s, e: (s % 64 == 63) & (e > few)),
        Rule("non-multiple", (8, 1000, 300), lambda n, s, e: (s % e != 0) & (s > e) & (e > few)),
        Rule("window", (8, 1000, 512), lambda n, s, e: (s >= 1000 - few) & (s <= 1024)),
        Rule("window", (4, 320, 100, 64), lambda n, c, h, w: (h > 64) & (h <= 128) & (c > some)),
        Rule(
            "window", (4, 600, 90), lambda n, s, e: (s > many - 200) & (s < 700) & (e > 20 + few) & (e < 100)
        ),
        Rule("ratio", (2, 64, 256, 16), lambda n, c, h, w: (h >= 8 * w) & (h > few)),
        Rule("ratio", (2, 96, 1536), lambda n, s, e: (e > 5 * s) & (s > few)),
        Rule("ratio", (2, 700, 300), lambda n, s, e: (s > e) & (e > some)),
        Rule("ratio", (2, 128, 96, 96), lambda n, c, h, w: (h == w) & (h > few) & (c > 3)),
        Rule("ratio", (2, 128, 96, 80), lambda n, c, h, w: (h != w) & (h > few) & (w > few)),
        Rule("single value", (4, 12, 197, 64), lambda n, h, s, e: (s == 197) & (h > 2)),
        Rule("single value", (4, 16, 512, 96), lambda n, h, s, e: (e == 96) & (s > some)),
        Rule("single value", (3, 16, 512, 80), lambda n, h, s, e: (n == 3) & (e == 80)),
        Rule("needs small", (1, 512, 128, 128), lambda n, c, h, w: (n == 1) & (c * h > big // 100)),
        Rule("needs small", (16, 2, 2048), lambda n, s, e: (s < 4) & (s > 1) & (e > many)),
        Rule("needs small", (4, 1024, 7, 7), lambda n, c, h, w: (h * w < 64) & (c > many) & (h > 2)),
        Rule(
            "two bugs",
            (8, 4096),
            lambda n, s: (s > many) & (s % 16 == 0),
            other=lambda n, s: (s > 16) & (s % 16 != 0),
        ),
        Rule("two bugs", tokens, lambda n, s, e: s > many, other=lambda n, s, e: (s > few) & (s <= many)),
        Rule("two bugs", tokens, lambda n, s, e: s > few, other=lambda n, s, e: (s > some) & (s <= many * 2)),
        Rule("two bugs", tokens, lambda n, s, e: (s > some) & (e > few), other=lambda n, s, e: e % 32 != 0),
        Rule("two bugs", image, lambda n, c, h, w: c * h * w > big // 4, other=lambda n, c, h, w: c > 512),
        Rule("product", (2, 64, 16, 56, 56), lambda n, c, t, h, w: (t > 4) & (h * w > many)),
        Rule(
            "product",
            (2, 64, 16, 56, 56),
            lambda n, c, t, h, w: (c > few // 2) & (t > 2) & (h > 3) & (w > few // 3),
        ),
        Rule("either", tokens, lambda n, s, e: np.maximum(s, e) > many),
        Rule("threshold", tokens, lambda n, s, e: np.minimum(s, e) > some),
        Rule("flaky", tokens, lambda n, s, e: s > many, rate=0.8),
        Rule("flaky", image, lambda n, c, h, w: c >= some, rate=0.6),
    ]


def divisions(rng):
    """One dimension divides another, or does not."""
    pick = rng.choice
    block, count = pick([48, 64, 77, 96, 120]), pick([6, 8, 12, 13])
    split, ragged = (2, block * count, block), (2, block * count + pick([1, 5, 20]), block)
    u, t, k = rng.randrange(3, 45), limit(rng, 50, 280), pick([3, 4, 5])
    return [
        Rule("divides", split, lambda b, n, d: (n % d == 0) & (d > u) & (n > d)),
        Rule("divides", split, lambda b, n, d: (n % d == 0) & (d > u)),
        Rule("divides", split, lambda b, n, d: (n % d == 0) & (d > u) & (n > t)),
        Rule("divides", split, lambda b, n, d: (n % d == 0) & (d > 1) & (n > t)),
        Rule("divides", split, lambda b, n, d: (n % d == 0) & (n // d >= k) & (d >= u) & (b > 1)),
        Rule("divides", (block, 16, block * count), lambda a, b, c: (c % a == 0) & (c > a) & (a > u), matmul),
        Rule(
            "divides", (2, block, 9, block * 3), lambda n, c, h, w: (w % c == 0) & (w > c) & (c > u) & (h > 2)
        ),
        Rule("does not divide", ragged, lambda b, n, d: (n % d != 0) & (n > t)),
        Rule("does not divide", ragged, lambda b, n, d: (n % d != 0) & (n > t) & (d > u)),
        Rule("does not divide", ragged, lambda b, n, d: (n % d != 0) & (n > k * d) & (d >= u)),
        Rule("does not divide", (1, 840, 9, 99), lambda n, c, h, w: (c % w != 0) & (c >= 120) & (w > u // 4)),
    ]


def far_windows(rng):
    """A second range of failing sizes, far below the one that the start is in."""
    pick = rng.choice
    high, low, power = limit(rng, 900, 3500), rng.randrange(10, 130), pick([16, 32, 64, 128])
    u, start = rng.randrange(3, 30), (pick([2, 8]), pick([4096, 5000]), pick([64, 96]))

    def two(n, first, last):
        return (n > high) | ((n >= first) & (n <= last))

    return [
        Rule("far window", start, lambda b, n, d: two(n, low, 2 * low)),
        Rule("far window", start, lambda b, n, d: two(n, power + 1, 2 * power)),
        Rule("far window", start, lambda b, n, d: two(n, low, 3 * low) & (d > u)),
        Rule("far window", start, lambda b, n, d: two(n, power, 3 * power) & (n % 8 == 0)),
        Rule("far window", (64, 4096, 32), lambda a, b, c: two(b, 2 * low, 4 * low), matmul),
        Rule("far narrow window", start, lambda b, n, d: two(n, low, low * 3 // 2)),
        Rule("far narrow window", start, lambda b, n, d: two(n, low, low * 5 // 4)),
        Rule("far narrow window", start, lambda b, n, d: two(n, power, power + power // 4)),
    ]


def mixed_forms(rng):
    """More of both kinds, with other conditions and starts."""
    pick = rng.choice
    size, count = pick([40, 56, 72, 90]), pick([4, 9, 10, 16])
    u, t, high, low = rng.randrange(4, 36), limit(rng, 40, 150), limit(rng, 400, 1500), rng.randrange(9, 50)
    image, tokens = (2, size * count, 14, size), (4, 2000, 48)
    return [
        Rule("divides", image, lambda n, c, h, w: (c % w == 0) & (w >= u) & (c >= t) & (h > 3)),
        Rule("divides", image, lambda n, c, h, w: (c % (2 * w) == 0) & (w > u))
        if count % 2 == 0
        else Rule("divides", image, lambda n, c, h, w: (c % (3 * w) == 0) & (w > u)),
        Rule(
            "divides", (size, size * count), lambda d, n: (n % d == 0) & (n > 2 * d) & (d > u) & (d % 2 == 0)
        ),
        Rule("divides", (size, size), lambda d, n: (n % d == 0) & (n > t // 4) & (d > 3)),
        Rule("divides", (size * count, size, 24), lambda a, b, c: (a % b == 0) & (b > u) & (a > t), matmul),
        Rule("does not divide", (size * count + 1, size), lambda n, d: (n % d == 1) & (n > d) & (d > u)),
        Rule(
            "does not divide", (size, size * count + 7), lambda d, n: (n % d != 0) & (n // d >= 2) & (d > u)
        ),
        Rule("does not divide", (2, 720, 100), lambda b, n, d: (n % d != 0) & (n * d > t * 8) & (d > 2)),
        Rule("far window", tokens, lambda b, n, d: ((n >= high) | ((n > low) & (n <= 2 * low))) & (b > 1)),
        Rule("far window", (2, 48, 9, 1999), lambda n, c, h, w: (w > high) | ((w >= low) & (w < 3 * low))),
        Rule("far window", tokens, lambda b, n, d: (n > high) | ((n > low) & (n < 4 * low) & (n % 2 == 1))),
        Rule("far window", tokens, lambda b, n, d: (n * d > 20 * high) | ((n > low) & (n <= 2 * low))),
        Rule("far window", tokens, lambda b, n, d: (n > high) | ((n >= 3) & (n <= 7))),
    ]


def drawn(seed, *families):
    rng = random.Random(seed)
    rules = [rule for make in families for rule in make(rng)]
    assert all(rule.fails(*rule.start) for rule in rules), [r for r in rules if not r.fails(*r.start)]
    return rules


def suite(seed):
    return drawn(seed, family, compound, model_sized)


def hidden_minima(seed):
    """Rules whose smallest case no search of one dimension at a time leads to."""
    return drawn(seed, divisions, far_windows, mixed_forms)


FAMILIES = {"suite": suite, "hidden": hidden_minima}
