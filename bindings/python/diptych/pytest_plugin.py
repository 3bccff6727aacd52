"""The `golden` fixture. pytest loads it wherever the package is installed, so it does nothing until it is used."""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from . import _native
from ._warnings import warn_all

if TYPE_CHECKING:
    from ._arrays import Image
    from ._picture import StrPath, Tolerance


class Run:
    """One process's part of a run."""

    def __init__(self, config: pytest.Config) -> None:
        folder = config.getoption("diptych_out") or os.environ.get("DIPTYCH_OUT") or "diptych-out"
        self.start = config.invocation_params.dir
        self.folder = self.start / folder
        self.goldens = _native.Goldens(self.folder, config.getoption("diptych_bless"))
        self.goldens.begin_run(os.environ.get("PYTEST_XDIST_TESTRUNUID", ""))


RUN = pytest.StashKey[Run]()


class Golden:
    """Holds pictures against goldens, for one test."""

    def __init__(self, run: Run, test: pytest.Item) -> None:
        self._run = run
        self._file = test.path
        self._test = _file_name(test.nodeid.partition("::")[2].replace("::", "."))
        self._count = 0

    def __call__(self, picture: "Image", path: "StrPath | None" = None, *, tolerance: "Tolerance" = "exact") -> None:
        """Fails unless the picture matches its golden. `path` starts from the test file's folder.

        By default it is `goldens/FILE/TEST.png`, and then `TEST.2.png` and so on; for floats, `.exr`.
        """
        __tracebackhide__ = True
        from ._arrays import rgba

        pixels = rgba("the picture", picture)
        self._count += 1
        stem = self._test if self._count == 1 else f"{self._test}.{self._count}"
        default = Path("goldens", self._file.stem, stem + (".exr" if pixels.dtype.kind == "f" else ".png"))
        golden = self._file.parent / (default if path is None else path)
        self._check(lambda goldens: goldens.check_picture(self._file.with_suffix("") / stem, pixels, golden, tolerance))

    def cases(self, path: "StrPath") -> None:
        """Fails unless a scene file, model or shader, or each case in a folder, passes `diptych test` on the CPU."""
        __tracebackhide__ = True
        self._check(lambda goldens: goldens.check_cases(self._file.parent / path))

    def _check(self, check: Callable[[_native.Goldens], tuple[list[str], list[str]]]) -> None:
        __tracebackhide__ = True
        # Reports spell paths from the working folder, which the test may have left.
        here = os.getcwd()
        os.chdir(self._run.start)
        try:
            failures, warnings = check(self._run.goldens)
        finally:
            os.chdir(here)
        warn_all(warnings)
        if failures:
            raise AssertionError("\n\n".join([*failures, f"report: {self._run.folder / 'index.html'}"]))


def _file_name(test: str) -> str:
    """A name that every file system takes. A hash keeps apart the parameters that it would spell alike."""
    plain = re.sub(r"[^\w.-]+", "-", test, flags=re.ASCII).strip("-")[:100]
    if re.fullmatch(r"[\w.]+", test, re.ASCII) and plain == test:
        return test
    return f"{plain}-{hashlib.sha256(test.encode()).hexdigest()[:8]}"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("diptych")
    group.addoption("--diptych-bless", action="store_true", help="write the goldens that are missing or would fail")
    group.addoption("--diptych-out", metavar="DIR", help="the folder for the report (default: diptych-out)")


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Golden:
    """Call it with a picture to hold that against its golden, or call its `cases` with a path."""
    if RUN not in request.config.stash:
        request.config.stash[RUN] = Run(request.config)
    return Golden(request.config.stash[RUN], request.node)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if run := session.config.stash.get(RUN, None):
        run.goldens.publish()
