//! Findings that follow from how runs end: failed starts, crashes, unclean stops and restart loops.

use indexmap::IndexMap;

use super::{Detected, Finding, episode, stops::Stops};
use crate::{
    analysis::{
        Log,
        runs::{Ending, Run, addresses_differ},
    },
    model::{Cause, Component, EntryId, RunId},
    rules::{Kind, kinds},
    time::{MINUTE, Span, Time},
};

/// The kubelet's back-off stops growing at five minutes, and a failing probe takes about as long to act.
const SHORT_RUN: Time = 10 * MINUTE;
const LOOP_RUNS: usize = 3;

/// Whether the run before this entry's is in the log, and is known not to have stopped cleanly.
pub(super) fn follows_unclean_stop(log: &Log, id: EntryId) -> bool {
    let own = log.runs.id_at(&log.entries, id);
    let before = log.runs.all[..own.index()].iter().rev().find(|run| run.next == Some(own));
    before.is_some_and(|run| matches!(run.ending, Ending::Failed | Ending::NoShutdownSeen))
}

#[inline(never)]
pub(super) fn add(log: &Log, stops: &mut Stops, findings: &mut Vec<Finding>) {
    let mut exits = IndexMap::<(&'static Kind, Option<Cause>, &str), Vec<EntryId>>::new();
    for (run, exit) in log.runs.all.iter().filter_map(|run| Some((run, run.exit?))) {
        if stops.absorb(log, exit) {
            continue;
        }
        let fact = log.fact(exit);
        exits
            .entry((kind_of_exit(log, run), fact.cause, kinds::START_FAILED.subject.name_in(fact)))
            .or_default()
            .push(exit);
    }
    for ((kind, ..), exits) in exits {
        for finding in episode::all(log, kind, &exits) {
            let ongoing = has_not_come_back(log, &finding);
            let kind = if kind == &kinds::START_FAILED && !ongoing { &kinds::START_FAILED_EARLIER } else { kind };
            findings.push(Finding { kind, ongoing, detected: Detected::Exit, ..finding });
        }
    }

    let mut ends = IndexMap::<&'static Kind, Vec<EntryId>>::new();
    for run in log.runs.all.iter().filter(|run| run.ending == Ending::NoShutdownSeen) {
        let end = run.end.unwrap_or(run.last);
        if !stops.during(log, end, gap_after(log, run)) {
            let is_with_etcd = around_gap(log, Component::Etcd, run).any(|etcd| ended_together(log, run, etcd));
            let kind = if is_with_etcd { &kinds::UNCLEAN_STOP_WITH_NODE } else { &kinds::UNCLEAN_STOP };
            ends.entry(kind).or_default().push(end);
        }
    }
    for (kind, mut ends) in ends {
        ends.sort_unstable();
        findings.extend(episode::split(log, kind, &ends).iter().map(|ends| unclean_stop(log, kind, ends)));
    }
    loops(log, stops, findings);
}

/// From a run's last record to the next run's first.
pub(super) fn gap_after(log: &Log, run: &Run) -> Span {
    let start = log.time(run.last);
    Span { start, end: log.runs.after(run).map_or(start, |next| log.time(next.first)) }
}

/// Whether an etcd in a process of its own vanished in the same gap, and both were started again together.
pub(super) fn ended_together(log: &Log, apiserver: &Run, etcd: &Run) -> bool {
    let one = gap_after(log, apiserver);
    let other = gap_after(log, etcd);
    // A log without its start says nothing about when that was.
    let has_start = |run| log.runs.after(run).is_some_and(|next| next.start.is_some());
    [apiserver, etcd].iter().all(|run| run.ending == Ending::NoShutdownSeen && !log.stream_of(run.first).is_mixed)
        && one.overlaps(other)
        && ((one.end - other.end).abs() < MINUTE || !has_start(apiserver) || !has_start(etcd))
}

/// The few runs of another component on the same node that began last before this one's gap ended.
pub(super) fn around_gap<'a>(log: &'a Log, component: Component, run: &Run) -> impl Iterator<Item = &'a Run> + use<'a> {
    log.runs.begun_by(&log.entries, log.node(run.first), component, gap_after(log, run).end)
}

fn kind_of_exit(log: &Log, run: &Run) -> &'static Kind {
    let was_starting = run.start.is_some() && run.started().is_none() && !run.has_gap;
    match run.failure(&log.entries) {
        Some(Cause::Panic) if !was_starting => &kinds::PANIC,
        Some(Cause::Panic) => &kinds::START_FAILED_CRASHED,
        _ if run.ready.is_some() && run.fails_while_stopping() => &kinds::SHUTDOWN_TROUBLE_EXIT,
        Some(Cause::Other)
            if run.started().is_some() || run.is_excerpt() && log.time(run.last) - log.time(run.first) > 2 * MINUTE =>
        {
            &kinds::SERVER_EXITED
        }
        _ if run.ready.is_some() => &kinds::SERVER_EXITED,
        _ => &kinds::START_FAILED,
    }
}

fn has_not_come_back(log: &Log, finding: &Finding) -> bool {
    log.runs.later_start(log.run_at(finding.last())).is_none()
}

fn unclean_stop(log: &Log, kind: &'static Kind, ends: &[EntryId]) -> Finding {
    let runs = || ends.iter().map(|&id| log.run_at(id));
    let has_moved =
        runs().all(|run| log.runs.after(run).is_some_and(|next| addresses_differ(&run.address, &next.address)));
    let finding = episode::one(log, if has_moved { &kinds::UNCLEAN_STOP_PERHAPS_REPLICA } else { kind }, ends);
    let active = runs().map(|run| gap_after(log, run)).collect();
    Finding { ongoing: has_not_come_back(log, &finding), active, detected: Detected::UncleanStop, ..finding }
}

/// Short runs in a row. If none of them got going, the failed starts tell it all.
fn loops(log: &Log, stops: &Stops, findings: &mut Vec<Finding>) {
    let runs = &log.runs;
    let is_short = |run: &Run| {
        run.start.is_some()
            && run.ending != Ending::LogEnds
            && log.time(run.last) - log.time(run.first) < SHORT_RUN
            && !stops.were_asked_for(log, run, gap_after(log, run))
    };
    let follows = |&id: &RunId| {
        let is_soon = |next: &Run| log.time(next.first) - log.time(runs.get(id).last) < SHORT_RUN;
        runs.get(id).next.filter(|&next| is_short(runs.get(next)) && is_soon(runs.get(next)))
    };
    let mut is_taken = vec![false; runs.all.len()];
    for first in (0..runs.all.len()).map(RunId::at).filter(|&id| is_short(runs.get(id))) {
        if is_taken[first.index()] {
            continue;
        }
        let series: Vec<_> = std::iter::successors(Some(first), follows).collect();
        series.iter().for_each(|id| is_taken[id.index()] = true);
        if series.len() >= LOOP_RUNS && series.iter().any(|&id| runs.get(id).ending != Ending::Failed) {
            let starts: Vec<_> = series.iter().map(|&id| runs.get(id).first).collect();
            let finding = episode::one(log, &kinds::RESTART_LOOP, &starts);
            let ongoing = has_not_come_back(log, &finding);
            findings.push(Finding { ongoing, detected: Detected::RestartLoop(series), ..finding });
        }
    }
}
