//! A webhook's failures, set beside its product's CRDs and its Service's address.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::{Detected, Finding, episode};
use crate::{
    analysis::{
        Log,
        groups::{Group, Origin},
        runs::Boot,
        traffic::changes::{Edit, FailedCall},
        webhooks::Webhook,
    },
    model::{Cause, EntryId, Fact, FactId, Field, Level, Role},
    rules::{Trait, kinds},
    time::{MINUTE, SECOND, Span, Time},
};

/// Pods that are not ready this long after their installation are not merely starting.
const INSTALLING: Time = 3 * MINUTE;
/// The server's default.
const REQUEST_TIMEOUT: Time = MINUTE;
/// What a webhook says while its pod, its Service or its certificate is on the way.
const NOT_THERE_YET: [Cause; 4] =
    [Cause::ServiceNotFound, Cause::NoEndpoints, Cause::ConnectionRefused, Cause::Canceled];

/// What the log shows of the installation of a webhook that failed.
pub(crate) struct Installation {
    /// Its product, and where that product's CRDs appear.
    pub crds: Option<(String, EntryId)>,
    pub service: Option<String>,
    /// Where its Service gets an address.
    pub allocation: Option<EntryId>,
    pub timing: Timing,
    /// The requests in which it failed, where an audit log has them.
    pub affected: Vec<FailedCall>,
    /// The last write to its configuration before that.
    pub configured: Option<Edit>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Timing {
    /// The calls failed during its installation, and nothing shows whether it came up after them.
    Installing,
    /// The calls came before its pods were ready, and this entry shows that they became so.
    Race(EntryId),
    /// Its pod had only just become ready, and its Service did not lead there yet.
    JustReady,
    /// The last failure came this long after it.
    LongBefore(Time),
    Unknown,
}

impl Finding {
    /// The product, or else the Service, during whose installation it failed.
    pub fn while_installing(&self) -> Option<&str> {
        let Detected::FailedCalls(Installation { crds, service, timing, .. }) = &self.detected else { return None };
        let name = crds.as_ref().map(|(product, _)| product).or(service.as_ref());
        name.map(String::as_str).filter(|_| !matches!(timing, Timing::LongBefore(_) | Timing::Unknown))
    }

    /// Whether something shows that the webhook came up after its calls had failed.
    pub fn came_up(&self) -> bool {
        matches!(self.detected, Detected::FailedCalls(Installation { timing: Timing::Race(_) | Timing::JustReady, .. }))
    }

    /// Whether its calls got no answer from a pod.
    pub fn found_no_pod(&self, log: &Log) -> bool {
        matches!(self.cause(log), Some(Cause::ConnectionRefused | Cause::NetworkUnreachable | Cause::Timeout))
    }
}

#[inline(never)]
pub(super) fn add(log: &Log, findings: &mut Vec<Finding>) {
    let installed = log.groups.iter().filter(|group| group.origin == Origin::Installed);
    // A webhook is named under its group, or beside it under the product's domain.
    let mut by_domain: HashMap<&str, &Group> = installed.clone().map(|group| (group.name.as_str(), group)).collect();
    for group in installed {
        if let Some(domain) = group.domain_of_product() {
            by_domain.entry(domain).or_insert(group);
        }
    }
    let mut allocations = HashMap::<&str, Vec<EntryId>>::default();
    log.services.iter().for_each(|&id| allocations.entry(log.fact(id).get(Field::Service)).or_default().push(id));

    for hook in &log.webhooks {
        let mut domains =
            std::iter::successors(Some(hook.name.as_str()), |name| name.split_once('.').map(|(_, parent)| parent));
        let group = domains.find_map(|domain| by_domain.get(domain).copied());
        let allocations =
            hook.service.as_deref().and_then(|service| allocations.get(service)).map_or(&[][..], Vec::as_slice);
        for (kind, calls) in
            [(&kinds::WEBHOOK_FAILED_CLOSED, &hook.failed_closed), (&kinds::WEBHOOK_FAILED_OPEN, &hook.failed_open)]
        {
            findings
                .extend(episode::all(log, kind, calls).map(|finding| story(log, hook, finding, group, allocations)));
        }
        // A denial that a client printed, or that holds a fault, is a finding of its error's kind.
        let routine: Vec<_> = hook.denied.iter().copied().filter(|&id| !log.fact(id).is_error()).collect();
        findings.extend(episode::all(log, &kinds::WEBHOOK_DENIED, &routine));
    }
}

fn story(log: &Log, hook: &Webhook, mut finding: Finding, group: Option<&Group>, allocations: &[EntryId]) -> Finding {
    let Span { start: first, end: last } = finding.span;
    let affected = affected(log, hook, &finding);
    name_only(log, hook, &affected, &mut finding);
    // Clients that keep giving up are no fault of the webhook's, however long that lasts.
    if finding.turns.iter().all(|turn| turn.cause == Some(Cause::Canceled)) && finding.has(Trait::FailsOpen) {
        finding.level = Level::Notice;
    }

    weigh_timeouts(log, &mut finding);

    // What came before a first boot happened in another cluster.
    let run = log.run_at(finding.first());
    let is_in_cluster = |&id: &EntryId| run.boot != Boot::First || id >= run.first;
    let appearances = group.iter().flat_map(|group| [&group.first].into_iter().chain(&group.again)).copied();
    let appearance = appearances.take_while(|&id| log.time(id) <= last).last().filter(is_in_cluster);
    let allocation = allocations[..allocations.partition_point(|&id| log.time(id) <= last + INSTALLING)]
        .last()
        .copied()
        .filter(is_in_cluster);

    let installed =
        appearance.max(allocation).filter(|_| log.own_time(finding.first()).is_some()).map(|id| log.time(id));
    let is_starting =
        || finding.each_fact(log).all(|fact| fact.cause.is_some_and(|cause| NOT_THERE_YET.contains(&cause)));
    let timing = match installed {
        Some(installed) if last - installed.min(first) <= INSTALLING && is_starting() => {
            // Calls that succeed are not logged, but a denial is an answer too.
            let answer = hook.denied.iter().find(|&&id| id > finding.last() && log.own_time(id).is_some());
            answer.map_or(Timing::Installing, |&id| Timing::Race(id))
        }
        Some(installed) if last - installed > INSTALLING => Timing::LongBefore(last - installed),
        _ => Timing::Unknown,
    };
    let is_abandoned = finding.each_fact(log).all(|fact| fact.cause == Some(Cause::Canceled));
    if is_abandoned && finding.has(Trait::FailsOpen) && !matches!(timing, Timing::Installing | Timing::Race(_)) {
        finding.kind = &kinds::WEBHOOK_FAILED_OPEN_ABANDONED;
    }
    let crds = group.map(|group| group.product.clone()).zip(appearance);
    let edits = &hook.audited.edits;
    let configured = edits[..edits.partition_point(|edit| edit.request.entry < finding.first())].last().cloned();
    let installation = Installation { crds, service: hook.service.clone(), allocation, timing, affected, configured };
    Finding { detected: Detected::FailedCalls(installation), ..finding }
}

/// The audited requests that were under way during the finding.
fn affected(log: &Log, hook: &Webhook, finding: &Finding) -> Vec<FailedCall> {
    let role = if finding.has(Trait::FailsOpen) { Role::FailedOpen } else { Role::FailedClosed };
    let from = finding.span.start - SECOND;
    let to = finding.span.end + SECOND;
    let end = |call: &FailedCall| log.time(call.request.entry);
    let start = |call: &FailedCall| end(call) - log.traffic.duration(&call.request).unwrap_or(0);
    let calls = &hook.audited.failed;
    let later = calls[calls.partition_point(|call| end(call) < from)..].iter();
    let near = later.take_while(|call| end(call) <= to + REQUEST_TIMEOUT);
    near.filter(|call| start(call) <= to && log.entries.facts.get(call.fact).role == role).copied().collect()
}

/// An audit event can tell of several webhooks, and its fact is of only one of them.
fn name_only(log: &Log, hook: &Webhook, affected: &[FailedCall], finding: &mut Finding) {
    let is_own = |fact: &FactId| log.entries.facts.get(*fact).get(Field::Webhook) == hook.name;
    if finding.facts.iter().all(is_own) {
        return;
    }
    let own = finding.facts.iter().copied().filter(is_own);
    let facts: IndexSet<_> = own.chain(affected.iter().map(|call| call.fact)).collect();
    finding.facts = facts.into_iter().collect();
    finding.deciding = finding.deciding.filter(is_own);
}

/// A call that times out holds its request up, whatever the policy. The request may then run out of time itself.
fn weigh_timeouts(log: &Log, finding: &mut Finding) {
    finding.active.clear();
    if finding.each_fact(log).all(|fact| fact.cause != Some(Cause::Timeout)) {
        return;
    }
    let is_given_up = |fact: &Fact| fact.has(Trait::Timeouts);
    let can_block = log.entries.facts.iter().any(is_given_up);
    let timeouts = finding.entries.iter().filter(|&&id| can_block && log.fact(id).cause == Some(Cause::Timeout));
    let blocking = timeouts.filter(|&&id| episode::has_neighbour(log, id, is_given_up));
    let moments = blocking.filter_map(|&id| log.own_time(id));
    finding.active = moments.map(|time| Span { start: time - SECOND / 2, end: time + SECOND / 2 }).collect();
    if finding.has(Trait::FailsOpen) {
        finding.kind = if finding.active.is_empty() {
            &kinds::WEBHOOK_FAILED_OPEN_LATE
        } else {
            &kinds::WEBHOOK_FAILED_OPEN_BLOCKING
        };
        finding.level = finding.level.min(finding.kind.level);
    }
}
