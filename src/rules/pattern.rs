//! A rule's pattern, compiled: captures between literals. Any rule may fire on every line, so there is no regex.

use memchr::memmem::Finder;

use crate::{record::values::Captured, words};

pub(crate) struct Pattern {
    /// The capture before the first literal, which takes one word. With it the pattern floats.
    leading: Option<&'static str>,
    pub first: &'static str,
    /// Each capture, with the literal that ends it.
    rest: Vec<(&'static str, Option<Finder<'static>>)>,
    /// How much of a message it spells out.
    pub literal_bytes: usize,
}

impl Pattern {
    pub fn new(pattern: &'static str) -> Self {
        // Messages lose their opening quote too: JSON does not say whether one had it.
        let mut pieces = pattern.strip_prefix('"').unwrap_or(pattern).split('{');
        let mut first = pieces.next().unwrap_or_default();
        let mut rest: Vec<_> = pieces.filter_map(|piece| piece.split_once('}')).collect();
        let literal_bytes = first.len() + rest.iter().map(|(_, literal)| literal.len()).sum::<usize>();
        let mut leading = None;
        if first.is_empty() {
            let (name, literal) = rest.remove(0);
            (leading, first) = (Some(name), literal);
        }
        let rest = rest.into_iter().map(|(name, literal)| (name, (!literal.is_empty()).then(|| Finder::new(literal))));
        Self { leading, first, rest: rest.collect(), literal_bytes }
    }

    pub fn floats(&self) -> bool {
        self.leading.is_some()
    }

    /// The captures and `{error}`, given that the first literal stands at `at`.
    pub fn capture<'a>(&self, message: &'a str, at: usize) -> Option<(Captured<'a>, &'a str)> {
        let (mut captured, mut error) = (Captured::default(), "");
        let mut keep = |name: &str, text: &'a str| {
            let value = || words::first_line(text).trim_ascii().trim_matches(['"', '\\']);
            match name.as_bytes() {
                b"subject" => captured.subject = value(),
                b"detail" => captured.detail = value(),
                b"note" => captured.note = value(),
                b"error" => error = text,
                _ => {}
            }
        };
        if let Some(name) = self.leading.filter(|name| !name.is_empty()) {
            keep(name, message[..at].rsplit([' ', '"']).next().unwrap_or_default());
        }
        let mut text = &message[at + self.first.len()..];
        for (name, literal) in &self.rest {
            let (end, next) = match literal {
                Some(literal) => literal.find(text.as_bytes()).map(|end| (end, end + literal.needle().len()))?,
                None => (text.len(), text.len()),
            };
            keep(name, &text[..end]);
            text = &text[next..];
        }
        Some((captured, error))
    }
}
