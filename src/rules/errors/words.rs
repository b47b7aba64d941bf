//! An error's own words, apart from the quoting of its carriers and from what people write around it.

use std::borrow::Cow;

use crate::{
    model::{Captured, Field},
    rules::chain,
    text,
};

/// An error chain is shorter. Ansible puts a command's whole output before it.
const READ_BYTES: usize = 16 << 10;

/// On one line with single spaces, however often it was quoted, folded or boxed.
pub(crate) fn plain(error: &str) -> Cow<'_, str> {
    let error = text::head(error, READ_BYTES);
    if memchr::memchr3(b'\\', b'\n', b'\t', error.as_bytes()).is_none() && !error.contains('│') && !error.contains("  ")
    {
        return error.into();
    }
    let mut error = Cow::from(error);
    if error.contains("\\u00") {
        error = error.replace("\\u003c", "<").replace("\\u003e", ">").replace("\\u0026", "&").into();
    }
    let mut out = String::with_capacity(error.len());
    let mut chars = error.chars().peekable();
    while let Some(char) = chars.next() {
        let char = match (char, chars.peek()) {
            ('\\', Some('\\' | '"' | '\'')) => continue,
            ('\\', Some('n' | 't' | 'r')) => chars.next().map_or(' ', |_| ' '),
            ('\n' | '\t' | '│', _) => ' ',
            _ => char,
        };
        if char != ' ' || !out.is_empty() && !out.ends_with(' ') {
            out.push(char);
        }
    }
    out.into()
}

/// Without what a logger, a Status or a tool puts after it.
pub(super) fn own(reason: &str) -> &str {
    const TRAILERS: [&str; 11] = [
        "\",\"reason\"",
        "\", \"reason\"",
        "\", Reason:",
        "\", \"stderr_lines",
        "\",\"stacktrace",
        "\" logger=",
        "; if you choose to ignore",
        " To see the stack trace",
        "[preflight] If you know",
        " Please review the fields",
        " Received status: ",
    ];
    let end = TRAILERS.iter().filter_map(|trailer| reason.find(trailer)).chain(chain::next_pair(reason)).min();
    let reason = reason[..end.unwrap_or(reason.len())].trim_matches([' ', '-', ',']);
    let reason = reason.strip_prefix("1 error occurred: * ").unwrap_or(reason);
    let is_grpcs = reason.starts_with("code = ") || reason.starts_with("rpc error: code = ");
    let reason = reason.split_once(" desc = ").filter(|_| is_grpcs).map_or(reason, |(_, description)| description);
    let closed = reason.trim_end_matches('}').strip_suffix('"');
    closed.filter(|_| reason.matches('"').count() % 2 == 1).unwrap_or(reason)
}

/// The chain from the link in which this offset lies.
pub(super) fn link_at(error: &str, at: usize) -> &str {
    let before = &error[..at];
    let start = [": ", "=\"", ":\"", "] "].iter().filter_map(|end| before.rfind(end)).max().map_or(0, |end| end + 2);
    text::head(own(&error[start..]), 200)
}

/// Keeps what a Status is about. apimachinery words that as `RESOURCE "NAME" is forbidden`.
pub(super) fn name_object<'a>(captured: &mut Captured<'a>, error: &'a str) {
    const VERDICTS: [&str; 4] = ["\" is invalid", "\" is forbidden", "\" not found", "\" already exists"];
    let before = VERDICTS.iter().find_map(|verdict| error.split_once(verdict)).map_or("", |(before, _)| before);
    if let Some((before, object)) = before.rsplit_once(" \"").filter(|(_, object)| !object.contains(' ')) {
        captured.add(Field::Resource, before.rsplit([' ', '"', '[']).next().unwrap_or_default());
        captured.add(Field::Object, object);
    }
}

/// Empty if the error names none.
pub(super) fn image(error: &str) -> &str {
    let image = chain::word_after(error, &["sandbox image ", "pull image ", "unpack image ", "pulling image "]);
    if image.contains(['/', ':']) { image } else { "" }
}

pub(super) fn speak_of_a_cluster(error: &str) -> bool {
    const WORDS: [&str; 15] = [
        "API group",
        "apiserver",
        "webhook",
        "kube",
        "Kube",
        "k8s",
        "k3s",
        "rke2",
        "luster",
        "etcd",
        "API server",
        "namespace",
        "helm",
        "talos",
        "CRD",
    ];
    WORDS.iter().any(|word| error.contains(word))
}

/// Whether an error may follow, on this line or on those under it.
pub(super) fn open_an_error(line: &str) -> bool {
    let line = line.trim_start_matches(['│', ' ']);
    let is_status = ["message: ", "Message: "].iter().any(|key| line.starts_with(key));
    ["Error", "error", "ERROR"].iter().any(|word| line.starts_with(word)) && line.contains(':')
        || is_status && (line.contains("rror") || line.contains("ail"))
}

/// `$ kubectl …`, `ana@laptop:~$ helm …` or `+ kubeadm …`
pub(super) fn are_a_prompt(line: &str) -> bool {
    let mut signs = ["$ ", "# ", "% ", "+ ", "❯ ", "> "].iter().filter_map(|sign| line.split_once(sign));
    // zerolog puts `>` after a source file, whose path can have a module's `@`.
    let is_user_and_host = |it: &str| it.contains('@') && it.len() < 80 && !it.contains(": ") && !it.contains(".go:");
    signs.any(|(before, _)| before.is_empty() || is_user_and_host(before))
}

/// The words with which a pattern begins, if the line has them.
pub(super) fn start_in<'a>(line: &str, pattern: &'a str) -> Option<&'a str> {
    pattern.split('{').next().filter(|start| line.contains(start))
}

/// Whether somebody speaks of the error that begins at this offset, or asks about it.
pub(super) fn are_prose(line: &str, at: usize) -> bool {
    const WORDS: [&str; 14] =
        ["I", "i", "I'm", "I've", "my", "My", "we", "We", "our", "anyone", "says", "saw", "seeing", "seems"];
    let is_question = line.ends_with('?') && !line.ends_with("host or port?") && !line.ends_with("running?");
    let lead = line[..at].split(": ").next().unwrap_or_default();
    is_question || lead.split(' ').any(|word| WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_folding_and_boxes_come_off() {
        assert_eq!(plain("│ Error: Get \\\\\\\"a\\\\\\\":\\n\\t* b\n│   c"), "Error: Get \"a\": * b c");
    }

    #[test]
    fn a_reason_ends_where_its_carrier_goes_on() {
        for carried in [r#"a "b" c" logger="X""#, r#"a "b" c","reason":"Invalid"}"#, r#"a "b" c"}"#] {
            assert_eq!(own(carried), r#"a "b" c"#);
        }
    }
}
