//! What reading one file gives. Parts merge, so a file that fails leaves nothing behind.

use super::{
    Component, FactId, Facts, Form, RecordId, Severity, Source, SourceId, Tag, YearHint, grow,
    operation::Operations,
    sparse::{Errors, Statements},
    store::Store,
};
use crate::time::Yearless;

#[derive(Default)]
pub(crate) struct Part {
    /// By [`RecordId`].
    pub entries: Vec<RawEntry>,
    /// By [`RecordId`]. Every form of a log gives a record the same one, so it finds lines that two files share.
    pub fingerprints: Vec<u32>,
    /// The report for a terminal needs no text.
    pub store: Option<Store>,
    pub sources: Vec<Source>,
    pub facts: Facts,
    pub errors: Errors,
    pub statements: Statements,
    pub operations: Operations,
    /// Lines that are neither records nor near any.
    pub other_lines: usize,
    /// Audit events that could not be read.
    pub broken_events: usize,
    /// Records that were not kept, to bound memory.
    pub left_out: usize,
}

/// A record as it was read: before anyone has judged whose it is, or in which year it was written.
#[derive(Clone, Copy)]
pub(crate) struct RawEntry {
    /// It means nothing unless the form is timed.
    pub time: Yearless,
    pub line: u32,
    pub fact: FactId,
    pub clues: Clues,
    pub source: SourceId,
    pub severity: Severity,
    pub form: Form,
}

impl RawEntry {
    /// It says nothing, and is not the apiserver's. `tag` is its source's.
    pub fn is_chatter(&self, tag: Tag) -> bool {
        self.fact == FactId::NOTHING && (tag.other().is_some() || self.clues.basis == Basis::Logger)
    }
}

/// What a record's own content says about who wrote it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Clues {
    pub writer: Writer,
    pub basis: Basis,
    /// It reports a fault that is typical of an apiserver, although others print it too.
    pub is_typical_fault: bool,
    /// It names the module cache. An operator is built from that, and Kubernetes from its own tree.
    pub names_module_cache: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Writer {
    Of(Component),
    /// It has that component's format. It is that component's if its source shows more of it.
    Perhaps(Component),
    /// Library code that the apiserver shares with others.
    Shared,
    /// The apiserver, unless it shares its source.
    #[default]
    Doubtful,
}

impl Writer {
    pub const APISERVER: Self = Self::Of(Component::Apiserver);

    pub fn may_be_apiserver(self) -> bool {
        matches!(self, Self::APISERVER | Self::Shared)
    }
}

/// What the [`Writer`] was told by.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Basis {
    /// A source file that is known, or the message.
    #[default]
    Content,
    UnknownFile,
    /// A logger that the apiserver does not use.
    Logger,
    /// Any program could have printed it. It is a message only where the server could have exited.
    Position,
    /// It has no header and no rule, and was kept because it may be an error.
    Printed,
}

/// Whose log the records of a file look like, before analysis has judged.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Likeness {
    /// It is a control plane's, or too short to tell that it is not.
    ControlPlane,
    Stranger,
    NoRecords,
}

impl Part {
    pub fn likeness(&self) -> Likeness {
        /// Fewer records from unknown source files may be a control plane's all the same.
        const TELLING_RECORDS: usize = 20;
        let is_logged = |entry: &&RawEntry| entry.clues.writer != Writer::Of(Component::Cluster);
        let records = || self.entries.iter().filter(is_logged).filter(|it| !matches!(it.form, Form::Loose | Form::Gap));
        let is_own = |entry: &RawEntry| matches!(entry.clues.writer, Writer::Of(component) if component.is_read());
        let has_printed_error = records().any(|entry| entry.clues.basis == Basis::Printed);
        if self.sources.iter().any(|source| !matches!(source.tag, Tag::Unnamed | Tag::Of(Component::Cluster)))
            || records().any(is_own)
            || has_printed_error
        {
            return Likeness::ControlPlane;
        }
        let has_foreign = records().any(|entry| matches!(entry.clues.writer, Writer::Of(_)));
        let shared = records().filter(|entry| entry.clues.writer == Writer::Shared).count();
        match records().count() {
            0 => Likeness::NoRecords,
            all if has_foreign || all >= TELLING_RECORDS && all > 5 * shared => Likeness::Stranger,
            _ => Likeness::ControlPlane,
        }
    }

    pub fn next_record(&self) -> RecordId {
        RecordId::at(self.entries.len())
    }

    /// Makes room for so many times what it has.
    pub fn grow(&mut self, times: f64) {
        grow(&mut self.entries, times);
        grow(&mut self.fingerprints, times);
        self.operations.rows.grow(times);
        self.store.iter_mut().for_each(|store| store.grow(times));
    }

    pub fn without_text(&self) -> Self {
        Self {
            entries: self.entries.clone(),
            fingerprints: self.fingerprints.clone(),
            store: None,
            sources: self.sources.clone(),
            facts: self.facts.clone(),
            errors: self.errors.clone(),
            statements: self.statements.clone(),
            operations: self.operations.clone(),
            ..*self
        }
    }

    /// One for the records that come next in the same file.
    pub fn blank(&self) -> Self {
        let source = |source: &Source| Source {
            tag: source.tag,
            clock: source.clock,
            in_archive: source.in_archive,
            ..Source::default()
        };
        Self {
            store: self.store.as_ref().map(Store::blank),
            sources: self.sources.iter().map(source).collect(),
            facts: self.facts.blank(),
            operations: self.operations.blank(),
            ..Self::default()
        }
    }

    /// Takes in one that began as its [`Self::blank`], but for the text.
    pub fn go_on_with(&mut self, mut rest: Self) {
        let records = self.next_record().0;
        for (source, rest) in self.sources.iter_mut().zip(std::mem::take(&mut rest.sources)) {
            for hint in rest.dates {
                source.add_date(YearHint { record: RecordId(records + hint.record.0), ..hint });
            }
            for change in rest.pids {
                source.add_pid(RecordId(records + change.record.0), change.pid);
            }
        }
        self.append(rest, 0);
    }

    /// Takes in the part of the file that was read after this one's.
    pub fn absorb(&mut self, mut other: Self) {
        if other.entries.is_empty() {
            return self.count_skipped(&other);
        }
        if self.sources.is_empty() {
            other.count_skipped(self);
            *self = other;
            return;
        }
        let records = self.next_record().0;
        let first_source = self.sources.len();
        for source in &mut other.sources {
            source.dates.iter_mut().for_each(|hint| hint.record.0 += records);
            source.pids.iter_mut().for_each(|change| change.record.0 += records);
        }
        self.sources.append(&mut other.sources);
        if let Some((store, more)) = self.store.as_mut().zip(other.store.take()) {
            store.absorb(more);
        }
        self.append(other, first_source);
    }

    fn count_skipped(&mut self, other: &Self) {
        self.other_lines += other.other_lines;
        self.broken_events += other.broken_events;
        self.left_out += other.left_out;
    }

    /// Takes in the records of a part whose sources are here already, from `first_source` on.
    fn append(&mut self, other: Self, first_source: usize) {
        self.count_skipped(&other);
        let records = self.next_record().0;
        let facts = self.facts.absorb(other.facts);
        self.entries.extend(other.entries.into_iter().map(|entry| RawEntry {
            fact: facts[entry.fact.index()],
            source: SourceId::at(first_source + entry.source.index()),
            ..entry
        }));
        self.fingerprints.extend(other.fingerprints);
        self.errors.absorb(other.errors, records, |error| facts[error.index()]);
        self.statements.absorb(other.statements, records, std::convert::identity);
        self.operations.absorb(other.operations, records, &facts);
    }
}
