//! Words for outages and stalls of storage.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::{
    finding::{KeyRecord, Told},
    title::Title,
};
use crate::{
    Log,
    analysis::findings::{Finding, Stall},
    model::{EntryId, FactId, Field},
    phrase, text,
};

const MOST_STALLS_TOLD: usize = 6;

pub(super) fn outage(log: &Log, held_up: &[EntryId], told: &mut Told) {
    if !held_up.is_empty() {
        told.impact += &format!(" It held up {}.", victims(log, held_up));
    }
}

/// `None` if no operation was traced, so that no length is known.
pub(super) fn title(log: &Log, stalls: &[Stall], requests: &[EntryId]) -> Option<Title> {
    let longest = stalls.iter().map(|stall| stall.longest).max().filter(|&longest| longest > 0)?;
    let worst = match requests.iter().filter_map(|&id| Some(log.entries.operation(log.entries.get(id))?.duration)).max()
    {
        Some(worst) => format!("worst request {}", phrase::duration(worst)),
        None => format!("for up to {}", phrase::duration(longest)),
    };
    Some(Title::new(format!("storage stalled {}, {worst}", phrase::times(stalls.len()))))
}

pub(super) fn stalls(log: &Log, finding: &Finding, stalls: &[Stall], requests: &[EntryId], told: &mut Told) {
    if stalls.iter().all(|stall| stall.longest == 0) {
        return;
    }
    told.impact = match requests {
        [] => "The server's own work waited for the datastore. No client's request was logged as slow.".into(),
        _ => format!("It held up {}.", victims(log, requests)),
    };
    let mut longest: Vec<_> = stalls.iter().collect();
    longest.sort_by_key(|stall| Reverse(stall.span.length()));
    longest.truncate(MOST_STALLS_TOLD);
    longest.sort_by_key(|stall| stall.worst);
    let step = |stall: &&Stall| {
        let text = match (stall.span.length(), stall.requests) {
            (0, _) => "An operation times out".into(),
            (length, 0) => format!("A stall of {}", phrase::duration(length)),
            (length, requests) => {
                format!("A stall of {} holds up {}", phrase::duration(length), phrase::count(requests, "request"))
            }
        };
        KeyRecord::new(stall.worst, text)
    };
    told.steps = longest.iter().map(step).collect();
    if let untold @ 1.. = stalls.len() - longest.len() {
        told.steps.push(KeyRecord::new(
            finding.last(),
            format!("The end, after {}", phrase::count(untold, "shorter stall(s) too")),
        ));
    }
}

/// `7 requests from kubelet and kube-vip, for leases and pods`
#[inline(never)]
fn victims(log: &Log, requests: &[EntryId]) -> String {
    let mut by_fact = IndexMap::<FactId, usize, foldhash::fast::RandomState>::default();
    for &id in requests.iter() {
        *by_fact.entry(log.entries.get(id).fact).or_default() += 1;
    }
    let most_frequent = |lead: &str, field: Field| {
        let mut counts = IndexMap::<&str, usize>::new();
        for (&fact, count) in &by_fact {
            *counts.entry(log.entries.facts.get(fact).get(field)).or_default() += count;
        }
        counts.shift_remove("");
        counts.sort_by(|_, one, _, other| other.cmp(one));
        if counts.is_empty() { String::new() } else { format!("{lead} {}", phrase::list(counts.keys(), 4)) }
    };
    let from = most_frequent(" from", Field::Agent);
    let about = most_frequent(", for", Field::Resource);
    text::printable(&format!("{}{from}{about}", phrase::count(requests.len(), "request")))
}
