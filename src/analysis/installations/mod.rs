//! What was installed, and the waits in between: one [`Installation`] for each product or application.
//!
//! The server logs no installation as such. It logs a new API group, a Service's address, and the first write to a
//! resource. [`owners`] tells by their names which of those belong together, and this file puts them in time.
//! Where the cluster's objects are open, [`deployed`] adds releases and pods.

pub(crate) mod deployed;
mod owners;

use std::cmp::Reverse;

use foldhash::HashMap;

use self::deployed::{ByService, Deployed};
use super::{
    Log,
    groups::{Group, Origin},
    runs::Boot,
    webhooks::Webhook,
};
use crate::{
    model::{EntryId, FindingId, Role},
    time::{MINUTE, SECOND, Span, Time},
};

/// A longer pause in an installation ends a [`Burst`].
const LONGEST_PAUSE: Time = MINUTE;
/// Nobody waited this long: what follows is another occasion.
const LONGEST_WAIT: Time = 30 * MINUTE;
const SHORTEST_LONG_WAIT: Time = 5 * SECOND;
/// A long wait or installation takes at least this percentage of all the installing.
const LONG_WAIT_PERCENT: Time = 5;
const MOST_LONG_WAITS: usize = 5;

#[derive(Default)]
pub(crate) struct Installations {
    /// By time.
    pub all: Vec<Installation>,
    /// The position in `all` of the one that a step belongs to.
    by_step: HashMap<EntryId, usize>,
}

#[derive(Default)]
pub(crate) struct Installation {
    pub name: String,
    /// Positions in [`Log::groups`].
    groups: Vec<usize>,
    /// Where its Services get their addresses.
    pub services: Vec<EntryId>,
    /// Positions in [`Log::webhooks`].
    pub webhooks: Vec<usize>,
    /// The faults of its webhooks and its aggregated APIs, worst first.
    pub findings: Vec<FindingId>,
    pub first: EntryId,
    /// The first write to one of its resources.
    pub first_use: Option<EntryId>,
    /// Empty if it is known only by its use.
    pub bursts: Vec<Burst>,
    /// Its bursts took much of the time.
    pub is_long: bool,
    pub deployed: Deployed,
}

/// CRDs and Services of one installation that came with no long pause.
pub(crate) struct Burst {
    pub first: EntryId,
    pub last: EntryId,
    /// `last`, or the first use if that follows it closely.
    pub end: EntryId,
    pub wait: Option<Wait>,
}

/// From a burst's last CRD or Service to the next of any installation.
#[derive(Clone, Copy)]
pub(crate) struct Wait {
    pub from: EntryId,
    pub length: Time,
    /// It is one of the few that took much of the time.
    pub is_long: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    entry: EntryId,
    kind: StepKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StepKind {
    /// An API group or a Service appears.
    New,
    /// The last of the lines that a new API group brings.
    LastCrd,
    Use,
}

impl Installations {
    #[inline(never)]
    pub(super) fn of(log: &Log) -> Self {
        let objects = ByService::of(log);
        let mut all = owners::assign(log, &objects);
        for installation in &mut all {
            installation.put_in_time(log);
            let start = log.time(installation.first);
            let end = installation.bursts.last().map_or(start, |burst| log.time(burst.last));
            installation.deployed = Deployed::of(log, &objects, &installation.services, Span { start, end });
        }
        all.sort_by_key(|installation| installation.first);
        let mut by_step = HashMap::default();
        let mut steps = Vec::new();
        for (position, installation) in all.iter().enumerate() {
            for step in installation.steps(log) {
                by_step.insert(step.entry, position);
                steps.push(step);
            }
        }
        steps.retain(|step| step.kind != StepKind::Use);
        steps.sort_unstable();
        for burst in all.iter_mut().flat_map(|installation| &mut installation.bursts) {
            burst.wait = wait_after(log, burst.last, &steps);
        }
        let mut installations = Self { all, by_step };
        installations.mark_the_long(log);
        installations
    }

    /// The one that has a step at this entry.
    pub fn at(&self, entry: EntryId) -> Option<&Installation> {
        self.by_step.get(&entry).map(|&position| &self.all[position])
    }

    /// The time that bursts and the waits between them cover.
    pub fn length(&self, log: &Log) -> Time {
        let mut spans = Vec::new();
        for burst in self.all.iter().flat_map(|installation| &installation.bursts) {
            let waited = burst.wait.filter(Wait::is_of_one_occasion).map_or(0, |wait| wait.length);
            spans.push(Span { start: log.time(burst.first), end: log.time(burst.last) + waited });
        }
        spans.sort_by_key(|span| span.start);
        let mut length = 0;
        let mut reach = Time::MIN;
        for span in spans {
            length += (span.end - span.start.max(reach)).max(0);
            reach = reach.max(span.end);
        }
        length
    }

    fn mark_the_long(&mut self, log: &Log) {
        let shortest = (self.length(log) * LONG_WAIT_PERCENT / 100).max(SHORTEST_LONG_WAIT);
        for installation in &mut self.all {
            installation.is_long = installation.length(log) >= shortest;
        }
        let bursts = self.all.iter_mut().flat_map(|installation| &mut installation.bursts);
        let waits = bursts.filter_map(|burst| burst.wait.as_mut());
        let mut long: Vec<_> = waits.filter(|wait| wait.length >= shortest && wait.is_of_one_occasion()).collect();
        long.sort_by_key(|wait| Reverse(wait.length));
        for wait in long.into_iter().take(MOST_LONG_WAITS) {
            wait.is_long = true;
        }
    }
}

impl Installation {
    pub fn groups<'a>(&'a self, log: &'a Log) -> impl ExactSizeIterator<Item = &'a Group> + Clone {
        self.groups.iter().map(|&position| &log.groups[position])
    }

    pub fn webhooks<'a>(&'a self, log: &'a Log) -> impl Iterator<Item = &'a Webhook> + Clone {
        self.webhooks.iter().map(|&position| &log.webhooks[position])
    }

    /// How its first API group came to be there. `None` if it has only Services.
    pub fn origin(&self, log: &Log) -> Option<Origin> {
        self.groups(log).next().map(|group| group.origin)
    }

    /// The wait after it, or the longest of those after its bursts.
    pub fn wait(&self) -> Option<Wait> {
        self.bursts.iter().filter_map(|burst| burst.wait).max_by_key(|wait| wait.length)
    }

    /// Of its bursts together, each from its first CRD or Service to its last.
    pub fn length(&self, log: &Log) -> Time {
        self.bursts.iter().map(|burst| log.time(burst.last) - log.time(burst.first)).sum()
    }

    /// In order.
    fn steps(&self, log: &Log) -> Vec<Step> {
        let step = |kind| move |&entry: &EntryId| Step { entry, kind };
        let mut steps: Vec<_> = self.services.iter().map(step(StepKind::New)).collect();
        for group in self.groups(log) {
            if group.updates > 0 || !group.edits.is_empty() {
                steps.extend([&group.first].into_iter().chain(&group.again).map(step(StepKind::New)));
                steps.push(Step { entry: group.burst_end, kind: StepKind::LastCrd });
            } else {
                steps.push(Step { entry: group.first, kind: StepKind::Use });
            }
            steps.extend(group.uses.values().map(step(StepKind::Use)));
        }
        steps.sort_unstable();
        steps
    }

    fn put_in_time(&mut self, log: &Log) {
        let steps = self.steps(log);
        self.first = steps[0].entry;
        self.first_use = self.groups(log).flat_map(|group| group.uses.values().copied()).min();
        let is_close = |before: &Step, step: &Step| {
            step.kind == StepKind::LastCrd || log.time(step.entry) - log.time(before.entry) <= LONGEST_PAUSE
        };
        for close in steps.chunk_by(is_close) {
            let mut new = close.iter().filter(|step| step.kind != StepKind::Use).map(|step| step.entry);
            let Some(first) = new.next() else { continue };
            let last = new.next_back().unwrap_or(first);
            let first_use = self.first_use.filter(|&entry| entry <= close[close.len() - 1].entry);
            self.bursts.push(Burst { first, last, end: first_use.map_or(last, |entry| entry.max(last)), wait: None });
        }
    }
}

impl Wait {
    pub fn is_of_one_occasion(&self) -> bool {
        self.length <= LONGEST_WAIT
    }
}

/// `steps` are the CRDs and Services of all installations, in order.
fn wait_after(log: &Log, from: EntryId, steps: &[Step]) -> Option<Wait> {
    let next = steps.get(steps.partition_point(|step| step.entry <= from))?;
    let until = match next.kind {
        // Another product's CRDs are still coming.
        StepKind::LastCrd => (from + 1).through(next.entry).find(|&id| log.fact(id).role == Role::Group),
        _ => None,
    };
    let until = until.unwrap_or(next.entry);
    let run = log.run_at(until);
    let is_another_cluster = run.boot == Boot::First && run.first > from;
    if is_another_cluster || run.has_gap || log.run_at(from).has_gap {
        return None;
    }
    Some(Wait { from, length: (log.own_time(until)? - log.own_time(from)?).max(0), is_long: false })
}
