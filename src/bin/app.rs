//! The page.

fn main() {
    klogline::programs::page();
}
