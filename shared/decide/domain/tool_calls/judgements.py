"""A judgement is the stored summary of a tool call's effects, which its approver is shown."""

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
    """In words, the effects that no rule allowed, but that a rule could."""
    needs_a_person: str = ""
    """In words, the effects that no rule can allow."""
    offers: tuple[Scope, ...] = ()
    """The rules that are suggested to the approver."""
    offers_the_call: bool = False
    """Whether its one offer is for its exact arguments, which are not stored a second time."""
    offers_agent: Identifier | None = None
    """The pattern of agent addresses to which the offered rules are limited, if any."""

    def with_effects_of(self, call: Call, uncovered: Sequence[Finding]) -> "Judgement":
        """A copy with fresh effects. The offers stay, since a person accepts them by number."""
        offers = {name: value for name, value in self if name.startswith("offers")}
        return judgement_of(call, uncovered).model_copy(update=offers)


def judgement_of(call: Call, uncovered: Sequence[Finding] = ()) -> Judgement:
    """Summarises the call, with no offers. `uncovered` are the effects that no rule allowed."""
    findings = call.analysis.findings
    effects = tuple(dict.fromkeys(Effect(kind=e.kind, target=_stored_target(e)) for e in findings))
    if [each.says for each in findings] == [f"calls “{call.tool}”"]:
        return Judgement(effects=effects)
    return Judgement(
        effects=effects,
        does=in_words((each for each in findings if each.needs_a_rule), call),
        uncovered=in_words((each for each in uncovered if not each.guard), call),
        needs_a_person=in_words((each for each in uncovered if each.guard), call),
    )


def _stored_target(finding: Finding) -> str:
    if finding.zone or len(finding.target) <= _TARGET_CHARS:
        return finding.target
    # Masked first, since a credential that is cut short is no longer recognised.
    return shorten(masked(finding.target), _TARGET_CHARS)


def in_words(findings: Iterable[Finding], call: Call) -> str:
    """Describes the effects, as in "runs the tests; writes 2 files in the project"."""
    groups: defaultdict[object, list[Finding]] = defaultdict(list)
    for each in findings:
        groups[each.says or (each.kind, each.zone, each.guard)].append(each)
    # Effects that need a person come first and reads last, so that the mildest are cut off.
    ordered = sorted(
        groups.values(), key=lambda group: (not group[0].guard, group[0].kind == "read")
    )
    shown = ordered[:_MAX_PHRASES]
    phrases = [_shorten(group[0].says) or _describe_files(group, call) for group in shown]
    if left_out := len(ordered) - len(phrases):
        phrases.append(f"and {left_out} more")
    return "; ".join(phrases)


def _shorten(text: str) -> str:
    return shorten(visible(masked(text)), _PHRASE_CHARS)


def _describe_files(group: list[Finding], call: Call) -> str:
    first = group[0]
    verb = _VERBS[first.kind]
    names = list(dict.fromkeys(_display_path(each.target, call) for each in group))
    where = _GUARDED.get(first.guard or "") or _ZONES[first.zone or "outside"]
    if "" in names and not first.guard:  # The empty path is the project's root.
        return f"{verb} the project"
    if len(names) > 1 and not first.guard and first.zone != "outside":
        return f"{verb} {counted(len(names), 'file')} {where}"
    named = ", ".join(f"“{_shorten(each or '.')}”" for each in names[:_MAX_NAMED])
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return f"{verb} {named}{more}{',' if first.guard in _GUARDED else ''} {where}"


def _display_path(path: str, call: Call) -> str:
    if (inside := paths.in_project(path, call.workspace)) is not None:
        return inside
    in_home = paths.below(path, call.workspace.home)
    return path if in_home is None else f"~/{in_home}"
