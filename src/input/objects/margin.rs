//! What stands before a line's own text.

use crate::time;

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// The time that a CI system or a runtime put before a line, if any, and the line.
pub(super) fn split_stamp(line: &str) -> (&str, &str) {
    // `gh run view --log` puts the job and the step first.
    let after_step = || leading_stamp(&line[memchr::memchr_iter(b'\t', line.as_bytes()).nth(1)? + 1..]);
    leading_stamp(line).or_else(after_step).unwrap_or(("", line))
}

/// Jenkins puts it in brackets.
fn leading_stamp(line: &str) -> Option<(&str, &str)> {
    let inside = line.strip_prefix('[');
    let text = inside.unwrap_or(line);
    let (_, rest) = time::leading_time(text).filter(|_| text.as_bytes()[10] == b'T')?;
    let stamp = &text[..text.len() - rest.len()];
    let rest = if inside.is_some() { rest.strip_prefix(']')? } else { rest };
    Some((stamp, if rest.is_empty() { rest } else { rest.strip_prefix(' ')? }))
}
