//! Stops on purpose, and the errors that follow from them.
//!
//! The apiserver's log cannot tell a reboot from an outage. systemd can, and so can a signal that reaches all at once.

use std::collections::BTreeMap;

use super::{Finding, episode, reach};
use crate::{
    analysis::{Log, runs::Run},
    model::{Component, EntryId, Field, FindingId, NodeId, Role, Tag},
    rules::{self, Kind, Trait, kinds},
    time::{MINUTE, SECOND, Span, Time},
};

/// What goes on for longer than this after a stop is a fault of its own.
const LONGEST: Time = 5 * MINUTE;
/// A journal gives whole seconds, and signals do not arrive at the same instant.
const SLACK: Time = 2 * SECOND;
const AT_ONCE: Time = 10 * SECOND;
/// An apiserver without etcd ends within its grace period.
const GRACE: Time = 90 * SECOND;

pub(super) struct Stops {
    /// Each node's, by their starts.
    by_node: BTreeMap<NodeId, Vec<Stop>>,
    absorbed: Vec<EntryId>,
}

struct Stop {
    /// The record that shows the request.
    entry: EntryId,
    span: Span,
    /// The one component that stops, if that leaves the API up.
    only: Option<Component>,
}

impl Stops {
    #[inline(never)]
    pub fn of(log: &Log) -> Self {
        let mut by_node = BTreeMap::<_, Vec<Stop>>::new();
        if !log.runs.others.is_empty() {
            let signals = log.runs.of_component(&log.entries, Component::Etcd).filter_map(|etcd| by_signal(log, etcd));
            for stop in by_systemd(log).into_iter().chain(signals) {
                by_node.entry(log.node(stop.entry)).or_default().push(stop);
            }
            by_node.values_mut().for_each(|stops| stops.sort_by_key(|stop| stop.span.start));
        }
        Self { by_node, absorbed: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_node.is_empty()
    }

    /// Whether a stop explains the record: one on its own node, or on the node that it failed to call.
    pub fn cover(&self, log: &Log, id: EntryId) -> bool {
        if self.is_empty() {
            return false;
        }
        let moment = Span { start: log.time(id), end: log.time(id) };
        let is_failed_call =
            rules::kind_in(log.component(id), log.fact(id)).is_some_and(|kind| kind.has(Trait::FailedDependency));
        let is_callee_stopped = |node| self.on_node(log, node, id, moment).any(|stop| stop.only.is_none());
        self.during(log, id, moment)
            || is_failed_call && reach::nodes_behind(log, id).into_iter().any(is_callee_stopped)
    }

    /// Whether a stop that concerns the entry's process was under way at some time in the span.
    pub fn during(&self, log: &Log, id: EntryId, span: Span) -> bool {
        let concerns =
            |only| [Tag::named(log.fact(id).get(Field::Victim)), Tag::Of(log.component(id))].contains(&Tag::Of(only));
        self.on_node(log, log.node(id), id, span).any(|stop| stop.only.is_none_or(concerns))
    }

    /// Whether systemd shows a request to stop the run. Signals alone could be the kubelet's, in a loop.
    pub fn were_asked_for(&self, log: &Log, run: &Run, gap: Span) -> bool {
        let is_by_systemd = |stop: &Stop| stop.only.is_none() && log.fact(stop.entry).role != Role::Terminated;
        self.on_node(log, log.node(run.first), run.first, gap).any(is_by_systemd)
    }

    /// The stops that were under way on a node in the span, which is on the clock of the entry.
    fn on_node(&self, log: &Log, node: NodeId, id: EntryId, span: Span) -> impl Iterator<Item = &Stop> {
        let stops = self.by_node.get(&node).map_or(&[][..], Vec::as_slice);
        let begun = &stops[..stops.partition_point(|stop| stop.span.start <= span.end)];
        let near = begun.iter().rev().take_while(move |stop| stop.span.start >= span.start - LONGEST - GRACE);
        near.filter(move |stop| stop.span.overlaps(span) && log.stream_of(stop.entry).clock == log.stream_of(id).clock)
    }

    /// Takes the entry as an effect, if a stop covers it.
    pub fn absorb(&mut self, log: &Log, id: EntryId) -> bool {
        let is_covered = self.cover(log, id);
        self.absorbed.extend(is_covered.then_some(id));
        is_covered
    }

    pub fn add(mut self, log: &Log, findings: &mut Vec<Finding>) {
        // One reboot stops several units.
        let mut requests = Vec::new();
        for stops in self.by_node.values() {
            let mut busy_until = Time::MIN;
            for stop in stops.iter().filter(|stop| stop.only.is_none()) {
                requests.extend((stop.span.start > busy_until).then_some(stop.entry));
                busy_until = busy_until.max(stop.span.end);
            }
        }
        requests.sort_unstable();
        let cause = (!requests.is_empty()).then(|| FindingId::at(findings.len()));
        findings.extend(cause.map(|_| episode::one(log, &kinds::STOPPED_ON_PURPOSE, &requests)));
        if !self.absorbed.is_empty() {
            self.absorbed.sort_unstable();
            findings
                .push(Finding { caused_by: cause, ..episode::one(log, &kinds::ERRORS_WHILE_STOPPING, &self.absorbed) });
        }
    }
}

/// Whether a stop on purpose explains records of this kind. It explains every mere effect, and no first cause.
pub(super) fn can_explain(kind: &Kind) -> bool {
    kind.has_any(&[
        Trait::FollowsFromStop,
        Trait::SymptomOfStorage,
        Trait::ReportsEnd,
        Trait::LostApiserver,
        Trait::ProbeFailed,
    ])
}

/// A stop lasts until the unit, or after a reboot any unit, is started again.
fn by_systemd(log: &Log) -> Vec<Stop> {
    let mut stops = Vec::new();
    let mut open = Vec::<Stop>::new();
    let unit = |id| log.fact(id).get(Field::Unit);
    for (id, entry) in log.entries.iter().filter(|(_, entry)| entry.form.is_timed()) {
        match log.entries.role(entry) {
            Role::UnitStopping | Role::HostStopping => {
                let leaves_api_up = |it: &Component| {
                    matches!(it, Component::Kubelet | Component::ControllerManager | Component::Scheduler)
                };
                let only = Tag::named(unit(id)).other().filter(leaves_api_up);
                open.push(Stop {
                    entry: id,
                    span: Span { start: entry.time - SLACK, end: entry.time + LONGEST },
                    only,
                });
            }
            Role::UnitStarting | Role::Advertise => {
                let is_ended = |stop: &mut Stop| {
                    log.node(stop.entry) == log.node(id) && ["", unit(id)].contains(&unit(stop.entry))
                };
                let ended = open.extract_if(.., is_ended);
                stops.extend(
                    ended.map(|stop| Stop { span: Span { end: stop.span.end.min(entry.time), ..stop.span }, ..stop }),
                );
            }
            _ => {}
        }
    }
    stops.extend(open);
    stops
}

/// etcd was told to stop, and the apiserver went too before etcd was back.
fn by_signal(log: &Log, etcd: &Run) -> Option<Stop> {
    let entry = etcd.shutdown?;
    let signal = log.time(entry);
    // The tail of a log may hold only what came after the signal.
    let back = log.runs.after(etcd).map_or(Time::MAX, |next| log.time(next.first));
    let had_begun =
        |run: &Run| log.time(run.first) <= if run.start.is_some() { signal } else { back.min(signal + GRACE) };
    let near = |component| log.runs.begun_by(&log.entries, log.node(entry), component, signal + GRACE);
    let apiserver = near(Component::Apiserver).find(|run| had_begun(run) && log.time(run.last) >= signal - GRACE)?;
    let end = log.time(apiserver.last);
    // The controller manager says nothing, and an old scheduler only that its controllers stop.
    let stops_too = |run: &Run| {
        let last = log.fact(run.last).role;
        (run.shutdown.is_some() || matches!(last, Role::Stopping | Role::Shutdown | Role::Exit))
            && (log.time(run.last) - signal).abs() < AT_ONCE
    };
    let was_told = apiserver.shutdown.is_some()
        || apiserver.exit.is_none()
            && (apiserver.next.is_some()
                || near(Component::ControllerManager).chain(near(Component::Scheduler)).any(stops_too));
    let start = apiserver.shutdown.map_or(signal, |shutdown| log.time(shutdown).min(signal)) - SLACK;
    let span = Span { start: start.max(signal - GRACE), end: back.min(signal + LONGEST).min(end.max(signal) + GRACE) };
    (was_told && end <= back.min(signal + GRACE)).then_some(Stop { entry, span, only: None })
}
