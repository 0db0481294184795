"""The options of a SPEC."""

from collections.abc import Mapping
from typing import TypeVar

from assay_worker.runtime import AdapterError

Choice = TypeVar("Choice")


def choose(option: str, word: str, choices: Mapping[str, Choice]) -> Choice:
    """The keys of `choices` are in lower case, and `word` may be in any."""
    if word.lower() not in choices:
        raise AdapterError(f"{option}={word} is not available; the choices are {', '.join(choices)}")
    return choices[word.lower()]


def is_on(option: str, word: str) -> bool:
    return choose(option, word, {"on": True, "off": False})
