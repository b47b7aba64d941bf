//! What a record means: its rule, what that captured, and who wrote it.

use std::hash::BuildHasher;

use super::{
    Severity,
    component::{self, Known, Writer},
    message, trace,
    traces::Traces,
    values::Values,
};
use crate::{
    rules::{self, Mark, RuleId, matcher, unknown},
    time::Time,
    words,
};

/// A storm of faults repeats a few messages to the letter. This many are remembered.
const REMEMBERED: usize = 4096;
const LONGEST_REMEMBERED: usize = 2048;

/// A record of any format.
pub(super) struct Record<'a> {
    pub line: u32,
    pub text: &'a str,
    pub file: &'a str,
    pub message: &'a str,
    /// Yearless.
    pub time: Option<Time>,
    pub pid: u32,
    pub severity: Severity,
    pub counted: bool,
    /// It may report a fault. In klog text only warnings and errors do.
    pub alarming: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Meaning {
    pub rule: RuleId,
    pub value: u32,
    pub writer: Writer,
    pub by_file: Option<Writer>,
    /// The day that a trace gives.
    pub date: Option<Time>,
}

#[derive(Default)]
pub(super) struct Meanings {
    pub values: Values,
    pub traces: Traces,
    patterns: unknown::Patterns,
    recent: Vec<Option<Recent>>,
    /// The last source file, and what its name says.
    file: (String, Option<Writer>),
}

#[derive(Clone)]
struct Recent {
    severity: Severity,
    file: String,
    message: String,
    meaning: Meaning,
}

impl Meanings {
    /// `hash` is of the message's beginning.
    pub fn of(&mut self, record: &Record, hash: u32) -> Meaning {
        let &Record { severity, file, message, .. } = record;
        if severity == Severity::Info || message.len() > LONGEST_REMEMBERED || words::after(message, "Trace[").is_some()
        {
            return self.work_out(record);
        }
        if self.recent.is_empty() {
            self.recent = vec![None; REMEMBERED];
        }
        let ending = &message.as_bytes()[message.len().saturating_sub(32)..];
        let slot = foldhash::fast::FixedState::with_seed(hash.into()).hash_one(ending) as usize % REMEMBERED;
        if let Some(known) = &self.recent[slot]
            && known.severity == severity
            && words::same(&known.file, file)
            && words::same(&known.message, message)
        {
            return known.meaning;
        }
        let meaning = self.work_out(record);
        self.recent[slot] = Some(Recent { severity, file: file.into(), message: message.into(), meaning });
        meaning
    }

    fn by_file(&mut self, file: &str) -> Option<Writer> {
        if file.is_empty() {
            return Some(Writer::Shared);
        }
        let (last, writer) = &mut self.file;
        if !words::same(last, file) {
            file.clone_into(last);
            *writer = component::by_file(file);
        }
        *writer
    }

    fn work_out(&mut self, record: &Record) -> Meaning {
        let message = message::unwrapped(record.message);
        let mut found = matcher::find(&message, record.alarming, !record.counted && record.file.is_empty());
        let trace = found.filter(|found| found.rule.mark == Mark::Trace).and_then(|_| trace::parse(&message));
        found = found.filter(|found| found.rule.mark != Mark::Trace || trace.is_some());
        if record.severity == Severity::Fatal && found.is_none_or(|found| !found.rule.mark.ends_process()) {
            found = Some(matcher::fatal(&message));
        }

        let known = found.map(|it| Known {
            mark: it.rule.mark,
            subject: it.captured.subject,
            only_apiserver: it.rule.only_apiserver,
        });
        let by_file = self.by_file(record.file);
        let writer = component::by_content(by_file, known, &message);
        let value = match (found, &trace) {
            (Some(found), Some(trace)) if found.rule.mark == Mark::Trace => {
                self.traces.add(trace, found.id, &mut self.values)
            }
            (Some(found), _) if found.rule.advice.is_none() && found.captured.is_empty() => 0,
            (Some(found), _) => self.values.intern(found.id, found.captured, &message),
            (None, _) if record.severity == Severity::Info => 0,
            (None, _) => self.patterns.intern(record.file, &message, &mut self.values),
        };
        Meaning {
            rule: found.map_or(rules::NONE, |found| found.id),
            value,
            writer,
            by_file,
            date: trace.and_then(|trace| trace.date),
        }
    }
}
