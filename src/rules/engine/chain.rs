//! Go's errors are chains: `what was tried: what that needed: why it failed`. The last link decides.

use crate::text;

/// The error's first line, without the quotes, pairs and remarks that a logger put around it.
///
/// It takes the rest of a message in either form: `: ERROR`, or `" err="ERROR" key="value"`.
pub(crate) fn bare(rest: &str) -> &str {
    let value =
        [" err=", " error="].iter().find_map(|key| text::first_line(rest).find(key).map(|at| &rest[at + key.len()..]));
    let error =
        value.filter(|value| value.starts_with(['"', '<'])).unwrap_or(rest).trim_start_matches([':', ' ', '\n']);
    let (error, is_quoted) = match (error.strip_prefix('<'), error.strip_prefix('"')) {
        (Some(block), _) if block.starts_with(['\n', ' ']) => (block.trim_ascii_start(), false),
        (_, Some(quoted)) if !is_quoted_word(quoted) => (quoted, true),
        _ => (error, false),
    };
    let line = text::first_line(error).trim_ascii_end();
    let line = next_pair(line).map_or(line, |quote| &line[..quote]);
    let line = line.trim_end_matches("; reinitializing...").trim_end_matches(". Reconnecting...");
    let quotes = line.matches('"').count() - line.matches("\\\"").count();
    if is_quoted || quotes % 2 == 1 { line.strip_suffix('"').unwrap_or(line) } else { line }
}

/// Given what follows an opening quote: whether that quote closes in the middle of the error, as in `"x" is unknown`.
fn is_quoted_word(quoted: &str) -> bool {
    let closing = unescaped_quotes(quoted).next();
    closing
        .is_some_and(|at| !text::first_line(&quoted[at + 1..]).trim_ascii().is_empty() && next_pair(quoted) != closing)
}

fn unescaped_quotes(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'"', text.as_bytes()).filter(|&at| !text[..at].ends_with('\\'))
}

/// The quote that closes a value before another `key=`.
pub(crate) fn next_pair(text: &str) -> Option<usize> {
    unescaped_quotes(text).find(|&at| {
        let key = text[at + 1..].strip_prefix(' ').and_then(|rest| text::head(rest, 40).split_once('='));
        key.is_some_and(|(key, _)| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    })
}

/// As many whole links from the chain's end as fit in `most` bytes, and the last however long it is.
pub(crate) fn tail(error: &str, most: usize) -> &str {
    let mut depth = 0usize;
    let mut is_quoted = false;
    let mut start = 0;
    let bytes = error.as_bytes();
    for (at, &byte) in bytes.iter().enumerate() {
        if error.len() - start <= most {
            break;
        }
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'{' | b'[' | b'(' if !is_quoted => depth += 1,
            b'}' | b']' | b')' if !is_quoted => depth = depth.saturating_sub(1),
            b':' if depth == 0 && !is_quoted && bytes.get(at + 1) == Some(&b' ') && at + 2 < bytes.len() => {
                start = at + 2
            }
            _ => {}
        }
    }
    &error[start..]
}

/// The word that the text starts with, without the quotes and the punctuation around it.
pub(crate) fn word(text: &str) -> &str {
    let text = text.trim_start_matches(['"', '\\', '\'']);
    text.split([' ', '"', '\\', '\'', '=', ',', ';', ')', '\n']).next().unwrap_or_default().trim_end_matches([':', '.'])
}

/// The word after the first of these leads that the text has. Empty if it has none.
pub(crate) fn word_after<'a>(text: &'a str, leads: &[&str]) -> &'a str {
    // Most texts have none, and `contains` tells that without studying the lead first.
    let lead = leads.iter().find(|lead| text.contains(**lead));
    lead.and_then(|lead| text.split_once(lead)).map_or("", |(_, rest)| word(rest))
}

/// A failed HTTP request, which Go prints as `Post "URL": ERROR`.
pub(crate) struct Request<'a> {
    pub host: &'a str,
    pub error: &'a str,
}

pub(crate) fn request(error: &str) -> Option<Request<'_>> {
    let slashes = memchr::memchr_iter(b'/', error.as_bytes());
    slashes.filter(|&at| error[..at].ends_with(':') && error[at..].starts_with("//")).take(3).find_map(|at| {
        let method = &error[..memchr::memrchr(b' ', &error.as_bytes()[..at])? + 1];
        let rest = &error[at + 2..];
        let end = text::end_of_run(rest.as_bytes(), 0, |byte| !matches!(byte, b'/' | b'"' | b'\\' | b'?' | b' '));
        let host = &rest[memchr::memrchr(b'@', &rest.as_bytes()[..end]).map_or(0, |user| user + 1)..end];
        let host = host.trim_end_matches(':');
        let error = memchr::memchr(b' ', rest.as_bytes()).map_or("", |space| &rest[space + 1..]);
        ["Post ", "Get ", "Put ", "Patch ", "Head ", "Delete "]
            .iter()
            .any(|it| method.ends_with(it))
            .then_some(Request { host, error })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_error_out_of_what_a_logger_put_around_it() {
        for (logged, error) in [
            (r#""a \"b\": c" logger="X""#, r#"a \"b\": c"#),
            (r#""ends in \"b\"""#, r#"ends in \"b\""#),
            (r#""x" is unknown"#, r#""x" is unknown"#),
            (r#"no such file" addr="/a""#, "no such file"),
            ("<\n\tfirst\n\tsecond\n >", "first"),
            (r#", will retry" err="EOF" interval="1s""#, "EOF"),
            ("EOF; reinitializing...", "EOF"),
        ] {
            assert_eq!(bare(logged), error);
        }
    }

    #[test]
    fn a_tail_is_whole_links() {
        let error = r#"loading: file "a: b": tls: key [x: y] does not match"#;
        assert_eq!(tail(error, 100), error);
        assert_eq!(tail(error, 40), "tls: key [x: y] does not match");
        assert_eq!(tail(error, 5), "key [x: y] does not match");
    }
}
