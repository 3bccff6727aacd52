//! The `diptych` command.

fn main() -> std::process::ExitCode {
    diptych::cli(diptych::Registry::new())
}
