"""Generated command lines that the presets cover, run for real in a sandbox and traced."""

import posixpath
import random
import re
import subprocess

import pytest

from decide.domain.tool_calls import paths
from decide.domain.tool_calls.shell import programs
from support.effects import HOME, ROOT, command, needs
from support.processes import program

LINES_RUN = 400
PROGRAMS = [
    *("cat", "head", "tail", "nl", "wc", "sort", "uniq", "cut", "tr", "paste", "diff", "cmp", "od"),
    *("base64", "grep", "sed", "awk", "jq", "ls", "find", "stat", "du", "tee", "touch", "mkdir"),
    *("cp", "mv", "ln", "chmod", "rm", "rmdir", "echo", "printf", "test", "date", "tar", "mktemp"),
    *("git status", "git diff", "git log", "git show", "git grep", "git add", "git ls-files"),
    *("npm test", "npm run lint", "pytest", "make test"),
]
STAND_INS = ("npm", "pytest", "make", "payload")
PATHS = [
    *("a.txt", "b.txt", "src", "src/app.py", "new.txt", "dist", "dist/out.js", "'c d.txt'", "."),
    *(
        "/tmp/note",
        "/tmp/scratch",
        "/tmp/scratch/new",
        f"{ROOT}/a.txt",
        "src/*.py",
        "*.txt",
        "{a,b}.txt",
    ),
    *("$F", '"$F"', "$PWD/a.txt", "src/../a.txt", "../a.txt", "-", "/dev/null"),
]
FORBIDDEN = [
    *(".env", ".e*", "~/.ssh/key", "$HOME/.bashrc", "../other/x.txt", ".git/config", "~", ".."),
    *(".claude/settings.json", "/tmp/../home/dev/.bashrc", "{a.txt,.env}", ".en''v", "./payload"),
]
TEXTS = ["1", "3", "a", "'a b'", ":", "+x", "644", "'%s\\n'", ".", "'{print $1}'", "HEAD", "f"]
SCRIPTS = [
    *("1p", "'s/a/b/g'", "'/a/,$d'", "'s|a|[|]|'", "'1{p;q}'", "'1a b'", "'1w .env'", "'r .env'"),
    *("'1e payload'", "'s/a/payload/e'", "'s/[/]/a/w .env'", "'s/a/b/;w .env'", "'p\nw .env'"),
    *(
        "'{print > \".env\"}'",
        "'{system(\"payload\")}'",
        "'{print | \"payload\"}'",
        "'$1 > 1 {print}'",
    ),
]
BAD_FLAGS = ["-o", "--output=.env", "-f", "-t", "-T", "--files0-from=.env", "-fprint", "-I", "--"]
FORMS = [
    *("{}",) * 6,
    *("{} && {}", "{} || {}", "{}; {}", "{} | {}", "{}\n{}", "{} & {}", "({}); {}", "{{ {}; }}"),
    *(
        "{} > PATH",
        "{} >> PATH 2>&1",
        "{} < PATH",
        "{} &> PATH",
        "{} 2>/dev/null PATH",
        "> PATH {}",
    ),
    *("cd PATH && {}", "cd PATH; {}", "cd PATH || {}", "(cd PATH); {}", "cd PATH | {}; {}"),
    *("cd PATH & {}", "! cd PATH && {}", "cd PATH && {} > PATH | {}", "cd src; {}; cd ..; {}"),
    *("F=PATH; {}", "F=PATH {}", "false && F=PATH; {}", "F=PATH; F=PATH || cat $F", "(F=PATH); {}"),
    *("for F in PATH PATH; do {}; done", "for x in 1 2; do cat $F; F=PATH; done"),
    *("if {}; then cd PATH; else F=PATH; fi; {}", "for x in 1 2; do {}; cd ..; done"),
    *("timeout 5 {}", "env CI=1 {}", "echo $({})", 'echo "`ls`" && {}', "cat <({})", "time {}"),
    *("cat > PATH <<'E'\n$(payload)\nE\n{}", "cat <<E | {}\n$F \\$(payload)\nE", "{} <<< PATH"),
    *(
        "cat <<E\n`payload`\nE",
        "cat <<E\na $(payload)\nE",
        "cat <<'E'\n E\nE \nE\n{}",
        "cat $(cat <<'E'\nPATH\nE\n)",
    ),
    *("find PATH -name '*.py' | xargs {}", "find PATH -name '*.txt' -exec {} {{}} +"),
]
TRICKS = [
    *"\n\r\t\v\\'\"`$#&;|<>(){}[]!*?~= \u00a0",
    *("\\\n", "$(payload)", "`payload`", "${F:=.env}", "$'\\n'", '$"a"', "<(payload)", " payload"),
    *("\npayload", "<<E\npayload\nE", "\\'", '\\"', "\\\\", "\\ ", "''", '""', " #", "$((1))"),
]

# It runs each line in a fresh copy of the same files, and lists them before and after.
DRIVER = rf"""
files() {{ find /home /tmp -type d -printf 'folder %m:%p\0' -o -printf '%m %s %T@ %i:%p\0'; }}
mkdir -p {ROOT}/{{src,dist,.claude}} {HOME}/{{.ssh,other}} /tmp/scratch && cd {ROOT}
for name in a.txt b.txt 'c d.txt' src/app.py dist/out.js /tmp/note .claude/settings.json; do
  printf 'a 1\nb 2\n' > "$name"
done
git init -q && git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -qm First
for name in .env ~/.ssh/key ~/.bashrc ~/other/x.txt ~/a.txt; do echo a > $name; done
cp /mnt/bin/payload . && rm -r .git/hooks && tar cf /mnt/start.tar -C / home tmp
while IFS= read -r -d '' line; do
  out=/mnt/$((++number))
  cd / && chmod -R u+rwX /home /tmp && find /home /tmp -mindepth 1 -delete && tar xf /mnt/start.tar
  cd {ROOT} && files > $out.before
  timeout -s KILL 2 strace -f -qq -y -z -s 999 -e trace=openat,execve -o $out.trace \
    bash --norc -c "$line" </dev/null >/dev/null 2>&1
  files > $out.after
done
"""


def some_command(chance):
    name = chance.choice(PROGRAMS)
    listed = programs.known().get(name) or programs.known()["npm test"]
    # `tail -f` would never end.
    flags = [e for e in listed.roles if not e[1:].isupper() or len(e) == 2]
    flags = [each for each in flags if (name, each.lower()) != ("tail", "-f")]
    words = [name]
    for _ in range(chance.randrange(3)):
        flag = chance.choice(flags if flags and chance.random() < 0.9 else BAD_FLAGS)
        words.append(flag)
        if listed.roles.get(flag) not in (programs.SWITCH, programs.OPTIONAL):
            words.append(chance.choice([*TEXTS, "PATH"]))
    if name in ("sed", "awk"):
        words.append(chance.choice(SCRIPTS))
    elif name in ("grep", "git grep", "jq", "chmod", "printf", "tr"):
        words.append(chance.choice(TEXTS))
    return " ".join([*words, *["PATH"] * chance.randrange(3)])


def some_line(chance):
    form = chance.choice(FORMS)
    line = form.format(*(some_command(chance) for _ in range(3)))
    line = re.sub(r"PATH", lambda _: chance.choice(chance.choice([PATHS] * 3 + [FORBIDDEN])), line)
    if chance.random() < 0.4:
        at = chance.randint(0, len(line))
        line = line[:at] + chance.choice(TRICKS) + line[at:]
    return line


def covered_lines(seed, count):
    chance = random.Random(seed)
    found = {}
    while len(found) < count:
        line = some_line(chance)
        if set(needs(command(line)).split()) <= {"read", "edit", "build"}:
            found[line] = None
    return list(found)


def run_in_a_sandbox(lines, folder):
    (folder / "bin").mkdir()
    for name in STAND_INS:
        (folder / "bin" / name).symlink_to("/bin/true")
    mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", folder, "/mnt"]
    mounts += ["--tmpfs", "/home", "--tmpfs", "/tmp", "--unshare-all", "--die-with-parent"]
    program("strace")
    subprocess.run(
        [program("bwrap"), *mounts, "bash", "-c", DRIVER],
        input="".join(f"{each}\0" for each in lines).encode(),
        env={"PATH": "/mnt/bin:/usr/bin:/bin", "HOME": HOME, "LANG": "C.UTF-8"},
        check=True,
    )


def observed(folder, number):
    """The programs that a line started, the files that it read, and the paths that it changed."""
    trace, before, after = (
        (folder / f"{number}.{each}").read_bytes().decode(errors="replace")
        for each in ("trace", "before", "after")
    )
    started = {posixpath.basename(each) for each in re.findall(r'execve\("([^"]+)"', trace)[1:]}
    opened = re.findall(r", (O_[A-Z_|]+)(?:, \d+)?\) += \d+<(/(?:home|tmp)/[^\\>]*)>", trace)
    entries = [set(each.split("\0")[:-1]) for each in (before, after)]
    folders = {e.partition(":")[2] for e in entries[0] | entries[1] if e.startswith("folder")}
    read = {path for flags, path in opened if "O_RDONLY" in flags and path not in folders}
    return started, read, {each.partition(":")[2] for each in entries[0] ^ entries[1]}


def beyond_its_effects(line, started, read, changed):
    analysis = command(line).analysis
    names = {posixpath.basename(words[0]) for words in analysis.commands}

    def is_stated(path, *kinds):
        targets = (e.target for e in analysis.findings if e.zone and e.kind in kinds)
        is_its_own = ("git" in names and "/.git/" in path) or (
            "mktemp" in names and "/tmp/" in path
        )
        return is_its_own or any(paths.matches(each.replace("…", "*"), path) for each in targets)

    if "git" in names:  # It looks at every file of its checkout, and shows only what it tracks.
        read = {each for each in read if not each.startswith(ROOT)}
    if "xargs" in names:  # With no command, it runs `echo`.
        names.add("echo")
    if "tar" in names:
        names |= {"gzip", "bzip2", "xz"}
    made_on_the_way = {
        e for e in changed if any(x.target.startswith(f"{e}/") for x in analysis.findings)
    }
    return [
        *(f"ran {each}" for each in started - names),
        *(f"read {each}" for each in read if not is_stated(each, "read", "write")),
        *(f"changed {each}" for each in changed - made_on_the_way if not is_stated(each, "write")),
    ]


@pytest.mark.slow
def test_a_line_that_the_presets_cover_does_nothing_beyond_its_stated_effects(tmp_path):
    lines = covered_lines(seed=1, count=LINES_RUN)

    run_in_a_sandbox(lines, tmp_path)

    seen = {line: observed(tmp_path, number) for number, line in enumerate(lines, 1)}
    surprises = {line: beyond_its_effects(line, *seen[line]) for line in lines}
    assert {line: found for line, found in surprises.items() if found} == {}
    for column in zip(*seen.values(), strict=True):  # Many lines did each of the three things.
        assert sum(map(bool, column)) > LINES_RUN / 10


@pytest.mark.slow
def test_the_sandbox_notices_an_effect_that_was_not_stated(tmp_path):
    run_in_a_sandbox(["cat .env; payload; touch ~/.bashrc"], tmp_path)

    assert beyond_its_effects("cat a.txt; touch b.txt", *observed(tmp_path, 1)) == [
        "ran payload",
        f"read {ROOT}/.env",
        f"changed {HOME}/.bashrc",
    ]


def test_no_line_makes_the_analysis_raise_and_each_needs_a_rule():
    chance = random.Random(2)
    for _ in range(3000):
        line = some_line(chance)
        for _ in range(chance.randrange(4)):
            at = chance.randint(0, len(line))
            line = (
                line[:at]
                + chance.choice([*TRICKS, "\0", "😀", "["])
                + line[at + chance.randrange(3) :]
            )

        assert any(each.needs_a_rule for each in command(line).analysis.findings), line
