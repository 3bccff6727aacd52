//! What the libFuzzer targets share.

pub mod checks;
mod numbers;
pub mod wgsl;

/// Changes a number half of the time, and otherwise leaves the input to libFuzzer. Returns the new size.
pub fn mutate_text(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    if seed.is_multiple_of(2) {
        let changed = numbers::replace(&data[..size], seed as usize >> 12, (seed as usize >> 1) & 0x7FF);
        if changed.len() <= max_size {
            data[..changed.len()].copy_from_slice(&changed);
            return changed.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
}
