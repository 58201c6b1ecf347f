import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import ROOT
from support.jobs import auth_example
from support.stack import Stack

SOURCES = ("shared", "services", "workers")


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def test_the_three_roots_stay_one_namespace_package():
    assert [root for root in SOURCES if (ROOT / root / "decide/__init__.py").exists()] == []


@pytest.mark.timeout(400)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_runs_the_main_job(source, tmp_path, smtp):
    copy, venv = tmp_path / "copy", tmp_path / "venv"
    for root in SOURCES:
        shutil.copytree(ROOT / root, copy / root, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
        target = next((copy / "dist").glob("*.whl"))
    else:
        git = ("git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.com")
        for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "Test")):
            run(*git, *step)
        target = f"git+file://{copy}"

    # The new environment borrows the libraries, but not the .pth file that leads to the checkout.
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    packages = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    flags = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    run(venv / "bin/python", "-m", "pip", "install", *flags, target)
    shutil.rmtree(copy)

    where = "import decide.api, sys; assert decide.api.__file__.startswith(sys.prefix)"
    run(venv / "bin/python", "-c", where, cwd=tmp_path)
    with Stack(tmp_path, str(venv / "bin/decide")) as stack:
        auth_example(stack, smtp)
