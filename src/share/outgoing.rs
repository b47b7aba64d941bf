//! The analysed log from which every report, picture and table is written.
//!
//! With redaction, the rules read each redacted record anew, and analysis runs on what they find. No fact, word or name
//! of the original is copied. Whose a record is, its time and its place in the order were settled with the help of
//! wrappers that are gone, so those are kept, and an [`EntryId`] means the same in both logs.

use std::{ops::Deref, rc::Rc};

use foldhash::HashMap;

use super::{Records, records, redact::Redactor};
use crate::{
    Log, Refusal,
    analysis::{
        Prepared,
        traffic::query::{Key, Term},
    },
    model::{
        Entries, Entry, EntryId, FactId, Form, Pin, Platform, RecordId, Source, SourceId,
        part::{Clues, Part, RawEntry},
    },
    record::Grouper,
    rules::{Collector, Room},
    tell::sheet::RequestsQuery,
    time::Yearless,
};

/// A log that is fit to leave. Writers take this, so each caller has to say whether it redacts.
pub(crate) struct Outgoing<'a> {
    version: Version<'a>,
    /// The pins' notes are redacted if the log is.
    pub choices: Choices,
}

/// What the user has chosen for a report or a picture, beyond what the log says.
#[derive(Clone, Default)]
pub(crate) struct Choices {
    /// The platform to give advice for, whatever the log shows.
    pub platform: Option<Platform>,
    pub pins: Vec<Pin>,
}

enum Version<'a> {
    Redacted(Box<Redacted>),
    AsRead(&'a Log),
}

/// Only a [`Rereading`] makes one. Its log holds no text.
struct Redacted {
    log: Log,
    /// The text of the records that are pinned, or that a finding cites.
    quotes: HashMap<EntryId, String>,
}

impl<'a> Outgoing<'a> {
    pub fn of(log: &'a Log, redactor: Option<&Redactor>, choices: Choices) -> Result<Self, Refusal> {
        let Some(redactor) = redactor else { return Ok(Self::unredacted(log, choices)) };
        let mut rereading = Rereading::new(log)?;
        while rereading.advance(log, redactor)?.is_some() {}
        Ok(rereading.finish(log, redactor, choices))
    }

    /// For a user who asked for no redaction.
    pub fn unredacted(log: &'a Log, choices: Choices) -> Self {
        Self { version: Version::AsRead(log), choices }
    }

    pub fn is_redacted(&self) -> bool {
        matches!(self.version, Version::Redacted(_))
    }

    /// The text of a record that is pinned, or that a finding cites. Empty if it was not kept.
    pub fn quote(&self, entry: EntryId) -> String {
        match &self.version {
            Version::AsRead(log) => records::without_bodies(&log.text(entry)),
            Version::Redacted(redacted) => redacted.quotes.get(&entry).cloned().unwrap_or_default(),
        }
    }

    /// Asks this log for the requests that the query finds in the original. A value that no request has is dropped
    /// for one that none has here either.
    pub fn same_requests(&self, original: &Log, mut query: RequestsQuery) -> RequestsQuery {
        let counterpart = |Term { key, value }: &Term| {
            let request = original.traffic.all.iter().find(|it| original.traffic.name(it, *key) == value)?;
            let same = self.traffic.all.iter().find(|it| it.entry == request.entry)?;
            Some(self.traffic.name(same, *key).to_owned())
        };
        if self.is_redacted() {
            for term in query.filter.terms.iter_mut().filter(|term| term.key != Key::Status) {
                term.value = counterpart(term).unwrap_or_else(|| "(redacted)".into());
            }
        }
        query
    }
}

impl Deref for Outgoing<'_> {
    type Target = Log;

    fn deref(&self) -> &Log {
        match &self.version {
            Version::Redacted(redacted) => &redacted.log,
            Version::AsRead(log) => log,
        }
    }
}

/// Hands the redacted records to the rules, a piece at a time.
pub(crate) struct Rereading {
    /// In the order in which they were read.
    entries: Vec<EntryId>,
    done: usize,
    grouper: Grouper<Collector>,
}

impl Rereading {
    pub fn new(log: &Log) -> Result<Self, Refusal> {
        let mut entries: Vec<_> =
            log.entries.ids().filter(|&id| !matches!(log.entries.get(id).form, Form::Loose | Form::Gap)).collect();
        entries.sort_by_key(|&id| log.entries.get(id).record);
        let mut grouper = Grouper::new(Collector::new(Room::after([].into_iter()), false));
        for &Source { tag, .. } in log.entries.sources.iter() {
            let source = grouper.recipient.add_source(Source { tag, ..Source::default() })?;
            grouper.open_source(source, tag);
        }
        Ok(Self { entries, done: 0, grouper })
    }

    /// The part that is done, or `None` for all.
    pub fn advance(&mut self, log: &Log, redactor: &Redactor) -> Result<Option<f64>, Refusal> {
        let records = Records::new(log, Some(redactor));
        for (id, text) in records.next_piece(&mut self.entries[self.done..].iter().copied()) {
            self.done += 1;
            let entry = records.entry(id);
            skip_to(&mut self.grouper.recipient.part, entry.record);
            self.grouper.whole_record(records.stream(id).source, entry.line, &text)?;
        }
        Ok((self.done < self.entries.len()).then(|| self.done as f64 / self.entries.len() as f64))
    }

    pub fn finish(self, log: &Log, redactor: &Redactor, mut choices: Choices) -> Outgoing<'static> {
        let records = Records::new(log, Some(redactor));
        let Part { entries: reread, facts, errors, statements, operations, .. } = self.grouper.recipient.part;
        let with_new_fact = |entry: &Entry| {
            // What analysis has found to count as nothing stays so.
            let reread = reread.get(entry.record.index()).filter(|_| entry.fact != FactId::NOTHING);
            let error = errors.get(entry.record).copied().filter(|_| log.entries.fact(entry).is_error());
            let fact = error.or(reread.map(|reread| reread.fact)).unwrap_or(FactId::NOTHING);
            Entry { fact, ..*entry }
        };
        let entries = Entries {
            all: log.entries.all.iter().map(with_new_fact).collect(),
            streams: log.entries.streams.clone(),
            sources: records.sources().into(),
            nodes: records.nodes().into(),
            facts: Rc::new(facts),
            errors: Rc::new(errors),
            statements: Rc::new(statements),
            operations: Rc::new(operations),
        };
        let mut redacted = Log::of(Prepared {
            entries,
            store: None,
            notes: records.notes(),
            assumed_from: log.assumed_from,
            rulings: records.rulings(|_| true),
        });
        // A host's name may have been the only sign of it.
        redacted.platform = log.platform;
        for pin in &mut choices.pins {
            pin.note = records.note(&pin.note);
        }
        let cited =
            redacted.findings.iter().flat_map(|it| redacted.tell(it, choices.platform).steps).map(|it| it.entry);
        let quotes = choices.pins.iter().filter_map(Pin::entry).chain(cited).map(|id| (id, records.text(id))).collect();
        Outgoing { version: Version::Redacted(Box::new(Redacted { log: redacted, quotes })), choices }
    }
}

/// Gives the next record this id, by leaving a blank for each one before it that was set aside or says nothing.
fn skip_to(part: &mut Part, record: RecordId) {
    let blank = RawEntry {
        time: Yearless::default(),
        line: 0,
        fact: FactId::NOTHING,
        clues: Clues::default(),
        source: SourceId::default(),
        severity: Default::default(),
        form: Form::Loose,
    };
    part.entries.resize(record.index(), blank);
}
