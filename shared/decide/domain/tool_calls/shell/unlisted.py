"""Judges what is not listed, by its name and its arguments: a program, a script or a task."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from decide.domain.tool_calls import danger, knowledge, paths
from decide.domain.tool_calls.arguments import SOME_WORD, Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import Finding, Invocation, Words, hinging_on
from decide.domain.tool_calls.shell import behaviours, programs, roles, variables

HELP = ("--help", "--version")

_VERB = re.compile(r"[a-z][a-zA-Z\d_:-]*", re.ASCII)
_FLAG = re.compile(r"--?[A-Za-z][\w-]*", re.ASCII)
_ELSEWHERE = re.compile(r"(?!https?:)\b[a-z][a-z\d+]*://|[\w.-]@[\w.-]+:")
"""Another machine's database or files, like `postgres://db/shop` or `me@host:dir`."""
_PROGRAM_FILE = re.compile(r"/bin/|\.(?:py|[cm]?[jt]s|sh|rb)$")
_BEFORE_A_PATH = re.compile(r"^(?:-[A-Za-z](?=[/~.])|\w*=?@|\w+=)")
"""As in `-o/tmp/a`, `body=@a.json` or `of=a.img`."""


def program(arguments: Sequence[Argument], folder: Folder, stdin: Argument | None) -> list[Finding]:
    return _destructive(arguments, stdin) or script((), arguments, folder)


def verb(
    listed: Sequence[Argument], rest: Sequence[Argument], folder: Folder, stdin: Argument | None
) -> list[Finding]:
    """A listed program with a verb that is not. `rest` starts with that verb."""
    *head, last = listed
    findings = _destructive([*listed, *rest], stdin)
    return findings or script(tuple(each.text for each in head), [last, *rest], folder)


def _destructive(arguments: Sequence[Argument], stdin: Argument | None) -> list[Finding]:
    danger_named = danger.named_in(f"{without_prose(arguments)}\n{stdin.text if stdin else ''}")
    written = " ".join(each.text for each in arguments)
    return [behaviours.destroying(written, danger_named)] if danger_named else []


def without_prose(arguments: Sequence[Argument]) -> str:
    """A command's words, without its messages and titles."""
    flags = knowledge.words("words", "prose_flags")
    kept = []
    before = ""
    for each in arguments:
        if before not in flags and each.text.partition("=")[0] not in flags:
            kept.append(each.text)
        before = each.text
    return " ".join(kept)


def script(head: Words, arguments: Sequence[Argument], folder: Folder) -> list[Finding]:
    """A script or a program with its arguments. `head` is what runs it, like `python`."""
    file, *rest = arguments
    if not (_is_literal(file) and file.text) or file.text.startswith(("-", "/dev/")):
        return hinging_on(file.position, roles.not_understood(" ".join(head), file, folder))
    if "://" in file.text or (head == ("go", "run") and "@" in file.text):
        return [behaviours.installing(file.text)]
    first = rest[0].text if rest and _is_literal(rest[0]) else ""
    prefix = (
        (*head, file.text, first) if _VERB.fullmatch(first) or first in HELP else (*head, file.text)
    )
    name = " ".join(prefix)
    finding = Finding("run", name, f"runs “{name}”", offer=prefix)
    stem = _PROGRAM_FILE.sub("", posixpath.basename(file.text))
    intent = "builds" if stem.startswith("test_") else danger.intent_of_a_task(stem)
    is_a_file = bool(head) or "/" in file.text
    path = folder.resolve(file) if is_a_file else None
    is_the_projects = path is not None and paths.in_project(path, folder.workspace) is not None
    if intent in ("destroys", "publishes"):
        finding = replace(finding, offer=None, hinges_on=file.position)
    elif (intent == "builds" and is_the_projects) or (first in HELP and not is_a_file):
        finding = replace(finding, presets=("build",))
    findings = [behaviours.in_folder(finding, folder)]
    if is_a_file and not _PROGRAM_FILE.search(file.text):
        findings += roles.secrets_in(file, folder)
    # A script is no test runner, whatever its name, and may start what it is given.
    launches = any(_is_a_program(each.text) for each in rest)
    return findings + open_arguments(
        rest, folder, is_a_build=bool(finding.presets) and not launches
    )


def package(head: Words, arguments: Sequence[Argument], folder: Folder) -> list[Finding]:
    """A tool that `npx` or `uvx` fetches if it has to. A rule may name it, but no later version."""
    name = arguments[0]
    if not re.fullmatch(r"(?:@[\w-]+/)?\w[\w.-]*", name.text):
        return [behaviours.installing(" ".join([*head, name.text]))]
    running, *others = script(head, arguments, folder)
    says = f"{running.says}, and may install it"
    return [replace(running, says=says, presets=(), hinges_on=name.position), *others]


def task(runner: str, name: Argument, folder: Folder) -> list[Finding]:
    """A task that the project defines, such as `lint` in `make lint`."""
    if assignment := variables.ASSIGNMENT.fullmatch(name.text):
        findings = variables.exported(assignment[1], name._replace(text=assignment[2]), folder)
        return hinging_on(name.position, findings)
    if not _is_literal(name) or name.text.startswith(("/", "..", "-")):
        return hinging_on(name.position, roles.not_understood(runner, name, folder))
    written = f"{runner} {name.text}"
    head = tuple(runner.split())
    # The prefix `make` covers it, and so does `make docs`, but not the one for a task before it.
    finding = Finding(
        "run",
        written,
        f"runs “{written}”",
        offer=(*head, name.text),
        invocations=(Invocation(head),),
        hinges_on=name.position,
    )
    match danger.intent_of_a_task(name.text):
        case "destroys":
            finding = behaviours.destroying(written, "a command that destroys")
        case "publishes":
            finding = replace(finding, kind="publish", offer=None, invocations=())
        case "builds":
            says = "runs the tests" if name.text == "test" else finding.says
            finding = replace(finding, says=says, presets=("build",))
    return [behaviours.in_folder(finding, folder)]


def open_arguments(
    arguments: Sequence[Argument], folder: Folder, *, is_a_build: bool
) -> list[Finding]:
    """Arguments whose meaning is not known. They are checked for paths, verbs and commands."""
    findings: list[Finding] = []
    for number, argument in enumerate(arguments):
        if not argument.known or _ELSEWHERE.search(argument.text[:200]):
            findings += hinging_on(argument.position, roles.not_understood("", argument, folder))
            continue
        flag, _, value = argument.text.partition("=")
        if not _FLAG.fullmatch(flag):
            flag = ""
            value = argument.text
        of_its_words = _of_a_word(flag, number, is_a_build=is_a_build)
        of_its_words += _of_a_word(value, number + 2 * bool(flag), is_a_build=is_a_build)
        path = argument._replace(text=_BEFORE_A_PATH.sub("", value))
        findings += hinging_on(
            argument.position, of_its_words + _of_a_path(path, folder, is_a_build)
        )
        if not is_a_build and _starts_a_command(flag or value):
            # A prefix has to say which command that is.
            following = arguments[min(number + 1, len(arguments) - 1)]
            says = f"may start another command (“{argument.text}”)"
            findings.append(Finding("unknown", argument.text, says, hinges_on=following.position))
    return findings


def _is_literal(argument: Argument) -> bool:
    return argument.known and not argument.is_glob and SOME_WORD not in argument.text


def _of_a_word(word: str, number: int, *, is_a_build: bool) -> list[Finding]:
    """A verb or a flag that publishes or destroys. `number` counts the arguments before it."""
    is_a_flag = bool(_FLAG.fullmatch(word))
    if is_a_build:  # Its other words choose tests, and `--force` only passes over a cache.
        counts = (is_a_flag and word != "--force") or word in knowledge.words("words", "ships")
    else:  # Later words are mostly names, and `fix-login-page` logs nobody in.
        is_a_name = number > 0 and ":" not in word and len(danger.words_in(word)) > 1
        counts = is_a_flag or bool(_VERB.fullmatch(word) and not is_a_name)
    intent = danger.intent(word) if counts else None
    says = f"is told to “{word}”"
    if intent == "destroys" and not is_a_flag and number < 2:
        return [behaviours.destroying(word, "a command that destroys", says)]
    return [Finding("publish", word, says, offer=None)] if intent else []


def _starts_a_command(word: str) -> bool:
    return word in knowledge.words("words", "starts_a_command") or _is_a_program(word)


def _is_a_program(word: str) -> bool:
    first = word.partition(" ")[0]
    name = posixpath.basename(first) if first.startswith("/") else first
    return name in programs.known() and name not in knowledge.words("words", "ordinary_verbs")


def _of_a_path(argument: Argument, folder: Folder, is_a_build: bool) -> list[Finding]:
    """The effects of an argument that may be a path, which the program may read or change."""
    text = argument.text
    if not re.search(r"[/.*]|^~|_rsa$", text) or re.search(r"://|\n", text):
        return []
    if " " in text and not text.startswith(("/", "./", "../", "~/")):
        return []
    # Many programs expand a quoted `~` themselves.
    argument = argument._replace(text=paths.with_home(text, folder.workspace))
    path = folder.resolve(argument)
    findings = roles.source(argument, folder)
    if path and not is_a_build and paths.zone(path, folder.workspace) == "temporary":
        return [each for each in findings if each.guard]
    return findings
