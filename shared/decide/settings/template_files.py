"""Loads question templates. One in the settings folder replaces the built-in one of that name."""

from pathlib import Path
from typing import Any

from decide.domain.errors import BadInput, BadSettings
from decide.domain.model import templates
from decide.domain.model.question import Question
from decide.domain.validation import parse, unknown
from decide.settings import home, loader


def _paths_by_name() -> dict[str, Path]:
    folders = (Path(__file__).with_name("templates"), home.settings_folder() / "templates")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.json"))}


def _read(path: Path) -> dict[str, Any]:
    with loader.blaming(path):
        content = loader.decoded(loader.read_file(path))
        if not isinstance(content, dict) or not isinstance(content.get("variables", {}), dict):
            raise BadInput("a template is a JSON object, and so are its variables")
        if not isinstance(content.get("options", []), list | str):
            raise BadInput("a template's options are a list")
        return content


def _read_all() -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The templates that can be read, and for each of the others, by name, why it cannot."""
    readable = []
    mistakes = {}
    for name, path in sorted(_paths_by_name().items()):
        try:
            template = _read(path)
            readable.append({**template, "name": name, "variables": templates.variables(template)})
        except BadSettings as error:
            mistakes[name] = str(error)
    return readable, mistakes


def listed() -> list[dict[str, Any]]:
    return _read_all()[0]


def mistakes() -> dict[str, str]:
    return _read_all()[1]


def question(request: dict[str, Any]) -> Question:
    """The question in a request's body, filled in from its `template` if it names one."""
    fields = {key: value for key, value in request.items() if key != "template"}
    if (name := request.get("template")) is None:
        return parse(Question, fields).must_offer_a_choice()
    files = _paths_by_name()
    path = files.get(str(name))
    if path is None:
        raise BadInput(f"There is an {unknown('template', str(name), files)}.")
    return templates.expand(path.stem, _read(path), fields).must_offer_a_choice()
