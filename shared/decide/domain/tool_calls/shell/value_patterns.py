"""Checks for arguments that are harmless only in some forms, such as a sed script.

`IS_HARMLESS` maps a role, which a program's table gives to an argument, to the check of its text.
Text that fails its check is reported as an unknown effect.
"""

from collections.abc import Callable

import regex  # Before Python 3.11.5, `re` matches possessive groups wrongly.

_NO_PROGRAM = "cat|true|:|"
"""A pager or an editor that does nothing."""


def _sed_script() -> regex.Pattern[str]:
    """Scripts that only select, print and substitute. sed can also read, write and run."""

    def regex_up_to(end: str) -> str:
        # Seds disagree on whether a delimiter inside brackets ends the expression.
        brackets = rf"\[\^?+\]?+(?:\[:\w+:\]|[^\[\]\n{end}]|\[(?![:.=]))*+\]"
        return rf"(?:\\.|{brackets}|[^\\\[\n{end}])*+{end}"

    address = rf"(?:\d+(?:~\d+)?|\$|[+~]\d+|/{regex_up_to('/')}I?)"
    substitutions = "|".join(
        rf"s{end}{regex_up_to(end)}(?:\\[\s\S]|[^\\\n{end}])*+{end}[gpIi\d]*+"
        for end in map(regex.escape, "/|#,@:!%~")
    )
    return regex.compile(
        rf"""(?:
            [\s;}}]*+
            (?:{address}(?:\ *,\ *{address})?)? \ *+ !? \ *+  # 1,9   /start/,$
            (?: \{{                                          # The start of a group
              | [aic](?:\\[\s\S]|[^\\\n])*+                 # a text to append
              | (?:[pPdDqQnNgGhHx=]|{substitutions})         # p   s/old/new/g
                (?=\ *(?:[;\n}}]|\Z))
            )
        )*+[\s;}}]*+""",
        regex.VERBOSE,
    )


def _is_a_plain_awk_program(text: str) -> bool:
    """Whether it only computes and prints. awk can also read, write and run."""
    if regex.search(r"system|getline|ENVIRON|ARGV|SYMTAB|@|\\\n", text):
        return False
    _, prints, printed = text.partition("print")
    # After `print`, `>` may name a file and `|` a command. A comparison before a `{` is neither.
    printed = regex.sub(r"\|\||>=|>(?= ?\d+ ?[{)&])", "", printed)
    return not (prints and regex.search(r"[>|]", printed))


def _is_a_plain_jq_filter(text: str) -> bool:
    """Whether it reads only its input. jq and yq can also read variables and files."""
    return not regex.search(
        r"(?<![\w.])(?:(?:str)?env(?:subst)?|ENV|import|include|load\w*|eval)\b", text
    )


def _matching(pattern: str | regex.Pattern[str]) -> Callable[[str], object]:
    return regex.compile(pattern).fullmatch


IS_HARMLESS: dict[str, Callable[[str], object]] = {
    "name": _matching(r"(?:\w[\w.@+-]*)?"),  # origin, but no path and no URL
    "number": _matching(r"[\d.…]+[smhd]?"),  # 5, 1.5s; `…` stands for one word of `$(…)` output
    "process": _matching(r"[1-9]\d+|%\d|\$!"),  # 0, 1 and -1 stand for many processes
    "mode": _matching(r"[ugoa]*[+-]x|u[+-][rwx]+|0?(?:[67][045][045])"),  # +x, u+w, 644
    "format": _matching(r"(?![@-])(?!.*%(?:output|[^a-zA-Z%]*n))[\s\S]*"),  # `%n` sets a variable
    "date-format": _matching(r"\+[^/]*"),  # Any other operand sets the clock
    "ps-options": _matching(r"[auxwf]+|\d+"),  # `e` shows every process's variables
    "shell-option": _matching(r"pipefail|errexit|nounset|xtrace"),
    "no-program": _matching(_NO_PROGRAM),
    "compose-file": _matching(r"(?!.*(?:prod|staging|live|\.\.))\w[\w./-]*"),  # compose.dev.yml
    "temporary-name": _matching(r"/tmp/[\w.-]+XXX"),  # /tmp/build.XXXXXX
    "no-file": _matching(r"/dev/null"),
    "memory-limit": _matching(r"--max[-_]old[-_]space[-_]size=\d+|--experimental-vm-modules"),
    "git-setting": _matching(  # user.name=Ana, core.pager=cat
        r"(?i)(?:user\.(?:name|email)|color\.\w+|core\.quotepath|commit\.gpgsign|advice\.\w+)=.*"
        rf"|(?:core\.(?:pager|editor)|sequence\.editor)=(?:{_NO_PROGRAM})"
    ),
    "pytest-plugin": _matching(r"no:\w+"),  # no:cacheprovider
    "pytest-setting": _matching(r"addopts=|(?:log_\w*(?:cli|level)|timeout|asyncio_mode)=\w+"),
    "coverage-report": _matching(r"(?:term|term-missing|html|xml|json|lcov|)(?::skip-covered)?"),
    "comparand": _matching(r"[\w./…-]*"),  # `[[` runs the substitution in 'a[$(id)]'
    "fetched-ref": _matching(r"\w[\w./:-]*"),  # With `+`, it would overwrite a local branch
    "linker-flags": _matching(r"(?:(?:-s|-w|-X[ =]\S+) ?)*+"),  # -s -w -X main.version=1
    "sqlite-query": _matching(  # .tables, select * from orders
        r"(?is)(?!.*(?:load_extension|readfile|writefile|edit\b|fsdir|token|secret|passw))"
        r"(?:\.(?:tables|schema|indexes)[\w ]*"
        r"|(?:\s*+(?:select\b|explain\b|pragma \w+_(?:info|list))[^;]*+;?)++\s*)"
    ),
    "kubernetes-name": _matching(r"(?i)(?!.*secret)[\w.,/-]+"),  # pods, deploy/web
    "sed-script": _matching(_sed_script()),
    "awk-program": _is_a_plain_awk_program,
    "jq-filter": _is_a_plain_jq_filter,
}
