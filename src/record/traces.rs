//! What is kept of traces: a few bytes of each, and the identity of the slowest requests.

use super::{
    trace::{self, Trace, Wait},
    values::{Captured, ValueId, Values},
};
use crate::{limits, rules::RuleId, sort::SortByNumber, time::Time, words};

const CRD_PATH: &str = "/customresourcedefinitions/";

#[derive(Clone, Default)]
pub(crate) struct Traces {
    pub summaries: Vec<Summary>,
    /// At least the slowest [`limits::SLOW_REQUESTS`], with room for those that merging drops.
    pub slowest: Vec<Request>,
    /// Requests no slower than this have no place in `slowest`.
    floor: Time,
}

#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub duration: Time,
    /// `subject` is the client, `detail` the resource, `cause` the verb and `note` the webhook that took the time.
    pub value: ValueId,
    /// `subject` is the name of a CRD that the trace shows.
    pub crd: ValueId,
    pub wait: Wait,
    pub is_request: bool,
}

#[derive(Clone)]
pub(crate) struct Request {
    /// A position in the summaries.
    pub summary: u32,
    pub audit_id: Box<str>,
    pub url: Box<str>,
    pub user_agent: Box<str>,
}

impl Traces {
    /// Returns the summary's position.
    pub fn add(&mut self, trace: &Trace, rule: RuleId, values: &mut Values) -> u32 {
        let fields = &trace.fields;
        let (wait, called) = trace.wait();
        let is_request = trace.is_request();
        let captured = Captured {
            subject: &fields.user_agent
                [..memchr::memchr2(b'/', b' ', fields.user_agent.as_bytes()).unwrap_or(fields.user_agent.len())],
            detail: if fields.resource.is_empty() && is_request {
                trace::resource_of(fields.url)
            } else {
                fields.resource
            },
            cause: trace.verb(),
            note: if called.is_empty() { fields.webhook } else { trace::fields(called).webhook },
        };
        let crd = crd_name(trace, captured.detail)
            .map_or(0, |subject| values.intern(rule, Captured { subject, ..Captured::default() }, ""));
        let summary = self.summaries.len() as u32;
        self.summaries.push(Summary {
            duration: trace.total,
            value: values.intern(rule, captured, ""),
            crd,
            wait,
            is_request,
        });

        if is_request && trace.total >= self.floor {
            let kept = |text| words::head(text, 1024).into();
            self.slowest.push(Request {
                summary,
                audit_id: kept(fields.audit_id),
                url: kept(fields.url),
                user_agent: kept(fields.user_agent),
            });
            self.trim();
        }
        summary
    }

    fn trim(&mut self) {
        const KEPT: usize = 2 * limits::SLOW_REQUESTS;
        if self.slowest.len() >= 2 * KEPT {
            let duration = |request: &Request| self.summaries[request.summary as usize].duration;
            self.slowest.sort_by_number(|request| -duration(request));
            self.floor = duration(&self.slowest[KEPT - 1]) + 1;
            self.slowest.truncate(KEPT);
        }
    }
}

/// A POST's path has no name, but the storage key under it has.
fn crd_name<'a>(trace: &Trace<'a>, resource: &str) -> Option<&'a str> {
    if !resource.starts_with("customresourcedefinitions") && !trace.fields.key.starts_with("/apiextensions") {
        return None;
    }
    let keys = trace.steps().filter(|step| step.nested).map(|step| trace::fields(step.fields).key);
    let mut paths = [trace.fields.url, trace.fields.key].into_iter().chain(keys);
    paths.find_map(|path| path.split_once(CRD_PATH)?.1.split('/').next().filter(|name| name.contains('.')))
}
