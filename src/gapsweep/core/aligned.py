"""Small linear algebra whose rounding does not depend on a problem's place in its batch.

BLAS and LAPACK round differently at different memory alignments, and a search over local minima amplifies the
last bit. Padding every matrix to whole vectors keeps a fit the same in any batch.
"""

import torch
from torch import Tensor

from gapsweep.core.points import Points

LANES = 4


def whole_lanes(points: Points) -> Points:
    """The same sets, with weightless copies of the first point added."""
    extra = -points.size % LANES
    x = torch.cat([points.x, points.x[:, :1].expand(-1, extra, -1)], 1)
    return Points(x, torch.nn.functional.pad(points.w, (0, extra)))


def padded(matrices: Tensor) -> Tensor:
    rows, columns = matrices.shape[-2:]
    if rows % LANES or columns % LANES:
        matrices = torch.nn.functional.pad(matrices, (0, -columns % LANES, 0, -rows % LANES))
    return matrices.contiguous()


def product(left: Tensor, right: Tensor) -> Tensor:
    return (padded(left) @ padded(right))[..., : left.shape[-2], : right.shape[-1]]


def solve(system: Tensor, wanted: Tensor) -> Tensor:
    """system⁻¹ wanted. A singular system gives numbers that are not finite, rather than an error."""
    size, square = system.shape[-1], padded(system)
    if size % LANES:
        square.diagonal(dim1=-2, dim2=-1)[..., size:] = 1
    return torch.linalg.solve_ex(square, padded(wanted)).result[..., :size, : wanted.shape[-1]]


def ridge_solve(gram: Tensor, moment: Tensor, ridge: float) -> Tensor:
    """(gram + ridge · I)⁻¹ moment."""
    return solve(gram + ridge * torch.eye(gram.shape[-1], dtype=gram.dtype, device=gram.device), moment)
