"""Judges a call in a made-up checkout, with no service."""

from decide.domain.tool_calls import offers
from decide.domain.tool_calls.calls import Call
from decide.domain.tool_calls.paths import Workspace
from decide.domain.tool_calls.rules import Rule

HOME, ROOT = "/home/dev", "/home/dev/shop"


def call(tool, args, **place):
    where = {"folder": None, "root": ROOT, "home": HOME, "branch": "topic"} | place
    return Call(tool, args, "shop", "example.com/dev/shop", Workspace.of(**where))


def command(line, **place):
    return call("Bash", {"command": line}, **place)


def effects(call):
    """Its effects that need a rule, as `kind target`, with paths from the project's root."""
    found = (each for each in call.analysis.findings if each.needs_a_rule)
    return [
        f"{each.kind} {each.target}".replace(f"{ROOT}/", "").replace(ROOT, ".") for each in found
    ]


def offered(call):
    return offers.for_effects(call, [e for e in call.analysis.findings if e.needs_a_rule], ())


def needs(call):
    """What it takes to allow it, in the words of the examples in `knowledge/programs`."""
    if call.analysis.danger:
        return "destructive"
    if guards := {each.guard for each in call.analysis.findings if each.guard}:
        return " ".join(sorted(guards))
    return " ".join(sorted(set(map(_kind, offered(call))))) or "no offer"


def _kind(scope):
    kinds = {"folder": scope.path, "prefix": scope.prefix, "domain": scope.domain}
    kinds |= {"tool": scope.any_args, "exact": scope.args is not None, scope.preset: True}
    return next(kind for kind, value in kinds.items() if value)


PLACE = {
    "root": ROOT,
    "home": HOME,
    "branch": "topic",
    "repository": "git@example.com:dev/shop.git",
}


def made_rules(world, decision):
    return [world.records[Rule, each] for each in decision.made_rules]
