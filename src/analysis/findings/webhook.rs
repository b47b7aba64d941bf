//! A webhook's failures, told beside its product's CRDs and its Service's address.

use foldhash::HashMap;

use super::{Episode, Finding, Log, Step, WayOut};
use crate::{
    analysis::{
        groups::{Group, Origin},
        runs::Boot,
        webhooks::Webhook,
    },
    record::EntryId,
    rules::{Level, template::Names, webhook},
    sort::SortByNumber,
    time::{MINUTE, Time},
    words,
};

/// Pods that are not ready this long after their installation are not merely starting.
const INSTALLING: Time = 3 * MINUTE;
/// What a webhook says while its pod, its Service or its certificate is on the way.
const NOT_THERE_YET: [&str; 4] = ["service_not_found", "no_endpoints", "connection_refused", "canceled"];

pub(super) fn add(log: &Log, findings: &mut Vec<Finding>) {
    let installed = log.groups.iter().filter(|group| group.origin == Origin::Installed);
    // A webhook is named under its group, or beside it under the product's domain.
    let mut by_domain: HashMap<&str, &Group> = installed.clone().map(|group| (group.name.as_str(), group)).collect();
    for group in installed.filter(|group| group.product != group.name) {
        if let Some((_, parent)) =
            group.name.split_once('.').filter(|(_, parent)| parent.contains('.') && !parent.ends_with("k8s.io"))
        {
            by_domain.entry(parent).or_insert(group);
        }
    }
    let mut allocations = HashMap::<&str, Vec<EntryId>>::default();
    log.services
        .iter()
        .for_each(|&id| allocations.entry(log.entries.captured(log.entries.get(id)).subject).or_default().push(id));

    for hook in &log.webhooks {
        let mut domains =
            std::iter::successors(Some(hook.name.as_str()), |name| name.split_once('.').map(|(_, parent)| parent));
        let group = domains.find_map(|domain| by_domain.get(domain).copied());
        let allocations =
            hook.service.as_deref().and_then(|service| allocations.get(service)).map_or(&[][..], Vec::as_slice);
        for (advice, calls) in
            [(&webhook::FAILED_CLOSED, &hook.failed_closed), (&webhook::FAILED_OPEN, &hook.failed_open)]
        {
            findings.extend(
                Episode::split(log, advice, calls).iter().map(|episode| story(log, hook, episode, group, allocations)),
            );
        }
        findings.extend(Episode::split(log, &webhook::DENIED, &hook.denied).iter().map(Episode::finding));
    }
}

fn story(log: &Log, hook: &Webhook, episode: &Episode, group: Option<&Group>, allocations: &[EntryId]) -> Finding {
    let mut finding = episode.finding();
    let (first, last) = finding.span;
    let cause = |at: usize| episode.turns[at].1.map_or("", |cause| cause.label);
    for (at, step) in finding.steps.iter_mut().enumerate().take(episode.turns.len()) {
        step.text = format!("A call fails: {}", cause(at));
    }
    // Clients that keep giving up are no fault of the webhook's, however long that lasts.
    if episode.turns.iter().all(|turn| turn.1.is_some_and(|cause| cause.name == "canceled"))
        && finding.id == webhook::FAILED_OPEN.id
    {
        finding.level = Level::Notice;
    }

    // What came before a first boot happened in another cluster.
    let run = log.runs.containing(&log.entries, finding.first());
    let is_in_cluster = |&id: &EntryId| run.boot != Boot::First || id >= run.first;
    let appearances = group.iter().flat_map(|group| [&group.first].into_iter().chain(&group.again)).copied();
    let appearance = appearances.take_while(|&id| log.time(id) <= last).last().filter(is_in_cluster);
    let group = group.filter(|_| appearance.is_some());
    let allocation = allocations[..allocations.partition_point(|&id| log.time(id) <= last + INSTALLING)]
        .last()
        .copied()
        .filter(is_in_cluster);
    finding.steps.extend(
        group
            .zip(appearance)
            .map(|(group, entry)| Step { entry, text: format!("The CRDs of {} appear", group.product) }),
    );
    finding.steps.extend(allocation.map(|entry| {
        let service = log.entries.captured(log.entries.get(entry));
        Step {
            entry,
            text: words::printable(&format!(
                "Its Service {} gets {}",
                service.subject,
                if service.detail.is_empty() { "its IP" } else { service.detail }
            )),
        }
    }));
    finding.steps.sort_by_number(|step| step.entry);

    let installed =
        appearance.max(allocation).filter(|_| log.own_time(finding.first()).is_some()).map(|id| log.time(id));
    let is_starting = |&id: &EntryId| NOT_THERE_YET.contains(&log.entries.captured(log.entries.get(id)).cause);
    match installed {
        Some(installed) if last - installed.min(first) <= INSTALLING && episode.entries.iter().all(is_starting) => {
            let name = group.map_or(hook.service.as_deref().unwrap_or_default(), |group| &group.product);
            let outcome = if finding.id == webhook::FAILED_OPEN.id { "open" } else { "closed" };
            let name = words::printable(name);
            finding.title = format!(
                "Webhook {} failed {outcome} while {} was installing",
                words::printable(&hook.name),
                if group.is_some() { &name } else { "it" }
            );
            finding.cause =
                "An install race: the webhook was registered before its Service and its pod were ready.".into();
            finding.raced_with = Some(name);
        }
        Some(installed) if last - installed > INSTALLING => {
            finding.cause += &format!(
                " It was installed {} before the last failure, so this is no install race.",
                words::duration(last - installed)
            );
        }
        _ => {}
    }
    if finding.id == webhook::FAILED_CLOSED.id {
        finding.way_out = way_out(&hook.name);
    }
    finding
}

/// The log names neither the configuration nor its kind, so the command looks them up.
fn way_out(name: &str) -> Option<WayOut> {
    // The name goes into a JSONPath and a patch, and the API allows no other characters in it.
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte)) {
        return None;
    }
    let patch = |policy: &str| {
        let mut names = Names::default();
        names
            .set("name", name)
            .set("patch", format!(r#"{{"webhooks":[{{"name":"{name}","failurePolicy":"{policy}"}}]}}"#));
        names.command(
            "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations -o 'custom-columns=KIND:.kind,NAME:.metadata.name,WEBHOOKS:.webhooks[*].name' \
             | tr , ' ' | while read -r kind name hooks; do case \" $hooks \" in *' '{name}' '*) kubectl patch \"$kind\" \"$name\" -p {patch};; esac; done",
        )
    };
    let text = "If this locks you out, let the webhook fail open. That turns off its checks and changes for as long as it is down: \
                whatever it would deny or add is let through as it is. Undo it once the pods run. Its operator may set it back.";
    Some(WayOut { text: text.into(), command: patch("Ignore"), undo: patch("Fail") })
        .filter(|way| !way.command.is_empty())
}
