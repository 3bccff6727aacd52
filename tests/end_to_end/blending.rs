//! The order of blended layers in each pixel, in bins that are searched and in those that get heaps.

use diptych::{Backend, Tolerance};

use crate::contract::assert_parity;
use crate::project::{Project, Studio};

crate::tests! {
    Nothing layers_blend_in_order_in_each_pixel,
    Gpu layers_blend_in_order_on_the_gpu,
    Gpu more_layers_than_a_driver_has_steps_have_parity,
    Gpu bins_whose_heaps_outgrow_a_buffer_have_parity,
    Gpu a_probe_follows_a_deep_pixel_alike_on_both_paths,
}

#[derive(Clone)]
struct Pane {
    height: f64,
    /// In degrees about Z.
    tilt: f64,
    color: [f64; 4],
}

impl Pane {
    fn height_at(&self, x: f64) -> f64 {
        self.height + x * libm::tan(self.tilt.to_radians())
    }

    fn over(&self, under: [f64; 4]) -> [f64; 4] {
        let [red, green, blue, alpha] = self.color;
        std::array::from_fn(|channel| under[channel] * (1.0 - alpha) + [red, green, blue, 1.0][channel] * alpha)
    }

    fn object(&self) -> String {
        let Self { height, tilt, color } = self;
        format!(
            "[[object]]\nshape = 'plane'\nscale = 9\nposition = [0, {height}, 0]\nrotation = [0, 0, {tilt}]
            material = {{ unlit = true, base_color = {color:?} }}\n"
        )
    }
}

/// So many panes, a power of two, in no order. Their heights spread over `depth`, and their tilts over `fan`.
fn panes(count: u32, depth: f64, fan: f64) -> Vec<Pane> {
    let pane = |index: u32| {
        let scatter = |step: u32| f64::from(index * step % count) / f64::from(count);
        Pane {
            height: depth * (scatter(27) + 0.004_33 * scatter(5)),
            tilt: fan * (scatter(11) - 0.493),
            color: [scatter(1), scatter(19), scatter(45), (2.0 + 6.0 * scatter(7)) / f64::from(count)],
        }
    };
    (0..count).map(pane).collect()
}

fn scene(side: usize, panes: &[Pane]) -> String {
    let view = format!(
        "image = {{ size = [{side}, {side}], background = [0, 0, 0, 0] }}\ncamera = {{ position = [0, 9, 0], height = 1 }}\n"
    );
    view + &String::from_iter(panes.iter().map(Pane::object))
}

fn assert_sorted_in_each_pixel(studio: &mut Studio, side: usize, panes: &[Pane]) {
    for (index, pixel) in studio.light(&scene(side, panes)).iter().enumerate() {
        let x = ((index % side) as f64 + 0.5) / side as f64 - 0.5;
        // The sort is stable, so of two at one height the later is on top.
        let mut order = panes.to_vec();
        order.sort_by(|a, b| a.height_at(x).total_cmp(&b.height_at(x)));
        let expected = order.iter().fold([0.0; 4], |under, pane| pane.over(under));
        let is_near = pixel.iter().zip(expected).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-5);
        assert!(is_near, "{pixel:?}, not {expected:?}, at {index} under {} panes", panes.len());
    }
}

fn assert_in_order(backend: Backend) {
    let mut studio = Studio::new(backend);
    for count in [16, 64] {
        assert_sorted_in_each_pixel(&mut studio, 48, &panes(count, 0.3, 100.0));
    }
    let stacked = panes(4096, 2.0, 0.0);
    let slanted = Vec::from_iter(stacked[..512].iter().map(|pane| Pane { tilt: 40.0, ..pane.clone() }));
    let coplanar = panes(512, 0.0, 0.0);
    for panes in [stacked, slanted, coplanar] {
        assert_sorted_in_each_pixel(&mut studio, 11, &panes);
    }
}

fn layers_blend_in_order_in_each_pixel() {
    assert_in_order(Backend::Cpu);
}

fn layers_blend_in_order_on_the_gpu() {
    assert_in_order(Backend::Gpu);
}

/// Particles that hang in a ball around the origin, so faint that all of them show.
fn cloud(count: u32, size: [u32; 2]) -> String {
    format!(
        "image = {{ size = {size:?}, time = 1 }}\ncamera.position = [0, 0, 3]
        [[emitter]]\nrate = {count}\nmax_particles = {count}\nlifetime = 2\nspread = 180\nspeed = [0, 0.3]
        gravity = [0, 0, 0]\nsize = [4, 4]\ncolor_start = [1, 0, 0, {alpha}]\ncolor_end = [0, 2, 1, {alpha}]",
        alpha = 4.0 / f64::from(count)
    )
}

#[track_caller]
fn assert_linear_parity(text: &str) {
    let [cpu, gpu] = [Backend::Cpu, Backend::Gpu].map(|backend| {
        let mut studio = Studio::new(backend);
        studio.renderer.render_linear(&studio.load(text)).unwrap()
    });
    assert!(matches!(cpu.pixels(), diptych::Pixels::Floats(pixels) if pixels.iter().any(|pixel| pixel[0] > 0.3)));
    assert!(diptych::compare(&cpu, &gpu, Tolerance::Parity, &[]).unwrap().pass);
}

fn more_layers_than_a_driver_has_steps_have_parity() {
    assert_linear_parity(&cloud(40_000, [6, 5]));
}

/// The heaps of 200 bins with 1,000 triangles each take 154 MB.
fn bins_whose_heaps_outgrow_a_buffer_have_parity() {
    let panes = Vec::from_iter(panes(1024, 0.3, 60.0).into_iter().map(|mut pane| {
        pane.color[3] *= 80.0;
        pane
    }));
    assert_parity(&Project::with_scene(&scene(8, &panes)), "a.scene.toml --size 126x101 --samples 1", "png");
}

fn a_probe_follows_a_deep_pixel_alike_on_both_paths() {
    let project = Project::with_scene(&scene(4, &panes(256, 0.3, 100.0)));
    project.run("probe a.scene.toml 1,2 --backend both").prints(&["agree at every stage"]);
}
