"""The library's warnings, as Python's."""

import warnings
from collections.abc import Iterable


class RenderWarning(UserWarning):
    """Something is not drawn as its file asks."""


def warn_all(messages: Iterable[str]) -> None:
    """Blames the caller of the method that calls it."""
    for message in messages:
        warnings.warn(message, RenderWarning, stacklevel=3)
