"""Parts of the large scenes that several benchmarks draw."""

import random

FLOOR = "[[object]]\nshape = 'plane'\nscale = 900\n"
SUN = "[[light]]\ndirection = [0.4, -1, -0.3]\n"


def lights(count: int, reach: float, radius: float) -> str:
    pick = random.Random(1).uniform
    light = "[[light]]\nkind = 'point'\nposition = [{}, 0.6, {}]\nrange = {}\nintensity = 0.5\n"
    return "".join(light.format(pick(-reach, reach), pick(-reach, reach), radius) for _ in range(count))


def field(count: int, shape: str = "box", keys: str = "") -> str:
    return f"[[object]]\nshape = '{shape}'\nposition = [0, 0.25, 0]\nscale = 0.5\ngrid = {{ count = {count}, spacing = 1 }}\n{keys}\n"


BOXES = f"image.size = [1920, 1080]\ncamera.position = [0, 60, 150]\n{FLOOR}{field(100_000)}{lights(4096, 150, 5)}"
