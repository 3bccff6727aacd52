//! Each fault gives a message that names the file and the cause.

use crate::project::{BALL, Project};

crate::tests! {
    Nothing faults_in_a_scene_file_are_named_with_their_line,
    Nothing faults_on_the_command_line_are_named,
    Nothing bad_goldens_are_named,
    Nothing a_failed_render_leaves_the_old_picture,
}

fn faults_in_a_scene_file_are_named_with_their_line() {
    let faults: [(&str, &[&str]); 12] = [
        ("[[object]]\nmodel = 'gone.glb'", &["a.scene.toml:1", "gone.glb", "cannot be read"]),
        ("[environment]\nfile = 'gone.hdr'", &["a.scene.toml:1", "gone.hdr"]),
        ("[image]\n\nsampels = 4", &["a.scene.toml:3", "`image.sampels`", "`image.samples`"]),
        ("[[object]]\nshpae = 'box'", &["a.scene.toml:2", "`object.0.shape`"]),
        ("[[lights]]", &["`lights`", "`light`"]),
        ("[light]", &["[[light]]"]),
        ("[image]\nsamples = 3", &["a.scene.toml:2", "`image.samples`", "1, 4, 16", "not 3"]),
        (
            "[[object]]\nshape = 'box'\nmaterial.roughness = 1.5",
            &["a.scene.toml:3", "material.roughness", "from 0 to 1"],
        ),
        ("image.size = [100000, 1]", &["`image.size`", "16384"]),
        ("camera.fov = nan", &["`camera.fov`"]),
        ("camera = { position = [1, 2, 3], target = [1, 2, 3] }", &["`camera.target`"]),
        ("light = [{}, {}, {}, {}, {}, {}, {}, {}, {}]", &["9 directional lights", "limit of 8"]),
    ];
    for (scene, phrases) in faults {
        Project::with_scene(scene)
            .expect(2, "render a.scene.toml --backend cpu -o a.png")
            .says(&["a.scene.toml"])
            .says(phrases);
    }
}

fn faults_on_the_command_line_are_named() {
    let project = Project::with_scene("image.size = [8, 8]");
    let faults: [(&str, &[&str]); 6] = [
        ("gone.scene.toml -o a.png", &["gone.scene.toml", "cannot be read"]),
        ("a.scene.toml -o a.gif", &["a.gif", ".png"]),
        ("a.scene.toml -o a.png --set image.tonemapp=aces", &["`image.tonemap`"]),
        ("a.scene.toml -o a.png --size 0x5", &["`image.size`"]),
        ("a.scene.toml -o a.png --simd mmx", &["mmx", "scalar"]),
        ("a.scene.toml -o a.png --camera side", &["no camera \"side\""]),
    ];
    for (arguments, phrases) in faults {
        assert_eq!(
            project.expect(2, &format!("render {arguments} --backend cpu --json")).says(phrases).json()["pass"],
            false
        );
    }
}

fn bad_goldens_are_named() {
    let project = Project::with_scene(&BALL.replace("32, 32", "8, 8"));
    project.run("bless");
    project.expect(1, "test --backend cpu --size 16x8").says(&["goldens/a.png", "8x8 against 16x8"]);
    let whole = project.read("goldens/a.png");
    project.write("goldens/a.png", &whole[..whole.len() - 20]);
    project.expect(2, "test --backend cpu").says(&["goldens/a.png", "corrupt"]);
    project.run("bless").says(&["it is replaced"]);
    assert!(project.read("goldens/a.png") == whole);
}

fn a_failed_render_leaves_the_old_picture() {
    let project = Project::with_scene("object = [{ shape = 'box', material.base_color_texture = 'tiles.png' }]");
    project.write("a.png", "old");
    project.expect(2, "render a.scene.toml --backend cpu -o a.png");
    project.copy_asset("tiles.png");
    project.expect(2, "render a.scene.toml --backend cpu -o tiles.png").says(&["not overwritten"]);
    assert_eq!(project.read("a.png"), b"old");
}
