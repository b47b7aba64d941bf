//! Joins effects to their causes, as the catalogue allows.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{
    Detected, Finding,
    reach::{self, Nearness},
};
use crate::{
    analysis::Log,
    model::{EntryId, Fact, FindingId, NodeId},
    rules::{
        JOINS, Kind,
        join::{Join, Need, When},
    },
    time::{MINUTE, SECOND, Span, Time},
};

/// Of the latest causes that began before an effect ended, this many are tried.
const MOST_CANDIDATES: usize = 50;
/// A process that is told to stop, or whose other component fails, writes on for a moment.
const GAP_SLACK: Time = 3 * SECOND;

/// For each node, when some findings were active there, by their starts.
pub(super) struct Windows(BTreeMap<NodeId, Vec<(Span, FindingId)>>);

impl Windows {
    pub fn of(findings: &[Finding], kinds: &[&Kind]) -> Self {
        let mut by_node = BTreeMap::<_, Vec<_>>::new();
        for (id, finding) in of_kinds(findings, kinds) {
            for &node in &finding.nodes {
                by_node.entry(node).or_default().extend(finding.active.iter().map(|&span| (span, id)));
            }
        }
        by_node.values_mut().for_each(|windows| windows.sort_by_key(|(span, _)| span.start));
        Self(by_node)
    }

    /// The finding that was active on the node at some time in the span.
    pub fn during(&self, node: NodeId, span: Span) -> Option<FindingId> {
        let windows = self.0.get(&node)?;
        let (latest, id) = windows[..windows.partition_point(|(window, _)| window.start <= span.end)].last()?;
        latest.overlaps(span).then_some(*id)
    }
}

/// The faults that explain single records. A symptom can so have one finding for each fault, and one for the rest.
pub(super) struct Explainers(Vec<(&'static Join, Windows)>);

impl Explainers {
    pub fn of(findings: &[Finding]) -> Self {
        let by_record = JOINS.iter().filter(|join| matches!(join.when, When::During { .. }));
        Self(by_record.map(|join| (join, Windows::of(findings, join.causes))).collect())
    }

    /// Sorts a kind's entries by what explains them.
    pub fn sort(&self, log: &Log, kind: &Kind, entries: Vec<EntryId>) -> IndexMap<Option<FindingId>, Vec<EntryId>> {
        let joins: Vec<_> = self.0.iter().filter(|(join, _)| join.effects.contains(&kind)).collect();
        if joins.is_empty() {
            return IndexMap::from([(None, entries)]);
        }
        let mut by_cause = IndexMap::<_, Vec<_>>::new();
        for id in entries {
            let cause = joins.iter().find_map(|(join, windows)| {
                let When::During { before, after } = join.when else { return None };
                let time = log.own_time(id)?;
                windows.during(log.node(id), Span { start: time - after, end: time + before })
            });
            by_cause.entry(cause).or_default().push(id);
        }
        by_cause
    }
}

/// Gives each finding that has no cause yet the first that fits it, on its own node if one does.
#[inline(never)]
pub(super) fn join(log: &Log, findings: &mut [Finding]) {
    let steps = if log.topology.nodes.len() < 2 { 1 } else { 3 };
    for nearness in [Nearness::Same, Nearness::Called, Nearness::Unplaced].into_iter().take(steps) {
        for join in JOINS.iter().filter(|join| !matches!(join.when, When::During { .. })) {
            if nearness == Nearness::Same || !matches!(join.when, When::InSameRun) {
                apply(log, findings, join, nearness);
            }
        }
    }
}

fn apply(log: &Log, findings: &mut [Finding], join: &Join, nearness: Nearness) {
    let mut by_node = BTreeMap::<NodeId, Vec<FindingId>>::new();
    for (id, cause) in of_kinds(findings, join.causes) {
        cause.nodes.iter().for_each(|&node| by_node.entry(node).or_default().push(id));
    }
    if by_node.is_empty() {
        return;
    }
    by_node.values_mut().for_each(|causes| causes.sort_by_key(|cause| findings[cause.index()].first()));
    let effects = of_kinds(findings, join.effects)
        .filter(|(_, effect)| effect.caused_by.is_none() && has_error(log, join, effect));
    for id in effects.map(|(id, _)| id).collect::<Vec<_>>() {
        let nodes = reach::nodes_of_causes(log, &findings[id.index()], join.reach, nearness);
        let causes = nodes.iter().filter_map(|node| cause_of(log, findings, join, by_node.get(node)?, id));
        let cause = causes.min_by_key(|cause| (findings[cause.index()].level, findings[cause.index()].first()));
        findings[id.index()].caused_by = cause;
    }
}

fn has_error(log: &Log, join: &Join, effect: &Finding) -> bool {
    let is_listed = |fact: &Fact| fact.cause.is_some_and(|cause| join.errors.contains(&cause));
    (join.errors.is_empty() || effect.each_fact(log).any(is_listed))
        && effect.cause(log).is_none_or(|cause| !join.unless.contains(&cause))
}

/// `causes` are in the order of their first entries.
fn cause_of(log: &Log, findings: &[Finding], join: &Join, causes: &[FindingId], id: FindingId) -> Option<FindingId> {
    let effect = &findings[id.index()];
    let get = |&id: &FindingId| (id, &findings[id.index()]);
    let begun = |by: Time| &causes[..causes.partition_point(|cause| findings[cause.index()].span.start <= by)];
    let follows_from_effect =
        |cause: FindingId| std::iter::successors(Some(cause), |it| findings[it.index()].caused_by).any(|it| it == id);
    let fits = |&(cause_id, cause): &(FindingId, &Finding)| {
        let is_in_time = match join.when {
            When::Within { before, after } => is_within(log, cause, effect, before, after),
            _ => is_in_gap(log, cause, effect),
        };
        is_in_time
            && are_comparable(log, cause, effect)
            && join.needs.iter().all(|&need| has_need(log, need, cause, effect))
            && !follows_from_effect(cause_id)
    };
    if let When::InSameRun = join.when {
        let earlier = &causes[..causes.partition_point(|cause| findings[cause.index()].first() < effect.last())];
        return in_same_run(log, earlier.iter().map(get), effect);
    }
    let until = effect.active.iter().map(|span| span.end).max().unwrap_or(0).max(effect.span.end);
    let near = begun(until.saturating_add(MINUTE)).iter().rev().take(MOST_CANDIDATES).map(get);
    near.filter(fits).min_by_key(|(_, cause)| (cause.level, cause.first())).map(|(id, _)| id)
}

/// Times mean something only on one clock, and a line without a time has none.
fn are_comparable(log: &Log, cause: &Finding, effect: &Finding) -> bool {
    let is_placed = |finding: &Finding| log.run_at(finding.first()).end.is_some();
    log.stream_of(cause.first()).clock == log.stream_of(effect.first()).clock && is_placed(cause) && is_placed(effect)
}

fn is_within(log: &Log, cause: &Finding, effect: &Finding, before: Time, after: Time) -> bool {
    let is_explained = |&id: &EntryId| {
        let time = log.time(id);
        let begun = &cause.active[..cause.active.partition_point(|span| span.start - before <= time)];
        begun.last().is_some_and(|span| time <= span.end.saturating_add(after))
    };
    let sample = effect.entries.iter().step_by(effect.entries.len().div_ceil(100));
    let explained = sample.clone().filter(|id| is_explained(id)).count();
    // The tail of a log says nothing of the time before it.
    let run = log.run_at(cause.first());
    let from = if run.is_excerpt() { log.time(run.first) - before } else { Time::MIN };
    let covered = sample.clone().filter(|&&id| log.time(id) >= from).count();
    (2 * explained >= covered || is_explained(&effect.first())) && 10 * explained >= sample.len()
}

fn is_in_gap(log: &Log, cause: &Finding, effect: &Finding) -> bool {
    effect.active.iter().any(|gap| {
        let from = cause.entries.partition_point(|&id| log.time(id) < gap.start - GAP_SLACK);
        cause.entries.get(from).is_some_and(|&id| log.time(id) <= gap.end)
    })
}

fn has_need(log: &Log, need: Need, cause: &Finding, effect: &Finding) -> bool {
    let member = |finding: &Finding| match &finding.detected {
        Detected::Vanished(lasts) => log.stream_of(lasts[0]).server,
        _ => log.stream_of(finding.first()).server,
    };
    match need {
        Need::SameProcess => cause.process(log) == effect.process(log),
        Need::SameWriter => log.component(cause.first()) == log.component(effect.first()),
        Need::OtherMember => member(cause) != member(effect),
        Need::CauseInDatastore => cause.process(log).is_datastore(),
        Need::CauseHas(errors) => cause.cause(log).is_some_and(|error| errors.contains(&error)),
        Need::CauseIn(component) => cause.process(log) == component,
        Need::EffectIn(component) => effect.process(log) == component,
    }
}

/// The gravest of the last few that began before the effect's end.
fn in_same_run<'a>(
    log: &Log,
    earlier: impl DoubleEndedIterator<Item = (FindingId, &'a Finding)>,
    effect: &Finding,
) -> Option<FindingId> {
    let run = log.run_at(effect.last());
    let in_run = earlier.rev().take(3).filter(|(_, cause)| cause.last() >= run.first);
    in_run.min_by_key(|(_, cause)| cause.level).map(|(id, _)| id)
}

fn of_kinds<'a>(findings: &'a [Finding], kinds: &[&Kind]) -> impl Iterator<Item = (FindingId, &'a Finding)> {
    let all = findings.iter().enumerate().map(|(index, finding)| (FindingId::at(index), finding));
    all.filter(|(_, finding)| kinds.contains(&finding.kind))
}
