//! One run for each server process, with its phases and its ending.

use serde::Serialize;

use crate::{
    pass,
    record::{Entries, Entry, EntryId, LastWords},
    rules::{self, Mark},
    time::{MILLISECOND, MINUTE, SECOND, Time},
};

/// The last post-start hook gives up well within this. Later evidence of readiness is a peer coming or going.
const READY_WITHIN: Time = 2 * MINUTE;

/// A process that is shutting down is gone well within this much silence.
const GONE_WITHIN: Time = 5 * MINUTE;

pub(crate) struct Runs {
    /// By time.
    pub all: Vec<Run>,
    /// For each source's server, its runs in order.
    by_server: Vec<Vec<usize>>,
    servers: Vec<u16>,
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
    /// The same server's next run.
    pub next: Option<usize>,
    pub has_gap: bool,
    /// A gap lies between `Serving securely` and the priority classes line.
    pub has_gap_in_bootstrap: bool,
    pub logs_groups: bool,
    pub logs_traces: bool,
    pub address: String,
    has_advertised: bool,
    /// The time of its first record that is not about its flags.
    busy_since: Option<Time>,
    /// Controllers that stopped in a row: the first of them, the last, and how many.
    stopping: Option<(EntryId, EntryId, usize)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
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

    pub fn title(self) -> &'static str {
        ["Configure", "Build APIs", "Sync caches", "Bootstrap", "Running", "Shutting down"][self as usize]
    }
}

impl Runs {
    pub fn of(entries: &Entries, servers: &[u16]) -> Self {
        let mut runs = Self { all: Vec::new(), by_server: vec![Vec::new(); servers.len()], servers: servers.into() };
        pass::each((0..).zip(&entries.all), |(id, entry)| {
            let (server, mark) = (servers[usize::from(entry.source)], milestone(entry));
            let current = runs.by_server[usize::from(server)].last().copied();
            let index = match current.filter(|&index| !runs.all[index].is_over_at(entries, entry, mark)) {
                Some(index) => index,
                None => runs.begin(entries, server, current, id),
            };
            runs.all[index].add(entries, id, mark);
        });
        for index in 0..runs.all.len() {
            runs.all[index].finish(entries);
        }
        runs
    }

    /// A server's last run that logged no exit, with what others said of its death.
    pub fn death<'a>(&self, entries: &'a Entries) -> Option<(&Run, &'a LastWords)> {
        let last_runs = self.all.iter().filter(|run| run.next.is_none() && run.exit.is_none());
        last_runs.filter_map(|run| Some((run, run.last_words(entries, None)?))).find(|(_, words)| !words.is_orderly)
    }

    fn begin(&mut self, entries: &Entries, server: u16, before: Option<usize>, id: EntryId) -> usize {
        let index = self.all.len();
        let (mut first, next) = (id, entries.get(id));
        if let Some(before) = before.map(|before| &mut self.all[before]) {
            // A process remarks on its flags before it names itself. And none starts within 100 ms of another's last
            // words, so unknown records that close are the new one's too.
            let is_preamble = |other: &Entry| match other.mark() {
                _ if other.source != next.source => false,
                Mark::Preamble | Mark::Flag => !other.is(Entry::TIMED) || next.time - other.time < 5 * SECOND,
                _ => {
                    other.rule == rules::NONE
                        && other.own_time().zip(next.own_time()).is_some_and(|(a, b)| b - a < 100 * MILLISECOND)
                }
            };
            while before.last == first - 1 && before.last > before.first && is_preamble(entries.get(before.last)) {
                (first, before.last) = (first - 1, before.last - 1);
            }
            if before.end >= Some(first) {
                before.end = (before.first..first).rfind(|&it| entries.get(it).is(Entry::TIMED));
            }
            before.next = Some(index);
        }
        let mut run = Run { first, last: first, ..Run::default() };
        (first..id).for_each(|earlier| run.add(entries, earlier, milestone(entries.get(earlier))));
        self.by_server[usize::from(server)].push(index);
        self.all.push(run);
        index
    }

    /// The runs of the server that wrote this entry.
    fn of_server(&self, entries: &Entries, id: EntryId) -> &[usize] {
        &self.by_server[usize::from(self.servers[usize::from(entries.get(id).source)])]
    }

    pub fn index_of(&self, entries: &Entries, id: EntryId) -> usize {
        let runs = self.of_server(entries, id);
        runs[runs.partition_point(|&index| self.all[index].first <= id).saturating_sub(1)]
    }

    pub fn containing(&self, entries: &Entries, id: EntryId) -> &Run {
        &self.all[self.index_of(entries, id)]
    }

    /// The time of the last record of the server that wrote this entry.
    pub fn end_of_server(&self, entries: &Entries, id: EntryId) -> Option<Time> {
        let runs = self.of_server(entries, id);
        runs.iter().rev().find_map(|&index| self.all[index].end).map(|end| entries.get(end).time)
    }

    /// How many servers have runs.
    pub fn server_count(&self) -> usize {
        self.by_server.iter().filter(|runs| !runs.is_empty()).count()
    }
}

/// An address that the log does not give may be any.
pub(super) fn addresses_differ(one: &str, other: &str) -> bool {
    one != other && !one.is_empty() && !other.is_empty()
}

/// A milestone needs a time. Only the ends of a process, and its first words, come without one.
fn milestone(entry: &Entry) -> Mark {
    match entry.mark() {
        mark @ (Mark::Exit | Mark::Panic | Mark::Gap | Mark::Preamble) => mark,
        mark if entry.is(Entry::TIMED) => mark,
        _ => Mark::None,
    }
}

impl Run {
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

    pub fn failure<'a>(&self, entries: &'a Entries) -> Option<&'a str> {
        // The wait for etcd comes before the server listens. A later deadline is another's.
        let cause = entries.captured(entries.get(self.exit?)).cause;
        Some(if cause == "etcd_unreachable" && self.serving.is_some() { "other" } else { cause })
    }

    /// What others wrote about the end of its process, next to or after its last record.
    pub fn last_words<'a>(&self, entries: &'a Entries, next: Option<&Run>) -> Option<&'a LastWords> {
        const NEAR: u32 = 200;
        let (first, last) = (entries.get(self.first), entries.get(self.end.unwrap_or(self.last)));
        let from = last.line.saturating_sub(NEAR).max(if first.source == last.source { first.line } else { 0 });
        let next = next.map(|next| entries.get(next.first)).filter(|next| next.source == last.source);
        let all = &entries.sources[usize::from(last.source)].last_words;
        let found = all.get(all.partition_point(|words| words.line < from))?;
        next.is_none_or(|next| found.line <= next.line).then_some(found)
    }

    pub fn phase(&self, name: PhaseName) -> Option<&Phase> {
        self.phases.iter().find(|phase| phase.name == name)
    }

    /// Whether this entry must be another process's.
    #[inline]
    fn is_over_at(&self, entries: &Entries, entry: &Entry, mark: Mark) -> bool {
        let has_ended = self.exit.is_some() || self.shutdown.is_some();
        let is_under_way = || {
            let has_earlier_records =
                self.start.is_none() && self.busy_since.is_some_and(|since| entry.time - since > SECOND);
            has_ended
                || self.version.is_some()
                || self.reconciler.is_some()
                || self.serving.is_some()
                || has_earlier_records
        };
        match mark {
            Mark::Advertise => self.has_advertised || is_under_way(),
            Mark::Version => is_under_way(),
            Mark::Reconciler => {
                has_ended && self.version.is_none()
                    || self.reconciler.is_some()
                    || self.serving.is_some()
                    || self.exit.is_some()
            }
            Mark::Serving => self.serving.is_some() && has_ended,
            // A second goroutine can panic too, and both lines can tell of one error.
            Mark::Exit if !entry.is(Entry::TIMED) => {
                let is_bad_flag = entries.captured(entry).cause == "bad_flag";
                let is_told_again = |exit: &Entry| {
                    exit.rule != entry.rule && entries.captured(exit).detail == entries.captured(entry).detail
                };
                self.exit.is_some_and(|exit| !is_told_again(entries.get(exit)))
                    || is_bad_flag && (is_under_way() || self.start.is_none() && self.busy_since.is_some())
            }
            Mark::Exit => self.exit.is_some_and(|exit| entry.time - entries.get(exit).time > SECOND),
            // Where components share a stream, the others write before the apiserver has started again.
            _ if has_ended && (self.has_gap || !entries.sources[usize::from(entry.source)].mixed) => {
                entry.own_time().zip(self.end).is_some_and(|(time, end)| time - entries.get(end).time > GONE_WITHIN)
            }
            _ => false,
        }
    }

    #[inline]
    fn add(&mut self, entries: &Entries, id: EntryId, mark: Mark) {
        let entry = entries.get(id);
        self.last = id;
        if entry.is(Entry::TIMED) {
            self.end = Some(id);
            if self.busy_since.is_none() && !matches!(mark, Mark::Preamble | Mark::Flag) {
                self.busy_since = Some(entry.time);
            }
        }
        let captured = || entries.captured(entry);
        let is_starting = self.serving.is_some() && self.shutdown.is_none();
        match mark {
            Mark::Gap => {
                self.has_gap = true;
                self.has_gap_in_bootstrap |= self.serving.is_some() && self.priority_classes.is_none();
            }
            Mark::Flag => {
                self.logs_traces |=
                    captured().subject == "v" && captured().detail.parse::<u32>().is_ok_and(|level| level >= 2)
            }
            Mark::Advertise | Mark::Version => {
                self.start = self.start.or_else(|| {
                    (self.first..=id)
                        .find(|&it| entries.get(it).is(Entry::TIMED) && entries.get(it).source == entry.source)
                });
                match (mark, captured()) {
                    (Mark::Version, it) => self.version = Some(it.subject.into()),
                    (_, it) => (self.address, self.has_advertised) = (it.subject.into(), true),
                }
            }
            Mark::Reconciler => self.reconciler = Some(id),
            Mark::Serving => self.serving = self.serving.or(Some(id)),
            Mark::CacheSynced if is_starting && self.priority_classes.is_none() => self.synced = Some(id),
            Mark::FirstObject => self.boot = Boot::First,
            Mark::PriorityClasses => self.priority_classes = self.priority_classes.or(Some(id)),
            Mark::Service | Mark::Endpoints | Mark::ReadyProbe if self.ready.is_none() && self.shutdown.is_none() => {
                let is_evidence = match mark {
                    Mark::Service => captured().subject == "default/kubernetes",
                    Mark::Endpoints => captured()
                        .detail
                        .split(' ')
                        .any(|it| !it.is_empty() && (it == self.address || self.address.is_empty())),
                    _ => true,
                };
                // The server is not ready before that hook is done, though a gap may hide its line.
                let after = self.priority_classes.or(self.serving.filter(|_| self.has_gap_in_bootstrap));
                self.ready = after
                    .filter(|&after| is_evidence && entry.time - entries.get(after).time < READY_WITHIN)
                    .map(|_| id);
            }
            Mark::Group => self.logs_groups = true,
            Mark::Trace | Mark::Verbose => self.logs_traces = true,
            Mark::Stopping | Mark::Shutdown if self.shutdown.is_none() => self.stop(entries, id, mark),
            Mark::Exit | Mark::Panic => self.exit = self.exit.or(Some(id)),
            _ => {}
        }
    }

    /// A controller may stop by itself. Several at once, or the listener, are a shutdown.
    fn stop(&mut self, entries: &Entries, id: EntryId, mark: Mark) {
        let entry = entries.get(id);
        if matches!(
            entries.captured(entry).subject,
            "kubernetes-service-cidr-controller" | "ipallocator-repair-controller"
        ) {
            return;
        }
        let so_far = self.stopping.filter(|&(_, last, _)| entry.time - entries.get(last).time < SECOND);
        let (first, _, count) = so_far.unwrap_or((id, id, 0));
        self.stopping = Some((first, id, count + 1));
        if mark == Mark::Shutdown || count >= 3 {
            self.shutdown = Some(first);
        }
    }

    fn finish(&mut self, entries: &Entries) {
        if self.boot == Boot::Unknown
            && self.serving.is_some()
            && self.priority_classes.is_some()
            && !self.has_gap_in_bootstrap
        {
            self.boot = Boot::Warm;
        }
        let ends_in_gap = (self.end.unwrap_or(self.first)..=self.last).any(|id| entries.get(id).mark() == Mark::Gap);
        self.ending = match self {
            Self { exit: Some(_), .. } => Ending::Failed,
            Self { shutdown: Some(_), .. } => Ending::Shutdown,
            Self { next: Some(_), .. } if !ends_in_gap => Ending::NoShutdownSeen,
            _ => Ending::LogEnds,
        };

        // A phase needs both its bounds. The one under way when the run stops ends there.
        let Some(end) = self.end else { return };
        let synced = self.synced.filter(|_| self.priority_classes.is_some() || !self.has_gap_in_bootstrap);
        let bounds = [self.start, self.reconciler, self.serving, synced, self.started()];
        let names = PhaseName::START_UP.into_iter().chain([PhaseName::Running]);
        for (at, name) in names.enumerate() {
            let is_last = bounds[at + 1..].iter().all(Option::is_none) && (name == PhaseName::Running || !self.has_gap);
            let until =
                if is_last { Some(self.shutdown.unwrap_or(end)) } else { bounds.get(at + 1).copied().flatten() };
            if let Some((start, end)) = bounds[at].zip(until).filter(|(start, end)| start <= end) {
                self.phases.push(Phase {
                    name,
                    start,
                    end,
                    estimated: name == PhaseName::Bootstrap && self.ready.is_none() && !is_last,
                });
            }
        }
        self.phases.extend(self.shutdown.map(|start| Phase {
            name: PhaseName::ShuttingDown,
            start,
            end,
            estimated: false,
        }));
    }
}
