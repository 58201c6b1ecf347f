"""Weighs a candidate's cues. bench/tracking.py fits the weights, by logistic regression."""

import json
import math
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files

from decide.tracking.finders.findings import Finding

THRESHOLD = 0.42
Judge = Callable[[Finding], bool]


def judge(weights: Mapping[str, float], threshold: float = THRESHOLD) -> Judge:
    needed = math.log(threshold / (1 - threshold)) - weights["bias"]
    return lambda finding: sum(weights.get(name, 0) for name in finding.features) >= needed


@cache
def shipped() -> Judge:
    return judge(json.loads(files(__package__).joinpath("weights.json").read_text()))
