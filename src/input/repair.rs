//! Undoes what terminals, mail clients and web pages do to a line.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

static DAMAGE: LazyLock<Regex> = LazyLock::new(|| {
    let colour = r"\x1b\[[0-9;?]*[mK]";
    let link = r"\[(?<text>[^\[\]]{1,500})\]\((?:https?:|tel:|mailto:)[^ ()]*\)";
    Regex::new(&format!("{colour}|{link}|[\0\u{feff}\u{200b}]+|[\u{a0}\u{2007}\u{202f}“”„‘’]"))
        .expect("a valid pattern")
});

/// Every repair shortens the line.
pub(super) fn repair(line: &str) -> Cow<'_, str> {
    let bytes = line.as_bytes();
    let suspect = memchr::memchr3(0x1b, 0, 0xe2, bytes).is_some()
        || memchr::memchr3_iter(0xc2, 0xef, b']', bytes)
            .any(|at| matches!(bytes.get(at + 1), Some(0xa0 | 0xbb | b'(')));
    if !suspect {
        return line.into();
    }
    DAMAGE.replace_all(line, |found: &Captures| match (found.name("text"), &found[0]) {
        (Some(text), _) => text.as_str().to_owned(),
        (_, "“" | "”" | "„") => "\"".into(),
        (_, "‘" | "’") => "'".into(),
        (_, "\u{a0}" | "\u{2007}" | "\u{202f}") => " ".into(),
        _ => String::new(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn mends_colours_quotes_links_and_spaces() {
        let line = "\x1b[32mW0604\x1b[0m 16:22:[49.6 11](tel:49611)\u{a0}Post “[https://a/b](https://a/b)” [x] 3µs";
        assert_eq!(super::repair(line), r#"W0604 16:22:49.6 11 Post "https://a/b" [x] 3µs"#);
    }
}
