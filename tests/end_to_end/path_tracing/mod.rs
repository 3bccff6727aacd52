//! The path tracer, and the commands that stand on it.

pub mod bits;
pub mod closed_forms;
pub mod furnace;
pub mod truth;

const TRACED: &str = "image.integrator = 'path'\n";

fn mean(pixels: &[[f32; 4]], channel: usize) -> f64 {
    pixels.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>() / pixels.len() as f64
}
