"""Evaluates a policy's expressions, which are written in CEL (Common Expression Language).

The library is large and optional, so it is imported only once there is an expression.
"""

import contextlib
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, cached_property, lru_cache
from typing import Any

from decide.domain.errors import BadInput
from decide.domain.text import one_line
from decide.domain.tool_calls.calls import Call

VARIABLES = ("args", "tool", "agent", "project", "effects")

_LOOP = re.compile(r"\.\s*(?:all|exists|exists_one|map|filter)\s*\(")  # args.items.all(…)
_LOOP_TIMEOUT = 0.2
"""Seconds. The asker chooses how long a list is, and every other request waits meanwhile."""


class CannotEvaluate(Exception):
    """An expression has no value for this call, as when it compares text with a number."""


@cache
def _environment(variables: tuple[str, ...]) -> Any:
    try:
        from cel_expr_python import cel
        from cel_expr_python.ext import ext_strings
    except ImportError:
        raise BadInput(
            "an expression needs the package cel-expr-python, from the extra `policies`. It has "
            "builds for macOS and for Linux with glibc, and none for Alpine"
        ) from None
    text = cel.Type.STRING
    types = {
        "args": cel.Type.Map(text, cel.Type.DYN),
        "effects": cel.Type.List(cel.Type.Map(text, text)),
    }
    declared = {name: types.get(name, text) for name in variables}
    return cel.NewEnv(variables=declared, extensions=[ext_strings.ExtStrings()])


@lru_cache(maxsize=4096)
def _compiled(expression: str) -> Any:
    try:
        return _environment(VARIABLES).compile(expression)
    except RuntimeError as error:
        # It reads like "INVALID_ARGUMENT: ERROR: <input>:1:4: undeclared reference to 'x' (in …".
        located = re.search(r"<input>:\d+:(\d+): (.*?)(?: \(in container|$)", str(error), re.M)
        cause = f"{located[2]}, at character {located[1]}" if located else one_line(str(error))
        hint = f" (the variables are {', '.join(VARIABLES)})" if "undeclared" in cause else ""
        raise BadInput(cause + hint) from None


def must_be_a_condition(expression: str) -> None:
    if _compiled(expression).return_type().name() not in ("BOOL", "DYN"):
        raise BadInput("it has to be true or false, like args.amount < 50")


def must_be_a_number(expression: str) -> None:
    if _compiled(expression).return_type().name() not in ("INT", "UINT", "DOUBLE", "DYN"):
        raise BadInput("it has to be a number, like args.amount")


@lru_cache(maxsize=4096)
def reads_the_agent(expression: str) -> bool:
    """Whether the expression needs the variable `agent`, and so does not compile without it."""
    try:
        _environment(tuple(name for name in VARIABLES if name != "agent")).compile(expression)
    except (RuntimeError, BadInput):
        return True
    return False


def _is_beyond_the_library(value: Any) -> bool:
    """Whether the library would misread it. It cuts text at a NUL, and has 64-bit integers."""
    if isinstance(value, dict):
        return any(map(_is_beyond_the_library, (*value, *value.values())))
    if isinstance(value, list):
        return any(map(_is_beyond_the_library, value))
    if isinstance(value, int):
        return not -(2**63) <= value < 2**63
    return isinstance(value, str) and "\0" in value


def _twin_keys(value: Any) -> Iterator[str]:
    """The keys that an object has in two cases. Go's JSON parser takes `Amount` for `amount`."""
    if isinstance(value, dict):
        counts = Counter(map(str.casefold, value))
        yield from (key for key, count in counts.items() if count > 1)
        value = list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from _twin_keys(child)


def _words_in(expression: str) -> list[str]:
    """The names in an expression, and the texts that it has in quotation marks."""
    folded = expression.casefold()
    return re.findall(r"\w+", folded) + re.findall(r"""['"]([^'"]*)['"]""", folded)


def _within_the_timeout(evaluate: Callable[[], Any]) -> Any:
    """Runs it in a thread. The library releases the GIL, and ends a long loop by itself."""
    results = []

    def run() -> None:
        with contextlib.suppress(RuntimeError):
            results.append(evaluate())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(_LOOP_TIMEOUT)
    if not results:
        raise CannotEvaluate
    return results[0]


class Evaluator:
    """Evaluates expressions for one call. Each method can raise `CannotEvaluate`."""

    def __init__(self, call: Call, agent: str) -> None:
        self._call = call
        self._agent = agent

    @cached_property
    def _activation(self) -> Any:
        call = self._call
        values = {
            "args": call.args,
            "tool": call.tool,
            "agent": self._agent,
            "project": call.project or "",
            "effects": [{"kind": e.kind, "target": e.target} for e in call.analysis.findings],
        }
        if _is_beyond_the_library(values):
            raise CannotEvaluate
        return _environment(VARIABLES).Activation(data=values)

    @cached_property
    def _ambiguous_keys(self) -> frozenset[str]:
        return frozenset(_twin_keys(self._call.args))

    def _value(self, expression: str) -> Any:
        """The expression's value. For most errors, the library gives their message as text."""
        if self._ambiguous_keys and not self._ambiguous_keys.isdisjoint(_words_in(expression)):
            raise CannotEvaluate
        try:
            program = _compiled(expression)
            activation = self._activation
            if _LOOP.search(expression):
                return _within_the_timeout(lambda: program.eval(activation)).value()
            return program.eval(activation).value()
        except (RuntimeError, BadInput):
            raise CannotEvaluate from None

    def is_true(self, expression: str) -> bool:
        value = self._value(expression)
        if not isinstance(value, bool):
            raise CannotEvaluate
        return value

    def number(self, expression: str) -> Decimal:
        value = self._value(expression)
        if type(value) not in (int, float) or not Decimal(value).is_finite():
            raise CannotEvaluate
        return Decimal(repr(value))
