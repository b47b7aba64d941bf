//! Gathers unwrapped lines into records, one open record for each source.
//!
//! A line continues a record only if it looks like the server's writing. Pastes put prose right under a record,
//! and prose must never become evidence.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    SourceId,
    collect::Collector,
    header::{self, Header},
    json, trace,
};
use crate::{Refusal, input::notes::Note, limits, time};

/// A goroutine dump is split into entries of about this size.
const STACK_BYTES: usize = 64 << 10;
/// How many unknown lines under a record are still shown with the log.
const LOOSE_LINES: u32 = 50;

/// `...`, grep's `--`, or a remark in brackets about what was left out.
static GAP: LazyLock<Regex> = LazyLock::new(|| {
    let remark = "(?i-u:snip|omit|left out|truncat|skipp|repeat|more times|lines|cut)";
    Regex::new(&format!(
        r"^(?:[\[(<]? ?(?:(?:\. ?){{2,}}|…+|⋮) ?[\])>]?|--|(?:\.\.\.|…|[\[(<]|-+8<).{{0,60}}{remark}.{{0,60}})$"
    ))
    .expect("a valid pattern")
});

#[derive(Default)]
pub(crate) struct Grouper {
    pub collector: Collector,
    open: Vec<Open>,
}

#[derive(Default)]
struct Open {
    /// Empty while no record is open.
    text: String,
    header: Option<Header>,
    line: u32,
    /// How many more unknown lines count as standing among the records.
    room: u32,
}

impl Grouper {
    /// Takes a line whose header was already parsed.
    #[inline]
    pub fn record(&mut self, source: SourceId, line: u32, text: &str, header: Option<Header>) -> Result<(), Refusal> {
        self.close(source)?;
        let open = &mut self.open[usize::from(source)];
        open.text.push_str(text);
        (open.header, open.line, open.room) = (header, line, LOOSE_LINES);
        Ok(())
    }

    /// Takes the line if it is the next of the open trace.
    #[inline]
    pub fn continue_trace(&mut self, source: SourceId, text: &str) -> bool {
        let open = self.slot(source);
        let goes_on = open.text.len() < STACK_BYTES && trace::goes_on(open.message(), text) == Some(true);
        if goes_on {
            open.text.push('\n');
            open.text.push_str(text);
        }
        goes_on
    }

    /// Takes any line, without trailing white space.
    pub fn line(&mut self, source: SourceId, line: u32, text: &str) -> Result<(), Refusal> {
        if let Some(header) = header::parse(text) {
            return self.record(source, line, text, Some(header));
        }
        let open = self.slot(source);
        let trimmed = text.trim_ascii_start();
        if trimmed.is_empty() {
            open.room = 0;
            return Ok(());
        }
        let is_json = json::starts(trimmed);
        let is_gap = is_gap(trimmed);
        if !is_json && !is_gap && open.is_continued_by(text) {
            if open.text.len() > STACK_BYTES && text.starts_with("goroutine ") {
                return self.record(source, line, text, None);
            }
            if open.text.len() + text.len() > limits::RECORD_BYTES {
                return Err(Refusal::record_too_long(open.line));
            }
            open.text.push('\n');
            open.text.push_str(text);
            return Ok(());
        }

        let among_records = open.room > 0;
        open.room = if trimmed.starts_with("```") { 0 } else { open.room.saturating_sub(1) };
        let shown = open.room > 0;
        self.close(source)?;
        if is_gap {
            self.collector.gap(source, line)
        } else if is_json && let Some(record) = json::parse(trimmed) {
            self.slot(source).room = LOOSE_LINES;
            self.collector.json(source, line, trimmed, &record)
        } else if let Some(date) = trimmed.strip_prefix("Log file created at: ").and_then(time::leading_date) {
            self.collector.date(source, date, false);
            Ok(())
        } else if let Some(message) = self.collector.server_text(
            source,
            if is_json { json::rest_of_message(trimmed) } else { trimmed },
            among_records,
        ) {
            self.record(source, line, message, None)
        } else if shown {
            self.collector.loose(source, line, text)
        } else {
            self.collector.notes.count(Note::OtherText, 1);
            Ok(())
        }
    }

    pub fn close_all(&mut self, from: SourceId) -> Result<(), Refusal> {
        (from..self.open.len() as SourceId).try_for_each(|source| {
            self.close(source)?;
            self.open[usize::from(source)] = Open::default();
            Ok(())
        })
    }

    #[inline(always)]
    fn slot(&mut self, source: SourceId) -> &mut Open {
        if self.open.len() <= usize::from(source) {
            self.open.resize_with(usize::from(source) + 1, Open::default);
        }
        &mut self.open[usize::from(source)]
    }

    fn close(&mut self, source: SourceId) -> Result<(), Refusal> {
        self.slot(source);
        let open = &mut self.open[usize::from(source)];
        let done = match open.header {
            _ if open.text.is_empty() => Ok(()),
            Some(header) => self.collector.klog(source, open.line, &open.text, header),
            None => self.collector.headerless(source, open.line, &open.text),
        };
        open.text.clear();
        done
    }
}

impl Open {
    #[inline(always)]
    fn message(&self) -> &str {
        match self.header {
            Some(header) if !self.text.is_empty() => header.message(&self.text),
            _ => &self.text,
        }
    }

    fn is_continued_by(&self, line: &str) -> bool {
        if self.text.is_empty() {
            return false;
        }
        let message = self.message();
        if let Some(goes_on) = trace::goes_on(message, line.trim_ascii_start()) {
            return goes_on;
        }
        // A step's error can run over several lines. The step ends with its time.
        let in_step = trace::after_id(message).is_some()
            && !self.text.ends_with([')', ']', ':', 'D'])
            && self.text.contains("---\"");
        const STARTS: [&str; 13] = [
            " ",
            "\t",
            "}",
            "[-]",
            "[+]",
            ", Header:",
            "> ",
            "goroutine ",
            "created by ",
            "[signal ",
            "PC=0x",
            "Impacted events:",
            "logging error output:",
        ];
        (in_step || STARTS.iter().any(|start| line.starts_with(start)) || line == ">" || is_stack_frame(line))
            && header::cut(line).is_none()
    }
}

pub(crate) fn is_gap(line: &str) -> bool {
    line.len() < 140
        && line.starts_with(['.', '…', '⋮', '[', '(', '<', '-'])
        && !line.starts_with("[-]")
        && GAP.is_match(line)
}

/// `k8s.io/apiserver/pkg/audit.EncodeEvent(0xc0719a4d80)`
fn is_stack_frame(line: &str) -> bool {
    line.ends_with(')')
        && line.split_once('(').is_some_and(|(name, _)| !name.contains(' ') && (name.contains('.') || name == "panic"))
}
