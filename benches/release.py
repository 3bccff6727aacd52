"""Prints the table of docs/performance.md that holds this build against an earlier release: [frames] [bless] [gpu].

DIPTYCH is the binary. RELEASE is the earlier one, and RELEASE_SUITE a copy of its `tests/suite`. DIPTYCH_MODELS is the folder that
benches/models.py has filled. `gpu` needs a hardware GPU, and turns the shader caches of NVIDIA's driver and of Mesa off.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from fields import BOXES, SUN

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("DIPTYCH", ROOT / "target/release/diptych")).resolve()
RELEASE = Path(os.environ["RELEASE"]).resolve()
GUITAR = Path(os.environ.get("DIPTYCH_MODELS", ROOT / "target/bench-models")).resolve() / "guitar.glb"
SKY = f"image.size = [1920, 1080]\nenvironment.file = {json.dumps(str(ROOT / 'tests/suite/assets/sky.hdr'))}\n"
ROUNDS = int(os.environ.get("ROUNDS", "3"))
COLD = {"__GL_SHADER_DISK_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true"}
WORK = Path(tempfile.mkdtemp())


def run(binary: Path, *words: object, cold: bool = False) -> tuple[bytes, float]:
    """Its output and its milliseconds."""
    start = time.perf_counter()
    environment = os.environ | (COLD if cold else {})
    output = subprocess.run([binary, *map(str, words)], capture_output=True, check=True, cwd=WORK, env=environment).stdout
    return output, 1e3 * (time.perf_counter() - start)


def scene(name: str, text: str) -> Path:
    path = WORK / f"{name}.scene.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def row(name: str, measure: Callable[[Path], float]) -> list[float]:
    """Prints and returns each binary's least of alternating rounds."""
    rounds = [[measure(binary) for binary in (RELEASE, BINARY)] for _ in range(ROUNDS)]
    then, now = (min(times) for times in zip(*rounds))
    print(f"| {name} | {then:.1f} ms | {now:.1f} ms | {then / now:.2f}x |", flush=True)
    return [then, now]


def frame_row(name: str, *words: object) -> list[float]:
    return row(name, lambda binary: json.loads(run(binary, "bench", *words, "--json")[0])["fastest_ms"])


def frames() -> None:
    alone = ["--backend=cpu", "--threads=1"]
    frame_row("The full frame", ROOT / "benches/full_frame.scene.toml", *alone, "--frames=3")
    frame_row("A sky alone", scene("sky", SKY + "camera.position = [0, 1, 3]"), *alone, "--frames=20")
    off = [f"--set={effect}.enabled=false" for effect in ["ssao", "ssgi", "ssr", "ray_reflections", "fog"]]
    room = [ROOT / "tests/suite/room.scene.toml", *alone, "--size=1280x720", "--frames=2", *off]
    plain = frame_row("The room", *room)
    for effect, *more in [["ssao"], ["ssr"], ["ssgi"], ["fog", "--set=fog.method=march"]]:
        whole = frame_row(f"The room with {effect}", *room, f"--set={effect}.enabled=true", *more)
        then, now = (time - without for time, without in zip(whole, plain))
        print(f"| What {effect} adds | {then:.1f} ms | {now:.1f} ms | {then / now:.2f}x |", flush=True)


def bless() -> None:
    camera = "camera = { position = [0, 1, 3], target = [0, 0, 0] }\n"
    for turn in range(8):
        scene(f"new/{turn}", f"{SKY}{camera}object = [{{ model = {json.dumps(str(GUITAR))}, rotation = [60, {45 * turn}, 0] }}]")
    goldens = WORK / "new/goldens"
    tests: dict[Path, list[float]] = {RELEASE: [], BINARY: []}
    sizes: dict[Path, int] = {}

    def measure(binary: Path) -> float:
        shutil.rmtree(goldens, ignore_errors=True)
        blessing = run(binary, "bless", "new")[1]
        tests[binary].append(run(binary, "test", "new", "--backend=cpu", f"--out=out-{binary == BINARY}")[1])
        sizes[binary] = sum(golden.stat().st_size for golden in goldens.glob("*.png"))
        return blessing

    for binary, blessing in zip(tests, row("`bless` of 8 new goldens", measure)):
        print(f"| {binary.name} | {blessing / min(tests[binary]):.2f} times its `test` | {sizes[binary]} bytes |", flush=True)


def gpu() -> None:
    frame_row("100,000 boxes, 4,096 lights and a sun", scene("boxes", BOXES + SUN), "--backend=gpu", "--frames=30")

    def render_row(backend: str, cold: bool) -> None:
        words = ["render", GUITAR, "-o", "guitar.png", f"--backend={backend}"]
        row(f"`render --backend {backend}`{', cold' * cold}", lambda binary: run(binary, *words, cold=cold)[1])

    for backend, cold in [("cpu", False), ("gpu", False), ("auto", False), ("auto", True)]:
        render_row(backend, cold)
    suites = {binary: shutil.copytree(os.environ["RELEASE_SUITE"], WORK / name) for binary, name in [(RELEASE, "then"), (BINARY, "now")]}
    run(BINARY, "bless", suites[BINARY])

    def test(binary: Path) -> float:
        return run(binary, "test", suites[binary], "--backend=both", f"--out={suites[binary]}-out", cold=True)[1]

    row("`test --backend both` of the release's suite, cold", test)


for table in sys.argv[1:] or ["frames", "bless"]:
    {"frames": frames, "bless": bless, "gpu": gpu}[table]()
shutil.rmtree(WORK)
