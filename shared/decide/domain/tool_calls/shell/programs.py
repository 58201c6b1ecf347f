"""Loads the tables that describe programs. `knowledge/programs/README.md` explains each key."""

from functools import cache, cached_property
from typing import Any, Literal

from pydantic import BaseModel

from decide.domain.tool_calls import knowledge

Behaviour = Literal[
    "nothing", "inspect", "look", "build", "run", "fetch", "share", "publish", "control",
    "configure", "reveal", "install", "destroy", "unknown",
]  # fmt: skip
SWITCH = ""  # The role of a flag that takes no value.
OPTIONAL = "?"  # The role of a flag that takes a value only after `=`, like `--color=auto`.


class Variant(BaseModel, frozen=True, extra="forbid"):
    """Overrides for a command that has one of `flags`, or at least `from_operand` operands."""

    flags: str = ""
    from_operand: int | None = None
    does: Behaviour | None = None
    operands: str | None = None
    says: str = ""
    danger: str | None = None
    default: str | None = None
    prints: str | None = None

    @cached_property
    def roles(self) -> dict[str, str]:
        return _parse_flags(self.flags)


class Program(BaseModel, frozen=True, extra="forbid"):
    """The description of a program, such as `git`, or of a subcommand, such as `git stash`."""

    does: Behaviour = "nothing"
    says: str = ""
    danger: str = "a command that destroys"
    flags: str = ""
    operands: str = ""
    default: str | None = None
    variants: tuple[Variant, ...] = ()
    other_verbs: Literal["offered", "unknown", "control"] | None = None
    prints: str = ""
    host: str = ""
    switches_branch: bool = False
    handler: str | None = None
    unlisted: Literal["task", "module", "install"] | None = None
    file: str = ""
    """The name of the file that describes it."""
    spellings: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    examples: dict[str, str] = {}

    @cached_property
    def roles(self) -> dict[str, str]:
        """What each flag's value means, such as `write` for a path that is written."""
        by_flag = _parse_flags(self.flags)
        for variant in self.variants:
            by_flag |= variant.roles
        return by_flag

    def with_variant(self, variant: Variant) -> "Program":
        changes = variant.model_dump(exclude={"flags", "from_operand"}, exclude_none=True)
        return self.model_copy(update=changes)


def _parse_flags(flags: str) -> dict[str, str]:
    """Turns `-n -k= -o=write` into `{"-n": SWITCH, "-k": "text", "-o": "write"}`."""
    roles = {}
    for flag in flags.split():
        name, equals, role = flag.partition("=")
        if flag in ("=", "==", "!="):  # The operators of `test`.
            roles[flag] = SWITCH
        elif flag.startswith("@"):
            roles |= _parse_flags(_flag_sets()[flag[1:]])
        elif flag.endswith(OPTIONAL):
            roles[flag.removesuffix(OPTIONAL)] = OPTIONAL
        else:
            roles[name] = (role or "text") if equals else SWITCH
    return roles


def _files() -> dict[str, dict[str, Any]]:
    return {name: knowledge.table(name) for name in knowledge.names_in("programs")}


@cache
def _flag_sets() -> dict[str, str]:
    """The shared lists of flags, which a table includes with `@NAME`."""
    sets = (each.get("flag_sets", {}) for each in _files().values())
    return {name: flags for each in sets for name, flags in each.items()}


@cache
def known() -> dict[str, Program]:
    """Every program and subcommand by its words, such as `git` and `git stash pop`."""
    programs: dict[str, Program] = {}
    for file, tables in _files().items():
        for name in sorted(tables.keys() - {"flag_sets"}):
            program = Program(**tables[name], file=file)
            for each in (name, *program.also):
                assert each not in programs, f"{each} is listed twice"
                programs[each] = program
    for name, program in list(programs.items()):
        if program.spellings:  # Each alias of a program gets all of its subcommands too.
            suffixes = [
                each.removeprefix(name) for each in programs if f"{each} ".startswith(f"{name} ")
            ]
            programs |= {
                f"{e}{verb}": programs[name + verb] for e in program.spellings for verb in suffixes
            }
    # A table for `gh pr view` implies one for `gh pr`, which inherits `other_verbs` from `gh`.
    for name, program in sorted(programs.items()):
        words = name.split()
        for length in range(1, len(words)):
            parent = programs.get(" ".join(words[: length - 1]))
            other_verbs = (parent and parent.other_verbs) or "unknown"
            group = Program(does="unknown", other_verbs=other_verbs, file=program.file)
            programs.setdefault(" ".join(words[:length]), group)
    return programs
