//! What takes several of etcd's records: a time without a leader, an end with no cause, and the slowest sync.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Detected, Finding,
    coverage::LONGEST_SILENCE,
    episode, lifecycle,
    reach::{self, Nearness},
    stops::Stops,
};
use crate::{
    analysis::{
        Log,
        runs::{Ending, Run},
    },
    model::{Cause, Component, EntryId, Fact, NodeId, Role, RunId},
    rules::{Trait, join::Reach, kinds},
    time::{HOUR, MINUTE, SECOND, Span, Time},
};

/// An election takes a second or two.
const LONG_ELECTION: Time = 5 * SECOND;
/// Members that start together find each other within this.
const PEERS_STARTING: Time = 2 * MINUTE;

#[inline(never)]
pub(super) fn add(log: &Log, stops: &Stops, findings: &mut Vec<Finding>) {
    for finding in findings.iter_mut().filter(|finding| finding.has(Trait::LoggedAtItsEnd)) {
        measure(log, finding);
    }
    if !log.entries.has(Component::Etcd) {
        return;
    }
    elections(log, stops, findings);
    let runs = || log.runs.of_component(&log.entries, Component::Etcd).filter(|run| !log.stream_of(run.first).is_mixed);

    let mut signals: Vec<_> = runs().filter_map(|run| run.shutdown).filter(|&id| !stops.cover(log, id)).collect();
    signals.sort_unstable();
    let stopped: Vec<_> = episode::all(log, &kinds::ETCD_STOPPED, &signals).collect();

    let is_gone_with_node = |etcd: &Run| {
        lifecycle::around_gap(log, Component::Apiserver, etcd)
            .any(|apiserver| lifecycle::ended_together(log, apiserver, etcd))
    };
    let silent =
        runs().filter(|run| matches!(run.ending, Ending::NoShutdownSeen | Ending::LogEnds) && !is_gone_with_node(run));
    let unasked = silent.filter(|run| !stops.during(log, run.last, lifecycle::gap_after(log, run)));
    let missing = who_misses_a_member(log, findings);
    let mut by_cluster = BTreeMap::<NodeId, Vec<End>>::new();
    for run in unasked {
        let node = log.node(run.first);
        if let Some(sign) = first_sign_of_end(log, run, missing.get(&node).map_or(&[], Vec::as_slice)) {
            by_cluster.entry(log.topology.first_peer(node)).or_default().push(End { sign, last: run.last });
        }
    }
    let ended: Vec<_> = by_cluster.into_values().flat_map(|ends| ended(log, ends)).collect();
    findings.extend(ended);
    findings.extend(stopped);
}

/// A run of etcd that ended with no word.
struct End {
    /// The first record that shows it gone.
    sign: EntryId,
    last: EntryId,
}

/// The ends are of the members of one etcd.
fn ended(log: &Log, ends: Vec<End>) -> Vec<Finding> {
    let mut signs: Vec<_> = ends.iter().map(|end| end.sign).collect();
    signs.sort_unstable();
    let finding = |signs: &[EntryId]| {
        let lasts: Vec<_> =
            ends.iter().filter(|end| signs.binary_search(&end.sign).is_ok()).map(|end| end.last).collect();
        let members: BTreeSet<_> = lasts.iter().map(|&last| log.stream_of(last).server).collect();
        let is_of_several = members.len() > 1 && members.len() == signs.len();
        let finding = episode::one(
            log,
            if is_of_several { &kinds::ETCD_ENDED_SEVERAL_MEMBERS } else { &kinds::ETCD_ENDED },
            signs,
        );
        Finding { nodes: episode::nodes_of(log, &lasts), detected: Detected::Vanished(lasts), ..finding }
    };
    episode::split_in_time(log, &kinds::ETCD_ENDED, &signs).into_iter().map(finding).collect()
}

/// For each node, the findings in which somebody misses its member of etcd.
fn who_misses_a_member<'a>(log: &Log, findings: &'a [Finding]) -> BTreeMap<NodeId, Vec<&'a Finding>> {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for finding in findings {
        let is_refused = finding.has(Trait::StorageOutage)
            && finding.each_fact(log).any(|it| it.cause == Some(Cause::ConnectionRefused));
        if is_refused || finding.has(Trait::LostPeer) {
            let near = [Nearness::Same, Nearness::Called, Nearness::Unplaced];
            for node in near.into_iter().flat_map(|it| reach::nodes_of_causes(log, finding, Reach::Callee, it)) {
                by_node.entry(node).or_default().push(finding);
            }
        }
    }
    by_node
}

/// A slow operation is logged when it ends. The title gives the longest.
fn measure(log: &Log, finding: &mut Finding) {
    let took = |fact: &Fact| fact.took().map_or(SECOND, |took| took.min(HOUR));
    finding.deciding = finding.facts.iter().copied().max_by_key(|&fact| took(log.entries.facts.get(fact)));
    let span = |&id: &EntryId| Span { start: log.time(id) - took(log.fact(id)), end: log.time(id) };
    finding.active = finding.entries.iter().map(span).collect();
}

/// The first record of another that misses the member, or else the first of its next run.
fn first_sign_of_end(log: &Log, run: &Run, missing: &[&Finding]) -> Option<EntryId> {
    let next = log.runs.after(run).map(|next| next.first).filter(|_| run.ending == Ending::NoShutdownSeen);
    let misses_it =
        |finding: &&Finding| (next.is_some() || !finding.has(Trait::LostPeer)) && finding.first() > run.last;
    let is_soon = |&id: &EntryId| next.is_some() || log.time(id) - log.time(run.last) < LONGEST_SILENCE;
    missing.iter().copied().filter(misses_it).map(Finding::first).filter(is_soon).chain(next).min()
}

/// The records of one member from the loss of its leader to the next election.
#[derive(Default)]
struct Spell {
    entries: Vec<EntryId>,
    lacks_quorum: bool,
}

fn elections(log: &Log, stops: &Stops, findings: &mut Vec<Finding>) {
    let mut open = BTreeMap::<RunId, Spell>::new();
    let mut spells = Vec::new();
    for (id, entry) in log.entries.iter().filter(|(_, entry)| log.entries.component(entry) == Component::Etcd) {
        match log.entries.role(entry) {
            role @ (Role::Leaderless | Role::NoQuorum) if !stops.cover(log, id) => {
                let spell = open.entry(log.runs.id_at(&log.entries, id)).or_default();
                spell.entries.push(id);
                spell.lacks_quorum |= role == Role::NoQuorum;
            }
            Role::Elected => {
                spells.extend(open.remove(&log.runs.id_at(&log.entries, id)).map(|spell| (spell, Some(id))))
            }
            _ => {}
        }
    }
    spells.extend(open.into_values().map(|spell| (spell, None)));

    let mut lost = Vec::new();
    let mut changed = Vec::new();
    for (spell, elected) in spells {
        let first = spell.entries[0];
        let last = spell.entries[spell.entries.len() - 1];
        let run = log.run_at(first);
        let length = log.time(elected.unwrap_or(last)) - log.time(first);
        // The tail of a log may begin within a start, which then shows by its end.
        let is_start = run.ready.map_or(run.start.is_some(), |ready| first < ready);
        if run.shutdown.is_some_and(|shutdown| first > shutdown)
            || is_start && elected.is_some() && length < PEERS_STARTING
        {
            continue;
        }
        if length >= LONG_ELECTION || spell.lacks_quorum && elected.is_none() {
            lost.extend(spell.entries);
        } else if elected.is_some() {
            changed.extend(spell.entries);
        }
    }
    for (kind, mut entries) in [(&kinds::ETCD_QUORUM_LOST, lost), (&kinds::ETCD_LEADER_CHANGED, changed)] {
        entries.sort_unstable();
        findings.extend(episode::all(log, kind, &entries));
    }
}
