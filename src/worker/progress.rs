//! Tells the page how far the reading has come, and what a large log shows so far.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use js_sys::Date;

use crate::{
    Log,
    reader::Onlooker,
    view::{partial, protocol::FromWorker},
};

const STEPS: u64 = 50;
const SMALLEST_STEP_BYTES: u64 = 2 << 20;
/// Whatever is read in less time needs no partial timeline.
const FIRST_LOOK_MILLISECONDS: f64 = 250.0;
/// Each look comes so many times later than the one before, so that all of them together cost little.
const LOOKS_APART: f64 = 8.0;
/// Past this part of the files, the whole is about to come.
const LAST_LOOK: f64 = 0.5;
/// A copy of more would add to the peak of memory.
const MOST_RECORDS_IN_A_LOOK: usize = 2_000_000;

pub(super) struct Progress {
    done: AtomicU64,
    total: u64,
}

impl Progress {
    pub fn of_bytes(total: u64) -> Self {
        Self { done: AtomicU64::new(0), total }
    }

    pub fn add(&self, bytes: u64) {
        let step = SMALLEST_STEP_BYTES.max(self.total / STEPS);
        let before = self.done.fetch_add(bytes, Relaxed);
        if (before + bytes) / step > before / step {
            super::send(&FromWorker::Progress(self.part()));
        }
    }

    fn part(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total as f64).min(1.0)
    }
}

/// Sends partial timelines.
pub(super) struct Looks {
    progress: Arc<Progress>,
    plot_width: u32,
    start: f64,
    /// After the start.
    next: f64,
}

impl Looks {
    pub fn new(progress: Arc<Progress>, plot_width: u32) -> Self {
        Self { progress, plot_width, start: Date::now(), next: FIRST_LOOK_MILLISECONDS }
    }
}

impl Onlooker for Looks {
    fn wants_a_look(&mut self, records: usize) -> bool {
        let elapsed = Date::now() - self.start;
        let is_due =
            elapsed >= self.next && (1..=MOST_RECORDS_IN_A_LOOK).contains(&records) && self.progress.part() < LAST_LOOK;
        if is_due {
            self.next = elapsed * LOOKS_APART;
        }
        is_due
    }

    fn see(&mut self, so_far: &Log) {
        if let Some(partial) = partial::of(so_far, self.plot_width) {
            super::send(&FromWorker::Partial(partial.into()));
        }
    }
}
