//! Groups the warnings and errors that no rule knows by what stays the same in them.

use crate::{
    limits,
    model::{Captured, FactId, Facts, Field},
    text,
};

#[derive(Default)]
pub(crate) struct Patterns {
    pub distinct: usize,
    shape: String,
}

impl Patterns {
    /// The fact names the pattern and the source file.
    pub fn intern(&mut self, file: &str, message: &str, facts: &mut Facts) -> FactId {
        self.shape.clear();
        if self.distinct < limits::PATTERNS {
            let line = text::first_line(text::head(message, 400));
            // Half a word at the cut would make a pattern of each length.
            shape(if line.len() > 390 { line.rsplit_once(' ').map_or(line, |it| it.0) } else { line }, &mut self.shape);
        }
        let mut captured = Captured::default();
        captured.set(Field::Pattern, if self.shape.is_empty() { "…" } else { &self.shape });
        captured.set(Field::SourceFile, file);
        let before = facts.len();
        let id = facts.intern(&captured, text::first_line(message));
        self.distinct += facts.len() - before;
        id
    }
}

/// Masks the words that hold a digit, a path or a quoted name.
pub(crate) fn shape(message: &str, out: &mut String) {
    for word in message.split_ascii_whitespace().take(14) {
        let (key, value) = word.split_once('=').unwrap_or(("", word));
        let is_name = value.matches('"').count() >= 2 && !out.is_empty();
        let varies = is_name || value.bytes().any(|byte| byte.is_ascii_digit() || byte == b'/');
        if varies && key.is_empty() && out.ends_with(" *") {
            continue;
        }
        out.extend([
            if out.is_empty() { "" } else { " " },
            key,
            if key.is_empty() { "" } else { "=" },
            if varies { "*" } else { value },
        ]);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn masks_what_varies() {
        let mut out = String::new();
        super::shape(r#""Sync failed" pod="web" at 10.0.0.1:80 in 3ms 4ms for "cart""#, &mut out);
        assert_eq!(out, r#""Sync failed" pod=* at * in * for *"#);
    }
}
