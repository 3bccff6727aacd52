//! What the views show of blended surfaces.

use diptych::Backend;
use shared_math::debug_view::DebugView;

use crate::project::Studio;

crate::tests! {
    Nothing a_view_of_data_shows_a_blended_surface_s_own_value,
    Gpu the_gpu_shows_a_blended_surface_s_own_value_too,
    Nothing the_views_of_light_add_up_to_the_blended_picture,
}

/// The name of each view of some kind.
pub fn names_where(is_wanted: impl Fn(DebugView) -> bool) -> Vec<String> {
    DebugView::by_name().into_iter().filter(|(_, view)| view.is_some_and(&is_wanted)).map(|(name, _)| name).collect()
}

/// Whether a view shows a marched or traced effect.
pub fn is_of_effect(view: DebugView) -> bool {
    matches!(view, DebugView::Effect(_) | DebugView::Fog)
}

/// A tilted pane that fills the picture, over a floor, over nothing.
fn pane(view: &str, alpha: f64) -> String {
    format!(
        "image = {{ size = [8, 8], view = '{view}', background = [0, 0, 0, 0] }}
        camera = {{ position = [0, 5, 0], height = 1 }}\nlight = [{{ shadows = false }}]
        [[object]]\nshape = 'plane'\nscale = 0.5\nmaterial.roughness = 0.9
        [[object]]\nshape = 'plane'\nscale = 3\nposition = [0, 2, 0]\nrotation = [10, 0, 20]
        material = {{ base_color = [1, 0.5, 0.2, {alpha}], metallic = 0.3, emissive = [0.5, 0, 0] }}"
    )
}

fn assert_own_values(backend: Backend, views: &str) {
    let mut studio = Studio::new(backend);
    for view in views.split(' ') {
        let opaque = studio.light(&pane(view, 1.0));
        assert!(opaque.iter().all(|pixel| pixel[3] == 1.0), "{view}");
        let blended = studio.light(&pane(view, 0.25));
        let errors = blended.as_flattened().iter().zip(opaque.as_flattened()).map(|(a, b)| (a - b).abs());
        assert!(errors.fold(0.0, f32::max) < 1e-5, "{view}: {blended:?}");
    }
    let through_nothing = studio.light(&pane("depth", 0.0));
    assert_eq!([through_nothing[0], through_nothing[4 * 8 + 4]], [[0.0; 4], [5.0, 5.0, 5.0, 1.0]]);
}

fn a_view_of_data_shows_a_blended_surface_s_own_value() {
    let views = names_where(|view| !view.is_radiance() && view != DebugView::Overdraw);
    assert_own_values(Backend::Cpu, &views.join(" "));
}

fn the_gpu_shows_a_blended_surface_s_own_value_too() {
    assert_own_values(Backend::Gpu, "depth object");
}

fn the_views_of_light_add_up_to_the_blended_picture() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut green = |view| studio.light(&pane(view, 0.25))[4 * 8 + 4][1];
    let sum = green("direct") + green("ambient-diffuse") + green("ambient-specular");
    assert!(sum > 0.1 && (sum - green("lit")).abs() < 1e-6);
}
