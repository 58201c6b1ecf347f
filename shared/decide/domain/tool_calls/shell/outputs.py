"""Predicts what a command prints, so that `$(…)`, `xargs` and `find -exec` can be judged."""

import posixpath
import re

from decide.domain.tool_calls import paths
from decide.domain.tool_calls.arguments import HARMLESS_WORD, Argument
from decide.domain.tool_calls.files import WorkDir
from decide.domain.tool_calls.shell import roles
from decide.domain.tool_calls.shell.options import Options

OPERATORS_OF_FIND = ("(", ")", "!", ",")
_ACTIONS_OF_FIND = ("-delete", "-exec", "-print", "-print0")


def predict_output(parsed: Options, cwd: WorkDir, stdin: Argument | None) -> Argument | None:
    """The command's output, by the `prints` entry in its program's table. None if unpredictable.

    `stdin` is the predicted input. A result with `known=False` is only approximate: its text can be
    searched for destructive commands, but is not trusted as a path or an argument.
    """
    reads_a_file = any(each.role in ("read", "search", "list") for each in parsed.operands)
    match parsed.program.prints:
        case "word" if not any(re.search(r"\s|%[nt]", e.text) for e in parsed.arguments):
            return Argument(HARMLESS_WORD)  # `date +%F`, but not `date "+%F %T"`, which prints two.
        case "folder" if cwd.path:
            return Argument(cwd.path)
        # The repository's root is known only if the call gave it, and no `cd` has happened since.
        case "root" if cwd.path == cwd.workspace.folder and cwd.path != ".":
            return Argument(cwd.workspace.root)
        case "input" if stdin and not (reads_a_file or parsed.flags):
            return stdin
        case "some lines" if stdin and stdin.is_glob and not reads_a_file:
            return stdin  # The paths that `find . | head` keeps still match the same glob.
        case "paths":
            return predict_paths(parsed, cwd)
        case "operands":
            return Argument(" ".join(each.argument.text for each in parsed.operands), known=False)
        case path if path.startswith(("/", "~/")):
            return Argument(paths.with_home(path, cwd.workspace))
    return None


def predict_paths(parsed: Options, cwd: WorkDir) -> Argument | None:
    """A glob for the paths that `find`, `git ls-files` or `grep -l` prints, or None if unknown.

    `find src -name '*.py'` gives `src/**/*.py`, with `src` resolved.
    """
    operands = [each.argument for each in parsed.operands if each.role in ("list", "search")]
    starts = [each for each in operands if each.text not in OPERATORS_OF_FIND]
    start_paths = [cwd.resolve(each) or "" for each in starts or [Argument(".")]]
    # Resolved paths are relative if the project's root is unknown, and then wrong after a `cd`.
    is_absolute = all(each.startswith("/") for each in start_paths)
    is_relative = cwd.path == "." and all(each and each[0] != "/" for each in start_paths)
    if not (is_absolute or is_relative) or parsed.has("-L", "-H"):  # These follow symbolic links.
        return None
    start = posixpath.commonpath(start_paths) or "."
    name_patterns = parsed.value_of("-name", "-iname", "-path")
    for each in name_patterns:  # A pattern that may match a secret wins over all others.
        if roles.secrets_in(each._replace(text=f"**/{each.text}", is_glob=True), cwd):
            return Argument(f"{start}/**/{each.text}", is_glob=True)
    has_operators = parsed.has("-not", "-o", "-or", "-path") or len(starts) < len(operands)
    action_positions = [parsed.flags[each] for each in _ACTIONS_OF_FIND if each in parsed.flags]
    action_positions += [each.flag_at for each in parsed.values if each.role == "command"]
    # `find -delete -name a` deletes everything, since the action comes before the filter.
    acts_first = any(at < name.position for at in action_positions for name in name_patterns)
    has_one_pattern = len(name_patterns) == 1 and name_patterns[0].known
    if has_one_pattern and not (has_operators or acts_first):
        return Argument(f"{start}/**/{name_patterns[0].text}", is_glob=True)
    return Argument(f"{start}/**/*", is_glob=True)
