"""Policies: the operator's settings for which tool calls are allowed, denied or put to whom.

A budget bounds what a policy allows within a sliding window of time.
"""

from collections.abc import Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, StrictInt, model_validator

from decide.domain import limits
from decide.domain.model import conditions, names
from decide.domain.model.kinds import Verdict
from decide.domain.model.question import checked_assignees
from decide.domain.stored import Record, Versioned
from decide.domain.text import folded, visible
from decide.domain.validation import ONE_OR_MORE, AnyCase, Input, Seconds

_Text = Annotated[str, Field(min_length=1, max_length=limits.QUESTION_CHARS)]
_Patterns = Annotated[tuple[_Text, ...], ONE_OR_MORE, Field(min_length=1)]
_ANY = ("*",)
_TOOLS_REMEMBERED = 1000
_STEPS_IN_A_WINDOW = 100


def _checked_name(name: str) -> str:
    if not name.strip() or "\n" in name or visible(name) != name or len(name) > limits.NAME_CHARS:
        raise ValueError(f"give one line of at most {limits.NAME_CHARS} visible characters")
    return name.strip()


class Budget(Input):
    sum: _Text | None = None
    """An expression for what one call costs. With none, each costs 1."""
    max: Annotated[Decimal, Field(ge=0)]
    per: Annotated[Seconds, Field(gt=0)]


class Policy(Input):
    name: Annotated[str, AfterValidator(_checked_name)]
    tool: _Patterns = _ANY
    agents: _Patterns = _ANY
    project: _Patterns = _ANY
    when: _Text | None = None
    then: Annotated[Verdict, AnyCase]
    assignees: Annotated[tuple[str, ...], ONE_OR_MORE] = ()
    quorum: Annotated[StrictInt, Field(ge=1, le=limits.ASSIGNEES)] = 1
    valid_for: Annotated[Seconds, Field(gt=0)] | None = None
    """How long an approval can be used."""
    budget: Budget | None = None

    @model_validator(mode="after")
    def _terms_fit_the_verdict(self) -> Self:
        checked_assignees(list(self.assignees))
        if self.then != "ask" and (self.assignees or self.quorum > 1):
            raise ValueError('assignees and a quorum go with "then": "ask"')
        if self.then != "allow" and self.budget:
            raise ValueError('a budget goes with "then": "allow"')
        return self

    def _fits(self, name: str, patterns: tuple[str, ...]) -> bool:
        """`ask` and `deny` ignore case, so that no spelling evades them."""
        if patterns == _ANY:
            return True
        if self.then == "allow":
            return any(fnmatchcase(name, pattern) for pattern in patterns)
        return any(fnmatchcase(folded(name), folded(pattern)) for pattern in patterns)

    def is_for_tool(self, tool: str) -> bool:
        return self._fits(tool, self.tool)

    def is_for_agent(self, address: str) -> bool:
        return self._fits(address, self.agents)

    def is_for_project(self, project: str | None) -> bool:
        return self.project == _ANY or any(
            fnmatchcase(folded(project or ""), folded(pattern)) for pattern in self.project
        )

    @property
    def depends_on_the_agent(self) -> bool:
        """Whether its outcome can differ with the asker's address."""
        expressions = filter(None, (self.when, self.budget and self.budget.sum))
        return self.agents != _ANY or any(map(conditions.reads_the_agent, expressions))


def must_have_distinct_names(policies: Sequence[Policy]) -> None:
    seen = set()
    for policy in policies:
        if policy.name in seen:
            raise ValueError(f"two are named {policy.name!r}; give each a name of its own")
        seen.add(policy.name)


def place_of(position: int, policy: Policy) -> str:
    """How an error message names a policy in the settings."""
    return f"policies.{position} ({policy.name!r})"


class PolicySet(Versioned, frozen=True):
    """The policies in force. They are stored, so that they outlive the settings file."""

    policies: tuple[Policy, ...]
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The members of each group in the settings that a policy names, by `names.key`."""

    @classmethod
    def of(cls, policies: Sequence[Policy], groups: dict[str, list[str]]) -> Self:
        named = {names.key(name) for policy in policies for name in policy.assignees}
        members = {names.key(group): tuple(people) for group, people in groups.items()}
        used = {group: people for group, people in members.items() if group in named}
        return cls(policies=tuple(policies), groups=used)

    @cached_property
    def _by_tool(self) -> dict[str, list[Policy]]:
        return {}

    def for_tool(self, tool: str) -> list[Policy]:
        """The policies whose `tool` fits, in their order."""
        if tool not in self._by_tool:
            if len(self._by_tool) >= _TOOLS_REMEMBERED:
                self._by_tool.clear()
            self._by_tool[tool] = [each for each in self.policies if each.is_for_tool(tool)]
        return self._by_tool[tool]


NO_POLICIES = PolicySet(policies=())


class Spending(Record, frozen=True):
    """What has lately been spent of a policy's budget. Its ID is the policy's name."""

    table: ClassVar[str] = "spending"

    spends: tuple[tuple[float, Decimal], ...] = ()
    """When, and how much. Spends that lie close together are one entry, at the later time."""

    def _in_the_window(self, budget: Budget, now: float) -> list[tuple[float, Decimal]]:
        return [(at, amount) for at, amount in self.spends if at > now - budget.per]

    def left(self, budget: Budget, now: float) -> Decimal:
        return budget.max - sum(amount for _, amount in self._in_the_window(budget, now))

    def plus(self, cost: Decimal, budget: Budget, now: float) -> Self:
        spends = self._in_the_window(budget, now)
        step = budget.per / _STEPS_IN_A_WINDOW
        if spends and spends[-1][0] // step >= now // step:
            at, amount = spends.pop()
            return self.but(spends=(*spends, (max(at, now), amount + cost)))
        return self.but(spends=(*spends, (now, cost)))
