//! Clients that flood the server, are throttled, are forbidden or call APIs that are due for removal.
//!
//! The control plane's own clients are loud and are forbidden at every first boot, so only their throttling counts.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::{Detected, Finding, episode};
use crate::{
    analysis::{Log, traffic::Request},
    model::{
        EntryId, Field, FindingId, WordId,
        traffic::{Barrier, Column, Nature},
    },
    rules::{Kind, Trait, kinds, traffic},
    time::{MINUTE, SECOND, Span, Time},
};

type Groups<K> = IndexMap<K, Vec<Request>, foldhash::fast::RandomState>;

/// So many requests within a time, with no longer pause between two of them.
#[derive(Clone, Copy)]
struct Pace {
    requests: usize,
    within: Time,
    pause: Time,
}

/// An informer lists once, and a test that polls does so once or twice a second.
const LIST_LOOP: Pace = Pace { requests: 100, within: 30 * SECOND, pause: 5 * SECOND };
/// It counts only if these took most of the server's time, and at least [`COSTLY_TIME`].
const COSTLY_LIST_LOOP: Pace = Pace { requests: 30, within: MINUTE, pause: 10 * SECOND };
const COSTLY_TIME: Time = 30 * SECOND;
/// client-go's default limit is 5 a second, and controller-runtime's 20.
const FLOOD: Pace = Pace { requests: 500, within: 20 * SECOND, pause: SECOND };
/// A flood is sudden if the log shows the time before it, at a fifth of the rate or less.
const CALM: Time = 10 * SECOND;
const MANY_REFUSALS: usize = 10;
/// An installer may start a controller before its binding. It has its permission within this time.
const INSTALLING: Time = MINUTE;

/// What a client's requests in a finding were.
pub(crate) struct ClientRequests {
    /// Its user, or else its agent. For a slow webhook, the webhook.
    pub subject: String,
    /// One request for each thing that it asked, the most frequent first.
    pub asked: Vec<Request>,
    pub share: Share,
    /// The longest that a slow webhook took.
    pub longest: Time,
}

/// Some requests' part of all that were answered in their time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Share {
    pub of_requests: f64,
    /// `None` where the records have no durations.
    pub of_time: Option<f64>,
    time: Time,
}

#[inline(never)]
pub(super) fn add(log: &Log, findings: &mut Vec<Finding>) {
    let table = &log.traffic;
    if !table.is_complete() {
        return;
    }
    let own_users: Vec<_> = table.rows().texts().map(traffic::is_control_plane_user).collect();
    let own_agents: Vec<_> = table.rows().texts().map(traffic::is_control_plane_agent).collect();
    let has_levels = table.all.iter().any(|request| table.word(request, Column::Level) != WordId::NONE);
    let mut clients = Groups::default();
    let mut throttled = Groups::default();
    for request in table.all.iter() {
        let client = table.client(request);
        if table.barrier(request) == Some(Barrier::Fairness) && !is_sent_elsewhere(log, request, has_levels) {
            throttled.entry(client).or_default().push(*request);
        }
        let is_own = own_users[table.word(request, Column::User).index()]
            || own_agents[table.word(request, Column::Agent).index()];
        let is_known = client != WordId::NONE && log.own_time(request.entry).is_some();
        if is_known && !is_own && table.nature(request) != Nature::Path {
            clients.entry(client).or_default().push(*request);
        }
    }

    let mut storms = foldhash::HashMap::<WordId, Vec<FindingId>>::default();
    for (&client, requests) in &clients {
        let (kind, storm) = storm(log, requests);
        for finding in episodes(log, kind, storm) {
            storms.entry(client).or_default().push(FindingId::at(findings.len()));
            findings.push(finding);
        }
        findings.extend(episodes(log, &kinds::CLIENT_FORBIDDEN, forbidden(log, requests)));
        let due = requests.iter().filter(|it| !log.fact(it.entry).get(Field::RemovedIn).is_empty());
        for calls in grouped(due, |it| log.entries.get(it.entry).fact).into_values() {
            findings.extend(episodes(log, &kinds::DEPRECATED_API_CALLED, calls));
        }
    }
    // Whoever pastes a few lines has picked them.
    let many = MANY_REFUSALS.min(table.all.len() / MANY_REFUSALS);
    for (client, requests) in throttled {
        for mut finding in episodes(log, &kinds::REQUESTS_THROTTLED_FAIRNESS, requests).filter(|it| it.count >= many) {
            let mut its_storms = storms.get(&client).into_iter().flatten().copied();
            finding.caused_by = its_storms.find(|storm| findings[storm.index()].span.overlaps(finding.span));
            findings.push(finding);
        }
    }
    slow_webhooks(log, findings);
}

/// A server that is shutting down can answer 429 before it has looked for a user or a priority level.
fn is_sent_elsewhere(log: &Log, request: &Request, has_levels: bool) -> bool {
    let is_bare = [Column::User, Column::Level].iter().all(|&column| log.traffic.word(request, column) == WordId::NONE);
    is_bare && (has_levels || log.run_at(request.entry).shutdown.is_some_and(|shutdown| shutdown < request.entry))
}

/// The costliest kind of storm among one client's requests, and the requests of it.
fn storm(log: &Log, requests: &[Request]) -> (&'static Kind, Vec<Request>) {
    for (kind, nature) in
        [(&kinds::CLIENT_STORM_LISTS, Nature::WholeList), (&kinds::CLIENT_STORM_LISTS_BY_LABEL, Nature::ListByLabel)]
    {
        let loops = list_loops(log, requests, nature);
        if !loops.is_empty() {
            return (kind, loops);
        }
    }
    (&kinds::CLIENT_STORM, floods(log, requests))
}

fn list_loops(log: &Log, requests: &[Request], nature: Nature) -> Vec<Request> {
    let table = &log.traffic;
    let is_served = |it: &&Request| !matches!(table.status(it), Some(401 | 403 | 404));
    let lists = requests.iter().filter(|it| table.nature(it) == nature).filter(is_served);
    let mut looping = Vec::new();
    for lists in grouped(lists, |it| asked(log, it)).values() {
        let is_costly = |burst: &&[Request]| {
            let share = share(log, burst);
            share.time >= COSTLY_TIME && share.of_time > Some(0.5)
        };
        looping.extend(bursts(log, lists, LIST_LOOP).flatten());
        looping.extend(bursts(log, lists, COSTLY_LIST_LOOP).filter(is_costly).flatten());
    }
    looping
}

fn floods(log: &Log, requests: &[Request]) -> Vec<Request> {
    let table = &log.traffic;
    // Creating many objects is work, however fast it is done. Refusals are a finding of their own.
    let repeated: Vec<_> = requests.iter().filter(|it| !matches!(table.status(it), Some(201 | 403))).copied().collect();
    let is_storm = |burst: &&[Request]| {
        let (Span { start, end }, share) = (span(log, burst), share(log, burst));
        let calm = (start - table.span.start).min(5 * MINUTE);
        let until = |time| repeated.partition_point(|it| log.time(it.entry) < time);
        let before = until(start).saturating_sub(until(start - calm));
        let is_sudden = calm >= CALM && 5.0 * before as f64 / (calm as f64) < burst.len() as f64 / (end - start) as f64;
        is_sudden && end - start >= CALM && share.of_requests > 0.5 && share.of_time.is_none_or(|part| part > 0.5)
    };
    bursts(log, &repeated, FLOOD).filter(is_storm).flatten().copied().collect()
}

fn forbidden(log: &Log, requests: &[Request]) -> Vec<Request> {
    let table = &log.traffic;
    let is_refused = |it: &&Request| table.barrier(it) == Some(Barrier::Authorization);
    let mut refused = grouped(requests.iter().filter(is_refused), |it| asked(log, it));
    refused.retain(|_, all| all.len() >= MANY_REFUSALS && span(log, all).length() >= 5 * SECOND);
    if refused.is_empty() {
        return Vec::new();
    }
    for granted in requests.iter().filter(|it| matches!(table.status(it), Some(200..300))) {
        if let Some(all) = refused.get_mut(&asked(log, granted))
            && all.last().is_some_and(|last| last.entry < granted.entry)
            && span(log, all).length() < INSTALLING
        {
            all.clear();
        }
    }
    refused.into_values().flatten().collect()
}

fn slow_webhooks(log: &Log, findings: &mut Vec<Finding>) {
    for hook in &log.webhooks {
        let calls = &hook.audited.slow;
        for mut finding in episodes(log, &kinds::WEBHOOK_SLOW, calls.iter().map(|call| call.request).collect()) {
            let own = &calls[calls.partition_point(|call| call.request.entry < finding.first())..][..finding.count];
            if let Detected::ClientRequests(client_requests) = &mut finding.detected {
                client_requests.subject.clone_from(&hook.name);
                client_requests.longest = own.iter().map(|call| call.duration).max().unwrap_or(0);
            }
            findings.push(finding);
        }
    }
}

fn episodes(log: &Log, kind: &'static Kind, mut requests: Vec<Request>) -> impl Iterator<Item = Finding> {
    requests.sort_by_key(|request| request.entry);
    requests.dedup_by_key(|request| request.entry);
    let entries: Vec<EntryId> = requests.iter().map(|request| request.entry).collect();
    let mut findings = Vec::new();
    let mut rest = &requests[..];
    for finding in episode::all(log, kind, &entries) {
        let own;
        (own, rest) = rest.split_at(finding.entries.len());
        let mut alike: Vec<_> = grouped(own.iter(), |it| asked(log, it)).into_values().collect();
        alike.sort_by_key(|all| Reverse(all.len()));
        let client_requests = ClientRequests {
            subject: log.traffic.rows().text(log.traffic.client(&own[0])).into(),
            asked: alike.iter().map(|all| all[0]).collect(),
            share: if finding.has(Trait::Storm) { share(log, own) } else { Share::default() },
            longest: 0,
        };
        findings.push(Finding { detected: Detected::ClientRequests(client_requests), ..finding });
    }
    findings.into_iter()
}

/// What a permission would have to name.
fn asked(log: &Log, request: &Request) -> [WordId; 5] {
    [Column::ActingAs, Column::Verb, Column::Group, Column::Resource, Column::Namespace]
        .map(|column| log.traffic.word(request, column))
}

fn grouped<'a, K: std::hash::Hash + Eq>(
    requests: impl Iterator<Item = &'a Request>,
    key: impl Fn(&Request) -> K,
) -> Groups<K> {
    let mut groups = Groups::<K>::default();
    requests.for_each(|request| groups.entry(key(request)).or_default().push(*request));
    groups
}

/// The stretches that keep the pace.
fn bursts<'a>(log: &'a Log, requests: &'a [Request], pace: Pace) -> impl Iterator<Item = &'a [Request]> {
    let unbroken = requests.chunk_by(move |a, b| log.time(b.entry) - log.time(a.entry) <= pace.pause);
    unbroken.filter_map(move |run| {
        let keeps_pace = |window: &[Request]| span(log, window).length() <= pace.within;
        let first = run.windows(pace.requests).position(keeps_pace)?;
        Some(&run[first..run.windows(pace.requests).rposition(keeps_pace)? + pace.requests])
    })
}

fn span(log: &Log, requests: &[Request]) -> Span {
    Span { start: log.time(requests[0].entry), end: log.time(requests[requests.len() - 1].entry) }
}

fn share(log: &Log, own: &[Request]) -> Share {
    let table = &log.traffic;
    let position = |entry| table.all.partition_point(|request| request.entry < entry);
    let all = &table.all[position(own[0].entry)..=position(own[own.len() - 1].entry)];
    let took = |requests: &[Request]| requests.iter().filter_map(|request| table.duration(request)).sum::<Time>();
    let time = took(own);
    let whole = took(all);
    Share {
        of_requests: own.len() as f64 / all.len() as f64,
        of_time: (whole > 0).then(|| time as f64 / whole as f64),
        time,
    }
}
