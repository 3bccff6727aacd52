"""Writes the suite's textures, sky and models. Needs numpy and Pillow; run it in this folder."""

import base64
import json

import numpy as np
from PIL import Image


def save(name, *channels):
    pixels = np.stack(np.broadcast_arrays(*channels), -1)
    Image.fromarray((np.clip(pixels, 0, 1) * 255 + 0.5).astype(np.uint8)).save(name, optimize=True)


def textures():
    v, u = (np.mgrid[:128, :128] + 0.5) / 128
    inset = np.minimum(0.5 - abs(u * 4 % 1 - 0.5), 0.5 - abs(v * 4 % 1 - 0.5))
    height = np.clip((inset - 0.03) / 0.08, 0, 1)
    odd = (np.floor(u * 4) + np.floor(v * 4)) % 2
    save("tiles.png", *(0.3 + (a + (b - a) * odd - 0.3) * (height > 0) for a, b in [(0.85, 0.2), (0.8, 0.42), (0.7, 0.5)]))
    save("tiles_orm.png", 0.5 + 0.5 * height, 0.9 - height * (0.35 + 0.3 * odd), odd * (height > 0) * (u < 0.5))
    down, across = np.gradient(height * 1.5)
    length = np.sqrt(down**2 + across**2 + 1)
    save("tiles_normal.png", 0.5 - across / length / 2, 0.5 + down / length / 2, 0.5 + 0.5 / length)
    radius = np.hypot(u * 3 % 1 - 0.5, v * 3 % 1 - 0.5)
    save("lattice.png", 0.9, 0.35 + 0.5 * v, 0.15, (radius - 0.28) * 8)


def sky():
    v, u = (np.mgrid[:64, :128] + 0.5) / [[[64]], [[128]]]
    height = np.cos(v * np.pi)[..., None]
    above = np.array([0.2, 0.35, 0.8]) + np.array([0.7, 0.5, 0.1]) * (1 - abs(height)) ** 4
    ground = np.array([0.16, 0.12, 0.08]) * (1 + np.floor(u * 12) % 2)[..., None]
    light = np.where(height > 0, above, ground)
    light[18, 108] = [1500, 1350, 1100]
    mantissa, exponent = np.frexp(light.max(-1, keepdims=True))
    texels = np.concatenate([light * mantissa * 256 / light.max(-1, keepdims=True), exponent + 128], -1)
    with open("sky.hdr", "wb") as file:
        file.write(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 64 +X 128\n" + texels.astype(np.uint8).tobytes())


class Model:
    def __init__(self):
        self.data, self.views, self.accessors = b"", [], []

    def add(self, values, dtype="<f4"):
        values = np.array(values, dtype).reshape(len(values), -1)
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes})
        self.data += values.tobytes() + bytes(-values.nbytes % 4)
        kind = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        self.accessors.append({
            "bufferView": len(self.views) - 1, "componentType": {"<f4": 5126, "<u2": 5123}[dtype], "type": kind,
            "count": len(values), "min": values.min(0).tolist(), "max": values.max(0).tolist(),
        })
        return len(self.accessors) - 1

    def write(self, name, **parts):
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        buffers = [{"byteLength": len(self.data), "uri": uri}]
        with open(name, "w") as file:
            json.dump({"asset": {"version": "2.0"}, **parts, "accessors": self.accessors, "bufferViews": self.views, "buffers": buffers}, file)


def stalk():
    """A skinned tube that swells and bends, with a camera and a lamp."""
    model, rings, sides = Model(), 9, 12
    height, angle = (grid.ravel() for grid in np.mgrid[0 : 2 : rings * 1j, 0 : 2 * np.pi : (sides + 1) * 1j])
    normal = np.stack([np.sin(angle), 0 * angle, np.cos(angle)], 1)
    upper = np.clip(height - 0.5, 0, 1)
    starts = [ring * (sides + 1) + side for ring in range(rings - 1) for side in range(sides)]
    primitive = {
        "attributes": {
            "POSITION": model.add(normal * 0.2 + np.outer(height, [0, 1, 0])),
            "NORMAL": model.add(normal),
            "COLOR_0": model.add(np.stack([0.1 + 0.4 * height, 0.6 - 0.2 * height, 0.1 + 0 * height], 1)),
            "JOINTS_0": model.add([[0, 1, 0, 0]] * len(height), "<u2"),
            "WEIGHTS_0": model.add(np.stack([1 - upper, upper, 0 * upper, 0 * upper], 1)),
        },
        "targets": [{"POSITION": model.add(normal * 0.25 * np.exp(-8 * (height[:, None] - 0.5) ** 2))}],
        "indices": model.add([at + step for at in starts for step in (0, 1, sides + 1, 1, sides + 2, sides + 1)], "<u2"),
        "material": 0,
    }
    times, lowered = model.add([0, 1]), np.eye(4)
    lowered[3, 1] = -1
    model.write(
        "stalk.gltf",
        extensionsUsed=["KHR_lights_punctual"],
        extensions={"KHR_lights_punctual": {"lights": [{"type": "point", "intensity": 8, "color": [1, 0.8, 0.6]}]}},
        scenes=[{"nodes": [0, 1, 3, 4]}],
        nodes=[
            {"mesh": 0, "skin": 0}, {"children": [2]}, {"translation": [0, 1, 0]}, {"camera": 0, "translation": [0, 1.2, 4]},
            {"translation": [1, 2, 1.5], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        ],
        cameras=[{"name": "front", "type": "perspective", "perspective": {"yfov": 0.7, "znear": 0.1}}],
        meshes=[{"primitives": [primitive]}],
        materials=[{"name": "stalk", "doubleSided": True, "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.4}}],
        skins=[{"joints": [1, 2], "inverseBindMatrices": model.add([np.eye(4), lowered])}],
        animations=[{
            "name": "bend",
            "samplers": [
                {"input": times, "output": model.add([[0, 0, 0, 1], [0, 0, 0.6, 0.8]])},
                {"input": times, "output": model.add([0, 1])},
            ],
            "channels": [{"sampler": 0, "target": {"node": 2, "path": "rotation"}}, {"sampler": 1, "target": {"node": 0, "path": "weights"}}],
        }],
    )


def modes():
    """The seven primitive modes, side by side."""
    model = Model()
    angle = np.array([0, 1, 5, 2, 4, 3]) * np.pi / 3
    attributes = {
        "POSITION": model.add(np.stack([np.cos(angle), np.sin(angle), 0 * angle], 1) * 0.4),
        "COLOR_0": model.add(0.5 + 0.5 * np.cos(angle[:, None] + [0, 2.1, 4.2])),
    }
    around = {"indices": model.add([0, 1, 3, 5, 4, 2], "<u2")}
    model.write(
        "modes.gltf",
        scenes=[{"nodes": list(range(7))}],
        nodes=[{"mesh": mode, "translation": [mode % 4 + mode // 4 / 2, -(mode // 4), 0]} for mode in range(7)],
        meshes=[{"primitives": [{"attributes": attributes, "mode": mode, **({} if mode == 5 else around)}]} for mode in range(7)],
    )


def still_life():
    """Six named materials, each of another kind, none in front of another but for the floor."""
    model, rings, sides = Model(), 11, 17
    down, around = (grid.ravel() for grid in np.mgrid[0 : np.pi : rings * 1j, 0 : 2 * np.pi : sides * 1j])
    points = model.add(np.stack([np.sin(around) * np.sin(down), np.cos(down), np.cos(around) * np.sin(down)], 1))
    starts = [ring * sides + side for ring in range(rings - 1) for side in range(sides - 1)]
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    ball = {
        "attributes": {"POSITION": points, "NORMAL": points},
        "indices": model.add([at + step for at in starts for step in (0, sides, 1, 1, sides, sides + 1)], "<u2"),
    }
    card = {"mode": 5, "attributes": {
        "POSITION": model.add([[2 * u - 1, 1 - 2 * v, 0] for u, v in corners]), "NORMAL": model.add([[0, 0, 1]] * 4),
        "TEXCOORD_0": model.add(corners),
    }}
    plain = lambda *color, metal=0, rough=0.4: {"baseColorFactor": color, "metallicFactor": metal, "roughnessFactor": rough}
    tiled = {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}, "metallicFactor": 0}
    parts: list[tuple] = [
        ("tiles", card, [0, 0, 0], 2.4, tiled, {"normalTexture": {"index": 2}, "occlusionTexture": {"index": 1}}),
        ("clay", ball, [-1.3, 0.5, 0.9], 0.5, plain(0.6, 0.15, 0.08, 1), {}),
        ("steel", ball, [0, 0.5, 0.9], 0.5, plain(0.6, 0.6, 0.65, 1, metal=1, rough=0.3), {}),
        ("lamp", ball, [1.3, 0.4, 0.9], 0.4, plain(0.02, 0.02, 0.02, 1), {"emissiveFactor": [0.7, 0.45, 0.1]}),
        ("glass", card, [-1, 0.8, -1.9], 0.75, plain(0.1, 0.4, 0.7, 0.5), {"alphaMode": "BLEND"}),
        ("lattice", card, [1, 0.8, -1.9], 0.75, plain(1, 1, 1, 1) | {"baseColorTexture": {"index": 3}}, {"alphaMode": "MASK"}),
    ]
    nodes = [{"name": name, "mesh": index, "translation": at, "scale": [size] * 3} for index, (name, _, at, size, *_) in enumerate(parts)]
    nodes[0]["rotation"] = [-(0.5**0.5), 0, 0, 0.5**0.5]
    model.write(
        "still_life.gltf",
        scenes=[{"nodes": list(range(len(parts)))}],
        nodes=nodes,
        meshes=[{"primitives": [part[1] | {"material": index}]} for index, part in enumerate(parts)],
        materials=[{"name": name, "pbrMetallicRoughness": core, **more} for name, *_, core, more in parts],
        images=[{"uri": f"{name}.png"} for name in ["tiles", "tiles_orm", "tiles_normal", "lattice"]],
        textures=[{"source": index} for index in range(4)],
    )


def machine():
    """Two arms with an animation each, a glowing wire, and a wide camera whose node is mirrored."""
    model = Model()
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    arm = {"mode": 5, "material": 0, "attributes": {
        "POSITION": model.add([[u, 0.3 - 0.6 * v, 0] for u, v in corners]), "NORMAL": model.add([[0, 0, 1]] * 4),
        "TEXCOORD_0": model.add(corners * [0.5, 0.3]),
    }}
    wire = {"mode": 2, "material": 1, "attributes": {"POSITION": model.add([[-2, -1, 0], [2, -1, 0], [2, 1, 0], [-2, 1, 0]])}}
    turned = {"index": 0, "extensions": {"KHR_texture_transform": {"rotation": 0.6}}}
    times = model.add([0, 1])
    model.write(
        "machine.gltf",
        extensionsUsed=["KHR_texture_transform"],
        scenes=[{"nodes": [0, 1, 2, 3]}],
        nodes=[
            {"mesh": 0, "translation": [-1.3, 0, 0]}, {"mesh": 0, "translation": [0.5, 0, 0]}, {"mesh": 1},
            {"camera": 0, "translation": [0, 0, 4], "scale": [1, -1, 1]},
        ],
        cameras=[{"type": "perspective", "perspective": {"yfov": 0.53, "aspectRatio": 2, "znear": 0.1}}],
        meshes=[{"primitives": [arm]}, {"primitives": [wire]}],
        materials=[
            {"normalTexture": turned, "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.3, 0.1, 1], "metallicFactor": 0}},
            {"emissiveFactor": [0, 0.8, 0.6], "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}},
        ],
        images=[{"uri": "tiles_normal.png"}],
        textures=[{"source": 0}],
        animations=[
            {"samplers": [{"input": times, "output": model.add([[0, 0, 0, 1], [0, 0, sine, 0.96]])}],
             "channels": [{"sampler": 0, "target": {"node": node, "path": "rotation"}}]}
            for node, sine in enumerate([0.28, -0.28])
        ],
    )


def lamps():
    """Two small lights, and no mesh."""
    lights = [{"type": "point", "color": color, "intensity": 0.12, "range": 0.9} for color in ([1, 0.4, 0.1], [0.1, 0.5, 1])]
    nodes = [{"translation": [0.7 * index, 0, 0.7 * index], "extensions": {"KHR_lights_punctual": {"light": index}}} for index in range(2)]
    model = {
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1]}], "nodes": nodes,
        "extensionsUsed": ["KHR_lights_punctual"], "extensions": {"KHR_lights_punctual": {"lights": lights}},
    }
    with open("lamps.gltf", "w") as file:
        json.dump(model, file)


for make in textures, sky, stalk, modes, still_life, machine, lamps:
    make()
