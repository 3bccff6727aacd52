import numpy as np
import pytest
import trimesh
from PIL import Image
from trimesh.transformations import rotation_matrix, translation_matrix

import diptych
from diptych import Camera, Clip, Light, Material, Mesh, Scene, look_at

SIZE = (64, 48)
CORNERS = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
TRIANGLES = [(0, 1, 2), (0, 2, 3)]
QUARTERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
FLAT = {"image.view": "base-color", "image.samples": 1}


@pytest.fixture
def renderer():
    return diptych.Renderer("cpu")


def facing(scene):
    """A square of 2 m at the origin fills the height of the picture."""
    scene.camera = Camera.perspective(90, SIZE, look_at((0, 0, 1)))
    return scene


def test_an_opencv_camera_sees_points_where_its_matrices_put_them(renderer):
    matrix = np.array([[70, 0, 35.2], [0, 75, 20.7], [0, 0, 1]])
    extrinsics = translation_matrix((0.1, -0.2, 3)) @ rotation_matrix(2.7, (1, 0.2, 0))
    scene = Scene(size=SIZE)
    square = scene.spawn(Mesh(CORNERS, TRIANGLES), name="square")
    scene.camera = Camera.from_opencv(matrix, SIZE, extrinsics)
    aovs = renderer.render_aovs(scene)

    rows, columns = np.nonzero(aovs.ids)
    assert 1000 < len(rows) < aovs.ids.size
    rays = np.linalg.inv(matrix) @ np.stack([columns, rows, np.ones_like(rows)])
    points = np.linalg.inv(extrinsics) @ np.vstack([rays * aovs.depths[rows, columns], np.ones_like(rows)])
    # Vertices snap to a 256th of a pixel, which is 0.2 mm here.
    assert np.abs(points[2]).max() < 1e-3
    assert np.abs(points[:2]).max() == pytest.approx(1, abs=0.01)
    assert np.allclose(aovs.normals[rows, columns], (0, 0, 1), atol=1e-4)

    pick = renderer.pick(scene, columns[0], rows[0])
    assert pick.identity == scene.identify(aovs.ids[rows[0], columns[0]])
    assert (pick.identity.handle, pick.identity.object_name) == (square, "square")
    assert np.allclose(pick.position, points[:3, 0], atol=1e-4)


def test_an_opengl_projection_keeps_its_planes(renderer):
    near, far = 2, 5
    projection = [[0.75, 0, 0, 0], [0, 1, 0, 0], [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)], [0, 0, -1, 0]]
    scene = Scene(Mesh(CORNERS, TRIANGLES), size=SIZE)
    for distance, depth in [(1.9, 0), (2.1, 2.1), (4.9, 4.9), (5.1, 0)]:
        scene.camera = Camera.from_opengl(translation_matrix((0, 0, -distance)), projection)
        assert renderer.render_aovs(scene).depths[24, 32] == pytest.approx(depth, 1e-5)
    assert np.allclose(scene.camera.pose, translation_matrix((0, 0, 5.1)))


def test_a_texture_is_the_same_way_up_from_arrays_and_from_trimesh(renderer):
    texture = QUARTERS.repeat(8, 0).repeat(8, 1)
    built = Scene(size=SIZE, settings=FLAT)
    built.spawn(Mesh(CORNERS, TRIANGLES, uvs=[(0, 1), (1, 1), (1, 0), (0, 0)]), material=Material(base_color_texture=texture))
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(texture))
    visual = trimesh.visual.TextureVisuals([(0, 0), (1, 0), (1, 1), (0, 1)], material)
    imported = Scene(trimesh.Trimesh(CORNERS, TRIANGLES, visual=visual), size=SIZE, settings=FLAT)
    for scene in (built, imported):
        assert np.array_equal(renderer.render(facing(scene))[np.ix_([12, 36], [20, 44])][..., :3], QUARTERS)


def test_a_trimesh_keeps_its_face_colours_and_its_graph(renderer):
    square = trimesh.Trimesh(CORNERS, TRIANGLES, face_colors=[(255, 0, 0), (0, 0, 255)])
    graph = trimesh.Scene()
    graph.add_geometry(square, transform=translation_matrix((0, 0, -0.25)))
    aovs = renderer.render_aovs(facing(Scene(graph, size=SIZE, settings=FLAT)))
    assert aovs.picture[[26, 22], [34, 30]].tolist() == [[255, 0, 0, 255], [0, 0, 255, 255]]
    assert aovs.depths[24, 32] == pytest.approx(1.25)
    assert len(square.vertices) == 4


def test_a_trimesh_primitive_keeps_its_alpha():
    box = trimesh.primitives.Box()
    box.visual.face_colors = (255, 0, 0, 51)
    assert diptych.render(box, size=SIZE, settings={"image.background": (0, 0, 0, 0)})[24, 32, 3] == 51


def test_a_clone_has_the_material_that_was_spawned(renderer):
    scene = facing(Scene(size=SIZE, settings=FLAT))
    material = Material((1, 1, 0), base_color_texture=np.full((1, 1, 3), (0, 255, 255), np.uint8))
    box = scene.spawn_shape("box", material=material)
    scene.spawn_clone(box)
    scene.retire(box)
    assert renderer.render(scene)[24, 32].tolist() == [0, 255, 0, 255]


def test_a_bare_trimesh_is_drawn_as_its_arrays_are():
    box = trimesh.creation.box()
    flat = diptych.render(diptych.from_trimesh(box, smooth=False), size=SIZE)
    assert diptych.compare(flat, diptych.render(Mesh(box.vertices, box.faces), size=SIZE))
    assert not diptych.compare(flat, diptych.render(box, size=SIZE))


def test_edits_give_the_scene_file_s_picture(renderer, tmp_path):
    (tmp_path / "a.scene.toml").write_text("""
        image.size = [64, 48]
        camera.position = [0, 1, 4]
        object = [{ shape = 'box', position = [1, 0, 0], material = { base_color = [1, 0.5, 0.25], roughness = 0.25 } }]
        light = [{ kind = 'point', position = [0, 2, 2], intensity = 9 }]
    """)
    scene = Scene(size=SIZE, settings={"camera.position": (0, 1, 4)})
    box = scene.spawn_shape("box", material=Material((1, 0.5, 0.25)))
    scene.set_hidden(scene.spawn_clone(box))
    scene.retire(scene.spawn_shape("sphere"))
    scene.set_transform(box, translation_matrix((1, 0, 0)))
    scene.set_material(box, Material(roughness=0.25), 0)
    scene.retire_light(scene.add_light(Light()))
    scene.set_light(scene.add_light(Light("spot")), Light("point", 9, position=np.array([0, 2, 2.0])))
    assert diptych.compare(diptych.render(tmp_path / "a.scene.toml"), renderer.render(scene))
    assert scene.bounds.tolist() == [[0.5, -0.5, -0.5], [1.5, 0.5, 0.5]]


def test_a_pose_is_the_model_at_that_time(renderer, suite):
    scene = Scene(size=SIZE, settings={"camera.position": (0, 1, 4)}, environment="studio")
    stalk = scene.spawn(suite / "assets/stalk.gltf", settings={"animation": 0})
    at_rest = renderer.render(scene)
    [(name, length), *_] = scene.clips(stalk)
    scene.set_pose(stalk, Clip(name, length / 2))
    posed = renderer.render(scene)
    scene.set_pose(stalk)
    scene.set({"image.time": length / 2})
    assert diptych.compare(posed, renderer.render(scene))
    assert not diptych.compare(posed, at_rest)


@pytest.mark.parametrize(
    ("build", "kind", "message"),
    [
        (lambda: Mesh(CORNERS, [(0, 1, -1)]), ValueError, "integers from 0"),
        (lambda: Mesh(CORNERS, [(0, 1, 2.5)]), ValueError, "integers from 0"),
        (lambda: Mesh(CORNERS, [(0, 1, 2, 3)]), ValueError, "N x 3"),
        (lambda: Mesh(CORNERS, TRIANGLES, colors=np.full((4, 3), 255)), ValueError, "0..1"),
        (lambda: Material(base_color_texture=np.ones((2, 2, 3))), TypeError, "uint8"),
        (lambda: Scene(Mesh(CORNERS, [(0, 1, 4)])), diptych.Error, "index 4"),
        (lambda: Scene(Mesh(np.full((4, 3), np.nan), TRIANGLES)), diptych.Error, "NaN"),
        (lambda: Scene().retire(Scene().spawn_shape("box")), diptych.Error, "another scene"),
        (lambda: Scene().add_light(Light("sun")), ValueError, "directional"),
        (lambda: Scene("a.OBJ"), diptych.Error, "trimesh.load"),
        (lambda: Scene(settings={"image.time": None}), TypeError, "image.time"),
        (lambda: look_at((0, 1, 0)), ValueError, "along up"),
    ],
)
def test_bad_parts_are_refused(build, kind, message):
    with pytest.raises(kind, match=message):
        build()


def test_a_refused_spawn_leaves_nothing():
    scene = Scene()
    with pytest.raises(diptych.Error, match="roughness"):
        scene.spawn_shape("box", material=Material(roughness=2))
    assert scene.bounds is None
