//! Findings: one for each episode, with the first cause ahead of its effects.
//!
//! [`episode`] turns entries and an advice into a finding, which is all that most rules need. The other modules
//! join several lanes into one story.

mod episode;
mod lifecycle;
mod storage;
mod webhook;

use indexmap::IndexMap;

use self::episode::Episode;
use super::{Log, runs::Run};
use crate::{
    pass,
    record::EntryId,
    rules::{self, Advice, Level, Mark, Until, aggregated, requests, stop},
    sort::SortByNumber,
    time::{SECOND, Time},
};

/// Among findings of one level, the graver kind comes first. Kinds that are not listed follow.
const GRAVEST_FIRST: [&str; 12] = [
    "storage_full",
    "etcd_unreachable",
    "start_failed",
    "panic",
    "server_exited",
    "decryption_failed",
    "restart_loop",
    "unclean_stop",
    "webhook_failed_closed",
    "conversion_webhook_failed",
    "webhook_failed_open",
    "storage_slow",
];

/// What a fault in storage leads to.
const EFFECTS_OF_STORAGE: [&str; 6] = [
    "requests_timed_out",
    "watch_failed",
    "own_request_failed",
    "storage_error",
    "health_check_failed",
    "caches_not_synced",
];

pub(crate) struct Finding {
    pub id: &'static str,
    pub level: Level,
    pub title: String,
    pub subject: Option<String>,
    pub impact: String,
    pub cause: String,
    /// What the log cannot tell.
    pub unknown: String,
    /// Whether it is still happening: last seen, the rate, and the silence since.
    pub status: String,
    pub next_step: String,
    /// Read-only.
    pub command: String,
    pub way_out: Option<WayOut>,
    pub count: usize,
    pub unit: &'static str,
    /// All that belong to it, in order.
    pub entries: Vec<EntryId>,
    /// What happened, in order.
    pub steps: Vec<Step>,
    /// From the start of the first operation to the last entry.
    pub span: (Time, Time),
    /// The log ends before it has been silent for longer than usual.
    pub ongoing: bool,
    /// The product whose installation it raced with.
    pub raced_with: Option<String>,
    /// Separate stalls of storage.
    pub stalls: Vec<(Time, Time)>,
    /// A position in the log's findings.
    pub caused_by: Option<usize>,
}

pub(crate) struct Step {
    pub entry: EntryId,
    pub text: String,
}

/// A change to the cluster, as opposed to a check.
pub(crate) struct WayOut {
    pub text: String,
    pub command: String,
    pub undo: String,
}

impl Finding {
    pub fn first(&self) -> EntryId {
        self.entries[0]
    }

    pub fn last(&self) -> EntryId {
        self.entries[self.entries.len() - 1]
    }
}

pub(super) fn of(log: &Log) -> Vec<Finding> {
    let mut groups = group(log);
    let mut take =
        |advice: &Advice| groups.shift_remove(&(advice as *const Advice, "")).map_or(Vec::new(), |group| group.1);
    let mut findings = Vec::new();
    let faults = storage::add(log, take(&rules::storage::UNREACHABLE), take(&rules::storage::SLOW), &mut findings);
    webhook::add(log, &mut findings);
    adopt_unnamed_api_services(log, &mut groups);

    for (advice, entries) in groups.into_values() {
        let mut by_cause = IndexMap::<Option<usize>, Vec<EntryId>>::new();
        if EFFECTS_OF_STORAGE.contains(&advice.id) {
            entries.into_iter().for_each(|id| by_cause.entry(faults.at(log, id)).or_default().push(id));
        } else {
            by_cause.insert(None, entries);
        }
        for (caused_by, entries) in by_cause {
            for episode in Episode::split(log, advice, &entries) {
                let mut finding = Finding { caused_by, ..episode.finding() };
                if let Some(cause) = caused_by.map(|index| &findings[index]) {
                    finding.cause = format!("Another fault at the same time explains it. {}.", cause.title);
                }
                findings.push(finding);
            }
        }
    }
    lifecycle::add(log, &mut findings);
    rank(findings)
}

type Groups<'a> = IndexMap<(*const Advice, &'a str), (&'static Advice, Vec<EntryId>), foldhash::fast::RandomState>;

/// The entries that have advice, by that advice and their subject.
fn group(log: &Log) -> Groups<'_> {
    let mut groups = Groups::default();
    let mut by_value = vec![[None; 2]; log.entries.values.len()];
    pass::each((0..).zip(&log.entries.all), |(id, entry)| {
        let Some(rule) = entry.rule() else { return };
        let is_call = matches!(rule.mark, Mark::FailedOpen | Mark::FailedOpenAgain | Mark::FailedClosed | Mark::Denied);
        let Some(advice) = rule.advice.filter(|_| !is_call) else { return };
        if std::ptr::eq(advice, &stop::STALE_LEASE) && lifecycle::is_explained(log, id) {
            return;
        }
        let harmless = advice
            .harmless
            .filter(|&(until, _)| is_starting_or_stopping(log, log.runs.containing(&log.entries, id), id, until));
        let index = *by_value[entry.value as usize][usize::from(harmless.is_some())].get_or_insert_with(|| {
            let advice = harmless.map_or(advice, |(_, harmless)| harmless);
            let subject = if advice.title.contains("{subject}") { log.entries.captured(entry).subject } else { "" };
            let slot = groups.entry((advice, subject));
            let index = slot.index();
            slot.or_insert((advice, Vec::new()));
            index
        });
        groups[index].1.push(id);
    });
    groups
}

fn is_starting_or_stopping(log: &Log, run: &Run, id: EntryId, until: Until) -> bool {
    let is_starting = match until {
        Until::Serving => run.serving.is_some_and(|serving| id < serving),
        Until::Ready => match run.ready {
            Some(ready) => id < ready,
            None => run
                .priority_classes
                .is_some_and(|line| log.time(id) < log.time(line) + 5 * SECOND && run.exit.is_none()),
        },
    };
    is_starting || run.shutdown.is_some_and(|shutdown| id > shutdown)
}

/// `error resolving` names only the Service. It joins the APIService whose next error comes right after it.
fn adopt_unnamed_api_services(log: &Log, groups: &mut Groups) {
    let advice: *const Advice = &aggregated::UNAVAILABLE;
    let Some((_, unnamed)) = groups.shift_remove(&(advice, "")) else { return };
    let named = groups.iter().enumerate().filter(|(_, (key, _))| key.0 == advice);
    let mut named: Vec<_> = named.flat_map(|(index, (_, group))| group.1.iter().map(move |&id| (id, index))).collect();
    named.sort_by_number(|it| it.0);

    let mut owners = foldhash::HashMap::default();
    let service = |id| log.entries.captured(log.entries.get(id)).detail;
    for &id in &unnamed {
        let next = named.get(named.partition_point(|&(other, _)| other < id));
        if let Some(&(_, index)) = next.filter(|&&(next, _)| log.time(next) - log.time(id) < SECOND) {
            owners.entry(service(id)).or_insert(index);
        }
    }
    for id in unnamed {
        match owners.get(service(id)) {
            Some(&index) => groups[index].1.push(id),
            None => groups.entry((advice, "")).or_insert((&aggregated::UNAVAILABLE, Vec::new())).1.push(id),
        }
    }
    owners.values().for_each(|&index| groups[index].1.sort_by_number(|&id| id));
}

fn rank(mut findings: Vec<Finding>) -> Vec<Finding> {
    // The cause of a problem is one too. Causes are found before their effects, so one pass from the end does it.
    for index in (0..findings.len()).rev() {
        if let Some(cause) = findings[index].caused_by {
            findings[cause].level = findings[cause].level.min(findings[index].level);
        }
    }
    let mut order: Vec<_> = findings.into_iter().enumerate().collect();
    order.sort_by_number(|(_, finding)| finding.first());
    order.sort_by_number(|(_, finding)| {
        let gravity = GRAVEST_FIRST.iter().position(|&id| id == finding.id).unwrap_or(GRAVEST_FIRST.len());
        // Of several failed starts, the last is what the reader faces now.
        let weight = if finding.id == stop::START_FAILED.id { finding.last() as usize } else { finding.count };
        let is_effect = finding.caused_by.is_some() || finding.id == requests::TIMED_OUT.id;
        ((finding.level as i64 * 2 + i64::from(is_effect)) * 64 + gravity as i64) * (1 << 32) - weight as i64
    });
    let mut moved_to = vec![0; order.len()];
    order.iter().enumerate().for_each(|(new, (old, _))| moved_to[*old] = new);
    order
        .into_iter()
        .map(|(_, finding)| Finding { caused_by: finding.caused_by.map(|old| moved_to[old]), ..finding })
        .collect()
}
