//! What was unwrapped, repaired, set aside or not understood.

use std::collections::{BTreeMap, BTreeSet};

use strum::IntoEnumIterator;

use super::Component;
use crate::{Refusal, time::Time};

/// The name of a project's file.
pub(crate) const PROJECT_FILE: &str = "klogline.toml";

/// What is counted, in the order in which it is told.
#[derive(Clone, Copy, PartialEq, strum::EnumCount, strum::EnumIter)]
pub(crate) enum Note {
    Gzip,
    Xz,
    Zstd,
    Bzip2,
    Members,
    JsonRows,
    CsvRows,
    TableRows,
    JournalRows,
    Logfmt,
    Strings,
    Framed,
    Reversed,
    Prefix,
    Partial,
    Repaired,
    Wrapped,
    Split,
    Shared,
    Repeated,
    LeftOut,
    Objects,
    BrokenObjects,
    ObjectsPastLimit,
    StatementsPastLimit,
    OtherPods,
    ProjectFiles,
    OtherSections,
    OtherText,
    BrokenEvents,
    CutLine,
}

#[derive(Clone)]
pub(crate) enum Remark {
    /// A compressed file or an archive breaks off.
    Damaged {
        file: String,
        error: String,
    },
    JsonBreaksOff {
        file: String,
        line: u32,
    },
    /// Bytes that cannot be decoded begin on this line.
    NoText {
        file: String,
        line: u32,
    },
    /// The file's order was kept, and the later times were moved forward. `line` is the first of those.
    ClockSetBack {
        source: String,
        line: u32,
        times: usize,
        by: Time,
    },
    /// Pieces of a log stood in no order, and were sorted.
    ClockStepsBack {
        times: usize,
    },
    /// How these components' times came onto the clock of the apiserver, or of the log that stands in for it.
    Clock {
        components: BTreeSet<Component>,
        onto: Component,
        how: Aligned,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aligned {
    /// They were moved by this much, which may be nothing.
    By(Time),
    /// No zone is given, and they were taken as they are.
    Assumed,
    Not,
}

#[derive(Clone)]
pub(crate) struct Unread {
    /// The position of the file, or of its archive, among [`Notes::files`].
    pub input: usize,
    /// It concerns one member of an archive.
    pub in_archive: bool,
    pub refusal: Refusal,
}

#[derive(Clone, Default)]
pub(crate) struct Notes {
    /// The files that the user gave.
    pub files: Vec<String>,
    pub unread: Vec<Unread>,
    /// The files and members that were not read to their ends, and may be a control plane's logs.
    pub missed: Vec<String>,
    pub remarks: Vec<Remark>,
    /// Records by the component that wrote them.
    pub set_aside: BTreeMap<Component, usize>,
    /// Of all text, after unpacking.
    pub bytes: u64,
    counts: [usize; <Note as strum::EnumCount>::COUNT],
}

impl Notes {
    pub fn count(&mut self, note: Note, more: usize) {
        self.counts[note as usize] += more;
    }

    pub fn total(&self, note: Note) -> usize {
        self.counts[note as usize]
    }

    /// Adds what was counted in another segment of a text.
    pub fn add_counts(&mut self, other: &Self) {
        Note::iter().for_each(|note| self.count(note, other.total(note)));
        other.set_aside.iter().for_each(|(&component, &records)| self.set_aside(component, records));
    }

    /// The position of the file under way, or of its archive, among [`Self::files`].
    pub fn input(&self) -> usize {
        self.files.len().saturating_sub(1)
    }

    pub fn set_aside(&mut self, component: Component, more: usize) {
        if more > 0 {
            *self.set_aside.entry(component).or_default() += more;
        }
    }

    /// Whether a fault may stand in what was not read.
    pub fn is_incomplete(&self) -> bool {
        // A log that is copied while it is written may end in half an event.
        !self.missed.is_empty() || self.total(Note::BrokenEvents) > 1
    }

    /// Whether the input is incomplete, or a file that the user named gave nothing.
    pub fn lacks_a_file(&self) -> bool {
        self.is_incomplete() || self.unread.iter().any(|unread| !unread.in_archive)
    }

    /// Notes that a part of the file that is being read was not.
    pub fn add_unread(&mut self, refusal: Refusal, in_archive: bool) {
        self.unread.push(Unread { input: self.input(), in_archive, refusal });
    }
}
