"""What the tests share: real servers, receivers and a whole running service."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
