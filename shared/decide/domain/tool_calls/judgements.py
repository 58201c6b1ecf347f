"""What a call was found to do when it was asked, as its decision stores it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from decide.domain.fields import Identifier
from decide.domain.immutable import Immutable
from decide.domain.masking import masked
from decide.domain.text import counted, shorten, visible
from decide.domain.tool_calls import paths
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.findings import EffectKind, Finding
from decide.domain.tool_calls.scopes import Scope

_TARGET_CHARS = 200
_PHRASE_CHARS = 100
_MAX_PHRASES = 8
_MAX_NAMED = 3
_VERBS = {"read": "reads", "write": "writes", "delete": "deletes"}
_ZONES = {
    "project": "in the project",
    "build output": "in the build output",
    "temporary": "in the temporary folder",
    "outside": "outside the project",
}
_GUARDED = {"secret": "which may hold a secret", "protected": "which is protected"}


class Effect(Immutable, frozen=True):
    kind: EffectKind
    target: str


class Judgement(Immutable, frozen=True):
    effects: tuple[Effect, ...]
    does: str = ""
    """The effects in plain words. Empty where they say no more than the tool's name."""
    uncovered: str = ""
    """Those of them that no rule covered, and that one could."""
    needs_a_person: str = ""
    """Those of them that no rule can cover."""
    offers: tuple[Scope, ...] = ()
    offers_the_call: bool = False
    """Whether its one offer is for its exact arguments, which are not stored a second time."""
    offers_agent: Identifier | None = None
    """The pattern of the agents to which its offers are kept, if they are."""

    def with_effects_of(self, call: Call, uncovered: Sequence[Finding]) -> "Judgement":
        """A copy that is up to date, but for its offers, which a person accepts by position."""
        offers = {name: value for name, value in self if name.startswith("offers")}
        return judgement_of(call, uncovered).model_copy(update=offers)


def judgement_of(call: Call, uncovered: Sequence[Finding] = ()) -> Judgement:
    """A judgement with no offers."""
    findings = call.analysis.findings
    effects = tuple(dict.fromkeys(Effect(kind=e.kind, target=_target(e)) for e in findings))
    if [each.says for each in findings] == [f"calls “{call.tool}”"]:
        return Judgement(effects=effects)
    return Judgement(
        effects=effects,
        does=in_words((each for each in findings if each.needs_a_rule), call),
        uncovered=in_words((each for each in uncovered if not each.guard), call),
        needs_a_person=in_words((each for each in uncovered if each.guard), call),
    )


def _target(finding: Finding) -> str:
    if finding.zone or len(finding.target) <= _TARGET_CHARS:
        return finding.target
    # Masked first, since a credential that is cut short is no longer recognised.
    return shorten(masked(finding.target), _TARGET_CHARS)


def in_words(findings: Iterable[Finding], call: Call) -> str:
    """Such as "runs the tests; writes 2 files in the project"."""
    groups: defaultdict[object, list[Finding]] = defaultdict(list)
    for each in findings:
        groups[each.says or (each.kind, each.zone, each.guard)].append(each)
    # If some have to be left out, they are the mildest.
    ordered = sorted(
        groups.values(), key=lambda group: (not group[0].guard, group[0].kind == "read")
    )
    phrases = [_cut(group[0].says) or _of_files(group, call) for group in ordered[:_MAX_PHRASES]]
    if left_out := len(ordered) - len(phrases):
        phrases.append(f"and {left_out} more")
    return "; ".join(phrases)


def _cut(text: str) -> str:
    return shorten(visible(masked(text)), _PHRASE_CHARS)


def _of_files(group: list[Finding], call: Call) -> str:
    first = group[0]
    verb = _VERBS[first.kind]
    names = list(dict.fromkeys(_name(each.target, call) for each in group))
    where = _GUARDED.get(first.guard or "") or _ZONES[first.zone or "outside"]
    if "" in names and not first.guard:
        return f"{verb} the project"
    if len(names) > 1 and not first.guard and first.zone != "outside":
        return f"{verb} {counted(len(names), 'file')} {where}"
    named = ", ".join(f"“{_cut(each or '.')}”" for each in names[:_MAX_NAMED])
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return f"{verb} {named}{more}{',' if first.guard in _GUARDED else ''} {where}"


def _name(path: str, call: Call) -> str:
    if (inside := paths.in_project(path, call.workspace)) is not None:
        return inside
    in_home = paths.below(path, call.workspace.home)
    return path if in_home is None else f"~/{in_home}"
