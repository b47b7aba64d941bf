//! Whatever stands before a record on its line.
//!
//! A prefix is learned from a line where a record shows its end, so that it also comes off continuation lines. A
//! few common shapes are known beforehand, for lines that come before any record.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    syntax::{Openings, header, line},
    text,
};

const LONGEST: usize = 400;
/// Enough for the pods of a control plane.
const REMEMBERED: usize = 16;

/// JSON records and wrappers.
const OBJECTS: [&str; 5] = [line::AUDIT_EVENT, "{\"ts\":", "{\"caller\":", "{\"level\":", "{\"log\":"];

static KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    let quote = r"(?:> ?)*";
    let kubectl = r"(?:\[pod/[^ \]]+\] )?";
    let date = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.]{8,18}(?:Z|[+-][0-9:]{4,5})?";
    let stamp = format!(r"(?:[0-9a-f.:]+: )?{date}");
    let runtime = r" std(?:out|err) [PF](?::[^ ]*)?(?: |$)";
    let journal = r"(?:(?:[^ ]{2,8} +[0-9]+ [0-9:.]{8,15} )?(?:[^ ]+ )?(?:[A-Za-z][^ \[]*\[[0-9]+\]|kernel):(?: |$))?";
    let compose = r"(?:[A-Za-z0-9_.-]+ +\|(?: |$))?";
    Regex::new(&format!("^{quote}{kubectl}(?:{stamp}{runtime}|(?:{stamp}(?: |$))?{journal}{compose})"))
        .expect("a valid pattern")
});

#[derive(Default)]
pub(super) struct Prefixes {
    /// The most recent first.
    learned: Vec<String>,
    /// So many at the front have been used since it was forked.
    used: usize,
}

impl Prefixes {
    /// The length of the learned prefix that the line has.
    pub fn recall(&mut self, line: &str) -> Option<usize> {
        let (index, length) =
            self.learned.iter().enumerate().find_map(|(index, it)| Some((index, matches(it, line)?)))?;
        self.learned[..=index].rotate_right(1);
        self.used += usize::from(index >= self.used);
        Some(length)
    }

    /// The length of a new prefix of the line, which may be one layer of several.
    pub fn find(&mut self, line: &str, openings: &Openings) -> Option<usize> {
        let known = known(line);
        let payload = payload(line, openings);
        // After a runtime's tag comes the container's own text, whatever it looks like.
        let by_runtime = known.filter(|known| has_runtime_tag(known)).map(str::len);
        let length = by_runtime.or(payload);
        if let Some(length) = length.filter(|&length| length > 0 && length <= LONGEST) {
            self.learned.truncate(REMEMBERED - 1);
            self.learned.insert(0, line[..length].into());
            self.used = self.learned.len().min(self.used + 1);
        }
        length.or(known.map(str::len)).filter(|&length| length > 0)
    }

    /// Where a learned prefix begins that the text ends with.
    pub fn ending(&self, text: &str) -> Option<usize> {
        let prefix = self.learned.first().filter(|prefix| !prefix.trim_ascii().is_empty())?;
        let spaces = memchr::memrchr_iter(b' ', text.as_bytes()).take_while(|at| text.len() - at <= prefix.len() + 8);
        spaces.filter(|at| matches(prefix, &text[at + 1..]) == Some(text.len() - at - 1)).last()
    }

    pub fn forget(&mut self) {
        self.learned.clear();
        self.used = 0;
    }

    pub fn fork(&self) -> Self {
        Self { learned: self.learned.clone(), used: 0 }
    }

    /// Their order does not change what is recalled. A prefix that another begins with was learned later than that, or
    /// not at all, and so stays ahead of it.
    pub fn can_join(&self, fork: &Self) -> bool {
        self.learned.len() == fork.learned.len() && self.learned.iter().all(|it| fork.learned.contains(it))
    }

    pub fn join(&mut self, fork: &Self) {
        let used = &fork.learned[..fork.used];
        self.learned.sort_by_key(|prefix| used.iter().position(|it| it == prefix).unwrap_or(used.len()));
    }
}

pub(super) fn known(line: &str) -> Option<&str> {
    // `Trace[1]:` has the shape of a unit with its process id.
    let head = text::head(line, LONGEST).split("Trace[").next()?;
    KNOWN.find(head).map(|found| found.as_str()).filter(|found| !found.is_empty())
}

pub(super) fn has_runtime_tag(prefix: &str) -> bool {
    prefix.contains(" stderr ") || prefix.contains(" stdout ")
}

/// Where a record, a trace's line or a wrapper around one begins.
pub(super) fn payload(line: &str, openings: &Openings) -> Option<usize> {
    let head = text::head(line, LONGEST + 100);
    let header = header::all(line).next().map(|(start, _)| start);
    let trace =
        head.match_indices("Trace[").map(|(start, _)| start).find(|&start| line::of_trace(&line[start..]).is_some());
    let wrapper = OBJECTS.iter().chain(openings.first_words).filter_map(|start| head.find(start)).min();
    let logfmt = head.find(" msg=").and_then(|at| head[..at].find("time=\"").or(head[..at].find("level=")));
    let object =
        head.find("{\"").filter(|&start| header.is_some_and(|header| start < header) && line.trim_end().ends_with('}'));
    let first = [header, trace, wrapper, logfmt, object].into_iter().flatten().min()?;
    // After a header that is cut short, the message has begun.
    header::cut(&head[..first.min(head.len())]).is_none().then_some(first)
}

/// How much of the line has the prefix's shape: the same text, with any digits for its digits and any padding.
pub(super) fn matches(prefix: &str, line: &str) -> Option<usize> {
    let prefix = prefix.as_bytes();
    let line = line.as_bytes();
    let body = prefix.trim_ascii_end().len();
    let mut here = 0;
    let mut there = 0;
    while here < body {
        let byte = prefix[here];
        let other = *line.get(there)?;
        match byte {
            b'0'..=b'9' if other.is_ascii_digit() => {
                here = text::end_of_run(prefix, here, |byte| byte.is_ascii_digit());
                there = text::end_of_run(line, there, |byte| byte.is_ascii_digit());
            }
            b' ' if other == b' ' => {
                here = text::end_of_run(prefix, here, |byte| byte == b' ');
                there = text::end_of_run(line, there, |byte| byte == b' ');
            }
            _ if byte == other || may_differ(&prefix[..here], byte, other) => (here, there) = (here + 1, there + 1),
            _ => return None,
        }
    }
    // The spaces after it are exact, so that a continuation line keeps its indent.
    if there == line.len() {
        Some(there).filter(|&it| it > 0)
    } else {
        line[there..].starts_with(&prefix[body..]).then_some(there + prefix.len() - body)
    }
}

fn may_differ(before: &[u8], byte: u8, other: u8) -> bool {
    match (byte, other) {
        (b'P' | b'F', b'P' | b'F') => before.ends_with(b"stderr ") || before.ends_with(b"stdout "),
        // grep marks a match with colons, and the lines around it with hyphens.
        (b':' | b'-', b':' | b'-') => !before.contains(&b' '),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_learned_prefix_comes_off_a_continuation_line_and_leaves_its_indent() {
        let mut prefixes = Prefixes::default();
        let none = Openings { first_words: &[], last_words: &[] };
        assert_eq!(prefixes.find("job 9 ~ I0101 00:00:00.000000 1 a.go:1] x", &none), Some(8));
        assert_eq!(prefixes.recall("job  10 ~ \tindented"), Some(10));
        assert_eq!(prefixes.find("somebody's words", &none), None);
    }
}
