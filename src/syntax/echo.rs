//! Cuts out the objects and values that a message repeats back. Any of them can be a Secret or a pod's environment.
//!
//! Validation quotes the value that it refused, and follows a forbidden update with a diff. The field manager prints
//! the value that had the wrong type, kine the bytes of the row that it wrote, and the kubelet a container's whole spec.
//! The reason and the field's path stay.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use super::nested::{self, Quote};
use crate::{literals::Literals, text};

/// It stands for what was cut out.
pub(crate) const LEFT_OUT: &str = "(not kept)";

/// A shorter list of numbers is no object.
const FEWEST_BYTES: usize = 12;

/// What follows a cue.
#[derive(Clone, Copy, PartialEq)]
enum Echo {
    /// The value of the field whose path stands before the cue.
    Refused,
    /// A Go value of any type.
    Mistyped,
    /// Everything after the first line.
    Diff,
    /// The rest of the brackets that the cue opens.
    Bracketed,
    /// The object or list under a JSON key, which the cue names.
    Member,
    /// A string, whose opening quote is next.
    Quoted,
    /// A piece of a document that did not parse, up to `|...`.
    Excerpt,
    /// A stored object as a list of numbers. The cue is its first bytes.
    Bytes,
}

const CUES: [(&str, Echo); 29] = [
    ("Invalid value: ", Echo::Refused),
    ("Unsupported value: ", Echo::Refused),
    ("Duplicate value: ", Echo::Refused),
    ("expected string, got ", Echo::Mistyped),
    (", got &", Echo::Mistyped),
    (", got map[", Echo::Bracketed),
    ("Forbidden: ", Echo::Diff),
    ("valueUnstructured{", Echo::Bracketed),
    ("&{map[", Echo::Bracketed),
    ("EnvVar{", Echo::Bracketed),
    ("[]byte{", Echo::Bracketed),
    ("[]uint8{", Echo::Bracketed),
    ("StringData:map[string]string{", Echo::Bracketed),
    ("\"data\"", Echo::Member),
    ("\"data\\", Echo::Member),
    ("\"stringData", Echo::Member),
    ("\"binaryData", Echo::Member),
    ("\"env\"", Echo::Member),
    ("\"env\\", Echo::Member),
    ("\" value:", Echo::Quoted),
    ("\"  value:", Echo::Quoted),
    ("Response Body\" body=", Echo::Quoted),
    ("Request Body\" body=", Echo::Quoted),
    ("Response Body: {", Echo::Bracketed),
    ("Request Body: {", Echo::Bracketed),
    (" ...|", Echo::Excerpt),
    // `k8s\0`, `k8s:` of an encrypted object, and `{"` of a custom resource.
    ("[107 56 115 0 ", Echo::Bytes),
    ("[107 56 115 58 ", Echo::Bytes),
    ("[123 34 ", Echo::Bytes),
];

/// A message of any component's, without what it echoes.
///
/// A refused string or number stays unless it is a Secret's or a variable's: it may be the flag that is wrong.
pub(crate) fn cut(message: &str) -> Cow<'_, str> {
    cut_with(message, |path| path.contains("data") || path.contains("Data") || path.ends_with(".value"))
}

/// The message of an answer to a request, without any value or object. A webhook can put anything there.
pub(crate) fn cut_from_status(message: &str) -> Cow<'_, str> {
    let kept = cut_with(message, |_| true);
    let mut objects = Vec::new();
    let mut done = 0;
    for (at, _) in kept.match_indices(['{', '[']) {
        if at >= done && (kept[at..].starts_with('{') || kept[..at].ends_with("map")) {
            let inside = inside_brackets(&kept, at);
            done = inside.end;
            objects.push(Cut::of(inside));
        }
    }
    objects.retain(|cut| !cut.place.is_empty());
    if objects.is_empty() { kept } else { without(&kept, objects).into() }
}

struct Cut<'a> {
    place: Range<usize>,
    /// It goes around what takes the echo's place, so that JSON stays JSON.
    quote: &'a str,
}

impl Cut<'_> {
    fn of(place: Range<usize>) -> Self {
        Self { place, quote: "" }
    }
}

/// `is_private` is asked about the path of a field whose refused value is no object.
fn cut_with(message: &str, is_private: fn(&str) -> bool) -> Cow<'_, str> {
    static FINDER: LazyLock<Literals> = LazyLock::new(|| Literals::new(CUES.map(|(cue, _)| cue)));
    let mut cuts = Vec::new();
    let mut done = 0;
    let mut has_sought_diff = false;
    for hit in FINDER.leftmost(message) {
        if hit.start < done {
            continue;
        }
        let cut = match CUES[hit.literal].1 {
            Echo::Refused => {
                let value = value_at(message, hit.end);
                done = value.end;
                let is_object = message[value.clone()].contains(['{', '\n']) || message[value.clone()].contains("map[");
                (is_object || is_private(path_before(&message[..hit.start]))).then(|| Cut::of(value))
            }
            Echo::Mistyped => Some(Cut::of(value_at(message, message[..hit.end].trim_end_matches('&').len()))),
            Echo::Diff if has_sought_diff => None,
            Echo::Diff => {
                has_sought_diff = true;
                diff_after(message, hit.end).map(Cut::of)
            }
            Echo::Bracketed => Some(Cut::of(inside_brackets(message, hit.end - 1))),
            Echo::Member => member(message, hit.start),
            Echo::Quoted => Quote::at(message, hit.end).map(|quote| Cut::of(quote.inside(message))),
            Echo::Excerpt => {
                let end = message[hit.end..].find("|...").map_or(end_of(message), |length| hit.end + length);
                Some(Cut::of(hit.end..end))
            }
            Echo::Bytes => {
                let start = hit.start + 1;
                let end = text::end_of_run(message.as_bytes(), start, |byte| byte.is_ascii_digit() || byte == b' ');
                (message[start..end].split(' ').count() >= FEWEST_BYTES).then(|| Cut::of(start..end))
            }
        };
        if let Some(cut) = cut.filter(|cut| !cut.place.is_empty()) {
            // The first line of a message with a diff may have cues of its own.
            if CUES[hit.literal].1 != Echo::Diff {
                done = cut.place.end;
            }
            cuts.push(cut);
        }
    }
    if cuts.is_empty() { message.into() } else { without(message, cuts).into() }
}

fn without(message: &str, mut cuts: Vec<Cut>) -> String {
    cuts.sort_by_key(|cut| cut.place.start);
    let mut kept = String::new();
    let mut done = 0;
    for Cut { place, quote } in cuts {
        if place.start >= done {
            kept.extend([&message[done..place.start], quote, LEFT_OUT, quote]);
        }
        done = done.max(place.end);
    }
    kept + &message[done..]
}

/// The `spec.replicas` of `… spec.replicas: `.
fn path_before(before: &str) -> &str {
    before.trim_end_matches([':', ' ']).rsplit(' ').next().unwrap_or_default()
}

/// A string, a Go value such as `[]core.EnvVar{…}`, JSON, or a bare word. It ends at the `: ` before the reason.
fn value_at(message: &str, start: usize) -> Range<usize> {
    let bytes = message.as_bytes();
    if message[start..].starts_with(LEFT_OUT) {
        return start..start;
    }
    if let Some(quote) = Quote::at(message, start) {
        let end = quote.inside(message).end;
        return start..Quote::at(message, end).map_or(end, |closing| closing.end);
    }
    let mut at = start;
    while at < bytes.len() {
        match bytes[at] {
            b'{' | b'[' | b'(' => match nested::closing_bracket(message, at) {
                Some(closing) => at = closing + 1,
                None => return start..end_of(message).max(start),
            },
            b' ' if message[..at].ends_with("interface") => at += 1,
            b' ' | b':' | b',' | b']' | b'"' | b'\\' | b'\n' => break,
            _ => at += 1,
        }
    }
    start..at
}

/// Up to the message's end if it is cut short.
fn inside_brackets(message: &str, opening: usize) -> Range<usize> {
    opening + 1..nested::closing_bracket(message, opening).unwrap_or(end_of(message).max(opening + 1))
}

/// `key` is the place of the quote that opens the key.
fn member(message: &str, key: usize) -> Option<Cut<'_>> {
    let name_end = text::end_of_run(message.as_bytes(), key + 1, |byte| byte.is_ascii_alphabetic());
    let closing = Quote::at(message, name_end)?;
    let value = message[closing.end..].strip_prefix(':')?.trim_start_matches(' ');
    let start = message.len() - value.len();
    if !value.starts_with(['{', '[']) {
        return None;
    }
    let end = nested::closing_bracket(message, start).map_or(end_of(message).max(start), |closing| closing + 1);
    Some(Cut { place: start..end, quote: &message[name_end..closing.end] })
}

/// The lines after the one that holds `from`, if some of them are a diff's. A newline may be an escape.
fn diff_after(message: &str, from: usize) -> Option<Range<usize>> {
    let rest = &message[from..];
    let marks = ["\n-", "\n+", "\n\t-", "\n\t+", "\\n-", "\\n+"];
    marks.iter().find(|mark| rest.contains(*mark))?;
    let newline = rest.find('\n').into_iter().chain(rest.find("\\n")).min()?;
    let start = from + rest[..newline].trim_end_matches('\\').len();
    Some(start..end_of(message).max(start))
}

/// Before the quote and the brace that close a structured record.
fn end_of(message: &str) -> usize {
    let inside = message.strip_suffix("\"}").or(message.strip_suffix('"'));
    inside.filter(|inside| !inside.ends_with('\\')).unwrap_or(message).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_and_the_path_stay_and_the_value_goes_at_any_depth_of_quoting() {
        for (message, kept) in [
            (
                r#"patch: Invalid value: "{\"data\":{\"a\":\"zq\"}}": strict decoding error"#,
                "patch: Invalid value: (not kept): strict decoding error",
            ),
            (
                r#"spec.env: Invalid value: []core.EnvVar{core.EnvVar{Value:"z}q"}}: too many"#,
                "spec.env: Invalid value: (not kept): too many",
            ),
            (
                r#"spec: Invalid value: map[string]interface {}{"a":"zq"}: immutable"#,
                "spec: Invalid value: (not kept): immutable",
            ),
            (r#"data[a]: Invalid value: "z\"q": bad"#, "data[a]: Invalid value: (not kept): bad"),
            (
                r#".stringData.pin: expected string, got &value.valueUnstructured{Value:"zq"}"#,
                ".stringData.pin: expected string, got (not kept)",
            ),
            (
                "spec: Forbidden: may not change\n  core.PodSpec{\n- zq\n+ qz\n}",
                "spec: Forbidden: may not change(not kept)",
            ),
            (
                "values(?) : [[/registry/a 1 0 [107 56 115 0 10 12 10 2 118 49 18 6 83] []]]",
                "values(?) : [[/registry/a 1 0 [(not kept)] []]]",
            ),
            (r#"request_put:<key:"/a" value:"k8s\000zq" >"#, r#"request_put:<key:"/a" value:"(not kept)" >"#),
            (r#"patch {"data":{"a":"zq"},"kind":"Secret"}"#, r#"patch {"data":"(not kept)","kind":"Secret"}"#),
            (r#"found in #9 byte of ...|"a":"zq|..., so"#, "found in #9 byte of ...|(not kept)|..., so"),
            ("&Container{Env:[]EnvVar{EnvVar{Name:A,Value:zq,},},}", "&Container{Env:[]EnvVar{(not kept)},}"),
            (r#"url: Invalid value: "http://a": not https"#, r#"url: Invalid value: "http://a": not https"#),
        ] {
            let mut message = message.to_owned();
            let mut kept = kept.to_owned();
            for _ in 0..2 {
                assert_eq!(cut(&message), kept);
                assert_eq!(cut(&kept), kept);
                message = serde_json::to_string(&message).unwrap();
                kept = serde_json::to_string(&kept).unwrap();
            }
        }
    }

    #[test]
    fn a_status_keeps_no_value_and_no_object() {
        assert_eq!(
            cut_from_status(r#"[a: Invalid value: "zq": bad, b: Duplicate value: 7], in {"k":"zq"} or map[k:zq]"#),
            "[a: Invalid value: (not kept): bad, b: Duplicate value: (not kept)], in {(not kept)} or map[(not kept)]"
        );
    }
}
