//! The klog header, `Lmmdd hh:mm:ss.uuuuuu ppppppp file.go:line] `.
//!
//! Defined in <https://github.com/kubernetes/klog/blob/main/klog.go>. It has no year and no zone, and verbose
//! lines are plain `I`. Every line comes through here, so it is parsed by hand.

use std::fmt::Write;

use chrono::Datelike;

use crate::{
    model::Severity,
    text,
    time::{self, Time, Yearless},
};

const LONGEST_FILE: usize = 160;

/// Offsets count from the header's first byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Header {
    pub severity: Severity,
    pub time: Yearless,
    pub pid: u32,
    /// Its spaces are as klog wrote them, so the text was not reflowed.
    pub padded: bool,
    file: usize,
    colon: usize,
    bracket: usize,
}

impl Header {
    /// `file.go`, without any directory.
    pub fn file<'a>(&self, text: &'a str) -> &'a str {
        &text[self.file..self.colon]
    }

    /// `file.go:123`
    pub fn location<'a>(&self, text: &'a str) -> &'a str {
        &text[self.file..self.bracket]
    }

    pub fn length(&self) -> usize {
        self.bracket + 1
    }

    pub fn message<'a>(&self, text: &'a str) -> &'a str {
        &text[text::end_of_run(text.as_bytes(), self.bracket + 1, |byte| byte.is_ascii_whitespace())..]
    }
}

/// The header that the text starts with.
pub(crate) fn parse(text: &str) -> Option<Header> {
    let bytes = text.as_bytes();
    let &[letter, month_tens, month, day_tens, day, b' ', ref clock @ ..] = bytes else { return None };
    let severity = match letter {
        b'I' => Severity::Info,
        b'W' => Severity::Warning,
        b'E' => Severity::Error,
        b'F' => Severity::Fatal,
        _ => return None,
    };
    let (clock, length) = time::leading_clock(clock)?;
    let time = Yearless::new(time::pair(month_tens, month)?, time::pair(day_tens, day)?, clock)?;

    let after_clock = 6 + length;
    let pid_start = text::end_of_run(bytes, after_clock, |byte| byte == b' ');
    let mut pid_end = pid_start;
    let mut pid = 0u32;
    while let Some(digit @ b'0'..=b'9') = bytes.get(pid_end) {
        pid_end += 1;
        pid = pid.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
    }
    if pid_start == after_clock || pid_end == pid_start || bytes.get(pid_end) != Some(&b' ') {
        return None;
    }

    let mut file = pid_end + 1;
    let mut colon = pid_end;
    let near = &bytes[..bytes.len().min(pid_end + LONGEST_FILE + 2)];
    loop {
        colon = text::end_of_run(near, colon + 1, |byte| byte > b':');
        match *near.get(colon)? {
            b':' => break,
            b'/' => file = colon + 1,
            b' ' | b'\n' => return None,
            _ => {}
        }
    }
    let bracket = text::end_of_run(bytes, colon + 1, |byte| byte.is_ascii_digit());
    let header = Header { severity, time, pid, padded: pid_end >= 29, file, colon, bracket };
    (bracket > colon + 1 && bytes.get(bracket) == Some(&b']')).then_some(header)
}

/// Every header in the text, with its offset. Few bytes are `]`, so the search starts there and walks back.
pub(crate) fn all(text: &str) -> impl Iterator<Item = (usize, Header)> {
    memchr::memchr_iter(b']', text.as_bytes()).filter_map(|bracket| ending_at(text, bracket))
}

/// The header whose `]` is at this offset, with its own offset.
pub(crate) fn ending_at(text: &str, bracket: usize) -> Option<(usize, Header)> {
    let bytes = text.as_bytes();
    let back = |from: usize, over: fn(u8) -> bool| {
        let mut start = from;
        while start > from.saturating_sub(LONGEST_FILE) && over(bytes[start - 1]) {
            start -= 1;
        }
        (start < from).then_some(start)
    };
    let line = back(bracket, |byte| byte.is_ascii_digit()).filter(|&line| bytes[..line].ends_with(b":"))?;
    let file = back(line, |byte| byte != b' ' && byte != b']')?;
    let pid = back(back(file, |byte| byte == b' ')?, |byte| byte.is_ascii_digit())?;
    let clock = back(back(pid, |byte| byte == b' ')?, |byte| matches!(byte, b'0'..=b'9' | b':' | b'.'))?;
    let start = clock.checked_sub(6)?;
    Some((start, parse(text.get(start..)?)?))
}

/// A line whose header lost its beginning.
pub(crate) struct Cut<'a> {
    /// The line from its file name on, or from its severity if that is left.
    pub text: &'a str,
    pub severity: Option<Severity>,
    pub file: &'a str,
    pub message: &'a str,
}

pub(crate) fn cut(line: &str) -> Option<Cut<'_>> {
    let (before, after) = text::head(line, 200).split_once(".go:")?;
    let digits = after.bytes().take_while(u8::is_ascii_digit).count();
    if digits == 0 || !after[digits..].starts_with("] ") {
        return None;
    }
    let start = before.trim_end_matches(|char: char| char.is_ascii_alphanumeric() || char == '_').len();
    let file_end = before.len() + 3;
    // What is left of the time and the process id stands between the two.
    let lead = line[..start].trim_end_matches(|char: char| char.is_ascii_digit() || " :.x".contains(char));
    let letter = lead.rsplit([' ', '`']).next().unwrap_or_default();
    let severity = Severity::ALL.into_iter().find(|severity| letter.chars().eq([severity.letter()]));
    let text = &line[if severity.is_some() { lead.len() - 1 } else { start }..];
    Some(Cut { text, severity, file: &line[start..file_end], message: &line[file_end + digits + 3..] })
}

/// Writes a header, for an export that took it apart into fields.
pub(crate) fn write(out: &mut String, severity: Severity, at: Time, pid: &str, file: &str, line: &str) {
    let letter = severity.letter();
    let date = time::civil(at);
    let clock = time::clock(at, 6);
    let _ = write!(out, "{letter}{:02}{:02} {clock} {pid:>7} {file}:{line}] ", date.month(), date.day());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_part() {
        let line = "W0229 23:59:58.000042 2217403 server/hooks.go:204] text";
        let header = parse(line).unwrap();
        assert_eq!((header.severity, header.pid, header.padded), (Severity::Warning, 2217403, true));
        assert_eq!(time::iso(header.time.in_year(2024).unwrap()), "2024-02-29T23:59:58.000042");
        assert_eq!(
            (header.file(line), header.location(line), header.message(line)),
            ("hooks.go", "hooks.go:204", "text")
        );
    }

    #[test]
    fn finds_headers_in_reflowed_text_and_no_lookalikes() {
        let text =
            "é[1] CopyI0101 00:00:00.000001 1 a.go:1] x[2] I1301 00:00:00.0 1 a.go:1] E0101 00:00:01.000000 1 ???:1] y";
        let found: Vec<_> = all(text).map(|(at, header)| (&text[at..at + 5], header.padded)).collect();
        assert_eq!(found, [("I0101", false), ("E0101", false)]);
    }
}
