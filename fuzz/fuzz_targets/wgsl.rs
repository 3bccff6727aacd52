#![no_main]

libfuzzer_sys::fuzz_target!(init: assets::error::hush_decoder_panics(), |bytes: &[u8]| {
    diptych_fuzz::wgsl::wgsl(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    diptych_fuzz::mutate_text(data, size, max_size, seed)
});
