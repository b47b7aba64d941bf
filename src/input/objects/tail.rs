//! The end of a container's log. Of that, only the line that best tells why it ended is kept.

use super::{
    draft::{self, Draft},
    margin,
};
use crate::{
    model::objects::{Detail, LastWords, ObjectKind, ObjectName},
    syntax::{header, line},
    text,
};

/// Enough for a usage text or a stack under the error.
const TAIL_BYTES: usize = 32 << 10;

#[derive(PartialEq)]
pub(super) struct Tail {
    pod: ObjectName,
    log: String,
    text: String,
    /// The number of the log's first line.
    first_line: u32,
    /// Those between it and the text.
    dropped_lines: u32,
}

impl Tail {
    /// `None` for a pod of the control plane, whose whole log is read.
    pub(super) fn new(namespace: &str, pod: &str, log: &str, first_line: u32) -> Option<Self> {
        let is_static = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"]
            .iter()
            .any(|it| pod.starts_with(it));
        let new = || Self {
            pod: ObjectName::new(ObjectKind::Pod, namespace, pod),
            log: log.into(),
            text: String::new(),
            first_line,
            dropped_lines: 0,
        };
        (!is_static).then(new)
    }

    /// For a file that is kept under the name of a pod. Every collector has a layout of its own, and all do that.
    pub(super) fn of_path(path: &str) -> Option<Self> {
        let is_log = path.contains(".log") || path.ends_with(".txt");
        let words: Vec<_> = path.split(['/', '\\', '_', '.']).collect();
        let at = words.iter().rposition(|word| is_made_by_a_controller(word)).filter(|_| is_log)?;
        let after: Vec<_> = words[at + 1..].iter().copied().filter(|word| word.len() < 32).collect();
        Self::new("", words[at], &after.join("."), 1)
    }

    pub(super) fn is_of(&self, pod: &str, log: &str) -> bool {
        self.pod.name == pod && self.log == log
    }

    pub(super) fn without_text(&self) -> Self {
        Self { pod: self.pod.clone(), log: self.log.clone(), text: String::new(), dropped_lines: 0, ..*self }
    }

    pub(super) fn push(&mut self, more: &str) {
        self.text.push_str(more);
        if self.text.len() > 4 * TAIL_BYTES {
            self.trim();
        }
    }

    fn trim(&mut self) {
        let dropped = text::head(&self.text, self.text.len().saturating_sub(TAIL_BYTES));
        self.dropped_lines = self.dropped_lines.saturating_add(text::count_lines(dropped));
        self.text.drain(..dropped.len());
    }

    pub(super) fn finish(mut self) -> Option<Draft> {
        self.trim();
        let lines: Vec<_> = self.text.lines().map(without_stamp).collect();
        let error = last_error(&lines);
        let at = error.or_else(|| lines.iter().rposition(|line| is_own(line)))?;
        let said = header::parse(lines[at]).map_or(lines[at], |header| header.message(lines[at]));
        let words = LastWords {
            text: draft::message(&error_in_json(said).unwrap_or(said.into())),
            is_error: error.is_some(),
            log: self.log,
        };
        let mut draft = Draft::new(self.pod);
        draft.add(
            self.first_line.saturating_add(self.dropped_lines).saturating_add(at as u32),
            Detail::LastWords(words),
        );
        Some(draft)
    }
}

/// A Deployment's or a DaemonSet's pod ends in five characters without vowels, and a StatefulSet's in a number.
fn is_made_by_a_controller(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(_, end)| {
        let is_random = end.len() == 5 && end.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
        is_random || end.len() <= 2 && end.parse::<u8>().is_ok()
    })
}

/// Without what kubectl or the runtime puts before each line.
fn without_stamp(line: &str) -> &str {
    let line = line.strip_prefix("[pod/").and_then(|rest| Some(rest.split_once("] ")?.1)).unwrap_or(line);
    let (_, line) = margin::split_stamp(line);
    ["stderr F ", "stdout F "].iter().find_map(|stream| line.strip_prefix(stream)).unwrap_or(line)
}

/// Whether the line begins something that the container wrote. kubectl prints the others around a log, or in its place.
fn is_own(line: &str) -> bool {
    const OTHERS: [&str; 6] =
        [" ", "\t", "==== ", "unable to retrieve container logs", "Request log error", "Error from server"];
    !line.is_empty() && !OTHERS.iter().any(|start| line.starts_with(start)) && !line::is_stack_frame(line)
}

/// A crash is told above its stack, and a bad flag above the usage. Otherwise it is the last line that sounds like an error.
fn last_error(lines: &[&str]) -> Option<usize> {
    const WORDS: [&str; 10] =
        ["error", "fatal", "fail", "unable", "cannot", "could not", "denied", "no such", "invalid", "exception"];
    const NEAR_THE_END: usize = 20;
    let is_crash = |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
    let is_error = |line: &str| {
        let lower = text::head(line, 2048).to_ascii_lowercase();
        match header::parse(line) {
            Some(_) => line.starts_with(['E', 'F']),
            None => WORDS.iter().any(|word| lower.contains(word)) && !is_info(&lower),
        }
    };
    let above_usage = || {
        let usage = lines.iter().rposition(|line| line.starts_with("Usage"))?;
        lines[..usage].iter().rposition(|line| is_own(line))
    };
    let near_the_end = || (0..lines.len()).rev().filter(|&at| is_own(lines[at])).take(NEAR_THE_END);
    lines.iter().rposition(is_crash).or_else(above_usage).or_else(|| near_the_end().find(|&at| is_error(lines[at])))
}

/// Of a line in lower case.
fn is_info(line: &str) -> bool {
    ["level=info", "\"level\":\"info\"", "\tinfo\t", "[info]"].iter().any(|level| line.contains(level))
}

/// The message and the error of a record in JSON, as most operators write.
fn error_in_json(line: &str) -> Option<String> {
    let record: serde_json::Map<_, _> = serde_json::from_str(line).ok()?;
    let parts: Vec<_> =
        ["msg", "message", "error", "err"].iter().filter_map(|&key| record.get(key)?.as_str()).collect();
    Some(parts.join(": ")).filter(|it| !it.is_empty())
}
