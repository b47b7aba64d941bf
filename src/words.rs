//! Numbers, lengths of time and lists as a sentence has them.

use std::borrow::Cow;

use memchr::arch::all::{is_equal, is_prefix};

use crate::time::{DAY, HOUR, MILLISECOND, MINUTE, SECOND, Time};

/// `12,345`
pub(crate) fn number(value: usize) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", number(value / 1000), value % 1000) }
}

/// `1 call`, `2 calls`. An `(s)` in the noun marks where its plural goes, if not at the end.
pub(crate) fn count(value: usize, noun: &str) -> String {
    let ending = if value == 1 { "" } else { "s" };
    let noun = if noun.contains("(s)") { noun.replace("(s)", ending) } else { format!("{noun}{ending}") };
    format!("{} {noun}", number(value))
}

pub(crate) fn times(value: usize) -> String {
    match value {
        1 => "once".into(),
        2 => "twice".into(),
        _ => count(value, "time"),
    }
}

/// `827 ms`, `3.7 s`, `18 min 29 s`
pub(crate) fn duration(length: Time) -> String {
    let two_units = |large: Time, large_name, small: Time, small_name| {
        let rounded = length + small / 2;
        match rounded % large / small {
            0 => format!("{} {large_name}", rounded / large),
            rest => format!("{} {large_name} {rest} {small_name}", rounded / large),
        }
    };
    match length {
        ..0 => format!("−{}", duration(-length)),
        0..MILLISECOND => format!("{length} µs"),
        MILLISECOND..999_500 => format!("{} ms", (length + 500) / MILLISECOND),
        999_500..59_950_000 => format!("{}.{} s", (length + 50_000) / SECOND, (length + 50_000) / 100_000 % 10),
        59_950_000..HOUR => two_units(MINUTE, "min", SECOND, "s"),
        HOUR..DAY => two_units(HOUR, "h", MINUTE, "min"),
        _ => two_units(DAY, "d", HOUR, "h"),
    }
}

/// `+3.7 s`
pub(crate) fn offset(length: Time) -> String {
    match length {
        0 => "+0 s".into(),
        ..0 => duration(length),
        _ => format!("+{}", duration(length)),
    }
}

pub(crate) fn bytes(size: u64) -> String {
    let (unit, name) = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")]
        .into_iter()
        .find(|&(unit, _)| size >= unit)
        .unwrap_or((1, "bytes"));
    match size * 10 / unit {
        tenths if tenths >= 100 || tenths % 10 == 0 => format!("{} {name}", tenths / 10),
        tenths => format!("{}.{} {name}", tenths / 10, tenths % 10),
    }
}

/// `a, b and c`; past `most` items, `a, b and 3 more`.
pub(crate) fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => {}
        more => shown.push(format!("{} more", number(more))),
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// At most `most` bytes of the text, ending on a whole character.
pub(crate) fn head(text: &str, most: usize) -> &str {
    let mut end = most.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}

/// `strip_prefix` for the way that every line takes. In wasm built for size, that one is three calls and a byte loop.
#[inline(always)]
pub(crate) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    if is_prefix(text.as_bytes(), prefix.as_bytes()) { text.get(prefix.len()..) } else { None }
}

/// `==`, which in wasm compares one byte at a time.
pub(crate) fn same(one: &str, other: &str) -> bool {
    let ((ones, one_rest), (others, other_rest)) = (one.as_bytes().as_chunks(), other.as_bytes().as_chunks());
    let mut at = 0;
    while at < ones.len() && at < others.len() && u128::from_ne_bytes(ones[at]) == u128::from_ne_bytes(others[at]) {
        at += 1;
    }
    one.len() == other.len() && at == ones.len() && is_equal(one_rest, other_rest)
}

/// Where the run of bytes ends that starts at `from`.
#[inline(always)]
pub(crate) fn skip(bytes: &[u8], mut from: usize, over: impl Fn(u8) -> bool) -> usize {
    while from < bytes.len() && over(bytes[from]) {
        from += 1;
    }
    from
}

pub(crate) fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

/// The text, or its beginning and an ellipsis. The cut falls between words, since redaction would miss half a name.
pub(crate) fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let beginning = head(text, most);
    let words = beginning.rsplit_once([' ', ',']).map(|(words, _)| words).filter(|words| words.len() + 100 > most);
    format!("{}…", words.unwrap_or(beginning).trim_end()).into()
}

/// The text on one line, with nothing that a terminal would obey or that reorders what is around it.
pub(crate) fn printable(text: &str) -> String {
    let shown = |char: char| match char {
        '\n' | '\t' | '\r' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if char.is_control() => char::REPLACEMENT_CHARACTER,
        _ => char,
    };
    text.chars().map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_that_differ_anywhere_are_not_the_same() {
        let text = "a".repeat(40);
        for at in 0..text.len() {
            assert!(same(&text[..at], &text[..at]) && !same(&text, &text[..at]) && !same(&text[..at], &text));
            assert!(!same(&text, &format!("{}b{}", &text[..at], &text[at + 1..])));
        }
    }

    #[test]
    fn durations_round_into_the_next_unit() {
        let cases = [
            (40, "40 µs"),
            (827_367, "827 ms"),
            (999_700, "1.0 s"),
            (59_990_000, "1 min"),
            (1_109 * SECOND, "18 min 29 s"),
            (3 * DAY + HOUR, "3 d 1 h"),
        ];
        for (length, text) in cases {
            assert_eq!(duration(length), text);
        }
    }

    #[test]
    fn lists_and_counts_read_as_prose() {
        assert_eq!(list(["a", "b", "c", "d"], 2), "a, b and 2 more");
        assert_eq!(count(12_005, "line(s) of text"), "12,005 lines of text");
        assert_eq!(bytes(2 << 30), "2 GiB");
    }
}
