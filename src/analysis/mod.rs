//! Entries to the story: runs, installations, webhooks, slow requests and findings.
//!
//! Everything is derived from entries that are complete and in order, never while reading. It needs no text,
//! and makes no sentence.
//!
//! The stages are marked `#[inline(never)]`. A browser compiles a busy function a second time, and for one that has
//! swallowed all the others that takes longer than drawing a small log does.

pub(crate) mod cluster;
pub(crate) mod compare;
pub(crate) mod deprecations;
mod doubt;
pub(crate) mod findings;
pub(crate) mod groups;
pub(crate) mod installations;
mod platform;
mod prepare;
mod processes;
pub(crate) mod products;
pub(crate) mod requests;
mod rulings;
pub(crate) mod runs;
pub(crate) mod topology;
pub(crate) mod traffic;
pub(crate) mod webhooks;

use std::{borrow::Cow, cmp::Reverse, collections::BTreeMap, rc::Rc, sync::OnceLock};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

pub(crate) use self::prepare::{Prepared, prepare};
use crate::{
    Refusal,
    model::{
        ClockId, Component, Entries, EntryId, Fact, FactId, FindingId, Form, NodeId, Platform, Role, Severity, Source,
        Stream, notes::Notes, store::Store,
    },
    project::Rulings,
    time::{Span, Time},
};

/// An analysed log.
pub struct Log {
    pub(crate) entries: Entries,
    pub(crate) store: Option<Rc<Store>>,
    pub(crate) notes: Notes,
    /// A time near the log's end, if its year had to be assumed.
    pub(crate) assumed_from: Option<Time>,
    /// The first and the last time, if any entry has one.
    pub(crate) span: Option<Span>,
    pub(crate) runs: runs::Runs,
    pub(crate) topology: topology::Topology,
    pub(crate) cluster: cluster::Cluster,
    pub(crate) groups: Vec<groups::Group>,
    pub(crate) webhooks: Vec<webhooks::Webhook>,
    pub(crate) services: Vec<EntryId>,
    pub(crate) installations: installations::Installations,
    pub(crate) slow: requests::Slow,
    pub(crate) traffic: traffic::Traffic,
    pub(crate) findings: Vec<findings::Finding>,
    /// Most frequent first.
    pub(crate) unknown: Vec<Unknown>,
    /// How many entries each component has.
    pub(crate) components: BTreeMap<Component, usize>,
    /// The apiserver's records by severity.
    pub(crate) severity: [usize; 4],
    /// Records that a rule knows.
    pub(crate) understood: usize,
    pub(crate) blind_spots: Vec<BlindSpot>,
    /// The one that the log shows.
    pub(crate) platform: Option<Platform>,
    /// What the project's file says of it.
    pub(crate) rulings: Rulings,
    /// For each entry, how many records its file has had up to it.
    record_numbers: Vec<u32>,
    /// `tell` keeps it here once it has been asked for.
    pub(crate) verdict: OnceLock<String>,
}

/// Warnings and errors of one pattern that no rule knows.
pub(crate) struct Unknown {
    pub first: EntryId,
    pub last: EntryId,
    pub count: usize,
    pub severity: Severity,
}

/// The number by which an entry is found in the user's file.
#[derive(Clone, Copy)]
pub(crate) enum Citation {
    Line(u32),
    /// Where one line holds many.
    Record(u32),
}

impl Citation {
    pub fn number(self) -> u32 {
        let (Self::Line(number) | Self::Record(number)) = self;
        number
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BlindSpot {
    CrdInstalls,
    SlowRequests,
    Excerpt,
    /// Only other components' logs were given.
    Apiserver,
    /// An audit log has only what its policy asks for.
    AuditPolicy,
}

impl Log {
    pub(crate) fn of(prepared: Prepared) -> Self {
        let Prepared { mut entries, store, notes, assumed_from, rulings } = prepared;
        rulings::forget_harmless(&mut entries, &rulings);
        let runs = runs::Runs::of(&entries);
        let slow = requests::Slow::of(&entries);
        let topology = topology::Topology::of(&entries, &runs);
        // Nothing shows which of several clusters the objects are of.
        let cluster =
            if topology.cluster_count() > 1 { cluster::Cluster::default() } else { cluster::Cluster::of(&entries) };
        let mut log = Self {
            topology,
            cluster,
            groups: groups::of(&entries, &runs),
            webhooks: webhooks::of(&entries),
            traffic: traffic::Traffic::of(&entries, &slow),
            slow,
            runs,
            entries,
            store,
            notes,
            assumed_from,
            span: None,
            services: Vec::new(),
            installations: installations::Installations::default(),
            findings: Vec::new(),
            unknown: Vec::new(),
            components: BTreeMap::new(),
            severity: [0; 4],
            understood: 0,
            blind_spots: Vec::new(),
            platform: None,
            rulings,
            record_numbers: Vec::new(),
            verdict: OnceLock::new(),
        };
        traffic::changes::complete_groups(&mut log.groups, &log.traffic, &log.entries);
        traffic::changes::complete_webhooks(&mut log.webhooks, &log.traffic, &log.entries);
        rulings::name_products(&mut log);
        log.count();
        log.blind_spots = log.find_blind_spots();
        log.platform = platform::shown_by(&log);
        log.findings = findings::of(&log);
        rulings::accept_again(&mut log);
        log.installations = installations::Installations::of(&log);
        log
    }

    #[inline(never)]
    fn count(&mut self) {
        let mut unknown = IndexMap::<FactId, Unknown, foldhash::fast::RandomState>::default();
        let (mut first, mut last) = (Time::MAX, Time::MIN);
        let mut names = IndexSet::<&str>::new();
        let files: Vec<_> =
            self.entries.streams.iter().map(|stream| names.insert_full(&self.entries.source(stream).file).0).collect();
        let mut records = vec![0u32; names.len()];
        for (stream, &file) in self.entries.streams.iter().zip(&files) {
            records[file] = self.entries.source(stream).records_before.max(records[file]);
        }
        let (mut by_stream, has_apiserver) = (vec![0; files.len()], !self.runs.all.is_empty());
        self.record_numbers.reserve_exact(self.entries.all.len());
        for (id, entry) in self.entries.iter() {
            let fact = self.entries.fact(entry);
            let is_apiservers = self.entries.component(entry) == Component::Apiserver;
            let is_counted = is_apiservers && entry.form == Form::Klog;
            by_stream[entry.stream.index()] +=
                usize::from(is_counted || !is_apiservers && !matches!(entry.form, Form::Loose | Form::Gap));
            let records = &mut records[files[entry.stream.index()]];
            *records = records.saturating_add(is_counted.into());
            self.record_numbers.push(*records);
            if entry.form.is_timed() && self.entries.stream(entry).clock == ClockId::Main {
                (first, last) = (first.min(entry.time), last.max(entry.time));
            }
            if is_counted {
                self.severity[entry.severity as usize] += 1;
                self.understood += usize::from(fact.rule.is_some());
            }
            // The others log many errors about ordinary pods, which would bury the apiserver's.
            if has_apiserver && !is_apiservers {
                continue;
            }
            if fact.role == Role::Service {
                self.services.push(id);
            } else if fact.rule.is_none() && entry.fact != FactId::NOTHING {
                let pattern = unknown.entry(entry.fact).or_insert(Unknown {
                    first: id,
                    last: id,
                    count: 0,
                    severity: entry.severity,
                });
                (pattern.last, pattern.count) = (id, pattern.count + 1);
            }
        }
        for (id, stream) in self.entries.live_streams() {
            *self.components.entry(stream.component).or_default() += by_stream[id.index()];
        }
        self.span = (first <= last).then_some(Span { start: first, end: last });
        self.unknown = unknown.into_values().collect();
        self.unknown.sort_by_key(|pattern| Reverse(pattern.count));
    }

    fn find_blind_spots(&self) -> Vec<BlindSpot> {
        let any = |is_blind: fn(&runs::Run) -> bool| self.runs.all.iter().any(is_blind);
        let spots = [
            (
                BlindSpot::CrdInstalls,
                !self.traffic.has_events()
                    && any(|run| run.minor().is_some_and(|minor| minor < 27) && !run.logs_groups),
            ),
            (
                BlindSpot::SlowRequests,
                !self.traffic.is_complete()
                    && any(|run| run.minor().is_some_and(|minor| minor >= 31) && !run.logs_traces),
            ),
            (BlindSpot::Excerpt, any(|run| run.has_gap || run.is_excerpt())),
            (BlindSpot::Apiserver, self.runs.all.is_empty()),
            (BlindSpot::AuditPolicy, self.traffic.has_events()),
        ];
        spots.into_iter().filter_map(|(spot, applies)| applies.then_some(spot)).collect()
    }

    pub(crate) fn records(&self) -> usize {
        self.severity.iter().sum()
    }

    /// The entry's number among the records of its file, from 1. It cites a log that is all one line.
    pub(crate) fn record_number(&self, id: EntryId) -> Option<u32> {
        (self.entries.get(id).form == Form::Klog && self.component(id) == Component::Apiserver)
            .then(|| self.record_numbers[id.index()])
    }

    pub(crate) fn citation(&self, id: EntryId) -> Citation {
        let entry = self.entries.get(id);
        let near = &self.entries.all[id.index().saturating_sub(2)..self.entries.all.len().min(id.index() + 3)];
        let is_flat = near.iter().filter(|other| other.line == entry.line && other.stream == entry.stream).count() >= 3;
        self.record_number(id).filter(|_| is_flat).map_or(Citation::Line(entry.line), Citation::Record)
    }

    pub(crate) fn source_of(&self, id: EntryId) -> &Source {
        self.entries.source(self.stream_of(id))
    }

    pub(crate) fn stream_of(&self, id: EntryId) -> &Stream {
        self.entries.stream(self.entries.get(id))
    }

    pub(crate) fn component(&self, id: EntryId) -> Component {
        self.stream_of(id).component
    }

    pub(crate) fn node(&self, id: EntryId) -> NodeId {
        self.stream_of(id).node
    }

    pub(crate) fn fact(&self, id: EntryId) -> &Fact {
        self.entries.fact(self.entries.get(id))
    }

    pub(crate) fn run_at(&self, id: EntryId) -> &runs::Run {
        self.runs.containing(&self.entries, id)
    }

    pub(crate) fn finding(&self, id: FindingId) -> &findings::Finding {
        &self.findings[id.index()]
    }

    /// The finding at the start of its chain of causes.
    pub(crate) fn first_cause(&self, id: FindingId) -> FindingId {
        std::iter::successors(Some(id), |&id| self.finding(id).caused_by).last().unwrap_or(id)
    }

    /// All that follow from a finding, each ahead of its own effects.
    pub(crate) fn effects(&self, cause: FindingId) -> Vec<FindingId> {
        let direct = self.each_finding().filter(|(_, finding)| finding.caused_by == Some(cause));
        direct.flat_map(|(id, _)| [id].into_iter().chain(self.effects(id))).collect()
    }

    /// Worst first.
    pub(crate) fn each_finding(&self) -> impl Iterator<Item = (FindingId, &findings::Finding)> + Clone {
        self.findings.iter().enumerate().map(|(index, finding)| (FindingId::at(index), finding))
    }

    /// The entry's place on the timeline: for one without a time, that of the entry before it.
    pub(crate) fn time(&self, id: EntryId) -> Time {
        self.entries.get(id).time
    }

    pub(crate) fn own_time(&self, id: EntryId) -> Option<Time> {
        self.entries.get(id).own_time()
    }

    /// What another component wrote past its logger has no time, and takes that of the record before it.
    pub(crate) fn time_of_last_words(&self, id: EntryId) -> Option<Time> {
        let entry = self.entries.get(id);
        let is_of_another = self.entries.streams[entry.stream.index()].component != Component::Apiserver;
        let follows_a_record =
            || self.entries.all[..id.index()].iter().rev().any(|it| it.stream == entry.stream && it.form.is_timed());
        (is_of_another && !entry.form.is_timed() && follows_a_record()).then_some(entry.time)
    }

    /// Empty unless the reader kept the text.
    #[inline]
    pub(crate) fn text(&self, id: EntryId) -> Cow<'_, str> {
        self.store.as_ref().map_or("".into(), |store| store.get(self.entries.get(id).record))
    }

    /// In bytes. No file is read for it.
    pub(crate) fn text_length(&self, id: EntryId) -> usize {
        self.store.as_ref().map_or(0, |store| store.length(self.entries.get(id).record))
    }

    /// Fails if any text that was asked for could not be given, because its file has changed.
    pub(crate) fn check_text(&self) -> Result<(), Refusal> {
        self.store.as_ref().and_then(|store| store.changed_file()).map_or(Ok(()), |file| Err(Refusal::changed(file)))
    }

    /// Whether the apiserver's entries come from several files, pods or containers.
    pub(crate) fn has_several_apiserver_sources(&self) -> bool {
        self.entries.live_streams().filter(|(_, stream)| stream.component == Component::Apiserver).nth(1).is_some()
    }

    pub(crate) fn has_several_sources(&self) -> bool {
        self.entries.live_streams().nth(1).is_some()
    }
}
