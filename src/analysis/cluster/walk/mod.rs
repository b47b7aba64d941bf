//! One walk for admission webhooks, conversion webhooks and APIServices: configuration, Service, endpoints, pod.
//!
//! The call's own error shows some steps with no object at all. Objects show the end, so a fault in them is the call's
//! cause only if the error fits it, and if it had begun by then.

mod namesakes;
mod wiring;

use super::{
    Cited, Cluster, Fault, Object, each,
    path::{
        CallPath, Stage,
        StepRemark::*,
        StepState::{Broken, Good, Unknown},
    },
    pod,
};
use crate::{
    analysis::Log,
    model::{
        Cause, EntryId, Field,
        objects::{Backend, ObjectKind, Selector},
    },
    rules::{
        self,
        errors::{self, Carrier},
        kinds,
    },
    time::{MINUTE, Span, Time},
};

/// A chart can register its webhook this long before its pod is made.
const INSTALLING: Time = 3 * MINUTE;
const WORKLOADS: [ObjectKind; 4] =
    [ObjectKind::Deployment, ObjectKind::StatefulSet, ObjectKind::DaemonSet, ObjectKind::ReplicaSet];

/// What the log shows of some failed calls.
pub(in crate::analysis) struct FailedCalls<'a> {
    pub callee: Callee<'a>,
    /// The host and port that they went to.
    pub address: &'a str,
    pub cause: Option<Cause>,
    /// `None` if they have no time.
    pub span: Option<Span>,
}

#[derive(Clone, Copy)]
pub(in crate::analysis) enum Callee<'a> {
    Webhook { name: &'a str, fails_open: bool },
    Conversion { group: &'a str, kind: &'a str },
    ApiService(&'a str),
}

pub(in crate::analysis) struct Walked {
    pub path: CallPath,
    pub fault: Option<Fault>,
    /// The statements of every object that was looked at.
    pub objects: Vec<EntryId>,
}

/// `None` if nothing shows that the calls went to a Service.
pub(in crate::analysis) fn walk(log: &Log, calls: &FailedCalls) -> Option<Walked> {
    let cluster = &log.cluster;
    let called = rules::service_of(calls.address);
    let configuration = configuration(cluster, calls.callee, called);
    let (namespace, name) = called.or_else(|| configuration?.1.it.service.split_once('/'))?;
    let path = CallPath { service: format!("{namespace}/{name}"), ..CallPath::default() };
    let mut walk = Walk { log, cluster, calls, namespace, name, path, objects: Vec::new() };
    let fault = walk.run(configuration);
    let fault = fault.map(|fault| {
        let fault = fault.naming(Field::Service, format!("{namespace}/{name}")).naming(Field::Namespace, namespace);
        fault.naming(Field::Address, format!("{name}.{namespace}.svc"))
    });
    walk.objects.extend(fault.iter().flat_map(|fault| &fault.proof));
    Some(Walked { path: walk.path, fault, objects: walk.objects })
}

type Configuration<'a> = (&'a Object, Cited<&'a Backend>);

fn configuration<'a>(cluster: &'a Cluster, callee: Callee, called: Option<(&str, &str)>) -> Option<Configuration<'a>> {
    use ObjectKind::*;
    let backends_of = |object: &'a Object| each!(object, Backend).map(move |it| (object, it));
    let backends = |kind| cluster.all(kind).flat_map(backends_of);
    // Two configurations can have webhooks of one name.
    let is_called = |(_, backend): &Configuration| called.is_none() || backend.it.service.split_once('/') == called;
    match callee {
        Callee::Webhook { name, .. } => [ValidatingWebhookConfiguration, MutatingWebhookConfiguration]
            .into_iter()
            .flat_map(|kind| {
                cluster.configurations_of(name).filter(move |it| it.name.kind == kind && it.metadata.is_some())
            })
            .flat_map(backends_of)
            .filter(is_called)
            .find(|(_, backend)| backend.it.webhook == name),
        Callee::Conversion { group, kind } => backends(CustomResourceDefinition).filter(is_called).find(|(crd, _)| {
            let is_in_group = crd.name.name.split_once('.').is_some_and(|(_, own)| own == group);
            is_in_group && each!(crd, Versions).any(|versions| versions.it.kind == kind)
        }),
        Callee::ApiService(name) => backends(ApiService).find(|(object, _)| object.name.name == name),
    }
}

struct Walk<'a> {
    log: &'a Log,
    cluster: &'a Cluster,
    calls: &'a FailedCalls<'a>,
    /// Of the Service.
    namespace: &'a str,
    name: &'a str,
    path: CallPath,
    objects: Vec<EntryId>,
}

/// What stands behind the Service.
struct Behind<'a> {
    selector: Option<Cited<&'a Selector>>,
    /// `None` if no list of them is open.
    endpoints: Option<Endpoints>,
    pods: Vec<&'a Object>,
}

#[derive(Clone, Copy)]
struct Endpoints {
    entry: EntryId,
    ready: usize,
    all: usize,
}

impl<'a> Walk<'a> {
    fn run(&mut self, configuration: Option<Configuration<'a>>) -> Option<Fault> {
        self.add_configuration(configuration);
        let service = self.cluster.all_in(ObjectKind::Service, self.namespace).find(|it| it.name.name == self.name);
        self.rest_on(service);
        if service.is_none()
            && let Some(fault) = self.missing_service(configuration)
        {
            return fault;
        }
        let behind = self.behind(service);
        self.add_service(service, &behind);
        self.add_endpoints(&behind);
        let of_pods = self.add_pods(&behind);
        self.add_last_words(&behind);
        let of_certificate = self.add_certificate(configuration);
        let of_port = service.and_then(|service| self.wrong_port(service, configuration, &behind));
        of_certificate.or(of_port).or(of_pods.filter(|_| self.may_have_found_no_pod()))
    }

    fn rest_on(&mut self, objects: impl IntoIterator<Item = &'a Object>) {
        self.objects.extend(objects.into_iter().flat_map(Object::entries));
    }

    /// Whether the error is one that a call gets when no pod listens.
    fn may_have_found_no_pod(&self) -> bool {
        use Cause::*;
        let is_api = matches!(self.calls.callee, Callee::ApiService(_));
        self.calls.cause.is_none_or(|cause| {
            matches!(cause, NoEndpoints | ConnectionRefused | ConnectionDropped | NetworkUnreachable | Timeout | Canceled | Other)
                // The aggregator answers 503 in the place of an API that is down.
                || is_api && cause == HttpError
        })
    }

    /// Whether the error shows that a pod answered.
    fn has_reached_a_pod(&self) -> bool {
        use Cause::*;
        let answers = [X509, X509Expired, X509UnknownAuthority, X509WrongName, PlainHttp, BadResponse, Unauthorized];
        self.calls
            .cause
            .is_some_and(|cause| answers.contains(&cause) || cause == HttpError && !self.may_have_found_no_pod())
    }

    fn add_configuration(&mut self, configuration: Option<Configuration<'a>>) {
        let remark = match self.calls.callee {
            Callee::Webhook { fails_open: true, .. } => FailsOpen,
            Callee::Webhook { .. } => FailsClosed,
            _ => Registered,
        };
        self.path.add(Stage::Configuration, Good, remark, configuration.map(|(_, backend)| backend.entry));
        if let Some((object, backend)) = configuration {
            self.path.may_deadlock = backend.it.gates_all_pods && backend.it.failure_policy != "Ignore";
            let others = each!(object, Versions).map(|it| it.entry).chain(each!(object, Condition).map(|it| it.entry));
            self.objects.extend([object.entry(), backend.entry].into_iter().chain(others));
        }
    }

    /// `Some` if the walk ends here, with a fault if an object bears the error out.
    fn missing_service(&mut self, configuration: Option<Configuration<'a>>) -> Option<Option<Fault>> {
        if self.calls.cause != Some(Cause::ServiceNotFound) {
            return None;
        }
        self.path.add(Stage::Service, Broken, Missing, None);
        self.path.add(Stage::Endpoints, Unknown, NotReached, None);
        self.path.add(Stage::Pod, Unknown, NotReached, None);
        // A list of the namespace's Services, or of all, lacks it too.
        let is_listed = |it: &&Object| it.is(|it| it.is_listed);
        let beside = self.cluster.named_in(ObjectKind::Service, self.namespace).find(is_listed).map(|it| vec![it]);
        let witnesses = beside.or_else(|| {
            let mut listed = self.cluster.all(ObjectKind::Service).filter(is_listed);
            let first = listed.next()?;
            let elsewhere = listed.find(|it| it.name.namespace != first.name.namespace);
            let is_whole_cluster = configuration.is_some() || elsewhere.is_some();
            is_whole_cluster.then(|| [first].into_iter().chain(elsewhere).collect())
        });
        let Some(witnesses) = witnesses.filter(|_| !self.log.lacks_objects()) else { return Some(None) };
        let list = witnesses[0].entry();
        self.rest_on(witnesses);
        let kind = match self.calls.callee {
            Callee::Webhook { .. } => &kinds::SERVICE_MISSING,
            Callee::Conversion { .. } => &kinds::SERVICE_MISSING_CONVERSION,
            Callee::ApiService(_) => &kinds::SERVICE_MISSING_API,
        };
        let fault = Fault::new(kind, configuration.map_or(list, |(_, backend)| backend.entry));
        Some(Some(with_configuration(fault, configuration)))
    }

    fn behind(&mut self, service: Option<&'a Object>) -> Behind<'a> {
        let label = format!("kubernetes.io/service-name={}", self.name);
        let slices =
            self.cluster.all_in(ObjectKind::EndpointSlice, self.namespace).filter(|it| it.labels().contains(&label));
        let mut lists: Vec<_> = slices.collect();
        if lists.is_empty() {
            lists.extend(
                self.cluster.all_in(ObjectKind::Endpoints, self.namespace).filter(|it| it.name.name == self.name),
            );
        }
        self.rest_on(lists.iter().copied());
        let addresses: Vec<_> = lists.iter().flat_map(|list| each!(list, Endpoint)).collect();
        let endpoints = lists.first().map(|list| Endpoints {
            entry: addresses.first().map_or(list.entry(), |address| address.entry),
            ready: addresses.iter().filter(|address| address.it.is_ready).count(),
            all: addresses.len(),
        });

        let selector = service.and_then(|service| each!(service, Selector).next());
        let near: Vec<_> =
            self.cluster.all_in(ObjectKind::Pod, self.namespace).filter(|it| !pod::is_over(it)).collect();
        let is_behind = |pod: &&Object| {
            selector.is_some_and(|selector| selector.it.selects(pod.labels()))
                || addresses.iter().any(|address| address.it.pod == pod.name.name)
        };
        let mut pods: Vec<_> = near.iter().copied().filter(is_behind).collect();
        if pods.is_empty() && (selector.is_none() || near.iter().all(|pod| pod.labels().is_empty())) {
            pods = namesakes::of(self.namespace, self.name, &near);
            self.path.is_presumed = !pods.is_empty();
        }
        self.rest_on(pods.iter().copied());
        Behind { selector, endpoints, pods }
    }

    fn add_service(&mut self, service: Option<&Object>, behind: &Behind) {
        let name = Quoted(format!("{}/{}", self.namespace, self.name));
        match (service, behind.selector) {
            (Some(_), Some(selector)) if !behind.pods.is_empty() && !self.path.is_presumed => {
                self.path.add(Stage::Service, Good, SelectsPods(behind.pods.len()), Some(selector.entry));
            }
            (Some(service), _) => self.path.add(Stage::Service, Good, name, Some(service.entry())),
            // The server looks the Service up before it dials.
            _ if self
                .calls
                .cause
                .is_some_and(|cause| !matches!(cause, Cause::Dns | Cause::Canceled | Cause::Other)) =>
            {
                self.path.add(Stage::Service, Good, name, None);
            }
            _ => self.path.add(Stage::Service, Unknown, name, None),
        }
    }

    fn add_endpoints(&mut self, behind: &Behind) {
        let ready_pods = behind.pods.iter().filter(|it| pod::is_ready(it)).count();
        let (ready, entry) = match behind.endpoints {
            Some(endpoints) => (Some(endpoints.ready), Some(endpoints.entry)),
            None if !behind.pods.is_empty() => (Some(ready_pods), None),
            None if self.calls.cause == Some(Cause::NoEndpoints) => (Some(0), None),
            None => (None, None),
        };
        match ready {
            Some(0) => self.path.add(Stage::Endpoints, Broken, NoneReady, entry),
            Some(ready) => self.path.add(Stage::Endpoints, Good, Ready(ready), entry),
            None if self.has_reached_a_pod() => self.path.add(Stage::Endpoints, Good, Answered, None),
            None => self.path.add(Stage::Endpoints, Unknown, NotOpen, None),
        }
    }

    fn add_pods(&mut self, behind: &Behind<'a>) -> Option<Fault> {
        if behind.pods.is_empty() {
            let fault = self.no_pod(behind);
            match &fault {
                Some(fault) => self.path.add(Stage::Pod, Broken, NoPod, Some(fault.proof[0])),
                None if self.has_reached_a_pod() => self.path.add(Stage::Pod, Good, Answered, None),
                None => self.path.add(Stage::Pod, Unknown, NotOpen, None),
            }
            return fault;
        }
        let ready: Vec<_> = behind.pods.iter().copied().filter(|it| pod::is_ready(it)).collect();
        if ready.is_empty() {
            let found = behind.pods.iter().find_map(|&it| Some((it, pod::fault(self.cluster, it)?)));
            let (pod, fault) = found.map_or((behind.pods[0], None), |(pod, fault)| (pod, Some(fault)));
            let entry = fault.as_ref().map_or(pod.entry(), |fault| fault.proof[0]);
            self.path.add(Stage::Pod, Broken, Quoted(pod::status(pod).into()), Some(entry));
            return fault.filter(|_| self.was_unready_by_then(pod));
        }
        let is_during_calls = |(_, at): &(Fault, &str)| match self.calls.span.zip(self.log.time_of_object(at)) {
            Some((span, at)) => (span.start - INSTALLING..span.end + INSTALLING).contains(&at),
            None => false,
        };
        if let Some((fault, _)) = ready.iter().filter_map(|it| pod::killed_for_memory(it)).find(is_during_calls) {
            self.path.add(Stage::Pod, Broken, Quoted("OOMKilled".into()), Some(fault.proof[0]));
            return Some(fault);
        }
        let readiness = ready.iter().map(|it| pod::readiness(self.log, it)).min_by_key(|it| it.since);
        self.path.ready = readiness;
        self.path.add(Stage::Pod, Good, Ready(ready.len()), readiness.map(|it| it.entry));
        None
    }

    /// A pod's log that stands alone was pasted as the answer for this Service.
    fn add_last_words(&mut self, behind: &Behind<'a>) {
        let is_pasted = |it: &&Object| it.metadata.is_none() && !self.log.source_of(it.entry()).in_archive;
        let pasted = self.cluster.named_in(ObjectKind::Pod, "").filter(is_pasted);
        let words = behind.pods.iter().copied().chain(pasted).find_map(|pod| each!(pod, LastWords).next_back());
        self.path.last_words = words.map(|cited| cited.entry);
        self.objects.extend(self.path.last_words);
    }

    /// A pod that broke long after the last call does not explain it.
    fn was_unready_by_then(&self, pod: &Object) -> bool {
        let since = pod.condition("Ready", "False").map_or(pod.created(), |cited| &cited.it.since);
        let has_restarted = each!(pod, Container).any(|cited| cited.it.restarts.is_some());
        // A container that keeps exiting may be ready between its exits.
        let since = self.log.time_of_object(if has_restarted { pod.created() } else { since });
        self.calls.span.zip(since).is_none_or(|(span, since)| since <= span.end + INSTALLING)
    }

    /// Why the Service selects no pod, if the objects show that it does not.
    fn no_pod(&mut self, behind: &Behind<'a>) -> Option<Fault> {
        let selector = behind.selector.filter(|_| behind.endpoints.is_none_or(|it| it.all == 0))?;
        let workloads = WORKLOADS.iter().flat_map(|&kind| self.cluster.all_in(kind, self.namespace));
        let is_own = |it: &&Object| each!(it, Template).any(|template| selector.it.selects(&template.it.labels));
        let workloads: Vec<_> = workloads.filter(is_own).collect();
        if !workloads.is_empty() {
            self.rest_on(workloads.iter().copied());
            return self.makes_no_pod(&workloads);
        }
        let shared = |pod: &&Object| selector.it.labels.iter().filter(|it| pod.labels().contains(it)).count();
        let pods = self.cluster.all_in(ObjectKind::Pod, self.namespace).filter(|it| !pod::is_over(it));
        let nearest = pods.filter(|pod| !pod.labels().is_empty()).max_by_key(shared)?;
        if self.log.lacks_objects() || !nearest.is(|it| it.is_listed) && shared(&nearest) == 0 {
            return None;
        }
        self.objects.push(nearest.entry());
        self.path.mark_broken(Stage::Service, SelectsPods(0), selector.entry);
        let fault = Fault::new(&kinds::SERVICE_SELECTS_NO_POD, selector.entry).citing([nearest.entry()]);
        let lacking: Vec<_> = selector.it.labels.iter().filter(|it| !nearest.labels().contains(it)).cloned().collect();
        let is_in_its_place =
            |label: &&String| lacking.iter().any(|it| it.split('=').next() == label.split('=').next());
        let instead: Vec<_> = nearest.labels().iter().filter(is_in_its_place).cloned().collect();
        let is_near = shared(&nearest) > 0 || !instead.is_empty();
        let fault = fault.naming(Field::Object, if is_near { &nearest.name.name } else { "" });
        let fault = fault.naming(Field::Key, lacking.join(",")).naming(Field::Value, instead.join(","));
        Some(fault.naming(Field::Selector, selector.it.labels.join(",")))
    }

    fn makes_no_pod(&mut self, workloads: &[&'a Object]) -> Option<Fault> {
        let first = workloads[0];
        let named =
            |fault: Fault| fault.naming(Field::Kind, first.name.kind.name()).naming(Field::Object, &first.name.name);
        let template = each!(first, Template).next()?;
        if template.it.replicas == Some(0) {
            return Some(named(Fault::new(&kinds::POD_MISSING_SCALED_DOWN, template.entry)));
        }
        let sets = ["", self.namespace].into_iter().flat_map(|it| self.cluster.named_in(ObjectKind::ReplicaSet, it));
        let sets: Vec<_> = sets.filter(|it| it.name.name == template.it.replica_set).collect();
        self.rest_on(sets.iter().copied());
        let all = || workloads.iter().chain(&sets);
        let conditions =
            all().filter_map(|it| it.condition("ReplicaFailure", "True")).map(|it| (it.entry, &it.it.message));
        let events = all().flat_map(|it| each!(it, Event)).filter(|cited| cited.it.reason == "FailedCreate");
        let events = events.map(|it| (it.entry, &it.it.message));
        let (entry, message) = conditions.chain(events).min_by_key(|(_, message)| message.is_empty())?;

        let refusal = errors::read(message, Carrier::ControlPlane).map(|reading| reading.captured).unwrap_or_default();
        let fault = if rules::service_of(refusal.get(Field::Address)) == Some((self.namespace, self.name)) {
            Fault::new(&kinds::WEBHOOK_BLOCKS_OWN_PODS, entry).naming(Field::Webhook, refusal.get(Field::Webhook))
        } else {
            let reason = message.split_once("is forbidden: ").map_or(message.as_str(), |(_, reason)| reason);
            Fault::new(&kinds::POD_MISSING, entry).naming(Field::Reason, reason.trim_start_matches("Error creating: "))
        };
        Some(named(fault).citing([template.entry]))
    }
}

fn with_configuration(fault: Fault, configuration: Option<Configuration>) -> Fault {
    let Some((object, _)) = configuration else { return fault };
    fault.naming(Field::Kind, object.name.kind.name()).naming(Field::Object, &object.name.name)
}
