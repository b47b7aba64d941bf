//! The fourth stage: lines to whole lines, repaired and oldest first.

pub(super) mod powershell;
pub(super) mod wrap;

use self::wrap::{Unwrapper, Wrap};
use super::{
    line::FileLine,
    loss,
    order::{self, Queue, ahead::OrderAhead, held::HeldRows},
    peel::Peeler,
    repair,
    section::FileSection,
    sink::Sink,
};
use crate::{
    Refusal,
    model::notes::Note,
    syntax::{header, line},
    text,
};

/// A look ahead for a new form is dear. After this many in vain, there is one for every [`LINES_PER_LOOK`].
const FREE_LOOKS: u32 = 100;
const LINES_PER_LOOK: u32 = 200;

pub(super) struct Mender {
    /// Even a line with an intact header may need repair.
    is_damaged: bool,
    unwrapper: Unwrapper,
    /// Holds the lines of a stretch that is newest first.
    reversed: Option<Queue>,
    /// How many bytes ahead are known to be oldest first.
    in_order: usize,
    vain_looks: u32,
    pub peeler: Peeler,
}

impl Mender {
    pub fn new(section: FileSection) -> Self {
        let peeler = Peeler::new(section);
        Self { is_damaged: false, unwrapper: Unwrapper::default(), reversed: None, in_order: 0, vain_looks: 0, peeler }
    }

    /// Takes what the beginning of the text shows.
    pub fn begin(&mut self, is_damaged: bool, wrap: Option<Wrap>) {
        self.is_damaged = is_damaged;
        self.unwrapper.wrap = wrap;
    }

    /// Whether a line with an intact header needs nothing of this stage.
    pub fn is_idle(&self) -> bool {
        !self.is_damaged && self.unwrapper.wrap.is_none() && self.reversed.is_none() && !self.peeler.is_flat
    }

    /// Whether the next line is the rest of the last, whatever it looks like.
    pub fn awaits_rest(&self) -> bool {
        self.unwrapper.is_cut()
    }

    /// So many bytes of the text ahead were taken.
    pub fn advance(&mut self, length: usize) {
        self.in_order = self.in_order.saturating_sub(length);
    }

    /// Whether a look ahead can be afforded, after so many lines.
    pub fn may_look(&self, lines: u32) -> bool {
        self.vain_looks < affordable_looks(lines)
    }

    /// Passes on what a look ahead found, and counts the look if that is nothing.
    pub fn looked<T>(&mut self, found: Option<T>) -> Option<T> {
        self.vain_looks += u32::from(found.is_none());
        found
    }

    pub fn judge_order(&mut self, ahead: &str, begins_section: bool) {
        if self.reversed.is_some() || self.in_order > 0 {
            return;
        }
        match if begins_section { OrderAhead::of_section(ahead) } else { OrderAhead::of(ahead) } {
            OrderAhead::NewestFirst => self.reversed = Some(Queue::default()),
            OrderAhead::InOrder(length) => self.in_order = length,
        }
    }

    pub fn judge_wrap(&mut self, line: &str, number: u32, ahead: &str, sink: &mut Sink) -> Result<(), Refusal> {
        let mut wrap = self.unwrapper.wrap.filter(|wrap| wrap.has_room_for(&repair::repair(line)));
        if self.may_look(number) && Wrap::may_begin(line, ahead, wrap, sink.openings) {
            wrap = self.looked(Wrap::ahead(ahead, sink.openings).filter(|found| Some(*found) != wrap)).or(wrap);
        }
        if wrap == self.unwrapper.wrap { Ok(()) } else { self.set_wrap(wrap, sink) }
    }

    /// The line under way ends, and those after it are wrapped like this.
    pub fn set_wrap(&mut self, wrap: Option<Wrap>, sink: &mut Sink) -> Result<(), Refusal> {
        self.unwrapper.wrap = wrap;
        self.unwrapper.take().map_or(Ok(()), |whole| self.put_in_order(whole.as_line(), sink))
    }

    pub fn line(&mut self, text: &str, number: u32, sink: &mut Sink) -> Result<(), Refusal> {
        let is_wrapped = self.unwrapper.wrap.is_some();
        if line::is_audit_event(text) && text.ends_with('}') && !is_wrapped {
            return self.put_in_order(FileLine::new(text, number), sink);
        }
        if loss::is_garbled(text) {
            sink.lose_line(number);
        }
        let repaired = repair::repair(text);
        sink.notes.count(Note::Repaired, usize::from(repaired.len() != text.len()));
        if self.is_idle()
            && let Some(header) = header::parse(&repaired).filter(|header| header.padded)
            && header::all(&repaired[header.length()..]).next().is_none()
        {
            return self.peeler.plain_record(repaired.trim_ascii_end(), header, number, sink);
        }
        if !is_wrapped {
            return self.put_in_order(FileLine::new(&repaired, number), sink);
        }
        let whole = self.unwrapper.push(&repaired, number, sink)?;
        whole.map_or(Ok(()), |whole| self.put_in_order(whole.as_line(), sink))
    }

    /// Hands on all lines that wait for those after them.
    pub fn end_stretch(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        self.in_order = 0;
        self.set_wrap(self.unwrapper.wrap, sink)?;
        self.end_reversed(sink)
    }

    /// Forgets what is known of the order ahead, if that covers no record. A fork can then begin here.
    pub fn settle(&mut self, ahead: &str) {
        if text::head(ahead, self.in_order).lines().all(|line| order::time_in(line).is_none()) {
            self.in_order = 0;
        }
    }

    fn holds_nothing(&self) -> bool {
        let Self { unwrapper, reversed, in_order, is_damaged: _, vain_looks: _, peeler: _ } = self;
        unwrapper.wrap.is_none() && reversed.is_none() && *in_order == 0
    }

    pub fn fork(&self) -> Option<Self> {
        let peeler = self.peeler.fork().filter(|_| self.holds_nothing())?;
        Some(Self { unwrapper: Unwrapper::default(), reversed: None, vain_looks: 0, peeler, ..*self })
    }

    /// The fork's segment began after so many lines.
    pub fn can_join(&self, fork: &Self, lines: u32) -> bool {
        let could_afford_its_looks = self.vain_looks + fork.vain_looks < affordable_looks(lines);
        fork.holds_nothing() && could_afford_its_looks && self.peeler.can_join(&fork.peeler)
    }

    pub fn join(&mut self, fork: &mut Self, sink: &mut Sink) {
        self.vain_looks += fork.vain_looks;
        self.peeler.join(&mut fork.peeler, sink);
    }

    fn put_in_order(&mut self, line: FileLine, sink: &mut Sink) -> Result<(), Refusal> {
        let Some(reversed) = &mut self.reversed else { return self.peeler.line(line, sink) };
        let Some(ready) = reversed.push(&line, order::time_in(line.text), sink)? else { return Ok(()) };
        self.hand_on(ready, sink)?;
        self.end_reversed(sink)
    }

    fn end_reversed(&mut self, sink: &mut Sink) -> Result<(), Refusal> {
        let Some(reversed) = self.reversed.take() else { return Ok(()) };
        self.hand_on(reversed.finish(sink), sink)
    }

    fn hand_on(&mut self, lines: HeldRows, sink: &mut Sink) -> Result<(), Refusal> {
        lines.release(|line| self.peeler.line(line, sink))
    }
}

fn affordable_looks(lines: u32) -> u32 {
    FREE_LOOKS + lines / LINES_PER_LOOK
}
