"""Times `diptych diff` of models, for docs/performance.md: one pair of versions of MODEL.glb, and folders of many small ones.

DIPTYCH is the binary.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("DIPTYCH", str(ROOT / "target/release/diptych"))


def rougher(glb: bytes) -> bytes:
    (length,) = struct.unpack_from("<I", glb, 12)
    gltf = json.loads(glb[20 : 20 + length])
    for material in gltf["materials"]:
        material.setdefault("pbrMetallicRoughness", {})["roughnessFactor"] = 0.61
    text = json.dumps(gltf).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I", len(text)) + b"JSON" + text + glb[20 + length :]
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def row(name: str, status: int, *words: str | Path) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([BINARY, "diff", *words], stderr=subprocess.DEVNULL)
    _, ended, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ended) == status, name
    print(f"| {name} | {time.perf_counter() - start:.2f} s | {usage.ru_maxrss // 1024} MB |", flush=True)


def folders(work: Path, count: int, old: bytes, new: bytes, extension: str) -> list[Path]:
    sides = [work / f"{side}-{count}" for side in ("old", "new")]
    for side, content in zip(sides, (old, new), strict=True):
        side.mkdir(exist_ok=True)
        for index in range(count):
            (side / f"{index}.{extension}").write_bytes(content)
    return sides


def main() -> None:
    model = Path(sys.argv[1]).read_bytes()
    small = (ROOT / "tests/suite/assets/stalk.gltf").read_bytes()
    changed = json.loads(small)
    changed["materials"][0].setdefault("pbrMetallicRoughness", {})["roughnessFactor"] = 0.61
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        pair = [side / "0.glb" for side in folders(work, 1, model, rougher(model), "glb")]
        row("Two versions of the model", 1, *pair)
        row("The same, with a budget", 1, *pair, "--budget=draco")
        row("Two copies of it", 0, pair[0], pair[0])
        for count in (50, 500):
            row(f"{count} small models that have changed", 1, *folders(work, count, small, json.dumps(changed).encode(), "gltf"))
        row("500 that have not", 0, *folders(work, 500, small, small, "gltf"))


if __name__ == "__main__":
    main()
