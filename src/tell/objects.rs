//! Words for what the cluster's objects show: the path of a call, and the lines that a finding cites.

use super::{
    finding::{KeyRecord, Told},
    template::{Names, quotation},
};
use crate::{
    Log,
    analysis::{
        cluster::path::{CallPath, PathStep, Stage, StepRemark, StepState},
        findings::{Detected, Finding, ObjectFault, Owner},
    },
    model::{
        Cause, EntryId, Field, Placeholder,
        objects::{CaBundle, Container, Detail, Statement},
    },
    phrase,
    rules::Trait,
    text,
};

const QUOTED_BYTES: usize = 240;
const MOST_CITED: usize = 3;

impl Stage {
    pub(crate) fn title(self) -> &'static str {
        ["Configuration", "Service", "Endpoints", "Pod", "Certificate"][self as usize]
    }
}

impl StepState {
    pub(crate) fn in_words(self) -> &'static str {
        ["good", "broken", "unknown"][self as usize]
    }
}

impl PathStep {
    /// A few words on what is known of it.
    pub(crate) fn in_words(&self) -> String {
        let fixed = match &self.remark {
            StepRemark::Quoted(words) => return text::printable(&text::shorten(words, 130)),
            StepRemark::SelectsPods(0) => "selects no pod",
            StepRemark::SelectsPods(pods) => return format!("selects {}", phrase::count(*pods, "pod")),
            StepRemark::LacksPort(port) => return text::printable(&format!("has no port {port}")),
            StepRemark::SendsTo(port) => return text::printable(&format!("sends to port {port}")),
            StepRemark::Ready(count) => return format!("{} ready", phrase::number(*count)),
            StepRemark::NotOpen => "not in this input",
            StepRemark::NotReached => "not reached",
            StepRemark::FailsOpen => "fails open",
            StepRemark::FailsClosed => "fails closed",
            StepRemark::Registered => "registered",
            StepRemark::NoCaBundle => "has no caBundle",
            StepRemark::WrongCaBundle => "wrong caBundle",
            StepRemark::Missing => "does not exist",
            StepRemark::NoneReady => "none is ready",
            StepRemark::Answered => "one answered",
            StepRemark::NoPod => "there is none",
            StepRemark::NotTrusted => "not trusted",
            StepRemark::Expired => "outside its dates",
            StepRemark::WrongName => "for another name",
        };
        fixed.into()
    }
}

impl CallPath {
    /// `Configuration good (fails closed) → Service …`
    pub(crate) fn in_words(&self) -> String {
        let step = |it: &PathStep| format!("{} {} ({})", it.stage.title(), it.state.in_words(), it.in_words());
        self.steps.iter().map(step).collect::<Vec<_>>().join(" → ")
    }
}

pub(super) fn add_names(finding: &Finding, names: &mut Names) {
    if let Detected::InObjects(fault) = &finding.detected {
        let owner = match fault.owner {
            Owner::Webhook => "the webhook",
            Owner::ConversionWebhook => "the conversion webhook",
            Owner::AggregatedApi => "the aggregated API",
            Owner::Component(component) => component.in_words(),
            Owner::Cluster => "the cluster",
        };
        names.set(Placeholder::Peer, owner);
    }
    if let Some((namespace, name)) = finding.path.as_ref().and_then(|path| path.service.split_once('/')) {
        names.set(Placeholder::Namespace, namespace).set(Placeholder::BareService, name);
    }
}

pub(super) fn fault(log: &Log, finding: &Finding, fault: &ObjectFault, told: &mut Told) {
    // An object's name and labels prove only what is wrong with a selector.
    let adds_something = |entry: EntryId| {
        let statement = log.entries.statements.get(log.entries.get(entry).record);
        let is_metadata = statement.is_some_and(|it| matches!(it.detail, Detail::Metadata(_)));
        entry != fault.deciding && (!is_metadata || !fault.names.get(Field::Key).is_empty())
    };
    let others = finding.entries.iter().copied().filter(|&entry| adds_something(entry)).take(MOST_CITED - 1);
    told.steps = [fault.deciding].into_iter().chain(others).filter_map(|entry| cite(log, entry)).collect();
    told.status = "The objects show it at the time when they were saved.".into();
    if fault.is_presumed {
        told.why +=
            " Only its name suggests that this pod is the Service's: no selector or label that is open shows it.";
    }
    if finding.has(Trait::LocksOut) {
        told.way_out = super::webhook::way_out(fault.names.get(Field::Webhook));
    }
}

/// What the path adds to the words for failed calls. Where the objects answer the check, they are cited in its place.
pub(super) fn amend(log: &Log, finding: &Finding, path: &CallPath, told: &mut Told) {
    if path.may_deadlock && finding.has(Trait::FailsClosed) {
        told.impact += " Its rules cover its own pods too, so once they are gone it cannot come back by itself.";
    }
    if finding.caused_by.is_some()
        || matches!(finding.detected, Detected::InObjects(_)) && !finding.has(Trait::ApiCallFailed)
    {
        return;
    }
    let open = |stage| path.step(stage).and_then(|step| step.entry);
    // Another fault than a missing pod is mended as its own step says.
    let answer = match (path.step(Stage::Certificate), finding.cause(log)) {
        (Some(_), _) => Some(open(Stage::Configuration)),
        (None, Some(Cause::HttpError | Cause::BadResponse)) if !finding.has(Trait::ApiCallFailed) => {
            Some(path.last_words)
        }
        (None, Some(Cause::PlainHttp)) => Some(open(Stage::Service)),
        _ => None,
    };
    if let Some(answer) = answer {
        if let Some(cited) = answer.and_then(|entry| cite(log, entry)) {
            told.steps.push(cited);
            told.command.clear();
        }
        return;
    }
    let Some(pod) = open(Stage::Pod) else {
        if open(Stage::Service).is_some() && open(Stage::Endpoints).is_some() {
            told.next_step =
                "No pod of its Service is among the objects that are open. If the namespace's pods are there, \
                              its workload is not installed in it."
                    .into();
        }
        return;
    };
    told.steps.extend(cite(log, pod));
    if let Some(next_step) = asks_for_more(log, path, pod) {
        told.next_step = next_step.into();
        return;
    }
    let since = path.ready.and_then(|ready| ready.since);
    let last_call = log.own_time(finding.last());
    let next_step = match (path.ready, since.zip(last_call)) {
        _ if finding.came_up() => {
            "Wait for the webhook's Deployment before its first use, with `kubectl rollout status` or Helm's `--wait`, and retry once: a call can still fail for a moment after that."
        }
        (None, _) => {
            "Its pod was not ready when the objects were saved, and they show no fault that had begun by the time of these calls. If it is still not ready in a minute, save the objects again."
        }
        (Some(_), Some((since, last_call))) if since < last_call => {
            if !finding.found_no_pod(log) {
                return;
            }
            told.why +=
                " Its pod was ready at the time, so the fault lies between the two, or in how fast the pod answers.";
            "Check that the control plane may reach the pod's port: firewalls, network policies, kube-proxy and the pod network."
        }
        (Some(_), _) => {
            "Its pod was ready when the objects were saved. They cannot show how it was at the time of the call, so try again. If it still fails, check that the control plane may reach the pod's port."
        }
    };
    told.next_step = next_step.into();
    told.command.clear();
}

/// The next step where the objects show a broken step, and not why. The command for the whole objects then stays.
fn asks_for_more(log: &Log, path: &CallPath, pod: EntryId) -> Option<&'static str> {
    let statement = log.entries.statements.get(log.entries.get(pod).record)?;
    let is_row = matches!(&statement.detail, Detail::Metadata(it) if it.is_row);
    let lacks_endpoints = path.step(Stage::Endpoints).is_some_and(|step| step.state == StepState::Broken);
    match path.ready {
        None if is_row => Some("Its pod is not ready, and a table does not show why. Get the whole objects."),
        Some(_) if is_row && lacks_endpoints => Some(
            "A pod is ready, but the Service has no endpoint. Compare the Service's selector and targetPort with the pod's labels and ports.",
        ),
        _ => None,
    }
}

pub(super) fn cite(log: &Log, entry: EntryId) -> Option<KeyRecord> {
    let statement = log.entries.statements.get(log.entries.get(entry).record)?;
    let Statement { object, detail } = statement;
    let said = quotation(&text::shorten(&said(detail), QUOTED_BYTES));
    let text = format!("{} {}", object.kind.name(), object.full());
    Some(KeyRecord::new(entry, text::printable(&if said.is_empty() { text } else { format!("{text}: {said}") })))
}

fn said(detail: &Detail) -> String {
    let joined = |parts: &[&str]| parts.iter().copied().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ");
    let labelled = |label: &str, values: &[String]| {
        if values.is_empty() { String::new() } else { format!("{label} {}", values.join(", ")) }
    };
    match detail {
        Detail::Metadata(it) => joined(&[&it.phase, &labelled("labelled", &it.labels)]),
        Detail::Selector(it) => labelled("selects", &it.labels),
        Detail::Port(it) if it.target.is_empty() => format!("has port {}", it.port),
        Detail::Port(it) => format!("sends port {} to {}", it.port, it.target),
        Detail::Endpoint(it) => format!("{} {}", it.pod, if it.is_ready { "is ready" } else { "is not ready" }),
        Detail::Template(it) => {
            it.replicas.map(|it| format!("wants {}", phrase::count(it as usize, "pod"))).unwrap_or_default()
        }
        Detail::Placement(it) => joined(&[
            &labelled("selects nodes by", &it.selector),
            &labelled("requests", &it.requests),
            &labelled("tolerates", &it.tolerates),
        ]),
        Detail::Container(it) => of_container(it),
        Detail::Condition(it) if !it.message.is_empty() => first_sentence(&it.message).into(),
        Detail::Condition(it) if it.since.is_empty() => format!("{} is {}", it.condition, it.status),
        Detail::Condition(it) => format!("{} is {} since {}", it.condition, it.status, it.since),
        Detail::Taints(it) => labelled("has the taint", &it.taints),
        Detail::Backend(it) => {
            let bundle = if it.ca == Some(CaBundle::Empty) { "with no caBundle" } else { "" };
            joined(&[format!("{} calls {}", it.webhook, it.service).trim(), bundle])
        }
        Detail::Versions(it) => joined(&[&labelled("serves", &it.served), &labelled("has stored", &it.stored)]),
        Detail::Event(it) => format!("{}: {}", it.reason, first_sentence(&it.message)),
        Detail::LastWords(it) => format!("its log says: {}", it.text),
        Detail::Progress(it) => joined(&[&it.status, &it.at]),
    }
}

/// The scheduler goes on about preemption.
fn first_sentence(message: &str) -> &str {
    message.split(". ").next().unwrap_or_default()
}

fn of_container(container: &Container) -> String {
    let name = format!("container {}", container.container);
    let state = match (container.is_ready, container.waiting.as_str()) {
        (true, _) => "is ready".into(),
        (false, "") => "is not ready".into(),
        (false, reason) => format!("is in {reason}"),
    };
    let mut parts = vec![format!("{} {state}", name.trim_end())];
    parts.extend((!container.ended.is_empty()).then(|| format!("last ended with {}", container.ended)));
    parts.extend(container.exit_code.map(|code| format!("exit code {code}")));
    parts.extend(container.restarts.map(|count| phrase::count(count as usize, "restart")));
    parts.extend(
        (container.is_ready && !container.ports.is_empty()).then(|| format!("ports {}", container.ports.join(" "))),
    );
    parts.join(", ")
}
