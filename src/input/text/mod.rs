//! The second stage: bytes to text, through a bounded buffer.

mod decode;
mod document;
#[cfg(not(target_arch = "wasm32"))]
mod segments;

use std::{io::Read, ops::ControlFlow};

use self::decode::{SLICE_BYTES, TextBuffer};
use super::{
    cut::{AHEAD_BYTES, CutProgress, Cutter, PIECE_BYTES, Rest},
    loss::Loss,
    section::FileSection,
    sink::Sink,
};
use crate::{
    Refusal,
    model::{Tag, original::Window},
};

/// Reads one text of a file.
pub(super) struct TextReader {
    /// The bytes are those of a file that can be read again, from its first on.
    pub is_original: bool,
    buffer: TextBuffer,
    /// How much unread text there must be before it is worth another try.
    wanted: usize,
    cutter: Cutter,
}

impl TextReader {
    /// For the file under way, in which so many lines stand before this text.
    pub fn new(lines: u32, sink: &Sink) -> Self {
        let section = FileSection::of_path(sink.path()).filter(|_| sink.in_archive()).unwrap_or_default();
        Self { is_original: false, buffer: TextBuffer::new(), wanted: 0, cutter: Cutter::new(lines, section, sink) }
    }

    /// For text that is all the apiserver's.
    pub fn of_extract(sink: &Sink) -> Self {
        Self {
            cutter: Cutter::new(0, FileSection { tag: Tag::APISERVER, ..FileSection::default() }, sink),
            ..Self::new(0, sink)
        }
    }

    /// Breaks once the rest must be pulled by [`Self::finish`].
    pub fn push(&mut self, bytes: &[u8], sink: &mut Sink) -> Result<ControlFlow<()>, Refusal> {
        let mut must_pull = false;
        for slice in bytes.chunks(SLICE_BYTES) {
            self.buffer.push(slice);
            must_pull = must_pull || self.buffer.is_whole || self.hand_on(sink)? == CutProgress::AtDocument;
        }
        Ok(if must_pull { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Reads the text to its end. Returns the bytes that it took and that belong to the file's next piece.
    pub fn finish(mut self, file: &mut dyn Read, sink: &mut Sink) -> Result<Vec<u8>, Refusal> {
        #[cfg(not(target_arch = "wasm32"))]
        let mut segments = segments::Segments::of_size(sink.segment_bytes);
        loop {
            match self.hand_on(sink)? {
                CutProgress::AtDocument => document::read(&mut self.buffer, file, &mut self.cutter, sink)?,
                _ if self.buffer.is_whole => break,
                #[cfg(not(target_arch = "wasm32"))]
                _ if segments.are_due(&self.buffer) && self.cutter.is_between_lines() => {
                    segments.read(&mut self.buffer, file, &mut self.cutter, sink)?;
                    self.wanted = 0;
                }
                _ => self.buffer.pull(file)?,
            }
        }
        if self.buffer.was_only_zeros() {
            sink.lose(Loss::NoText);
        }
        sink.lines = self.cutter.finish(sink)?;
        Ok(self.buffer.into_rest())
    }

    /// Has lines cut off until more text is needed, or a document begins.
    fn hand_on(&mut self, sink: &mut Sink) -> Result<CutProgress, Refusal> {
        sink.count_bytes(std::mem::take(&mut self.buffer.uncounted))?;
        if self.buffer.unread().len() < self.wanted && !self.buffer.is_whole {
            return Ok(CutProgress::NeedsText);
        }
        if self.is_original && !self.cutter.ends_in_returns {
            sink.out.window(self.buffer.window());
        }
        let progress = loop {
            match self.cutter.take(Rest::all(self.buffer.unread(), self.buffer.is_whole), sink) {
                Ok(CutProgress::Took(length)) => self.buffer.advance(length),
                other => break other,
            }
        };
        sink.out.window(Window::default());
        self.wanted = 0;
        if progress == Ok(CutProgress::NeedsText) {
            if self.buffer.unread().len() > PIECE_BYTES && self.buffer.unread().ends_with('\0') {
                self.buffer.drop_zeros();
            }
            self.wanted = self.buffer.unread().len() + AHEAD_BYTES;
        }
        progress
    }
}
