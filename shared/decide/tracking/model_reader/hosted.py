"""Asks a model over HTTP, through Pydantic AI: a hosted API, or a local server such as Ollama."""

import os

from decide.domain.errors import ReaderFailed
from decide.domain.text import shorten
from decide.settings import extras
from decide.tracking.model_reader import running

_OLLAMA = "http://localhost:11434/v1"
"""Where Ollama listens unless it is told otherwise. Pydantic AI assumes no address."""


def ask(model: str, prompt: str, timeout: float) -> str:
    import asyncio

    os.environ.setdefault("OLLAMA_BASE_URL", _OLLAMA)
    try:
        return asyncio.run(asyncio.wait_for(_ask(model, prompt), timeout))
    except TimeoutError:
        raise running.timeout_error(timeout) from None
    except ImportError as error:
        raise ReaderFailed(
            f"its library is missing ({shorten(str(error), 200)}). For OpenAI, Anthropic and "
            f"Ollama: {extras.install_command('readers')}"
        ) from None
    except ReaderFailed:
        raise
    except Exception as error:  # Each provider's SDK has errors of its own.
        raise running.reported_error(str(error) or type(error).__name__) from None


async def _ask(name: str, prompt: str) -> str:
    from pydantic_ai.direct import model_request
    from pydantic_ai.exceptions import ModelAPIError
    from pydantic_ai.messages import ModelRequest
    from pydantic_ai.models import infer_model

    async with infer_model(name) as model:
        try:
            response = await model_request(model, [ModelRequest.user_text_prompt(prompt)])
        except ModelAPIError as error:
            raise running.reported_error(f"at {model.base_url}: {error}") from None
    if response.finish_reason == "content_filter":
        raise ReaderFailed("the model refused")
    return response.text or ""
