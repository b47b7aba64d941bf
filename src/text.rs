//! Cutting a log's text, and making it safe to show.

use std::{borrow::Cow, sync::OnceLock};

use memchr::memmem::Finder;

/// A literal that many lines are searched for. `str::find` studies its pattern anew each time, and has no SIMD.
pub(crate) struct Needle {
    literal: &'static str,
    finder: OnceLock<Finder<'static>>,
}

impl Needle {
    pub const fn new(literal: &'static str) -> Self {
        Self { literal, finder: OnceLock::new() }
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<usize> {
        self.finder.get_or_init(|| Finder::new(self.literal)).find(text.as_bytes())
    }

    #[inline]
    pub fn is_in(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// The text after its first occurrence.
    pub fn after<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(&text[self.find(text)? + self.literal.len()..])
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

/// As `==`, which in wasm takes one byte at a time, and with AVX-512 is very slow on empty strings.
#[inline]
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    let (words, rest) = one.as_bytes().as_chunks::<8>();
    let (others, other_rest) = other.as_bytes().as_chunks::<8>();
    one.len() == other.len()
        && words.iter().zip(others).all(|(word, other)| u64::from_ne_bytes(*word) == u64::from_ne_bytes(*other))
        && memchr::arch::all::is_equal(rest, other_rest)
}

/// Where the run of bytes ends that starts at `from`.
#[inline(always)]
pub(crate) fn end_of_run(bytes: &[u8], mut from: usize, over: impl Fn(u8) -> bool) -> usize {
    while from < bytes.len() && over(bytes[from]) {
        from += 1;
    }
    from
}

pub(crate) fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

/// How many lines end in the text.
pub(crate) fn count_lines(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

/// Each line with its newline.
pub(crate) fn whole_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let line;
        (line, text) = text.split_at(text.len().min(first_line(text).len() + 1));
        Some(line).filter(|line| !line.is_empty())
    })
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
