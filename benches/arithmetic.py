"""Prints how near the loop over lights comes to the cores' arithmetic. DIPTYCH is the binary; needs a C compiler."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

BINARY = os.environ.get("DIPTYCH", Path(__file__).resolve().parent.parent / "target/release/diptych")
# Counted in `arrival`, `brdf` and the loop around them, without what is the same for every light.
OPERATIONS_PER_LIGHT, LIGHTS, PIXELS = 129, 64, 1920 * 1080
# Multiplying and adding are not fused, as in the renderer.
PEAK = """
#include <stdio.h>
#include <time.h>
typedef float lanes __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
int main(int count, char **_) {
    lanes x[12], factor = (lanes){} + count * 0.5f, sum = {};
    for (int chain = 0; chain < 12; chain++) x[chain] = factor + (float)chain;
    clock_t start = clock();
    for (int round = 0; round < 20000000; round++)
        for (int chain = 0; chain < 12; chain++) x[chain] = x[chain] * factor + factor;
    for (int chain = 0; chain < 12; chain++) sum += x[chain];
    printf("%f %f", 20000000.0 * 24 * sizeof sum / 4 * CLOCKS_PER_SEC / (clock() - start), sum[0]);
}
"""


def seconds(lights):
    lamps = "".join(f"[[light]]\nkind = 'point'\nposition = [{index / 9}, 3, 0]\n" for index in range(lights))
    Path("a.scene.toml").write_text(f"camera.position = [0, 2, 0]\nobject = [{{ shape = 'plane', scale = 9 }}]\n{lamps}")
    flags = ["--size", "1920x1080", "--samples", "1", "--backend", "cpu", "--threads", "1", "--json"]
    return json.loads(subprocess.run([BINARY, "bench", "a.scene.toml", *flags], capture_output=True, check=True).stdout)["fastest_ms"] / 1e3


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    subprocess.run(["cc", "-O3", "-march=native", "-ffp-contract=off", "-x", "c", "-", "-o", "peak"], input=PEAK.encode(), check=True)
    peak = max(float(subprocess.check_output("./peak").split()[0]) for _ in range(5))
    rate = LIGHTS * PIXELS / (seconds(LIGHTS) - seconds(0))
    print(f"{rate / 1e6:.0f} million lit pixels a second, {rate * OPERATIONS_PER_LIGHT / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s")
