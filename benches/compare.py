"""Prints the tables of docs/performance.md: [peers] [scaling] [threads] [gpu] [exact].

DIPTYCH is the binary, and DIPTYCH_SHARED the folder with `corpus/` and `peers/`, whose README says how to install the
peers. VK_ICD_FILENAMES picks the driver that the GPU path runs on. Linux only.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", ROOT / "target/release/diptych")
SHARED = Path(os.environ["DIPTYCH_SHARED"]).resolve()
MODELS = Path(os.environ.get("DIPTYCH_MODELS", ROOT / "target/bench-models")).resolve()
SKY = SHARED / "corpus/env/qwantani_afternoon_puresky_1k.hdr"
WORK = Path(tempfile.mkdtemp())

# Each model with its camera: position, target and vertical angle.
SCENES = {
    "Guitar": (MODELS / "guitar.glb", [0.6, 2.4, 0.6, 0, -0.1, -0.5, 45]),
    "Spheres": (SHARED / "corpus/gltf/MetalRoughSpheresNoTextures/MetalRoughSpheresNoTextures.glb", [0.003, 0.003, 0.011, 0.003, 0.003, -0.0015, 45]),
    "Courtyard": (MODELS / "courtyard.glb", [0.3, 3, 4, 0, 0.1, 0, 42]),
}
HEAD_ON = [0, 0, 5.5, 0, 0, 0, 45]


def run(*command):
    """Its output, its seconds and its peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=WORK)
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return output, time.perf_counter() - start, usage.ru_maxrss / 1024


def thrice(*command):
    """The median seconds and megabytes, after one run to warm the caches."""
    runs = [run(*command) for _ in range(4)][1:]
    return median(seconds for _, seconds, _ in runs), median(peak for _, _, peak in runs)


def ours(scene, size, samples=1, shadows=False, backend="cpu"):
    model, camera = scene
    keys = [f"camera.position={camera[:3]}", f"camera.target={camera[3:6]}", f"camera.fov={camera[6]}"]
    keys += ["environment.show_skybox=false", f"shadows.enabled={str(shadows).lower()}"]
    return [model, "--env", SKY, "--size", size, "--samples", samples, "--backend", backend, *(f"--set={key}" for key in keys)]


def bench(arguments, frames=15):
    return json.loads(run(BINARY, "bench", *arguments, "--frames", frames, "--json")[0])


def peer(name, scene, frames):
    program = {"f3d": [sys.executable, SHARED / "peers/f3d_render.py"], "three": ["node", SHARED / "peers/three_render.cjs"]}[name]
    return [*program, scene[0], SKY, "1280x720", ",".join(map(str, scene[1])), WORK / f"{name}.png", frames]


def row(name, measure, own, other, unit):
    print(f"| {name} | {measure} | {own:.1f} {unit} | {other:.1f} {unit} | {other / own:.1f}x |", flush=True)


def start_up(name, scene):
    own, other = thrice(BINARY, "render", *ours(scene, "1280x720"), "-o", "own.png"), thrice(*peer("f3d", scene, 0))
    row(name, "Command to PNG, F3D", own[0] * 1e3, other[0] * 1e3, "ms")
    row(name, "Peak memory, F3D", own[1], other[1], "MB")


def peers():
    for name, scene in SCENES.items():
        full = partial(ours, scene, "1920x1080", 4, True)
        row(name, "1080p, GPU path", bench(full("cpu"))["frame_ms"], bench(full("gpu"), 2)["frame_ms"], "ms")
        for label, other, samples in [("three.js", "three", 4), ("F3D", "f3d", 1)]:
            theirs = json.loads(run(*peer(other, scene, 3))[0].splitlines()[-1])["frame_ms"]
            row(name, f"720p, {label}", bench(ours(scene, "1280x720", samples))["frame_ms"], theirs, "ms")
        start_up(name, scene)
    start_up("Fifteen 2K textures", (MODELS / "textures-15x2k.glb", HEAD_ON))


def scaling():
    for name in ["nodes-10k", "nodes-100k", "triangles-500k", "triangles-5m", "textures-10", "textures-100"]:
        arguments = [MODELS / f"{name}.glb", "--backend", "cpu", "--samples", 1]
        result, peak = bench(arguments, 5), run(BINARY, "render", *arguments, "-o", "own.png")[2]
        print(f"| {name} | load {result['load_ms']:.0f} ms | frame {result['frame_ms']:.1f} ms | {peak:.0f} MB |", flush=True)
    for size in ["1280x720", "4048x2277"]:
        print(f"| Courtyard, {size} | frame {bench(ours(SCENES['Courtyard'], size, 4, True), 3)['frame_ms']:.1f} ms |", flush=True)
    for count in [10, 100]:
        for case in range(count):
            (WORK / f"{case}.scene.toml").write_text(
                f"image.size = [512, 512]\nenvironment.file = {json.dumps(str(SKY))}\nlight = [{{ direction = [-1, -2, -1] }}]\n"
                f"object = [{{ model = {json.dumps(str(SCENES['Guitar'][0]))}, rotation = [60, {case}, 0] }}]"
            )
        run(BINARY, "bless")
        seconds = run(BINARY, "test", "--backend", "cpu")[1]
        print(f"| {count} cases at 512x512 | {seconds:.2f} s | {count / seconds:.0f} a second |", flush=True)


def threads():
    for name, scene in SCENES.items():
        one, many = (bench([*ours(scene, "1920x1080", 4, True), "--threads", count], 30) for count in (1, len(os.sched_getaffinity(0))))
        row(name, f"{many['device']}, against one", many["frame_ms"], one["frame_ms"], "ms")


def gpu():
    for name, scene in SCENES.items():
        result = bench(ours(scene, "1920x1080", 4, True, "gpu"), 50)
        print(f"| {name} | {result['device']} | {result['frame_ms']:.2f} ms | {result['stages_ms']} |", flush=True)


def exact():
    """The best of three alternating rounds of FRAMES. Set the driver's variable that turns its shader cache off."""
    for name, scene in SCENES.items():
        arguments = ours(scene, "1920x1080", 4, True, "gpu")
        frames = int(os.environ.get("FRAMES", "40"))
        rounds = [[bench([*arguments, f"--set=image.arithmetic={kind}"], frames) for kind in ("fast", "exact")] for _ in range(3)]
        for measure, key in [("Frame", "fastest_ms"), ("First frame", "first_frame_ms")]:
            fast, slow = (min(results[index][key] for results in rounds) for index in (0, 1))
            print(f"| {name} | {measure} | fast {fast:.2f} ms | exact {slow:.2f} ms | {slow / fast:.2f}x |", flush=True)


if "DIPTYCH_MODELS" not in os.environ:
    subprocess.run([sys.executable, ROOT / "benches/models.py", MODELS], check=True)
for table in sys.argv[1:] or ["peers"]:
    {"peers": peers, "scaling": scaling, "threads": threads, "gpu": gpu, "exact": exact}[table]()
shutil.rmtree(WORK)
