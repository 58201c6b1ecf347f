"""Works out the effects of one simple command, such as `git -C api push origin main`.

A program is "listed" if a table in `knowledge/programs/` describes it. Each effect is a `Finding`,
which records the command prefixes that a rule could use to allow it. A prefix must include the word
that causes the effect: allowing `sed` does not allow the write in `sed -i`.
"""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from decide.domain import limits
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import WorkDir
from decide.domain.tool_calls.findings import (
    NO_POSITION,
    Finding,
    Invocation,
    Offer,
    Words,
    require_word_at,
)
from decide.domain.tool_calls.shell import (
    behaviours,
    handlers,
    options,
    outputs,
    programs,
    roles,
    unlisted,
)
from decide.domain.tool_calls.shell.options import Options, Value
from decide.domain.tool_calls.shell.quoting import Unreadable

Spelling = Sequence[Argument]
"""One way to write a command. `git -C . status` is also spelt `git status`."""

_PROGRAM_FOLDERS = re.compile(
    r"(?:/usr(?:/local(?:/go)?)?|/opt/homebrew|~/(?:go|\.cargo|\.bun|\.local))?/s?bin"
    r"|(?:\./)?(?:node_modules/\.bin|\.?venv/bin|vendor/bin)"
)
"""Where programs are usually installed, so that `/usr/bin/git` is judged as `git`."""
_SCRIPT = re.compile(r".*(?:/.*|\.(?:py|[cm]?[jt]sx?|sh|rb|php))", re.DOTALL)
"""A file rather than a task's name: `tools/gen` or `gen.js`."""


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    commands: list[Words] = field(default_factory=list)
    """The first words of the command and of each that it starts, in every spelling."""
    output: Argument | None = None
    """What it prints, or None if that cannot be predicted."""
    switches_branch: bool = False
    shell_code: list[tuple[str, WorkDir]] = field(default_factory=list)
    """The command lines that it gives to another shell, each with its working directory."""


def judge_command(arguments: Sequence[Argument], cwd: WorkDir, stdin: Argument | None) -> Outcome:
    numbered = [each._replace(position=number) for number, each in enumerate(arguments)]
    return _judge(numbered, cwd, stdin, depth=0)


def _judge(arguments: Spelling, cwd: WorkDir, stdin: Argument | None, depth: int) -> Outcome:
    """`depth` counts the wrappers around the command: 1 for `ls` in `timeout 5 ls`."""
    if depth > limits.NESTED_COMMANDS:
        raise Unreadable("it has too many commands")
    if name := _listed_name(arguments[0], cwd):
        command = _ListedCommand(options.parse(name, arguments), cwd, stdin, depth)
        outcome = command.judge()
        spellings = command.spellings
    else:
        outcome = Outcome(unlisted.judge_program(arguments, cwd, stdin))
        spellings = [arguments]
    starts = {_texts(start): start for start in map(_literal_start, spellings)}
    outcome.findings = [_with_invocations(each, starts) for each in outcome.findings]
    outcome.commands[:0] = starts
    return outcome


def _listed_name(program: Argument, cwd: WorkDir) -> str | None:
    """The name under which the program is listed, or None if it is not."""
    if not program.known or program.is_glob or " " in program.text:
        return None
    place, name = posixpath.split(program.text)
    if not _PROGRAM_FOLDERS.fullmatch(place.replace(f"{cwd.workspace.home}/", "~/", 1)):
        name = program.text
    return name if name in programs.known() else None


def _literal_start(spelling: Spelling) -> Spelling:
    """The words that a prefix can match: those before the first glob or unknown value."""
    first = spelling[: limits.PREFIX_WORDS]
    return list(takewhile(lambda each: each.known and not each.is_glob, first))


def _texts(arguments: Iterable[Argument]) -> Words:
    return tuple(each.text for each in arguments)


def _with_invocations(finding: Finding, starts: dict[Words, Spelling]) -> Finding:
    """Adds to the finding each spelling that has its required word, for prefixes to match."""
    invocations = []
    for words, start in starts.items():
        positions = [each.position for each in start]
        if finding.required_word_at is None:
            invocations.append(Invocation(words))
        elif finding.required_word_at != NO_POSITION and finding.required_word_at in positions:
            invocations.append(Invocation(words, positions.index(finding.required_word_at) + 1))
    return replace(finding, invocations=(*finding.invocations, *invocations))


class _ListedCommand:
    """Collects the effects of a command whose program is listed."""

    def __init__(self, parsed: Options, cwd: WorkDir, stdin: Argument | None, depth: int) -> None:
        self.parsed = parsed
        self.cwd = cwd
        self.stdin = stdin
        self.depth = depth
        self.outcome = Outcome()
        self.spellings: list[Spelling] = [
            parsed.arguments,
            [*parsed.name_words, *parsed.after_the_name],
        ]

    def add(self, findings: Iterable[Finding], required_word_at: int | None = None) -> None:
        self.outcome.findings += require_word_at(required_word_at, findings)

    def judge(self) -> Outcome:
        parsed = self.parsed
        if self._only_asks_for_help():
            self.add([behaviours.inspecting(f"{parsed.name} {parsed.arguments[-1].text}")])
            return self.outcome
        for value in parsed.values:
            if value.role == "folder":
                self.add(self.cwd.judge_entering(value.argument))
                self.cwd = self.cwd.entered(value.argument)
        if parsed.unlisted_subcommand:
            self._add_unlisted_subcommand()
        else:
            self._add_handlers_findings()
            self._add_operands_and_behaviour()
        self._add_flags()
        self.outcome.switches_branch |= parsed.program.switches_branch
        return self.outcome

    def _only_asks_for_help(self) -> bool:
        parsed = self.parsed
        rest = parsed.arguments[len(parsed.name_words) :]
        forwards_arguments = parsed.program.operands.startswith(("task", "passed"))
        passes_it_on = len(parsed.name_words) > 1 and forwards_arguments
        return len(rest) == 1 and rest[0].text in unlisted.HELP_FLAGS and not passes_it_on

    def _add_unlisted_subcommand(self) -> None:
        parsed = self.parsed
        treatment = parsed.program.other_verbs
        self.spellings.append([*parsed.name_words, *parsed.unlisted_subcommand])
        for finding in unlisted.judge_subcommand(
            parsed.name_words, parsed.unlisted_subcommand, self.cwd, self.stdin
        ):
            if finding.kind == "run" and treatment != "offered":
                offer: Offer = "exact" if treatment == "unknown" and finding.offer else None
                finding = replace(finding, kind="unknown", offer=offer, presets=())
            self.add([finding])

    def _add_handlers_findings(self) -> None:
        """Runs the program's special-case function from `handlers.py`, if it has one."""
        if name := self.parsed.program.handler:
            for finding in handlers.BY_NAME[name](self.parsed, self.cwd, self.stdin):
                self.add(
                    [finding], NO_POSITION if finding.kind == "unknown" else self.parsed.variant_at
                )

    def _add_operands_and_behaviour(self) -> None:
        parsed = self.parsed
        program = parsed.program
        earlier_count = len(self.outcome.findings)
        self._add_operands(parsed.operands_or_default())
        kinds = {each.kind for each in self.outcome.findings[earlier_count:]}
        # `make test` and `uv run pytest` are judged by what they run.
        if not (kinds & {"run", "publish"} and program.does in ("build", "run")):
            written = " ".join(_texts(parsed.arguments))
            is_opaque = program.does in ("unknown", "control")
            # Any flag may change what an opaque program does, so a prefix must include them all.
            cause_at = max(parsed.flags.values(), default=None) if is_opaque else parsed.variant_at
            self.add(behaviours.judge_behaviour(parsed.name, program, written, self.cwd), cause_at)
            if is_opaque:
                self._add_destructive_words()
        if not parsed.unknown and self.outcome.output is None:
            self.outcome.output = outputs.predict_output(parsed, self.cwd, self.stdin)

    def _add_destructive_words(self) -> None:
        self.add(roles.destructive_code(unlisted.join_without_prose(self.parsed.arguments)))
        if self.stdin:
            self.add(roles.destructive_code(self.stdin.text))

    def _add_operands(self, operands: Sequence[Value]) -> None:
        parsed = self.parsed
        arguments = [each.argument for each in operands]
        for number, value in enumerate(operands):
            if value.role in ("command", "script", "args", "passed"):
                self._add_forwarded_operands(value.role, arguments[number:])
                return
            if value.role == "task":
                self.spellings.append([*parsed.name_words, *arguments[number:]])
                self.add(unlisted.judge_task(parsed.name, value.argument, self.cwd))
                continue
            if value.role == "shell-code":
                self.outcome.shell_code.append((value.argument.text, self.cwd))
            for finding in roles.judge_value(value, self.cwd):
                is_unexpected = finding.kind == "unknown" and not value.role.endswith("code")
                self.add([finding], value.argument.position if is_unexpected else parsed.variant_at)

    def _add_forwarded_operands(self, role: str, arguments: list[Argument]) -> None:
        """Adds the effects of the operands that belong to another command, a script or a task."""
        parsed = self.parsed
        if role in ("args", "passed"):
            runs = (each for each in self.outcome.findings if each.kind == "run")
            is_a_build = parsed.program.does == "build" and all(each.presets for each in runs)
            self.add(unlisted.judge_arguments(arguments, self.cwd, is_a_build=is_a_build))
            return
        name = _listed_name(arguments[0], self.cwd)
        listed = programs.known()[name] if name else None
        # A runner in `node.toml` knows the programs in `node_tools.toml`, and so on.
        is_a_tool = listed is not None and listed.file == f"{parsed.program.file}_tools"
        if listed and parsed.program.unlisted == "install":  # As in `npx vercel`.
            is_a_tool |= listed.does in ("unknown", "control")
        if role == "command" and (is_a_tool or not parsed.program.unlisted):
            self.outcome.output = self._add_nested(arguments)
            return
        self.spellings.append([*parsed.name_words, *arguments])
        if parsed.program.unlisted == "install":
            self.add(unlisted.judge_package(_texts(parsed.name_words), arguments, self.cwd))
        elif parsed.program.unlisted == "task" and not _SCRIPT.fullmatch(arguments[0].text):
            self.add(unlisted.judge_task(parsed.name, arguments[0], self.cwd))
            self._add_forwarded_operands("args", arguments[1:])
        else:
            self.add(unlisted.judge_script(_texts(parsed.name_words), arguments, self.cwd))

    def _add_nested(self, arguments: list[Argument], flag_at: int | None = None) -> Argument | None:
        """Adds the effects of a command that this one starts, and returns that command's output."""
        inner = _judge(arguments, self.cwd, self.stdin, self.depth + 1)
        self.add(inner.findings, flag_at)
        self.outcome.commands += inner.commands
        self.outcome.shell_code += inner.shell_code
        self.outcome.switches_branch |= inner.switches_branch
        return inner.output

    def _add_flags(self) -> None:
        parsed = self.parsed
        nested_commands: dict[int, list[Argument]] = {}
        for value in parsed.values:
            if value.role == "command":
                nested_commands.setdefault(value.flag_at, []).append(value.argument)
            elif value.role == "task":
                findings = unlisted.judge_task(parsed.name, value.argument, self.cwd)
                self.add(each for each in findings if each.guard or each.offer is None)
            elif value.role != "folder":
                for finding in roles.judge_value(value, self.cwd):
                    cause_by_kind = {"unknown": value.argument.position, "write": value.flag_at}
                    self.add([finding], cause_by_kind.get(finding.kind))
        for flag_at, arguments in nested_commands.items():
            self._add_nested(arguments, flag_at)
        for argument in dict.fromkeys(parsed.unknown):
            self.add(roles.not_understood(parsed.name, argument, self.cwd), argument.position)
