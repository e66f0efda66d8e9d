"""Chooses the groups to hide, and proves each small count safe. docs/publishing.md gives the method.

A count is safe if there is another table of whole numbers, a *witness*, that has every published sum and
in which that count is not small. A linear program finds the witness, and whole-number arithmetic checks it.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from audit.publish.crossing import Crossing, Key, Table, Unprovable

Array = np.ndarray[Any, Any]
_LAYERS_AT_ONCE = 4
_MOST_NODES = 1_000  # not a time limit, so that every machine makes the same edition


class Layer(NamedTuple):
    """A kind of row that every group counts, such as the false positives."""

    family: str  # the layers of a family share no row
    decision: str | None = None


class Sum(NamedTuple):
    """A group. Those of one name are hidden together."""

    name: Hashable
    table: Table
    key: Key
    counts: tuple[int, ...]  # by layer


class Total(NamedTuple):
    """Some groups' rows in some layers, published as one number even where those groups are hidden."""

    name: Hashable
    sums: tuple[int, ...]
    layers: tuple[int, ...]


class _Secret(NamedTuple):
    row: int  # among the sums, and then the remainders
    layer: int
    rise: int  # by how much a witness must raise it


ROWS = ""  # the family whose layers add up to a group's size


def choose_hidden(
    sums: Sequence[Sum],
    layers: Sequence[Layer],
    totals: Sequence[Total],
    order: Sequence[Hashable],
    below: int,
) -> set[Hashable]:
    """The names to hide. `sums` starts with everyone, and has no empty group. `order` has the names that
    may be hidden, in the order in which to give them up."""
    tables: dict[Table, dict[Key, None]] = {}
    for one in sums:
        tables.setdefault(one.table, {})[one.key] = None
    small = {one.name for one in sums if any(0 < count < below for count in one.counts)}
    if len(_decisions(layers, sums[0].counts)) > 1:
        small |= {one.name for one in sums if len(_decisions(layers, one.counts)) == 1}
    if not small and not any(len(table.grouping) > 1 for table in tables):
        return small
    prover = _Prover(Crossing(tables), sums, layers, totals)
    spare = [name for name in order if name not in small]
    prover.prefer_to_move(small, spare)

    witnesses: dict[_Secret, _Witness] = {}
    secrets, taken = list(prover.secrets(below)), 0
    for secret in secrets:
        if secret not in witnesses:
            taken, witness = _fewest(prover, secret, small, spare, taken)
            witnesses |= {s: witness for s in witness.serves(secrets, secret.layer) if s not in witnesses}

    hidden = small | set(spare[:taken])
    for name in reversed(spare[:taken]):
        waiting = [secret for secret, witness in witnesses.items() if name in witness.moved]
        published = prover.published(hidden - {name})
        while waiting and (found := prover.witness(waiting[0], published)):
            served = found.serves(waiting, waiting[0].layer)
            witnesses |= dict.fromkeys(served, found)
            waiting = [secret for secret in waiting if secret not in served]
        if not waiting:
            hidden.remove(name)
    return hidden


def _decisions(layers: Sequence[Layer], counts: Iterable[int]) -> set[str | None]:
    """Those that anyone in a group got."""
    return {layer.decision for layer in compress(layers, counts) if layer.family == ROWS}


@dataclass(frozen=True)
class _Witness:
    moved: frozenset[Hashable]  # the names whose figures differ from the true table's
    rises: dict[int, int]  # by row, in the layer of the secret that it was found for

    def serves(self, secrets: Sequence[_Secret], layer: int) -> set[_Secret]:
        return {s for s in secrets if s.layer == layer and self.rises.get(s.row, 0) >= s.rise}


def _fewest(
    prover: "_Prover", secret: _Secret, small: set[Hashable], spare: list[Hashable], taken: int
) -> tuple[int, _Witness]:
    """How many of `spare` must go for the secret to be safe. Hiding more never harms, so it is bisected."""

    def attempt(count: int) -> _Witness | None:
        return prover.witness(secret, prover.published(small | set(spare[:count])))

    if witness := attempt(taken):
        return taken, witness
    low, high = taken, len(spare)
    if not (witness := attempt(high)):
        raise Unprovable(
            "a small count could be worked out even with every group hidden, from the number of rows or "
            "of those selected. Audit more data, or hide below a smaller number."
        )
    while high - low > 1:
        middle = (low + high) // 2
        if found := attempt(middle):
            high, witness = middle, found
        else:
            low = middle
    return high, witness


class _Prover:
    """A witness is sought as a change to one table that has all the true sums."""

    def __init__(
        self, crossing: Crossing, sums: Sequence[Sum], layers: Sequence[Layer], totals: Sequence[Total]
    ) -> None:
        self.layers, self.totals = layers, totals
        self.names = [one.name for one in sums] + [total.name for total in totals]
        self.groups = crossing.sums((one.table, one.key) for one in sums)
        self.agreement = crossing.agreement()
        self.rows = sparse.vstack([self.groups, crossing.remainders()], "csr")
        self.cost = np.ones(crossing.size)
        true = np.array([one.counts for one in sums], np.int64)
        self.cells = np.column_stack([self._table_with(counts) for counts in true.T])
        self.counts = self.rows @ self.cells
        self.is_size = np.array([layer.family == ROWS for layer in layers])
        self.sizes = true[:, self.is_size].sum(axis=1)
        self._matrices: dict[tuple[int, ...], tuple[sparse.csr_matrix, sparse.csc_matrix]] = {}

    def _table_with(self, counts: Array) -> Array:
        matrix = sparse.vstack([self.groups, self.agreement], "csc")
        wanted = np.concatenate([counts, np.zeros(self.agreement.shape[0], int)])
        cells = _solve(self.cost, matrix, wanted, wanted, np.full(len(self.cost), np.inf))
        if cells is None:
            raise Unprovable("no table was found that has the counts of all its groups. Run the audit again.")
        return cells

    def prefer_to_move(self, small: set[Hashable], spare: list[Hashable]) -> None:
        """A witness that leaves the spare groups alone need not be found again when they are published."""
        rank = {name: 1 + 9 * place / len(spare) for place, name in enumerate(spare)}
        ranks = [0 if name in small else rank.get(name, 0) for name in self.names[: len(self.sizes)]]
        self.cost = 1 + self.groups.T @ np.array(ranks, float)

    def secrets(self, below: int) -> Iterator[_Secret]:
        everything = self.published(set())
        for row in np.flatnonzero(((self.counts > 0) & (self.counts < below)).any(axis=1)).tolist():
            counts = self.counts[row]
            small = np.flatnonzero((counts > 0) & (counts < below)).tolist()
            if row >= len(self.sizes):  # a remainder that the full result leaves open is no secret
                small = [
                    layer
                    for layer in small
                    if not any(self.witness(_Secret(row, layer, way), everything) for way in (1, -1))
                ]
            yield from (_Secret(row, layer, below - int(counts[layer])) for layer in small)
        for row in range(len(self.sizes)):
            yield from self._shared_decision(row)

    def _shared_decision(self, row: int) -> Iterator[_Secret]:
        """That a whole group got one decision tells of each person in it, however many they are."""
        got = _decisions(self.layers, self.counts[row])
        others = [layer for layer in self._by_size(ROWS) if self.layers[layer].decision not in got]
        if len(got) == 1 and others:
            yield _Secret(row, others[0], 1)

    def _by_size(self, family: str) -> list[int]:
        everyone = self.counts[0]
        largest = np.argsort(-everyone, kind="stable").tolist()
        return [layer for layer in largest if self.layers[layer].family == family and everyone[layer]]

    def published(self, hidden: set[Hashable]) -> Array:
        return np.array([name not in hidden for name in self.names])

    def witness(self, secret: _Secret, published: Array) -> _Witness | None:
        """Most need one layer. Where only a total is published, rows may also move between layers."""
        others = [n for n in self._by_size(self.layers[secret.layer].family) if n != secret.layer]
        witness = self._witness(secret, published, (secret.layer,))
        if witness or not others or published[: len(self.sizes)].all():
            return witness
        return self._witness(secret, published, (secret.layer, *others[: _LAYERS_AT_ONCE - 1]))

    def _witness(self, secret: _Secret, published: Array, layers: tuple[int, ...]) -> _Witness | None:
        groups, size = len(self.sizes), len(self.cost) * len(layers)
        changes, split = self._matrix(layers)
        owners = np.concatenate([np.tile(np.arange(groups), len(layers)), np.arange(groups, len(self.names))])
        high = np.zeros(changes.shape[0])
        high[: len(owners)] = np.where(published[owners], 0, np.inf)
        low = -high
        # A reader knows that a hidden group has someone in it.
        high[-groups:], low[-groups:] = np.inf, (1 - self.sizes if self.is_size[secret.layer] else -np.inf)

        target = self.rows[secret.row] * np.sign(secret.rise)
        target.resize(1, size)
        solution = _solve(
            np.tile(self.cost, 2 * len(layers)),
            sparse.vstack([split, sparse.hstack([target, -target])], "csc"),
            np.append(low, abs(secret.rise)),
            np.append(high, np.inf),
            np.concatenate([np.full(size, np.inf), self.cells[:, layers].T.ravel()]),
        )
        if solution is None:
            return None
        change = solution[:size] - solution[size:]
        moved = owners[np.flatnonzero((changes @ change)[: len(owners)])]
        rises = self.rows @ change[: len(self.cost)]
        return _Witness(
            frozenset(self.names[owner] for owner in moved),
            {row: int(rises[row]) for row in np.flatnonzero(rises > 0).tolist()},
        )

    def _matrix(self, layers: tuple[int, ...]) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """What a change does to each group in each layer, the totals, the agreement and each group's size.
        Then the same for a change that is given as its rises and its falls."""
        if layers not in self._matrices:
            each = sparse.identity(len(layers), dtype=int)
            totals = [
                sparse.kron(
                    np.isin([layers], total.layers).astype(int), self.groups[list(total.sums)].sum(axis=0)
                )
                for total in self.totals
            ]
            sizes = sparse.kron(np.ones((1, len(layers)), int), self.groups)
            blocks = [sparse.kron(each, self.groups), *totals, sparse.kron(each, self.agreement), sizes]
            changes = sparse.vstack(blocks, "csr", int)
            changes.eliminate_zeros()
            self._matrices[layers] = changes, sparse.hstack([changes, -changes], "csr")
        return self._matrices[layers]


def _solve(cost: Array, matrix: sparse.csc_matrix, low: Array, high: Array, most: Array) -> Array | None:
    """The cheapest whole numbers from 0 to `most` whose sums lie from `low` to `high`. For a table of two
    attributes, the linear program's answer is whole already."""
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    sums = LinearConstraint(matrix, low, high)
    for whole in (0, 1):
        options = {"node_limit": _MOST_NODES, "mip_rel_gap": 1}
        found = milp(cost, constraints=sums, bounds=Bounds(0, most), integrality=whole, options=options).x
        if found is None:
            break
        rounded: Array = np.rint(found).astype(np.int64)
        reached = matrix @ rounded
        if ((low <= reached) & (reached <= high)).all() and ((rounded >= 0) & (rounded <= most)).all():
            return rounded
    return None
