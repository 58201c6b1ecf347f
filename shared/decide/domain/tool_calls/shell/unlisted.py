"""Judges programs, subcommands, scripts and tasks that `knowledge/programs/` does not describe.

Their effects are guessed from names: `./deploy.sh` publishes, and `make lint` builds. Each effect
is a `Finding`, which also says what rule could allow it. Its `presets` are the built-in groups of
effects, such as `build`, that include it. Its `offer` is the rule to suggest to whoever approves
the call: a command prefix, or None for no rule. `required_word_at` is the position of a word that
an allowed prefix must include, so that allowing `tool` does not allow `tool deploy`.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from decide.domain.tool_calls import danger, knowledge, paths
from decide.domain.tool_calls.arguments import HARMLESS_WORD, Argument
from decide.domain.tool_calls.files import WorkDir
from decide.domain.tool_calls.findings import Finding, Invocation, Words, require_word_at
from decide.domain.tool_calls.shell import behaviours, programs, roles, variables

HELP_FLAGS = ("--help", "--version")

_SUBCOMMAND = re.compile(r"[a-z][a-zA-Z\d_:-]*", re.ASCII)
_FLAG = re.compile(r"--?[A-Za-z][\w-]*", re.ASCII)
_REMOTE_ADDRESS = re.compile(r"(?!https?:)\b[a-z][a-z\d+]*://|[\w.-]@[\w.-]+:")
"""Another machine's database or files, like `postgres://db/shop` or `me@host:dir`."""
_PROGRAM_FILE = re.compile(r"/bin/|\.(?:py|[cm]?[jt]s|sh|rb)$")
"""Marks a path as code, as in `.venv/bin/tool` or `build.py`."""
_BEFORE_A_PATH = re.compile(r"^(?:-[A-Za-z](?=[/~.])|\w*=?@|\w+=)")
"""What precedes the path in `-o/tmp/a`, `body=@a.json` or `of=a.img`."""


def judge_program(
    arguments: Sequence[Argument], cwd: WorkDir, stdin: Argument | None
) -> list[Finding]:
    """The effects of a command whose program is not listed. `arguments` starts with its name."""
    return _find_destructive_text(arguments, stdin) or judge_script((), arguments, cwd)


def judge_subcommand(
    listed: Sequence[Argument], rest: Sequence[Argument], cwd: WorkDir, stdin: Argument | None
) -> list[Finding]:
    """The effects of `docker foo x`, where `listed` is `docker` and `rest` is `foo x`."""
    *launcher, last = listed
    findings = _find_destructive_text([*listed, *rest], stdin)
    return findings or judge_script(tuple(each.text for each in launcher), [last, *rest], cwd)


def _find_destructive_text(arguments: Sequence[Argument], stdin: Argument | None) -> list[Finding]:
    """A destructive effect if the arguments or the input have text like `DROP TABLE`."""
    danger_named = danger.named_in(
        f"{join_without_prose(arguments)}\n{stdin.text if stdin else ''}"
    )
    written = " ".join(each.text for each in arguments)
    return [behaviours.destroying(written, danger_named)] if danger_named else []


def join_without_prose(arguments: Sequence[Argument]) -> str:
    """The command as one string, without flags that take prose, such as `-m "drop table"`."""
    flags = knowledge.words("words", "prose_flags")
    kept = []
    previous = ""
    for each in arguments:
        if previous not in flags and each.text.partition("=")[0] not in flags:
            kept.append(each.text)
        previous = each.text
    return " ".join(kept)


def judge_script(launcher: Words, arguments: Sequence[Argument], cwd: WorkDir) -> list[Finding]:
    """The effects of running `arguments[0]`. `launcher` is any words before it, like `python`."""
    file, *rest = arguments
    if not (_is_literal(file) and file.text) or file.text.startswith(("-", "/dev/")):
        return require_word_at(file.position, roles.not_understood(" ".join(launcher), file, cwd))
    if "://" in file.text or (launcher == ("go", "run") and "@" in file.text):
        return [behaviours.installing(file.text)]
    first_argument = rest[0].text if rest and _is_literal(rest[0]) else ""
    prefix = (*launcher, file.text)
    if _SUBCOMMAND.fullmatch(first_argument) or first_argument in HELP_FLAGS:
        prefix += (first_argument,)
    name = " ".join(prefix)
    finding = Finding("run", name, f"runs “{name}”", offer=prefix)
    stem = _PROGRAM_FILE.sub("", posixpath.basename(file.text))
    intent = "builds" if stem.startswith("test_") else danger.intent_of_a_task(stem)
    is_a_file = bool(launcher) or "/" in file.text
    path = cwd.resolve(file) if is_a_file else None
    is_in_project = path is not None and paths.in_project(path, cwd.workspace) is not None
    if intent in ("destroys", "publishes"):
        finding = replace(finding, offer=None, required_word_at=file.position)
    elif (intent == "builds" and is_in_project) or (first_argument in HELP_FLAGS and not is_a_file):
        finding = replace(finding, presets=("build",))
    findings = [behaviours.restrict_outside_project(finding, cwd)]
    if is_a_file and not _PROGRAM_FILE.search(file.text):
        findings += roles.secrets_in(file, cwd)
    # `./test.sh curl x` may run `curl`, so its arguments are not trusted as a build's are.
    is_given_a_program = any(_is_a_program(each.text) for each in rest)
    is_a_build = bool(finding.presets) and not is_given_a_program
    return findings + judge_arguments(rest, cwd, is_a_build=is_a_build)


def judge_package(launcher: Words, arguments: Sequence[Argument], cwd: WorkDir) -> list[Finding]:
    """The effects of `npx NAME` or `uvx NAME`. No rule can allow a version, like `NAME@latest`."""
    name = arguments[0]
    if not re.fullmatch(r"(?:@[\w-]+/)?\w[\w.-]*", name.text):
        return [behaviours.installing(" ".join([*launcher, name.text]))]
    running, *others = judge_script(launcher, arguments, cwd)
    says = f"{running.says}, and may install it"
    return [replace(running, says=says, presets=(), required_word_at=name.position), *others]


def judge_task(runner: str, name: Argument, cwd: WorkDir) -> list[Finding]:
    """The effects of a task that the project defines, such as `lint` in `make lint`."""
    if assignment := variables.ASSIGNMENT.fullmatch(name.text):
        findings = variables.judge_export(assignment[1], name._replace(text=assignment[2]), cwd)
        return require_word_at(name.position, findings)
    if not _is_literal(name) or name.text.startswith(("/", "..", "-")):
        return require_word_at(name.position, roles.not_understood(runner, name, cwd))
    written = f"{runner} {name.text}"
    launcher = tuple(runner.split())
    # In `make lint docs`, the prefixes `make` and `make docs` allow `docs`. `make lint` does not.
    finding = Finding(
        "run",
        written,
        f"runs “{written}”",
        offer=(*launcher, name.text),
        invocations=(Invocation(launcher),),
        required_word_at=name.position,
    )
    match danger.intent_of_a_task(name.text):
        case "destroys":
            finding = behaviours.destroying(written, "a command that destroys")
        case "publishes":
            finding = replace(finding, kind="publish", offer=None, invocations=())
        case "builds":
            says = "runs the tests" if name.text == "test" else finding.says
            finding = replace(finding, says=says, presets=("build",))
    return [behaviours.restrict_outside_project(finding, cwd)]


def judge_arguments(
    arguments: Sequence[Argument], cwd: WorkDir, *, is_a_build: bool
) -> list[Finding]:
    """Checks arguments of unknown meaning for paths, alarming words and nested commands."""
    findings: list[Finding] = []
    for number, argument in enumerate(arguments):
        if not argument.known or _REMOTE_ADDRESS.search(argument.text[:200]):
            findings += require_word_at(argument.position, roles.not_understood("", argument, cwd))
            continue
        flag, _, value = argument.text.partition("=")
        if not _FLAG.fullmatch(flag):
            flag = ""
            value = argument.text
        index = None if flag else number
        effects = _judge_word(flag, None, is_a_build=is_a_build)
        effects += _judge_word(value, index, is_a_build=is_a_build)
        path = argument._replace(text=_BEFORE_A_PATH.sub("", value))
        effects += _judge_possible_path(path, cwd, is_a_build)
        findings += require_word_at(argument.position, effects)
        if not is_a_build and _starts_a_command(flag or value):
            # To allow `tool exec ls`, a prefix must include the next word, `ls`.
            following = arguments[min(number + 1, len(arguments) - 1)]
            says = f"may start another command (“{argument.text}”)"
            findings.append(
                Finding("unknown", argument.text, says, required_word_at=following.position)
            )
    return findings


def _is_literal(argument: Argument) -> bool:
    """Whether the program gets exactly this text, with nothing left for the shell to expand."""
    return argument.known and not argument.is_glob and HARMLESS_WORD not in argument.text


def _judge_word(word: str, index: int | None, *, is_a_build: bool) -> list[Finding]:
    """The effect of a word that suggests publishing or destroying, like `deploy` or `purge`.

    `index` is its place among the arguments, or None if it is a flag or a flag's value.
    """
    is_a_flag = bool(_FLAG.fullmatch(word))
    if is_a_build:  # A build's plain words mostly select tests, and `--force` only skips a cache.
        is_a_release_word = word in knowledge.words("words", "ships")
        is_meaningful = (is_a_flag and word != "--force") or is_a_release_word
    else:  # After the first argument, a compound like `fix-login-page` is a name, not an action.
        is_a_name = index != 0 and ":" not in word and len(danger.words_in(word)) > 1
        is_meaningful = is_a_flag or bool(_SUBCOMMAND.fullmatch(word) and not is_a_name)
    intent = danger.intent(word) if is_meaningful else None
    says = f"is told to “{word}”"
    may_be_a_subcommand = not is_a_flag and index in (0, 1)  # `tool purge`, `tool cache purge`
    if intent == "destroys" and may_be_a_subcommand:
        return [behaviours.destroying(word, "a command that destroys", says)]
    return [Finding("publish", word, says, offer=None)] if intent else []


def _starts_a_command(word: str) -> bool:
    return word in knowledge.words("words", "starts_a_command") or _is_a_program(word)


def _is_a_program(word: str) -> bool:
    """Whether it names a listed program, other than one that is also a common verb, like `find`."""
    first = word.partition(" ")[0]
    name = posixpath.basename(first) if first.startswith("/") else first
    return name in programs.known() and name not in knowledge.words("words", "ordinary_verbs")


def _judge_possible_path(argument: Argument, cwd: WorkDir, is_a_build: bool) -> list[Finding]:
    """The effects of an argument that may be a path, which the program may read or change."""
    text = argument.text
    if not re.search(r"[/.*]|^~|_rsa$", text) or re.search(r"://|\n", text):
        return []
    if " " in text and not text.startswith(("/", "./", "../", "~/")):
        return []
    # Many programs expand a quoted `~` themselves.
    argument = argument._replace(text=paths.with_home(text, cwd.workspace))
    path = cwd.resolve(argument)
    findings = roles.judge_source_path(argument, cwd)
    if path and not is_a_build and paths.zone(path, cwd.workspace) == "temporary":
        return [each for each in findings if each.guard]
    return findings
