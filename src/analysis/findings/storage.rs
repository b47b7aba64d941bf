//! Outages and stalls of storage. Slow operations that overlap are one stall, unless an outage explains them.

use super::{Detected, Finding, episode, joiner::Windows, stops::Stops, tagged::Tagged};
use crate::{
    analysis::{Log, requests::Traced},
    model::{Cause, EntryId, Fact, Field, Level, Role},
    rules::{Trait, kinds},
    time::{MINUTE, SECOND, Span, Time},
};

pub(crate) struct Stall {
    pub span: Span,
    pub requests: usize,
    /// The longest operation.
    pub worst: EntryId,
    /// Its length, if it was traced.
    pub longest: Time,
}

#[inline(never)]
pub(super) fn add(log: &Log, tagged: &mut Tagged, stops: &Stops, findings: &mut Vec<Finding>) {
    for outage in episode::all(log, &kinds::ETCD_UNREACHABLE, &tagged.take(&kinds::ETCD_UNREACHABLE)) {
        if has_answered_meanwhile(log, &outage) {
            findings.push(episode::one(log, &kinds::ETCD_ENDPOINT_DOWN, &outage.entries));
            continue;
        }
        // Attempts to reconnect slow down as an outage lasts, so the last one that fails is well before its end.
        let end = outage.span.end + (outage.span.length() / 2).clamp(5 * SECOND, 2 * MINUTE);
        let active = log.own_time(outage.first()).map(|start| Span { start, end }).into_iter().collect();
        findings.push(Finding { active, detected: Detected::Outage { held_up: Vec::new() }, ..outage });
    }

    let outages = Windows::of(findings, &[&kinds::ETCD_UNREACHABLE]);
    let mut waits = tagged.take(&kinds::STORAGE_SLOW);
    waits.retain(|&id| {
        log.own_time(id).is_none_or(|time| outages.during(log.node(id), Span { start: time, end: time }).is_none())
    });
    let has_other_waits = log.entries.facts.iter().any(is_another_wait);
    let is_stores = |traced: &&Traced| {
        traced.wait.on_storage()
            && !stops.cover(log, traced.entry)
            && !(has_other_waits && episode::has_neighbour(log, traced.entry, is_another_wait))
    };
    for traced in log.slow.traces.iter().filter(is_stores) {
        match outages
            .during(log.node(traced.entry), traced.span(&log.entries))
            .map(|outage| &mut findings[outage.index()].detected)
        {
            Some(Detected::Outage { held_up }) => held_up.extend(traced.is_request.then_some(traced.entry)),
            _ => waits.push(traced.entry),
        }
    }
    waits.sort_unstable();
    findings.extend(episode::split(log, &kinds::STORAGE_SLOW, &waits).iter().map(|entries| stalled(log, entries)));
}

/// A read from storage also covers decrypting and converting what was read.
fn is_another_wait(fact: &Fact) -> bool {
    fact.cause == Some(Cause::Kms) || fact.has(Trait::SlowsReads)
}

/// Whether only dials failed, and a write went through while they did. The server then has another endpoint.
fn has_answered_meanwhile(log: &Log, outage: &Finding) -> bool {
    const NEAR: Time = 5 * SECOND;
    let are_dials = outage.each_fact(log).all(|fact| !fact.get(Field::Address).is_empty());
    let server = log.stream_of(outage.first()).server;
    let is_write = |id| {
        let role = log.fact(id).role;
        matches!(role, Role::FirstObject | Role::PriorityClasses | Role::Service) && log.stream_of(id).server == server
    };
    let is_around_a_write = |pair: &[EntryId]| {
        log.time(pair[1]) - log.time(pair[0]) < NEAR && EntryId::each(pair[0]..pair[1]).any(is_write)
    };
    let is_suffering = |id| {
        log.stream_of(id).server == server
            && log.fact(id).kind().is_some_and(|kind| kind.has_any(&[Trait::StorageWait, Trait::Timeouts]))
    };
    are_dials
        && outage.entries.windows(2).any(is_around_a_write)
        && !outage.first().through(outage.last()).any(is_suffering)
}

fn stalled(log: &Log, entries: &[EntryId]) -> Finding {
    let is_request = |&id: &EntryId| log.entries.operation(log.entries.get(id)).is_some_and(|it| it.is_request);
    let requests: Vec<_> = entries.iter().copied().filter(is_request).collect();
    let count = if requests.is_empty() { entries.len() } else { requests.len() };
    let mut finding = episode::counted(log, &kinds::STORAGE_SLOW, entries, count);
    let stalls = stalls(log, entries);
    finding.span.start = stalls[0].span.start;
    finding.active = stalls.iter().map(|stall| stall.span).collect();

    // A slow request every few minutes is the life of many a healthy cluster.
    let stalled: Time = stalls.iter().map(|stall| stall.span.length().max(SECOND / 2)).sum();
    finding.length = stalled;
    if stalled * 20 < finding.span.length() {
        finding.level = Level::Notice;
    }
    Finding { detected: Detected::Stalls { stalls, requests }, ..finding }
}

#[inline(never)]
fn stalls(log: &Log, entries: &[EntryId]) -> Vec<Stall> {
    // Entries come in the order of their ends, so each can only swallow the stalls before it.
    let mut stalls: Vec<Stall> = Vec::new();
    for &id in entries.iter() {
        let entry = log.entries.get(id);
        let operation = log.entries.operation(entry);
        let length = operation.map_or(0, |operation| operation.duration);
        // The client logs only that it gave up, and does so about once a second while a stall lasts.
        let reach = if length == 0 { 2 * SECOND } else { length };
        let mut stall = Stall {
            span: Span { start: entry.time - length, end: entry.time },
            requests: usize::from(operation.is_some_and(|operation| operation.is_request)),
            worst: id,
            longest: length,
        };
        while let Some(before) = stalls.pop_if(|before| before.span.end >= entry.time - reach) {
            stall.span =
                Span { start: before.span.start.min(stall.span.start), end: before.span.end.max(stall.span.end) };
            stall.requests += before.requests;
            if before.longest >= stall.longest {
                (stall.worst, stall.longest) = (before.worst, before.longest);
            }
        }
        stalls.push(stall);
    }
    stalls
}
