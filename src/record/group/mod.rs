//! Gathers unwrapped lines into records, one open record for each source.
//!
//! A line continues a record only if it looks like the server's writing. Pastes put prose right under a record,
//! and prose must never become evidence.

mod fork;

use super::{
    Recipient, Record,
    audit::{self, Event},
    console, json,
    logged::Logged,
    trace,
};
use crate::{
    Refusal, limits,
    model::{Component, Dialect, Form, SourceId, Tag, clock::Stamp, original::Window},
    syntax::{
        etcd,
        header::{self, Header},
        line,
    },
    text::Needle,
    time::{self, Time, Yearless},
};

/// A goroutine dump is split into entries of about this size.
const STACK_BYTES: usize = 64 << 10;
/// How many unknown lines under a record are still shown with the log.
const LOOSE_LINES: u32 = 50;

static STEP: Needle = Needle::new("---\"");

pub(crate) struct Grouper<R> {
    pub recipient: R,
    pub window: Window,
    /// By source.
    open: Vec<Open>,
}

#[derive(Default)]
struct Open {
    /// Empty while no record is open.
    text: String,
    /// Where the file has just that text.
    offset: Option<u64>,
    /// Of its first line, if that has no header.
    indent: usize,
    /// How many lines it has after its first.
    more_lines: u32,
    header: Option<Header>,
    /// Where the message begins in the text.
    message: usize,
    /// Whether a line after the first is a trace's step. Searching the text for one would be quadratic.
    has_step: bool,
    line: u32,
    stamp: Option<Stamp>,
    /// How many more unknown lines count as standing among the records.
    room: u32,
    /// The source's klog records are JSON, so its times are UTC.
    in_utc: bool,
    /// The component that the source is known to be of, unless that is the apiserver.
    other: Option<Component>,
    has_etcd_records: bool,
    /// This is a fork, and the source's open record is still that of an earlier segment.
    is_inherited: bool,
    /// The line that was taken not to continue that record.
    first_line: Option<String>,
}

impl<R: Recipient> Grouper<R> {
    pub fn new(recipient: R) -> Self {
        Self { recipient, window: Window::default(), open: Vec::new() }
    }

    pub fn open_source(&mut self, source: SourceId, tag: Tag) {
        self.open.resize_with(source.index() + 1, Open::default);
        self.open[source.index()].other = tag.other();
    }

    pub fn date(&mut self, source: SourceId, date: Time) {
        self.recipient.date(source, date);
    }

    /// Takes a line whose header was already parsed.
    #[inline]
    pub fn record(
        &mut self,
        source: SourceId,
        line: u32,
        text: &str,
        header: Option<Header>,
        stamp: Option<Stamp>,
    ) -> Result<(), Refusal> {
        self.close(source)?;
        let open = &mut self.open[source.index()];
        open.text.push_str(text);
        open.indent = 0;
        open.offset = self.window.offset_of(text);
        open.more_lines = 0;
        open.message = header.map_or(0, |header| text.len() - header.message(text).len());
        open.has_step = false;
        open.header = header;
        open.line = line;
        open.stamp = stamp;
        open.room = LOOSE_LINES;
        Ok(())
    }

    /// Takes the line if it is the next of the open trace.
    #[inline]
    pub fn continue_trace(&mut self, source: SourceId, text: &str) -> bool {
        let open = &mut self.open[source.index()];
        let goes_on = open.text.len() < STACK_BYTES && trace::goes_on(open.message(), text) == Some(true);
        if goes_on {
            open.add_line(text, self.window.offset_of(text));
        }
        goes_on
    }

    /// Takes any line, without trailing white space.
    pub fn line(&mut self, source: SourceId, line: u32, text: &str, stamp: Option<Stamp>) -> Result<(), Refusal> {
        if self.open[source.index()].other == Some(Component::Cluster) {
            return self.recipient.take(source, &Record::bare(line, text));
        }
        if let Some(header) = header::parse(text) {
            return self.record(source, line, text, Some(header), stamp);
        }
        let open = &mut self.open[source.index()];
        let trimmed = text.trim_ascii_start();
        if trimmed.is_empty() {
            open.room = 0;
            return Ok(());
        }
        if line::is_audit_event(trimmed) {
            return self.audit_events(source, line, trimmed);
        }
        let is_json = line::is_json_record(trimmed);
        if let Some(logged) = Logged::parse_with(trimmed, R::keys_of) {
            let offset = self.window.offset_of(trimmed);
            return self.logged(source, Record { stamp, offset, ..Record::bare(line, trimmed) }, &logged);
        }
        if audit::has_body(trimmed) {
            self.recipient.skip_line();
            return Ok(());
        }
        let is_gap = line::is_gap(trimmed);
        if open.is_inherited && !is_json && !is_gap {
            open.first_line = Some(text.into());
        }
        if !is_json && !is_gap && open.is_continued_by(text) {
            if open.text.len() > STACK_BYTES && text.starts_with("goroutine ") {
                return self.record(source, line, text, None, stamp);
            }
            if open.text.len() + text.len() > limits::RECORD_BYTES {
                return Err(Refusal::record_too_long(open.line));
            }
            // Where newlines were collapsed, a space stands between the two.
            let is_next_line = line == open.line.saturating_add(open.more_lines + 1);
            open.add_line(text, self.window.offset_of(text).filter(|_| is_next_line));
            return Ok(());
        }

        let among_records = open.room > 0 || open.line == 0 && line <= limits::LAST_WORDS_LINES;
        open.room = if trimmed.starts_with("```") { 0 } else { open.room.saturating_sub(1) };
        let shown = open.room > 0;
        self.close(source)?;
        let message = if is_json { json::rest_of_message(trimmed) } else { trimmed };
        if is_gap {
            self.recipient.take(source, &Record { form: Form::Gap, ..Record::bare(line, "...") })
        } else if let Some(date) = trimmed.strip_prefix("Log file created at: ").and_then(time::leading_date) {
            self.recipient.date(source, date);
            Ok(())
        } else if self.open[source.index()].takes_any_line(trimmed) {
            self.record(source, line, trimmed, None, stamp)
        } else if let Some(message) = self.recipient.message_in(source, message, among_records) {
            self.record(source, line, message, None, stamp)?;
            self.open[source.index()].indent = text.len() - trimmed.len();
            Ok(())
        } else if shown {
            self.recipient.take(source, &Record { form: Form::Loose, ..Record::bare(line, text) })
        } else {
            self.recipient.skip_line();
            Ok(())
        }
    }

    /// Hands on the records that are still open.
    pub fn finish(&mut self) -> Result<(), Refusal> {
        (0..self.open.len()).try_for_each(|index| self.close(SourceId::at(index)))
    }

    /// Takes all the lines of a record that was gathered before.
    pub fn whole_record(&mut self, source: SourceId, line: u32, text: &str) -> Result<(), Refusal> {
        let header = header::parse(text);
        if header.is_none() {
            if line::is_audit_event(text) {
                return self.audit_events(source, line, text);
            }
            if let Some(logged) = Logged::parse_with(text, R::keys_of) {
                return self.logged(source, Record::bare(line, text), &logged);
            }
        }
        self.record(source, line, text, header, None)?;
        self.close(source)
    }

    /// A line has several where newlines were collapsed. One that does not parse is not kept: it may hold a body.
    fn audit_events(&mut self, source: SourceId, line: u32, mut rest: &str) -> Result<(), Refusal> {
        self.close(source)?;
        while line::is_audit_event(rest) {
            let Some((event, text, time)) =
                Event::leading(rest).and_then(|(it, text)| it.time().map(|at| (it, text, at)))
            else {
                self.recipient.skip_event();
                break;
            };
            let kept = event.without_bodies(text);
            let record = Record {
                message: &event.audit_id,
                dialect: Dialect::Audit,
                form: Form::Timed,
                time: Yearless::of(time),
                date: Some(time),
                zone: Some(0),
                event: Some(&event),
                offset: self.window.offset_of(&kept),
                ..Record::bare(line, &kept)
            };
            self.recipient.take(source, &record)?;
            rest = rest[text.len()..].trim_start_matches([' ', ',']);
        }
        Ok(())
    }

    fn logged(&mut self, source: SourceId, bare: Record, logged: &Logged) -> Result<(), Refusal> {
        self.close(source)?;
        let open = &mut self.open[source.index()];
        open.in_utc |= logged.by_klog;
        open.has_etcd_records |= logged.dialect == Dialect::Etcd;
        if logged.dialect != Dialect::Logrus {
            open.room = LOOSE_LINES;
        }
        let written = logged.written.map(|written| match written.zone {
            Some(zone) if open.in_utc => time::Written { time: written.time - zone, zone: Some(0) },
            _ => written,
        });
        let record = Record {
            file: logged.file(),
            message: &logged.message,
            dialect: logged.dialect,
            form: match written {
                Some(_) if logged.by_klog => Form::Klog,
                Some(_) => Form::Timed,
                None => Form::Untimed,
            },
            time: written.map(|written| Yearless::of(written.time)).unwrap_or_default(),
            date: written.map(|written| written.time),
            zone: written.and_then(|written| written.zone),
            severity: logged.severity,
            ..bare
        };
        self.recipient.take(source, &record)
    }

    /// Hands on the source's open record, if it has one.
    #[inline]
    pub fn close(&mut self, source: SourceId) -> Result<(), Refusal> {
        let open = &mut self.open[source.index()];
        if open.text.is_empty() {
            if std::mem::take(&mut open.is_inherited) {
                self.recipient.await_record(source);
            }
            return Ok(());
        }
        let taken = self.recipient.take(source, &open.record());
        open.text.clear();
        taken
    }
}

impl Open {
    #[inline]
    fn record(&self) -> Record<'_> {
        let bare = Record { stamp: self.stamp, offset: self.offset, ..Record::bare(self.line, &self.text) };
        if let Some(header) = self.header {
            return Record {
                file: header.file(&self.text),
                message: header.message(&self.text),
                dialect: Dialect::Klog,
                form: Form::Klog,
                time: header.time,
                pid: Some(header.pid),
                severity: header.severity,
                has_severity: true,
                ..bare
            };
        }
        let bare = match (header::cut(&self.text), self.other) {
            (Some(cut), _) => {
                let severity = cut.severity.unwrap_or_else(|| console::severity_by_words(cut.message));
                Record { file: cut.file, message: cut.message, dialect: Dialect::Klog, severity, ..bare }
            }
            (_, Some(Component::Systemd | Component::Microk8s)) => Record { dialect: Dialect::Host, ..bare },
            (_, Some(Component::Kernel)) => kernels(bare),
            _ if self.takes_any_line(&self.text) && !line::is_crash(&self.text) => {
                Record { dialect: Dialect::Etcd, ..bare }
            }
            _ => bare,
        };
        // The apiserver's lines without a header stay without a time: the report says so.
        match self.stamp.filter(|_| self.other.is_some()) {
            Some(stamp) => Record { form: Form::Stamped, time: stamp.time, ..bare },
            None => bare,
        }
    }

    /// Whether a line without a header is a record, known or not. Under systemd, etcd 3.4 writes only such lines.
    fn takes_any_line(&self, line: &str) -> bool {
        use Component::{Etcd, Kernel, Microk8s, Systemd};
        matches!(self.other, Some(Systemd | Kernel | Microk8s | Etcd))
            || self.has_etcd_records && etcd::is_from_grpc(line)
    }

    #[inline(always)]
    fn message(&self) -> &str {
        self.text.get(self.message..).unwrap_or_default()
    }

    #[inline]
    fn add_line(&mut self, line: &str, offset: Option<u64>) {
        self.offset.take_if(|start| offset != Some(*start + self.text.len() as u64 + 1));
        self.more_lines += 1;
        self.has_step = self.has_step || STEP.is_in(line);
        self.text.push('\n');
        self.text.push_str(line);
    }

    /// `None` unless the record is, or ends in, an error as tools print them.
    fn error_is_continued_by(&self, line: &str) -> Option<bool> {
        let is_short = self.more_lines < console::MOST_LINES;
        if self.header.is_some() {
            let is_item = self.other.is_none() && console::is_item(line.trim_ascii_start());
            return if is_item {
                Some(false)
            } else {
                (is_short && console::is_inside_status(self.message())).then_some(true)
            };
        }
        let is_printed = self.other.is_none_or(|other| other == Component::Console)
            && !line::is_crash(&self.text)
            && !line::is_stack(&self.text)
            && line::of_trace(&self.text).is_none()
            && header::cut(&self.text).is_none();
        (is_short && is_printed)
            .then(|| console::Printed { text: &self.text, indent: self.indent }.is_continued_by(line))?
    }

    fn is_continued_by(&self, line: &str) -> bool {
        let is_whole = self.header.is_none() && self.other.is_some_and(Component::is_host);
        if self.text.is_empty() || is_whole || self.text == line::KLOG_FORMAT {
            return false;
        }
        let message = self.message();
        if let Some(goes_on) = trace::goes_on(message, line.trim_ascii_start()) {
            return goes_on;
        }
        if let Some(goes_on) = self.error_is_continued_by(line) {
            return goes_on && header::cut(line).is_none();
        }
        // A step's error can run over several lines. The step ends with its time.
        let in_step = line::of_trace(message).is_some() && !self.text.ends_with([')', ']', ':', 'D']) && self.has_step;
        (in_step || looks_like_a_rest(line)) && header::cut(line).is_none()
    }
}

/// Whether a line begins as the later lines of a record do.
pub(crate) fn looks_like_a_rest(line: &str) -> bool {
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
    STARTS.iter().any(|start| line.starts_with(start)) || line == ">" || line::is_stack_frame(line)
}

/// dmesg puts the time in brackets. Only with `-T` is it a date: `[Mon Mar  4 10:00:00 2026]`.
fn kernels(bare: Record) -> Record {
    let (time, message) = bare.text.strip_prefix('[').and_then(|rest| rest.split_once("] ")).unwrap_or(("", bare.text));
    let time = time.get(4..).and_then(time::leading_syslog_time);
    let form = if time.is_some() { Form::Timed } else { Form::Untimed };
    Record { message, dialect: Dialect::Host, form, time: time.unwrap_or_default(), ..bare }
}
