//! A Rust test for each case in a folder. In your own crate this is `tests/goldens.rs`, with `harness = false`.
//!
//! `cargo run --example golden_test -- still_life`

fn main() -> std::process::ExitCode {
    diptych::harness([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite")])
}
