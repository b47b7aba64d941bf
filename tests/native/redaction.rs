//! Redaction is tested by searching all of the output for what must be gone.

use crate::{cli::klogline, log, recording, report, story};

const SECRETS: [&str; 16] = [
    "10.1.2.3",
    "fd00:10:96::a",
    "FD00:10:96:0::A",
    "worker-7f3",
    "etcd-0.corp.example",
    "hooks.corp.example",
    "alice@corp.example",
    "bob.smith",
    "hunter2pass",
    "eyJhbGciOiJSUzI1NiJ9",
    "abcdef.0123456789abcdef",
    "ip-172-31-5-9",
    "2001:4860::8888",
    "vault.corp.example",
    "Initech",
    "192.168.7.7",
];

fn telling_log() -> String {
    let records = log(&[
        (0, "I options", "external host was not specified, using 10.1.2.3"),
        (
            1,
            "W logging",
            r#"grpc: addrConn.createTransport failed to connect to {Addr: "etcd-0.corp.example:2379", }. Err: dial tcp [fd00:10:96::a]:2379: connection refused"#,
        ),
        (
            2,
            "I trace",
            "Trace[1]: \"Update\" client:2001:4860::8888,url:/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/worker-7f3,verb:PUT (13-Apr-2026 10:00:01.000) (total time: 900ms):",
        ),
        (
            3,
            "W dispatcher",
            r#"Failed calling webhook, failing closed check.initech.io: failed calling webhook "check.initech.io": Post "https://admin:hunter2pass@hooks.corp.example/x": x509: certificate is valid for vault.corp.example, not hooks.corp.example"#,
        ),
        (
            4,
            "E status",
            r#""Unhandled Error" err="User \"bob.smith\" cannot get; ask alice@corp.example about worker-7f3 at FD00:10:96:0::A""#,
        ),
        (
            5,
            "E status",
            "bad Authorization: Bearer eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln or abcdef.0123456789abcdef from ip-172-31-5-9, for Initech",
        ),
        (6, "I alloc", r#""allocated clusterIPs" service="payments/ledger" clusterIPs={"IPv4":"10.96.0.9"}"#),
    ]);
    format!(
        "My laptop is 192.168.7.7\n==> kube-proxy [0a] <==\nproxy at 192.168.7.7\n==> kube-apiserver [1b] <==\n{records}and mine is 192.168.7.7\n"
    )
}

#[test]
fn nothing_that_identifies_the_cluster_is_left() {
    let text = telling_log();
    let leaks = |out: &str| {
        SECRETS.into_iter().filter(|secret| out.to_lowercase().contains(&secret.to_lowercase())).collect::<Vec<_>>()
    };
    assert_eq!(leaks(&text), SECRETS, "the search can fail");
    for format in [&[][..], &["--json"], &["--markdown"]] {
        let out = klogline(&[format, &["--redact", "--redact-word", "initech"]].concat(), &text).out;
        assert_eq!(leaks(&out), [""; 0], "{out}");
    }
    let redacted = klogline(&["--redact"], &text).out;
    assert!(redacted.contains("payments/ledger") && redacted.contains("check.initech.io"));
    assert_eq!(redacted.matches("3fff::2").count(), 2, "one address has one alias, however it is spelt: {redacted}");
}

#[test]
fn names_are_found_in_queries_escapes_quotes_and_file_names() {
    for (text, secret) in [
        ("/api/v1/nodes?fieldSelector=metadata.name%3Dacme-07&watch=true", "acme"),
        ("/api/v1/pods?labelSelector=kubernetes.io%2Fhostname%3Dacme-09", "acme"),
        ("no relationship found between node 'acme-08' and this object", "acme"),
        ("lookup 1234567-worker.acme.com on 10.0.0.2:53", "acme"),
        ("lookup of 10-244-3-7.default.pod", "244"),
        ("open /var/log/pods/kube-system_kube-apiserver-acme.corp_0a1b/0.log", "acme"),
        (r#"User "kube-alice" cannot list"#, "alice"),
        ("ip%3D%2210.77.1.4%22 or dev10.77.1.5", "77.1"),
        (r#"password="correct horse battery""#, "battery"),
        ("password=zzz", "zzz"),
    ] {
        let out = klogline(&["--redact"], &log(&[(0, "E dispatcher", text)])).out;
        assert!(out.contains("dispatcher.go") && !out.contains(secret), "{out}");
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kube-apiserver-cp7.acme.com.log");
    std::fs::write(&path, recording("1.29.4-restart")).unwrap();
    let out = klogline(&["--json", "--redact", path.to_str().unwrap()], "").out;
    assert!(out.contains(".redacted.log") && !out.contains("acme"));
}

#[test]
fn the_story_survives() {
    let named_like_a_word =
        log(&[(0, "E status", r#"nodes "caches" not found"#)]).replace("0413", "1225") + &recording("1.29.4-bootstrap");
    let kine = r#"grpc: addrConn.createTransport failed to connect to {Addr: "/run/kine.sock", ServerName: "kine.sock"}. Err: connection refused"#;
    let logs =
        ["1.25.3-etcd-json", "1.29.4-restart", "1.31.4-webhooks", "1.20.3-nostart", "1.29.4-aggregated"].map(recording);
    for text in logs.into_iter().chain([telling_log(), named_like_a_word, log(&[(0, "W logging", kine)])]) {
        let redacted = klogline(&["--redact"], &text).out;
        assert!(!redacted.contains("10.0.0.10"));
        assert_eq!(story(&report(redacted)), story(&report(text)));
    }
}
