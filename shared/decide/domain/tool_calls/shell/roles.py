"""The effects of one operand or flag value, by its role in the program's table.

The role says what the value means: in `sort -o b a`, `b` has the role `write` and `a` has `read`.
`knowledge/programs/README.md` lists the roles.
"""

import re
from dataclasses import replace

from decide.domain.tool_calls import danger, network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import WorkDir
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
"""A trusted entry of `PATH`, such as `/usr/local/bin`, `~/.cargo/bin` or `.venv/bin`."""
_PATH_IN_CODE = re.compile(r"""(?<=[\s'"`])(?:\.|~/|\$HOME/|/)[\w./-]{2,200}""")
"""A path after a blank or a quote, such as `.env` in `open(".env")`."""


def judge_value(value: Value, cwd: WorkDir) -> list[Finding]:
    argument = value.argument
    text = argument.text
    match value.role:
        case "list" | "search" | "read" if text == "-":
            return []
        case "list" | "search" | "read" | "write" | "delete":
            return cwd.effects(value.role, argument)
        case "source":
            return judge_source_path(argument, cwd)
        case "staged":
            return judge_source_path(argument, cwd, may_change_it=False)
        case "shell-code":
            return [Finding("unknown", text, "runs inline code")]
        case "tool-folders" if _are_installed_tools(text, cwd):
            return [
                Finding("run", f"{value.flag}={text}", f"sets “{value.flag}”", presets=("build",))
            ]
        case "anything":
            return []
        case "text" | "pattern" | "pair":
            return _judge_text(value, cwd)
        case "glob":
            return secrets_in(argument._replace(is_glob=True), cwd) or _judge_text(value, cwd)
        case "revision":
            return _judge_revision(value, cwd)
        case "upload" if match := re.search(r"[@<]([^;]+)", text):
            return secrets_in(argument._replace(text=match[1]), cwd)
        case "upload":
            return []
        case "url" if argument.known:
            return [network.fetching(text)]
        case "variable" if argument.known:
            return [judge_variable_read(text)]
        case "package" if _THIS_PROJECT.fullmatch(text):
            return judge_source_path(Argument(text.partition("[")[0]), cwd)
        case "package":
            return [behaviours.installing(text)]
        case "code":
            inline = Finding("unknown", text, "runs inline code")
            return [inline, *destructive_code(text), *secrets_in_code(text, cwd)]
        case role if role in IS_HARMLESS and _is_harmless(role, argument):
            return secrets_in(argument, cwd) if argument.is_glob else []
    return [*not_understood(value.flag, argument, cwd), *destructive_code(text)]


def _are_installed_tools(folders: str, cwd: WorkDir) -> bool:
    """Whether each folder of a list like `PATH` is one where tools are installed."""
    workspace = cwd.workspace
    shortened = folders.replace(f"{workspace.home}/.", "~/.").replace(f"{workspace.root}/", "./")
    shortened = shortened.replace(f"{workspace.home}/go", "~/.go")
    return ".." not in folders and all(map(_TOOL_FOLDER.fullmatch, shortened.split(":")))


def _is_harmless(role: str, argument: Argument) -> bool:
    return (argument.known or argument.text == "$!") and bool(IS_HARMLESS[role](argument.text))


def not_understood(owner: str, argument: Argument, cwd: WorkDir) -> list[Finding]:
    """An unknown effect, plus any secret that it names. `owner` is its program or flag."""
    written = f"{owner} {argument.text}".strip()
    says = f"has “{written}”, which is not understood"
    value = argument._replace(text=argument.text.rpartition("=")[2].lstrip("@"))
    return [Finding("unknown", written, says), *secrets_in(value, cwd)]


def destructive_code(text: str) -> list[Finding]:
    """A destructive effect if the text contains a command like `rm -rf`."""
    danger_named = danger.named_in(text)
    return (
        [behaviours.destroying(text, danger_named, f"has code with {danger_named}")]
        if danger_named
        else []
    )


def secrets_in(argument: Argument, cwd: WorkDir) -> list[Finding]:
    """The read of a secret, if the argument names one when it is taken for a path."""
    path = cwd.resolve(argument._replace(known=True))
    if path is None or "\n" in path:
        return []
    if not paths.is_secret(path, cwd.workspace, is_glob=argument.is_glob):
        return []
    return [Finding("read", path, zone=paths.zone(path, cwd.workspace), guard="secret")]


def secrets_in_code(code: str, cwd: WorkDir) -> list[Finding]:
    """The read of the first secret whose path appears literally in the code."""
    home = cwd.workspace.home
    names = dict.fromkeys(_PATH_IN_CODE.findall(code))
    secrets = (secrets_in(Argument(re.sub(r"^~|^\$HOME", lambda _: home, e)), cwd) for e in names)
    return next(filter(None, secrets), [])


def judge_variable_read(name: str) -> Finding:
    """Reading an environment variable, which needs a person if its name suggests a secret."""
    if danger.has_a_word(name, "secret_variables") or re.search(
        r"(?i)token|secret|passw|key", name
    ):
        return Finding("read", f"${name}", f"reads the variable “{name}”", guard="secret")
    return Finding("read", f"${name}", f"reads the variable “{name}”", presets=("read",))


def judge_source_path(
    argument: Argument, cwd: WorkDir, *, may_change_it: bool = True
) -> list[Finding]:
    """The effects of a path that a build tool may run or rewrite: harmless only in the project."""
    if "://" in argument.text:
        return not_understood("", argument, cwd)
    findings = []
    for each in cwd.effects("search", argument._replace(text=argument.text.partition("::")[0])):
        if each.guard or each.kind == "unknown":
            findings.append(each)
        elif may_change_it and _is_a_protected_file(each.target, argument, cwd):
            says = f"may change “{argument.text}”, a protected file"
            findings.append(Finding("unknown", each.target, says))
        elif each.zone in ("project", "build output"):
            findings.append(replace(each, needs_a_rule=False))
        else:
            says = f"may run or change “{each.target}”, outside the project"
            findings.append(Finding("unknown", each.target, says))
    return findings


def _is_a_protected_file(path: str, argument: Argument, cwd: WorkDir) -> bool:
    """The whole project does not count, or `ruff check .` would always need a person."""
    inside = paths.in_project(paths.before_any_wildcard(path), cwd.workspace)
    is_glob = argument.is_glob and "**" not in path
    return bool(inside) and paths.is_protected(path, cwd.workspace, is_glob=is_glob)


def _judge_text(value: Value, cwd: WorkDir) -> list[Finding]:
    """Plain text has no effect, unless the shell could expand it into a flag or more operands."""
    argument = value.argument
    may_be_a_flag = not (value.flag or argument.known) and argument.text.startswith(("$", "`"))
    if argument.may_split or may_be_a_flag:
        return not_understood(value.flag, argument, cwd)
    if not argument.is_glob:
        return []
    # A glob's further matches become operands, as in `grep * a`, so they may be read.
    return [each for each in cwd.effects("search", argument) if not each.presets]


def _judge_revision(value: Value, cwd: WorkDir) -> list[Finding]:
    """A commit, a path in the repository, or both, as in `main:src/app.py`."""
    argument = value.argument
    if not argument.known:
        return not_understood("git", argument, cwd)
    if argument.text.startswith((":!", ":^", ":(exclude")):
        return []
    path = argument._replace(text=re.sub(r"^:\(\w+\)|.*:", "", argument.text), is_glob=True)
    if re.match(r"/|\.\.(?:/|$)", path.text):  # `git diff` compares any two files.
        return cwd.effects("search", path)
    is_a_branch = "." not in path.text  # Such as `fix/token`.
    return [] if is_a_branch and ":" not in argument.text else secrets_in(path, cwd)
