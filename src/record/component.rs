//! Who wrote a record. A section, unit or tag decides first; content decides only where they do not.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::{rules::Mark, words};

/// What a section, unit or tag says about its lines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Component {
    #[default]
    Unnamed,
    Apiserver,
    /// One process that runs the apiserver beside other components.
    Mixed,
    Other(&'static str),
}

pub(crate) const AUDIT: &str = "audit";
pub(crate) const ANOTHER: &str = "another program";
const KUBELET: &str = "kubelet";
const CONTROLLER_MANAGER: &str = "kube-controller-manager";
const SCHEDULER: &str = "kube-scheduler";
const PROXY: &str = "kube-proxy";

impl Component {
    /// By the name of a container, pod, unit or log stream.
    pub fn named(name: &str) -> Self {
        const OTHERS: [&str; 11] = [
            CONTROLLER_MANAGER,
            SCHEDULER,
            PROXY,
            KUBELET,
            "etcd",
            "coredns",
            "metrics-server",
            "containerd",
            "systemd",
            "kernel",
            "sudo",
        ];
        if name.contains("apiserver-audit") || name.starts_with("kube-audit") {
            Self::Other(AUDIT)
        } else if name.contains("kube-apiserver") || name == "apiserver" || name.contains("daemon-apiserver") {
            Self::Apiserver
        } else if let Some(other) = OTHERS.into_iter().find(|other| name.contains(other)) {
            Self::Other(other)
        } else if ["k3s", "kubelite", "k0s", "localkube", "microshift"].iter().any(|mixed| name.contains(mixed)) {
            Self::Mixed
        } else {
            Self::Unnamed
        }
    }
}

/// What a record's content says about its writer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Writer {
    Apiserver,
    /// Library code that the apiserver shares with others.
    Shared,
    /// The apiserver, unless it shares its stream.
    Doubtful,
    Other(&'static str),
}

/// What a source file's name says. `None` is a name so common that only the message can tell.
pub(crate) fn by_file(file: &str) -> Option<Writer> {
    Some(match file.strip_suffix(".go").unwrap_or(file) {
        "instance"
        | "master"
        | "apis"
        | "handler_discovery"
        | "handler_proxy"
        | "dispatcher"
        | "cacher"
        | "aggregator"
        | "available_controller"
        | "local_available_controller"
        | "remote_available_controller"
        | "apiservice_controller"
        | "autoregister_controller"
        | "crdregistration_controller"
        | "customresource_discovery_controller"
        | "customresource_handler"
        | "crd_finalizer"
        | "naming_controller"
        | "establishing_controller"
        | "nonstructuralschema_controller"
        | "apiapproval_controller"
        | "cluster_authentication_trust_controller"
        | "system_namespaces_controller"
        | "storage_scheduling"
        | "storage_rbac"
        | "storage_flowcontrol"
        | "alloc"
        | "cidrallocator"
        | "default_servicecidr_controller"
        | "repairip"
        | "policy_source"
        | "finisher"
        | "storage_decorator"
        | "storage_factory"
        | "repair" => Writer::Apiserver,

        "genericapiserver"
        | "apf_controller"
        | "trace"
        | "httplog"
        | "healthz"
        | "timeout"
        | "wrap"
        | "writers"
        | "status"
        | "hooks"
        | "watcher"
        | "compact"
        | "lease"
        | "upgradeaware"
        | "fieldmanager"
        | "object_count_tracker"
        | "retry_interceptor"
        | "tlsconfig"
        | "dynamic_cafile_content"
        | "dynamic_serving_content"
        | "secure_serving"
        | "reflector"
        | "request"
        | "cache"
        | "logging"
        | "clientconn"
        | "shared_informer"
        | "stats"
        | "get"
        | "feature_support_checker"
        | "watch_cache"
        | "delegator" => Writer::Shared,

        "server" | "options" | "controller" | "handler" | "plugins" | "gc_controller" | "authentication" | "run"
        | "runtime" | "panic" | "flags" | "webhook" | "storage" | "oidc" | "metrics" | "client" | "log" | "logs" => {
            return None;
        }

        "pod_workers"
        | "status_manager"
        | "remote_runtime"
        | "eviction_manager"
        | "reconciler_common"
        | "cpu_manager"
        | "topology_manager"
        | "container_manager_linux"
        | "pod_startup_latency_tracker"
        | "prober"
        | "operation_generator" => Writer::Other(KUBELET),
        name if name.starts_with("kubelet") && name != "kubelet_client" || name.starts_with("kuberuntime") => {
            Writer::Other(KUBELET)
        }
        "controllermanager"
        | "replica_set"
        | "garbagecollector"
        | "node_lifecycle_controller"
        | "resource_quota_monitor"
        | "deployment_controller"
        | "job_controller"
        | "range_allocator"
        | "namespace_controller" => Writer::Other(CONTROLLER_MANAGER),
        "schedule_one" | "scheduler" | "scheduling_queue" => Writer::Other(SCHEDULER),
        "proxier" | "server_others" | "server_linux" | "conntrack" => Writer::Other(PROXY),
        "scraper" => Writer::Other("metrics-server"),
        // Only a server that delegates authentication to the apiserver has these.
        "requestheader_controller" | "configmap_cafile_content" => Writer::Other(ANOTHER),
        // Nearly every operator elects a leader. The apiserver does so only behind a feature gate.
        "leaderelection" => Writer::Other(ANOTHER),
        "config_logging" => Writer::Other("etcd"),
        _ => Writer::Doubtful,
    })
}

/// Combines the file's name with what the message was recognised as.
pub(crate) fn by_content(file: Option<Writer>, known: Option<Known>, message: &str) -> Writer {
    if file.is_none() && is_kubelets_call(message) {
        return Writer::Other(KUBELET);
    }
    let Some(Known { mark, subject, only_apiserver }) = known else {
        return match file {
            Some(writer) => writer,
            None if message.contains("Kubernetes Scheduler") => Writer::Other(SCHEDULER),
            None => Writer::Doubtful,
        };
    };
    match (mark, file) {
        (Mark::Serving | Mark::Shutdown, _) if subject.ends_with(":10257") => Writer::Other(CONTROLLER_MANAGER),
        (Mark::Serving | Mark::Shutdown, _) if subject.ends_with(":10259") => Writer::Other(SCHEDULER),
        (Mark::Panic, _) if is_another_programs_stack(message) => Writer::Other(ANOTHER),
        (_, Some(writer @ (Writer::Apiserver | Writer::Other(_)))) => writer,
        // Controllers quote the errors that the apiserver answered them with.
        (Mark::Echo, None) | (_, Some(Writer::Doubtful)) => Writer::Doubtful,
        _ if only_apiserver => Writer::Apiserver,
        (Mark::CacheWait | Mark::CacheSynced, _) if !is_apiserver_cache(subject) => Writer::Doubtful,
        (Mark::Starting | Mark::Stopping, None) if !is_apiserver_controller(subject) => Writer::Doubtful,
        _ if subject.ends_with("containerd.sock") || subject.ends_with("crio.sock") => Writer::Other(KUBELET),
        _ => Writer::Shared,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub mark: Mark,
    pub subject: &'a str,
    pub only_apiserver: bool,
}

/// From 1.31 the kubelet's calls to the runtime are logged from `log.go`, with gRPC errors like etcd's.
fn is_kubelets_call(message: &str) -> bool {
    let name = words::head(message, 80);
    name.contains(" from runtime service failed") || name.contains(" from image service failed")
}

/// An operator is built from the module cache, and Kubernetes from its own tree. Every record of an excerpt comes here.
pub(crate) fn is_an_operators(message: &str) -> bool {
    static MODULE_CACHE: LazyLock<Finder> = LazyLock::new(|| Finder::new("pkg/mod/k8s.io/"));
    MODULE_CACHE.find(words::head(message, 80).as_bytes()).is_some()
}

/// An operator's stack, or one that reaches `main` without passing through Kubernetes.
fn is_another_programs_stack(stack: &str) -> bool {
    stack.contains("sigs.k8s.io/controller-runtime")
        || stack.contains("\nmain.main()") && !stack.contains("k8s.io/") && !stack.contains("/k3s")
}

/// If a line of systemd's says that a service with an apiserver in it has ended: whether it was asked to.
pub(crate) fn service_ended(line: &str) -> Option<bool> {
    let (unit, news) = line.split_once(".service: ")?;
    let has_apiserver =
        ["apiserver", "k3s", "kubelite", "k0scontroller", "microshift"].iter().any(|it| unit.ends_with(it));
    let is_orderly = matches!(news, "Deactivated successfully." | "Succeeded.");
    let has_died =
        news.starts_with("Main process exited") && !news.ends_with("/SUCCESS") || news.contains("OOM killer");
    (has_apiserver && (is_orderly || has_died)).then_some(is_orderly)
}

fn is_apiserver_cache(name: &str) -> bool {
    const NAMES: [&str; 9] = [
        "node_authorizer",
        "crd-autoregister",
        "autoregister",
        "configmaps",
        "cluster_authentication_trust",
        "Availab",
        "APIService",
        "*generic.",
        "ipallocator",
    ];
    name == "kubernetes-service-cidr-controller" || NAMES.iter().any(|known| name.starts_with(known))
}

fn is_apiserver_controller(name: &str) -> bool {
    ["OpenAPI", "apiserver", "legacy_token", "quota evaluator"].iter().any(|known| name.starts_with(known))
}
