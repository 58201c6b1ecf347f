"""A model that plays a script in this process, for tests of what decide does with its replies."""

import io
import json

from decide.tracking import cache
from decide.tracking.model_reader.reading import Reading
from decide.tracking.transcripts.files import Transcript
from support.stack import unique


def find(number, quote, content=None, **more):
    return {"message_index": number, "quote": quote, "content": content or quote, **more}


def reply(*finds):
    return json.dumps({"decisions": finds})


def lines_of(prompt, key):
    """The prompt's lines of JSON that have this key."""
    lines = (json.loads(line) for line in prompt.split("\n") if line.startswith("{"))
    return [each for each in lines if key in each]


def every_choice(prompt):
    """The reply of a model that finds each message which starts with "We "."""
    said = (each for each in lines_of(prompt, "message_index") if each["text"].startswith("We "))
    return reply(*(find(each["message_index"], each["text"].split(".")[0]) for each in said))


def turns(*texts):
    """A transcript whose turns alternate, starting with the user."""
    roles = ("user", "assistant")
    return json.dumps([{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)])


class Model:
    """Gives each of its replies in turn, and then repeats the last. One may be a function."""

    def __init__(self, *replies):
        self.name = self.shown = unique("model")
        self.folder = None
        self.replies, self.prompts = list(replies), []

    def ask(self, prompt, timeout):
        self.prompts.append(prompt)
        given = self.replies.pop(0) if self.replies[1:] else self.replies[0]
        return given(prompt) if callable(given) else given

    def read(self, text, **options):
        with cache.opened() as replies:
            messages = Transcript("test").messages(io.BytesIO(text.encode()))
            reading = Reading(messages, self, replies, **options)
            list(reading.go_on())
        return reading
