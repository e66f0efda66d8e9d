"""The inverse of XᵀX where some columns imply others."""

from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Floats, Indices, Mask

_NO_EIGENVALUE = 1e-10  # of the largest
_NO_COMPONENT = 1e-6


@dataclass(frozen=True)
class Inverse:
    """Arrays start with one place for each model."""

    matrix: Floats
    rank: Indices
    _unseen: Floats  # its columns are the directions that the rows say nothing of
    _scale: Floats

    @classmethod
    def of(cls, products: Floats) -> "Inverse":
        scale = np.sqrt(np.diagonal(products, axis1=1, axis2=2))
        scale = np.where(scale > 0, scale, 1)
        outer = scale[:, :, None] * scale[:, None, :]
        values, vectors = np.linalg.eigh(products / outer)
        is_seen = values > _NO_EIGENVALUE * values[:, -1:]
        inverted = np.where(is_seen, 1 / values, 0)
        matrix = (vectors * inverted[:, None, :]) @ vectors.transpose(0, 2, 1) / outer
        return cls(matrix, is_seen.sum(axis=1), vectors * ~is_seen[:, None, :], scale)

    def times(self, vector: Floats) -> Floats:
        return (self.matrix @ vector[..., None])[..., 0]

    def tells(self, contrast: Floats) -> Mask:
        """Whether the rows determine a contrast. The inverse would give any other a narrow interval too."""
        scaled = contrast / self._scale
        unseen = np.linalg.norm((scaled[:, None, :] @ self._unseen)[:, 0], axis=1)
        return np.asarray(unseen <= _NO_COMPONENT * np.linalg.norm(scaled, axis=1))


def along(vector: Floats, matrix: Floats) -> Floats:
    """vᵀMv for each model."""
    vector = np.broadcast_to(vector, matrix.shape[:2])
    return np.maximum((vector[:, None, :] @ matrix @ vector[:, :, None])[:, 0, 0], 0)
