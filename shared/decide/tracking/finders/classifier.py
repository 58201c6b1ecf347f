"""Decides by logistic regression whether an inferred finding is a decision.

bench/tracking.py fits the weights in weights.json.
"""

import json
import math
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files

from decide.tracking.finders.findings import Finding

THRESHOLD = 0.42
Judge = Callable[[Finding], bool]


def judge(weights: Mapping[str, float], threshold: float = THRESHOLD) -> Judge:
    """Returns a test that accepts a finding whose probability is at least `threshold`."""
    min_score = math.log(threshold / (1 - threshold)) - weights["bias"]
    return lambda finding: sum(weights.get(name, 0) for name in finding.features) >= min_score


@cache
def shipped() -> Judge:
    """Returns the judge that uses the weights in this package."""
    return judge(json.loads(files(__package__).joinpath("weights.json").read_text()))
