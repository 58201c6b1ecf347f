"""Builds the effects that a program has by itself, apart from those of its arguments.

In a `Finding`, `presets` are the built-in rules that allow it, `offer` is the rule to suggest
otherwise (None for no rule), and `guard` is a reason why it always needs a person.
"""

from dataclasses import replace

from decide.domain.tool_calls import network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import WorkDir
from decide.domain.tool_calls.findings import NO_POSITION, Finding, Offer
from decide.domain.tool_calls.shell.programs import Program


def inspecting(name: str, says: str = "") -> Finding:
    return Finding("read", name, says or f"runs “{name}”, which only looks", presets=("read",))


def installing(name: str) -> Finding:
    return Finding("run", name, f"may install a new package (“{name}”)", guard="package")


def destroying(written: str, danger: str, says: str = "") -> Finding:
    """A destructive effect. `danger` names its category, such as "force-push"."""
    says = says or f"runs “{written}”"
    return Finding("delete", written, says, guard="destructive", danger=danger)


def judge_behaviour(name: str, program: Program, written: str, cwd: WorkDir) -> list[Finding]:
    """The effects of `program.does`. `name` is like `git add`; `written` is the whole command."""
    says = program.says or f"runs “{name}”"
    match program.does:
        case "nothing":
            return []
        case "inspect":
            return [inspecting(name, program.says)]
        case "look":
            return cwd.effects("search", Argument("."))
        case "fetch":
            return [network.fetching(program.host)]
        case "build":
            finding = Finding("run", name, says, presets=("build",))
        case "run":
            finding = Finding("run", name, says, offer=tuple(name.split()))
        case "share":
            finding = Finding("publish", name, says, presets=("publish",), offer=None)
        case "publish":
            finding = Finding("publish", name, says, offer=None)
        case "control":
            finding = Finding("run", name, says, offer=None)
        case "configure":
            return cwd.effects("write", Argument(".git/config"))
        case "reveal":
            says = program.says or f"may show secrets (“{name}”)"
            return [Finding("read", name, says, guard="secret")]
        case "install":
            return [installing(name)]
        case "destroy":
            return [destroying(written, program.danger, program.says)]
        case "unknown":
            finding = Finding("unknown", written, says)
    return [restrict_outside_project(finding, cwd)]


def restrict_outside_project(finding: Finding, cwd: WorkDir) -> Finding:
    """Restricts the effect of a program that runs anywhere but in the project.

    Outside the project, it always needs a person. In a temporary or unknown directory, no preset or
    prefix allows it.
    """
    if finding.guard:
        return finding
    zone = paths.zone(cwd.path, cwd.workspace) if cwd.path else None
    if zone in ("project", "build output"):
        return finding
    says = f"{finding.says} in “{cwd.path}”" if cwd.path else f"{finding.says} in another folder"
    if zone == "outside":
        return replace(finding, says=says, guard="outside")
    offer: Offer = "exact" if finding.offer else None
    return replace(
        finding, says=says, presets=(), offer=offer, invocations=(), required_word_at=NO_POSITION
    )
