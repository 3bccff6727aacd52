"""Holds our pictures of a sphere against Mitsuba 3's, and prints the tables of docs/shading.md.

It fails if direct light is more than 2% off. DIPTYCH is the binary; the arguments are equirectangular environments.
Needs `mitsuba` and numpy.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mitsuba as mi
import numpy as np

mi.set_variant("scalar_rgb")
BINARY = os.environ.get("DIPTYCH", Path(__file__).resolve().parent.parent / "target/release/diptych")
WORK = tempfile.TemporaryDirectory()
TO_SUN, LAMP = np.array([0.3, 0.4, 1]) / np.linalg.norm([0.3, 0.4, 1]), [0.5, 0.8, 2.0]
# Mitsuba's masking term is the separable one, and further out than this it is more than 2% from glTF's.
STEEP = np.cos(np.radians(40))
DARK = "environment.ambient = [0, 0, 0]\n"
LAMBERT = "specular = 0", {"type": "diffuse", "reflectance": 1.0}


def metal(roughness, color=None):
    conductor = {"type": "roughconductor", "distribution": "ggx", "alpha": roughness**2, "material": "none"}
    if color is None:
        return f"metallic = 1, roughness = {roughness}", conductor
    eta, k = color
    del conductor["material"]
    f0 = ((eta - 1) ** 2 + k**2) / ((eta + 1) ** 2 + k**2)
    return f"metallic = 1, roughness = {roughness}, base_color = {[f0] * 3}", conductor | {"eta": eta, "k": k}


def ours(side, scene, material, more=""):
    file, picture = Path(WORK.name, "a.scene.toml"), Path(WORK.name, "a.exr")
    view = f"image = {{ size = [{side}, {side}], samples = 16 }}\ncamera = {{ position = [0, 0, 4], height = 1 }}\n"
    file.write_text(f"{view}{scene}\nobject = [{{ shape = 'sphere', material = {{ {material[0]} }} }}{more}]")
    subprocess.run([BINARY, "render", file, "-o", picture, "--backend", "cpu"], check=True, capture_output=True)
    return np.array(mi.Bitmap(str(picture)))[..., 1]


def theirs(side, light, material, samples, **more):
    view = mi.ScalarTransform4f().look_at([0, 0, 4], [0, 0, 0], [0, 1, 0]).scale([0.5, 0.5, 1])
    film = {"type": "hdrfilm", "width": side, "height": side, "filter": {"type": "box"}}
    sensor = {"type": "orthographic", "to_world": view, "film": film, "sampler": {"type": "multijitter"}}
    ball = {"type": "sphere", "radius": 0.5, "bsdf": material[1]}
    scene = {"type": "scene", "integrator": {"type": "direct"}, "sensor": sensor, "ball": ball, "light": light, **more}
    return np.array(mi.render(mi.load_dict(scene), spp=samples))[..., 1]


def faceted(material):
    """The scene file's sphere, whose facets move a sharp highlight by more than the bound."""
    down, around = np.mgrid[0 : np.pi : 49j, 0 : 2 * np.pi : 97j]
    points = np.stack([-np.sin(around) * np.sin(down), np.cos(down), -np.cos(around) * np.sin(down)], -1).reshape(-1, 3)
    corners = np.arange(49 * 97).reshape(49, 97)[:-1, :-1].reshape(-1, 1) + [1, 98, 2, 2, 98, 99]
    lines = [f"v {x / 2} {y / 2} {z / 2}\nvn {x} {y} {z}" for x, y, z in points]
    lines += [f"f {a}//{a} {b}//{b} {c}//{c}" for a, b, c in corners.reshape(-1, 3)]
    Path(WORK.name, "ball.obj").write_text("\n".join(lines))
    return {"type": "obj", "filename": f"{WORK.name}/ball.obj", "bsdf": material[1]}


def normals(side):
    y, x = 1 - (np.mgrid[:side, :side] + 0.5) * 2 / side
    return np.stack([-x, y, np.sqrt(np.maximum(1 - x * x - y * y, 0))], -1)


def row(name, own, other, counted):
    error = np.abs(own / np.maximum(other, 1e-9) - 1)[counted]
    print(f"| {name} | {100 * error.mean():.2f}% | {100 * error.max():.2f}% |", flush=True)
    return error.max()


def direct_light():
    normal, worst = normals(128), 0
    to_lamp = LAMP - normal / 2
    lights = {
        "sun": (f"direction = {(-TO_SUN).tolist()}", {"type": "directional", "direction": (-TO_SUN).tolist(), "irradiance": 1.0}, TO_SUN),
        "point": (f"kind = 'point', position = {LAMP}", {"type": "point", "position": LAMP, "intensity": 1.0}, to_lamp / np.linalg.norm(to_lamp, axis=2, keepdims=True)),
    }
    materials = {"diffuse": LAMBERT, **{f"white metal {r}": metal(r) for r in (0.3, 0.6, 1)}, "gold's green 0.5": metal(0.5, (0.42, 2.35))}
    for kind, (own, other, to_light) in lights.items():
        for name, material in materials.items():
            expected = theirs(128, other, material, 256, ball=faceted(material))
            counted = (normal[..., 2] > STEEP) & ((normal * to_light).sum(2) > STEEP)
            # Mitsuba averages over each pixel, which within a highlight is not the value at its middle.
            found = ours(512, f"{DARK}light = [{{ {own} }}]", material).reshape(128, 4, 128, 4).mean((1, 3))
            worst = max(worst, row(f"{name}, {kind}", found, expected, counted))
            print("  for tests/end_to_end/materials.rs:", [round(float(expected[y, x]), 5) for x, y in [(73, 51), (64, 64), (90, 45)]], file=sys.stderr)
    return worst


def environments():
    # Mitsuba's metal has one bounce.
    karis = "environment.brdf = 'karis'"
    counted, white = normals(40)[..., 2] > 0.35, f"environment.ambient = [1, 1, 1]\n{karis}"
    materials = {roughness: metal(roughness) for roughness in (0.25, 0.5, 0.75, 1)}
    albedos = {r: (ours(40, white, material), theirs(40, {"type": "constant"}, material, 1024)) for r, material in materials.items()}
    for roughness, pair in albedos.items():
        row(f"Karis' albedo, roughness {roughness}", *pair, counted)
    for file in map(Path, sys.argv[1:]):
        texels, scene = np.array(mi.Bitmap(str(file))), f"environment.file = '{file.resolve()}'"
        # Mitsuba's map starts a quarter of a turn further on.
        light = {"type": "envmap", "bitmap": mi.Bitmap(np.roll(texels, -texels.shape[1] // 4, 1))}
        expected = theirs(40, light, LAMBERT, 4096)
        for brdf in "karis", "multiscatter":
            row(f"Diffuse, {brdf}, {file.stem}", ours(40, f"{scene}\nenvironment.brdf = '{brdf}'", LAMBERT), expected, counted)
        for roughness, (own, other) in albedos.items():
            # Each is divided by its own albedo, which leaves the split sum's error.
            pair = ours(40, f"{scene}\n{karis}", materials[roughness]) / own.clip(1e-9), theirs(40, light, materials[roughness], 4096) / other.clip(1e-9)
            row(f"Split sum, roughness {roughness}, {file.stem}", *pair, counted)


def shadows():
    wall = {"type": "rectangle", "to_world": mi.ScalarTransform4f().translate([0, 0, -2]).scale(3), "bsdf": LAMBERT[1]}
    own_wall = ", { shape = 'plane', position = [0, 0, -2], rotation = [90, 0, 0], scale = 6, material = { specular = 0 } }"
    expected = theirs(512, {"type": "directional", "direction": (-TO_SUN).tolist(), "irradiance": 1.0}, LAMBERT, 64, wall=wall)
    on_wall, lit = np.hypot(*(np.mgrid[:512, :512] - 255.5)) > 258, TO_SUN[2] / np.pi
    for size, pcf in (2048, 3), (2048, 5), (512, 3):
        scene = f"{DARK}shadows = {{ map_size = {size}, pcf = {pcf} }}\nlight = [{{ direction = {(-TO_SUN).tolist()} }}]"
        own, other = (1 - picture[on_wall] / lit for picture in (ours(512, scene, LAMBERT, own_wall), expected))
        print(f"| Shadow, map {size}, PCF {pcf} | area {100 * (own.sum() / other.sum() - 1):+.2f}% | misplaced {100 * np.abs(own - other).sum() / other.sum():.2f}% |")


worst_direct = direct_light()
shadows()
environments()
sys.exit(int(worst_direct > 0.02))
