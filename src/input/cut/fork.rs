//! Forks the stages for a later segment of the text, and tells whether a fork has ended as it began.

use super::{AHEAD_BYTES, CutProgress, Cutter, Position, Rest};
use crate::{Refusal, input::sink::Sink, text};

impl Cutter {
    /// Whether a line begins next, and belongs to no table or frame.
    pub fn is_between_lines(&self) -> bool {
        let Self { ends_in_returns, position, table, frame, lines: _, objects: _, mender: _ } = self;
        *position == Position::StartOfLine && !ends_in_returns && table.is_none() && frame.is_none()
    }

    /// For a segment with so many lines before it. `None` while any stage holds something back.
    pub fn fork(&self, lines: u32) -> Option<Self> {
        if !self.is_between_lines() {
            return None;
        }
        Some(Self {
            lines,
            table: None,
            frame: None,
            objects: self.objects.fork()?,
            mender: self.mender.fork()?,
            ..*self
        })
    }

    /// Takes the lines in the first `length` bytes of the text, and returns how many bytes that were in the end.
    pub fn take_up_to(&mut self, length: usize, text: &str, sink: &mut Sink) -> Result<usize, Refusal> {
        let mut taken = 0;
        while taken < length {
            match self.take(Rest { text: &text[taken..], is_whole: false, wanted: length - taken }, sink)? {
                CutProgress::Took(more) => taken += more,
                CutProgress::NeedsText | CutProgress::AtDocument => break,
            }
        }
        self.mender.settle(text::head(&text[taken..], AHEAD_BYTES));
        Ok(taken)
    }

    pub fn can_join(&self, fork: &Self) -> bool {
        fork.is_between_lines()
            && self.objects.can_join(&fork.objects)
            && self.mender.can_join(&fork.mender, self.lines)
    }

    /// Goes on after the segment that the fork has read.
    pub fn join(&mut self, fork: &mut Self, segment: &str, sink: &mut Sink) {
        self.lines = fork.lines;
        self.objects.watch(segment);
        self.mender.join(&mut fork.mender, sink);
    }
}
