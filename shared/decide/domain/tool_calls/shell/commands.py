"""The effects of one command, from what is known of its program."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from decide.domain import limits
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import NO_WORD, Finding, Invocation, Offer, Words, hinging_on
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
"""A program in one of these is taken for the program of that name."""
_SCRIPT = re.compile(r".*(?:/.*|\.(?:py|[cm]?[jt]sx?|sh|rb|php))", re.DOTALL)


@dataclass
class Outcome:
    findings: list[Finding] = field(default_factory=list)
    commands: list[Words] = field(default_factory=list)
    """The first words of the command and of each that it starts, in every spelling."""
    output: Argument | None = None
    """What it prints, if that can be told."""
    switches_branch: bool = False
    shell_code: list[tuple[str, Folder]] = field(default_factory=list)
    """The command lines that it gives to another shell, and where."""


def effects_of(arguments: Sequence[Argument], folder: Folder, stdin: Argument | None) -> Outcome:
    numbered = [each._replace(position=number) for number, each in enumerate(arguments)]
    return _outcome(numbered, folder, stdin, depth=0)


def _outcome(arguments: Spelling, folder: Folder, stdin: Argument | None, depth: int) -> Outcome:
    """`depth` is the number of commands through which this one is started."""
    if depth > limits.NESTED_COMMANDS:
        raise Unreadable("it has too many commands")
    if name := _listed_name(arguments[0], folder):
        command = _ListedCommand(options.read(name, arguments), folder, stdin, depth)
        outcome = command.judged()
        spellings = command.spellings
    else:
        outcome = Outcome(unlisted.program(arguments, folder, stdin))
        spellings = [arguments]
    starts = {_words(start): start for start in map(_known_start, spellings)}
    outcome.findings = [_with_invocations(each, starts) for each in outcome.findings]
    outcome.commands[:0] = starts
    return outcome


def _listed_name(program: Argument, folder: Folder) -> str | None:
    if not program.known or program.is_glob or " " in program.text:
        return None
    place, name = posixpath.split(program.text)
    if not _PROGRAM_FOLDERS.fullmatch(place.replace(f"{folder.workspace.home}/", "~/", 1)):
        name = program.text
    return name if name in programs.known() else None


def _known_start(spelling: Spelling) -> Spelling:
    """The words that a prefix can match."""
    first = spelling[: limits.PREFIX_WORDS]
    return list(takewhile(lambda each: each.known and not each.is_glob, first))


def _words(arguments: Iterable[Argument]) -> Words:
    return tuple(each.text for each in arguments)


def _with_invocations(finding: Finding, starts: dict[Words, Spelling]) -> Finding:
    """The finding with the prefixes that cover it: those that have the word it hinges on."""
    findings = []
    for words, start in starts.items():
        positions = [each.position for each in start]
        if finding.hinges_on is None:
            findings.append(Invocation(words))
        elif finding.hinges_on != NO_WORD and finding.hinges_on in positions:
            findings.append(Invocation(words, positions.index(finding.hinges_on) + 1))
    return replace(finding, invocations=(*finding.invocations, *findings))


class _ListedCommand:
    def __init__(self, given: Options, folder: Folder, stdin: Argument | None, depth: int) -> None:
        self.given = given
        self.folder = folder
        self.stdin = stdin
        self.depth = depth
        self.outcome = Outcome()
        self.spellings: list[Spelling] = [given.arguments, [*given.verbs, *given.after_the_verbs]]

    def add(self, findings: Iterable[Finding], hinges_on: int | None = None) -> None:
        self.outcome.findings += hinging_on(hinges_on, findings)

    def judged(self) -> Outcome:
        given = self.given
        if self._only_asks_for_help():
            self.add([behaviours.inspecting(f"{given.name} {given.arguments[-1].text}")])
            return self.outcome
        for value in given.values:
            if value.role == "folder":
                self.add(self.folder.passing_through(value.argument))
                self.folder = self.folder.entered(value.argument)
        if given.other_verb:
            self._add_other_verb()
        else:
            self._add_handlers_findings()
            self._add_what_it_does()
        self._add_flags()
        self.outcome.switches_branch |= given.program.switches_branch
        return self.outcome

    def _only_asks_for_help(self) -> bool:
        given = self.given
        rest = given.arguments[len(given.verbs) :]
        passes_it_on = len(given.verbs) > 1 and given.program.operands.startswith(
            ("task", "passed")
        )
        return len(rest) == 1 and rest[0].text in unlisted.HELP and not passes_it_on

    def _add_other_verb(self) -> None:
        given = self.given
        treatment = given.program.other_verbs
        self.spellings.append([*given.verbs, *given.other_verb])
        for finding in unlisted.verb(given.verbs, given.other_verb, self.folder, self.stdin):
            if finding.kind == "run" and treatment != "offered":
                offer: Offer = "exact" if treatment == "unknown" and finding.offer else None
                finding = replace(finding, kind="unknown", offer=offer, presets=())
            self.add([finding])

    def _add_handlers_findings(self) -> None:
        if name := self.given.program.handler:
            for finding in handlers.BY_NAME[name](self.given, self.folder, self.stdin):
                self.add([finding], NO_WORD if finding.kind == "unknown" else self.given.variant_at)

    def _add_what_it_does(self) -> None:
        given = self.given
        program = given.program
        already = len(self.outcome.findings)
        self._add_operands(given.operands_or_default())
        kinds = {each.kind for each in self.outcome.findings[already:]}
        # `make test` and `uv run pytest` are judged by what they run.
        if not (kinds & {"run", "publish"} and program.does in ("build", "run")):
            written = " ".join(_words(given.arguments))
            is_obscure = program.does in ("unknown", "control")
            # Nothing is known of what a flag makes such a program do.
            hinge = max(given.flags.values(), default=None) if is_obscure else given.variant_at
            self.add(behaviours.of(given.name, program, written, self.folder), hinge)
            if is_obscure:
                self._add_destructive_words()
        if not given.unknown and self.outcome.output is None:
            self.outcome.output = outputs.of(given, self.folder, self.stdin)

    def _add_destructive_words(self) -> None:
        self.add(roles.destructive_code(unlisted.without_prose(self.given.arguments)))
        if self.stdin:
            self.add(roles.destructive_code(self.stdin.text))

    def _add_operands(self, operands: Sequence[Value]) -> None:
        given = self.given
        arguments = [each.argument for each in operands]
        for number, value in enumerate(operands):
            if value.role in ("command", "script", "args", "passed"):
                self._add_the_rest(value.role, arguments[number:])
                return
            if value.role == "task":
                self.spellings.append([*given.verbs, *arguments[number:]])
                self.add(unlisted.task(given.name, value.argument, self.folder))
                continue
            if value.role == "shell-code":
                self.outcome.shell_code.append((value.argument.text, self.folder))
            for finding in roles.effects(value, self.folder):
                is_unexpected = finding.kind == "unknown" and not value.role.endswith("code")
                self.add([finding], value.argument.position if is_unexpected else given.variant_at)

    def _add_the_rest(self, role: str, arguments: list[Argument]) -> None:
        """Adds the effects of the operands that belong to another command, a script or a task."""
        given = self.given
        if role in ("args", "passed"):
            runs = (each for each in self.outcome.findings if each.kind == "run")
            is_a_build = given.program.does == "build" and all(each.presets for each in runs)
            self.add(unlisted.open_arguments(arguments, self.folder, is_a_build=is_a_build))
            return
        name = _listed_name(arguments[0], self.folder)
        listed = programs.known()[name] if name else None
        is_a_tool = listed is not None and listed.file == f"{given.program.file}_tools"
        if listed and given.program.unlisted == "install":  # As in `npx vercel`.
            is_a_tool |= listed.does in ("unknown", "control")
        if role == "command" and (is_a_tool or not given.program.unlisted):
            self.outcome.output = self._start(arguments)
            return
        self.spellings.append([*given.verbs, *arguments])
        if given.program.unlisted == "install":
            self.add(unlisted.package(_words(given.verbs), arguments, self.folder))
        elif given.program.unlisted == "task" and not _SCRIPT.fullmatch(arguments[0].text):
            self.add(unlisted.task(given.name, arguments[0], self.folder))
            self._add_the_rest("args", arguments[1:])
        else:
            self.add(unlisted.script(_words(given.verbs), arguments, self.folder))

    def _start(self, arguments: list[Argument], flag_at: int | None = None) -> Argument | None:
        """Adds the effects of a command that this one starts, and gives that one's output."""
        inner = _outcome(arguments, self.folder, self.stdin, self.depth + 1)
        self.add(inner.findings, flag_at)
        self.outcome.commands += inner.commands
        self.outcome.shell_code += inner.shell_code
        self.outcome.switches_branch |= inner.switches_branch
        return inner.output

    def _add_flags(self) -> None:
        given = self.given
        started: dict[int, list[Argument]] = {}
        for value in given.values:
            if value.role == "command":
                started.setdefault(value.flag_at, []).append(value.argument)
            elif value.role == "task":
                findings = unlisted.task(given.name, value.argument, self.folder)
                self.add(each for each in findings if each.guard or each.offer is None)
            elif value.role != "folder":
                for finding in roles.effects(value, self.folder):
                    hinges = {"unknown": value.argument.position, "write": value.flag_at}
                    self.add([finding], hinges.get(finding.kind))
        for flag_at, arguments in started.items():
            self._start(arguments, flag_at)
        for argument in dict.fromkeys(given.unknown):
            self.add(roles.not_understood(given.name, argument, self.folder), argument.position)
