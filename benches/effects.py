"""Prints the tables of effects and of samplers in docs/performance.md: [effects] [shadows] [post] [samplers].

DIPTYCH is the binary, and VK_ICD_FILENAMES picks the driver that the GPU path runs on.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", ROOT / "target/release/diptych")
FULL_FRAME = ROOT / "benches/full_frame.scene.toml"
EFFECTS = ["ssao", "ssgi", "ssr", "ray_reflections", "fog"]


def fastest(scene, backend, settings, *flags, rounds=2):
    """The quickest frame with each list of keys, in alternating runs."""
    def run(keys):
        command = [BINARY, "bench", scene, "--json", f"--backend={backend}", *flags, *(f"--set={key}" for key in keys)]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["fastest_ms"]

    return [min(times) for times in zip(*([run(keys) for keys in settings] for _ in range(rounds)))]


def effects():
    off = [f"{effect}.enabled=false" for effect in EFFECTS]
    cases = {effect: [f"{effect}.enabled=true"] for effect in EFFECTS} | {"fog, marched": ["fog.enabled=true", "fog.method=march"]}
    settings = [off, *(off + keys for keys in cases.values())]
    room = ROOT / "tests/suite/room.scene.toml"
    (cpu, *on_cpu), (gpu, *on_gpu) = (fastest(room, path, settings, "--size=1280x720", "--frames=2") for path in ("cpu", "gpu"))
    print(f"| None: the whole frame | {cpu:.0f} ms | {gpu:.1f} ms | {cpu / gpu:.2f} |")
    for name, with_cpu, with_gpu in zip(cases, on_cpu, on_gpu):
        print(f"| {name} | {with_cpu - cpu:.0f} ms | {with_gpu - gpu:.1f} ms | {(with_cpu - cpu) / (with_gpu - gpu):.2f} |")


def shadows() -> None:
    lamp = "position=[0,3,0],intensity=5,shadows=true"
    cases = {
        "A second directional light": ["light.1={direction=[1,-1,0]}"],
        "A point light": [f"light.1={{kind='point',{lamp}}}"],
        "An area light": [f"light.1={{kind='area',size=[1,1],{lamp}}}"],
        "A blended ball": ["object.4.material.base_color=[1,1,1,0.5]"],
        "`environment.shadows`": ["environment.shadows=true"],
    }
    off = [f"{effect}.enabled=false" for effect in EFFECTS]
    glass = [f"object.{index}.material={{transmission=1,double_sided=%s}}" for index in (4, 5)]
    settings = [off, *(off + keys for keys in cases.values()), *(off + ["shadows.enabled=false", *(key % two for key in glass)] for two in ("false", "true"))]
    plain, *times, one_pane, more = fastest(ROOT / "tests/suite/room.scene.toml", "cpu", settings, "--size=1280x720", "--frames=2")
    print(f"| None: the whole frame | {plain:.0f} ms |")
    for name, time in zip(cases, times):
        print(f"| {name} | {time - plain:.0f} ms |")
    print(f"| The back faces of two glass objects | {more - one_pane:.0f} ms |")


def post():
    volume = "volume.0={vignette={intensity=0.5},grade={gamma=[1.1,1,0.9]},bloom={intensity=0.3,threshold=0.2}}"
    plain, graded = fastest(FULL_FRAME, "cpu", [[], [volume]], "--frames=5", rounds=5)
    print(f"| Vignette, grade and bloom | {plain:.0f} ms | {graded:.0f} ms | {graded / plain - 1:+.0%} |")


def brdf():
    for path in ("cpu", "gpu"):
        fitted, lossless = fastest(FULL_FRAME, path, [["environment.brdf=karis"], []], "--frames=5", rounds=5)
        print(f"| {path} | {fitted:.1f} ms | {lossless:.1f} ms | {lossless / fitted:.2f} |")


def samplers():
    for taps in (1, 16):
        settings = [[f"image.sampler={sampler}", f"image.anisotropy={taps}"] for sampler in ("shared", "hardware")]
        shared, hardware = fastest(FULL_FRAME, "gpu", settings, "--frames=10")
        print(f"| anisotropy = {taps} | {shared:.1f} ms | {hardware:.1f} ms |")


for part in sys.argv[1:] or ["effects", "post"]:
    {"effects": effects, "shadows": shadows, "post": post, "brdf": brdf, "samplers": samplers}[part]()
