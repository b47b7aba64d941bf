//! Lines to entries: klog text and JSON, traces, and lines without a header.
//!
//! [`group::Grouper`] gathers unwrapped lines into records. [`collect::Collector`] tries the rules on each and
//! appends one [`Entry`] to the [`Entries`], which is all that analysis ever sees of the log.

pub(crate) mod collect;
pub(crate) mod component;
pub(crate) mod group;
pub(crate) mod header;
pub(crate) mod json;
mod meaning;
pub(crate) mod message;
pub(crate) mod store;
pub(crate) mod trace;
pub(crate) mod traces;
pub(crate) mod values;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{
    rules::{self, Mark, Rule, RuleId},
    time::Time,
    words,
};

const MOST_LAST_WORDS: usize = 10_000;

/// A position in [`Entries::all`].
pub(crate) type EntryId = u32;
/// A position in [`Entries::sources`].
pub(crate) type SourceId = u16;

/// Whether a klog record, text or JSON, begins somewhere in the text.
pub(crate) fn begins_in(text: &str) -> bool {
    // Each wrapper around a JSON record adds backslashes to its quotes.
    let is_json = |(at, _): (usize, &str)| {
        let time = text[at + 3..].trim_start_matches('\\').strip_prefix("\":");
        text[..at].trim_end_matches('\\').ends_with('{')
            && time.is_some_and(|time| time.starts_with(|char: char| char.is_ascii_digit()))
    };
    header::all(text).next().is_some() || text.match_indices("\"ts").any(is_json)
}

/// The log without its text.
#[derive(Clone, Default)]
pub(crate) struct Entries {
    pub all: Vec<Entry>,
    pub sources: Vec<Source>,
    pub values: Rc<values::Values>,
    pub traces: Rc<traces::Traces>,
}

impl Entries {
    pub fn get(&self, id: EntryId) -> &Entry {
        &self.all[id as usize]
    }

    /// What the entry's rule captured.
    pub fn captured(&self, entry: &Entry) -> values::Captured<'_> {
        self.values.get(self.value_of(entry))
    }

    /// The first message that gave the same captures as this entry.
    pub fn example(&self, entry: &Entry) -> &str {
        self.values.example(self.value_of(entry))
    }

    pub fn trace(&self, entry: &Entry) -> Option<&traces::Summary> {
        (entry.mark() == Mark::Trace).then(|| &self.traces.summaries[entry.value as usize])
    }

    fn value_of(&self, entry: &Entry) -> values::ValueId {
        self.trace(entry).map_or(entry.value, |trace| trace.value)
    }
}

/// A record, or a line that stands without one. At 24 bytes, ten million fit in 240 MB.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// Without [`Entry::TIMED`], the time of the entry before it.
    pub time: Time,
    /// The line in the user's own file.
    pub line: u32,
    /// A position in the values; for a trace, in the trace summaries.
    pub value: u32,
    /// While reading, a hash of the text. After merging, the text's position in the store.
    pub key: u32,
    pub source: SourceId,
    pub rule: RuleId,
    /// The severity in the two lowest bits, and the flags below.
    pub flags: u8,
}

impl Entry {
    /// It has a klog header, or is klog JSON: the report counts it.
    pub const RECORD: u8 = 4;
    /// It gives its own time.
    pub const TIMED: u8 = 8;
    /// It is the apiserver's only if no other component writes to its source.
    pub const DOUBTFUL: u8 = 16;
    /// It stands among records, but may be anybody's words: shown, never evidence, never shared.
    pub const LOOSE: u8 = 32;

    pub fn is(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn severity(&self) -> Severity {
        Severity::ALL[usize::from(self.flags & 3)]
    }

    pub fn own_time(&self) -> Option<Time> {
        self.is(Self::TIMED).then_some(self.time)
    }

    pub fn rule(&self) -> Option<&'static Rule> {
        rules::by_id(self.rule)
    }

    pub fn mark(&self) -> Mark {
        self.rule().map_or(Mark::None, |rule| rule.mark)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Severity {
    #[default]
    Info,
    Warning,
    Error,
    Fatal,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Info, Self::Warning, Self::Error, Self::Fatal];

    pub fn name(self) -> &'static str {
        ["info", "warning", "error", "fatal"][self as usize]
    }

    pub fn letter(self) -> char {
        ['I', 'W', 'E', 'F'][self as usize]
    }
}

/// One stream of lines: a file, or one pod's or container's part of it.
#[derive(Clone, Default)]
pub(crate) struct Source {
    pub file: String,
    /// The pod, container or host that a prefix or section names. Often empty.
    pub label: String,
    /// In the order of their entries, one for each day.
    pub dates: Vec<YearHint>,
    /// Some of its entries are the apiserver's.
    pub has_entries: bool,
    /// Other components write to the same stream, as in k3s.
    pub mixed: bool,
    /// In the order of their lines.
    pub last_words: Vec<LastWords>,
}

/// A line about the end of the apiserver's process that is not the apiserver's: systemd's, or a fatal error of another
/// component in that process. It is quoted, and never makes a finding.
#[derive(Clone)]
pub(crate) struct LastWords {
    pub line: u32,
    /// Without a full stop, to be quoted in a sentence.
    pub text: String,
    /// The service was stopped on request.
    pub is_orderly: bool,
}

impl Source {
    pub fn add_last_words(&mut self, line: u32, text: &str, is_orderly: bool) {
        if self.last_words.len() < MOST_LAST_WORDS {
            let text = words::shorten(words::first_line(text), 200).trim_end_matches('.').into();
            self.last_words.push(LastWords { line, text, is_orderly });
        }
    }

    pub fn name(&self) -> &str {
        if self.label.is_empty() { &self.file } else { &self.label }
    }
}

/// A full date that was written at about the time of one entry.
#[derive(Clone, Copy)]
pub(crate) struct YearHint {
    pub entry: EntryId,
    pub date: Time,
    /// The server wrote it, not a wrapper.
    pub by_server: bool,
}
