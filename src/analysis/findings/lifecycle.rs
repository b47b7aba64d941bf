//! Findings that follow from how runs end: failed starts, crashes, unclean stops and restart loops.

use indexmap::IndexMap;

use super::{Episode, Finding, Log, Step};
use crate::{
    analysis::runs::{Ending, Run, addresses_differ},
    record::EntryId,
    rules::{Advice, stop, storage},
    sort::SortByNumber,
    time::{MINUTE, Time},
    words,
};

/// The kubelet's back-off stops growing at five minutes, and a failing probe takes about as long to act.
const SHORT_RUN: Time = 10 * MINUTE;
const LOOP_RUNS: usize = 3;
const MOST_RUNS_TOLD: usize = 4;

/// Whether the run before this entry's is in the log, and is known not to have stopped cleanly.
pub(super) fn is_explained(log: &Log, id: EntryId) -> bool {
    let index = log.runs.index_of(&log.entries, id);
    let before = log.runs.all[..index].iter().rev().find(|run| run.next == Some(index));
    before.is_some_and(|run| matches!(run.ending, Ending::Failed | Ending::NoShutdownSeen))
}

pub(super) fn add(log: &Log, findings: &mut Vec<Finding>) {
    let is_storage =
        |finding: &Finding| [storage::UNREACHABLE.id, storage::SLOW.id, storage::FULL.id].contains(&finding.id);
    let mut in_storage: Vec<_> =
        findings.iter().enumerate().filter(|(_, it)| is_storage(it)).map(|(index, it)| (it.first(), index)).collect();
    in_storage.sort_by_number(|it| it.0);

    let mut exits = IndexMap::<(&str, &str, &str), (&'static Advice, Vec<EntryId>)>::new();
    for (run, exit) in log.runs.all.iter().filter_map(|run| Some((run, run.exit?))) {
        let (advice, captured) = (advice_for(log, run), log.entries.captured(log.entries.get(exit)));
        exits.entry((advice.id, captured.cause, captured.subject)).or_insert((advice, Vec::new())).1.push(exit);
    }
    for ((_, failure, _), (advice, exits)) in exits {
        for episode in Episode::split(log, advice, &exits) {
            let mut finding = exit(log, &episode);
            if matches!(failure, "etcd_unreachable" | "post_start_hook") {
                // The gravest fault of storage that was going on in the run.
                let run = log.runs.containing(&log.entries, finding.last());
                let earlier =
                    in_storage[..in_storage.partition_point(|&(first, _)| first < finding.last())].iter().rev().take(3);
                let causes = earlier.map(|&(_, index)| index).filter(|&index| findings[index].last() >= run.first);
                finding.caused_by = causes.min_by_key(|&index| findings[index].level);
            }
            if let Some(cause) = finding.caused_by.map(|index| &findings[index]) {
                finding.steps.push(Step {
                    entry: cause.first().max(log.runs.containing(&log.entries, finding.last()).first),
                    text: cause.title.clone(),
                });
                finding.steps.sort_by_number(|step| step.entry);
            }
            findings.push(finding);
        }
    }

    let mut stops: Vec<_> = log
        .runs
        .all
        .iter()
        .filter(|run| run.ending == Ending::NoShutdownSeen)
        .map(|run| run.end.unwrap_or(run.last))
        .collect();
    stops.sort_by_number(|&id| id);
    findings
        .extend(Episode::split(log, &stop::UNCLEAN_STOP, &stops).into_iter().map(|episode| unclean_stop(log, episode)));
    loops(log, findings);
}

fn advice_for(log: &Log, run: &Run) -> &'static Advice {
    let was_starting = run.start.is_some() && run.started().is_none() && !run.has_gap;
    match run.failure(&log.entries) {
        Some("panic") if !was_starting => &stop::PANIC,
        _ if run.ready.is_some() && run.fails_while_stopping() => &stop::SHUTDOWN_FAILED,
        Some("other")
            if run.started().is_some() || run.is_excerpt() && log.time(run.last) - log.time(run.first) > 2 * MINUTE =>
        {
            &stop::EXITED
        }
        _ if run.ready.is_some() => &stop::EXITED,
        _ => &stop::START_FAILED,
    }
}

fn exit(log: &Log, episode: &Episode) -> Finding {
    let mut finding = episode.finding();
    finding.steps.clear();
    for &exit in episode.entries.iter().rev().take(if episode.entries.len() > 2 { MOST_RUNS_TOLD } else { 2 }).rev() {
        let run = log.runs.containing(&log.entries, exit);
        let step = |entry: Option<EntryId>, text: &str| entry.map(|entry| Step { entry, text: text.into() });
        let error = words::printable(&words::shorten(log.entries.captured(log.entries.get(exit)).detail, 200));
        let steps = [
            step(run.start, "The server starts"),
            step(run.serving, "It listens"),
            step(run.shutdown, "It is told to stop"),
            step(Some(exit), &format!("It exits: {error}")),
        ];
        finding.steps.extend(steps.into_iter().flatten());
    }
    finding.steps.sort_by_number(|step| step.entry);
    let run = log.runs.containing(&log.entries, finding.last());
    if run.ready.is_none() && run.fails_while_stopping() {
        finding.cause = format!(
            "The server had been told to stop while it was starting, which is probably all that went wrong. {}",
            finding.cause
        );
    }
    tell_outcome(log, run, &mut finding);
    if !finding.ongoing {
        finding.title = finding.title.replacen("The server did not start", "A start failed", 1);
    }
    finding
}

/// Whether the server came back says more than a rate.
fn tell_outcome(log: &Log, run: &Run, finding: &mut Finding) {
    let at = log.own_time(finding.last()).map(|time| format!(", last at {}", log.when(time))).unwrap_or_default();
    let seen = format!(
        "It happened {}{}.",
        words::times(finding.count),
        if finding.count == 1 { at.replace("last ", "") } else { at }
    );
    let later = std::iter::successors(run.next, |&index| log.runs.all[index].next);
    let later_start = later.take(1000).find_map(|index| log.runs.all[index].started());
    finding.ongoing = later_start.is_none();
    finding.status = match (later_start, run.next) {
        (Some(started), _) => {
            format!("{seen} A later start succeeded, at {}.", log.when(log.time(started)))
        }
        (None, Some(_)) => format!("{seen} The server was started again, and the log shows no start that got through."),
        (None, None) => format!("{seen} The log shows no later start."),
    };
}

fn unclean_stop(log: &Log, mut episode: Episode) -> Finding {
    let next = |id: EntryId| log.runs.containing(&log.entries, id).next.map(|next| &log.runs.all[next]);
    let last = episode.entries[episode.entries.len() - 1];
    let runs = || episode.entries.iter().map(|&id| (log.runs.containing(&log.entries, id), next(id)));
    let told: Vec<_> = runs().filter_map(|(run, next)| run.last_words(&log.entries, next)).collect();
    let words = told.iter().find(|words| !words.is_orderly).or(told.first());
    let has_moved = runs().all(|(run, next)| next.is_some_and(|next| addresses_differ(&run.address, &next.address)));
    episode.advice = match words {
        Some(words) if words.is_orderly => &stop::STOPPED_BY_SYSTEMD,
        Some(_) => &stop::DIED_WITH_PROCESS,
        None if has_moved => &stop::PERHAPS_REPLICA,
        None => episode.advice,
    };
    episode
        .names
        .set("subject", "")
        .set("note", words.map(|it| it.line.to_string()).unwrap_or_default())
        .set("detail", words.map_or("", |it| &it.text));

    let mut finding = episode.finding();
    finding.steps.clear();
    for &stop in episode.entries.iter().take(MOST_RUNS_TOLD) {
        finding.steps.push(Step { entry: stop, text: "The run's last record".into() });
        finding.steps.extend(next(stop).map(|run| Step {
            entry: run.first,
            text: format!("A new process starts {} later", words::duration(log.time(run.first) - log.time(stop))),
        }));
    }
    tell_outcome(log, log.runs.containing(&log.entries, last), &mut finding);
    if finding.count > 1 {
        finding.title = format!("{} ended with no shutdown logged", words::count(finding.count, "run"));
    }
    finding
}

/// Short runs in a row. If none of them got going, the failed starts tell it all.
fn loops(log: &Log, findings: &mut Vec<Finding>) {
    let runs = &log.runs.all;
    let is_short = |run: &Run| {
        run.start.is_some() && run.ending != Ending::LogEnds && log.time(run.last) - log.time(run.first) < SHORT_RUN
    };
    let follows = |run: &Run| {
        run.next.filter(|&next| is_short(&runs[next]) && log.time(runs[next].first) - log.time(run.last) < SHORT_RUN)
    };
    let mut is_taken = vec![false; runs.len()];
    for first in (0..runs.len()).filter(|&index| is_short(&runs[index])) {
        if is_taken[first] {
            continue;
        }
        let series: Vec<&Run> = std::iter::successors(Some(first), |&index| follows(&runs[index]))
            .inspect(|&index| is_taken[index] = true)
            .map(|index| &runs[index])
            .collect();
        if series.len() < LOOP_RUNS || series.iter().all(|run| run.ending == Ending::Failed) {
            continue;
        }
        let (starts, last): (Vec<_>, _) = (series.iter().map(|run| run.first).collect(), series[series.len() - 1]);
        let mut episode = Episode::new(log, &stop::RESTART_LOOP, &starts);
        let orderly = series.iter().filter(|run| run.ending == Ending::Shutdown).count();
        let length = words::duration(log.time(last.last) - log.time(starts[0]));
        episode.names.set("subject", "").set("detail", format!("{} in {length}", words::count(series.len(), "run")));
        episode.names.set("note", if 2 * orderly >= series.len() { words::times(orderly) } else { String::new() });

        let mut finding = episode.finding();
        let step = |run: &&Run| {
            let ending = match run.ending {
                Ending::Shutdown => "is told to stop",
                Ending::Failed => "fails",
                _ => "ends without a shutdown",
            };
            Step {
                entry: run.exit.or(run.shutdown).unwrap_or(run.last),
                text: format!("A run {ending} after {}", words::duration(log.time(run.last) - log.time(run.first))),
            }
        };
        finding.steps = series.iter().take(2 * MOST_RUNS_TOLD).map(step).collect();
        finding.status = match last.next.map(|next| &runs[next]) {
            Some(next) => {
                format!("The next run was seen for {}.", words::duration(log.time(next.last) - log.time(next.first)))
            }
            None => "The log ends with the last of these runs, so it may still be going on.".into(),
        };
        findings.push(finding);
    }
}
