//! Writing a [`Cdf`](shared_math::sampling::Cdf).

use lanes::number::Word;

/// Appends the distribution of some weights. If they are all 0, it is uniform.
pub fn push_cdf(weights: &[f64], words: &mut Vec<Word>) {
    let total: f64 = weights.iter().sum();
    let mut sum = 0.0;
    words.push(0);
    words.extend(weights.iter().zip(1..).map(|(weight, count)| {
        sum += weight;
        let share = if total > 0.0 { sum / total } else { f64::from(count) / weights.len() as f64 };
        (share as f32).to_bits().cast_signed()
    }));
}
