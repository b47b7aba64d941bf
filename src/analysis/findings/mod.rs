//! Findings as data: one for each episode, with the first cause ahead of its effects.
//!
//! [`episode`] makes findings of entries and a kind, which is all that most rules need. The detectors beside it find
//! what takes several records. The catalogue declares which fault can explain which, and [`joiner`] applies that.

mod clients;
mod coverage;
mod episode;
mod errors;
mod etcd;
mod joiner;
mod lifecycle;
mod marked;
mod mentions;
mod objects;
mod rank;
mod reach;
mod recovery;
mod stops;
mod storage;
mod tagged;
mod traffic;
mod waiting;
mod webhook;

use std::cell::OnceCell;

pub(crate) use self::{
    coverage::Coverage,
    objects::{ObjectFault, Owner},
    storage::Stall,
    traffic::ClientRequests,
    webhook::{Installation, Timing},
};
use crate::{
    analysis::{Log, cluster::path::CallPath},
    model::{Cause, Component, EntryId, Fact, FactId, Field, FindingId, Level, NodeId, RunId, Tag},
    project::Acceptance,
    rules::{Kind, Trait},
    time::{Span, Time},
};

pub(crate) struct Finding {
    pub kind: &'static Kind,
    pub level: Level,
    /// All that belong to it, in order.
    pub entries: Vec<EntryId>,
    /// Those that it befell.
    pub nodes: Vec<NodeId>,
    /// The distinct facts of its entries, in order.
    pub facts: Vec<FactId>,
    /// The one whose cause is to be mended, if the kind's table knows any.
    pub deciding: Option<FactId>,
    /// Where the cause changes, from the first entry on.
    pub turns: Vec<Turn>,
    pub count: usize,
    /// From the start of the first operation to the last entry.
    pub span: Span,
    /// How long it went on, without its long pauses.
    pub length: Time,
    /// When it can explain what else went wrong.
    pub active: Vec<Span>,
    /// How long its server's log goes on after it.
    pub silence: Time,
    /// The log ends before it has been silent for longer than usual.
    pub ongoing: bool,
    /// The record that shows the fault mended, for a kind that lasts until then.
    pub recovered: Option<EntryId>,
    /// What the project's file says of it.
    pub acceptance: Option<Acceptance>,
    pub detected: Detected,
    pub caused_by: Option<FindingId>,
    /// What the reader of errors makes of the one that a process exited with.
    pub error: Option<Box<Self>>,
    /// Of the calls that failed, or that it made fail.
    pub path: Option<CallPath>,
    /// The statements about objects that it rests on, beyond its entries.
    pub objects: Vec<EntryId>,
    mentions: OnceCell<mentions::Mentions>,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub entry: EntryId,
    pub cause: Option<Cause>,
}

/// What a detector knows beyond the entries.
pub(crate) enum Detected {
    Plain,
    Outage {
        held_up: Vec<EntryId>,
    },
    /// The count is of the requests, if there are any.
    Stalls {
        stalls: Vec<Stall>,
        requests: Vec<EntryId>,
    },
    FailedCalls(Installation),
    /// With the reason from the project's file.
    MarkedHarmless(String),
    Exit,
    UncleanStop,
    /// The last record of each of etcd's runs that ended so.
    Vanished(Vec<EntryId>),
    /// The first refusal in the client's own log.
    NamedClient(EntryId),
    RestartLoop(Vec<RunId>),
    /// The entries are requests.
    ClientRequests(ClientRequests),
    /// The entries are statements about objects.
    InObjects(ObjectFault),
}

impl Finding {
    pub fn first(&self) -> EntryId {
        self.entries[0]
    }

    pub fn last(&self) -> EntryId {
        self.entries[self.entries.len() - 1]
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.kind.has(wanted)
    }

    /// Whether it befell machines, and not the cluster as a whole.
    pub fn is_of_a_node(&self, log: &Log) -> bool {
        matches!(self.detected, Detected::Vanished(_))
            || matches!(reach::scope(log, self.kind, self.first()), reach::Scope::Node(_))
    }

    pub fn cause(&self, log: &Log) -> Option<Cause> {
        log.entries.facts.get(self.deciding?).cause
    }

    /// The process that it befell. Components that share one count as the apiserver.
    pub fn process(&self, log: &Log) -> Component {
        let fact = log.fact(self.first());
        let stream = log.stream_of(self.first());
        match Tag::named(fact.get(Field::Victim)) {
            _ if matches!(self.detected, Detected::Vanished(_)) => Component::Etcd,
            Tag::Of(victim) => victim,
            Tag::Mixed(_) => Component::Apiserver,
            Tag::Unnamed if stream.is_mixed && log.fact(self.last()).role.ends_process() => Component::Apiserver,
            Tag::Unnamed => stream.component,
        }
    }

    /// Its facts, the deciding one first.
    pub fn each_fact<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = &'a Fact> {
        let own = if let Detected::InObjects(fault) = &self.detected { Some(&fault.names) } else { None };
        own.into_iter().chain(self.deciding.iter().chain(&self.facts).map(|&fact| log.entries.facts.get(fact)))
    }
}

pub(super) fn of(log: &Log) -> Vec<Finding> {
    let mut stops = stops::Stops::of(log);
    let mut tagged = tagged::Tagged::of(log, &mut stops);
    let mut findings = Vec::new();
    storage::add(log, &mut tagged, &stops, &mut findings);
    webhook::add(log, &mut findings);
    let explainers = joiner::Explainers::of(&findings);
    let mut last_resorts = Vec::new();
    for (kind, entries) in tagged.into_groups() {
        for (caused_by, entries) in explainers.sort(log, kind, entries) {
            for finding in episode::all(log, kind, &entries) {
                let list = if errors::is_last_resort(log, &finding) { &mut last_resorts } else { &mut findings };
                list.push(Finding { caused_by, ..finding });
            }
        }
    }
    lifecycle::add(log, &mut stops, &mut findings);
    etcd::add(log, &stops, &mut findings);
    clients::name(log, &mut findings);
    traffic::add(log, &mut findings);
    marked::add(log, &mut findings);
    stops.add(log, &mut findings);
    recovery::find(log, &mut findings);
    joiner::join(log, &mut findings);
    recovery::pass_on(log, &mut findings);
    objects::add(log, &mut findings);
    errors::complete(log, &mut findings, last_resorts);
    rank::rank(findings)
}
