//! Outages and stalls of storage. Slow operations that overlap are one stall, unless an outage explains them.

use indexmap::IndexMap;

use super::{Episode, Finding, Log, Step};
use crate::{
    analysis::requests::Traced,
    pass,
    record::EntryId,
    rules::{Level, storage},
    sort::SortByNumber,
    time::{MINUTE, SECOND, Time},
    words,
};

const MOST_STALLS_TOLD: usize = 6;

/// When storage was at fault, each time with its finding's position.
pub(super) struct Faults {
    outages: Vec<(Time, Time, usize)>,
    stalls: Vec<(Time, Time, usize)>,
}

impl Faults {
    /// The finding that explains what went wrong at this entry.
    pub fn at(&self, log: &Log, id: EntryId) -> Option<usize> {
        let time = log.own_time(id)?;
        during(&self.outages, time, time).or_else(|| during(&self.stalls, time - 2 * SECOND, time + SECOND))
    }
}

fn during(windows: &[(Time, Time, usize)], from: Time, to: Time) -> Option<usize> {
    windows[..windows.partition_point(|window| window.0 <= to)]
        .last()
        .filter(|window| window.1 >= from)
        .map(|window| window.2)
}

struct Stall {
    start: Time,
    end: Time,
    requests: usize,
    /// The longest operation, and its length.
    worst: (Time, EntryId),
}

pub(super) fn add(log: &Log, unreachable: Vec<EntryId>, late: Vec<EntryId>, findings: &mut Vec<Finding>) -> Faults {
    let mut faults = Faults { outages: Vec::new(), stalls: Vec::new() };
    for episode in Episode::split(log, &storage::UNREACHABLE, &unreachable) {
        let finding = episode.finding();
        // Attempts to reconnect slow down as an outage lasts, so the last one that fails is well before its end.
        let (first, last) = finding.span;
        if log.own_time(finding.first()).is_some() {
            faults.outages.push((first, last + ((last - first) / 2).clamp(5 * SECOND, 2 * MINUTE), findings.len()));
        }
        findings.push(finding);
    }

    let mut held_up = IndexMap::<usize, Vec<Traced>>::new();
    let mut waits: Vec<EntryId> = late.into_iter().filter(|&id| faults.at(log, id).is_none()).collect();
    pass::each(log.slow.traces.iter().filter(|traced| traced.wait.on_storage()), |traced| {
        let (start, end) = traced.span(&log.entries);
        match during(&faults.outages, start, end) {
            Some(outage) => held_up.entry(outage).or_default().extend(traced.is_request.then_some(*traced)),
            None => waits.push(traced.entry),
        }
    });
    for (outage, requests) in held_up.iter().filter(|(_, requests)| !requests.is_empty()) {
        findings[*outage].impact +=
            &format!(" It held up {}.", victims(log, requests.iter().map(|traced| traced.entry)));
    }

    if !waits.is_sorted() {
        waits.sort_by_number(|&id| id);
    }
    for episode in Episode::split(log, &storage::SLOW, &waits) {
        let finding = stalled(log, episode);
        faults.stalls.extend(finding.stalls.iter().map(|&(start, end)| (start, end, findings.len())));
        findings.push(finding);
    }
    faults
}

fn stalls(log: &Log, entries: &[EntryId]) -> Vec<Stall> {
    // Entries come in the order of their ends, so each can only swallow the stalls before it.
    let mut stalls: Vec<Stall> = Vec::new();
    pass::each(entries.iter(), |&id| {
        let entry = log.entries.get(id);
        let (length, is_request) =
            log.entries.trace(entry).map_or((0, false), |trace| (trace.duration, trace.is_request));
        // The client logs only that it gave up, and does so about once a second while a stall lasts.
        let reach = if length == 0 { 2 * SECOND } else { length };
        let mut stall = Stall {
            start: entry.time - length,
            end: entry.time,
            requests: usize::from(is_request),
            worst: (length, id),
        };
        while let Some(before) = stalls.pop_if(|before| before.end >= entry.time - reach) {
            let worst = if before.worst.0 >= stall.worst.0 { before.worst } else { stall.worst };
            stall = Stall {
                start: before.start.min(stall.start),
                end: before.end.max(stall.end),
                requests: before.requests + stall.requests,
                worst,
            };
        }
        stalls.push(stall);
    });
    stalls
}

fn stalled(log: &Log, mut episode: Episode) -> Finding {
    let mut stalls = stalls(log, episode.entries);
    let is_request = |&id: &EntryId| log.entries.trace(log.entries.get(id)).is_some_and(|trace| trace.is_request);
    let requests = episode.entries.iter().copied().filter(is_request);
    let request_count = requests.clone().count();
    episode.count = if request_count > 0 { request_count } else { episode.count };
    episode.unit = if request_count > 0 { "slow request" } else { episode.unit };
    let mut finding = episode.finding();
    finding.span.0 = stalls[0].start;
    finding.stalls = stalls.iter().map(|stall| (stall.start, stall.end)).collect();

    // A slow request every few minutes is the life of many a healthy cluster.
    let stalled: Time = stalls.iter().map(|stall| (stall.end - stall.start).max(SECOND / 2)).sum();
    if stalled * 20 < finding.span.1 - finding.span.0 {
        finding.level = Level::Notice;
    }
    let longest = stalls.iter().map(|stall| stall.worst.0).max().unwrap_or(0);
    if longest == 0 {
        return finding;
    }
    let worst_request = requests.clone().filter_map(|id| Some(log.entries.trace(log.entries.get(id))?.duration)).max();
    let worst = worst_request.map_or_else(
        || format!("for up to {}", words::duration(longest)),
        |it| format!("worst request {}", words::duration(it)),
    );
    finding.title = format!("Storage stalled {}, {worst}", words::times(stalls.len()));
    finding.impact = match request_count {
        0 => "The server's own work waited for the datastore. No client's request was logged as slow.".into(),
        _ => format!("It held up {}.", victims(log, requests)),
    };

    stalls.sort_by_number(|stall| stall.start - stall.end);
    let untold = stalls.split_off(MOST_STALLS_TOLD.min(stalls.len())).len();
    stalls.sort_by_number(|stall| stall.worst.1);
    let step = |stall: &Stall| {
        let text = match (stall.end - stall.start, stall.requests) {
            (0, _) => "An operation times out".into(),
            (length, 0) => format!("A stall of {}", words::duration(length)),
            (length, requests) => {
                format!("A stall of {} holds up {}", words::duration(length), words::count(requests, "request"))
            }
        };
        Step { entry: stall.worst.1, text }
    };
    finding.steps = stalls.iter().map(step).collect();
    if untold > 0 {
        finding.steps.push(Step {
            entry: finding.last(),
            text: format!("The end, after {}", words::count(untold, "shorter stall(s) too")),
        });
    }
    finding
}

/// `7 requests from kubelet and kube-vip, for leases and pods`
fn victims(log: &Log, requests: impl Iterator<Item = EntryId>) -> String {
    let mut by_value = IndexMap::<u32, usize, foldhash::fast::RandomState>::default();
    let traces = requests.filter_map(|id| log.entries.trace(log.entries.get(id)));
    pass::each(traces, |trace| *by_value.entry(trace.value).or_default() += 1);
    let most = |word: &str, part: for<'a> fn(crate::record::values::Captured<'a>) -> &'a str| {
        let mut counts = IndexMap::<&str, usize>::new();
        by_value
            .iter()
            .for_each(|(&value, count)| *counts.entry(part(log.entries.values.get(value))).or_default() += count);
        counts.shift_remove("");
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_number(|it| -(it.1 as i64));
        if counts.is_empty() {
            String::new()
        } else {
            format!("{word} {}", words::list(counts.iter().map(|it| it.0), 4))
        }
    };
    words::printable(&format!(
        "{}{}{}",
        words::count(by_value.values().sum(), "request"),
        most(" from", |it| it.subject),
        most(", for", |it| it.detail)
    ))
}
