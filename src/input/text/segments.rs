//! Reads a long text on every core, be it a file, a member of an archive or a pipe.
//!
//! The text is cut into segments, and each is read by a fork of the stages as they stand. What a line means can hang on
//! those before it, so a segment counts only if its fork ends in the state in which it began: the next fork has then
//! begun in the right state too. Any other segment goes back into the buffer, with those after it, and is read in turn.
//! So the result is always that of reading from first to last.

use std::{collections::VecDeque, io::Read, sync::mpsc};

use super::decode::TextBuffer;
use crate::{
    Refusal,
    input::{
        cut::{AHEAD_BYTES, Cutter},
        order,
        sink::Sink,
    },
    model::original::Window,
    text,
};

/// One thread unpacks, decodes and joins for all the others, and cannot keep more of them busy.
const MOST_THREADS: usize = 8;
/// A record with a time is looked for within so many lines.
const LINES_TO_RECORD: usize = 50;
/// After tries in vain, at most so many segments are read in turn before the next.
const LONGEST_PAUSE: u64 = 64;

pub(super) struct Segments {
    /// The size of each.
    bytes: usize,
    /// How much must have been decoded before the next try.
    next_try: u64,
    /// In segments.
    pause: u64,
    /// Memory that is touched for the first time costs more than reading does.
    spare_texts: Vec<String>,
}

/// A piece of the text, and the stages that read it.
struct Segment {
    /// It goes on past the segment's end, since a line is judged with those ahead.
    text: String,
    length: usize,
    window: Window,
    cutter: Cutter,
    sink: Box<Sink>,
    /// The stages have taken just its lines.
    is_read: bool,
}

impl Segments {
    pub fn of_size(bytes: usize) -> Self {
        Self { bytes, next_try: bytes as u64, pause: 0, spare_texts: Vec::new() }
    }

    pub fn are_due(&self, buffer: &TextBuffer) -> bool {
        // A program that reads on the pool's own threads uses every core already, and would wait for itself.
        let has_idle_cores = || rayon::current_thread_index().is_none() && rayon::current_num_threads() > 1;
        buffer.decoded >= self.next_try && has_idle_cores()
    }

    /// Reads segments for as long as they count, and leaves the rest of the text in the buffer.
    pub fn read(
        &mut self,
        buffer: &mut TextBuffer,
        file: &mut dyn Read,
        cutter: &mut Cutter,
        sink: &mut Sink,
    ) -> Result<(), Refusal> {
        let joined = if reach_record(buffer, file, cutter, sink)? { self.fork(buffer, file, cutter, sink)? } else { 0 };
        self.pause = if joined > 0 { 0 } else { LONGEST_PAUSE.min(2 * self.pause + 1) };
        self.next_try = buffer.decoded + 1 + self.pause * self.bytes as u64;
        Ok(())
    }

    /// Returns how many segments counted.
    fn fork(
        &mut self,
        buffer: &mut TextBuffer,
        file: &mut dyn Read,
        cutter: &mut Cutter,
        sink: &mut Sink,
    ) -> Result<usize, Refusal> {
        let most_under_way = rayon::current_num_threads().min(MOST_THREADS) + 2;
        let mut under_way = VecDeque::new();
        let mut lines = cutter.lines;
        let mut joined = 0;
        loop {
            while under_way.len() < most_under_way
                && let Some(segment) = self.next(buffer, file, cutter.fork(lines), sink)?
            {
                lines = lines.saturating_add(text::count_lines(&segment.text[..segment.length]));
                under_way.push_back(segment.start());
            }
            let Some(mut segment) = under_way.pop_front().map(wait_for) else { return Ok(joined) };
            if !segment.join(cutter, sink)? {
                let unread: Vec<_> = [segment].into_iter().chain(under_way.into_iter().map(wait_for)).collect();
                buffer.put_back(unread.iter().map(|segment| &segment.text[..segment.length]));
                self.spare_texts.extend(unread.into_iter().map(|segment| segment.text));
                return Ok(joined);
            }
            self.spare_texts.push(segment.text);
            joined += 1;
        }
    }

    /// `None` near the end of the text, or if the stages are in the middle of something.
    fn next(
        &mut self,
        buffer: &mut TextBuffer,
        file: &mut dyn Read,
        cutter: Option<Cutter>,
        sink: &mut Sink,
    ) -> Result<Option<Segment>, Refusal> {
        let Some((cutter, fork)) = cutter.zip(sink.fork()) else { return Ok(None) };
        let Some(length) = next_record(self.bytes, buffer, file, sink)? else { return Ok(None) };
        let (text, window) = buffer.split_off(length, self.spare_texts.pop().unwrap_or_default());
        Ok(Some(Segment { text, length, window, cutter, sink: fork, is_read: false }))
    }
}

impl Segment {
    fn start(mut self) -> mpsc::Receiver<Self> {
        let (sender, receiver) = mpsc::channel();
        rayon::spawn(move || {
            self.sink.out.window(self.window);
            self.is_read = self.cutter.take_up_to(self.length, &self.text, &mut self.sink) == Ok(self.length);
            // Nobody waits for it if the file has failed meanwhile.
            let _ = sender.send(self);
        });
        receiver
    }

    /// Returns whether it counts. If not, nothing has changed.
    fn join(&mut self, cutter: &mut Cutter, sink: &mut Sink) -> Result<bool, Refusal> {
        let counts = self.is_read && cutter.can_join(&self.cutter) && sink.join(&mut self.sink)?;
        if counts {
            cutter.join(&mut self.cutter, &self.text[..self.length], sink);
        }
        Ok(counts)
    }
}

fn wait_for(segment: mpsc::Receiver<Segment>) -> Segment {
    segment.recv().expect("a segment is sent back")
}

/// Has the stages take the lines up to the next record, and returns whether they did.
fn reach_record(
    buffer: &mut TextBuffer,
    file: &mut dyn Read,
    cutter: &mut Cutter,
    sink: &mut Sink,
) -> Result<bool, Refusal> {
    let Some(length) = next_record(0, buffer, file, sink)? else { return Ok(false) };
    sink.out.window(buffer.window());
    let taken = cutter.take_up_to(length, buffer.unread(), sink);
    sink.out.window(Window::default());
    let taken = taken?;
    buffer.advance(taken);
    Ok(taken == length)
}

/// Where a line after this offset of the unread text begins, with enough text ahead of it. One with a time is best,
/// since that continues nothing.
fn next_record(
    offset: usize,
    buffer: &mut TextBuffer,
    file: &mut dyn Read,
    sink: &mut Sink,
) -> Result<Option<usize>, Refusal> {
    while buffer.unread().len() < offset + 2 * AHEAD_BYTES {
        if buffer.is_whole {
            return Ok(None);
        }
        buffer.pull(file)?;
        sink.count_bytes(std::mem::take(&mut buffer.uncounted))?;
    }
    let text = buffer.unread();
    let near = &text.as_bytes()[offset..offset + AHEAD_BYTES];
    let starts = || memchr::memchr_iter(b'\n', near).map(|newline| offset + newline + 1);
    let has_time = |&start: &usize| order::time_in(text::first_line(&text[start..])).is_some();
    Ok(starts().take(LINES_TO_RECORD).find(has_time).or_else(|| starts().next()))
}
