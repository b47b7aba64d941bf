//! The `klogline` command.

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    klogline::programs::cli()
}

#[cfg(target_arch = "wasm32")]
fn main() {}
