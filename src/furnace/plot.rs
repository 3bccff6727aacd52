//! A chart of albedo over the angle of view, which the renderer draws as a scene of lines and text.

use lanes::color::heat;

use super::Measured;
use crate::{Error, Library, Override, Picture, Renderer, Scene};

const SIZE: [f64; 2] = [720.0, 440.0];
/// The left, top, right and bottom of the axes, in pixels.
const FRAME: [f64; 4] = [60.0, 44.0, 600.0, 390.0];
const TICKS: u32 = 5;
const INK: [f32; 3] = [0.02; 3];

/// Scene tables, with positions in pixels from the top left.
#[derive(Default)]
struct Chart {
    lines: Vec<String>,
    texts: Vec<String>,
}

impl Chart {
    /// Later lines lie in front.
    fn line(&mut self, ends: [[f64; 2]; 2], color: [f32; 3], width: f64) {
        let [from, to] = ends.map(|[x, y]| [x - SIZE[0] / 2.0, SIZE[1] / 2.0 - y, 0.1 * self.lines.len() as f64]);
        self.lines.push(format!("{{ from = {from:?}, to = {to:?}, color = {color:?}, width = {width} }}"));
    }

    fn text(&mut self, text: &str, position: [f64; 2]) {
        self.texts.push(format!(
            "{{ text = '{text}', position = {:?}, size = 14, color = {INK:?} }}",
            position.map(f64::round)
        ));
    }
}

/// One curve for each roughness.
pub fn plot(library: &Library, cpu: &mut Renderer, measured: &Measured) -> Result<Picture, Error> {
    let [left, top, right, bottom] = FRAME;
    let highest = (measured.most(|reading| reading.albedo).albedo / 1.25).ceil().clamp(1.0, 1e6) * 1.25;
    let widest = measured.most(|reading| reading.angle).angle;
    let place = |angle: f64, albedo: f64| {
        [left + (right - left) * angle / widest, bottom + (top - bottom) * (albedo / highest).min(1.0)]
    };
    let mut chart = Chart::default();
    chart.text("What it gives back of a white surrounding; above 1 it makes light", [left, 10.0]);
    chart.text("degrees from the normal", [(left + right) / 2.0 - 80.0, bottom + 26.0]);
    chart.text("roughness", [right + 24.0, top - 10.0]);
    for albedo in (0..=TICKS).map(|tick| highest * f64::from(tick) / f64::from(TICKS)) {
        chart.line([place(0.0, albedo), place(widest, albedo)], [0.75; 3], 1.0);
        chart.text(&format!("{albedo:.2}"), [left - 44.0, place(0.0, albedo)[1] - 10.0]);
    }
    chart.line([place(0.0, 1.0), place(widest, 1.0)], INK, 1.5);
    for (curve, index) in measured.by_roughness().zip(0..) {
        let color = heat(0.15 + 0.65 * curve[0].roughness as f32).to_array().map(|shown| shown * shown);
        curve
            .windows(2)
            .for_each(|pair| chart.line([0, 1].map(|end| place(pair[end].angle, pair[end].albedo)), color, 2.0));
        let key = top + 26.0 + 22.0 * f64::from(index);
        chart.line([[right + 24.0, key], [right + 52.0, key]], color, 3.0);
        chart.text(&format!("{:.1}", curve[0].roughness), [right + 60.0, key - 10.0]);
    }
    for reading in measured.by_roughness().take(1).flatten() {
        chart.text(&reading.angle.to_string(), [place(reading.angle, 0.0)[0] - 7.0, bottom + 4.0]);
    }
    let keys = [
        ("image", format!("{{ size = {SIZE:?}, background = [1, 1, 1], tonemap = 'linear' }}")),
        ("camera", format!("{{ position = [0, 0, 1000], target = [0, 0, 0], height = {} }}", SIZE[1])),
        ("line", format!("[{}]", chart.lines.join(", "))),
        ("text", format!("[{}]", chart.texts.join(", "))),
    ];
    cpu.render(&Scene::new(library, &keys.map(|(key, value)| Override::new(key, value)))?)
}
