//! Files to lines, whatever form they come in. Content decides; a file's name never does.
//!
//! Plain text is pushed through [`Reader::push`]. Archives and exports are pulled, because their libraries need
//! `Read`. Both ways end in the same stages:
//!
//! 1. [`archive`] unpacks by magic bytes, and [`export`] takes the message field of JSON and CSV rows.
//! 2. [`lines`] decodes and splits, once [`layout`] has judged the first part of the text.
//! 3. [`repair`] mends colours, quotes and links, and [`wrap`] joins hard wraps.
//! 4. [`peel`] takes off each [`prefix`] and wrapper, follows [`section`]s, and [`split`]s at every header.
//!
//! A line that starts with an intact header in a clean log skips stages 3 and 4.

mod archive;
mod export;
mod layout;
mod lines;
pub(crate) mod notes;
mod peel;
mod prefix;
mod repair;
mod row;
mod section;
mod split;
mod wrap;

use std::io::{Read, Seek};

use crate::{
    Log, Refusal, analysis, limits,
    record::{SourceId, group::Grouper, store::Store},
    time::Time,
};

/// How much of a file's beginning decides how it is read.
pub(crate) const SAMPLE_BYTES: usize = 256 << 10;

/// Reads files into one [`Log`].
#[derive(Default)]
pub struct Reader {
    sink: Sink,
    /// The file that is being pushed, and the first source that it opened.
    pushed: Option<(lines::Lines, SourceId)>,
}

/// What all files share.
#[derive(Default)]
struct Sink {
    grouper: Grouper,
    bytes: u64,
    members: usize,
}

impl Sink {
    fn count_bytes(&mut self, more: usize) -> Result<(), Refusal> {
        self.bytes += more as u64;
        self.check_room(0)
    }

    fn check_room(&self, more: u64) -> Result<(), Refusal> {
        if self.bytes.saturating_add(more) > limits::TOTAL_BYTES { Err(Refusal::too_large()) } else { Ok(()) }
    }

    fn notes(&mut self) -> &mut notes::Notes {
        &mut self.grouper.collector.notes
    }

    /// Ends a file or an archive's member. If it failed, it is named and leaves nothing behind.
    fn end_file(&mut self, name: &str, first: SourceId, outcome: Result<(), Refusal>) -> Result<(), Refusal> {
        let outcome = outcome.and(self.grouper.close_all(first));
        self.grouper.collector.end_file(first, outcome.is_err());
        match outcome {
            Err(refusal) if !refusal.stops_all => self.notes().unreadable.push(refusal.in_file(name)),
            other => return other,
        }
        Ok(())
    }
}

impl Reader {
    /// Makes a reader that has read nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A reader whose log can give the text of its entries.
    pub(crate) fn keeping_text() -> Self {
        let mut reader = Self::new();
        reader.sink.grouper.collector.store = Some(Store::default());
        reader
    }

    /// Reads one file, in any form that klogline knows. Its name only labels what was found in it.
    ///
    /// A file that cannot be read does not stop the others: the log's notes name it.
    ///
    /// # Errors
    /// When the input as a whole is past a limit.
    pub fn read(&mut self, name: &str, mut file: impl Read) -> Result<(), Refusal> {
        self.file(name, |place, sink| archive::read(&mut file, place, sink))
    }

    /// As [`Self::read`], but a zip need not be held in memory, and too large a file is refused at once.
    pub(crate) fn read_seekable(&mut self, name: &str, size: u64, mut file: impl Read + Seek) -> Result<(), Refusal> {
        self.file(name, |place, sink| archive::read_seekable(&mut file, size, place, sink))
    }

    /// Reads what [`crate::share::extract`] wrote, which is known to be the apiserver's.
    pub(crate) fn read_extract(&mut self, name: &str, mut text: &[u8]) -> Result<(), Refusal> {
        self.file(name, |_, sink| archive::text(&mut text, lines::Lines::of_extract(name), sink))
    }

    /// Notes a file that could not even be opened.
    pub(crate) fn skip(&mut self, name: &str, refusal: Refusal) {
        let _ = self.file(name, |_, _| Err(refusal));
    }

    fn file(
        &mut self,
        name: &str,
        read: impl FnOnce(archive::Place, &mut Sink) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let first = self.start(name);
        let outcome = read(archive::Place { name, depth: 0, in_archive: false }, &mut self.sink);
        self.sink.end_file(name, first, outcome)
    }

    fn start(&mut self, name: &str) -> SourceId {
        self.sink.notes().files.push(name.into());
        self.sink.grouper.collector.next_source()
    }

    /// Analyses all that was read.
    ///
    /// # Errors
    /// When the input holds nothing of an apiserver's.
    pub fn finish(self) -> Result<Log, Refusal> {
        self.finish_at(crate::now())
    }

    /// `now` only serves to guess the year of a log that gives none.
    pub(crate) fn finish_at(self, now: Time) -> Result<Log, Refusal> {
        let (entries, store, notes) = self.sink.grouper.collector.finish();
        analysis::analyse(entries, store, notes, self.sink.bytes, now)
    }
}

/// The way in for a browser's stream, which cannot be waited for inside a `Read`.
impl Reader {
    /// Whether a file that begins with these [`SAMPLE_BYTES`] can be pushed.
    pub(crate) fn is_plain_text(head: &[u8]) -> bool {
        archive::Format::of(head) == archive::Format::Text
    }

    pub(crate) fn begin(&mut self, name: &str, size: u64) -> Result<(), Refusal> {
        self.pushed = Some((lines::Lines::new(name, false), self.start(name)));
        self.sink.check_room(size)
    }

    /// After an error, only [`Self::end`] may follow.
    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        self.sink.count_bytes(bytes.len())?;
        self.pushed.as_mut().map_or(Ok(()), |(lines, _)| lines.push(bytes, &mut self.sink))
    }

    pub(crate) fn end(&mut self, name: &str, outcome: Result<(), Refusal>) -> Result<(), Refusal> {
        let Some((lines, first)) = self.pushed.take() else { return outcome };
        let outcome = outcome.and_then(|()| lines.finish(&mut self.sink));
        self.sink.end_file(name, first, outcome)
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    /// Each is longer than the sample, so that cuts fall both before and after the layout is known.
    fn form(kind: usize) -> Vec<u8> {
        let text =
            ["1.25.3-etcd", "1.31.4-webhooks", "1.29.4-restart", "1.25.3-etcd-json"].map(testing::recording).concat();
        match kind {
            0 => text.into(),
            1 => text.replace('\n', "\r\n").into(),
            2 => text.repeat(4).split_whitespace().collect::<Vec<_>>().join(" ").into(),
            3 => text.lines().map(|line| format!("2026-12-25T00:00:00Z stderr F {line}\n")).collect::<String>().into(),
            _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    proptest! {
        #![proptest_config(testing::seeded(15))]

        #[test]
        fn the_report_does_not_depend_on_where_chunks_are_cut(kind in 0..5usize, sizes in prop::collection::vec(prop_oneof![1..8usize, 1..70_000usize], 1..20)) {
            let bytes = form(kind);
            let (mut whole, mut chunked, mut rest) = (Reader::new(), Reader::new(), &bytes[..]);
            whole.read("log", &bytes[..]).unwrap();
            prop_assert!(Reader::is_plain_text(&bytes));
            chunked.begin("log", bytes.len() as u64).unwrap();
            for size in sizes.iter().chain(&[9_999]).cycle() {
                let Some(chunk) = rest.split_off(..rest.len().min(*size)).filter(|chunk| !chunk.is_empty()) else { break };
                chunked.push(chunk).unwrap();
            }
            chunked.end("log", Ok(())).unwrap();
            prop_assert!(chunked.finish().unwrap().to_json() == whole.finish().unwrap().to_json());
        }
    }
}
