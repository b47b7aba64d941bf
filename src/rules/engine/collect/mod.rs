//! Keeps an entry for each record of one file. It does not judge whose a record is, and drops none that a
//! rule knows.

mod fork;

use std::hash::BuildHasher;

use self::fork::Forked;
use super::{
    matcher,
    meaning::{Meaning, Meanings},
};
use crate::{
    Refusal, limits,
    model::{
        Component, FactId, Form, Source, SourceId, Tag, YearHint,
        part::{Part, RawEntry},
        store::Store,
    },
    record::{Recipient, Record, json::Keys},
    rules::errors,
    syntax::{header, line, quoting},
    text,
    time::{Time, Yearless},
};

/// Up to this many, columns double.
const FEW_ENTRIES: usize = 1 << 15;

pub(crate) struct Collector {
    pub part: Part,
    /// The file's size, if its records come with offsets.
    pub file_bytes: u64,
    room: Room,
    meanings: Meanings,
    /// By source, its records that say nothing and are not the apiserver's.
    chatter: Vec<usize>,
    /// Facts are numbered as they come, so a record with a later one is the first to have it.
    newest_fact: FactId,
    forked: Forked,
}

/// What the limits leave for one file.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    entries: usize,
    sources: usize,
    text_bytes: u64,
    /// Text that finds no room is dropped, and the file is not refused.
    is_text_optional: bool,
}

impl Room {
    pub fn after<'a>(parts: impl Iterator<Item = &'a Part>) -> Self {
        let all = Self {
            entries: limits::ENTRIES,
            sources: limits::SOURCES,
            text_bytes: limits::HELD_BYTES,
            is_text_optional: false,
        };
        parts.fold(all, |room, part| Self {
            entries: room.entries.saturating_sub(part.entries.len()),
            sources: room.sources.saturating_sub(part.sources.len()),
            text_bytes: room.text_bytes.saturating_sub(part.store.as_ref().map_or(0, |store| store.kept_bytes)),
            ..room
        })
    }

    /// For text that is wanted only so that a report can quote it.
    pub fn for_quotes(self) -> Self {
        let text_bytes = self.text_bytes.saturating_sub(limits::HELD_BYTES - limits::HELD_FOR_QUOTES_BYTES);
        Self { text_bytes, is_text_optional: true, ..self }
    }

    /// A record's text is held only while less than this is. Half the room for quotes is for the first of each fact.
    #[inline]
    fn for_text(self, is_first_of_its_fact: bool) -> u64 {
        match (self.is_text_optional, is_first_of_its_fact) {
            (false, _) => u64::MAX,
            (true, true) => self.text_bytes,
            (true, false) => self.text_bytes.saturating_sub(limits::HELD_FOR_QUOTES_BYTES / 2),
        }
    }

    #[inline]
    fn check_text(self, store: &Store) -> Result<(), Refusal> {
        if store.kept_bytes > self.text_bytes && !self.is_text_optional {
            Err(Refusal::too_much_held())
        } else {
            Ok(())
        }
    }
}

impl Collector {
    pub fn new(room: Room, keeps_text: bool) -> Self {
        let part = Part { store: keeps_text.then(Store::default), ..Part::default() };
        Self {
            part,
            file_bytes: 0,
            room,
            meanings: Meanings::default(),
            chatter: Vec::new(),
            newest_fact: FactId::NOTHING,
            forked: Forked::default(),
        }
    }

    pub fn add_source(&mut self, source: Source) -> Result<SourceId, Refusal> {
        if self.part.sources.len() >= self.room.sources {
            return Err(Refusal::too_many("files, pods and containers", limits::SOURCES));
        }
        self.part.sources.push(source);
        self.chatter.push(0);
        Ok(SourceId::at(self.part.sources.len() - 1))
    }

    /// Wasm memory never shrinks, so each move of a large column leaves a hole. This makes room for the whole file in
    /// few steps, and where its length is unknown, takes less than doubling would.
    #[cold]
    fn grow(&mut self, offset: Option<u64>) {
        let entries = self.part.entries.len();
        if entries >= FEW_ENTRIES {
            let times = offset.map_or(0.0, |offset| 1.05 * self.file_bytes as f64 / offset.max(1) as f64);
            self.part.grow(times.clamp(1.5, 64.0).min((self.room.entries + 1) as f64 / entries as f64));
        }
    }

    /// Returns the record's time on the clock of its source's own records.
    fn learn_clock(&mut self, source: SourceId, record: &Record) -> Yearless {
        let clock = &mut self.part.sources[source.index()].clock;
        clock.stated_zone = clock.stated_zone.or(record.zone);
        match record.stamp {
            Some(stamp) if record.form == Form::Stamped => {
                clock.zone_of_stamps = stamp.zone;
                return record.time.plus(clock.lead.unwrap_or(0));
            }
            Some(stamp) if record.form.is_timed() && clock.lead.is_none() => {
                clock.compare(record.time, stamp);
                if let Some(lead) = clock.lead.filter(|&lead| lead != 0) {
                    let earlier =
                        self.part.entries.iter_mut().filter(|it| it.source == source && it.form == Form::Stamped);
                    earlier.for_each(|entry| entry.time = entry.time.plus(lead));
                }
            }
            _ => {}
        }
        record.time
    }
}

impl Recipient for Collector {
    #[inline]
    fn take(&mut self, source: SourceId, record: &Record) -> Result<(), Refusal> {
        if self.part.entries.len() >= self.room.entries {
            return Err(Refusal::too_many("records", limits::ENTRIES));
        }
        if self.part.entries.len() == self.part.entries.capacity() {
            self.grow(record.offset);
        }
        // Every form of a log keeps the beginning of a message.
        let beginning = text::first_line(text::head(record.message, 96)).trim_ascii_end();
        let fingerprint = foldhash::fast::FixedState::default().hash_one(beginning) as u32;
        let id = self.part.next_record();
        let tag = self.part.sources[source.index()].tag;
        let is_statement = tag == Tag::Of(Component::Cluster);
        let Meaning { fact, error, clues, date } = if is_statement {
            Meaning::of_statement(record, &mut self.part)
        } else {
            self.meanings.of(record, tag.other(), &mut self.part)
        };
        let &Record { time, line, severity, form, .. } = record;
        let mut entry = RawEntry { time, line, fact, clues, source, severity, form };
        if entry.is_chatter(tag) && error.is_none() && !is_statement {
            self.chatter[source.index()] += 1;
            if self.chatter[source.index()] > limits::UNKNOWN_INFO {
                self.part.left_out += 1;
                return Ok(());
            }
        }
        if record.stamp.is_some() || record.zone.is_some() {
            entry.time = self.learn_clock(source, record);
        }

        let about = &mut self.part.sources[source.index()];
        if let Some(date) = record.date.or(date) {
            about.add_date(YearHint { record: id, date, is_own: true });
        }
        if let Some(pid) = record.pid {
            about.add_pid(id, pid);
        }
        if let Some(error) = error {
            self.part.errors.push(id, error);
        }
        self.part.entries.push(entry);
        self.part.fingerprints.push(fingerprint);
        let is_first = fact > self.newest_fact;
        self.newest_fact = self.newest_fact.max(fact);
        let Some(store) = &mut self.part.store else { return Ok(()) };
        store.push(record.text, record.offset, self.room.for_text(is_first));
        self.room.check_text(store)
    }

    fn message_in<'a>(&self, source: SourceId, line: &'a str, among_records: bool) -> Option<&'a str> {
        let is_message =
            |text| line::of_trace(text).is_some() || matcher::knows_bare(&quoting::unwrapped(text), among_records);
        let in_backticks = line.split('`').skip(1).step_by(2).filter(|_| line.contains('`'));
        let in_archive = self.part.sources[source.index()].in_archive;
        let error_in = if in_archive { errors::printed_by_a_command } else { errors::printed_in };
        let mut candidates = in_backticks.chain([line]).chain(std::iter::once(line).filter_map(matcher::after_lead));
        candidates.find_map(|text| {
            let message = header::cut(text).map(|cut| cut.text).or_else(|| is_message(text).then_some(text));
            message.or_else(|| error_in(text))
        })
    }

    fn keys_of(message: &str) -> Keys {
        matcher::keys_of(message)
    }

    fn date(&mut self, source: SourceId, date: Time) {
        let record = self.part.next_record();
        self.part.sources[source.index()].add_date(YearHint { record, date, is_own: false });
    }

    fn await_record(&mut self, source: SourceId) {
        self.end_part_before(source);
    }

    fn skip_event(&mut self) {
        self.part.broken_events += 1;
    }

    fn skip_line(&mut self) {
        self.part.other_lines += 1;
    }
}
