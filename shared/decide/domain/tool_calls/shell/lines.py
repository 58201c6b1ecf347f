"""Finds a command line's effects step by step, tracking its working directory and variables.

A step may fail or be skipped, so after `cd a; ls` the shell may be in either of two directories.
Each command is judged in every state that the shell could be in. Nothing is really run.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from decide.domain import limits
from decide.domain.tool_calls import paths
from decide.domain.tool_calls.arguments import HARMLESS_WORD, Argument
from decide.domain.tool_calls.files import Access, WorkDir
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
    """One state that the shell may be in."""

    cwd: str | None  # None if it cannot be determined.
    values: dict[str, Argument]
    """The variables that the line has set."""

    def with_value(self, name: str, value: Argument | None) -> "State":
        return self._replace(values=self.values | {name: value or _unknown(name)})


class Result(NamedTuple):
    """The states that the shell may be in after a step succeeds or fails, and what it prints."""

    succeeded: list[State]
    failed: list[State]
    output: Argument | None = None

    @property
    def states(self) -> list[State]:
        return _merge(self.succeeded + self.failed)


def _unknown(name: str) -> Argument:
    return Argument(f"${name}", known=False)


def _merge(states: Sequence[State]) -> list[State]:
    """Drops duplicates. Too many states collapse into one, in which no variable is known."""
    distinct = [each for number, each in enumerate(states) if each not in states[:number]]
    if len(distinct) <= _MAX_STATES:
        return distinct
    folders = {each.cwd for each in distinct}
    names = {name for each in distinct for name in each.values}
    return [State(folders.pop() if len(folders) == 1 else None, {e: _unknown(e) for e in names})]


def _any_status(states: list[State], output: Argument | None = None) -> Result:
    """The result of a step that leaves the same states whether it succeeds or fails."""
    return Result(states, states, output)


class LineWalker:
    """Collects a line's effects in `findings`, and its commands' first words in `commands`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.findings: list[Finding] = []
        self.commands: list[Words] = []
        self._steps_taken = 0
        self._words_read = 0
        self._characters_read = 0
        self._changed: set[str] = set()
        """The variables that have been set. `PWD` among them means that `cd` was run."""

    def walk(self, line: str, cwd: str | None) -> None:
        self._walk_script(parser.parse(line), [State(cwd, {})], None)

    def _cwd(self, state: State) -> WorkDir:
        return WorkDir(state.cwd, self.workspace)

    def _walk_script(self, script: Script, states: list[State], stdin: Argument | None) -> Result:
        result = _any_status(states)
        pipelines = _split_pipelines(script)
        before_the_list = states
        for pipeline in pipelines:
            joined_by = pipeline[0].joined_by
            if joined_by == "&&":
                following = self._walk_pipeline(pipeline, result.succeeded or states, stdin)
                result = Result(following.succeeded, _merge(result.failed + following.failed))
            elif joined_by == "||":
                following = self._walk_pipeline(pipeline, result.failed or result.succeeded, stdin)
                succeeded = following.succeeded if result.failed else []
                result = Result(_merge(result.succeeded + succeeded), following.failed)
            else:
                # Commands before `&` run in a subshell, so the states from before them apply.
                before_the_list = before_the_list if joined_by == "&" else result.states or states
                result = self._walk_pipeline(pipeline, before_the_list, stdin)
        return result if len(pipelines) == 1 else result._replace(output=None)

    def _walk_pipeline(
        self, steps: list[Step], states: list[State], stdin: Argument | None
    ) -> Result:
        result = _any_status(states, stdin)
        for step in steps:
            results = [self._walk_step(step, state, result.output) for state in states]
            succeeded = _merge([state for each in results for state in each.succeeded])
            failed = _merge([state for each in results for state in each.failed])
            outputs = {each.output for each in results}
            result = Result(succeeded, failed, outputs.pop() if len(outputs) == 1 else None)
        if len(steps) == 1:
            return result
        # zsh runs a pipeline's last step in the shell itself, and bash does not.
        return _any_status(_merge(states + result.states), result.output)

    def _walk_step(self, step: Step, state: State, stdin: Argument | None) -> Result:
        self._steps_taken += 1
        if self._steps_taken > limits.COMMANDS_IN_A_LINE:
            raise Unreadable("it has too many commands")
        for redirect in step.redirects:
            here_document = self._walk_redirect(redirect, state)
            stdin = here_document if redirect.operator.startswith("<") else stdin
        match step.statement:
            case Command() as command:
                result = self._walk_command(command, state, stdin)
            case Block(script, is_subshell, is_optional):
                inner = self._walk_script(script, [state], stdin).states
                skipped = [state] if is_optional or not inner else []
                result = _any_status([state] if is_subshell else _merge(inner + skipped))
            case Loop() as loop:
                result = _any_status([self._walk_loop(loop, state)])
            case Unsupported() as unsupported:
                self._walk_unsupported(unsupported, state)
                result = _any_status([State(None, {name: _unknown(name) for name in state.values})])
        if any(each.word != (Text("/dev/null", False),) for each in step.redirects):
            # If a file cannot be opened, the step does not run.
            return result._replace(failed=_merge([*result.failed, state]))
        return result

    def _walk_redirect(self, redirect: Redirect, state: State) -> Argument | None:
        """Notes a redirection's effects, and gives the text of a here-document."""
        operator = redirect.operator
        if operator == "<<":
            return self._expand_unsplit(redirect.word, state)
        for file in self._expand_words([redirect.word], state):
            is_a_descriptor = operator.endswith("&") and re.fullmatch(r"\d+|-", file.text)  # 2>&1
            if not is_a_descriptor:
                access: Access = "read" if operator == "<" else "write"
                self.findings += self._cwd(state).effects(access, file)
        return None

    def _walk_loop(self, loop: Loop, state: State) -> State:
        """The state after a loop. Whatever its body changes is not known from then on."""
        values: list[Argument | None] = [*self._expand_words(loop.values, state)] or [None]
        for value in values:
            while True:  # Until another pass makes nothing more unknown.
                start = state
                if loop.variable:
                    given = value._replace(may_split=False) if value else _unknown(loop.variable)
                    self.findings += variables.judge_assignment(
                        loop.variable, given, self._cwd(state)
                    )
                    start = state.with_value(loop.variable, given)
                changed = self._changed_by(loop.body, start)
                later = State(
                    None if "PWD" in changed else state.cwd,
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
        self._walk_script(body, [start], None)
        changed = self._changed
        self._changed = before | changed
        return changed

    def _walk_unsupported(self, unsupported: Unsupported, state: State) -> None:
        says = f"has “{unsupported.source}”, which is not understood"
        self.findings.append(Finding("unknown", unsupported.source, says))
        for name in re.findall(r"\$\{?[#!]?(\w+)", unsupported.source):
            if name not in state.values and roles.judge_variable_read(name).guard:
                self.findings.append(roles.judge_variable_read(name))
        if not unsupported.commands:
            self.findings += roles.destructive_code(unsupported.source)
        self._walk_script(unsupported.commands, [state], None)

    def _walk_command(self, command: Command, state: State, stdin: Argument | None) -> Result:
        cwd = self._cwd(state)
        arguments = self._expand_words(command.words, state)
        if arguments[:1] == [Argument("read")]:  # In `IFS= read`, `IFS` only splits the input.
            command = command._replace(
                assignments=tuple(e for e in command.assignments if e[0] != "IFS")
            )
        after = state
        for name, word in command.assignments:
            value = self._expand_unsplit(word, after)
            check = variables.judge_export if arguments else variables.judge_assignment
            self.findings += check(name, value, cwd)
            after = after.with_value(name, value) if arguments else self._assign(after, name, value)
        if not arguments:
            return _any_status([after])
        if result := self._walk_builtin(arguments, state):
            self.commands.append((arguments[0].text,))
            return result
        outcome = commands.judge_command(arguments, cwd, stdin)
        self.findings += outcome.findings
        self.commands += outcome.commands
        for code, place in outcome.shell_code:
            self.walk(code, place.path)
        if outcome.switches_branch:
            self.workspace = self.workspace._replace(branch=None)
        return _any_status([state], outcome.output)

    def _assign(self, state: State, name: str, value: Argument | None) -> State:
        self._changed.add(name)
        return state.with_value(name, value)

    def _walk_builtin(self, arguments: list[Argument], state: State) -> Result | None:
        """The result of a command that changes the shell itself. None for any other."""
        cwd = self._cwd(state)
        name, *rest = (each.text for each in arguments)
        match name, rest:
            case "cd", [] | [str()] if not any(each.startswith(("-", "+")) for each in rest):
                return self._walk_cd(arguments[1] if rest else Argument(self.workspace.home), state)
            case "exit", [] | [str()] if all(each.isdigit() for each in rest):
                return Result([], [])
            case "export", [_, *_] if all(map(variables.ASSIGNMENT.fullmatch, rest)):
                for each in arguments[1:]:
                    variable, _, text = each.text.partition("=")
                    value = each._replace(text=text, may_split=False)
                    self.findings += variables.judge_export(variable, value, cwd)
                    state = self._assign(state, variable, value)
                return _any_status([state])
            case "read" | "unset", [_, *_] if all(e == "-r" or _NAME.fullmatch(e) for e in rest):
                for variable in filter(_NAME.fullmatch, rest):
                    self.findings += variables.judge_assignment(variable, _unknown(variable), cwd)
                    state = self._assign(state, variable, None)
                return _any_status([state])
        return None

    def _walk_cd(self, target: Argument, state: State) -> Result:
        """The result of `cd`, which may fail unless the target is known to exist."""
        cwd = self._cwd(state)
        self.findings += cwd.judge_entering(target)
        self._changed.add("PWD")
        path = cwd.entered(target).path
        entered = [state._replace(cwd=path)]
        existing = (self.workspace.folder, state.cwd or "/", "/tmp", f"/tmp/tmp.{HARMLESS_WORD}")
        if path and any(paths.below(each, path) is not None for each in existing):
            return _any_status(entered)
        return Result(entered, [state])

    def _expand_words(self, words: Iterable[Word], state: State) -> list[Argument]:
        arguments: list[Argument] = []
        for word in words:
            pieces = [self._expand_part(each, state) for each in word]
            arguments += self._count_words(expansion.expand_word(pieces, self.workspace.home))
        return arguments

    def _expand_unsplit(self, word: Word, state: State) -> Argument:
        pieces = [self._expand_part(each, state) for each in word]
        return self._count_words([expansion.expand_unsplit(pieces, self.workspace.home)])[0]

    def _count_words(self, arguments: list[Argument]) -> list[Argument]:
        """Bounds the work, which loops and variables could otherwise multiply."""
        self._words_read += len(arguments)
        self._characters_read += sum(len(each.text) for each in arguments)
        if (
            self._words_read > limits.WORDS_IN_A_LINE
            or self._characters_read > limits.EXPANDED_CHARS
        ):
            raise Unreadable("it has too many words")
        return arguments

    def _expand_part(self, part: Part, state: State) -> Piece:
        match part:
            case Text(text, quoted):
                return Piece(Argument(text), quoted, is_literal=True)
            case Variable(name, quoted, edited_as):
                value = self._read_variable(name, state)
                return Piece(Argument(edited_as, known=False) if edited_as else value, quoted)
            case Substitution(script, source, quoted, is_file):
                output = self._walk_script(script, [state], None).output
                if is_file:
                    return Piece(Argument("/dev/fd/63"), quoted=True)
                if output is None or not output.known:
                    return Piece(Argument(source, known=False), quoted)
                return Piece(output._replace(text=output.text.rstrip("\n")), quoted)
            case Unsupported():
                self._walk_unsupported(part, state)
                return Piece(Argument(part.source, known=False), quoted=False)

    def _read_variable(self, name: str, state: State) -> Argument:
        if name in state.values:
            return state.values[name]
        if name in ("?", "$", "#", "RANDOM"):
            return Argument(HARMLESS_WORD)
        known = {"HOME": self.workspace.home, "TMPDIR": "/tmp", "PWD": state.cwd}.get(name)
        if known and known.startswith("/"):
            return Argument(known)
        if _NAME.fullmatch(name) and name != "PATH":
            self.findings.append(roles.judge_variable_read(name))
        return _unknown(name)


def _split_pipelines(script: Script) -> list[list[Step]]:
    pipelines: list[list[Step]] = []
    for step in script:
        if step.joined_by == "|" and pipelines:
            pipelines[-1].append(step)
        else:
            pipelines.append([step])
    return pipelines
