"""The options of a SPEC."""

from collections.abc import Mapping
from typing import TypeVar

from assay_worker.runtime import AdapterError

Choice = TypeVar("Choice")

# Users run these runtimes on several threads, so the work must be split. Two split it alike on every machine.
DEFAULT_THREADS = "2"
MOST_THREADS = 1024


def choose(option: str, word: str, choices: Mapping[str, Choice]) -> Choice:
    """The keys of `choices` are in lower case, and `word` may be in any."""
    if word.lower() not in choices:
        raise AdapterError(f"{option}={word} is not available; the choices are {', '.join(choices)}")
    return choices[word.lower()]


def thread_count(word: str) -> int | None:
    """None leaves the choice to the runtime, which takes every core."""
    if word.lower() == "auto":
        return None
    if not word.isdecimal() or not 1 <= int(word) <= MOST_THREADS:
        raise AdapterError(f"threads={word} is not available; the choices are 1 to {MOST_THREADS}, and auto")
    return int(word)


def is_on(option: str, word: str) -> bool:
    return choose(option, word, {"on": True, "off": False})
