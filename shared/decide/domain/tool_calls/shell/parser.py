"""Parses a command line with tree-sitter, and turns its tree into the forms of `syntax.py`.

The grammar is made for editors, and in places differs from bash: it passes over stray characters,
misses backticks in a here-document, and binds a redirection to a whole list. So the tree only says
where things are. What lies between its nodes is checked here, and lists are kept flat.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from decide.domain import limits
from decide.domain.tool_calls.shell import quoting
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

_BASH = Language(tree_sitter_bash.language())
_MAX_ATTEMPTS = 10
_OPERATORS = {";": ";", "&": "&", "&&": "&&", "||": "||", "|": "|", "|&": "|"}
_KEYWORDS = frozenset(("(", ")", "{", "}", "$(", "<(", "`", "!", "do", "done", "while", "until"))
_NEED_A_BLANK = ("{", "!", "do", "while", "until", "if", "then", "elif", "else")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_TESTS = ("test_command", "unary_expression", "binary_expression")
_BLANKS = re.compile(r"(?:[ \t](?:\\\n)?)+")
"""What may stand between two words. A line may be continued only after a blank."""
_SIMPLE_SUBSTITUTION = re.compile(r"\$\([^(]|`[\w ./=-]+`$")
"""`$(…)` but not `$((…))`, or backticks around plain words. Backticks have quoting of their own."""
_BETWEEN_STATEMENTS = re.compile(r"(?:[ \t\n](?:\\\n)?)*")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def parse(line: str) -> Script:
    """The line's steps. It raises `Unreadable` if bash might read the line in any other way."""
    if len(line) > limits.COMMAND_CHARS:
        raise Unreadable("it is too long")
    # The time that tree-sitter takes grows with the square of their number.
    if sum(map(line.count, "|(`")) > limits.COMMAND_BRACKETS:
        raise Unreadable("it has too many pipes and brackets")
    if "\0" in line:
        raise Unreadable
    # Bash treats non-ASCII characters as letters. Parsing each as `x` keeps byte offsets equal to
    # string offsets. A lone `-` becomes `x` too, as the grammar drops it before a redirection.
    parser_input = bytearray(re.sub(r"[^\0-~]|(?<= )-(?= )", "x", line).encode())
    for _ in range(_MAX_ATTEMPTS):
        root = Parser(_BASH).parse(bytes(parser_input)).root_node
        if root.has_error:
            break
        try:
            return _TreeReader(line).read_program(root)
        except _MissedLineEnd as missed:
            parser_input[missed.position] = ord(";")
        except RecursionError:
            raise Unreadable("it has too many commands") from None
    raise Unreadable


class _MissedLineEnd(Exception):
    """The grammar missed a newline, as it may after a long pipeline. `parse` retries with `;`."""

    def __init__(self, position: int) -> None:
        self.position = position


class _TreeReader:
    """Converts tree-sitter's nodes, raising `Unreadable` where bash might read them otherwise."""

    def __init__(self, line: str) -> None:
        self.line = line

    def text_of(self, node: Node) -> str:
        return self.line[node.start_byte : node.end_byte]

    def gap_between(self, before: Node, after: Node) -> str:
        return self.line[before.end_byte : after.start_byte]

    def read_program(self, root: Node) -> Script:
        nodes = root.children
        if not nodes:
            raise Unreadable("it is empty")
        around = self.line[: nodes[0].start_byte] + self.line[nodes[-1].end_byte :]
        if around.strip(" \t\n"):
            raise Unreadable
        return self.read_script(nodes)

    def read_script(self, nodes: Sequence[Node]) -> Script:
        steps: list[Step] = []
        self.add_steps(steps, nodes, ";")
        return tuple(steps)

    def add_steps(self, steps: list[Step], nodes: Sequence[Node], joined_by: str) -> None:
        """Appends the statements among these nodes, each with the operator before it."""
        self.must_be_separate(nodes)
        for node in nodes:
            if node.type in _OPERATORS:
                joined_by = _OPERATORS[node.type]
            elif node.type not in _KEYWORDS and node.type != "comment":
                self.add_statement(steps, node, joined_by)
                joined_by = ";"

    def must_be_separate(self, nodes: Sequence[Node]) -> None:
        """Checks that only whitespace lies between the nodes, and enough for bash to split them."""
        for before, after in pairwise(nodes):
            gap_between = self.gap_between(before, after)
            if not _BETWEEN_STATEMENTS.fullmatch(gap_between):
                raise Unreadable
            if after.type == "comment" or before.type in _NEED_A_BLANK:
                is_separate = bool(gap_between)
            else:
                has_newline = "\n" in gap_between.replace("\\\n", "")
                # Operators and keywords are the grammar's unnamed nodes, like the `;` in `a;b`.
                one_is_punctuation = not (before.is_named and after.is_named)
                # These begin with their own keyword, as in `while a; do b; done`.
                starts_a_clause = after.type in ("do_group", "elif_clause", "else_clause")
                is_separate = has_newline or one_is_punctuation or starts_a_clause
            if not is_separate:
                raise Unreadable

    def add_statement(self, steps: list[Step], node: Node, joined_by: str) -> None:
        children = node.children
        match node.type:
            case "list" | "pipeline":
                self.add_steps(steps, children, joined_by)
            case "redirected_statement" if children[0].type not in _REDIRECTS:
                self.add_statement(steps, children[0], joined_by)
                self.must_be_on_one_line(children)
                self.add_arguments(steps, children[1:])
            case "command" | "redirected_statement" | "declaration_command" | "unset_command":
                steps.append(Step(joined_by, Command((), ())))
                self.must_be_on_one_line(children)
                self.add_arguments(steps, children)
            case "variable_assignment":
                steps.append(Step(joined_by, Command((), ())))
                self.add_arguments(steps, [node])
            case _:
                steps.append(Step(joined_by, self.read_compound(node)))

    def read_compound(self, node: Node) -> Command | Block | Loop | Unsupported:
        children = node.children
        match node.type, children[0].type if children else "":
            case "subshell", _:
                return Block(self.read_script(children), is_subshell=True)
            case ("compound_statement", "{") | ("negated_command", _):
                return Block(self.read_script(children))
            case "if_statement", _:
                return Block(tuple(self.read_branches(node)))
            case "while_statement", _:
                self.must_be_separate(children)
                return Loop(
                    None, (), self.read_script(children[:-1]) + self.read_body(children[-1])
                )
            case "for_statement", "for" if values := node.children_by_field_name("value"):
                for_name_in = children[:3]
                from_the_last_value = children[2 + len(values) :]
                self.must_be_on_one_line([*for_name_in, *values])
                self.must_be_separate(from_the_last_value)
                words = tuple(map(self.read_word, values))
                return Loop(self.text_of(children[1]), words, self.read_body(children[-1]))
            case "test_command", _:
                return self.read_test(node)
        return self.read_unsupported(node)

    def read_body(self, node: Node) -> Script:
        return self.read_script(node.children)

    def read_branches(self, node: Node) -> Iterator[Step]:
        """The tests and branches of an `if`, each as a block that may be skipped."""
        self.must_be_separate(node.children)
        branch: list[Node] = []
        for child in [*node.children, None]:
            is_a_clause = child is not None and child.type in ("elif_clause", "else_clause")
            if child and not is_a_clause and child.type not in ("if", "then", "elif", "else", "fi"):
                branch.append(child)
                continue
            yield Step(";", Block(self.read_script(branch), is_optional=True))
            branch = []
            if child and is_a_clause:
                yield from self.read_branches(child)

    def read_test(self, node: Node) -> Command | Unsupported:
        """`[ … ]` or `[[ … ]]`, as a command with those words."""
        leaves = list(_leaves_of_a_test(node))
        if not all(_BLANKS.fullmatch(self.gap_between(*pair)) for pair in pairwise(leaves)):
            return self.read_unsupported(node)
        words: list[Word] = []
        for leaf in leaves:
            if leaf.type in ("[", "]", "[[", "]]", "!", "=", "==", "!=", "test_operator"):
                words.append((Text(self.text_of(leaf), quoted=True),))
            elif leaf.is_named:
                words.append(self.read_word(leaf))
            else:
                return self.read_unsupported(node)
        return Command((), tuple(words[:-1]))  # Without the closing bracket.

    def read_unsupported(self, node: Node) -> Unsupported:
        steps: list[Step] = []
        remaining = node.children[::-1]
        while remaining:
            child = remaining.pop()
            if child.type in ("command", "redirected_statement"):
                self.add_statement(steps, child, ";")
            else:
                remaining += reversed(child.children)
        return Unsupported(self.text_of(node), tuple(steps))

    def must_be_on_one_line(self, nodes: Sequence[Node]) -> None:
        for before, after in pairwise(nodes):
            gap_between = self.gap_between(before, after)
            if match := re.match(r"[ \t]*\n", gap_between):
                raise _MissedLineEnd(before.end_byte + match.end() - 1)
            needs_no_blank = after.type in _REDIRECTS and self.text_of(after)[0] in "<>&"
            # In `2>x`, the digit belongs to the redirection.
            needs_no_blank &= not self.text_of(before).isdigit()
            if not (_BLANKS.fullmatch(gap_between) or (needs_no_blank and not gap_between)):
                raise Unreadable

    def add_arguments(self, steps: list[Step], nodes: Sequence[Node]) -> None:
        """Adds assignments, words and redirections to the last step."""
        for node in nodes:
            step = steps[-1]
            command = step.statement
            if node.type in _REDIRECTS:
                self.add_redirect(steps, node)
            elif not isinstance(command, Command):
                raise Unreadable
            elif node.type == "variable_assignment" and not command.words:
                assignments = (*command.assignments, self.read_assignment(node))
                steps[-1] = step._replace(statement=command._replace(assignments=assignments))
            else:
                words = (*command.words, self.read_word(node))
                steps[-1] = step._replace(statement=command._replace(words=words))

    def read_assignment(self, node: Node) -> tuple[str, Word]:
        name, operator, *value = node.children
        if operator.type != "=" or not _NAME.fullmatch(self.text_of(name)):
            raise Unreadable
        return self.text_of(name), self.join_nodes(value, operator.end_byte, node.end_byte)

    def add_redirect(self, steps: list[Step], node: Node) -> None:
        operator, *rest = (each for each in node.children if each.type != "file_descriptor")
        descriptor = self.line[node.start_byte : operator.start_byte]
        if descriptor and not descriptor.isdigit():
            raise Unreadable
        if not rest:  # `2>&-` closes a file.
            return
        if self.gap_between(operator, rest[0]).strip(" \t"):
            raise Unreadable
        if node.type == "heredoc_redirect":
            self.add_here_document(steps, operator, rest)
            return
        # In `cmd > out arg`, the grammar treats `arg` as a second file, and bash as an argument.
        # A here-string (`<<<`) gives a command its input just as a here-document does.
        self.must_be_on_one_line(rest)
        _append_redirect(steps, operator.type.replace("<<<", "<<"), self.read_word(rest[0]))
        self.add_arguments(steps, rest[1:])

    def add_here_document(self, steps: list[Step], operator: Node, nodes: list[Node]) -> None:
        start, *same_line = (e for e in nodes if e.type not in ("heredoc_body", "heredoc_end"))
        end_of_line = (same_line or [start])[-1].end_byte
        if "\n" in self.line[start.start_byte : end_of_line].replace("\\\n", ""):
            raise Unreadable
        following = self.line[end_of_line:]
        word, length = quoting.read_here_document(
            self.text_of(start), following, operator.type == "<<-"
        )
        if end_of_line + length != nodes[-1].end_byte:
            raise Unreadable
        _append_redirect(steps, "<<", word)
        # The rest of the line, as in `cat <<EOF > file && ls`, is inside this node.
        is_an_argument = [e.type in _REDIRECTS or e.type == "word" for e in same_line]
        count = [*is_an_argument, False].index(False)  # How many arguments come first.
        self.must_be_on_one_line([start, *same_line[: count + 1]])  # And any operator after them.
        self.add_arguments(steps, same_line[:count])
        self.add_steps(steps, same_line[count:], ";")

    def read_word(self, node: Node) -> Word:
        return self.join_nodes([node], node.start_byte, node.end_byte)

    def join_nodes(self, nodes: Sequence[Node], start: int, end: int) -> Word:
        """The word that these nodes make, if nothing else lies between `start` and `end`."""
        if "".join(map(self.text_of, nodes)) != self.line[start:end]:
            raise Unreadable
        if any(each.type == "$" for each in nodes[:-1]):
            raise Unreadable  # The grammar has missed an expansion, such as `$"text"`.
        return tuple(part for node in nodes for part in self.read_parts(node))

    def read_parts(self, node: Node, quoted: bool = False) -> Word:
        source = self.text_of(node).lstrip() if quoted else self.text_of(node)
        match node.type:
            case "command_name" | "concatenation" | "variable_assignment":
                return self.join_nodes(node.children, node.start_byte, node.end_byte)
            case "raw_string":
                return (Text(source[1:-1], quoted=True),)
            case "string":
                return self.read_double_quoted(node)
            case "simple_expansion" | "expansion" if match := quoting.VARIABLE.fullmatch(source):
                return (Variable(match[1] or match[2], quoted),)
            case "expansion" if match := quoting.EDITED_VARIABLE.fullmatch(source):
                return (Variable(match[1], quoted, edited_as=source),)
            case "command_substitution" if _SIMPLE_SUBSTITUTION.match(source):
                return (Substitution(self.read_script(node.children), source, quoted),)
            case "process_substitution" if source.startswith("<("):
                return (
                    Substitution(self.read_script(node.children), source, quoted, is_file=True),
                )
            case "ansi_c_string" if re.fullmatch(r"\$'(?:[^\\']|\\[nt])*'", source):
                return (Text(source[2:-1].replace("\\n", "\n").replace("\\t", "\t"), quoted=True),)
            case "brace_expression":
                return quoting.read_unquoted(source)
            case _ if not node.children and node.type != "ansi_c_string":
                return quoting.read_unquoted(source)
        return (self.read_unsupported(node),)

    def read_double_quoted(self, node: Node) -> Word:
        parts: list[Part] = []
        position = node.start_byte + 1
        for child in node.named_children:
            if child.type == "string_content":
                continue
            # The grammar counts the blanks before a `$` as part of the expansion.
            start = child.end_byte - len(self.text_of(child).lstrip())
            parts.append(quoting.read_double_quoted(self.line[position:start]))
            parts += self.read_parts(child, quoted=True)
            position = child.end_byte
        return (*parts, quoting.read_double_quoted(self.line[position : node.end_byte - 1]))


def _append_redirect(steps: list[Step], operator: str, word: Word) -> None:
    steps[-1] = steps[-1]._replace(redirects=(*steps[-1].redirects, Redirect(operator, word)))


def _leaves_of_a_test(node: Node) -> Iterator[Node]:
    for child in node.children:
        yield from _leaves_of_a_test(child) if child.type in _TESTS else [child]
