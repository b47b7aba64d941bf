//! The worker that owns an opened log.

fn main() {
    klogline::programs::worker();
}
