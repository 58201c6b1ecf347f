"""Works out what a tool call reads, writes, deletes, runs, fetches and publishes.

`analyse` is the entry point. Each effect is a `Finding`, whose `presets` are the built-in rules
that allow it, `offer` the rule to suggest otherwise, and `guard` why it always needs a person.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from decide.domain import limits
from decide.domain.tool_calls import agent_tools, danger, knowledge, network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import Access, WorkDir
from decide.domain.tool_calls.findings import Finding, Invocation, Offer, Words
from decide.domain.tool_calls.paths import Workspace
from decide.domain.tool_calls.shell import behaviours, roles
from decide.domain.tool_calls.shell.lines import LineWalker
from decide.domain.tool_calls.shell.quoting import Unreadable

Args = Mapping[str, Any]

_KNOWN_SHELL_ARGUMENTS = frozenset(
    ("command", "description", "justification", "timeout", "timeout_ms", "run_in_background")
) | {"cwd", "workdir"}
"""The arguments of a shell that are understood. Another, such as `env`, could change what runs."""
_PATCHED_FILE = re.compile(r"^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)", re.M)
"""A header in an `apply_patch` patch, like `*** Update File: a.py`."""
_SQL = re.compile(r"(?i)\s*(?:select|with|insert|update|delete|create|alter|drop|grant)\s")


class Analysis(NamedTuple):
    findings: tuple[Finding, ...]
    """The effects. `analyse` ensures that at least one of them needs a rule."""
    commands: tuple[Words, ...] = ()
    """The first words of every command that it runs, at any depth."""

    @property
    def danger(self) -> str | None:
        """What makes the call destructive, if anything does."""
        return next((each.danger for each in self.findings if each.danger), None)


def analyse(tool: str, args: Args, workspace: Workspace) -> Analysis:
    """What a call would do. It reads only the call's text, and never raises."""
    cwd = WorkDir(workspace.folder, workspace)
    command = command_in(tool, args)
    if command is not None:
        analysis = _analyse_shell_call(tool, command, args, cwd)
    else:
        analysis = Analysis(tuple(_judge_other_tool(tool, args, cwd)))
    findings = tuple(dict.fromkeys(analysis.findings))
    if len(findings) > limits.EFFECTS:
        worst = [each for each in findings if each.danger][:1]
        findings = (_unreadable(tool, "it has too many effects"), *worst)
    if not any(each.needs_a_rule for each in findings):
        findings += (Finding("unknown", tool, "is not understood"),)
    return analysis._replace(findings=findings)


def command_in(tool: str, args: Args) -> str | None:
    """The call's `command` or `cmd` argument as a shell line, or None if it runs no command."""
    if tool in agent_tools.KNOWN and tool not in agent_tools.SHELLS:
        return None
    command = args.get("command", args.get("cmd"))
    if isinstance(command, list) and all(isinstance(each, str) for each in command):
        return shlex.join(command)
    return command if isinstance(command, str) else None


def _unreadable(target: str, why: str) -> Finding:
    return Finding("unknown", target, f"cannot be judged, since {why}", guard="unreadable")


def _analyse_shell_call(tool: str, command: str, args: Args, cwd: WorkDir) -> Analysis:
    findings: list[Finding] = []
    for name, value in args.items():
        if name in ("cwd", "workdir") and value:
            place = Argument(value) if isinstance(value, str) else Argument(name, known=False)
            findings += cwd.judge_entering(place)
            cwd = cwd.entered(place)
        elif name == "cmd" and "command" not in args:
            continue
        elif name not in _KNOWN_SHELL_ARGUMENTS and value not in (None, False, "use_default"):
            findings.append(_judge_unexpected_argument(name))
    analysis = _analyse_line(command, cwd)
    findings += analysis.findings
    if tool not in agent_tools.SHELLS:
        findings = list(map(_restrict_for_unknown_shell, findings))
    return analysis._replace(findings=tuple(findings))


def _restrict_for_unknown_shell(finding: Finding) -> Finding:
    """Drops an effect's presets, since an unknown tool may run its command on another machine."""
    offer: Offer = finding.offer if isinstance(finding.offer, tuple | None) else "exact"
    guard = None if finding.guard == "unreadable" else finding.guard
    return replace(finding, presets=(), offer=offer, guard=guard)


def _judge_unexpected_argument(name: str) -> Finding:
    if re.search(r"(?i)sandbox|escalat|permissions", name):
        return Finding("run", name, "leaves its sandbox", guard="sandbox")
    return Finding("unknown", name, f"has the argument “{name}”, which is not understood")


@lru_cache(maxsize=256)
def _analyse_line(command: str, cwd: WorkDir) -> Analysis:
    walker = LineWalker(cwd.workspace)
    try:
        walker.walk(command, cwd.path)
    except Unreadable as why:
        walker.findings = [each for each in walker.findings if each.guard]
        walker.findings += [_unreadable(command, str(why)), *roles.destructive_code(command)]
    if danger.runs_a_download(walker.commands):
        walker.findings.append(
            behaviours.destroying(command, "running a download", "runs a download")
        )
    if walker.commands and not any(each.needs_a_rule for each in walker.findings):
        walker.findings += map(_harmless_command, dict.fromkeys(walker.commands))
    return Analysis(tuple(walker.findings), tuple(dict.fromkeys(walker.commands)))


def _harmless_command(words: Words) -> Finding:
    """Even `echo` needs a rule, since only a person or their rule approves a call."""
    invocations = (Invocation(words),)
    return Finding(
        "run", words[0], f"runs “{words[0]}”", presets=("read",), invocations=invocations
    )


def _judge_other_tool(tool: str, args: Args, cwd: WorkDir) -> Iterator[Finding]:
    if tool == agent_tools.PLAN:
        yield Finding("unknown", "a plan", "starts on a plan", guard="plan")
    elif tool == agent_tools.PATCH:
        yield from _judge_patch(args, cwd)
    elif tool in agent_tools.EDITORS:
        named = [args[name] for name in ("file_path", "notebook_path") if name in args]
        for path in named or [None]:
            yield from _judge_file("write", path, cwd)
    elif tool == "Read":
        yield from _judge_file("read", args.get("file_path"), cwd)
    elif tool in agent_tools.READERS:
        yield from _judge_search(tool, args, cwd)
    elif tool == "WebFetch" and isinstance(args.get("url"), str):
        yield network.fetching(args["url"])
    elif tool == "WebSearch":
        yield Finding("network", "web search", "searches the web", offer="tool")
    else:
        yield from _judge_unknown_tool(tool, args, cwd)


def _path_argument(text: str, cwd: WorkDir, *, is_glob: bool = False) -> Argument:
    """A path as a tool is given it. Tools expand `~`, and some trim blanks."""
    is_plain = text == text.strip() and bool(text) and not re.match(r"~[^/]", text)
    path = paths.with_home(text, cwd.workspace)
    return Argument(path, known=is_plain and "\0" not in text, is_glob=is_glob)


def _judge_file(access: Access, given: object, cwd: WorkDir) -> list[Finding]:
    path = _path_argument(given if isinstance(given, str) else "", cwd)
    if cwd.resolve(path) is None:
        return [_unreadable(path.text, "its path is not a plain one")]
    return cwd.effects(access, path)


def _judge_search(tool: str, args: Args, cwd: WorkDir) -> Iterator[Finding]:
    start = _path_argument(str(args.get("path") or "."), cwd)
    access: Access = "search" if tool == "Grep" else "list"
    yield from cwd.effects(access, start)
    if glob := args.get("glob" if tool == "Grep" else "pattern"):
        yield from cwd.entered(start).effects(access, _path_argument(str(glob), cwd, is_glob=True))


def _judge_patch(args: Args, cwd: WorkDir) -> Iterator[Finding]:
    patch = args.get("command")
    changes = _PATCHED_FILE.findall(patch) if isinstance(patch, str) else []
    if not changes or args.keys() - _KNOWN_SHELL_ARGUMENTS or {"cwd", "workdir"} & args.keys():
        yield _unreadable(agent_tools.PATCH, "it is not a plain patch")
    added = {name.strip() for action, name in changes if action == "Add File"}
    for action, name in changes[: limits.EFFECTS + 1]:
        is_deleted = action == "Delete File" and name.strip() not in added
        yield from _judge_file("delete" if is_deleted else "write", name.strip(), cwd)
    if len(changes) > limits.EFFECTS:
        yield _unreadable(agent_tools.PATCH, "it has too many effects")


def _judge_unknown_tool(tool: str, args: Args, cwd: WorkDir) -> Iterator[Finding]:
    """Suggests allowing all calls of an MCP tool that seems harmless, or else only this call."""
    name = tool.rpartition("__")[2]
    is_mcp = tool.startswith("mcp__")
    # A rule made for a query that reads would also allow one that writes.
    takes_commands = any(isinstance(each, str) and _SQL.match(each) for each in args.values())
    takes_commands |= "sql" in args or danger.has_a_word(tool, "runs_anything")
    is_mild = not (danger.intent(name) or takes_commands)
    takes_code = not args.keys().isdisjoint(knowledge.words("words", "code_arguments"))
    says = f"has “{tool}” run code" if takes_code else f"calls “{tool}”"
    yield Finding("run", tool, says, offer="tool" if is_mcp and is_mild else "exact")
    if is_mcp:
        yield from (each for each in _guess_argument_effects(name, args, cwd) if each.guard)


def _guess_argument_effects(name: str, args: Args, cwd: WorkDir) -> Iterator[Finding]:
    """What an unknown tool would probably do with the code, address and paths that it gets."""
    for key in knowledge.words("words", "code_arguments"):
        yield from roles.secrets_in_code(str(args.get(key, "")), cwd)
    url = str(args.get("url", ""))
    if url.startswith("file://"):
        yield from cwd.effects("read", Argument(url.removeprefix("file://")))
    elif url:
        yield network.fetching(url)
    access: Access = "write" if danger.has_a_word(name, "changes_files") else "read"
    for key in knowledge.words("words", "path_arguments"):
        given = args.get(key)
        for text in given[: limits.EFFECTS + 1] if isinstance(given, list) else [given]:
            if isinstance(text, str):
                yield from cwd.effects(access, _path_argument(text, cwd))
        if isinstance(given, list) and len(given) > limits.EFFECTS:
            yield _unreadable(key, "it has too many effects")
