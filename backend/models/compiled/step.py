"""Every block of a Llama in one compiled call, for new tokens of any number of texts.

Arithmetic is in float32, whatever the weights' type. The call does not hold Python's lock, so pages
are drawn meanwhile. Weights and caches come as addresses, since Numba would compile a list of
arrays anew in every process.
"""

from typing import Any

import numpy as np
from numba import carray, njit, prange

from ...runtime.records import Array
from .tiles import MOST_TOKENS, UNITS, pointer, tile

_four, _two, _one = tile(4), tile(2), tile(1)
_TOKENS_IN_CACHE = 64
"""The weights are read once for each so many tokens, whose inputs then stay in the cache."""
_ALIGNMENT = 64
CACHE, CAPACITY, POSITION = range(3)
"""The columns of `places`: where a token's text keeps its keys and values, how many tokens those
have room for, and the token's own position."""


@njit
def _matrix(rows: int, columns: int) -> Array:
    """Empty, and starting on a cache line, since a load that straddles two costs double."""
    spare = np.empty(rows * columns + _ALIGNMENT // 4, np.float32)
    start = (_ALIGNMENT - np.int64(spare.ctypes.data) % _ALIGNMENT) // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


@njit(parallel=True)
def _linear(x: Array, weight: Array) -> Array:
    out = _matrix(len(x), len(weight))
    for first in range(0, len(x), _TOKENS_IN_CACHE):
        end = min(first + _TOKENS_IN_CACHE, len(x))
        for group in prange(len(weight) // UNITS):
            token, unit = first, np.int64(group) * UNITS
            while token + 4 <= end and MOST_TOKENS == 4:
                _four(out, x, weight, token, unit)
                token += 4
            while token + 2 <= end:
                _two(out, x, weight, token, unit)
                token += 2
            if token < end:
                _one(out, x, weight, token, unit)
    return out


@njit(fastmath={"reassoc", "contract"})
def _dot(a: Array, b: Array) -> np.float32:
    total = np.float32(0)
    for at in range(len(a)):
        total += a[at] * b[at]
    return total


@njit
def _rms_norm(resid: Array, gain: Array, epsilon: float) -> Array:
    normed = _matrix(len(resid), len(gain))
    for token, row in enumerate(resid):
        scale = np.float32((_dot(row, row) / len(row) + epsilon) ** -0.5)
        for at in range(len(row)):
            normed[token, at] = row[at] * scale * gain[at]
    return normed


@njit
def _rotate(heads: Array, rotation: Array) -> None:
    """Turn each of `heads` [token, head × channel] by its position's cosines and sines."""
    half = rotation.shape[2] // 2
    for token in range(len(heads)):
        for start in range(0, heads.shape[1], 2 * half):
            for at in range(half):
                cos, sin = rotation[token, 0, at], rotation[token, 1, at]
                x, y = heads[token, start + at], heads[token, start + half + at]
                heads[token, start + at] = x * cos - y * sin
                heads[token, start + half + at] = y * cos + x * sin


@njit
def _cached(place: Array, layer: int, width: int) -> Array:
    """A text's [keys or values, position, head × channel] at `layer`."""
    shape = layer + 1, 2, place[CAPACITY], width
    return carray(pointer(place[CACHE]), shape, np.float32)[layer]


@njit(parallel=True)
def _attend(query: Array, key: Array, value: Array, places: Array, layer: int, size: int) -> Array:
    """Add each token's key and value to its text's, and attend over those. `size` is a head's."""
    width, heads = key.shape[1], query.shape[1] // size
    for token in range(len(key)):
        kept = _cached(places[token], layer, width)
        for at in range(width):
            kept[0, places[token, POSITION], at] = key[token, at]
            kept[1, places[token, POSITION], at] = value[token, at]
    out = _matrix(len(query), heads * size)
    for pair in prange(heads * len(query)):
        head, row = divmod(np.int64(pair), len(query))
        own, shared = head * size, head * width // (heads * size) * size
        _attend_one(
            query[row, own : own + size],
            _cached(places[row], layer, width),
            shared,
            places[row, POSITION] + 1,
            out[row, own : own + size],
        )
    return out


@njit(fastmath={"contract"})
def _attend_one(query: Array, kept: Array, start: int, length: int, out: Array) -> None:
    """One head of one token, over the first `length` of `kept`, whose channels begin at `start`."""
    size, scores, top, total = len(query), np.empty(length, np.float32), np.float32(-np.inf), 0.0
    scale = np.float32(size**-0.5)
    for position in range(length):
        scores[position] = scale * _dot(query, kept[0, position, start : start + size])
        top = max(top, scores[position])
    for position in range(length):
        scores[position] = np.exp(scores[position] - top)
        total += scores[position]
    out[:] = 0
    for position in range(length):
        share, value = np.float32(scores[position] / total), kept[1, position, start : start + size]
        for at in range(size):
            out[at] += share * value[at]


@njit(parallel=True)
def _gated(gate: Array, up: Array) -> Array:
    for token in prange(len(gate)):
        for at in range(gate.shape[1]):
            up[token, at] *= gate[token, at] / (np.float32(1) + np.exp(-gate[token, at]))
    return up


@njit
def _add(resid: Array, written: Array, out: Array) -> None:
    for token in range(len(resid)):
        for at in range(resid.shape[1]):
            out[token, at] = resid[token, at] + written[token, at]


@njit
def _project(x: Array, entry: Array, like: Array) -> Array:
    """`x` through the matrix whose address and number of rows are `entry`, of the type of `like`."""
    return _linear(x, carray(pointer(entry[0]), (entry[1], x.shape[1]), like.dtype))


def _compiled_once(function: Any) -> Any:
    """Numba's cache on disk holds this module's name, and is filed under the function's.

    The module is `backend…` in the app and `cutaway.backend…` in a script, so each needs its own.
    """
    function.__qualname__ = f"{__name__}.{function.__name__}"
    return njit(cache=True, nogil=True)(function)


@_compiled_once
def forward(
    states: Array,
    places: Array,
    rotation: Array,
    lasts: Array,
    matrices: Array,
    gains: Array,
    unembedding: Array,
    epsilon: float,
) -> Array:
    """Fill `states` [layer, token, width] from its first layer, and give the logits after `lasts`.

    `matrices` is [block, matrix, address or rows], in the order query, key, value, output, gate, up
    and down. `gains` has each block's two norms, and then the final one. As in transformers, the
    last layer of `states` is normed.
    """
    for layer, block in enumerate(matrices):
        resid, after = states[layer], states[layer + 1]
        normed = _rms_norm(resid, gains[2 * layer], epsilon)
        query = _project(normed, block[0], unembedding)
        key = _project(normed, block[1], unembedding)
        value = _project(normed, block[2], unembedding)
        _rotate(query, rotation)
        _rotate(key, rotation)
        attended = _attend(query, key, value, places, layer, rotation.shape[2])
        _add(resid, _project(attended, block[3], unembedding), after)
        normed = _rms_norm(after, gains[2 * layer + 1], epsilon)
        gate, up = _project(normed, block[4], unembedding), _project(normed, block[5], unembedding)
        _add(after, _project(_gated(gate, up), block[6], unembedding), after)
    final, ends = _rms_norm(states[-1], gains[-1], epsilon), _matrix(len(lasts), gains.shape[1])
    for at in range(final.shape[1]):
        for token in range(len(final)):
            states[-1, token, at] = final[token, at]
        for text, last in enumerate(lasts):
            ends[text, at] = final[last, at]
    return _linear(ends, unembedding)
