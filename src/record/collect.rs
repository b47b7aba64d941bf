//! Keeps an [`Entry`] for each record, and decides whose each source is.

use std::{hash::BuildHasher, rc::Rc};

use super::{
    Entries, Entry, Severity, Source, SourceId, YearHint,
    component::{self, Component, Writer},
    header::{self, Header},
    json::JsonRecord,
    meaning::{Meaning, Meanings, Record},
    message,
    store::Store,
    trace,
};
use crate::{
    Refusal,
    input::notes::{Note, Notes},
    limits, pass,
    rules::{self, Mark, RuleId, matcher},
    sort::SortByNumber,
    time::{self, Time},
    words,
};

#[derive(Default)]
pub(crate) struct Collector {
    pub notes: Notes,
    /// Only the page, redaction and links need the text.
    pub store: Option<Store>,
    entries: Vec<Entry>,
    streams: Vec<Stream>,
    meanings: Meanings,
}

/// A source while it is read, with the evidence of whose it is.
#[derive(Default)]
struct Stream {
    source: Source,
    component: Component,
    /// The position of its file, or its archive, among those that the user brought.
    brought: usize,
    in_archive: bool,
    discarded: bool,
    time: Time,
    /// Its klog records are JSON, so its times are UTC.
    in_utc: bool,
    /// The process that printed the last `Version:`, unless a start-up has begun since.
    version_pid: Option<u32>,
    is_serving: bool,
    /// Entries that only the apiserver writes.
    own: usize,
    /// Records from source files that the apiserver has, as others do.
    shared: usize,
    /// Entries that report a fault typical of an apiserver.
    faults: usize,
    /// All other entries.
    unknown: usize,
    foreign: usize,
    last_was_not_its_own: bool,
    likely_other: Option<&'static str>,
}

impl Collector {
    pub fn add_source(&mut self, file: &str, label: &str, in_archive: bool) -> Result<SourceId, Refusal> {
        if self.streams.len() >= limits::SOURCES {
            return Err(Refusal::too_many("files, pods and containers", limits::SOURCES));
        }
        let source = Source { file: file.into(), label: label.into(), ..Source::default() };
        self.streams.push(Stream { source, brought: self.notes.files.len() - 1, in_archive, ..Stream::default() });
        Ok(self.next_source() - 1)
    }

    /// A source keeps the first name that it is given, unless its lines turn out to come from several.
    pub fn name_component(&mut self, source: SourceId, component: Component) {
        let known = &mut self.streams[usize::from(source)].component;
        if *known == Component::Unnamed || component == Component::Mixed {
            *known = component;
        }
    }

    pub fn source_mut(&mut self, source: SourceId) -> &mut Source {
        &mut self.streams[usize::from(source)].source
    }

    pub fn next_source(&self) -> SourceId {
        self.streams.len() as SourceId
    }

    /// Ends a file that opened the sources `from` on. Those that hold nothing leave room for others.
    pub fn end_file(&mut self, from: SourceId, failed: bool) {
        self.streams[usize::from(from)..].iter_mut().for_each(|stream| stream.discarded = failed);
        while self.next_source() > from && self.streams.pop_if(|stream| !stream.has_entries()).is_some() {}
    }

    /// Notes a full date for the source's next entry.
    pub fn date(&mut self, source: SourceId, date: Time, by_server: bool) {
        let dates = &mut self.streams[usize::from(source)].source.dates;
        let date = date - date % time::DAY;
        if dates
            .last()
            .is_none_or(|last| last.date != date && by_server >= last.by_server || by_server && !last.by_server)
        {
            dates.push(YearHint { entry: self.entries.len() as u32, date, by_server });
        }
    }

    pub fn klog(&mut self, source: SourceId, line: u32, text: &str, header: Header) -> Result<(), Refusal> {
        let Header { severity, time, pid, .. } = header;
        let (file, message, alarming) = (
            header.file(text),
            header.message(text),
            severity != Severity::Info || matcher::has_faults_as_info(header.file(text)),
        );
        self.add(
            source,
            &Record { line, text, file, message, time: Some(time), pid, severity, counted: true, alarming },
        )
    }

    pub fn json(&mut self, source: SourceId, line: u32, text: &str, record: &JsonRecord) -> Result<(), Refusal> {
        if !record.by_klog && record.file() != "retry_interceptor.go" {
            let by_etcd = ["etcdserver/", "etcdmain/", "embed/", "mvcc/", "rafthttp/", "\"raft\""]
                .iter()
                .any(|it| text.contains(it));
            self.notes.set_aside(if by_etcd { "etcd" } else { component::ANOTHER }, 1);
            return Ok(());
        }
        let stream = &mut self.streams[usize::from(source)];
        stream.in_utc |= record.by_klog;
        let at = record.time.map(|at| if stream.in_utc { at - record.zone } else { at });
        at.inspect(|&at| self.date(source, at, true));
        let (file, message, time) = (record.file(), record.message.as_str(), at.map(time::without_year));
        self.add(
            source,
            &Record {
                line,
                text,
                file,
                message,
                time,
                pid: 0,
                severity: record.severity,
                counted: record.by_klog,
                alarming: true,
            },
        )
    }

    /// Takes what [`Self::server_text`] returned, with its continuation lines.
    pub fn headerless(&mut self, source: SourceId, line: u32, text: &str) -> Result<(), Refusal> {
        let (file, message) = header::cut(text).map_or(("", text), |cut| (cut.file, cut.message));
        self.add(
            source,
            &Record {
                line,
                text,
                file,
                message,
                time: None,
                pid: 0,
                severity: Severity::Info,
                counted: false,
                alarming: true,
            },
        )
    }

    /// The part of a line without a header that the server wrote, if any.
    pub fn server_text<'a>(&self, source: SourceId, line: &'a str, among_records: bool) -> Option<&'a str> {
        // A server that is serving has no error left to exit with, so `Error:` is then the word of whoever ran it.
        let may_exit = among_records && !self.streams[usize::from(source)].is_serving;
        let code = line.split('`').skip(1).step_by(2).filter(|_| line.contains('`'));
        code.chain([line]).chain(std::iter::once(line).filter_map(matcher::after_lead)).find_map(|text| {
            match header::cut(text) {
                Some(cut) => Some(cut.text),
                None => (trace::after_id(text).is_some()
                    || matcher::knows_headerless(&message::unwrapped(text), may_exit))
                .then_some(text),
            }
        })
    }

    pub fn gap(&mut self, source: SourceId, line: u32) -> Result<(), Refusal> {
        self.between_records(source, line, "...", rules::id_of(Mark::Gap), 0)
    }

    pub fn loose(&mut self, source: SourceId, line: u32, text: &str) -> Result<(), Refusal> {
        self.between_records(source, line, text, rules::NONE, Entry::LOOSE | Entry::DOUBTFUL)
    }

    fn between_records(
        &mut self,
        source: SourceId,
        line: u32,
        text: &str,
        rule: RuleId,
        flags: u8,
    ) -> Result<(), Refusal> {
        if self.streams[usize::from(source)].has_entries() {
            return self.push(text, Entry { time: 0, line, value: 0, key: 0, source, rule, flags });
        }
        self.notes.count(Note::OtherText, 1);
        Ok(())
    }

    fn add(&mut self, source: SourceId, record: &Record) -> Result<(), Refusal> {
        // Every form of a log keeps the beginning of a message, so the hash finds a line that two files share.
        let beginning = words::first_line(words::head(record.message, 96)).trim_ascii_end();
        let key = foldhash::fast::FixedState::default().hash_one(beginning) as u32;
        let Meaning { rule, value, writer, by_file, date } = self.meanings.of(record, key);

        let stream = &mut self.streams[usize::from(source)];
        let writer = stream.weigh(writer, by_file, rules::by_id(rule), record);
        if let Writer::Other(name) = writer {
            self.notes.set_aside(name, 1);
            return Ok(());
        }
        stream.time = record.time.unwrap_or(stream.time);
        date.inspect(|&date| self.date(source, date, true));
        let flag = |set: bool, flag: u8| if set { flag } else { 0 };
        let flags = record.severity as u8
            | flag(record.counted, Entry::RECORD)
            | flag(record.time.is_some(), Entry::TIMED)
            | flag(writer == Writer::Doubtful, Entry::DOUBTFUL);
        self.push(record.text, Entry { time: 0, line: record.line, value, key, source, rule, flags })
    }

    /// The entry gets its source's latest time.
    fn push(&mut self, text: &str, entry: Entry) -> Result<(), Refusal> {
        if self.entries.len() >= limits::ENTRIES {
            return Err(Refusal::too_many("records", limits::ENTRIES));
        }
        self.entries.push(Entry { time: self.streams[usize::from(entry.source)].time, ..entry });
        if let Some(store) = &mut self.store {
            store.push(text);
        }
        Ok(())
    }

    /// Decides whose each source is. Entries that are not the apiserver's get [`SourceId::MAX`], and merging drops them.
    pub fn finish(mut self) -> (Entries, Option<Store>, Notes) {
        let kept: Vec<bool> = self.streams.iter().map(Stream::is_apiservers).collect();
        let mut dropped = vec![0; kept.len()];
        for stream in &mut self.streams {
            stream.source.mixed = stream.is_mixed();
            stream.source.last_words.sort_by_number(|words| words.line);
        }
        pass::each(self.entries.iter_mut().filter(|entry| entry.source != SourceId::MAX), |entry| {
            let source = usize::from(entry.source);
            if !kept[source] || entry.is(Entry::DOUBTFUL) && self.streams[source].source.mixed {
                if entry.is(Entry::LOOSE) || entry.mark() == Mark::Gap {
                    self.notes.count(Note::OtherText, 1);
                } else {
                    dropped[source] += 1;
                }
                entry.source = SourceId::MAX;
            }
        });
        for ((stream, dropped), kept) in self.streams.iter().zip(dropped).zip(kept) {
            if !stream.discarded {
                self.notes.set_aside(stream.likely_other.filter(|_| !kept).unwrap_or(component::ANOTHER), dropped);
            }
        }
        let with_entries: foldhash::HashSet<_> =
            self.streams.iter().filter(|it| it.is_apiservers()).map(|it| it.brought).collect();
        self.notes.name_files_without_records(&with_entries);
        let sources = self.streams.into_iter().map(|stream| stream.source).collect();
        (
            Entries {
                all: self.entries,
                sources,
                values: Rc::new(self.meanings.values),
                traces: Rc::new(self.meanings.traces),
            },
            self.store,
            self.notes,
        )
    }
}

impl Stream {
    /// Counts the record as evidence of whose the source is, and has the last word on its writer.
    fn weigh(
        &mut self,
        mut writer: Writer,
        by_file: Option<Writer>,
        rule: Option<&rules::Rule>,
        record: &Record,
    ) -> Writer {
        let mark = rule.map(|rule| rule.mark);
        if let Some(mark @ (Mark::Serving | Mark::Advertise | Mark::Version | Mark::Shutdown)) = mark
            && !matches!(writer, Writer::Other(_))
        {
            self.is_serving = mark == Mark::Serving;
        }
        match mark {
            Some(Mark::Advertise) => self.version_pid = None,
            // Old kubelets and proxies print the same line, from the same process in k3s.
            Some(Mark::Version) if self.is_mixed() && self.version_pid == Some(record.pid) => writer = Writer::Doubtful,
            Some(Mark::Version) => self.version_pid = Some(record.pid),
            // `Error:` names no source file. It is the last word of whoever spoke before it.
            Some(Mark::Exit) if !record.counted && writer != Writer::Apiserver && self.last_was_not_its_own => {
                writer = Writer::Doubtful
            }
            _ if self.own == 0 && component::is_an_operators(record.message) => {
                writer = Writer::Other(component::ANOTHER)
            }
            _ => {}
        }
        if self.component == Component::Apiserver {
            writer = Writer::Apiserver;
        }
        if record.severity == Severity::Fatal && !matches!(writer, Writer::Apiserver | Writer::Shared) {
            self.source.add_last_words(record.line, record.message, false);
        }
        self.last_was_not_its_own = !matches!(writer, Writer::Apiserver | Writer::Shared);
        match writer {
            Writer::Apiserver => self.own += 1,
            Writer::Shared if self.own == 0 && rule.is_some_and(|rule| rule.suggests_apiserver(record.message)) => {
                self.faults += 1
            }
            Writer::Doubtful
                if self.foreign == 0 && rule.is_some_and(|rule| rule.advice.is_some() && !rule.carrier) =>
            {
                self.faults += 1
            }
            Writer::Shared | Writer::Doubtful if record.counted && by_file != Some(Writer::Doubtful) => {
                self.shared += 1
            }
            Writer::Shared | Writer::Doubtful => self.unknown += 1,
            Writer::Other(name) => {
                self.foreign += 1;
                self.likely_other = self.likely_other.filter(|&known| known != component::ANOTHER).or(Some(name));
            }
        }
        writer
    }

    fn has_entries(&self) -> bool {
        self.own + self.shared + self.faults + self.unknown > 0
    }

    fn is_mixed(&self) -> bool {
        self.component == Component::Mixed || self.foreign > 0
    }

    /// What several components could have written is the apiserver's, if the user brought it by itself. In an
    /// archive it stands beside the logs of all those components.
    fn is_apiservers(&self) -> bool {
        let plausible = self.shared + self.faults;
        let by_itself = self.foreign == 0 && !self.in_archive && plausible > 0 && self.unknown <= 4 * plausible;
        !self.discarded && (self.own > 0 || by_itself || self.faults > 0 && self.component == Component::Mixed)
    }
}
