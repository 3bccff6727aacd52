import signal
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has neither fork nor these signals")
# Only so that a hang ends.
PATIENCE = 120


def test_another_thread_runs_during_a_render_that_ctrl_c_stops(start):
    child = start("""
        import signal, threading, diptych
        signal.signal(signal.SIGINT, signal.default_int_handler)
        scene = diptych.Scene(environment="studio", settings={"image.integrator": "path", "path.samples": 65536})
        scene.spawn_shape("sphere")
        scene.fit_camera()
        renderer = diptych.Renderer("cpu")
        threading.Timer(0.5, print, ["drawing"], {"flush": True}).start()
        try:
            renderer.render(scene)
        except KeyboardInterrupt:
            scene.set({"image.integrator": "raster", "image.size": [8, 6]})
            print(renderer.render(scene).shape)
    """)
    assert child.stdout.readline() == "drawing\n"
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=PATIENCE)[0] == "(6, 8, 4)\n"


def test_forked_workers_draw_the_parent_s_picture(start, suite):
    child = start(
        """
        import multiprocessing, sys, pathlib, diptych
        model = pathlib.Path(sys.argv[1]).read_bytes()
        scene = diptych.Scene(model, size=(48, 32))
        try:
            renderer = diptych.Renderer("gpu")
        except diptych.UnavailableError:
            renderer = None
        automatic = diptych.Renderer()
        expected = diptych.Renderer("cpu").render(scene)

        def work(shape):
            assert diptych.compare(expected, automatic.render(scene))
            assert diptych.compare(expected, diptych.render(model, size=(48, 32)))
            scene.retire(scene.spawn_shape(shape))
            assert scene.bounds is not None and automatic.backend == "cpu"
            try:
                (renderer or diptych.Renderer("gpu")).render(scene)
            except diptych.UnavailableError as error:
                return "forked" in str(error)

        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, ["box", "sphere"]))
        """,
        suite / "assets/stalk.gltf",
    )
    assert child.communicate(timeout=PATIENCE)[0] == "[True, True]\n"


def test_the_command_and_the_plugin_do_not_import_numpy(start):
    child = start("import sys, diptych.__main__, diptych.pytest_plugin; print('numpy' in sys.modules)")
    assert child.communicate(timeout=PATIENCE)[0] == "False\n"
