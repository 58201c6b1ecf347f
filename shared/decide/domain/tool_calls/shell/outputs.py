"""What a command prints, where that can be told: for `$(…)`, `xargs` and `find -exec`."""

import posixpath
import re

from decide.domain.tool_calls import paths
from decide.domain.tool_calls.arguments import SOME_WORD, Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.shell import roles
from decide.domain.tool_calls.shell.options import Options

OPERATORS_OF_FIND = ("(", ")", "!", ",")
_ACTIONS_OF_FIND = ("-delete", "-exec", "-print", "-print0")


def of(given: Options, folder: Folder, stdin: Argument | None) -> Argument | None:
    reads_a_file = any(each.role in ("read", "search", "list") for each in given.operands)
    match given.program.prints:
        case "word" if not any(re.search(r"\s|%[nt]", e.text) for e in given.arguments):
            return Argument(SOME_WORD)
        case "folder" if folder.path:
            return Argument(folder.path)
        case "root" if folder.path == folder.workspace.folder != ".":
            return Argument(folder.workspace.root)
        case "input" if stdin and not (reads_a_file or given.flags):
            return stdin
        case "some lines" if stdin and stdin.is_glob and not reads_a_file:
            return stdin
        case "paths":
            return paths_found(given, folder)
        case "operands":
            return Argument(" ".join(each.argument.text for each in given.operands), known=False)
        case path if path.startswith(("/", "~/")):
            return Argument(paths.with_home(path, folder.workspace))
    return None


def paths_found(given: Options, folder: Folder) -> Argument | None:
    """A glob for the paths that `find`, `git ls-files` or `grep -l` prints."""
    operands = [each.argument for each in given.operands if each.role in ("list", "search")]
    starts = [each for each in operands if each.text not in OPERATORS_OF_FIND]
    resolved = [folder.resolve(each) or "" for each in starts or [Argument(".")]]
    # With no root, paths are relative, and these would be taken from the wrong folder.
    is_absolute = all(each.startswith("/") for each in resolved)
    is_relative = folder.path == "." and all(each and each[0] != "/" for each in resolved)
    if not (is_absolute or is_relative) or given.has("-L", "-H"):  # Those follow links.
        return None
    start = posixpath.commonpath(resolved) or "."
    names = given.value_of("-name", "-iname", "-path")
    for each in names:
        if roles.secrets_in(each._replace(text=f"**/{each.text}", is_glob=True), folder):
            return Argument(f"{start}/**/{each.text}", is_glob=True)
    has_logic = given.has("-not", "-o", "-or", "-path") or len(starts) < len(operands)
    # A test that comes after an action does not hold that action back.
    actions = [given.flags[each] for each in _ACTIONS_OF_FIND if each in given.flags]
    actions += [each.flag_at for each in given.values if each.role == "command"]
    has_logic |= any(each < name.position for each in actions for name in names)
    name = names[0].text if len(names) == 1 and names[0].known and not has_logic else "*"
    return Argument(f"{start}/**/{name}", is_glob=True)
