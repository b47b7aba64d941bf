//! Groups the warnings and errors that no rule knows by what stays the same in them.

use crate::{
    limits,
    record::values::{Captured, ValueId, Values},
    words,
};

#[derive(Default)]
pub(crate) struct Patterns {
    distinct: usize,
    shape: String,
}

impl Patterns {
    /// The value's `subject` is the pattern, and its `detail` the source file.
    pub fn intern(&mut self, file: &str, message: &str, values: &mut Values) -> ValueId {
        self.shape.clear();
        if self.distinct < limits::PATTERNS {
            let line = words::first_line(words::head(message, 400));
            // Half a word at the cut would make a pattern of each length.
            shape(if line.len() > 390 { line.rsplit_once(' ').map_or(line, |it| it.0) } else { line }, &mut self.shape);
        }
        let before = values.len();
        let subject = if self.shape.is_empty() { "…" } else { &self.shape };
        let id = values.intern(super::NONE, Captured { subject, detail: file, ..Captured::default() }, "");
        self.distinct += values.len() - before;
        id
    }
}

/// Masks the words that hold a digit, a path or a quoted name.
fn shape(message: &str, out: &mut String) {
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
