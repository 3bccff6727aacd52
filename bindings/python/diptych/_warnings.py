"""The library's warnings, as Python's."""

import sys
import warnings
from collections.abc import Iterable
from itertools import takewhile
from traceback import walk_stack


class RenderWarning(UserWarning):
    """Something is not drawn as its file asks."""


def warn_all(messages: Iterable[str]) -> None:
    """Blames the first caller outside this package."""
    for message in messages:
        modules = (frame.f_globals.get("__package__") for frame, _ in walk_stack(sys._getframe()))
        own_frames = sum(1 for _ in takewhile(lambda package: package == __package__, modules))
        warnings.warn(message, RenderWarning, stacklevel=own_frames + 1)
