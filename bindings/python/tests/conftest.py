import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session")
def suite():
    return Path(__file__).parents[3] / "tests" / "suite"


@pytest.fixture
def start(tmp_path):
    """Starts a script in a process of its own, which is killed if it outlives the test."""
    children = []

    def start_script(script, *arguments):
        (tmp_path / "script.py").write_text(textwrap.dedent(script))
        command = [sys.executable, "script.py", *arguments]
        children.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True))
        return children[-1]

    yield start_script
    for child in children:
        child.kill()
        child.communicate()
