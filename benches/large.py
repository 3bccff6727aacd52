"""Prints the tables of large scenes in docs/performance.md: [cpu] [gpu] [layers]. DIPTYCH is the binary."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from fields import BOXES, FLOOR, SUN, field, lights

BINARY = os.environ.get("DIPTYCH", Path(__file__).resolve().parent.parent / "target/release/diptych")


def bench(text, *flags, rounds=3):
    """The quickest of some runs, and its peak memory in MB."""
    with tempfile.NamedTemporaryFile("w", suffix=".scene.toml") as scene:
        scene.write(text)
        scene.flush()
        runs = []
        for _ in range(rounds):
            process = subprocess.Popen([BINARY, "bench", scene.name, "--json", *flags], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            assert process.stdout
            runs.append(json.load(process.stdout) | {"mb": os.wait4(process.pid, 0)[2].ru_maxrss // 1024})
        return min(runs, key=lambda run: run["frame_ms"])


def cpu():
    few, many = (bench(f"camera.position = [0, 14, 14]\n{FLOOR}{field(400)}{lights(count, 16, 1.5)}", "--backend=cpu") for count in (8, 1024))
    print(f"| 1,024 lights of 1.5 m, against 8 | {many['frame_ms']:.0f} ms, {many['frame_ms'] / few['frame_ms']:.2f}x |")
    one, all_ = (bench("camera.position = [0, 3, 9]\n" + field(count, "sphere", "lod.levels = 8"), "--backend=cpu") for count in (1, 100_000))
    print(f"| 100,000 spheres in 8 levels | {all_['frame_ms']:.0f} ms, {all_['mb']} MB against {one['mb']} MB for one |")
    city = (
        f"camera = {{ position = [0.5, 1.7, 58], target = [9, 4, 0] }}\n{FLOOR}"
        "[[object]]\nshape = 'box'\nposition = [0, 6, 0]\nscale = [8, 12, 8]\ngrid = { count = [10, 10], spacing = 12 }\n"
        "[[object]]\nshape = 'sphere'\nposition = [0, 0.5, 0]\ngrid = { count = [40, 40], spacing = 3 }\n"
    )
    culled, whole = (bench(city, "--backend=cpu", f"--set=culling.occlusion={on}") for on in ("auto", "false"))
    hidden = culled["statuses"]["occluded"] / whole["statuses"]["visible"]
    print(f"| A city that is {hidden:.0%} hidden, against no occlusion culling | {culled['frame_ms']:.0f} ms, {whole['frame_ms'] / culled['frame_ms']:.1f}x as fast |")


def gpu():
    for name, sun in [("", ""), (", and a sun with shadows", SUN)]:
        run = bench(BOXES + sun, "--backend=gpu")
        print(f"| 100,000 boxes and 4,096 lights{name}, on {run['device']} | {run['frame_ms']:.1f} ms | {run['stages_ms']} {run['statuses']}")


def planes(count, tilt, fan=0, depth=1):
    """So faint that all of them show."""
    pick = random.Random(1).uniform
    plane = "[[object]]\nshape = 'plane'\nscale = 9\nposition = [0, {}, 0]\nrotation = [0, 0, {}]\nmaterial.base_color = [1, 0.5, 0, {}]\n"
    objects = (plane.format(pick(0, depth), tilt + pick(-fan, fan), 4 / count) for _ in range(count))
    return "image.size = [32, 32]\ncamera = { position = [0, 9, 0], height = 1 }\n" + "".join(objects)


def particles(count):
    return (
        "image = { size = [32, 32], time = 1 }\ncamera.position = [0, 0, 3]\n"
        f"[[emitter]]\nrate = {count}\nmax_particles = {count}\nlifetime = 2\nspread = 180\nspeed = [0, 0.3]\ngravity = [0, 0, 0]\n"
        f"size = [4, 4]\ncolor_start = [1, 0, 0, {4 / count}]\ncolor_end = [0, 0, 1, {4 / count}]\n"
    )


STACKS = {
    "Stacked planes": lambda count: planes(count, 0),
    "Slanted": lambda count: planes(count, 40),
    "Coplanar": lambda count: planes(count, 0, depth=0),
    "Crossing in every pixel": lambda count: planes(count, 0, fan=50, depth=0.01),
    "Particles": particles,
}


def layers():
    for name, stack in STACKS.items():
        runs = (bench(stack(count), f"--backend={path}", "--frames=1", rounds=1) for path in ("cpu", "gpu") for count in (2000, 20_000))
        print(f"| {name} |", *(f"{run['frame_ms']:.0f} ms |" for run in runs))


for part in sys.argv[1:] or ["cpu"]:
    {"cpu": cpu, "gpu": gpu, "layers": layers}[part]()
