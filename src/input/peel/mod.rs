//! The fifth stage: takes the wrappers off a line, layer by layer, and keeps what they say as its origin.

mod describe;
pub(super) mod literal;
mod logfmt;
mod partial;

use self::{describe::Descriptions, partial::Partials};
use super::{
    fields::json::RowFinder,
    line::{FileLine, FileRow, LineOrigin},
    order::{Queues, held::HeldRows},
    prefix::{self, Prefixes},
    repair,
    route::Router,
    section::FileSection,
    sink::Sink,
    split,
};
use crate::{
    Refusal,
    model::notes::Note,
    syntax::{
        etcd,
        header::{self, Header},
        line,
    },
    text::{self, Needle},
};

/// Nothing real is wrapped more often.
const LAYERS: usize = 8;

static SHIPPED: Needle = Needle::new("\"kubernetes\":");

#[derive(Default)]
pub(super) struct Peeler {
    /// The line is a piece of one whose newlines were collapsed.
    pub is_flat: bool,
    pub finder: RowFinder,
    prefixes: Prefixes,
    descriptions: Descriptions,
    partials: Partials,
    /// The rows of an export wait here until their order is known.
    waiting: Queues,
    router: Router,
}

impl Peeler {
    pub fn new(section: FileSection) -> Self {
        Self { router: Router::new(section), ..Self::default() }
    }

    /// Takes a record that has no wrapper.
    #[inline]
    pub fn plain_record(&mut self, text: &str, header: Header, number: u32, sink: &mut Sink) -> Result<(), Refusal> {
        self.prefixes.forget();
        if !self.waiting.is_empty() {
            self.end_export(sink)?;
        }
        self.router.plain_record(text, header, number, sink)
    }

    /// Takes the line if it is the next of such a record's trace, and returns whether it did.
    #[inline]
    pub fn continues_trace(&mut self, text: &str, sink: &mut Sink) -> bool {
        self.router.continues_trace(text, sink)
    }

    /// Takes a line of the file.
    pub fn line(&mut self, line: FileLine, sink: &mut Sink) -> Result<(), Refusal> {
        self.peel(line, 0, sink)
    }

    /// Takes a row of an export, which may be newest first.
    pub fn export_row(&mut self, row: FileRow, sink: &mut Sink) -> Result<(), Refusal> {
        let ready = self.waiting.push(&row.as_line(), sink)?;
        self.release(ready, sink)
    }

    pub fn end_export(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        let ready = self.waiting.finish(sink);
        self.release(ready, sink)
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<(), Refusal> {
        self.end_export(sink)?;
        for row in self.partials.take_unfinished() {
            sink.notes.count(Note::CutLine, 1);
            self.peel(row.as_line(), 1, sink)?;
        }
        self.finder.report(&mut sink.notes);
        Ok(())
    }

    fn holds_nothing(&self) -> bool {
        let Self { is_flat, partials, waiting, finder: _, prefixes: _, descriptions: _, router: _ } = self;
        !is_flat && partials.is_empty() && waiting.is_empty()
    }

    pub fn fork(&self) -> Option<Self> {
        self.holds_nothing().then(|| Self {
            finder: self.finder.fork(),
            prefixes: self.prefixes.fork(),
            router: self.router.clone(),
            ..Self::default()
        })
    }

    pub fn can_join(&self, fork: &Self) -> bool {
        fork.holds_nothing()
            && self.finder.can_join(&fork.finder)
            && self.prefixes.can_join(&fork.prefixes)
            && self.router == fork.router
    }

    pub fn join(&mut self, fork: &mut Self, sink: &mut Sink) {
        fork.finder.report(&mut sink.notes);
        self.prefixes.join(&fork.prefixes);
    }

    fn release(&mut self, ready: Vec<HeldRows>, sink: &mut Sink) -> Result<(), Refusal> {
        ready.into_iter().try_for_each(|rows| rows.release(|row| self.peel_row(row, 1, sink)))
    }

    /// A row's text may be a piece of a line, or several lines.
    fn peel_row(&mut self, row: FileLine, layer: usize, sink: &mut Sink) -> Result<(), Refusal> {
        let Some(whole) = self.partials.join(&row, 2 * layer, sink)? else { return Ok(()) };
        for text in text::whole_lines(&whole.text).map(|text| text.trim_end_matches(['\r', '\n'])) {
            let text = if line::is_audit_event(text) { text.into() } else { repair::repair(text) };
            let origin = LineOrigin { label: (*row.origin.label).into(), partial: false, ..row.origin };
            self.peel(FileLine { text: &text, number: whole.number, origin }, layer, sink)?;
        }
        Ok(())
    }

    /// `layer` wrappers are off already.
    fn peel(&mut self, line: FileLine, layer: usize, sink: &mut Sink) -> Result<(), Refusal> {
        let text = line.text;
        let is_object = text.strip_prefix('{').is_some_and(|rest| rest.trim_ascii_start().starts_with('"'));
        // A shipper's fields beside a record's own name its pod.
        let is_record = is_object && line::is_json_record(text) && (layer > 0 || !SHIPPED.is_in(text));
        let is_event = line::is_audit_event(text);
        let may_be_row = is_object && !is_record && !is_event;
        if layer == 0 && !self.waiting.is_empty() && !may_be_row && !text.trim_ascii().is_empty() {
            self.end_export(sink)?;
        }
        if is_event {
            return self.router.audit_event(line, sink);
        }
        let is_bare = header::parse(text).is_some() || line::of_trace(text).is_some() || is_record;
        if layer > LAYERS || is_bare || is_object && line::is_status(text) || etcd::parse(text).is_some() {
            return self.hand_on(&line, sink);
        }
        if let Some(section) = FileSection::opened_by(text.trim_ascii()) {
            self.router.begin_section(section);
            return Ok(());
        }
        if is_object {
            return self.peel_json(line, layer, sink);
        }
        let Some(pairs) = logfmt::with_message(text) else { return self.peel_prefix(line, true, layer, sink) };
        let Some(row) = logfmt::wrapped_row(&pairs, line.number) else { return self.hand_on(&line, sink) };
        sink.notes.count(Note::Logfmt, 1);
        self.peel_inner(row, &line.origin, layer, sink)
    }

    fn peel_inner(
        &mut self,
        mut row: FileRow,
        outer: &LineOrigin,
        layer: usize,
        sink: &mut Sink,
    ) -> Result<(), Refusal> {
        row.origin.inherit(outer);
        self.peel_row(row.as_line(), layer + 1, sink)
    }

    fn peel_json(&mut self, line: FileLine, layer: usize, sink: &mut Sink) -> Result<(), Refusal> {
        let Some(rows) = self.finder.rows_in(line.text, line.number, &mut sink.notes)? else {
            let Some(start) = split::next_row(line.text) else { return self.peel_prefix(line, false, layer, sink) };
            sink.notes.count(Note::Split, 1);
            return self.peel(FileLine { text: &line.text[start..], ..line }, layer + usize::from(layer > 0), sink);
        };
        for row in rows {
            // JSON Lines are an export, and JSON inside another wrapper is not.
            if layer == 0 { self.export_row(row, sink)? } else { self.peel_inner(row, &line.origin, layer, sink)? }
        }
        Ok(())
    }

    fn peel_prefix(
        &mut self,
        mut line: FileLine,
        may_be_string: bool,
        layer: usize,
        sink: &mut Sink,
    ) -> Result<(), Refusal> {
        let learned = self.prefixes.recall(line.text);
        if learned.is_none()
            && may_be_string
            && let Some(strings) = literal::strings_in(line.text)
        {
            sink.notes.count(Note::Strings, strings.len());
            let mut rows = strings.into_iter().map(|text| FileRow::new(text.into(), line.number));
            return rows.try_for_each(|row| self.peel_inner(row, &line.origin, layer, sink));
        }
        let Some(length) = learned.or_else(|| self.prefixes.find(line.text, sink.openings)) else {
            return self.hand_on(&line, sink);
        };
        let prefix = &line.text[..length];
        line.text = &line.text[length..];
        sink.notes.count(Note::Prefix, usize::from(layer == 0));
        self.descriptions.add(prefix, &mut line.origin);
        let Some(whole) = self.partials.join(&line, 2 * layer + 1, sink)? else { return Ok(()) };
        let inner =
            FileLine { text: &whole.text, number: whole.number, origin: LineOrigin { partial: false, ..line.origin } };
        if prefix.trim_ascii().is_empty() && prefix::payload(inner.text, sink.openings).is_none() {
            return self.hand_on(&inner, sink);
        }
        self.peel(inner, layer + 1, sink)
    }

    fn hand_on(&mut self, line: &FileLine, sink: &mut Sink) -> Result<(), Refusal> {
        self.router.line(line, self.is_flat, &self.prefixes, sink)
    }
}
