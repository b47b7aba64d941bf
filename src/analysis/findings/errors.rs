//! What the errors' findings need beyond their own entries, and a finding for errors that nothing explains.

use indexmap::IndexMap;

use super::{Finding, episode};
use crate::{
    analysis::{
        Log,
        doubt::{self, Suspect},
        runs::Ending,
    },
    model::{Cause, Component, Depth, EntryId, Fact, FactId, Field, FindingId, Level, Severity},
    rules::{self, Trait, kinds},
};

/// A line bears on an error within so many entries after it.
const CONTEXT_ENTRIES: usize = 500;

/// Findings keep their positions, since others name their causes by those. Some are added at the end.
pub(super) fn complete(log: &Log, findings: &mut Vec<Finding>, last_resorts: Vec<Finding>) {
    let worst = |findings: &[Finding]| findings.iter().map(|finding| finding.level).min().unwrap_or(Level::Routine);
    let (vague, of_minikube): (Vec<_>, _) = last_resorts.into_iter().partition(|it| it.kind.has(Trait::Vague));
    if worst(findings) != Level::Problem {
        findings.extend(of_minikube);
    }
    let is_an_error = |finding: &Finding| log.fact(finding.last()).is_error() && !finding.has(Trait::OnlyAWarning);
    let is_explained =
        findings.iter().any(|it| it.level == Level::Problem || it.level == Level::Notice && is_an_error(it));
    if !is_explained {
        let best = worst(&vague);
        findings.extend(vague.into_iter().filter(|finding| finding.level == best));
    }
    if worst(findings) != Level::Problem {
        findings.extend(unexplained(log));
    }
    join(log, findings);
    for finding in findings {
        if log.component(finding.first()) == Component::Console {
            // A command's error is what its user faces now.
            finding.ongoing = true;
            add_context(log, finding);
        }
        finding.error = error_of_exit(log, finding).map(Box::new);
    }
}

/// Most errors have no time to join them by. One that only follows from another says so in `implied_by`.
fn join(log: &Log, findings: &mut [Finding]) {
    for at in 0..findings.len() {
        let effect = &findings[at];
        if effect.caused_by.is_none() && log.fact(effect.last()).is_error() {
            let is_cause = |cause: &Finding| effect.kind.implied_by.contains(&cause.kind) && cause.recovered.is_none();
            // A kubeadm that failed has written no kubeconfig for the commands after it.
            let is_failed_setup = |cause: &Finding| {
                let is_earlier = log.entries.get(cause.last()).stream == log.entries.get(effect.first()).stream
                    && cause.last() < effect.first();
                let is_kubeadms = cause.each_fact(log).any(|fact| fact.get(Field::Tool) == "kubeadm");
                effect.kind == &kinds::KUBECONFIG_MISSING && cause.level == Level::Problem && is_earlier && is_kubeadms
            };
            findings[at].caused_by =
                findings.iter().position(|it| is_cause(it) || is_failed_setup(it)).map(FindingId::at);
        }
    }
}

/// Whether the finding is told only where nothing better is.
pub(super) fn is_last_resort(log: &Log, finding: &Finding) -> bool {
    let first = finding.first();
    finding.kind.has(Trait::Vague)
        || log.component(first) == Component::Minikube && log.fact(first).is_error() && finding.level != Level::Routine
}

/// The CRD that the same run created, or the API that its command asked for.
fn add_context(log: &Log, finding: &mut Finding) {
    let first = finding.first();
    let group = log.fact(first).get(Field::Api).split('/').next().unwrap_or_default();
    let earlier = EntryId::each(EntryId(0)..first).rev().take(CONTEXT_ENTRIES);
    let mut earlier = earlier.filter(|&id| log.entries.get(id).stream == log.entries.get(first).stream).enumerate();
    let context = earlier.find(|&(distance, id)| {
        let fact = log.fact(id);
        let is_related = match fact.get(Field::Crd).split_once('.') {
            Some((_, its_group)) => its_group == group || finding.kind == &kinds::CRD_NAMES_CONFLICT,
            None => distance == 0 && !fact.get(Field::Api).is_empty() && finding.kind == &kinds::SERVER_UNAVAILABLE,
        };
        fact.depth() == Depth::Context && is_related
    });
    if let Some((_, id)) = context {
        finding.entries.insert(0, id);
        finding.facts.push(log.entries.get(id).fact);
    }
}

/// A process's own table lacks most errors of others. The reader of errors may know the one that it exited with.
fn error_of_exit(log: &Log, finding: &Finding) -> Option<Finding> {
    let last = log.entries.get(finding.last());
    let exit = log.entries.fact(last);
    let is_unknown = exit.role.ends_process() && matches!(exit.cause, None | Some(Cause::Other));
    let asks_for_a_reason = finding.kind.title.iter().any(|title| title.reason.is_some());
    let error = *log.entries.errors.get(last.record).filter(|_| is_unknown && asks_for_a_reason)?;
    let fact = log.entries.facts.get(error);
    let kind = fact.kind().filter(|_| fact.depth() < Depth::Vague)?;
    let deciding = fact.cause.map(|_| error);
    Some(Finding { facts: vec![error], deciding, turns: Vec::new(), ..episode::one(log, kind, &finding.entries) })
}

/// One finding for each component.
fn unexplained(log: &Log) -> Vec<Finding> {
    let is_unknown = |id: EntryId| {
        let entry = log.entries.get(id);
        // A message that only carries an error explains nothing, unless it makes a finding.
        let only_carries = |fact: &Fact| {
            fact.has(Trait::CallToApiserver)
                && fact.cause != Some(Cause::Canceled)
                && rules::kind_in(log.component(id), fact).is_none()
        };
        entry.severity >= Severity::Error
            && entry.fact != FactId::NOTHING
            && (log.fact(id).rule.is_none() || only_carries(log.fact(id)))
    };
    let suspects = log.entries.ids().filter(|&id| is_unknown(id)).map(|id| {
        let entry = log.entries.get(id);
        // The others go on about ordinary pods for as long as those are broken.
        let may_last = matches!(log.component(id), Component::Apiserver | Component::Etcd);
        Suspect { id, what: entry.fact, may_last }
    });
    let mut ids = doubt::unresolved(&log.entries, suspects.collect());
    let cut_off = log.runs.others.iter().filter(|run| run.ending == Ending::NoShutdownSeen);
    ids.extend(cut_off.map(|run| run.last).filter(|&id| is_unknown(id)));
    ids.sort_unstable();
    ids.dedup();

    let mut by_writer = IndexMap::<_, Vec<_>>::new();
    ids.into_iter().for_each(|id| by_writer.entry(log.component(id)).or_default().push(id));
    by_writer.values().map(|ids| episode::one(log, &kinds::UNEXPLAINED_ERROR, ids)).collect()
}
