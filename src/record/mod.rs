//! Lines to records: klog text and JSON, traces, etcd's formats, logrus, audit events, and lines without a
//! header. It knows syntax only.
//!
//! A [`Grouper`] gathers unwrapped lines, and hands each [`Record`] to its [`Recipient`].

pub(crate) mod audit;
mod console;
mod group;
pub(crate) mod http;
pub(crate) mod json;
pub(crate) mod logged;
pub(crate) mod trace;

use crate::{
    Refusal,
    model::{Dialect, Form, Severity, SourceId, clock::Stamp},
    time::{Time, Yearless},
};

pub(crate) use self::group::{Grouper, looks_like_a_rest};

/// A record of any format.
pub(crate) struct Record<'a> {
    pub line: u32,
    /// As it was written, with its continuation lines.
    pub text: &'a str,
    /// Where its file has just that text, if the file can be read again.
    pub offset: Option<u64>,
    /// The source file that logged it, if the format says.
    pub file: &'a str,
    pub message: &'a str,
    pub dialect: Dialect,
    pub form: Form,
    pub time: Yearless,
    /// The day of `time`, if the format gives a year.
    pub date: Option<Time>,
    /// How far `time` is ahead of UTC, if the format says.
    pub zone: Option<Time>,
    pub stamp: Option<Stamp>,
    pub pid: Option<u32>,
    pub severity: Severity,
    /// The format tells warnings from info.
    pub has_severity: bool,
    pub event: Option<&'a audit::Event<'a>>,
}

impl<'a> Record<'a> {
    /// A line of which nothing is known but its text.
    fn bare(line: u32, text: &'a str) -> Self {
        Self {
            line,
            text,
            offset: None,
            file: "",
            message: text,
            dialect: Dialect::Bare,
            form: Form::Untimed,
            time: Yearless::default(),
            date: None,
            zone: None,
            stamp: None,
            pid: None,
            severity: Severity::Info,
            has_severity: false,
            event: None,
        }
    }
}

pub(crate) trait Recipient {
    fn take(&mut self, source: SourceId, record: &Record) -> Result<(), Refusal>;

    /// The part of a line without a header that a program wrote, if any.
    fn message_in<'a>(&self, source: SourceId, line: &'a str, among_records: bool) -> Option<&'a str>;

    /// The keys that this message of a JSON record would have in klog's text.
    fn keys_of(message: &str) -> json::Keys;

    /// Notes a wrapper's or a file header's date, for the source's next record.
    fn date(&mut self, source: SourceId, date: Time);

    /// In a fork: the record of this source that an earlier segment left open ends here.
    fn await_record(&mut self, source: SourceId);

    /// Counts a line that is neither a record nor near one.
    fn skip_line(&mut self);
    /// An audit event is cut short or damaged.
    fn skip_event(&mut self);
}
