#![no_main]

libfuzzer_sys::fuzz_target!(init: assets::error::hush_decoder_panics(), |bytes: &[u8]| {
    diptych_fuzz::checks::image(bytes);
});
