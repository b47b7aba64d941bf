//! The third stage: text to numbered lines, and to the rows of exports.
//!
//! Any line that is not [`plain`] may begin a stretch in another form, and is judged with the text ahead of it. That
//! has a fixed length, so chunking cannot change the result.

mod csv;
mod document;
mod fork;
mod frame;
mod layout;
mod plain;
mod stanza;
mod table;

use self::{
    frame::Frame,
    layout::Layout,
    table::{NextRow, TableReader},
};
use super::{
    fields::json::RowFinder,
    line::FileRow,
    mend::{Mender, powershell},
    objects::ObjectReader,
    order,
    peel::{Peeler, literal},
    repair,
    section::FileSection,
    sink::Sink,
    split,
};
use crate::{
    Refusal, limits,
    model::{notes::Note, original::Window},
    syntax::header,
    text,
};

/// How much of a text's beginning shows what form it has.
pub(crate) const SAMPLE_BYTES: usize = 256 << 10;
/// How much text a line is judged with.
pub(super) const AHEAD_BYTES: usize = 32 << 10;
/// A longer line is handed on in pieces, each cut where a record starts.
pub(super) const PIECE_BYTES: usize = 1 << 20;

pub(super) struct Cutter {
    /// How many lines of the file have ended.
    pub lines: u32,
    /// Lines end in a carriage return alone.
    pub ends_in_returns: bool,
    position: Position,
    table: Option<TableReader>,
    frame: Option<Frame>,
    objects: ObjectReader,
    mender: Mender,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    StartOfText,
    StartOfSection,
    StartOfLine,
    InLongLine,
}

#[derive(PartialEq)]
pub(super) enum CutProgress {
    /// So many bytes were taken.
    Took(usize),
    NeedsText,
    /// A JSON document begins, which must be pulled.
    AtDocument,
}

/// The text that is left, or as much of it as has come.
#[derive(Clone, Copy)]
pub(super) struct Rest<'a> {
    text: &'a str,
    is_whole: bool,
    /// The text after so many bytes is only there to judge by.
    wanted: usize,
}

impl<'a> Rest<'a> {
    pub fn all(text: &'a str, is_whole: bool) -> Self {
        Self { text, is_whole, wanted: text.len() }
    }

    /// Its first bytes, once so many have come or no more will.
    fn head(self, length: usize) -> Option<&'a str> {
        (self.is_whole || self.text.len() >= length).then(|| text::head(self.text, length))
    }
}

impl Cutter {
    pub fn new(lines: u32, section: FileSection, sink: &Sink) -> Self {
        let objects = ObjectReader::new(sink);
        let mender = Mender::new(section);
        Self {
            lines,
            ends_in_returns: false,
            position: Position::StartOfText,
            table: None,
            frame: None,
            objects,
            mender,
        }
    }

    /// Takes a line, a row, or a run of plain lines.
    pub fn take(&mut self, rest: Rest, sink: &mut Sink) -> Result<CutProgress, Refusal> {
        let progress = self.take_any(rest, sink)?;
        if let CutProgress::Took(length) = progress {
            self.mender.advance(length);
            self.objects.watch(&rest.text[..length]);
        }
        Ok(progress)
    }

    /// Gives the later stages what the objects so far say went wrong.
    fn hand_on_errors(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        for row in std::mem::take(&mut self.objects.errors) {
            self.mender.end_stretch(sink)?;
            self.mender.peeler.line(row.as_line(), sink)?;
        }
        Ok(())
    }

    /// `None` if no object goes on or begins here.
    fn take_object(&mut self, rest: Rest, ahead: &str, sink: &mut Sink) -> Result<Option<CutProgress>, Refusal> {
        let number = self.next_number();
        let mut taken = self.objects.take_json(rest.text, ahead, number, sink)?;
        if taken.is_none() {
            let piece = text::head(rest.text, PIECE_BYTES);
            let end = match memchr::memchr(b'\n', piece.as_bytes()) {
                Some(newline) => newline + 1,
                None if rest.text.len() >= PIECE_BYTES => return Ok(None),
                None if rest.is_whole => piece.len(),
                None => return Ok(Some(CutProgress::NeedsText)),
            };
            taken = self.objects.take_line(piece[..end].trim_ascii_end(), ahead, number, sink)?.then_some(end);
        }
        self.hand_on_errors(sink)?;
        let Some(length) = taken else { return Ok(None) };
        self.lines = self.lines.saturating_add(text::count_lines(&rest.text[..length]));
        self.position = Position::StartOfSection;
        Ok(Some(CutProgress::Took(length)))
    }

    /// Returns the stage that takes the document's rows.
    pub fn begin_document(&mut self, sink: &mut Sink) -> Result<&mut Peeler, Refusal> {
        self.position = Position::StartOfSection;
        self.mender.end_stretch(sink)?;
        Ok(&mut self.mender.peeler)
    }

    /// Returns how many lines the file has had.
    pub fn finish(mut self, sink: &mut Sink) -> Result<u32, Refusal> {
        self.objects.finish(sink)?;
        self.hand_on_errors(sink)?;
        self.mender.end_stretch(sink)?;
        self.mender.peeler.finish(sink)?;
        Ok(self.lines)
    }

    fn take_any(&mut self, rest: Rest, sink: &mut Sink) -> Result<CutProgress, Refusal> {
        let is_bare = self.table.is_none() && self.frame.is_none() && !self.ends_in_returns;
        if self.position == Position::StartOfLine
            && is_bare
            && self.mender.is_idle()
            && let length @ 1.. = plain::take(rest, &mut self.lines, &mut self.mender.peeler, sink)?
        {
            return Ok(CutProgress::Took(length));
        }
        let Some(ahead) = rest.head(AHEAD_BYTES).filter(|ahead| !ahead.is_empty()) else {
            return Ok(CutProgress::NeedsText);
        };
        if self.position == Position::StartOfText {
            let Some(sample) = rest.head(SAMPLE_BYTES) else { return Ok(CutProgress::NeedsText) };
            self.begin(sample, sink);
        }
        let may_be_object = self.position != Position::InLongLine && self.table.is_none() && !self.ends_in_returns;
        if may_be_object && let Some(progress) = self.take_object(rest, ahead, sink)? {
            return Ok(progress);
        }
        let may_be_export = self.position != Position::InLongLine && !self.mender.awaits_rest() && self.frame.is_none();
        if may_be_export && let Some(progress) = self.take_from_export(rest, ahead, sink)? {
            return Ok(progress);
        }
        match self.end_of_line(text::head(rest.text, PIECE_BYTES), ahead) {
            Some(end) => self.take_line(rest, end, sink),
            None => self.take_long_line(rest, sink),
        }
    }

    fn begin(&mut self, sample: &str, sink: &mut Sink) {
        sink.out.sample(sample);
        let layout = Layout::of(sample, sink.openings);
        // In an archive such lines are mostly those of `systemctl status`, beside the whole journal.
        if let Some(column) = layout.cut_at.filter(|_| !sink.in_archive()) {
            let cause = format!("Its lines are cut off at column {column}, as a pager does, so faults may be missed.");
            sink.lose_some(Refusal::new(cause, "Get the log again, with --no-pager or straight into a file."));
        }
        self.mender.begin(layout.is_damaged, layout.wrap);
        self.mender.peeler.finder = RowFinder::primed(sample);
        self.position = Position::StartOfSection;
    }

    fn next_number(&self) -> u32 {
        self.lines.saturating_add(1)
    }

    /// `None` if no row or document begins here.
    fn take_from_export(&mut self, rest: Rest, ahead: &str, sink: &mut Sink) -> Result<Option<CutProgress>, Refusal> {
        let number = self.next_number();
        let may_begin_table = match &self.table {
            Some(_) => TableReader::is_header_row(ahead),
            None => self.mender.may_look(self.lines) && TableReader::may_begin(ahead),
        };
        if may_begin_table {
            let Some(sample) = rest.head(SAMPLE_BYTES) else { return Ok(Some(CutProgress::NeedsText)) };
            if let Some(table) = self.mender.looked(TableReader::at(sample)) {
                self.mender.end_stretch(sink)?;
                self.mender.peeler.end_export(sink)?;
                self.table = Some(table);
            }
        }
        if let Some(table) = &mut self.table {
            let note = table.note();
            match table.next(rest.text, rest.is_whole, number) {
                NextRow::Row { row, length } => return self.take_row(&rest.text[..length], row, note, sink).map(Some),
                NextRow::Unfinished if rest.text.len() > limits::RECORD_BYTES => {
                    return Err(Refusal::record_too_long(number));
                }
                NextRow::Unfinished => return Ok(Some(CutProgress::NeedsText)),
                NextRow::Text if table.has_ended() => self.table = None,
                NextRow::Text => {}
            }
        }
        if stanza::may_begin(ahead) {
            let Some(sample) = rest.head(SAMPLE_BYTES) else { return Ok(Some(CutProgress::NeedsText)) };
            if let Some(stanza) = stanza::at(sample, number) {
                return self.take_row(&sample[..stanza.length], Some(stanza.row), Note::JournalRows, sink).map(Some);
            }
        }
        let ahead = if self.position == Position::StartOfSection { ahead.trim_ascii_start() } else { ahead };
        Ok(document::begins(ahead).then_some(CutProgress::AtDocument))
    }

    fn take_row(
        &mut self,
        text: &str,
        row: Option<FileRow>,
        note: Note,
        sink: &mut Sink,
    ) -> Result<CutProgress, Refusal> {
        let lines = text.matches('\n').count() + usize::from(text.ends_with('\r'));
        self.lines = self.lines.saturating_add(lines as u32);
        self.position = Position::StartOfSection;
        if let Some(row) = row {
            self.mender.end_stretch(sink)?;
            sink.notes.count(note, 1);
            self.mender.peeler.export_row(row, sink)?;
        }
        Ok(CutProgress::Took(text.len()))
    }

    /// A carriage return ends a line only where several do, since a progress bar or a message may hold some.
    fn end_of_line(&mut self, text: &str, ahead: &str) -> Option<usize> {
        let bytes = text.as_bytes();
        let end = memchr::memchr2(b'\n', b'\r', bytes)?;
        if bytes[end] == b'\r' && !text[end..].trim_start_matches('\r').starts_with('\n') {
            let mut records = text::first_line(ahead).split('\r').filter(|piece| order::time_in(piece).is_some());
            self.ends_in_returns = self.ends_in_returns || !ahead.contains('\n') || records.nth(1).is_some();
            if self.ends_in_returns {
                return Some(end);
            }
        }
        self.ends_in_returns = false;
        memchr::memchr(b'\n', &bytes[end..]).map(|found| end + found)
    }

    /// Takes the line that ends at `end`, which may be the end of the text.
    fn take_line(&mut self, rest: Rest, end: usize, sink: &mut Sink) -> Result<CutProgress, Refusal> {
        let line = rest.text[..end].trim_end_matches('\r');
        let ahead = text::head(rest.text, AHEAD_BYTES);
        if let Some(account) = powershell::account(ahead) {
            let lines = account.lines().count();
            sink.notes.count(Note::OtherText, lines);
            self.lines = self.lines.saturating_add(lines as u32);
            return Ok(CutProgress::Took(account.len()));
        }
        match &self.frame {
            Some(frame) if frame.inside(&repair::repair(line)).is_none() => {
                self.frame = None;
                self.mender.set_wrap(None, sink)?;
                return Ok(CutProgress::Took(0));
            }
            None if self.position != Position::InLongLine
                && Frame::may_begin(line)
                && self.mender.may_look(self.lines) =>
            {
                let Some(sample) = rest.head(SAMPLE_BYTES) else { return Ok(CutProgress::NeedsText) };
                self.begin_frame(sample, sink)?;
            }
            _ => {}
        }
        match &self.frame {
            Some(frame) => {
                let row = repair::repair(line);
                let inside = frame.inside(&row);
                sink.notes.count(Note::Framed, usize::from(inside.is_some()));
                self.hand_on(inside.unwrap_or(line), ahead, sink)?;
            }
            None => self.hand_on(line, ahead, sink)?,
        }
        Ok(CutProgress::Took(rest.text.len().min(end + 1)))
    }

    fn begin_frame(&mut self, sample: &str, sink: &mut Sink) -> Result<(), Refusal> {
        let Some(frame) = self.mender.looked(Frame::at(sample, sink.openings)) else { return Ok(()) };
        self.mender.set_wrap(frame.wrap, sink)?;
        if let Some(column) = frame.cut_at {
            let cause = format!("Its lines are cut off at column {column}, by a frame, so faults may be missed.");
            sink.lose_some(Refusal::new(cause, "Save the log into a file, or let the screen wrap its lines."));
        }
        if frame.has_neighbour {
            let cause = "It has logs side by side, of which only one was read.";
            sink.lose_some(Refusal::new(cause, "Save each log into a file."));
        }
        self.frame = Some(frame);
        Ok(())
    }

    fn hand_on(&mut self, line: &str, ahead: &str, sink: &mut Sink) -> Result<(), Refusal> {
        self.lines = self.next_number();
        if self.ends_in_returns {
            // A record's lines are joined by newlines, which the file lacks.
            sink.out.window(Window::default());
        }
        if FileSection::opened_by(line.trim_ascii()).is_some() && !self.mender.awaits_rest() {
            self.mender.end_stretch(sink)?;
            self.position = Position::StartOfSection;
        } else if self.position == Position::InLongLine {
            self.position = Position::StartOfLine;
        } else {
            self.mender.judge_order(ahead, self.position == Position::StartOfSection);
            if self.frame.is_none() {
                self.mender.judge_wrap(line, self.lines, ahead, sink)?;
            }
            if !line.is_empty() {
                self.position = Position::StartOfLine;
            }
        }
        self.mender.line(line, self.lines, sink)?;
        self.mender.peeler.is_flat = false;
        Ok(())
    }

    /// Takes the last line, or as much of a long line as can be cut off.
    fn take_long_line(&mut self, rest: Rest, sink: &mut Sink) -> Result<CutProgress, Refusal> {
        let from = text::head(rest.text, PIECE_BYTES).len();
        let end = memchr::memchr(b'\n', &rest.text.as_bytes()[from..]).map(|found| from + found);
        let line = &rest.text[..end.unwrap_or(rest.text.len())];
        let is_string =
            || self.position != Position::InLongLine && literal::strings_in(text::head(line, AHEAD_BYTES)).is_some();
        match split::next_record(&line[from..]).filter(|_| !is_string()).map(|start| from + start) {
            Some(start) if start <= limits::RECORD_BYTES => {
                self.position = Position::InLongLine;
                self.mender.peeler.is_flat = true;
                self.mender.line(&line[..start], self.next_number(), sink)?;
                Ok(CutProgress::Took(start))
            }
            _ if line.len() > limits::RECORD_BYTES => Err(Refusal::record_too_long(self.next_number())),
            _ if end.is_some() => self.take_line(rest, line.len(), sink),
            _ if rest.is_whole => {
                sink.notes.count(Note::CutLine, usize::from(is_cut_short(line)));
                self.take_line(rest, line.len(), sink)
            }
            _ => Ok(CutProgress::NeedsText),
        }
    }
}

/// Many logs end without a newline. Only an open quote or half a header shows a cut.
fn is_cut_short(last: &str) -> bool {
    let last_record = header::all(last).last().map_or(last, |(start, _)| &last[start..]);
    let is_half_header = last.len() < 60
        && last.starts_with(['I', 'W', 'E', 'F', '{'])
        && last.get(1..3).is_some_and(|it| it == "\"t" || it.bytes().all(|byte| byte.is_ascii_digit()))
        && !last.contains(']');
    is_half_header || split::has_open_quote(last_record)
}
