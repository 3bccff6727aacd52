"""Prints the table of users' WGSL in docs/performance.md, beside lavapipe's JIT: CASES [first] [heavy].

CASES is the folder that `shaders/get` of DIPTYCH_SHARED fills, and DIPTYCH is the binary. Needs what
`peers/wgpu_pass.py` needs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", ROOT / "target/release/diptych")
PEER = Path(os.environ["DIPTYCH_SHARED"]) / "peers/wgpu_pass.py"
WORK = tempfile.TemporaryDirectory()
PICTURE = Path(WORK.name) / "picture.png"
HEAVY = ["kiss3d-dof", "kiss3d-gi", "own-raymarch"]
ROUNDS = 5


def output(*command: object) -> bytes:
    cold = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}
    return subprocess.run([str(word) for word in command], capture_output=True, check=True, env=cold).stdout


def lavapipe_ms(scene: Path, measure: str, frames: int) -> float:
    return float(json.loads(output(sys.executable, PEER, scene, PICTURE, frames))[measure])


def command_ms(scene: Path) -> float:
    start = time.perf_counter()
    output(BINARY, "render", scene, "--backend=cpu", "-o", PICTURE)
    return 1e3 * (time.perf_counter() - start)


def frame_ms(scene: Path) -> float:
    return float(json.loads(output(BINARY, "bench", scene, "--backend=cpu", "--frames=3", "--json"))["frame_ms"])


def first(cases: Path) -> None:
    ratios = []
    for scene in sorted(cases.glob("*/case.scene.toml")):
        rounds = [(command_ms(scene), lavapipe_ms(scene, "first_ms", 0)) for _ in range(ROUNDS)]
        ours, theirs = (median(times) for times in zip(*rounds))
        ratios.append(ours / theirs)
        print(f"| {scene.parent.name} | {ours:.0f} ms | {theirs:.0f} ms | {ratios[-1]:.2f} |")
    print(f"| Median | | | {median(ratios):.2f} |")


def heavy(cases: Path) -> None:
    for name in HEAVY:
        scene = Path(shutil.copytree(cases / name, Path(WORK.name) / name)) / "case.scene.toml"
        large = scene.read_text().replace("size = [128, 128]", "size = [1280, 720]", 1)
        assert "[1280, 720]" in large, name
        # With 64 rays, lavapipe takes seconds for each frame.
        scene.write_text(large.replace("bind.u.params = [64,", "bind.u.params = [8,"))
        rounds = [(frame_ms(scene), lavapipe_ms(scene, "frame_ms", 3)) for _ in range(ROUNDS)]
        ours, theirs = (min(times) for times in zip(*rounds))
        print(f"| {name} at 720p | {ours:.0f} ms | {theirs:.0f} ms | {ours / theirs:.2f} |")


for part in sys.argv[2:] or ["first", "heavy"]:
    {"first": first, "heavy": heavy}[part](Path(sys.argv[1]))
