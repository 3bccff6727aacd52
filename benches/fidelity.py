"""Prints the mean FLIP between our pictures of the Khronos render fidelity scenarios and other renderers'.

DIPTYCH is the binary, and DIPTYCH_SHARED the folder with `corpus/fidelity`. Arguments: a folder to keep the pictures
in, then any flags for `diptych render`. Needs Pillow.
"""

import itertools
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from statistics import mean

from PIL import Image

BINARY = os.environ.get("DIPTYCH", Path(__file__).resolve().parent.parent / "target/release/diptych")
FOLDER = Path(os.environ["DIPTYCH_SHARED"]) / "corpus/fidelity"
OUT = Path(sys.argv[1])


def render(scenario, path):
    target, orbit = [scenario["target"][axis] for axis in "xyz"], scenario["orbit"]
    theta, phi = math.radians(orbit["theta"]), math.radians(orbit["phi"])
    back = [math.sin(phi) * math.sin(theta), math.cos(phi), math.sin(phi) * math.cos(theta)]
    eye = [at + orbit["radius"] * step for at, step in zip(target, back)]
    keys = {
        "camera.position": eye,
        "camera.target": [at - (orbit["radius"] or 0.01) * step for at, step in zip(eye, back)],
        "camera.fov": scenario["verticalFoV"],
        "environment.show_skybox": scenario["renderSkybox"],
        "image.background": [0, 0, 0, 0],
        "image.size": [scenario["dimensions"][side] for side in ("width", "height")],
    }
    flags = [f"--set={key}={json.dumps(value)}" for key, value in keys.items()]
    flags += ["--env", FOLDER / scenario["lighting"], "--tonemap", "aces-hill", "--backend", "cpu", *sys.argv[2:]]
    subprocess.run([BINARY, "render", FOLDER / scenario["model"], "-o", path, *flags], check=True, stderr=subprocess.DEVNULL)


def on_grey(source, size, path):
    picture = Image.open(source).convert("RGBA")
    Image.alpha_composite(Image.new("RGBA", picture.size, (128, 128, 128)), picture).resize(size, Image.LANCZOS).save(path)
    return path


def flip(a, b):
    return json.loads(subprocess.run([BINARY, "diff", a, b, "--json"], capture_output=True, check=False).stdout)["flip_mean"]


OUT.mkdir(exist_ok=True)
distances: dict[tuple[str, str], list[float]] = {}
for scenario in json.loads((FOLDER / "scenarios.json").read_text())["scenarios"]:
    name, sources = scenario["name"], {by: FOLDER / file for by, file in sorted(scenario["goldens"].items())}
    render(scenario, OUT / f"{name}.png")
    size = Image.open(sources["model-viewer"]).size
    pictures = {by: on_grey(source, size, OUT / f"{name}.{by}.png") for by, source in {**sources, "diptych": OUT / f"{name}.png"}.items()}
    found = {pair: flip(*map(pictures.get, pair)) for pair in itertools.combinations(pictures, 2)}
    for pair, distance in found.items():
        distances.setdefault(pair, []).append(distance)
    print(f"| {name} | model-viewer {found['model-viewer', 'diptych']:.3f} | Cycles {found['blender-cycles', 'diptych']:.3f} |", flush=True)
for (a, b), flips in sorted(distances.items()):
    print(f"| {a} | {b} | {mean(flips):.4f} over {len(flips)} |")
