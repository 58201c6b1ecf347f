"""The effects of one operand, or of one flag's value, by the role that its program gives it."""

import re
from dataclasses import replace

from decide.domain.tool_calls import danger, network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.shell import behaviours
from decide.domain.tool_calls.shell.options import Value
from decide.domain.tool_calls.shell.value_patterns import IS_HARMLESS

_THIS_PROJECT = re.compile(r"\.(?:/[\w/-]*)?(?:\[[\w, -]+\])?")
"""What `pip install` takes for a folder: `.`, or `./api[dev]`."""
_TOOL_FOLDER = re.compile(
    r"\$PATH|(?:/usr|/opt|/bin|/sbin|/Applications|/Library|~/\.)[\w./@+-]*"
    r"|(?:\./)?(?:node_modules/\.bin|\.?venv/bin)"
)
_PATH_IN_CODE = re.compile(r"""(?<=[\s'"`])(?:\.|~/|\$HOME/|/)[\w./-]{2,200}""")


def effects(value: Value, folder: Folder) -> list[Finding]:
    argument = value.argument
    text = argument.text
    match value.role:
        case "list" | "search" | "read" if text == "-":
            return []
        case "list" | "search" | "read" | "write" | "delete":
            return folder.effects(value.role, argument)
        case "source":
            return source(argument, folder)
        case "staged":
            return source(argument, folder, may_change_it=False)
        case "shell-code":
            return [Finding("unknown", text, "runs inline code")]
        case "tool-folders" if _are_installed_tools(text, folder):
            return [
                Finding("run", f"{value.flag}={text}", f"sets “{value.flag}”", presets=("build",))
            ]
        case "anything":
            return []
        case "text" | "pattern" | "pair":
            return _of_text(value, folder)
        case "glob":
            return secrets_in(argument._replace(is_glob=True), folder) or _of_text(value, folder)
        case "revision":
            return _of_a_revision(value, folder)
        case "upload" if match := re.search(r"[@<]([^;]+)", text):
            return secrets_in(argument._replace(text=match[1]), folder)
        case "upload":
            return []
        case "url" if argument.known:
            return [network.fetching(text)]
        case "variable" if argument.known:
            return [variable(text)]
        case "package" if _THIS_PROJECT.fullmatch(text):
            return source(Argument(text.partition("[")[0]), folder)
        case "package":
            return [behaviours.installing(text)]
        case "code":
            inline = Finding("unknown", text, "runs inline code")
            return [inline, *destructive_code(text), *secrets_in_code(text, folder)]
        case role if role in IS_HARMLESS and _is_harmless(role, argument):
            return secrets_in(argument, folder) if argument.is_glob else []
    return [*not_understood(value.flag, argument, folder), *destructive_code(text)]


def _are_installed_tools(folders: str, folder: Folder) -> bool:
    """Whether each folder of a list like `PATH` is one where tools are installed."""
    workspace = folder.workspace
    shortened = folders.replace(f"{workspace.home}/.", "~/.").replace(f"{workspace.root}/", "./")
    shortened = shortened.replace(f"{workspace.home}/go", "~/.go")
    return ".." not in folders and all(map(_TOOL_FOLDER.fullmatch, shortened.split(":")))


def _is_harmless(role: str, argument: Argument) -> bool:
    return (argument.known or argument.text == "$!") and bool(IS_HARMLESS[role](argument.text))


def not_understood(owner: str, argument: Argument, folder: Folder) -> list[Finding]:
    """`owner` is the program or the flag that is given this argument."""
    written = f"{owner} {argument.text}".strip()
    says = f"has “{written}”, which is not understood"
    value = argument._replace(text=argument.text.rpartition("=")[2].lstrip("@"))
    return [Finding("unknown", written, says), *secrets_in(value, folder)]


def destructive_code(text: str) -> list[Finding]:
    danger_named = danger.named_in(text)
    return (
        [behaviours.destroying(text, danger_named, f"has code with {danger_named}")]
        if danger_named
        else []
    )


def secrets_in(argument: Argument, folder: Folder) -> list[Finding]:
    """The read of a secret, if the argument names one when it is taken for a path."""
    path = folder.resolve(argument._replace(known=True))
    if path is None or "\n" in path:
        return []
    if not paths.is_secret(path, folder.workspace, is_glob=argument.is_glob):
        return []
    return [Finding("read", path, zone=paths.zone(path, folder.workspace), guard="secret")]


def secrets_in_code(code: str, folder: Folder) -> list[Finding]:
    """The secrets that code names outright. It could reach others in ways that no text shows."""
    home = folder.workspace.home
    names = dict.fromkeys(_PATH_IN_CODE.findall(code))
    secrets = (
        secrets_in(Argument(re.sub(r"^~|^\$HOME", lambda _: home, e)), folder) for e in names
    )
    return next(filter(None, secrets), [])


def variable(name: str) -> Finding:
    """Reading a variable of the environment."""
    if danger.has_a_word(name, "secret_variables") or re.search(
        r"(?i)token|secret|passw|key", name
    ):
        return Finding("read", f"${name}", f"reads the variable “{name}”", guard="secret")
    return Finding("read", f"${name}", f"reads the variable “{name}”", presets=("read",))


def source(argument: Argument, folder: Folder, *, may_change_it: bool = True) -> list[Finding]:
    """A path that a build tool works on, and so may run or rewrite. It has to be the project's."""
    if "://" in argument.text:
        return not_understood("", argument, folder)
    findings = []
    for each in folder.effects("search", argument._replace(text=argument.text.partition("::")[0])):
        if each.guard or each.kind == "unknown":
            findings.append(each)
        elif may_change_it and _is_a_protected_file(each.target, argument, folder):
            says = f"may change “{argument.text}”, a protected file"
            findings.append(Finding("unknown", each.target, says))
        elif each.zone in ("project", "build output"):
            findings.append(replace(each, needs_a_rule=False))
        else:
            says = f"may run or change “{each.target}”, outside the project"
            findings.append(Finding("unknown", each.target, says))
    return findings


def _is_a_protected_file(path: str, argument: Argument, folder: Folder) -> bool:
    """The whole project does not count, or `ruff check .` would always need a person."""
    inside = paths.in_project(paths.before_any_wildcard(path), folder.workspace)
    is_glob = argument.is_glob and "**" not in path
    return bool(inside) and paths.is_protected(path, folder.workspace, is_glob=is_glob)


def _of_text(value: Value, folder: Folder) -> list[Finding]:
    argument = value.argument
    may_be_a_flag = not (value.flag or argument.known) and argument.text.startswith(("$", "`"))
    if argument.may_split or may_be_a_flag:
        return not_understood(value.flag, argument, folder)
    if not argument.is_glob:
        return []
    # Its second match would be the next operand.
    return [each for each in folder.effects("search", argument) if not each.presets]


def _of_a_revision(value: Value, folder: Folder) -> list[Finding]:
    """A commit, a path in the repository, or both, as in `main:src/app.py`."""
    argument = value.argument
    if not argument.known:
        return not_understood("git", argument, folder)
    if argument.text.startswith((":!", ":^", ":(exclude")):
        return []
    path = argument._replace(text=re.sub(r"^:\(\w+\)|.*:", "", argument.text), is_glob=True)
    if re.match(r"/|\.\.(?:/|$)", path.text):  # `git diff` compares any two files.
        return folder.effects("search", path)
    is_a_branch = "." not in path.text  # Such as `fix/token`.
    return [] if is_a_branch and ":" not in argument.text else secrets_in(path, folder)
