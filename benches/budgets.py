"""Holds the named budgets against real compressions and against faults, and prints their table in docs/assets.md.

DIPTYCH is the binary, and DIPTYCH_SHARED the folder with `corpus/gltf`. NODE_TOOLS is a folder in which npm has installed
@gltf-transform/cli, gltfpack and ktx2-encoder. Any arguments go to `diptych diff`. Needs numpy.

In order of name, every other model sets the budgets, and the rest measure them. Their versions are kept in target/bench-budgets.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", str(ROOT / "target/release/diptych"))
TOOLS = Path(os.environ["NODE_TOOLS"])
WORK = ROOT / "target/bench-budgets"
TRANSFORM = str(TOOLS / "node_modules/.bin/gltf-transform")
KTX2 = ["node", str(ROOT / "benches/ktx2.mjs")]
# Each budget's pipelines, as commands with an input and an output.
PIPELINES: dict[str, dict[str, Callable[[str, str], list[str]]]] = {
    "draco": {"draco": lambda old, new: [TRANSFORM, "draco", old, new]},
    "meshopt": {
        "meshopt": lambda old, new: [TRANSFORM, "meshopt", old, new],
        "gltfpack": lambda old, new: [str(TOOLS / "node_modules/.bin/gltfpack"), "-cc", "-i", old, "-o", new],
    },
    "ktx2": {"etc1s": lambda old, new: [*KTX2, old, new, "etc1s"], "uastc": lambda old, new: [*KTX2, old, new, "uastc"]},
}
FAULTS = ["lost map", "flipped normals", "missing part"]
PARTS = ["mean", "patch", "outline"]
Json = dict[str, Any]


@dataclass
class Version:
    model: str
    # A budget's name for a compression, or one of FAULTS.
    kind: str
    path: Path
    is_held_out: bool

    def diff(self, budget: str) -> Json:
        command = [BINARY, "diff", str(self.path.with_name("plain.gltf")), str(self.path), "--json", f"--budget={budget}", *sys.argv[1:]]
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def make(command: list[str], output: Path) -> bool:
    """Whether the tool could make it."""
    if not output.exists():
        subprocess.run(command, cwd=TOOLS, capture_output=True, check=False)
    return output.exists()


def lost_maps(plain: Path) -> Iterator[tuple[str, Json]]:
    """The first material that has each of three kinds of map loses it."""
    for slot in ("baseColorTexture", "metallicRoughnessTexture", "normalTexture"):
        gltf = json.loads(plain.read_text())
        holders = (holder for material in gltf.get("materials", []) for holder in (material, material.get("pbrMetallicRoughness", {})))
        if holder := next((holder for holder in holders if slot in holder), None):
            del holder[slot]
            yield slot, gltf


def flipped_normals(plain: Path) -> Iterator[tuple[str, Json]]:
    """Those of the primitive that has most."""
    gltf = json.loads(plain.read_text())
    attributes = [primitive["attributes"] for mesh in gltf["meshes"] for primitive in mesh["primitives"]]
    accessors = [gltf["accessors"][own["NORMAL"]] for own in attributes if "NORMAL" in own]
    if accessor := max((own for own in accessors if own["componentType"] == 5126), key=lambda own: own["count"], default=None):
        view = gltf["bufferViews"][accessor["bufferView"]]
        buffer = gltf["buffers"][view["buffer"]]
        data = bytearray(plain.with_name(buffer["uri"]).read_bytes())
        start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        np.ndarray((accessor["count"], 3), np.float32, data, start, (view.get("byteStride", 12), 4))[:] *= -1
        buffer["uri"] = "flipped.bin"
        plain.with_name(buffer["uri"]).write_bytes(data)
        yield "flipped", gltf


def missing_parts(plain: Path) -> Iterator[tuple[str, Json]]:
    """The middle one of several nodes loses its mesh."""
    gltf = json.loads(plain.read_text())
    nodes = [node for node in gltf["nodes"] if "mesh" in node]
    if len(nodes) > 1:
        del nodes[len(nodes) // 2]["mesh"]
        yield "missing", gltf


def versions() -> Iterator[Version]:
    folders = sorted((Path(os.environ["DIPTYCH_SHARED"]) / "corpus/gltf").iterdir())
    for index, folder in enumerate(folders):
        source = min([*folder.rglob("*.gltf"), *folder.rglob("*.glb")])
        plain = WORK / folder.name / "plain.gltf"
        plain.parent.mkdir(parents=True, exist_ok=True)
        if not make([TRANSFORM, "copy", str(source), str(plain)], plain):
            continue
        gltf = json.loads(plain.read_text())
        if any(word in name for name in gltf.get("extensionsUsed", []) for word in ("draco", "meshopt", "basisu")):
            continue
        for budget, pipelines in PIPELINES.items():
            for name, command in pipelines.items():
                output = plain.with_name(f"{name}.glb")
                if (budget != "ktx2" or "images" in gltf) and make(command(str(plain), str(output)), output):
                    yield Version(folder.name, budget, output, index % 2 == 1)
        for kind, faults in zip(FAULTS, (lost_maps, flipped_normals, missing_parts), strict=True):
            for name, faulty in faults(plain):
                plain.with_name(f"{name}.gltf").write_text(json.dumps(faulty))
                yield Version(folder.name, kind, plain.with_name(f"{name}.gltf"), index % 2 == 1)


def passing(group: list[Version], budget: str) -> str:
    return f"{sum(version.diff(budget)['pass'] for version in group)} of {len(group)}"


def main() -> None:
    shown = []
    for version in versions():
        found = version.diff(",".join(f"{part}=1" for part in PARTS))
        measured = found.get("budget", {}).get("measured", dict.fromkeys(PARTS, 0))
        figures = " ".join(f"{measured[part]:.4f}" for part in PARTS)
        role = "held out" if version.is_held_out else "sets"
        print(role, version.kind, version.model, version.path.stem, figures, found.get("error") or found["reasons"], sep="\t", file=sys.stderr)
        # A fault that changes no pixel is none that a picture could catch.
        if version.kind not in FAULTS or any(measured.values()):
            shown.append(version)
    for budget in PIPELINES:
        for is_held_out in (False, True):
            groups = [[own for own in shown if (own.kind, own.is_held_out) == (kind, is_held_out)] for kind in [budget, *FAULTS]]
            print(f"| `{budget}` | {'Held out' if is_held_out else 'Set it'} | " + " | ".join(passing(group, budget) for group in groups) + " |", flush=True)


if __name__ == "__main__":
    main()
