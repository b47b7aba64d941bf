//! The way that nearly every line of a plain log takes: from its header straight to its record.

use super::Rest;
use crate::{
    Refusal,
    input::{peel::Peeler, sink::Sink},
    syntax::{
        header::{self, Header},
        line,
    },
    text,
    time::{MILLISECOND, SECOND, Yearless},
};

/// No header is longer.
const HEADER_BYTES: usize = 256;

/// Takes lines while each is plainly one whole line, oldest first, and returns how many bytes they were.
///
/// The line after it shows that too, so each header is parsed one line ahead. `lines` counts the lines.
pub(super) fn take(all: Rest, lines: &mut u32, peeler: &mut Peeler, sink: &mut Sink) -> Result<usize, Refusal> {
    let text = text::head(all.text, all.wanted + HEADER_BYTES);
    let mut rest = text;
    let mut header = header::parse(text);
    let mut before = Yearless::default();
    loop {
        let skipped = match &header {
            Some(header) if header.padded => header.length(),
            _ => match line::of_trace(rest) {
                Some(trace) => trace.id.len(),
                None => break,
            },
        };
        let Some(end) = end_of_line(rest, skipped).filter(|end| end + HEADER_BYTES < rest.len()) else { break };
        let line = rest[..end].trim_ascii_end();
        let after = &rest[end + 1..];
        let next = header::parse(after);
        if next.is_none() && !after.starts_with("Trace[") && !after.starts_with('\t') {
            break;
        }
        match header {
            Some(header) if next.is_some_and(|next| may_turn(before, &header, &next)) => break,
            Some(header) => {
                peeler.plain_record(line, header, lines.saturating_add(1), sink)?;
                before = header.time;
            }
            None if peeler.continues_trace(line, sink) => {}
            None => break,
        }
        rest = after;
        header = next;
        *lines = lines.saturating_add(1);
    }
    Ok(text.len() - rest.len())
}

/// Whether a stretch that is newest first may begin here. klog takes the time before its lock, so in the middle of
/// a busy second a small step back is normal.
#[inline]
fn may_turn(before: Yearless, header: &Header, next: &Header) -> bool {
    next.time < header.time && (header.time.0 - next.time.0 > MILLISECOND || (header.time.0 - before.0).abs() > SECOND)
}

/// `None` also for a line with a second header, a Markdown link or a curly quote. One search finds all four.
#[inline]
fn end_of_line(text: &str, mut from: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    loop {
        let at = from + memchr::memchr3(b'\n', b']', 0xe2, &bytes[from..])?;
        match bytes[at] {
            b'\n' => return Some(at),
            b']' if bytes.get(at + 1) != Some(&b'(') && header::ending_at(text, at).is_none() => from = at + 1,
            _ => return None,
        }
    }
}
