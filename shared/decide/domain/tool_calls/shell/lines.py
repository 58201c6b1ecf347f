"""Follows a command line step by step, keeping track of its folder and its variables.

A step may fail or be skipped, so after `cd a; ls` the shell may be in either of two folders. Each
command is judged in every state that the shell could be in.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from decide.domain import limits
from decide.domain.tool_calls import paths
from decide.domain.tool_calls.arguments import SOME_WORD, Argument
from decide.domain.tool_calls.files import Access, Folder
from decide.domain.tool_calls.findings import Finding, Words
from decide.domain.tool_calls.paths import Workspace
from decide.domain.tool_calls.shell import commands, expansion, parser, roles, variables
from decide.domain.tool_calls.shell.expansion import Piece
from decide.domain.tool_calls.shell.quoting import Unreadable
from decide.domain.tool_calls.shell.syntax import (
    Block,
    Command,
    Loop,
    Part,
    Redirect,
    Script,
    Step,
    Substitution,
    Text,
    Unsupported,
    Variable,
    Word,
)

_MAX_STATES = 8
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class State(NamedTuple):
    folder: str | None
    values: dict[str, Argument]
    """The variables that the line has set."""

    def with_value(self, name: str, value: Argument | None) -> "State":
        return self._replace(values=self.values | {name: value or _unknown(name)})


class Result(NamedTuple):
    succeeded: list[State]
    failed: list[State]
    output: Argument | None = None

    @property
    def states(self) -> list[State]:
        return _distinct(self.succeeded + self.failed)


def _unknown(name: str) -> Argument:
    return Argument(f"${name}", known=False)


def _distinct(states: Sequence[State]) -> list[State]:
    distinct = [each for number, each in enumerate(states) if each not in states[:number]]
    if len(distinct) <= _MAX_STATES:
        return distinct
    folders = {each.folder for each in distinct}
    names = {name for each in distinct for name in each.values}
    return [State(folders.pop() if len(folders) == 1 else None, {e: _unknown(e) for e in names})]


def _either_way(states: list[State], output: Argument | None = None) -> Result:
    return Result(states, states, output)


class Line:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.findings: list[Finding] = []
        self.commands: list[Words] = []
        self._steps_taken = self._words_read = self._characters_read = 0
        self._changed: set[str] = set()
        """The variables that have been set. `PWD` among them means that the folder has changed."""

    def follow(self, line: str, folder: str | None) -> None:
        self._script(parser.parse(line), [State(folder, {})], None)

    def _folder(self, state: State) -> Folder:
        return Folder(state.folder, self.workspace)

    def _script(self, script: Script, states: list[State], stdin: Argument | None) -> Result:
        result = _either_way(states)
        pipelines = _pipelines(script)
        before_the_list = states
        for pipeline in pipelines:
            joined_by = pipeline[0].joined_by
            if joined_by == "&&":
                next_one = self._pipeline(pipeline, result.succeeded or states, stdin)
                result = Result(next_one.succeeded, _distinct(result.failed + next_one.failed))
            elif joined_by == "||":
                next_one = self._pipeline(pipeline, result.failed or result.succeeded, stdin)
                succeeded = next_one.succeeded if result.failed else []
                result = Result(_distinct(result.succeeded + succeeded), next_one.failed)
            else:
                # What ran in the background has changed nothing here.
                before_the_list = before_the_list if joined_by == "&" else result.states or states
                result = self._pipeline(pipeline, before_the_list, stdin)
        return result if len(pipelines) == 1 else result._replace(output=None)

    def _pipeline(self, steps: list[Step], states: list[State], stdin: Argument | None) -> Result:
        result = _either_way(states, stdin)
        for step in steps:
            results = [self._step(step, state, result.output) for state in states]
            succeeded = _distinct([state for each in results for state in each.succeeded])
            failed = _distinct([state for each in results for state in each.failed])
            outputs = {each.output for each in results}
            result = Result(succeeded, failed, outputs.pop() if len(outputs) == 1 else None)
        if len(steps) == 1:
            return result
        # zsh runs a pipeline's last step in the shell itself, and bash does not.
        return _either_way(_distinct(states + result.states), result.output)

    def _step(self, step: Step, state: State, stdin: Argument | None) -> Result:
        self._steps_taken += 1
        if self._steps_taken > limits.COMMANDS_IN_A_LINE:
            raise Unreadable("it has too many commands")
        for redirect in step.redirects:
            given = self._redirect(redirect, state)
            stdin = given if redirect.operator.startswith("<") else stdin
        match step.statement:
            case Command() as command:
                result = self._command(command, state, stdin)
            case Block(script, is_subshell, is_optional):
                inner = self._script(script, [state], stdin).states
                skipped = [state] if is_optional or not inner else []
                result = _either_way([state] if is_subshell else _distinct(inner + skipped))
            case Loop() as loop:
                result = _either_way([self._loop(loop, state)])
            case Unsupported() as unsupported:
                self._unsupported(unsupported, state)
                result = _either_way([State(None, {name: _unknown(name) for name in state.values})])
        if any(each.word != (Text("/dev/null", False),) for each in step.redirects):
            # If a file cannot be opened, the step does not run.
            return result._replace(failed=_distinct([*result.failed, state]))
        return result

    def _redirect(self, redirect: Redirect, state: State) -> Argument | None:
        """Notes a redirection's effects, and gives the text of a here-document."""
        operator = redirect.operator
        if operator == "<<":
            return self._value(redirect.word, state)
        for file in self._arguments([redirect.word], state):
            if not (operator.endswith("&") and re.fullmatch(r"\d+|-", file.text)):
                access: Access = "read" if operator == "<" else "write"
                self.findings += self._folder(state).effects(access, file)
        return None

    def _loop(self, loop: Loop, state: State) -> State:
        """The state after a loop. Whatever its body changes is not known from then on."""
        values: list[Argument | None] = [*self._arguments(loop.values, state)] or [None]
        for value in values:
            while True:
                start = state
                if loop.variable:
                    given = value._replace(may_split=False) if value else _unknown(loop.variable)
                    self.findings += variables.assigned(loop.variable, given, self._folder(state))
                    start = state.with_value(loop.variable, given)
                changed = self._changed_by(loop.body, start)
                later = State(
                    None if "PWD" in changed else state.folder,
                    state.values | {name: _unknown(name) for name in changed},
                )
                if later == state:
                    break
                state = later
        return state.with_value(loop.variable, None) if loop.variable else state

    def _changed_by(self, body: Script, start: State) -> set[str]:
        """Follows a loop's body, and gives the variables that it sets."""
        before = self._changed
        self._changed = set()
        self._script(body, [start], None)
        changed = self._changed
        self._changed = before | changed
        return changed

    def _unsupported(self, unsupported: Unsupported, state: State) -> None:
        says = f"has “{unsupported.source}”, which is not understood"
        self.findings.append(Finding("unknown", unsupported.source, says))
        for name in re.findall(r"\$\{?[#!]?(\w+)", unsupported.source):
            if name not in state.values and roles.variable(name).guard:
                self.findings.append(roles.variable(name))
        if not unsupported.commands:
            self.findings += roles.destructive_code(unsupported.source)
        self._script(unsupported.commands, [state], None)

    def _command(self, command: Command, state: State, stdin: Argument | None) -> Result:
        folder = self._folder(state)
        arguments = self._arguments(command.words, state)
        if arguments[:1] == [Argument("read")]:  # There, `IFS=` only says how to split the input.
            command = command._replace(
                assignments=tuple(e for e in command.assignments if e[0] != "IFS")
            )
        after = state
        for name, word in command.assignments:
            value = self._value(word, after)
            check = variables.exported if arguments else variables.assigned
            self.findings += check(name, value, folder)
            after = after.with_value(name, value) if arguments else self._set(after, name, value)
        if not arguments:
            return _either_way([after])
        if result := self._built_in(arguments, state):
            self.commands.append((arguments[0].text,))
            return result
        outcome = commands.effects_of(arguments, folder, stdin)
        self.findings += outcome.findings
        self.commands += outcome.commands
        for code, place in outcome.shell_code:
            self.follow(code, place.path)
        if outcome.switches_branch:
            self.workspace = self.workspace._replace(branch=None)
        return _either_way([state], outcome.output)

    def _set(self, state: State, name: str, value: Argument | None) -> State:
        self._changed.add(name)
        return state.with_value(name, value)

    def _built_in(self, arguments: list[Argument], state: State) -> Result | None:
        """The result of a command that changes the shell itself. None for any other."""
        folder = self._folder(state)
        name, *rest = (each.text for each in arguments)
        match name, rest:
            case "cd", [] | [str()] if not any(each.startswith(("-", "+")) for each in rest):
                return self._enter(arguments[1] if rest else Argument(self.workspace.home), state)
            case "exit", [] | [str()] if all(each.isdigit() for each in rest):
                return Result([], [])
            case "export", [_, *_] if all(map(variables.ASSIGNMENT.fullmatch, rest)):
                for each in arguments[1:]:
                    variable, _, text = each.text.partition("=")
                    value = each._replace(text=text, may_split=False)
                    self.findings += variables.exported(variable, value, folder)
                    state = self._set(state, variable, value)
                return _either_way([state])
            case "read" | "unset", [_, *_] if all(e == "-r" or _NAME.fullmatch(e) for e in rest):
                for variable in filter(_NAME.fullmatch, rest):
                    self.findings += variables.assigned(variable, _unknown(variable), folder)
                    state = self._set(state, variable, None)
                return _either_way([state])
        return None

    def _enter(self, target: Argument, state: State) -> Result:
        folder = self._folder(state)
        self.findings += folder.passing_through(target)
        self._changed.add("PWD")
        path = folder.entered(target).path
        entered = [state._replace(folder=path)]
        surely_there = (self.workspace.folder, state.folder or "/", "/tmp", f"/tmp/tmp.{SOME_WORD}")
        if path and any(paths.below(each, path) is not None for each in surely_there):
            return _either_way(entered)
        return Result(entered, [state])

    def _arguments(self, words: Iterable[Word], state: State) -> list[Argument]:
        arguments: list[Argument] = []
        for word in words:
            pieces = [self._piece(each, state) for each in word]
            arguments += self._counted(expansion.arguments(pieces, self.workspace.home))
        return arguments

    def _value(self, word: Word, state: State) -> Argument:
        pieces = [self._piece(each, state) for each in word]
        return self._counted([expansion.joined(pieces, self.workspace.home)])[0]

    def _counted(self, arguments: list[Argument]) -> list[Argument]:
        """Bounds the work, which loops and variables could otherwise multiply."""
        self._words_read += len(arguments)
        self._characters_read += sum(len(each.text) for each in arguments)
        if (
            self._words_read > limits.WORDS_IN_A_LINE
            or self._characters_read > limits.EXPANDED_CHARS
        ):
            raise Unreadable("it has too many words")
        return arguments

    def _piece(self, part: Part, state: State) -> Piece:
        match part:
            case Text(text, quoted):
                return Piece(Argument(text), quoted, is_written=True)
            case Variable(name, quoted, edited_as):
                value = self._variable(name, state)
                return Piece(Argument(edited_as, known=False) if edited_as else value, quoted)
            case Substitution(script, source, quoted, is_file):
                output = self._script(script, [state], None).output
                if is_file:
                    return Piece(Argument("/dev/fd/63"), quoted=True)
                if output is None or not output.known:
                    return Piece(Argument(source, known=False), quoted)
                return Piece(output._replace(text=output.text.rstrip("\n")), quoted)
            case Unsupported():
                self._unsupported(part, state)
                return Piece(Argument(part.source, known=False), quoted=False)

    def _variable(self, name: str, state: State) -> Argument:
        if name in state.values:
            return state.values[name]
        if name in ("?", "$", "#", "RANDOM"):
            return Argument(SOME_WORD)
        known = {"HOME": self.workspace.home, "TMPDIR": "/tmp", "PWD": state.folder}.get(name)
        if known and known.startswith("/"):
            return Argument(known)
        if _NAME.fullmatch(name) and name != "PATH":
            self.findings.append(roles.variable(name))
        return _unknown(name)


def _pipelines(script: Script) -> list[list[Step]]:
    pipelines: list[list[Step]] = []
    for step in script:
        if step.joined_by == "|" and pipelines:
            pipelines[-1].append(step)
        else:
            pipelines.append([step])
    return pipelines
