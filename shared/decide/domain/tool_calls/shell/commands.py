"""The effects of one command, from what is known of its program."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from decide.domain import limits
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import Finding, Invocation, Offer, Words
from decide.domain.tool_calls.shell import behaviours, handlers, options, programs, roles, unlisted
from decide.domain.tool_calls.shell.expansion import SOME_WORD, Argument
from decide.domain.tool_calls.shell.options import Options, Value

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
    """The words of the command and of each that it starts, as far as they are known."""
    output: Argument | None = None
    """What it prints, if that can be told."""
    switches_branch: bool = False


def effects_of(arguments: Sequence[Argument], folder: Folder, stdin: Argument | None) -> Outcome:
    words = _known_words(arguments)
    name = _listed_name(arguments[0], folder)
    if name is None:
        found = unlisted.program(arguments, folder, stdin)
        return Outcome([_invoked(each, [(words, at)]) for at, each in found], [words])
    return _Listed(options.read(name, arguments), folder, stdin).outcome()


def _known_words(arguments: Iterable[Argument]) -> Words:
    known = takewhile(lambda each: each.known and not each.is_glob, arguments)
    return tuple(each.text for each in known)[: limits.PREFIX_WORDS]


def _listed_name(program: Argument, folder: Folder) -> str | None:
    if not program.known or program.is_glob or " " in program.text:
        return None
    home = folder.workspace.home
    place, name = posixpath.split(program.text)
    if not _PROGRAM_FOLDERS.fullmatch(place.replace(f"{home}/", "~/", 1)):
        name = program.text
    return name if name in programs.known() else None


def _invoked(finding: Finding, commands: Iterable[tuple[Words, int]]) -> Finding:
    """The finding as one of these commands, each with the position that a prefix has to reach."""
    more = (Invocation(words, position + 1) for words, position in commands)
    return replace(finding, invocations=(*finding.invocations, *more))


class _Listed:
    def __init__(self, read: Options, folder: Folder, stdin: Argument | None) -> None:
        self.options = read
        self.folder = folder
        self.stdin = stdin
        self.words = _known_words(read.arguments)
        verbs = tuple(read.name.split())
        after_the_verbs = _known_words(read.arguments[read.last_verb + 1 :])
        self.plain_words = (*verbs, *after_the_verbs)[: limits.PREFIX_WORDS]
        """Without the flags before its verb: `git -C . status` is `git status` too."""
        self.skipped = read.last_verb + 1 - len(verbs)
        self.result = Outcome(commands=list(dict.fromkeys([self.words, self.plain_words])))

    def add(self, findings: Iterable[Finding], position: int = 0) -> None:
        """Notes effects that a prefix covers only if it reaches the word at this position."""
        commands = [(self.words, position)]
        if self.plain_words != self.words and not 0 < position <= self.options.last_verb:
            commands.append((self.plain_words, max(position - self.skipped, 0)))
        self.result.findings += (_invoked(each, commands) for each in findings)

    def outcome(self) -> Outcome:
        read = self.options
        if self._only_asks_for_help():
            self.add([behaviours.inspecting(" ".join(self.plain_words))])
            return self.result
        for value in read.values:
            if value.role == "folder":
                self.add(self.folder.passing_through(value.argument))
                self.folder = self.folder.entered(value.argument)
        if read.other_verb is not None:
            self._add_other_verb(read.other_verb)
        else:
            if read.program.handler:
                found = handlers.BY_NAME[read.program.handler](read, self.folder, self.stdin)
                self.add(found, read.variant_at)
            self._add_what_it_does()
        self._add_flags()
        self.result.switches_branch |= read.program.switches_branch
        return self.result

    def _only_asks_for_help(self) -> bool:
        read = self.options
        rest = [each.text for each in read.arguments[read.last_verb + 1 :]]
        passes_it_on = read.last_verb > 0 and read.program.operands.startswith(("task", "passed"))
        return len(rest) == 1 and rest[0] in unlisted.HELP and not (self.skipped or passes_it_on)

    def _add_other_verb(self, position: int) -> None:
        read = self.options
        arguments = [*map(Argument, read.name.split()), *read.arguments[position:]]
        verb = len(read.name.split())
        shift = position - verb
        treatment = read.program.other_verbs
        for at, finding in unlisted.program(arguments, self.folder, self.stdin, verb):
            if finding.kind == "run" and treatment != "offered":
                offer: Offer = "exact" if treatment == "unknown" and finding.offer else None
                finding = replace(finding, kind="unknown", offer=offer, presets=())
            self.add([finding], at and at + shift)

    def _add_what_it_does(self) -> None:
        read = self.options
        program = read.program
        operands = read.operands
        if program.default:
            role = program.operands.split()[-1].removesuffix("...")
            if all(each.role != role for each in operands):
                operands = [*operands, Value(role, Argument(program.default), 0)]
        written = " ".join(each.text for each in read.arguments)
        before = len(self.result.findings)
        self._add_operands(operands)
        runs_more = any(each.kind in ("run", "publish") for each in self.result.findings[before:])
        # `make test` and `uv run pytest` are judged by what they run.
        if not (runs_more and program.does in ("build", "run")):
            found = behaviours.of(read.name, program, written, self.folder)
            self.add(found, read.variant_at)
        if program.does in ("unknown", "control") and program.operands == "args":
            self.add(roles.destructive_code(unlisted.without_prose(read.arguments)))
        if program.does in ("unknown", "control") and self.stdin:
            self.add(roles.destructive_code(self.stdin.text))
        if not read.unknown:
            self.result.output = self.result.output or _output(read, self.folder, self.stdin)

    def _add_operands(self, operands: Sequence[Value]) -> None:
        read = self.options
        for number, value in enumerate(operands):
            rest = [each.argument for each in operands[number:]]
            if value.role == "command":
                self._add_command(rest, value.position)
                return
            if value.role == "script":
                self._add_unlisted(unlisted.script(self._head(), rest, self.folder), value.position)
                return
            if value.role in ("args", "passed"):
                runs = (each for each in self.result.findings if each.kind == "run")
                is_a_build = read.program.does == "build" and all(each.presets for each in runs)
                found = unlisted.open_arguments(rest, self.folder, is_a_build=is_a_build)
                self._add_unlisted(found, value.position)
                return
            if value.role == "task":
                found = unlisted.task(self._head(), value.argument, self.folder, read.name)
                self._add_unlisted(found, value.position)
            else:
                self.add(roles.effects(value, self.folder), read.variant_at)

    def _head(self) -> Words:
        return tuple(self.options.name.split())

    def _add_unlisted(self, found: Iterable[tuple[int, Finding]], position: int) -> None:
        """`found` has positions that count from this one."""
        for at, finding in found:
            is_plainly_meant = at == 0 and finding.offer is not None
            self.add(
                [self._offered_as_written(finding, position)],
                0 if is_plainly_meant else position + at,
            )

    def _offered_as_written(self, finding: Finding, position: int) -> Finding:
        """`make -j4 docs` is offered as `make docs`, so that has to be a way to write it."""
        if not isinstance(finding.offer, tuple) or finding.kind != "run":
            return finding
        rest = _known_words(self.options.arguments[position:])
        words = (*self._head(), *rest)[: limits.PREFIX_WORDS]
        self.result.commands.append(words)
        return _invoked(finding, [(words, len(self._head()))])

    def _add_command(self, arguments: list[Argument], position: int, flag: int = 0) -> None:
        """Adds the effects of a command that this one starts."""
        read = self.options
        name = _listed_name(arguments[0], self.folder)
        is_a_tool = name is not None and programs.known()[name].is_tool
        if read.program.unlisted and not is_a_tool:
            self._add_unlisted(self._in_place_of_a_tool(arguments), position)
            return
        inner = effects_of(arguments, self.folder, self.stdin)
        for finding in inner.findings:
            needs = min((each.shortest for each in finding.invocations), default=1)
            self.add([finding], position + needs - 1 if needs > 1 or not finding.offer else flag)
        self.result.commands += inner.commands
        self.result.switches_branch |= inner.switches_branch
        self.result.output = None if flag else inner.output

    def _in_place_of_a_tool(self, arguments: list[Argument]) -> list[tuple[int, Finding]]:
        """What follows `pnpm`, `npx` or `python -m`, if it is not a listed tool."""
        head, kind = self._head(), self.options.program.unlisted
        if kind == "install":
            return [(0, behaviours.installing(" ".join([*head, arguments[0].text])))]
        if kind == "module" or _SCRIPT.fullmatch(arguments[0].text):
            return unlisted.script(head, arguments, self.folder)
        found = unlisted.task(head, arguments[0], self.folder, self.options.name)
        is_a_build = any(each.presets for _, each in found)
        rest = unlisted.open_arguments(arguments[1:], self.folder, is_a_build=is_a_build)
        return found + [(at + 1, each) for at, each in rest]

    def _add_flags(self) -> None:
        read = self.options
        started: dict[int, list[Argument]] = {}
        for value in read.values:
            if value.role == "command":
                started.setdefault(value.position, []).append(value.argument)
            elif value.role == "task":
                found = unlisted.task(self._head(), value.argument, self.folder, read.name)
                self.add(
                    (each for _, each in found if each.offer is None or each.guard), value.position
                )
            elif value.role != "folder":
                effects = roles.effects(value, self.folder)
                only_reads = all(each.kind in ("read", "network") for each in effects)
                self.add(effects, 0 if only_reads else value.position)
        for position, arguments in started.items():
            self._add_command(arguments, position + 1, flag=position)
        for position in dict.fromkeys(read.unknown):
            self.add(
                roles.not_understood(read.name, read.arguments[position], self.folder), position
            )


def _output(read: Options, folder: Folder, stdin: Argument | None) -> Argument | None:
    reads_a_file = any(each.role in ("read", "search", "list") for each in read.operands)
    match read.program.prints:
        case "word":
            return Argument(SOME_WORD)
        case "folder" if folder.path:
            return Argument(folder.path)
        case "root" if folder.path == folder.workspace.folder != ".":
            return Argument(folder.workspace.root)
        case "input" if stdin and not (reads_a_file or read.flags):
            return stdin
        case "some lines" if stdin and stdin.is_glob and not reads_a_file:
            return stdin
        case "paths":
            return handlers.paths_found(read, folder, stdin)
        case "operands":
            return Argument(" ".join(each.argument.text for each in read.operands), known=False)
        case path if path.startswith(("/", "~/")):
            return Argument(path.replace("~", folder.workspace.home, 1))
    return None
