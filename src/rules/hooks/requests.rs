//! Clients' requests: what they asked for, how they were answered, and why they were refused.

use super::keep_reason;
use crate::{
    model::{Captured, Cause, Field},
    record::trace,
    rules::{chain, tables},
};

/// Keeps what a path asks for, the verb if it writes, and who renews it if it is a lease.
pub(crate) fn keep_resource<'a>(captured: &mut Captured<'a>, _: &'a str) -> bool {
    let path = captured.get(Field::Resource).split('?').next().unwrap_or_default();
    let lease = ["kube-system/leases/", "kube-node-lease/leases/"].iter().find_map(|it| path.split_once(it));
    captured.add(Field::Holder, lease.map_or("", |(_, holder)| holder));
    captured.add(Field::Api, path.split('/').nth(2).filter(|group| group.ends_with("metrics.k8s.io")).unwrap_or(""));
    captured.narrow(Field::Resource, trace::resource_of);
    captured.narrow(Field::Verb, |verb| if verb == "GET" { "" } else { verb });
    true
}

pub(crate) fn internal_error<'a>(captured: &mut Captured<'a>, error: &'a str) -> bool {
    // The error is printed as Go syntax, and from 1.20 also as text.
    let text = error.rsplit_once("}: ").map_or(error, |(_, text)| text);
    let text = text.strip_prefix("&errors.errorString{s:").map_or(text, |text| text.trim_end_matches('}'));
    captured.add(Field::Reason, chain::tail(chain::bare(text), 120));
    true
}

pub(crate) fn credentials<'a>(captured: &mut Captured<'a>, error: &'a str) -> bool {
    tables::CREDENTIALS.apply(captured, error.trim_start_matches(" due to an error"));
    let more = error.rsplit_once("invalid bearer token, ").filter(|_| captured.cause == Some(Cause::TokenInvalid));
    captured.add(Field::Context, more.map_or("", |(_, more)| chain::bare(more).trim_end_matches([']', '"'])));
    captured.add(Field::Serial, chain::word_after(error, &["SN="]));
    true
}

pub(crate) fn apply_error<'a>(captured: &mut Captured<'a>, error: &'a str) -> bool {
    keep_reason(captured, error.rsplit("): ").next().unwrap_or(error))
}

pub(crate) fn policy_error<'a>(captured: &mut Captured<'a>, error: &'a str) -> bool {
    keep_reason(captured, error.trim_end_matches(". Rescheduling policy sync"))
}

/// Given a request line from its verb on.
pub(crate) fn is_ordinary<'a>(captured: &mut Captured<'a>, fields: &'a str) -> bool {
    !is_told_to_retry(captured, fields)
        && !fields.strip_prefix(r#""GET" URI="/readyz"#).is_some_and(|rest| is_ready_probe(captured, rest))
}

pub(crate) fn is_told_to_retry(_: &mut Captured, fields: &str) -> bool {
    has_status(fields, "429") && (fields.contains(" apf_execution_time=") || fields.contains("/eviction"))
}

/// Given the request line after `/readyz`. A path under it probes one check only.
pub(crate) fn is_ready_probe(_: &mut Captured, rest: &str) -> bool {
    has_status(rest, "200") && !rest.starts_with('/') && !rest.contains("exclude=")
}

/// Only a shipper's keys follow these statuses, so the search from the end is short.
fn has_status(fields: &str, status: &str) -> bool {
    let mut pairs = fields.as_bytes().rsplit(|&byte| byte == b' ');
    pairs.find_map(|pair| pair.strip_prefix(b"resp=")) == Some(status.as_bytes())
}
