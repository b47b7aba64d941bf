//! Faults that last until something mends them, and the record that shows it. Others last while they are seen.

use std::collections::BTreeMap;

use super::{Detected, Finding};
use crate::{
    analysis::{
        Log,
        runs::{Ending, Run},
    },
    model::{Cause, Component, EntryId, Level, NodeId, Role},
    rules::{self, Lasts, Trait, kinds},
    time::{MINUTE, SECOND, Span, Time},
};

/// A process that keeps failing is started again within this.
const LONGEST_BACK_OFF: Time = 6 * MINUTE;

/// What depends on a mended fault may take this long to notice.
const CATCHING_UP: Time = MINUTE;
/// A killed process writes no more after this.
const DYING: Time = 10 * SECOND;

/// By the etcd that they are of, the records that can show a fault mended.
struct Mendings(BTreeMap<NodeId, Vec<EntryId>>);

impl Mendings {
    fn of(log: &Log, findings: &[Finding]) -> Self {
        let roles: foldhash::HashSet<_> = findings.iter().filter_map(awaited_role).collect();
        let mut by_etcd = BTreeMap::<_, Vec<_>>::new();
        if !roles.is_empty() {
            for (id, _) in log.entries.iter().filter(|(_, entry)| roles.contains(&log.entries.role(entry))) {
                by_etcd.entry(log.topology.first_peer(log.node(id))).or_default().push(id);
            }
        }
        Self(by_etcd)
    }

    fn after(&self, log: &Log, last: EntryId, role: Role) -> impl Iterator<Item = EntryId> {
        let all = self.0.get(&log.topology.first_peer(log.node(last))).map_or(&[][..], Vec::as_slice);
        all[all.partition_point(|&id| id < last)..].iter().copied().filter(move |&id| log.fact(id).role == role)
    }
}

fn awaited_role(finding: &Finding) -> Option<Role> {
    match finding.kind.lasts {
        Lasts::UntilRecord(role) => Some(role),
        _ => finding.has(Trait::LostPeer).then_some(Role::PeerBack),
    }
}

#[inline(never)]
pub(super) fn find(log: &Log, findings: &mut [Finding]) {
    let mendings = Mendings::of(log, findings);
    for finding in findings {
        let last = finding.last();
        if let Lasts::UntilRecord(role) = finding.kind.lasts {
            finding.recovered = mendings.after(log, last, role).next();
            lasts_until(log, finding, Time::MAX);
        } else if finding.kind.lasts == Lasts::UntilStart {
            finding.recovered = later_start(log, finding);
            lasts_until(log, finding, finding.span.end + LONGEST_BACK_OFF);
        } else if finding.has(Trait::LostPeer) {
            finding.recovered = mendings.after(log, last, Role::PeerBack).find(|&id| log.node(id) == log.node(last));
            finding.ongoing &= finding.recovered.is_none();
        }
    }
}

/// The fault is there, however silently, until its recovery or else until `latest`.
fn lasts_until(log: &Log, finding: &mut Finding, latest: Time) {
    let end = finding.recovered.map_or(latest, |recovered| log.time(recovered));
    if finding.recovered.is_some() {
        finding.ongoing = false;
        finding.length += (end - finding.span.end).max(0);
    } else if log.component(finding.first()) != Component::Apiserver {
        finding.ongoing = !is_heard_again(log, finding);
    }
    match &finding.detected {
        Detected::UncleanStop => {}
        Detected::Vanished(lasts) => finding.active = vec![Span { start: log.time(lasts[0]), end }],
        _ => finding.active = vec![Span { start: finding.span.start, end }],
    }
    if finding.recovered.is_some() && finding.cause(log) == Some(Cause::NotInitialised) {
        (finding.kind, finding.level) = (&kinds::KUBELET_NOT_SET_UP, Level::Routine);
    }
}

/// Whether the process that another reported gone has a log that goes on, with its start left out.
fn is_heard_again(log: &Log, finding: &Finding) -> bool {
    let process = finding.process(log);
    let last_run = log.runs.on_node(finding.nodes[0], process).last().map(|&run| log.runs.get(run));
    let goes_on =
        |run: &Run| run.is_excerpt() && run.ending == Ending::LogEnds && log.time(run.last) > finding.span.end + DYING;
    process != log.component(finding.first()) && last_run.is_some_and(goes_on)
}

/// A symptom is over once its cause is mended, unless it was seen well after that. A process must still start again.
pub(super) fn pass_on(log: &Log, findings: &mut [Finding]) {
    for at in 0..findings.len() {
        let effect = &findings[at];
        let mut causes = std::iter::successors(effect.caused_by, |id| findings[id.index()].caused_by);
        let Some(mended) = causes.find_map(|id| findings[id.index()].recovered).map(|id| log.time(id)) else {
            continue;
        };
        // A server that has its storage back says nothing, so the silence is measured in all logs of its node.
        let silence = log.runs.end_of_node(log.node(effect.last())) - effect.span.end;
        let has_stopped = effect.span.end <= mended || effect.span.end <= mended + CATCHING_UP && silence > DYING;
        if has_stopped && effect.kind.lasts == Lasts::WhileSeen {
            findings[at].ongoing = false;
        }
    }
    // The members found each other again, or there would be no leader.
    for at in 0..findings.len() {
        let quorum = &findings[at];
        let Some((cause, elected)) = quorum.caused_by.zip(quorum.recovered) else { continue };
        let is_its_end = quorum.has(Trait::LostQuorum) && findings[cause.index()].last() < elected;
        let peer = &mut findings[cause.index()];
        if is_its_end && peer.has(Trait::LostPeer) && peer.recovered.is_none() {
            (peer.recovered, peer.ongoing) = (Some(elected), false);
        }
    }
}

fn later_start(log: &Log, finding: &Finding) -> Option<EntryId> {
    let process = finding.process(log);
    let success = |run: &Run| match process {
        // A kubelet that gets as far as its version has read its configuration.
        Component::Kubelet => run.start.filter(|_| run.ending != Ending::Failed),
        Component::ControllerManager | Component::Scheduler => as_standby(log, run).or(run.ready),
        _ => run.started(),
    };
    let of_own_server = |last: EntryId| {
        let later = std::iter::successors(log.runs.after(log.run_at(last)), |run| log.runs.after(run));
        later.take(1000).find_map(success)
    };
    let last = finding.last();
    match &finding.detected {
        Detected::Vanished(lasts) => {
            lasts.iter().map(|&last| of_own_server(last)).collect::<Option<Vec<_>>>()?.into_iter().max()
        }
        _ if process == log.component(last) => of_own_server(last),
        _ => {
            let runs = log.runs.on_node(log.node(last), process);
            let later = runs[runs.partition_point(|&run| log.runs.get(run).first <= last)..].iter();
            let is_comparable = |run: &&Run| {
                log.own_time(last).is_some() && log.stream_of(run.first).clock == log.stream_of(last).clock
            };
            later.map(|&run| log.runs.get(run)).filter(is_comparable).find_map(success)
        }
    }
}

/// The start of a process that then waited for its lease with no complaint. Another replica held it meanwhile.
fn as_standby(log: &Log, run: &Run) -> Option<EntryId> {
    let start = run.start.filter(|_| run.ready.is_some() || run.ending != Ending::Failed)?;
    let until = run.ready.map_or(log.runs.end_of_node(log.node(start)), |ready| log.time(ready));
    let is_own = |&id: &EntryId| log.stream_of(id).server == log.stream_of(start).server;
    let last_word = EntryId::each(start..run.ready.unwrap_or(run.last + 1)).rfind(is_own)?;
    let complains = rules::kind_in(log.component(last_word), log.fact(last_word)).is_some();
    let is_long_quiet = until - log.time(last_word) > LONGEST_BACK_OFF;
    (until - log.time(start) > MINUTE && (!complains || is_long_quiet)).then_some(start)
}
