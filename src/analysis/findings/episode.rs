//! An episode is one kind and one subject in one place, until it falls silent for much longer than it has been
//! repeating.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};

use super::{Detected, Finding, Turn, reach, waiting};
use crate::{
    analysis::Log,
    model::{Cause, ClockId, Component, EntryId, Fact, FactId, Field, Level, NodeId, Role},
    rules::{Kind, Trait, Until},
    time::{HOUR, MINUTE, SECOND, Span, Time},
};

/// A notice that has lasted this long, and goes on to the log's end, is a problem.
const LASTING: Time = 3 * MINUTE;
/// Controllers back off to 1,000 s at most. What comes more rarely is a series of mishaps, and no lasting fault.
const SLOWEST_RETRY: Time = 20 * MINUTE;
/// What is silent for longer than this is not going on meanwhile.
const LONG_PAUSE: Time = 5 * MINUTE;
/// What is harmless while it is brief may last this long.
const BRIEF: Time = 30 * SECOND;
const MOST_TURNS: usize = 8;

/// Where one episode may end.
struct Cut {
    before: usize,
    silence: Time,
}

/// A finding for each episode among the entries.
pub(super) fn all(log: &Log, kind: &'static Kind, entries: &[EntryId]) -> impl Iterator<Item = Finding> {
    let findings: Vec<_> = match kind.lasting {
        Some(lasting) => brief_and_lasting(log, kind, lasting, entries),
        None => split(log, kind, entries).iter().map(|entries| one(log, kind, entries)).collect(),
    };
    findings.into_iter()
}

/// What is harmless while it is brief lasts only within one process. All the brief ones are told together.
fn brief_and_lasting(log: &Log, brief: &'static Kind, lasting: &'static Kind, entries: &[EntryId]) -> Vec<Finding> {
    let mut by_run = IndexMap::<_, Vec<EntryId>>::new();
    let mut brief_entries = Vec::new();
    for &id in entries {
        // Each start of the apiserver brings its clients such records anew.
        if log.component(id) != Component::Apiserver && waiting::is_waiting_for_apiserver(log, id, Until::Ready) {
            brief_entries.push(id);
        } else {
            by_run.entry(log.runs.id_at(&log.entries, id)).or_default().push(id);
        }
    }
    let mut findings = Vec::new();
    for entries in by_run.values() {
        for episode in split_in_time(log, brief, entries) {
            if Pace::of(log, episode).length > BRIEF {
                findings.push(one(log, lasting, episode));
            } else {
                brief_entries.extend(episode);
            }
        }
    }
    brief_entries.sort_unstable();
    findings.extend((!brief_entries.is_empty()).then(|| one(log, brief, &brief_entries)));
    findings
}

pub(super) fn split<'a>(log: &Log, kind: &Kind, entries: &'a [EntryId]) -> Vec<Cow<'a, [EntryId]>> {
    if log.topology.nodes.len() < 2 {
        return split_in_time(log, kind, entries).into_iter().map(Cow::Borrowed).collect();
    }
    let mut by_scope = IndexMap::<_, Vec<EntryId>, foldhash::fast::RandomState>::default();
    entries.iter().for_each(|&id| by_scope.entry(reach::scope(log, kind, id)).or_default().push(id));
    let episodes = by_scope.values().flat_map(|entries| split_in_time(log, kind, entries));
    episodes.map(|entries| Cow::Owned(entries.to_vec())).collect()
}

#[inline(never)]
pub(super) fn split_in_time<'a>(log: &Log, kind: &Kind, entries: &'a [EntryId]) -> Vec<&'a [EntryId]> {
    let time = |at: usize| log.time(entries[at]);
    let mut cuts = Vec::new();
    let mut start = 0;
    for at in 1..entries.len() {
        let silence = time(at) - time(at - 1);
        let so_far = time(at - 1) - time(start);
        if silence > kind.pause && silence / 3 > so_far {
            cuts.push(Cut { before: at, silence });
            start = at;
        }
    }
    // What keeps coming back at a steady pace is one thing that retries slowly. Each outage is its own, though.
    if cuts.len() >= 3 && !kind.has(Trait::StorageOutage) {
        let mut silences: Vec<_> = cuts.iter().map(|cut| cut.silence).collect();
        silences.sort_unstable();
        let usual = silences[cuts.len() / 2];
        cuts.retain(|cut| cut.silence / 4 > usual);
    }
    let bounds: Vec<_> = [0].into_iter().chain(cuts.iter().map(|cut| cut.before)).chain([entries.len()]).collect();
    bounds.windows(2).map(|bounds| &entries[bounds[0]..bounds[1]]).filter(|episode| !episode.is_empty()).collect()
}

pub(super) fn one(log: &Log, kind: &'static Kind, entries: &[EntryId]) -> Finding {
    counted(
        log,
        kind,
        entries,
        if kind.has(Trait::PrintedManyWays) { occurrences(log, entries) } else { entries.len() },
    )
}

/// The finding for one episode, which has `count` of the kind's unit.
pub(super) fn counted(log: &Log, kind: &'static Kind, entries: &[EntryId], count: usize) -> Finding {
    let kind = kind.given(count, log.platform);
    let first = entries[0];
    let last = entries[entries.len() - 1];
    let span = Span { start: log.time(first), end: log.time(last).max(log.time(first)) };

    let pace = Pace::of(log, entries);
    let last_stretch = &entries[pace.last_stretch..];
    let keeps_coming = count.min(last_stretch.len()) >= 4 && span.end - log.time(last_stretch[0]) >= LASTING;
    let is_mishap = kind.level == Level::Notice && !keeps_coming;
    let silence = end_of_log(log, last, is_mishap).map_or(0, |end| end - span.end).max(0);
    let usual_silence = (2 * pace.longest_pause.min(SLOWEST_RETRY)).max(10 * SECOND);
    let ongoing = log.own_time(last).is_some() && silence <= usual_silence;
    let is_lasting = kind.level == Level::Notice && !kind.has(Trait::NeverGrave) && ongoing && keeps_coming;
    let mut finding = Finding {
        kind,
        level: if is_lasting { Level::Problem } else { kind.level },
        entries: entries.into(),
        nodes: nodes_of(log, entries),
        facts: Vec::new(),
        deciding: None,
        turns: Vec::new(),
        count,
        span,
        length: pace.length,
        active: vec![span],
        silence,
        ongoing,
        recovered: None,
        acceptance: None,
        detected: Detected::Plain,
        caused_by: None,
        error: None,
        path: None,
        objects: Vec::new(),
        mentions: Default::default(),
    };
    read_facts(log, &mut finding);
    finding
}

/// A healthy server can say nothing for days, so a mishap is often its last word. The node's other logs then show how
/// long ago that was. What was graver, or kept coming, may have outlasted a log that was saved earlier than the others.
fn end_of_log(log: &Log, id: EntryId, is_mishap: bool) -> Option<Time> {
    let own = log.runs.end_of_server(&log.entries, id)?;
    let of_node = log.runs.end_of_node(log.node(id));
    let stream = log.stream_of(id);
    let latest = log.runs.on_node(stream.node, stream.component).last().map(|&run| log.runs.get(run));
    let is_current = latest.is_some_and(|run| log.stream_of(run.first).server == stream.server);
    Some(if is_mishap && is_current && of_node - own > HOUR && stream.clock == ClockId::Main { of_node } else { own })
}

/// How an episode's entries follow each other.
#[derive(Default)]
struct Pace {
    longest_pause: Time,
    /// Without the long pauses.
    length: Time,
    /// The position from which on no pause is longer than a retry's.
    last_stretch: usize,
}

impl Pace {
    fn of(log: &Log, entries: &[EntryId]) -> Self {
        let mut pace = Self::default();
        for (at, pair) in entries.windows(2).enumerate() {
            let pause = log.time(pair[1]) - log.time(pair[0]);
            pace.longest_pause = pace.longest_pause.max(pause);
            if pause <= LONG_PAUSE {
                pace.length += pause;
            } else if pause > SLOWEST_RETRY {
                pace.last_stretch = at + 1;
            }
        }
        pace
    }
}

pub(super) fn nodes_of(log: &Log, entries: &[EntryId]) -> Vec<NodeId> {
    let enough = if log.topology.nodes.len() < 2 { 1 } else { entries.len() };
    let nodes: IndexSet<_, foldhash::fast::RandomState> = entries[..enough].iter().map(|&id| log.node(id)).collect();
    nodes.into_iter().collect()
}

/// Whether a record of the same node, within a moment of this one and a few lines, passes the test.
pub(super) fn has_neighbour(log: &Log, id: EntryId, passes: impl Fn(&Fact) -> bool) -> bool {
    const LINES: usize = 12;
    let is_near = |&other: &EntryId| (log.time(other) - log.time(id)).abs() < SECOND / 10;
    let is_own = |&other: &EntryId| log.node(other) == log.node(id);
    let before = EntryId::each(EntryId(0)..id).rev().take_while(is_near).filter(is_own).take(LINES);
    let after = EntryId::each(id..log.entries.end()).take_while(is_near).filter(is_own).take(LINES);
    before.chain(after).any(|other| passes(log.fact(other)))
}

/// How often the most frequent message came. One that only repeats another counts if there is no other.
fn occurrences(log: &Log, entries: &[EntryId]) -> usize {
    let mut by_rule = IndexMap::<_, usize>::new();
    for fact in entries.iter().map(|&id| log.fact(id)) {
        *by_rule.entry((fact.role != Role::Repetition, fact.rule)).or_default() += 1;
    }
    by_rule.iter().map(|(&(is_exact, _), &count)| (is_exact, count)).max().map_or(0, |(_, count)| count)
}

#[inline(never)]
fn read_facts(log: &Log, finding: &mut Finding) {
    let Finding { kind, entries, turns, deciding, .. } = finding;
    let mut causes = IndexMap::<FactId, Option<Cause>, foldhash::fast::RandomState>::default();
    let mut previous = None;
    for &id in entries.iter() {
        let entry = log.entries.get(id);
        let fact = log.entries.fact(entry);
        if fact.role == Role::Trace || previous.replace(entry.fact) == Some(entry.fact) {
            continue;
        }
        let cause = *causes.entry(entry.fact).or_insert_with(|| explained_cause(kind, fact));
        if turns.len() < MOST_TURNS && turns.last().is_none_or(|turn| cause.is_some() && cause != turn.cause) {
            turns.push(Turn { entry: id, cause });
        }
        // The latest cause is the one to mend. A client that gave up says nothing about it.
        if cause.is_some_and(|cause| deciding.is_none() || !matches!(cause, Cause::Canceled | Cause::Other)) {
            *deciding = Some(entry.fact);
        }
    }
    finding.facts = causes.into_keys().collect();
}

/// The fact's cause, if the kind's table has words for it. A call's unknown error has them only if it can be quoted.
fn explained_cause(kind: &Kind, fact: &Fact) -> Option<Cause> {
    let table = kind.causes?;
    let known = table.explain(fact.cause);
    let is_mute = table.peer.is_some() && known.cause == Cause::Other && fact.get(Field::Reason).is_empty();
    (!known.why.is_empty() && !is_mute).then_some(known.cause)
}
