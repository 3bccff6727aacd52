import io
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import diptych

BALL = "image.size = [32, 24]\nlight = [{ intensity = 2 }]\n[[object]]\nshape = 'sphere'\n"


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "diptych", *arguments], capture_output=True, text=True, check=False)


@pytest.mark.filterwarnings("ignore::diptych.RenderWarning")
def test_every_golden_scene_has_its_golden_s_bytes(suite):
    goldens = sorted((suite / "goldens").glob("*.png"))
    assert len(goldens) > 40
    for golden in goldens:
        stem, _, variant = golden.stem.partition("@")
        # A golden stores a camera that was fitted, and holds any HDR picture as PQ.
        camera = json.loads(Image.open(golden).text["diptych"]).get("camera", [])
        settings = dict(zip(["camera.position", "camera.target"], camera))
        settings |= {"image.display": "pq"} if b"cICP" in golden.read_bytes() else {}
        picture = diptych.render(suite / f"{stem}.scene.toml", variant=variant or None, settings=settings)
        expected = Image.open(golden) if picture.dtype == np.uint8 else diptych.Picture.open(golden)
        assert np.array_equal(picture, expected), golden.name


def test_a_model_is_drawn_as_the_command_draws_it(suite, tmp_path):
    model, sky = suite / "assets/stalk.gltf", suite / "assets/sky.hdr"
    flags = ["--backend", "cpu", "--size", "64x48", "--env", sky, "--set", "camera.azimuth=90"]
    assert command("render", model, *flags, "-o", tmp_path / "a.png").returncode == 0
    for source in (model, str(model), model.read_bytes()):
        picture = diptych.render(source, size=(64, 48), environment=sky, settings={"camera.azimuth": np.float32(90)})
        assert (picture.shape, picture.dtype) == ((48, 64, 4), np.uint8)
        assert np.array_equal(picture, Image.open(tmp_path / "a.png"))


def test_the_command_has_its_statuses_and_its_json(tmp_path):
    refused = command("render", tmp_path / "no.glb", "--json")
    assert refused.returncode == 2
    assert not json.loads(refused.stdout)["pass"]
    assert command("--version").stdout.split() == ["diptych", diptych.__version__]


def test_a_file_is_read_as_it_is_now(tmp_path, suite):
    model = tmp_path / "a.gltf"
    text = (suite / "assets/stalk.gltf").read_text()
    model.write_text(text)
    before = diptych.render(model, size=(32, 32))
    model.write_text(text.replace('Factor": 0.4', 'Factor": 1.0'))
    assert not diptych.compare(before, diptych.render(model, size=(32, 32)))


def test_bytes_reach_only_the_files_that_come_with_them(suite, monkeypatch):
    assets = suite / "assets"
    monkeypatch.chdir(assets)
    model = (assets / "still_life.gltf").read_bytes()
    with pytest.raises(diptych.Error, match="not among the files"):
        diptych.render(model)
    files = {file.name: file.read_bytes() for file in assets.glob("*.png")}
    assert diptych.compare(diptych.render(model, size=(48, 32), files=files), diptych.render("still_life.gltf", size=(48, 32)))


def test_errors_are_the_library_s(tmp_path):
    (tmp_path / "a.scene.toml").write_text(BALL + "colour = 1\n")
    with pytest.raises(diptych.Error, match=r"a\.scene\.toml:5: .*colour"):
        diptych.render(tmp_path / "a.scene.toml")
    with pytest.raises(diptych.Error, match=r"no\.glb: cannot be read"):
        diptych.render("no.glb")
    with pytest.raises(diptych.Error, match="size"):
        diptych.Scene(size=(0, 4))
    with pytest.raises(diptych.UnavailableError):
        diptych.Renderer("gpu", adapter="no such adapter")
    with pytest.raises(TypeError, match="not int"):
        diptych.render(7)


def test_a_comparison_counts_what_numpy_does(tmp_path):
    expected = np.random.default_rng(1).integers(0, 250, (20, 30, 3), np.uint8)
    actual = expected.copy()
    actual[3:5, 7:10, 0] += 1
    actual[11, 13, 2] += 5
    Image.fromarray(expected).save(tmp_path / "a.png")
    found = diptych.compare(tmp_path / "a.png", np.asfortranarray(actual))
    assert (bool(found), found.differing, found.over_one, found.max, found.worst) == (False, 7, 1, 5, (13, 11))
    assert diptych.compare(expected, actual, "parity")
    with pytest.raises(diptych.Error, match="sizes differ"):
        diptych.compare(expected, actual[1:])
    with pytest.raises(ValueError, match="exact"):
        diptych.compare(expected, actual, "loose")


def test_a_picture_shows_and_saves_itself(tmp_path):
    (tmp_path / "a.scene.toml").write_text(BALL)
    scene = diptych.Scene(tmp_path / "a.scene.toml")
    renderer = diptych.Renderer("cpu")
    picture = renderer.render(scene)
    assert np.array_equal(Image.open(io.BytesIO(picture[::-1]._repr_png_())), picture[::-1])
    assert picture[0]._repr_png_() is None
    assert isinstance(picture.mean(), float)
    light = renderer.render_linear(scene)
    light.save(tmp_path / "a.exr")
    assert np.array_equal(diptych.Picture.open(tmp_path / "a.exr"), light)


def test_a_gpu_gives_the_same_picture():
    try:
        renderer = diptych.Renderer("gpu")
    except diptych.UnavailableError:
        pytest.skip("there is no adapter")
    scene = diptych.Scene(settings={"image.size": (32, 32), "light.intensity": 2})
    scene.spawn_shape("sphere")
    scene.fit_camera()
    assert renderer.backend == "gpu"
    assert diptych.compare(diptych.Renderer("cpu").render(scene), renderer.render(scene), "parity")
