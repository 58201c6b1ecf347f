"""What a program does by itself, apart from what its arguments name."""

from dataclasses import replace

from decide.domain.tool_calls import network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import NO_WORD, Finding, Offer
from decide.domain.tool_calls.shell.programs import Program


def inspecting(name: str, says: str = "") -> Finding:
    return Finding("read", name, says or f"runs “{name}”, which only looks", presets=("read",))


def installing(name: str) -> Finding:
    return Finding("run", name, f"may install a new package (“{name}”)", guard="package")


def destroying(written: str, danger: str, says: str = "") -> Finding:
    says = says or f"runs “{written}”"
    return Finding("delete", written, says, guard="destructive", danger=danger)


def of(name: str, program: Program, written: str, folder: Folder) -> list[Finding]:
    """`name` is the program with its verbs, and `written` the whole command."""
    says = program.says or f"runs “{name}”"
    match program.does:
        case "nothing":
            return []
        case "inspect":
            return [inspecting(name, program.says)]
        case "look":
            return folder.effects("search", Argument("."))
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
            return folder.effects("write", Argument(".git/config"))
        case "reveal":
            says = program.says or f"may show secrets (“{name}”)"
            return [Finding("read", name, says, guard="secret")]
        case "install":
            return [installing(name)]
        case "destroy":
            return [destroying(written, program.danger, program.says)]
        case "unknown":
            finding = Finding("unknown", written, says)
    return [in_folder(finding, folder)]


def in_folder(finding: Finding, folder: Folder) -> Finding:
    """Running a program in another folder is not what a rule for the project means."""
    if finding.guard:
        return finding
    zone = paths.zone(folder.path, folder.workspace) if folder.path else None
    if zone in ("project", "build output"):
        return finding
    says = (
        f"{finding.says} in “{folder.path}”" if folder.path else f"{finding.says} in another folder"
    )
    if zone == "outside":
        return replace(finding, says=says, guard="outside")
    offer: Offer = "exact" if finding.offer else None
    return replace(finding, says=says, presets=(), offer=offer, invocations=(), hinges_on=NO_WORD)
