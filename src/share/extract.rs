//! The lines that leave: the apiserver's own, what is read of audit events, and those of other components and
//! of objects that the diagnosis rests on.

use std::{collections::VecDeque, fmt::Write, ops::Range};

use chrono::Datelike;
use indexmap::IndexMap;

use super::{FileNames, Records, origins::Placed};
use crate::{
    Log,
    model::{
        ClockId, Component, Entry, EntryId, Form, ServerId, Source, Stream, StreamId, clock::Alignment, node::Node,
    },
    record,
    syntax::{banner::Banner, line::KLOG_FORMAT},
    text,
    time::{self, Time},
};

/// The part of a log to share.
#[derive(Clone, Default)]
pub(crate) struct Part {
    pub range: Option<(Time, Time)>,
    /// The selected entry and the pinned ones, which leave whoever wrote them.
    pub marked: Vec<EntryId>,
}

impl Part {
    /// The entries that leave, in order. Wrappers, prose and the other components' chatter stay behind.
    pub fn entries<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = EntryId> + Clone {
        let is_alone = log.entries.live_streams().all(|(_, stream)| stream.component == Component::Apiserver);
        let mut is_evidence = vec![false; if is_alone { 0 } else { log.entries.all.len() }];
        let is_of_objects = move |id| log.component(id) == Component::Cluster;
        if !is_evidence.is_empty() {
            let cited = log.findings.iter().flat_map(|finding| &finding.entries).copied();
            let runs =
                log.runs.others.iter().filter(|run| !log.component(run.first).is_host() && !is_of_objects(run.first));
            let cited = cited.chain(log.findings.iter().flat_map(|finding| &finding.objects).copied());
            let cited = cited.chain(log.installations.all.iter().flat_map(|it| &it.deployed.objects).copied());
            let cited = cited.chain(self.marked.iter().copied());
            cited.chain(runs.flat_map(|run| [run.first, run.last])).for_each(|id| is_evidence[id.index()] = true);
        }
        // A client's share of the requests rests on every audit event.
        let leaves = move |&(id, entry): &(EntryId, &Entry)| {
            let is_needed = matches!(log.entries.component(entry), Component::Apiserver | Component::Audit)
                || is_evidence[id.index()]
                || log.entries.role(entry).is_milestone();
            is_needed && entry.form != Form::Loose && (self.includes(entry.time) || is_of_objects(id))
        };
        log.entries.iter().filter(leaves).map(|(id, _)| id)
    }

    pub fn includes(&self, time: Time) -> bool {
        self.range.is_none_or(|(from, to)| (from..=to).contains(&time))
    }

    /// The size of their text, unless that is over the limit.
    pub fn size_within(&self, log: &Log, limit: usize) -> Option<usize> {
        self.entries(log).try_fold(0, |size, id| Some(size + log.text_length(id) + 1).filter(|&size| size <= limit))
    }
}

/// A plain log that gives the same story when it is read again. It is written a piece at a time.
pub(crate) struct Extract {
    pub(super) part: Part,
    pub(super) names: FileNames,
    /// Empty if there is only one.
    nodes: Vec<Node>,
    /// In the order of the text.
    entries: Vec<EntryId>,
    /// Those that are yet to begin, as positions in `entries`.
    sections: VecDeque<Range<usize>>,
    has_banners: bool,
    labels: Labels,
    /// The lines that have been written.
    lines: u32,
    /// The entries that have been written.
    pub(super) placed: Vec<Placed>,
}

impl Extract {
    /// Each replica of the apiserver gets a section, and each container or other stream.
    pub fn new(records: Records, part: Part) -> Self {
        let names = FileNames::of(records);
        let mut by_section =
            IndexMap::<(ServerId, Option<StreamId>), Vec<EntryId>, foldhash::fast::RandomState>::default();
        for id in records.entries(&part) {
            let stream = records.stream(id);
            let is_own_section =
                stream.component != Component::Apiserver || names.source(stream).is_container() || stream.shift != 0;
            let key = (stream.server, is_own_section.then_some(records.entry(id).stream));
            by_section.entry(key).or_default().push(id);
        }
        // In the sender's order, which decides between records of the same instant.
        by_section.sort_by_key(|_, entries| records.entry(entries[0]).stream);
        let mut entries = Vec::new();
        let mut sections = VecDeque::new();
        for section in by_section.into_values() {
            sections.push_back(entries.len()..entries.len() + section.len());
            entries.extend(section);
        }
        let has_banners = sections.len() > 1 || !records.has_apiserver();
        let nodes = Some(records.nodes()).filter(|nodes| nodes.len() > 1).unwrap_or_default();
        Self {
            part,
            names,
            nodes,
            entries,
            sections,
            has_banners,
            labels: Labels::default(),
            lines: 0,
            placed: Vec::new(),
        }
    }

    /// From 0 to 1.
    pub fn done(&self) -> f64 {
        self.placed.len() as f64 / self.entries.len().max(1) as f64
    }

    pub fn next_piece(&mut self, records: Records) -> Option<String> {
        let mut text = String::new();
        let piece: Vec<_> = records.next_piece(&mut self.entries[self.placed.len()..].iter().copied()).collect();
        for (id, record) in piece {
            let entry = records.entry(id);
            if self.sections.front().is_some_and(|section| section.start == self.placed.len()) {
                self.begin_section(records, &mut text);
            } else if self.placed.last().is_some_and(|last| might_join(records.entry(last.entry), entry, &record)) {
                let _ = writeln!(text, "{KLOG_FORMAT}");
                self.lines += 1;
            }
            self.placed.push(Placed { entry: id, line: self.lines + 1 });
            let start = text.len();
            if entry.form == Form::Stamped {
                let _ = write!(text, "{} ", time::iso(entry.time - records.stream(id).shift));
            }
            push_printable(&record, &mut text);
            text.push('\n');
            self.lines += text::count_lines(&text[start..]);
        }
        Some(text).filter(|text| !text.is_empty())
    }

    fn node_in_banner(&self, stream: &Stream) -> String {
        let Some(node) = self.nodes.get(stream.node.index()) else { return String::new() };
        let is_plain = |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte));
        let name = node.name.as_deref().filter(is_plain).unwrap_or_default();
        format!("{} {name}", stream.node.index() + 1).trim_end().into()
    }

    fn begin_section(&mut self, records: Records, text: &mut String) {
        let Some(section) = self.sections.pop_front() else { return };
        let entries = &self.entries[section];
        let start = text.len();
        let stream = records.stream(entries[0]);
        let source = self.names.source(stream);
        if self.has_banners {
            let alignment =
                if stream.clock == ClockId::Main { Alignment::Shift(stream.shift) } else { Alignment::Unknown };
            let banner = Banner {
                name: stream.component.name(),
                label: &self.labels.of(stream, source),
                is_mixed: stream.is_mixed,
                node: &self.node_in_banner(stream),
                alignment: Some(alignment).filter(|_| records.has_several_components() || stream.shift != 0),
            };
            let _ = writeln!(text, "{banner}");
        }
        let keeps_year =
            self.part.range.is_none() && !records.has_several_components() && source.dates.iter().any(|it| it.is_own);
        let first_time = entries.iter().find_map(|&id| records.entry(id).own_time());
        if let Some(time) = first_time.filter(|_| records.assumed_from().is_none() && !keeps_year) {
            write_year(time, text);
        }
        self.lines += text::count_lines(&text[start..]);
    }
}

/// Whether an entry with no header might be read as the rest of the one before it, once the end of a file or the prose
/// that parted them is gone.
fn might_join(before: &Entry, entry: &Entry, record: &str) -> bool {
    entry.form == Form::Untimed
        && (before.stream != entry.stream || record::looks_like_a_rest(text::first_line(record)))
}

/// It may be printed on a terminal.
fn push_printable(record: &str, text: &mut String) {
    // The second set of control characters begins with 0xC2. `fold` has no branch, and so takes many bytes at once.
    let may_be_control = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f) | (byte == 0xc2);
    if record.bytes().fold(false, |any, byte| any | may_be_control(byte)) {
        text.push_str(&record.replace(|char: char| char.is_control() && char != '\n' && char != '\t', "\u{fffd}"));
    } else {
        text.push_str(record);
    }
}

/// One label for each server, and no two alike within a component.
#[derive(Default)]
struct Labels {
    by_server: foldhash::HashMap<ServerId, String>,
    taken: foldhash::HashSet<(Component, String)>,
}

impl Labels {
    fn of(&mut self, stream: &Stream, source: &Source) -> String {
        if source.is_container() {
            return source.label.clone();
        }
        let label = self.by_server.entry(stream.server).or_insert_with(|| {
            let label = text::printable(source.name());
            if self.taken.insert((stream.component, label.clone())) {
                label
            } else {
                format!("{label} {}", stream.server.0)
            }
        });
        label.clone()
    }
}

/// klog's own way to give a year, in place of a wrapper that gave it.
fn write_year(at: Time, text: &mut String) {
    let date = time::civil(at);
    let clock = time::clock(at, 0);
    let _ = writeln!(text, "Log file created at: {}/{:02}/{:02} {clock}", date.year(), date.month(), date.day());
}
