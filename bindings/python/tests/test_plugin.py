import json
import sys

import pytest

import diptych

TESTS = """
import numpy as np, pytest

@pytest.mark.parametrize("name", ["a/b", "a:b"])
def test_grey(golden, name):
    golden(np.full((8, 8, 3), LEVEL + ord(name[1]), np.uint8))
    golden(np.zeros((8, 8, 4), np.float32))

def test_named(golden):
    golden(np.full((8, 8, 3), 9, np.uint8), "pictures/nine.png", tolerance="parity")
"""


def run(pytester, *flags, level=0, **outcomes):
    pytester.makepyfile(test_a=TESTS.replace("LEVEL", str(level)))
    result = pytester.runpytest_subprocess("-p", "no:cacheprovider", *flags)
    result.assert_outcomes(**outcomes)
    return str(result.stdout), json.loads((pytester.path / "diptych-out/report.json").read_text())


@pytest.fixture(autouse=True)
def without_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_goldens_are_blessed_checked_and_reported(pytester, flags):
    output, _ = run(pytester, *flags, failed=3)
    assert "there is no golden" in output
    assert "--diptych-bless" in output
    assert not (pytester.path / "goldens").exists()

    run(pytester, *flags, "--diptych-bless", passed=3)
    assert len(list((pytester.path / "goldens/test_a").iterdir())) == 4

    output, report = run(pytester, *flags, level=40, failed=2, passed=1)
    assert "64 pixels (100.00%) differ" in output
    assert (report["passed"], report["failed"]) == (1, 2)
    for case in report["cases"]:
        assert case["status"] == "passed" or (pytester.path / "diptych-out" / case["checks"][0]["difference"]).is_file()

    _, report = run(pytester, *flags, passed=3)
    assert (report["passed"], report["failed"]) == (5, 0)


def test_cases_have_the_command_s_goldens_and_verdicts(pytester):
    scene = "image.size = [32, 24]\nlight = [{ intensity = 2 }]\n[[object]]\nshape = 'sphere'\n"
    file = pytester.makefile(".scene.toml", a=scene)
    pytester.makepyfile(test_a="def test_all(golden): golden.cases('.')\ndef test_none(golden): golden.cases('no.glb')")
    pytester.runpytest_subprocess("--diptych-bless").assert_outcomes(passed=1, failed=1)
    assert diptych.compare(pytester.path / "goldens/a.png", diptych.render(file))

    file.write_text(scene.replace("= 2", "= 3"))
    result = pytester.runpytest_subprocess("-k", "all")
    result.stdout.fnmatch_lines(["*input: light*intensity*"])
    assert pytester.run(sys.executable, "-m", "diptych", "bless", "--from", "diptych-out").ret == 0
    pytester.runpytest_subprocess("-k", "all").assert_outcomes(passed=1)


def test_a_project_that_does_not_use_it_gets_no_folder(pytester):
    pytester.makepyfile("def test_nothing(): pass")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    assert not (pytester.path / "diptych-out").exists()


def test_a_blessing_that_could_not_hold_is_no_pass(pytester):
    pytester.makepyfile("""
        import numpy as np, pytest

        @pytest.mark.parametrize("depth, name", [(1, "a.exr"), (1, "a.exr"), (2, "a.exr")])
        def test_shared(golden, depth, name, monkeypatch, tmp_path):
            monkeypatch.chdir(tmp_path)
            golden(np.full((4, 4), float(depth)), name)

        def test_lossy(golden):
            golden(np.zeros((4, 4, 3), np.uint8), "a.jpg")
    """)
    result = pytester.runpytest_subprocess("--diptych-bless")
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(["*against a.exr*", "*give each its own*", "*lossy*"])
