"""Holds `diptych diff` against flip-evaluator and odiff, for accuracy and for speed.

DIPTYCH is the binary and ODIFF odiff's. Needs numpy, Pillow, OpenEXR and flip-evaluator.
"""

import json
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import flip_evaluator
import numpy as np
import OpenEXR
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", ROOT / "target/release/diptych")


def run(*command):
    return subprocess.run([str(word) for word in command], capture_output=True, check=False).stdout


def milliseconds(*works, rounds):
    """The median of each, taken in turn so that both meet the same load."""
    def timed(work):
        start = time.perf_counter()
        work()
        return 1e3 * (time.perf_counter() - start)

    return [median(times) for times in zip(*([timed(work) for work in works] for _ in range(rounds)))]


def pattern(change, extension):
    """The pattern of golden/tests/metrics.rs."""
    y, x = np.mgrid[:110, :150]
    shift, name = np.where(x < 100, change, 0), f"pattern-{change}.{extension}"
    noise = (x * x * (7 + shift) + y * y * 13 + x * y) % 41
    pixels = np.stack([((x + shift) // 9 + y // 7) % 2 * 180 + noise, x + noise, 2 * y + 10 * shift], -1)
    if extension == "png":
        Image.fromarray(pixels.astype(np.uint8)).save(name)
    else:
        OpenEXR.File({}, {"RGB": np.exp2(pixels / 24 - 6).astype(np.float32)}).write(name)
    return name


def render(scene, flags, extension, size="1920x1080"):
    name = f"{Path(scene).stem}{flags.replace(' ', '')}.{extension}"
    run(BINARY, "render", ROOT / f"{scene}.scene.toml", "--backend", "cpu", "--size", size, *flags.split(), "-o", name)
    return name


def theirs(a, b):
    return flip_evaluator.evaluate(a, b, "LDR" if a.endswith("png") else "HDR", applyMagma=False)[1]


def ours(a, b):
    return json.loads(run(BINARY, "diff", a, b, "--json"))["flip_mean"]


def row(what, own, other):
    print(f"| {what} | {own:.0f} ms | {other:.0f} ms | {other / own:.1f}x |", flush=True)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for extension in "png", "exr":
        pairs = [[pattern(0, extension), pattern(2, extension)]]
        for scene, fault in [("gallery", "--samples 1"), ("inside", "--set light.0.intensity=0"), ("roughness", "--set environment.rotation=9")]:
            pairs.append([render(f"tests/suite/{scene}", flags, extension, "640x360") for flags in ("", fault)])
        for a, b in pairs:
            print(f"| {b} | {ours(a, b):.6f} | {theirs(a, b):.6f} |", flush=True)
        a, b = (render("benches/full_frame", flags, extension) for flags in ("", "--set light.0.intensity=1"))
        row(f"FLIP, 1080p {extension}", *milliseconds(partial(ours, a, b), partial(theirs, a, b), rounds=3))
        for what, other in [("equal", a), ("unequal", b)] if extension == "png" else []:
            row(f"Verdict, {what}", *milliseconds(partial(run, BINARY, "diff", a, other), partial(run, os.environ["ODIFF"], a, other), rounds=21))
