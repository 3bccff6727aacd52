//! The path tracer, and the commands that stand on it.

pub mod bits;
pub mod closed_forms;
pub mod furnace;
pub mod truth;

const TRACED: &str = "image.integrator = 'path'\n";

fn mean(pixels: &[[f32; 4]], channel: usize) -> f64 {
    pixels.iter().map(|pixel| f64::from(pixel[channel])).sum::<f64>() / pixels.len() as f64
}

/// The mean of |ours − truth| / (truth + 0.02) over the channels of 8x8 blocks.
pub fn block_error(ours: &[[f32; 4]], truth: &[[f32; 4]], width: usize) -> f64 {
    let blocks = |pixels: &[[f32; 4]]| {
        let mut means = vec![0.0; pixels.len() / 64 * 3];
        for (at, pixel) in pixels.iter().enumerate() {
            let block = at / width / 8 * (width / 8) + at % width / 8;
            (0..3).for_each(|channel| means[3 * block + channel] += f64::from(pixel[channel]) / 64.0);
        }
        means
    };
    let [ours, truth] = [ours, truth].map(blocks);
    ours.iter().zip(&truth).map(|(ours, truth)| (ours - truth).abs() / (truth + 0.02)).sum::<f64>() / ours.len() as f64
}
