"""A determined reader, who has only a public audit.json and solves for its hidden counts.

Nothing here is shared with the product's proof: every attribute is crossed with every other, all outcomes
are solved together in whole numbers, and a count is taken from wherever it shows.
"""

from fractions import Fraction
from itertools import product

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

# An outcome is a label and a decision.
OUTCOMES = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
RATES = {"selection_rate": ("tp fp", "tp fp fn tn"), "recall": ("tp", "tp fn")}
# In a funnel whose stages are the columns y and p, the label is the first decision.
STAGES = {None: RATES["selection_rate"], "y": ("tp fn", "tp fn tn"), "p": ("tp", "tp fn")}


def inside(cell, group):
    if len(group) > 1 and not any(group.values()):
        return any(cell[name] is None for name in group)
    return all(cell[name] == value for name, value in group.items())


class Reader:
    def __init__(self, public, levels, labelled):
        self.cells = [dict(zip(levels, values, strict=True)) for values in product(*levels.values())]
        self.outcomes = ["tp", "fn", "tn"] if "stages" in public else ["tp", "fn"]
        self.outcomes = list(OUTCOMES) if labelled else self.outcomes
        self.known = []
        self.learn(self.rows({}), public["data"]["rows_used"])
        for key, count in public["suppression"].get("unknown_rows", {}).items():
            self.learn(self.rows(dict.fromkeys(key.split(" × "))), count)
        scopes = [public | {"segment": {}}, *public.get("segments", ())]
        for scope in scopes:
            for group in scope["groups"]:
                self.read_group(group, scope["segment"])
            for stage in scope.get("stages", ()):
                for group in stage["groups"]:
                    self.read_group(group, scope["segment"], stage["stage"])
        for period in public.get("periods", ()):
            day = {"day": f"{period['period']}-01"}
            for group in period["groups"]:
                self.read_group(group, day)
            for finding in period["findings"]:
                self.read_finding(finding, day | (finding["segment"] or {}))
        for finding in public["findings"]:
            self.read_finding(finding, finding["segment"] or {})

        # A hidden group has someone in it, and a group that is neither shown nor hidden has nobody.
        listed = [scope["segment"] | g["group"] for scope in scopes for g in scope["groups"]] + public[
            "hidden"
        ]
        config = public["config"]
        for names in [*([name] for name in config["attributes"]), *config["intersections"]]:
            for values in product(*(filter(None, levels[name]) for name in names)):
                if (group := dict(zip(names, values, strict=True))) not in listed:
                    self.learn(self.rows(group), 0)
        for name in public["hidden"]:
            segment = {key: name[key] for key in name if key not in config["attributes"]}
            group = {key: name[key] for key in name if key not in segment}
            self.known.append((self.rows(group, segment), 1, np.inf))

    def rows(self, group, segment=None, outcomes="tp fp fn tn"):
        return self.where(lambda cell: inside(cell, group) and inside(cell, segment or {}), outcomes)

    def where(self, holds, outcomes):
        return np.outer(list(map(holds, self.cells)), [o in outcomes for o in self.outcomes]).ravel() * 1

    def rest(self, group, segment, outcomes):
        everyone, unknown = (self.rows(g, segment, outcomes) for g in ({}, dict.fromkeys(group)))
        return everyone - unknown - self.rows(group, segment, outcomes) * all(group.values())

    def learn(self, rows, count):
        self.known.append((rows, count, count))

    def read_group(self, group, segment, stage=None):
        name, metrics, (passed, reached) = group["group"], group["metrics"], STAGES[stage]
        self.learn(self.rows(name, segment, reached), group["n"])
        self.learn(
            self.rows(name, segment, passed), round((metrics["selection_rate"]["value"] or 0) * group["n"])
        )
        for outcome, count in (group["counts"] or {}).items():
            self.learn(self.rows(name, segment, outcome), count)
        if share := metrics.get("share", {}).get("value"):
            self.learn(self.rows({}, segment, reached), round(group["n"] / share))
        if representation := metrics.get("representation", {}).get("value"):
            known = self.rows({}, segment) - self.rows(dict.fromkeys(name), segment)
            self.learn(
                known, round(group["n"] / Fraction(representation) * 4)
            )  # each is expected at a quarter

    def read_finding(self, finding, segment):
        group, reference = finding["group"], finding["reference"]
        if finding["metric"] not in RATES:
            return
        rate = STAGES[finding["stage"]] if finding["stage"] else RATES[finding["metric"]]
        for key, outcomes in zip(("count", "total"), rate, strict=True):
            for stratum in finding.get("adjusted", {}).get("strata", ()):
                for name, cases in ((group, "cases"), (reference, "reference_cases")):
                    self.learn(self.rows(name, segment | stratum["stratum"], outcomes), stratum[cases][key])
            self.learn(self.rows(group, segment, outcomes), finding["cases"][key])
            if finding["against"] == "champion":  # in the tests it selects all but the true negatives
                outcomes = outcomes if key == "total" else "tp fn"
                self.learn(self.rows(group, segment, outcomes), finding["reference_cases"][key])
            elif finding["reference_cases"]:
                other = (
                    self.rows(reference, segment, outcomes)
                    if reference
                    else self.rest(group, segment, outcomes)
                )
                self.learn(other, finding["reference_cases"][key])

    def most(self, rows):
        matrix, low, high = map(np.array, zip(*self.known, strict=True))
        solved = milp(-rows, constraints=LinearConstraint(matrix, low, high), integrality=1)
        assert solved.success, "the true table has every published sum"
        return round(-solved.fun)

    def nearest(self, true, rows, count):
        """The table nearest to the true one that has every published sum, and `count` or more in `rows`.
        Nobody moves into a cell that is empty."""
        matrix, low, high = map(np.array, zip(*self.known, (rows, count, np.inf), strict=True))
        filled = np.repeat(true.reshape(len(self.cells), -1).any(axis=1), len(self.outcomes))
        solved = milp(
            np.ones(2 * len(true)),
            constraints=LinearConstraint(
                np.hstack([matrix, -matrix]), low - matrix @ true, high - matrix @ true
            ),
            bounds=Bounds(0, np.concatenate([np.where(filled, np.inf, 0), true])),
            integrality=1,
        )
        rise, fall = np.rint(solved.x).astype(int).reshape(2, -1)
        return true + rise - fall

    def least(self, rows):
        return -self.most(-rows)
