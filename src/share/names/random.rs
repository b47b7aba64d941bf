//! Long strings that look drawn at random, whatever stands around them. Most secrets are, and few names.
//!
//! Words, also in camel case, keep to small letters for several characters at a time. Random text changes between
//! capitals, small letters and digits about every second character.

use std::ops::Range;

use super::{Found, Kind, shapes};
use crate::text;

/// Of a string in both cases. One in a single case has less to tell it by.
const SHORTEST: usize = 20;
const SHORTEST_IN_ONE_CASE: usize = 24;
/// From a key of 128 bits to one of 512.
const HEX_LENGTHS: Range<usize> = 32..129;
/// After one of these, hex names a container, an image or a commit.
const BEFORE_AN_ID: [&str; 12] =
    ["id", "sha", "hash", "sum", "commit", "container", "sandbox", "digest", "revision", "pod", "task", "serial"];

pub(super) fn find(text: &str, found: &mut Vec<Found>) {
    let bytes = text.as_bytes();
    let is_in = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-');
    let mut at = 0;
    while at + SHORTEST <= bytes.len() {
        // No string that is long enough begins before a byte that is in none.
        if let Some(gap) = bytes[at..at + SHORTEST].iter().rposition(|&byte| !is_in(byte)) {
            at += gap + 1;
            continue;
        }
        let end = text::end_of_run(bytes, at + SHORTEST, is_in);
        let escape = match bytes[..at] {
            [.., b'%'] => 2,
            [.., b'\\'] if bytes[at] == b'u' => 5,
            [.., b'\\'] => 1,
            _ => 0,
        };
        in_run(text, at + escape..end, found);
        at = end;
    }
}

/// The run may be one string in base64, or a path or a name of which one part is random.
fn in_run(text: &str, run: Range<usize>, found: &mut Vec<Found>) {
    let mut keep = |place: Range<usize>| {
        let padding = text[place.end..].bytes().take(2).take_while(|&byte| byte == b'=').count();
        found.push(Found { place: place.start..place.end + padding, kind: Kind::Token });
    };
    // From the first part that is no plain word to the last.
    let mut core: Option<Range<usize>> = None;
    let mut start = run.start;
    for part in text.as_bytes()[run].split(|byte| !byte.is_ascii_alphanumeric()) {
        let place = start..start + part.len();
        let part = &text[place.clone()];
        start = place.end + 1;
        // The apiserver names its lease by a hash, and the kubelet a pod's cgroup by its id.
        let is_id = || text[..place.start].ends_with("apiserver-") || part.starts_with("pod");
        if part.len() >= SHORTEST
            && !is_id()
            && (has_three_kinds(part) || is_mixed(part) || is_random_in_one_case(part) || is_key_in_hex(text, &place))
        {
            keep(place.clone());
        }
        if part.bytes().any(|byte| byte.is_ascii_uppercase()) {
            core = Some(core.map_or(place.start, |core| core.start)..place.end);
        }
    }
    if let Some(core) = core.filter(|core| is_mixed(&text[core.clone()])) {
        keep(with_neighbours(text, core));
    }
}

/// Takes in the parts on either side that are no words. In base64, some have no capital by chance.
fn with_neighbours(text: &str, core: Range<usize>) -> Range<usize> {
    let is_word =
        |part: &str| part.len() > 2 && part.bytes().all(|byte| byte.is_ascii_lowercase()) || shapes::is_version(part);
    let is_odd = |part: &&str| !part.is_empty() && !is_word(part);
    let is_gap = |char: char| !char.is_ascii_alphanumeric();
    let before = text[..core.start].strip_suffix(['+', '/', '_', '-']).and_then(|it| it.rsplit(is_gap).next());
    let after = text[core.end..].strip_prefix(['+', '/', '_', '-']).and_then(|it| it.split(is_gap).next());
    let before = before.filter(is_odd).filter(|part| !text[..core.start - part.len() - 1].ends_with(['\\', '%']));
    core.start - before.map_or(0, |part| part.len() + 1)
        ..core.end + after.filter(is_odd).map_or(0, |part| part.len() + 1)
}

#[derive(Default)]
struct Makeup {
    capitals: usize,
    small: usize,
    digits: usize,
    /// Runs of digits, of capitals, and of small letters with at most one capital before them.
    stretches: usize,
}

impl Makeup {
    fn of(text: &str) -> Self {
        let mut makeup = Self::default();
        let mut before = [b' '; 2];
        for byte in text.bytes().filter(u8::is_ascii_alphanumeric) {
            let [earlier, last] = before;
            let goes_on = if byte.is_ascii_digit() {
                makeup.digits += 1;
                last.is_ascii_digit()
            } else if byte.is_ascii_uppercase() {
                makeup.capitals += 1;
                last.is_ascii_uppercase()
            } else {
                makeup.small += 1;
                last.is_ascii_lowercase() || last.is_ascii_uppercase() && !earlier.is_ascii_uppercase()
            };
            makeup.stretches += usize::from(!goes_on);
            before = [last, byte];
        }
        makeup
    }

    fn length(&self) -> usize {
        self.capitals + self.small + self.digits
    }
}

fn is_mixed(text: &str) -> bool {
    let makeup = Makeup::of(text);
    let length = makeup.length();
    let has_both_cases = 7 * makeup.capitals.min(makeup.small) >= length;
    length >= SHORTEST && has_both_cases && 10 * length <= 32 * makeup.stretches
}

/// No word or name in code has so many digits among letters of both cases.
fn has_three_kinds(part: &str) -> bool {
    let makeup = Makeup::of(part);
    makeup.digits >= 6 && makeup.capitals >= 2 && makeup.small >= 2
}

fn is_random_in_one_case(part: &str) -> bool {
    let makeup = Makeup::of(part);
    part.len() >= SHORTEST_IN_ONE_CASE
        && makeup.digits >= 3
        && part.len() <= 4 * makeup.stretches
        && !part.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Ids are hex too, but they stand in a path or after a word that says so.
fn is_key_in_hex(text: &str, place: &Range<usize>) -> bool {
    let before = &text.as_bytes()[place.start.saturating_sub(40)..place.start];
    HEX_LENGTHS.contains(&place.len())
        && text[place.clone()].bytes().all(|byte| byte.is_ascii_hexdigit())
        && text[place.clone()].contains(char::is_alphabetic)
        && matches!(before, [.., b' ' | b'"' | b'\'' | b'='])
        && !text[place.end..].starts_with(['/', '-', '_'])
        && {
            let before = String::from_utf8_lossy(before).to_ascii_lowercase().replace("invalid", "");
            !BEFORE_AN_ID.iter().any(|word| before.contains(word))
        }
}
