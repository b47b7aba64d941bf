//! What a message can name.

/// Patterns capture these, and advice quotes them, by their names in snake case.
///
/// None should hold what differs on every line, such as a client's port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Field {
    /// An IP address, `host:port` or a socket's path.
    Address,
    /// Separated by spaces.
    Addresses,
    /// The program in a user agent.
    Agent,
    /// `GROUP/VERSION`, or a group.
    Api,
    /// `VERSION.GROUP`
    ApiService,
    /// Health checks, separated by commas.
    Checks,
    /// The id of a cluster of etcd.
    Cluster,
    /// An error code in capitals.
    Code,
    /// The last links of an error, which say why.
    Context,
    /// The name of a pod's container.
    Container,
    Controller,
    /// `PLURAL.GROUP`
    Crd,
    /// `GROUP/VERSION KIND`
    DeprecatedApi,
    DeprecatedFlag,
    DeprecatedGate,
    File,
    Flag,
    /// The function in which a stack begins.
    Frame,
    /// A feature gate.
    Gate,
    Group,
    /// Who renews a lease.
    Holder,
    /// A post-start hook.
    Hook,
    /// A container image.
    Image,
    /// An object's key in storage.
    Key,
    /// An object's kind.
    Kind,
    /// `NAMESPACE/NAME`
    Lease,
    /// The runtime's words for running out of memory or threads.
    Memory,
    /// A flag that is required and was not given.
    MissingFlag,
    Namespace,
    Object,
    /// Of a field in an object, as `spec.replicas`.
    Path,
    /// What stays the same in messages that no rule knows.
    Pattern,
    Plugin,
    /// Separated by commas.
    Plugins,
    Policy,
    Port,
    /// `readyz`, `livez` or `healthz`
    Probe,
    /// The address of an HTTP proxy.
    Proxy,
    /// An error's own words.
    Reason,
    /// A release, as `1.25`.
    RemovedIn,
    Resource,
    /// A length of time, to a tenth.
    Seconds,
    /// Labels, separated by commas.
    Selector,
    /// A certificate's serial number.
    Serial,
    /// `NAMESPACE/NAME`
    Service,
    /// The runtime's words for a fault that the processor raised.
    Signal,
    /// The Go file that logged the record.
    SourceFile,
    /// `mutating` or `validating`
    Stage,
    /// An HTTP status code.
    Status,
    /// A node's, as `KEY=VALUE:EFFECT`.
    Taint,
    /// The program that printed an error, as `tools.toml` names it.
    Tool,
    /// A systemd service, without `.service`.
    Unit,
    User,
    /// `after DATE` or `before DATE`, of a certificate.
    Validity,
    Value,
    Verb,
    Version,
    /// The component that the kubelet, systemd or the kernel speaks of, by the name of its container or process.
    Victim,
    Webhook,
}

impl Field {
    /// These quote an error's words. They name nothing, and join no record to another.
    pub const QUOTATIONS: [Self; 2] = [Self::Reason, Self::Context];
}
