//! Where a log gives away the name of a node, a host or a user.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Address,
    Node,
    Host,
    User,
    Email,
    Token,
    Word,
}

/// Each pattern has one group, which is the name. `Q` is a quote at any depth of escaping.
const CONTEXTS: [(Kind, &str); 24] = [
    (Kind::Token, r"://([^/@ Q]+)@"),
    (Kind::Token, r"(eyJ[\w-]{5,}\.[\w-]{5,}(?:\.[\w-]*)?)"),
    (Kind::Token, r"(?:[Bb]earer |Authorization: Basic )([\w.~+/:=-]*[0-9A-Z._-][\w.~+/:=-]{5,})"),
    (
        Kind::Token,
        r"(?i:token|password|passwd|secret|api[_-]?key|access[_-]?key|signature|sig)(?:=Q?|Q: ?Q)([^ &,;Q\n]{4,})",
    ),
    (
        Kind::Token,
        r"\b([a-z0-9]{6}\.[a-z0-9]{16}|(?:gh[pousr]_|glpat-|xox[abp]-|sha256~|k8s-aws-v1\.)[\w-]{12,}|A[KS]IA[A-Z0-9]{16})\b",
    ),
    (Kind::Token, r"(?i:password|passwd)(?:=|Q: ?)Q([^Q\n]+)"),
    (Kind::Token, r"(?i:password|passwd)=([^ &,;Q\n]+)"),
    (Kind::Email, r"([A-Za-z0-9][\w.+-]*(?:@|%40)[A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})\b"),
    (
        Kind::Node,
        r"(?:/(?:nodes|minions|csinodes|ciliumnodes)/|kube-node-lease/(?:leases/)?|system:node:|(?:nodeName|/hostname|%2Fhostname)(?:=|%3D)|\b[Nn]ode ')([A-Za-z0-9][\w.-]*)",
    ),
    (Kind::Node, r"\b(?:[Nn]odes?|[Nn]odeName|[Hh]ostname)(?: |=|Q?: ?)Q([A-Za-z0-9][\w.-]*)"),
    (
        Kind::Node,
        r"(?:pods?/|kube-system/|pods? Q)(?:kube-apiserver|kube-controller-manager|kube-scheduler|etcd)-([a-z0-9][a-z0-9.-]*)",
    ),
    (Kind::Node, r"/(?:nodes|csinodes)\?[^ Q]*metadata\.name(?:=|%3D)([A-Za-z0-9][\w.-]*)"),
    // The names that the kubelet and people give to a pod's log file.
    (Kind::Node, r"kube-apiserver-([a-z0-9][a-z0-9.-]*?)(?:_|\.(?:log|txt|json|gz|tgz|tar|zip)\b)"),
    (Kind::Host, r"\blookup ([A-Za-z0-9][\w.-]*)"),
    (Kind::Host, r"\b(\d{1,3}-\d{1,3}-\d{1,3}-\d{1,3})\.[a-z]"),
    (Kind::Host, r"\b((?:ip|ec2)-\d{1,3}-\d{1,3}-\d{1,3}-\d{1,3}(?:\.[a-z][\w.-]*)?)"),
    (Kind::Host, r"(?:https?|wss?|tcp|grpc|endpoints://\w+)://?(?:[^/@ Q]+@)?([A-Za-z0-9][\w.-]*)"),
    (
        Kind::Host,
        r"(?:\bdial tcp |Running on machine: |(?:Addr|ServerName|\b[Hh]ost)(?:=|Q?: ?)Q|-(?:hostname|host)=Q?|connect to \{|etcd-endpoints://\w+/)([A-Za-z][\w.-]*)",
    ),
    (Kind::Host, r"(?:is valid for |wanted to match |validServingFor=\[)((?:[\w*.:-]+, ?)*(?:not )?[\w*.:-]+)"),
    (
        Kind::Host,
        r"\b([A-Za-z0-9][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}):(?:443|2379|2380|6443|8443|9443|10250)\b",
    ),
    (Kind::User, r"\b(?:[Uu]ser|[Uu]ser[Nn]ame|[Ii]mpersonate[\w-]*)(?: |=|Q?: ?)Q([^Q\n]+)"),
    (Kind::User, r"\b[Uu]ser(?:[Nn]ame)?[=:]([A-Za-z0-9][\w.:@/-]*)"),
    (Kind::User, r"(?:\bCN=|DefaultInfo\{Name:Q)([^,Q\n)\]]*[^,Q\n)\] ])"),
    (Kind::User, r"(?:/home/|/Users/|:user/|assumed-role/[\w+=.@-]+/)([\w.@-]+)"),
];

/// Runs of the characters of an address. The standard library then decides whether one is.
const ADDRESSES: [(Kind, &str); 2] = [
    (Kind::Address, r"(?:%[0-9A-Fa-f]{2})?(\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3})"),
    (Kind::Address, r"((?:[0-9A-Fa-f]{0,4}(?::|%3A)){2,9}(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9A-Fa-f]{0,4}))"),
];

static PATTERNS: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let compile = |(kind, pattern): (Kind, &str)| {
        // Inside a class a quote is two characters; elsewhere it may follow backslashes.
        let mut in_class = false;
        let mut before = ' ';
        let expand = |char: char| {
            in_class = if before == '\\' { in_class } else { char == '[' || in_class && char != ']' };
            before = char;
            match char {
                'Q' if in_class => r#""\\"#.to_owned(),
                'Q' => r#"(?:\\*")"#.to_owned(),
                _ => char.into(),
            }
        };
        let pattern: String = pattern.chars().map(expand).collect();
        let ascii = pattern
            .replace(r"\w", "[0-9A-Za-z_]")
            .replace(r"\d", "[0-9]")
            .replace(r"\b", r"(?-u:\b)")
            .replace("(?i:", "(?i-u:");
        (kind, Regex::new(&ascii).expect("a valid pattern"))
    };
    CONTEXTS.into_iter().chain(ADDRESSES).map(compile).collect()
});

/// Every name that its surroundings give away, with its offset.
pub(super) fn find<'a>(text: &'a str) -> impl Iterator<Item = (usize, &'a str, Kind)> {
    PATTERNS.iter().flat_map(move |(kind, pattern)| {
        let groups = pattern.captures_iter(text).filter_map(|found| found.get(1));
        groups.flat_map(move |group| {
            // A certificate lists several names.
            let separators: &[char] = if *kind == Kind::Host { &[',', ' '] } else { &[] };
            let trim = move |name: &'a str| match kind {
                Kind::Address => address(&text[..group.start()], name),
                _ => name.trim_start_matches("*.").trim_end_matches(['.', '-', ':']),
            };
            let names = group.as_str().split(separators).map(trim).filter(|name| !name.is_empty() && *name != "not");
            names.map(move |name| (name.as_ptr().addr() - text.as_ptr().addr(), name, *kind))
        })
    })
}

/// The address in a run of its characters. `client:::1` has the end of a key before it, and an error a colon or a
/// port after it. `v1.2.3.4` is a version.
fn address<'a>(before: &str, run: &'a str) -> &'a str {
    if !run.contains([':', '%']) {
        return match before.as_bytes() {
            [.., b'%', _, _] | [.., b'a'..=b'z', b'v'] => run,
            [.., b'v' | b'0'..=b'9'] => "",
            _ => run,
        };
    }
    let has_key =
        before.ends_with(|char: char| char.is_ascii_alphanumeric()) || run.starts_with(':') && !run.starts_with("::");
    let run = if has_key { run.split_once(':').map_or(run, |(_, address)| address) } else { run };
    let mut shorter = std::iter::successors(Some(run), |run| run.rsplit_once(':').map(|(address, _)| address)).take(3);
    shorter.find(|run| run.replace("%3A", ":").parse::<std::net::Ipv6Addr>().is_ok()).unwrap_or_default()
}
