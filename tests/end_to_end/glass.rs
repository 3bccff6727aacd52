//! What glass shows, against closed forms.

use diptych::Backend;
use frame::{Frame, PassKind};

use crate::project::Studio;

crate::tests! {
    Nothing panes_and_blended_surfaces_show_through_each_other_in_order,
    Nothing one_mesh_shows_its_own_further_panes,
    Nothing the_edge_of_a_clear_pane_leaves_no_seam,
    Nothing glass_with_nothing_behind_it_is_not_peeled,
    Nothing tinted_glass_over_nothing_keeps_its_tint,
}

const VIEW: &str =
    "image.size = [8, 8]\ncamera = { position = [0, 0, 9], height = 0.2 }\nenvironment.ambient = [0, 0, 0]\n";
const WHITE: &str = "image.background = [1, 1, 1]\n";
const CLEAR: &str = "transmission = 1, roughness = 0, specular = 0";

fn card(z: usize, material: &str) -> String {
    format!("[[object]]\nshape = 'plane'\nrotation = [90, 0, 0]\nposition = [0, 0, {z}]\nmaterial = {{ {material} }}\n")
}

#[track_caller]
fn assert_all(pixels: &[[f32; 4]], expected: [f32; 4]) {
    let off =
        pixels.iter().find(|pixel| pixel.iter().zip(expected).any(|(found, expected)| (found - expected).abs() > 1e-4));
    assert!(off.is_none(), "{off:?}, not {expected:?}");
}

fn panes_and_blended_surfaces_show_through_each_other_in_order() {
    let studio = &mut Studio::new(Backend::Cpu);
    // From the back: each is a pane that glows, or a blended card.
    for layers in ["p", "pp", "bp", "pb", "pbp", "ppppp", "bpbpbpbpb"] {
        let mut cards = Vec::new();
        let mut red = 1.0;
        for (z, kind) in layers.chars().enumerate() {
            let own = 0.1 * z as f32;
            let (material, behind) = match kind {
                'p' => (format!("{CLEAR}, base_color = [0.8, 1, 1], emissive = [{own}, 0, 0]"), 0.8 * red + own),
                _ => (format!("unlit = true, base_color = [{own}, 1, 1, 0.3]"), 0.7 * red + 0.3 * own),
            };
            cards.insert(z / 2, card(z, &material));
            red = behind;
        }
        assert_all(&studio.light(&format!("{VIEW}{WHITE}{}", cards.concat())), [red, 1.0, 1.0, 1.0]);
    }
}

fn one_mesh_shows_its_own_further_panes() {
    let cube =
        format!("[[object]]\nshape = 'box'\nmaterial = {{ {CLEAR}, base_color = [0.5, 1, 1], double_sided = true }}");
    assert_all(&Studio::new(Backend::Cpu).light(&format!("{VIEW}{WHITE}{cube}")), [0.25, 1.0, 1.0, 1.0]);
    let solid = cube.replace("double_sided", "thickness = 1, double_sided");
    assert_all(&Studio::new(Backend::Cpu).light(&format!("{VIEW}{WHITE}{solid}")), [0.5, 1.0, 1.0, 1.0]);
}

fn the_edge_of_a_clear_pane_leaves_no_seam() {
    let studio = &mut Studio::new(Backend::Cpu);
    let pane =
        format!("[[object]]\nshape = 'box'\nposition = [0.5, 0, 2]\nrotation = [0, 0, 12]\nmaterial = {{ {CLEAR} }}\n");
    for behind in [format!("{CLEAR}, base_color = [0.2, 1, 1]"), "unlit = true, base_color = [0, 1, 1, 0.8]".into()] {
        let pixels = studio.light(&format!("{VIEW}{WHITE}{pane}{}", card(0, &behind)));
        let worst = pixels.iter().map(|pixel| (pixel[0] - 0.2).abs()).fold(0.0, f32::max);
        // A regression guard: a fragment's own side of the edge is only guessed.
        assert!(worst < 0.06, "{worst} with {behind}");
    }
}

fn glass_with_nothing_behind_it_is_not_peeled() {
    let studio = Studio::new(Backend::Cpu);
    let peels = |objects: &str| {
        let frame =
            Frame::new(&studio.load(&format!("camera.position = [0, 0, 9]\n{objects}")), Default::default()).unwrap();
        frame.passes.iter().filter(|pass| matches!(pass.kind, PassKind::Raster(_)) && pass.features.peels).count()
    };
    let ball = |place: &str| format!("[[object]]\nshape = 'sphere'\nposition = {place}\nmaterial.transmission = 1\n");
    assert_eq!(peels(&(ball("[-2, 0, 0]") + &ball("[2, 0, 0]"))), 0);
    assert_eq!(peels(&(ball("[0, 0, -2]") + &ball("[0, 0, 2]"))), 1);
    assert_eq!(peels("[[object]]\nmodel = 'stalk.gltf'\nmaterial.transmission = 1"), 4);
}

fn tinted_glass_over_nothing_keeps_its_tint() {
    let pane = card(0, &format!("{CLEAR}, base_color = [0.1, 0.8, 0.2]"));
    let studio = &mut Studio::new(Backend::Cpu);
    // Over white this is the tint itself.
    let expected = [0.0, 0.7, 0.1, 0.9];
    assert_all(&studio.light(&format!("{VIEW}image.background = [0, 0, 0, 0]\n{pane}")), expected);
    let traced = studio.light(&format!(
        "{VIEW}image.background = [0, 0, 0, 0]\nimage.integrator = 'path'\npath.samples = 256\n{pane}"
    ));
    let means = [0, 1, 2, 3].map(|channel| traced.iter().map(|pixel| pixel[channel] / 64.0).sum::<f32>());
    // The tracer's noise.
    assert!(means.iter().zip(expected).all(|(mean, expected)| (mean - expected).abs() < 0.005), "{means:?}");
}
