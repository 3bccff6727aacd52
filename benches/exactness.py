"""Counts the GPU's pictures that are identical to the CPU's: [SETTING...].

Each SETTING is a run of the GPU path under some variables, such as `DIPTYCH_RASTERIZER=compute` or
`VK_ICD_FILENAMES=driver.json`. It draws every golden scene with and without all effects, and every model below
DIPTYCH_SHARED's `corpus/gltf`, in 8 bits, in PQ and in floats. DIPTYCH is the binary, and JOBS how many run at once.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", str(ROOT / "target/release/diptych"))
CORPUS = Path(os.environ["DIPTYCH_SHARED"]) / "corpus"
SUITE = ROOT / "tests/suite"
EFFECTS = ["ssao", "ssgi", "ssr", "ray_reflections", "fog"]
# Each output's file extension and flags.
OUTPUTS = {"8-bit": ("png", ["--set=image.display=sdr"]), "PQ": ("png", ["--set=image.display=pq"]), "EXR": ("exr", [])}


def cases() -> list[list[str]]:
    """The arguments that draw each."""
    names = [golden.stem.partition("@") for golden in sorted((SUITE / "goldens").glob("*.png"))]
    scenes = [f"{SUITE / stem}.scene.toml{at}{variant}" for stem, at, variant in names]
    sky = str(CORPUS / "env/qwantani_afternoon_puresky_1k.hdr")
    lit = ["--size=320x240", "--env", sky, "--exposure=-1.5", "--set=light.direction=[-0.5,-0.8,-0.6]"]
    effects = [[f"--set={effect}.enabled={is_on}" for effect in EFFECTS] for is_on in ("false", "true")]
    models = sorted(path for path in (CORPUS / "gltf").glob("*/*") if path.suffix in (".gltf", ".glb"))
    return [[scene, *flags] for scene in scenes for flags in effects] + [[str(model), *lit] for model in models]


def render(case: list[str], output: str, setting: str, stem: Path) -> Path:
    """Without a setting, the CPU draws."""
    extension, flags = OUTPUTS[output]
    path = stem.with_suffix(f".{extension}")
    variables = dict(pair.split("=", 1) for pair in setting.split())
    command = [BINARY, "render", *case, *flags, "--backend", "gpu" if setting else "cpu", "-o", str(path)]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"{setting} {' '.join(command)}\n{run.stderr}")
    return path


def compare(case: list[str], output: str, settings: list[str]) -> list[bool]:
    """Whether each setting gives the CPU's file. Prints how the others differ."""
    with tempfile.TemporaryDirectory() as folder:
        expected = render(case, output, "", Path(folder, "cpu"))
        matches = []
        for setting in settings:
            found = render(case, output, setting, Path(folder, "gpu"))
            matches.append(found.read_bytes() == expected.read_bytes())
            if not matches[-1]:
                diff = subprocess.run([BINARY, "diff", expected, found, "--json"], capture_output=True, check=False)
                result = json.loads(diff.stdout)
                print(setting, output, Path(case[0]).name, case[1], result["differing"], result["max"], flush=True)
        return matches


def main() -> None:
    settings = sys.argv[1:] or ["DIPTYCH_RASTERIZER=hardware", "DIPTYCH_RASTERIZER=compute"]
    work = list(product(cases(), OUTPUTS))
    with ThreadPoolExecutor(int(os.environ.get("JOBS", "2"))) as pool:
        results = list(pool.map(lambda job: compare(job[0], job[1], settings), work))
    for (index, setting), output in product(enumerate(settings), OUTPUTS):
        matches = [result[index] for (_, kind), result in zip(work, results, strict=True) if kind == output]
        print(f"| {setting} | {output} | {sum(matches)} of {len(matches)} |")


main()
