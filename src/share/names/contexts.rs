//! The words that announce a name, found in one pass.

use std::sync::LazyLock;

use super::{Found, Kind, accounts::*, cursor::Cursor, machines::*, people::*, secrets::*, starts_word};
use crate::literals::Literals;

struct Context {
    kind: Kind,
    /// In any case. One that begins with a letter must begin a word, or a part of a name in camel case.
    cues: &'static [&'static str],
    /// Takes the value after the cue, if there is one.
    read: fn(&mut Cursor),
}

const fn context(kind: Kind, read: fn(&mut Cursor), cues: &'static [&'static str]) -> Context {
    Context { kind, cues, read }
}

const CONTEXTS: &[Context] = &[
    context(Kind::Email, email, &["@", "%40"]),
    context(Kind::Token, jwt, &["eyJ"]),
    context(Kind::Token, credentials, &["bearer "]),
    context(Kind::Token, keyed_secret, IN_A_KEY),
    context(Kind::Token, prefixed_secret, PREFIXES),
    context(Kind::Token, armoured, &["-----BEGIN "]),
    context(Kind::Token, bare_login, &["@"]),
    context(Kind::Token, login_argument, &[" -u ", " --user ", " --user="]),
    context(Kind::Token, password_argument, &["mysql", "mariadb", "sshpass ", " login ", "mongo", "htpasswd "]),
    context(Kind::Token, literal, &["--from-literal"]),
    context(Kind::Token, query_value, &["?code=", "&code=", "u0026code=", "otp=", "pin="]),
    context(Kind::Token, quoted, &["identified by "]),
    context(Kind::Account, resource_name, &["arn:aws", "aws-iam-authenticator:", "ocid1.", "gke_"]),
    context(Kind::Account, project, &["projects/"]),
    context(Kind::Account, uuid, &["subscriptions/", "tenants/", "microsoftonline.com/", "sts.windows.net/"]),
    context(
        Kind::Account,
        name,
        &["resourceGroups/", "managedClusters/", "/vaults/", "/keyRings/", "/cryptoKeys/", "storageAccounts/"],
    ),
    context(
        Kind::Account,
        assigned_account,
        &[
            "projectId",
            "project_id",
            "project-id",
            "--project",
            "accountId",
            "account_id",
            "account-id",
            "tenantId",
            "tenant_id",
            "tenant-id",
            "subscriptionId",
            "subscription_id",
            "subscription-id",
            "resourceGroup",
            "resource_group",
            "resource-group",
            "AccountName",
        ],
    ),
    context(Kind::Account, numbered_account, &["account"]),
    context(Kind::Token, command, &["?command=", "&command=", "\\u0026command="]),
    context(Kind::Token, extra_values, &["\"extra\":"]),
    context(
        Kind::Node,
        name,
        &[
            "/nodes/",
            "/minions/",
            "/csinodes/",
            "/ciliumnodes/",
            "system:node:",
            "system%3Anode%3A",
            "NODE DENY: '",
            "session for client ",
            "backend connection request [",
            "hostname set to <",
            "set hostname to <",
            "etcdserver: name = ",
            "\"resource\":\"nodes\",\"name\":\"",
            "\"namespace\":\"kube-node-lease\",\"name\":\"",
            "Kind:\"Node\", Namespace:\"\", Name:\"",
        ],
    ),
    context(Kind::Node, name_in_prose, &["register node ", "registered node ", "address of node "]),
    context(Kind::Node, node_lease, &["kube-node-lease/"]),
    context(Kind::Node, node, &["node", "nodes"]),
    context(
        Kind::Node,
        assigned_name,
        &["nodeName", "node-name", "node_name", "nodeNames", "hostname", "member-name", "csinodes.storage.k8s.io"],
    ),
    context(Kind::Node, selected_name, &["/nodes?", "/csinodes?"]),
    context(Kind::Node, static_pod, &["kube-apiserver-", "kube-controller-manager-", "kube-scheduler-", "etcd-"]),
    context(Kind::Node, lease_holder, &["holder", "identity", "held by", "new leader"]),
    context(Kind::Node, etcd_member, &["\"name\":\"", "{Name:"]),
    context(Kind::Node, etcd_cluster, &["initial-cluster", "initial cluster", "etcd cluster"]),
    context(Kind::Host, url, &["://"]),
    context(Kind::Host, name, &["%3A%2F%2F"]),
    context(Kind::Host, flag, &["--"]),
    context(Kind::Host, looked_up, &["lookup "]),
    context(Kind::Host, aws_host, &["ip-", "ec2-"]),
    context(Kind::Host, image_registry, &["image"]),
    context(Kind::Host, name, &["dial tcp ", "dial udp ", "@tcp(", "running on machine: ", "connect to {"]),
    context(
        Kind::Host,
        assigned_name,
        &["addr", "host", "serverName", "server-name", "DNSNames", "dns-names", "validServingFor"],
    ),
    context(Kind::Host, certificate_names, &["is valid for ", "wanted to match "]),
    context(Kind::User, user, &["user", "users", "username", "user-name", "impersonate", "commonName"]),
    context(Kind::User, quoted, &["DefaultInfo{Name:", "\"resource\":\"users\",\"name\":"]),
    context(Kind::User, subject_part, &["CN="]),
    context(Kind::User, account, &["/home/", "/Users/", "\\Users\\", ":user/", "of user ", "for user "]),
    context(Kind::User, role_session, &["assumed-role/"]),
    context(Kind::Group, groups, &["groups"]),
    context(Kind::Group, quoted, &["to Group ", "Impersonate-Group: ", "\"resource\":\"groups\",\"name\":"]),
    context(Kind::Group, subject_part, &[",O=", ",OU="]),
    context(Kind::Object, requested_object, &["\"requestURI\":"]),
    context(
        Kind::Object,
        stored_object,
        &["/registry/secrets/", "/registry/configmaps/", "/kubernetes.io/secrets/", "/kubernetes.io/configmaps/"],
    ),
    context(Kind::Object, referred_object, &["\"objectRef\":"]),
];

struct Cues {
    finder: Literals,
    /// By pattern, a position in [`CONTEXTS`].
    contexts: Vec<usize>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let each = CONTEXTS.iter().enumerate().flat_map(|(at, context)| context.cues.iter().map(move |cue| (*cue, at)));
    let (cues, contexts): (Vec<_>, _) = each.unzip();
    Cues { finder: Literals::in_any_case(cues), contexts }
});

pub(super) fn find(text: &str, found: &mut Vec<Found>) {
    let cues = &*CUES;
    // No context reads the same text twice, or a run of its cue would take quadratic time.
    let mut read_to = [0; CONTEXTS.len()];
    cues.finder.each(text, |hit| {
        let index = cues.contexts[hit.literal];
        let Context { kind, read, .. } = CONTEXTS[index];
        // `accesstoken=` is no less a secret.
        if hit.end > read_to[index] && (kind == Kind::Token || starts_cue(text, hit.start)) {
            let mut cursor = Cursor { text, start: hit.start, at: hit.end, kind, found };
            read(&mut cursor);
            read_to[index] = cursor.at;
        }
    });
}

fn starts_cue(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    !bytes[at].is_ascii_alphabetic()
        || starts_word(text, at)
        || bytes[at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase()
}
