//! Finds the lines again in text whose newlines were collapsed.

use memchr::memmem;

use crate::record::{header, trace};
use crate::sort::SortByNumber;

/// Where the next klog record starts, in text that begins in the middle of one.
pub(super) fn next_record(text: &str) -> Option<usize> {
    let json = memmem::find(text.as_bytes(), b"} {\"ts\":").map(|at| at + 2);
    let before_json = &text[..json.unwrap_or(text.len())];
    header::all(before_json).next().map(|(start, _)| start).or(json)
}

/// Where the lines after the first begin.
///
/// A header as klog padded it, inside a line of a text that is not `flat`, is quoted by the message around it.
pub(super) fn starts(line: &str, flat: bool) -> Vec<usize> {
    let mut starts: Vec<usize> = header::all(line)
        .filter(|&(start, header)| start > 0 && (flat || !header.padded))
        .map(|(start, _)| start)
        .collect();
    let reflowed = flat
        || !starts.is_empty()
        || header::parse(line).is_some_and(|header| !header.padded)
        || line.starts_with("{\"") && line.contains("} {\"");
    if !reflowed {
        return starts;
    }
    if line.starts_with("{\"") {
        starts.clear();
    }
    let bytes = line.as_bytes();
    let after = |marker: &'static str| memmem::find_iter(bytes, marker).map(|at| at + 1);
    // The first `Trace[` follows its header, or opens a JSON message.
    starts
        .extend(after(" Trace[").filter(|&at| trace::after_id(&line[at..]).is_some_and(|rest| !rest.starts_with('"'))));
    starts.extend(after(" {\"level\":\"").chain(after(" {\"ts\":")));
    let is_own_line =
        |&at: &usize| !line[..at - 1].ends_with([':', ',', ']', '=']) && !line[..at].ends_with("Observed a ");
    let is_exit = |&at: &usize| {
        ["unknown ", "invalid ", "open ", "failed to ", "context deadline"]
            .iter()
            .any(|it| line[at + 7..].starts_with(it))
    };
    starts.extend(after(" Error: ").filter(is_own_line).filter(is_exit));
    let has_stack = |&at: &usize| crate::words::head(&line[at..], 400).contains(" goroutine ");
    starts.extend(after(" panic: ").chain(after(" fatal error: ")).filter(is_own_line).filter(has_stack));
    starts.extend(
        after(" ... ")
            .chain(after(" … "))
            .filter(|&at| line[at..].split_once(' ').is_some_and(|(_, next)| header::parse(next).is_some())),
    );
    starts.sort_by_number(|&start| start as i64);
    starts.dedup();
    starts
}
