//! How a line shows that it is a JSON record, a trace's line, the start of a crash, or a gap.

use std::sync::LazyLock;

use regex::Regex;

use super::header;
use crate::text::{self, Needle};

/// How a JSON record of klog's begins.
pub(crate) static JSON_START: Needle = Needle::new("{\"ts\":");

/// `...`, grep's `--`, or a remark in brackets about what was left out.
static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let remark = "(?i-u:snip|omit|left out|truncat|skipp|repeat|more times|lines|cut)";
    Regex::new(&format!(
        r"^(?:[\[(<]? ?(?:(?:\. ?){{2,}}|…+|⋮) ?[\])>]?|--|(?:\.\.\.|…|[\[(<]|-+8<).{{0,60}}{remark}.{{0,60}})$"
    ))
    .expect("a valid pattern")
});

/// Whether a klog record, text or JSON, begins somewhere in the text.
pub(crate) fn has_record(text: &str) -> bool {
    // Each wrapper around a JSON record adds backslashes to its quotes.
    let is_json = |(at, _): (usize, &str)| {
        let time = text[at + 3..].trim_start_matches('\\').strip_prefix("\":");
        text[..at].trim_end_matches('\\').ends_with('{')
            && time.is_some_and(|time| time.starts_with(|char: char| char.is_ascii_digit()))
    };
    is_audit_event(text) || header::all(text).next().is_some() || text.match_indices("\"ts").any(is_json)
}

/// Whether the line starts as a record of klog or zap does. It saves parsing other JSON twice.
pub(crate) fn is_json_record(line: &str) -> bool {
    static CALLER: Needle = Needle::new("\"caller\":");
    let is_klog =
        line.strip_prefix("{\"ts\":").is_some_and(|rest| rest.starts_with(|char: char| char.is_ascii_digit()));
    let is_zap = line.starts_with("{\"level\":\"") || line.starts_with("{\"caller\":\"");
    (is_klog || is_zap) && CALLER.is_in(line) || is_klog && line.contains(",\"v\":")
}

/// klog ends the head of a file with it, and so it ends any record.
pub(crate) const KLOG_FORMAT: &str = "Log line format: [IWEF]mmdd hh:mm:ss.uuuuuu threadid file:line] msg";

/// How the apiserver begins an audit event. `input` brings one of any other shape into this.
pub(crate) const AUDIT_EVENT: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/"#;

#[inline]
pub(crate) fn is_audit_event(line: &str) -> bool {
    line.starts_with(AUDIT_EVENT)
}

/// Whether the text begins as the apiserver's answer to a request that failed, as curl prints it. It holds no log.
pub(crate) fn is_status(text: &str) -> bool {
    let mut lines = text::whole_lines(text).map(str::trim_ascii);
    text.starts_with(r#"{"kind":"Status","#)
        || lines.next() == Some("{") && lines.next() == Some(r#""kind": "Status","#)
}

/// Whether a log shipper adds this key to the JSON records that it passes on.
pub(crate) fn is_shippers_key(key: &str) -> bool {
    key.starts_with(['@', '_'])
        || matches!(key, "kubernetes" | "docker" | "stream" | "logtag" | "pod_name" | "container_name")
}

pub(crate) struct TraceLine<'a> {
    /// `Trace[ID]:`
    pub id: &'a str,
    pub text: &'a str,
}

#[inline]
pub(crate) fn of_trace(line: &str) -> Option<TraceLine<'_>> {
    let bytes = line.as_bytes();
    let [b'T', b'r', b'a', b'c', b'e', b'[', b'0'..=b'9', ..] = bytes else { return None };
    let end = text::end_of_run(bytes, 7, |byte| byte.is_ascii_digit());
    let [b']', b':', ..] = bytes[end..] else { return None };
    let (id, text) = line.split_at(end + 2);
    Some(TraceLine { id, text: text.trim_ascii_start() })
}

/// How the Go runtime begins the dump of a crash.
pub(crate) const CRASHES: [&str; 2] = ["panic: ", "fatal error: "];

pub(crate) fn is_crash(line: &str) -> bool {
    CRASHES.iter().any(|start| line.starts_with(start))
}

/// Whether it is a piece of a goroutine dump.
pub(crate) fn is_stack(text: &str) -> bool {
    text.starts_with("goroutine ")
}

/// Whether goroutines follow, in text whose newlines were collapsed.
pub(crate) fn has_flat_stack(text: &str) -> bool {
    text::head(text, 400).contains(" goroutine ")
}

/// `k8s.io/apiserver/pkg/audit.EncodeEvent(0xc0719a4d80)`
pub(crate) fn is_stack_frame(line: &str) -> bool {
    line.ends_with(')')
        && line.split_once('(').is_some_and(|(name, _)| !name.contains(' ') && (name.contains('.') || name == "panic"))
}

pub(crate) fn is_gap(line: &str) -> bool {
    line.len() < 140
        && line.starts_with(['.', '…', '⋮', '[', '(', '<', '-'])
        && !line.starts_with("[-]")
        && GAP.is_match(line)
}
