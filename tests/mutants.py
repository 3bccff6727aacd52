"""Seeds faults in the kernels, and checks that `diptych test` catches each and says where it is.

It builds one copy of the source, in which a variable switches each fault on, for both paths or for the GPU alone. That
build would not fit in CI's time. Needs a GPU adapter; a software one will do.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The file, an expression in it, what that is multiplied by, the material that must be named, and the stage.
FAULTS = [
    ("material/surface", "Vec3::splat(material.emissive)", 0.97, "lamp", "emissive"),
    ("material/surface", "base_color.w.saturate()", 0.95, "glass", "alpha"),
    ("material/surface", "F::splat(material.metallic)", 0.9, "steel", "metallic"),
    ("material/surface", "metallic_roughness.y", 1.1, "tiles", "roughness"),
    ("material/point", "bump.y", -1.0, "tiles", "normal"),
    ("material/surface", "F::splat(point.material.alpha_cutoff)", 1.3, "lattice", "visibility"),
    ("texture", "binary_log(width_squared)", 1.5, "tiles", "mip"),
    ("texture", "srgb_decode_byte(byte)", 0.98, "tiles", "base colour"),
    ("lights/shadow", "weight * share", 0.9, "tiles", "shadow"),
    ("bsdf/metallic_roughness", "fresnel.complement()", 0.98, "tiles", "light 0 (directional)"),
    ("bsdf/albedo", "arriving.diffuse", 0.97, "tiles", "ambient diffuse"),
    ("bsdf/albedo", "arriving.specular", 0.95, "tiles", "ambient specular"),
    ("shading/display", "F::splat(bindings.records.header::<F>().exposure)", 1.02, "tiles", "final"),
]

SWITCH = """
fn fault<F: lanes::number::Real>(name: &str, factor: f32) -> F {
    static CHOSEN: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| std::env::var("FAULT").unwrap_or_default());
    let is_on_gpu = std::any::type_name::<F>().contains("Sym");
    F::from(if *CHOSEN == name || is_on_gpu && CHOSEN.strip_prefix("gpu ") == Some(name) { factor } else { 1.0 })
}
"""


def build(copy):
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns("target", ".*"))
    for index, (module, expression, factor, _, _) in enumerate(FAULTS):
        file = copy / f"shared_math/src/{module}.rs"
        source = file.read_text()
        assert source.count(expression) == 1, f"{module} must have `{expression}` once"
        file.write_text(source.replace(expression, f'({expression} * crate::fault::<F>("{index}", {factor}))'))
    with open(copy / "shared_math/src/lib.rs", "a") as file:
        file.write(SWITCH)
    manifest = copy / "Cargo.toml"
    manifest.write_text(manifest.read_text() + '\n[[bin]]\nname = "mutant"\npath = "src/main.rs"\n')
    subprocess.run(["cargo", "build", "--bin", "mutant", "--target-dir", ROOT / "target"], cwd=copy, check=True)
    # Cargo would take the faulty kernels for the checkout's own, since they are newer.
    subprocess.run(["cargo", "clean", "--package", "diptych-shared-math"], cwd=ROOT, check=True)


def verdict(copy, fault):
    command = [str(ROOT / "target/debug/mutant"), "test", "tests/suite/still_life.scene.toml@", "--backend", "both", "--json"]
    output = subprocess.run(command, cwd=copy, env={**os.environ, "FAULT": fault}, capture_output=True, check=False).stdout
    found = json.loads(output)["cases"][0]["verdict"]
    return found and [found["cause"], found["owners"][0]["material"], found["stage"]]


with tempfile.TemporaryDirectory() as folder:
    copy, wrong = Path(folder) / "diptych", 0
    build(copy)
    assert verdict(copy, "") is None, "the scene fails without a fault"
    for index, (_, expression, factor, material, stage) in enumerate(FAULTS):
        found = [verdict(copy, f"{index}"), verdict(copy, f"gpu {index}")]
        is_right = found == [["renderer_changed", material, None], ["gpu_disagrees", material, stage]]
        wrong += not is_right
        print(f"| `{expression}` times {factor} | {found[0]} | {found[1]} | {'right' if is_right else 'WRONG'} |", flush=True)
sys.exit(wrong > 0)
