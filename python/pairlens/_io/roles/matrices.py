"""From the columns of the embeddings to a matrix of finite numbers."""

import numpy as np

from ..._base.matrix import as_matrix, row_blocks
from ..formats.cells import Array
from ..formats.table import Table

_ROWS, _COLUMNS, _FEWEST_BYTES = 256, 512, 32
# Packed signs stay under this, and scalar codes and pixels do not. Set on the text and image
# encoders of the benchmarks, with sentence-transformers' quantisation.
_MOST_STRUCTURE = 0.25


def finite_matrix(table: Table, names: list[str]) -> Array:
    matrix = table.matrix(names)
    if matrix.ndim > 2 and sum(size != 1 for size in matrix.shape[1:]) <= 1:
        matrix = matrix.reshape(len(matrix), -1)  # As pooling leaves it: (rows, width, 1, 1).
    try:
        matrix = as_matrix(matrix, repr(names[0]) if len(table.columns) > 1 else "the array")
    except TypeError as error:
        raise ValueError(error) from None
    if not len(matrix):
        raise ValueError("it has no rows")
    for start, block in row_blocks(matrix) if matrix.dtype.kind == "f" else ():
        if not (finite := np.isfinite(block)).all():
            row, column = np.argwhere(~finite)[0]
            value = "NaN" if np.isnan(block[row, column]) else "infinite"
            where = f"column {names[column]!r}" if len(names) > 1 else f"dimension {column}"
            raise ValueError(
                f"{table.place(start + row)}, {where} is {value}; drop or fill that row"
            )
    return matrix


def unpacked(matrix: Array, packed_bits: bool | None, is_alone: bool) -> Array:
    """`packed_bits` speaks of an encoder that `is_alone`, and else of those that look so."""
    if packed_bits is False or not ((packed_bits and is_alone) or looks_packed(matrix)):
        return matrix
    if packed_bits is None:
        raise ValueError(
            "its bytes look like packed bits; give --packed-bits (packed_bits=True) to unpack "
            "them, or --no-packed-bits (packed_bits=False) if each is a number"
        )
    if (octets := _octets(matrix)) is None:
        raise ValueError("it cannot hold packed bits, since its numbers are not bytes")
    return np.unpackbits(octets, axis=1)


def _octets(matrix: Array) -> Array | None:
    """Signed bytes are 128 less, as sentence-transformers and Cohere write them."""
    is_signed = matrix.dtype == np.int8 or matrix.min() < 0
    shifted = matrix + np.array([128 if is_signed else 0], np.int16)
    octets = np.nan_to_num(shifted).clip(0, 255).astype(np.uint8)
    return octets if (octets == shifted).all() else None


def looks_packed(matrix: Array) -> bool:
    """In a byte of packed bits, no bit varies more than another or says much about it."""
    if matrix.ndim != 2 or matrix.size < _FEWEST_BYTES:
        return False
    octets = _octets(np.asarray(matrix[:_ROWS, :_COLUMNS]))
    if octets is None or len(np.unique(octets)) < min(octets.size / 4, 64):
        return False
    bits = np.unpackbits(octets[..., None], axis=-1).astype(np.float32)
    imbalance = np.ptp(4 * bits.var(0).mean(0))
    bits, values = bits - bits.mean(0), (octets - octets.mean(0)).ravel()
    pairs = (bits[..., 0].ravel(), bits[..., 1].ravel()), (values[1:], values[:-1])
    with np.errstate(invalid="ignore", divide="ignore"):
        signs = [imbalance, *(abs(np.corrcoef(*pair)[0, 1]) for pair in pairs)]
    return all(sign < _MOST_STRUCTURE + 2 / np.sqrt(octets.size) for sign in signs)
