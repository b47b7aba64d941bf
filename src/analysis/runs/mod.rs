//! One run for each apiserver process, with its phases and its ending. [`super::processes`] finds the others' runs.

mod course;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::processes;
use crate::{
    model::{Cause, ClockId, Component, Entries, Entry, EntryId, Form, NodeId, Role, RunId, ServerId},
    time::{MILLISECOND, SECOND, Span, Time},
};

/// Enough for a node with one of its components in a loop.
const NEAR_RUNS: usize = 20;

#[derive(Default)]
pub(crate) struct Runs {
    /// The apiserver's, by time.
    pub all: Vec<Run>,
    /// Those of the other components, by time. Their ids follow the apiserver's.
    pub others: Vec<Run>,
    /// For each server, its runs in order.
    by_server: Vec<Vec<RunId>>,
    /// For each component of each node, its runs in order.
    by_node: BTreeMap<(NodeId, Component), Vec<RunId>>,
    node_ends: BTreeMap<NodeId, Time>,
}

#[derive(Default)]
pub(crate) struct Run {
    pub first: EntryId,
    pub last: EntryId,
    pub version: Option<String>,
    pub start: Option<EntryId>,
    pub reconciler: Option<EntryId>,
    pub serving: Option<EntryId>,
    pub synced: Option<EntryId>,
    pub priority_classes: Option<EntryId>,
    pub ready: Option<EntryId>,
    pub shutdown: Option<EntryId>,
    /// The error or panic that ended it.
    pub exit: Option<EntryId>,
    /// Its last entry that has a time.
    pub end: Option<EntryId>,
    pub boot: Boot,
    pub ending: Ending,
    pub phases: Vec<Phase>,
    /// How long its server had been away when this run was up.
    pub absence: Option<Absence>,
    /// The same server's next run.
    pub next: Option<RunId>,
    pub has_gap: bool,
    /// A gap lies between `Serving securely` and the priority classes line.
    pub has_gap_in_bootstrap: bool,
    pub logs_groups: bool,
    pub logs_traces: bool,
    pub address: String,
    has_advertised: bool,
    stopped_listening: Option<EntryId>,
    /// The time of its first record that is not about its flags.
    busy_since: Option<Time>,
    stopping: Option<Stopping>,
}

/// From when a server stopped serving until a later run was up.
#[derive(Clone, Copy)]
pub(crate) struct Absence {
    pub span: Span,
    /// The run before left no word of its end, which came at some time after its last record.
    pub is_upper_bound: bool,
}

/// Controllers that stopped in a row.
#[derive(Clone, Copy)]
struct Stopping {
    first: EntryId,
    last: EntryId,
    count: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Boot {
    First,
    Warm,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    #[default]
    LogEnds,
    Shutdown,
    Failed,
    NoShutdownSeen,
}

#[derive(Clone, Copy)]
pub(crate) struct Phase {
    pub name: PhaseName,
    pub start: EntryId,
    pub end: EntryId,
    /// Bootstrap ends at the priority classes line, for want of evidence of readiness.
    pub estimated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PhaseName {
    Configure,
    BuildApis,
    SyncCaches,
    Bootstrap,
    Running,
    ShuttingDown,
}

impl PhaseName {
    pub const START_UP: [Self; 4] = [Self::Configure, Self::BuildApis, Self::SyncCaches, Self::Bootstrap];
}

impl Runs {
    #[inline(never)]
    pub fn of(entries: &Entries) -> Self {
        let mut runs = Self { by_server: vec![Vec::new(); entries.streams.len()], ..Self::default() };
        for (id, entry) in entries.apiservers() {
            let (server, role) = (entries.stream(entry).server, milestone(entries, entry));
            let current = runs.by_server[server.index()].last().copied();
            let run = match current.filter(|&run| !runs.get(run).is_over_at(entries, entry, role)) {
                Some(run) => run,
                None => runs.begin(entries, server, current, id),
            };
            runs.all[run.index()].add(entries, id, role);
        }
        runs.all.iter_mut().for_each(|run| run.finish(entries));
        for (server, run) in processes::of(entries) {
            let id = RunId::at(runs.all.len() + runs.others.len());
            if let Some(before) = runs.by_server[server.index()].last() {
                runs.others[before.index() - runs.all.len()].next = Some(id);
            }
            runs.by_server[server.index()].push(id);
            runs.others.push(run);
        }
        runs.others.iter_mut().for_each(|run| run.ending = run.how_it_ends(entries));
        for (index, run) in runs.all.iter().chain(&runs.others).enumerate() {
            let stream = entries.stream(entries.get(run.first));
            runs.by_node.entry((stream.node, stream.component)).or_default().push(RunId::at(index));
            if let Some(end) = run.end.filter(|_| stream.clock == ClockId::Main) {
                let latest = runs.node_ends.entry(stream.node).or_default();
                *latest = entries.get(end).time.max(*latest);
            }
        }
        runs.find_absences(entries);
        runs
    }

    pub fn on_node(&self, node: NodeId, component: Component) -> &[RunId] {
        self.by_node.get(&(node, component)).map_or(&[], Vec::as_slice)
    }

    /// The time of the last record in any of the node's logs.
    pub fn end_of_node(&self, node: NodeId) -> Time {
        self.node_ends.get(&node).copied().unwrap_or_default()
    }

    /// The last few runs of a node's component that began by this time, the latest first.
    pub fn begun_by(
        &self,
        entries: &Entries,
        node: NodeId,
        component: Component,
        time: Time,
    ) -> impl Iterator<Item = &Run> {
        let runs = self.on_node(node, component);
        let begun = runs.partition_point(|&run| entries.get(self.get(run).first).time <= time);
        runs[..begun].iter().rev().take(NEAR_RUNS).map(|&run| self.get(run))
    }

    /// Failed starts between two runs that served are part of one absence.
    fn find_absences(&mut self, entries: &Entries) {
        for ids in &self.by_server {
            let mut left: Option<Absence> = None;
            let mut address = String::new();
            for id in ids {
                let Some(run) = self.all.get_mut(id.index()) else { break };
                if let Some(back) = run.started().map(|started| entries.get(started).time) {
                    let absence = left.take().map(|it| Absence { span: Span { end: back, ..it.span }, ..it });
                    // A process at another address may be a replica that was never away.
                    run.absence =
                        absence.filter(|it| it.span.length() > 0 && !addresses_differ(&address, &run.address));
                }
                if run.started().is_some() || run.is_excerpt() && left.is_none() {
                    left = run.departure(entries);
                    address.clone_from(&run.address);
                }
            }
        }
    }

    pub fn get(&self, id: RunId) -> &Run {
        self.all.get(id.index()).unwrap_or_else(|| &self.others[id.index() - self.all.len()])
    }

    /// The same server's next run.
    pub fn after(&self, run: &Run) -> Option<&Run> {
        run.next.map(|next| self.get(next))
    }

    /// The evidence that one of the same server's later starts succeeded.
    pub fn later_start(&self, run: &Run) -> Option<EntryId> {
        std::iter::successors(self.after(run), |run| self.after(run)).take(1000).find_map(Run::started)
    }

    pub fn of_component<'a>(
        &'a self,
        entries: &'a Entries,
        component: Component,
    ) -> impl Iterator<Item = &'a Run> + Clone {
        self.all.iter().chain(&self.others).filter(move |run| entries.component(entries.get(run.first)) == component)
    }

    fn begin(&mut self, entries: &Entries, server: ServerId, before: Option<RunId>, id: EntryId) -> RunId {
        let index = RunId::at(self.all.len());
        let (mut first, next) = (id, entries.get(id));
        if let Some(before) = before.map(|before| &mut self.all[before.index()]) {
            // A process remarks on its flags before it names itself. And none starts within 100 ms of another's last
            // words, so unknown records that close are the new one's too.
            let is_preamble = |other: &Entry| match entries.role(other) {
                _ if other.stream != next.stream => false,
                Role::Preamble | Role::Flag => !other.form.is_timed() || next.time - other.time < 5 * SECOND,
                _ => {
                    entries.fact(other).rule.is_none()
                        && other.form != Form::Gap
                        && other.own_time().zip(next.own_time()).is_some_and(|(a, b)| b - a < 100 * MILLISECOND)
                }
            };
            let own_before = |id: EntryId| {
                EntryId::each(before.first..id).rfind(|&it| entries.stream(entries.get(it)).server == server)
            };
            while is_preamble(entries.get(before.last))
                && let Some(earlier) = own_before(before.last)
            {
                (first, before.last) = (before.last, earlier);
            }
            if before.end >= Some(first) {
                let is_timed_and_own = |entry: &Entry| entry.form.is_timed() && entries.stream(entry).server == server;
                before.end = before.first.through(before.last).rfind(|&it| is_timed_and_own(entries.get(it)));
            }
            before.next = Some(index);
        }
        let mut run = Run::beginning_at(first);
        for earlier in EntryId::each(first..id).filter(|&it| entries.stream(entries.get(it)).server == server) {
            run.add(entries, earlier, milestone(entries, entries.get(earlier)));
        }
        self.by_server[server.index()].push(index);
        self.all.push(run);
        index
    }

    /// The runs of the server that wrote this entry.
    fn of_server(&self, entries: &Entries, id: EntryId) -> &[RunId] {
        &self.by_server[entries.stream(entries.get(id)).server.index()]
    }

    pub fn id_at(&self, entries: &Entries, id: EntryId) -> RunId {
        let runs = self.of_server(entries, id);
        runs[runs.partition_point(|&run| self.get(run).first <= id).saturating_sub(1)]
    }

    pub fn containing(&self, entries: &Entries, id: EntryId) -> &Run {
        self.get(self.id_at(entries, id))
    }

    /// The time of the last record of the server that wrote this entry.
    pub fn end_of_server(&self, entries: &Entries, id: EntryId) -> Option<Time> {
        let runs = self.of_server(entries, id);
        runs.iter().rev().find_map(|&run| self.get(run).end).map(|end| entries.get(end).time)
    }

    /// How many apiservers have runs.
    pub fn server_count(&self) -> usize {
        self.by_server.iter().filter(|runs| runs.first().is_some_and(|run| run.index() < self.all.len())).count()
    }
}

/// An address that the log does not give may be any.
pub(super) fn addresses_differ(one: &str, other: &str) -> bool {
    one != other && !one.is_empty() && !other.is_empty()
}

/// A milestone needs a time. Only the ends of a process, and its first words, come without one.
#[inline]
fn milestone(entries: &Entries, entry: &Entry) -> Role {
    match entries.role(entry) {
        role @ (Role::Exit | Role::Panic | Role::Preamble) => role,
        role if entry.form.is_timed() => role,
        _ => Role::None,
    }
}

impl Run {
    pub(super) fn beginning_at(first: EntryId) -> Self {
        Self { first, last: first, ..Self::default() }
    }

    /// The `28` of `v1.28.13`.
    pub fn minor(&self) -> Option<u32> {
        self.version.as_ref()?.strip_prefix("v1.")?.split('.').next()?.parse().ok()
    }

    /// It lacks its start. An error that is printed before any record is a whole run.
    pub fn is_excerpt(&self) -> bool {
        self.start.is_none() && !(self.exit.is_some() && self.end.is_none())
    }

    /// The evidence that start-up was over, if only the estimate.
    pub fn started(&self) -> Option<EntryId> {
        self.ready.or(self.priority_classes)
    }

    pub fn fails_while_stopping(&self) -> bool {
        self.shutdown.zip(self.exit).is_some_and(|(shutdown, exit)| shutdown < exit)
    }

    pub fn failure(&self, entries: &Entries) -> Option<Cause> {
        // The wait for etcd comes before the server listens. A later deadline is another's.
        let cause = entries.fact(entries.get(self.exit?)).cause?;
        Some(if cause == Cause::EtcdUnreachable && self.serving.is_some() { Cause::Other } else { cause })
    }
}
