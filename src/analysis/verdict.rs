//! The sentence at the top: the first cause with its effects, or that all is well as far as the log shows.

use indexmap::IndexSet;

use super::{
    BlindSpot, Log,
    findings::Finding,
    runs::{Ending, Run},
};
use crate::{
    record::Severity,
    rules::{Level, requests, stop, storage, webhook},
    sort::SortByNumber,
    words,
};

pub(super) fn of(log: &Log) -> String {
    let is_excerpt = log.runs.all.iter().all(Run::is_excerpt);
    let roots = |level| -> Vec<(usize, &Finding)> {
        log.findings.iter().enumerate().filter(|(_, it)| it.level == level && it.caused_by.is_none()).collect()
    };
    let (problems, notices) = (roots(Level::Problem), roots(Level::Notice));
    let mut failed: Vec<_> = log.findings.iter().filter(|finding| finding.id == stop::START_FAILED.id).collect();
    if failed.len() > 1 && log.runs.all.iter().all(|run| run.started().is_none()) {
        failed.sort_by_number(|finding| finding.last());
        let reasons = failed.iter().map(|finding| finding.title.split_once(": ").map_or("", |(_, reason)| reason));
        let reasons: Vec<_> = reasons.skip(failed.len().saturating_sub(4)).collect();
        return format!(
            "The server failed to start {}: {}.",
            words::times(failed.iter().map(|it| it.count).sum()),
            reasons.join(", then ")
        );
    }
    if !problems.is_empty() {
        return format!("{}.", capitalise(&clauses(log, &problems, "problem")));
    }
    if let Some((_, last)) = log.runs.death(&log.entries) {
        let text = words::printable(&last.text);
        return format!(
            "The server logged no problem of its own, but its process then died, says line {}: {text}.",
            last.line
        );
    }
    let told = clauses(log, &notices, "notice");
    let unknown: usize = log.unknown.iter().filter(|it| it.severity >= Severity::Error).map(|it| it.count).sum();
    let unknown = if unknown == 0 {
        String::new()
    } else {
        format!(", apart from {} that klogline does not know", words::count(unknown, "error"))
    };
    match (is_excerpt, notices.is_empty()) {
        (true, false) => format!("In this excerpt, {told}."),
        (true, true) if log.findings.is_empty() => format!("Nothing in this excerpt points to a fault{unknown}."),
        (true, true) => {
            format!("Nothing in this excerpt points to a fault{unknown}. Harmless: {}.", lower(&log.findings[0].title))
        }
        (false, false) => format!("{}; {told}.", capitalise(&start(log))),
        (false, true)
            if log.runs.all.iter().any(|run| run.started().is_some())
                && unknown.is_empty()
                && !log.blind_spots.contains(&BlindSpot::Excerpt) =>
        {
            format!("Healthy: the server {}, and nothing in the log points to a fault.", start(log))
        }
        (false, true) => format!("{}, and nothing in the log points to a fault{unknown}.", capitalise(&start(log))),
    }
}

/// How the starts went, given that none failed.
fn start(log: &Log) -> String {
    let started = log.runs.all.iter().filter(|run| run.started().is_some()).count();
    let last = &log.runs.all[log.runs.all.len() - 1];
    let how = if log.blind_spots.contains(&BlindSpot::Excerpt) { "started" } else { "started cleanly" };
    match (started, last.ending) {
        (0, Ending::Shutdown) => "was told to stop while still starting".into(),
        (0, _) => "the log ends during start-up".into(),
        (1, Ending::Shutdown) => format!("{how} and was shut down in order"),
        (1, _) => how.into(),
        _ => format!("{how} {}", words::times(started)),
    }
}

/// The first two kinds of finding, and how many others there are.
fn clauses(log: &Log, roots: &[(usize, &Finding)], noun: &str) -> String {
    let kinds: IndexSet<_> = roots.iter().map(|(_, finding)| finding.id).collect();
    let (mut told, mut untold) = (Vec::<String>::new(), 0);
    for id in kinds {
        let alike: Vec<_> = roots.iter().filter(|(_, finding)| finding.id == id).copied().collect();
        if told.len() < 2 && told.iter().map(String::len).sum::<usize>() < 110 {
            told.push(clause(log, &alike));
        } else {
            untold += alike.len();
        }
    }
    told.extend((untold > 0).then(|| words::count(untold, &format!("more {noun}"))));
    told.join("; ")
}

fn clause(log: &Log, alike: &[(usize, &Finding)]) -> String {
    let (index, first) = alike[0];
    let total: usize = alike.iter().map(|(_, finding)| finding.count).sum();
    let subjects: IndexSet<_> = alike.iter().filter_map(|(_, finding)| finding.subject.as_deref()).collect();
    let calls = words::count(total, "webhook call");
    if first.id == webhook::FAILED_OPEN.id && first.level != Level::Problem {
        let raced: Option<IndexSet<_>> = alike.iter().map(|(_, finding)| finding.raced_with.as_deref()).collect();
        return match raced {
            Some(names) if names.len() == 1 => {
                format!("{calls} failed open while {} was installing, blocking nothing", names[0])
            }
            Some(names) => {
                format!("{calls} failed open while {} operators were installing, blocking nothing", names.len())
            }
            None if alike.len() == 1 => {
                format!("{} in {}, blocking nothing", aside(&first.title), words::count(total, "call"))
            }
            None => format!("{calls} failed open, so requests skipped {}", words::count(subjects.len(), "webhook")),
        };
    }
    if first.id == webhook::FAILED_CLOSED.id {
        return match alike.len() {
            1 => format!(
                "{}, so {} rejected",
                aside(&first.title),
                if total == 1 { "a request was" } else { "requests were" }
            ),
            _ if subjects.len() == 1 => {
                format!("webhook {} failed closed in {} episodes, so requests were rejected", subjects[0], alike.len())
            }
            _ => format!(
                "{} failed closed in {}, so requests were rejected",
                words::count(subjects.len(), "webhook"),
                words::count(total, "call")
            ),
        };
    }

    let effects: Vec<_> = log.findings.iter().filter(|finding| finding.caused_by == Some(index)).collect();
    let timed_out: usize = effects.iter().filter(|it| it.id == requests::TIMED_OUT.id).map(|it| it.count).sum();
    let mut clause = if effects.is_empty() { lower(&first.title) } else { aside(&first.title) };
    if first.id == storage::UNREACHABLE.id && first.span.1 - first.span.0 >= crate::time::SECOND {
        clause = clause.replacen(
            "out of reach",
            &format!("out of reach for at least {}", words::duration(first.span.1 - first.span.0)),
            1,
        );
    }
    match effects.iter().find(|effect| effect.id == stop::START_FAILED.id || effect.id == stop::EXITED.id) {
        Some(exit) if exit.title.contains("etcd") => {
            clause += &format!(", so {}", lower(exit.title.split(':').next().unwrap_or_default()))
        }
        Some(exit) => clause += &format!(", and then {}", lower(&exit.title)),
        None if timed_out > 0 => clause += &format!(", and {} timed out", words::count(timed_out, "request")),
        None if first.ongoing && first.level == Level::Problem && first.span.1 - first.span.0 > crate::time::MINUTE => {
            clause += ", up to the end of the log"
        }
        None => {}
    }
    match alike.len() - 1 {
        0 => clause,
        others => format!("{clause} (and {} more of that kind)", words::number(others)),
    }
}

/// A title whose sentence goes on: `a: b` becomes `a (b)`.
fn aside(title: &str) -> String {
    lower(&title.split_once(": ").map_or(title.into(), |(what, why)| format!("{what} ({why})")))
}

fn lower(title: &str) -> String {
    let mut chars = title.chars();
    match chars.next() {
        Some(first) if !chars.as_str().starts_with(char::is_uppercase) && !title.starts_with("Secrets") => {
            first.to_lowercase().chain(chars).collect()
        }
        _ => title.into(),
    }
}

fn capitalise(clause: &str) -> String {
    let mut chars = clause.chars();
    chars
        .next()
        .filter(|_| !clause.starts_with("etcd"))
        .map_or(clause.into(), |first| first.to_uppercase().chain(chars).collect())
}
