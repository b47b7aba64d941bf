//! What all stages write to: the destination of the lines, the notes, and the count of what the limits bound.

use std::{any::Any, sync::Arc};

use super::loss::{Loss, Remains};
use crate::{
    Refusal, limits,
    model::{
        Source, SourceId, Tag,
        clock::Stamp,
        notes::{Note, Notes, Remark},
        original::{Original, Window},
        part::Likeness,
    },
    syntax::{Openings, header::Header},
    time::Time,
};

/// Takes the lines, once they are unwrapped.
pub(crate) trait LineRecipient: Any + Send {
    /// An archive's members begin and end while the archive is under way.
    fn begin_file(&mut self);

    /// Returns how the file went. If it failed, nothing of it is kept.
    fn end_file(&mut self, outcome: Result<(), Refusal>) -> Result<(), Refusal>;

    /// Of the file under way, of which no more lines will come.
    fn likeness(&mut self) -> Likeness;

    /// The file under way can be read again.
    fn original(&mut self, file: Arc<dyn Original>);

    /// The lines that come next may lie in this piece of the original.
    fn window(&mut self, window: Window);

    /// The beginning of the file, with all its wrappers. It comes before any line.
    fn sample(&mut self, text: &str);

    /// More text has come, which is counted in these notes.
    fn advance(&mut self, notes: &Notes);

    /// The id holds until its file ends.
    fn add_source(&mut self, source: Source) -> Result<SourceId, Refusal>;

    fn add_tag(&mut self, source: SourceId, tag: Tag);

    /// A wrapper's date for the line that came last.
    fn date(&mut self, source: SourceId, date: Time);

    /// Takes a line whose header was already parsed.
    fn record(&mut self, source: SourceId, line: u32, text: &str, header: Header) -> Result<(), Refusal>;

    /// Takes the line if it is the next of the open trace, and returns whether it did.
    fn continue_trace(&mut self, source: SourceId, text: &str) -> bool;

    /// Takes any line, without trailing white space.
    fn line(&mut self, source: SourceId, line: u32, text: &str, stamp: Option<Stamp>) -> Result<(), Refusal>;

    /// One for a later segment of the file under way, unless too little of that is known yet.
    #[cfg(not(target_arch = "wasm32"))]
    fn fork(&self) -> Option<Box<Sink>>;

    /// Takes in what the next segment gave, and returns whether that counts. If not, nothing has changed.
    #[cfg(not(target_arch = "wasm32"))]
    fn join(&mut self, fork: &mut dyn LineRecipient) -> Result<bool, Refusal>;
}

/// Large enough for joining to cost little, and small enough for a rotated log to have several.
const SEGMENT_BYTES: usize = 1 << 20;

pub(crate) struct Sink<D: ?Sized = dyn LineRecipient> {
    pub notes: Notes,
    /// The packed log of each saved page.
    pub saved_pages: Vec<String>,
    /// How many lines the last text had.
    pub lines: u32,
    /// How much of a long text one core reads at a time.
    pub segment_bytes: usize,
    pub(super) openings: &'static Openings,
    /// The size of the rows that wait until their order is known.
    pub(super) held_bytes: u64,
    members: usize,
    statement_bytes: usize,
    object_files: usize,
    /// The file under way, after the archives around it.
    open: Vec<OpenFile>,
    pub out: D,
}

#[derive(Default)]
struct OpenFile {
    path: String,
    bytes_before: u64,
    members_before: usize,
    loss: Option<Loss>,
    /// The first line that is no text.
    garbled_line: Option<u32>,
}

impl<D> Sink<D> {
    pub fn new(out: D, openings: &'static Openings) -> Self {
        let notes = Notes::default();
        Self {
            notes,
            saved_pages: Vec::new(),
            lines: 0,
            segment_bytes: SEGMENT_BYTES,
            openings,
            held_bytes: 0,
            members: 0,
            statement_bytes: 0,
            object_files: 0,
            open: Vec::new(),
            out,
        }
    }
}

impl Sink {
    /// Begins a file that the user gave, or a member of the one under way.
    pub(super) fn begin_file(&mut self, path: &str) {
        if self.open.is_empty() {
            self.notes.files.push(path.into());
        }
        let bytes_before = self.notes.bytes;
        let members_before = self.notes.total(Note::Members);
        self.open.push(OpenFile { path: path.into(), bytes_before, members_before, ..OpenFile::default() });
        self.out.begin_file();
    }

    /// If the file failed, it is named and leaves nothing behind.
    pub(super) fn end_file(&mut self, outcome: Result<(), Refusal>) -> Result<(), Refusal> {
        let in_archive = self.in_archive();
        let file = self.open.pop().expect("a file ends once");
        self.held_bytes = 0;
        if let Some(loss) = file.loss.or(outcome.is_err().then_some(Loss::Unreadable)) {
            let remains = Remains {
                path: &file.path,
                in_archive,
                loss,
                likeness: self.out.likeness(),
                text_bytes: self.notes.bytes - file.bytes_before,
                has_members: self.notes.total(Note::Members) > file.members_before,
            };
            if remains.may_hide_a_fault() {
                self.notes.missed.push(file.path.clone());
                self.notes
                    .remarks
                    .extend(file.garbled_line.map(|line| Remark::NoText { file: file.path.clone(), line }));
            } else if in_archive && outcome == Err(Refusal::binary()) {
                return self.out.end_file(Ok(()));
            }
        }
        match self.out.end_file(outcome) {
            Err(refusal) if !refusal.stops_all => self.notes.add_unread(refusal.in_file(&file.path), in_archive),
            other => return other,
        }
        Ok(())
    }

    /// The path of the file under way.
    pub(super) fn path(&self) -> &str {
        self.open.last().map_or("", |file| &file.path)
    }

    /// Whether the file under way is a member of an archive or a folder.
    pub(super) fn in_archive(&self) -> bool {
        self.open.len() > 1
    }

    /// Some of the file under way goes unread.
    pub(super) fn lose(&mut self, loss: Loss) {
        if let Some(file) = self.open.last_mut() {
            file.loss.get_or_insert(loss);
        }
    }

    /// As [`Self::lose`], with the reason in a note.
    pub(super) fn lose_some(&mut self, reason: Refusal) {
        self.lose(Loss::Unreadable);
        let reason = reason.in_file(self.path());
        if self.notes.unread.last().is_none_or(|last| last.refusal != reason) {
            self.notes.add_unread(reason, self.in_archive());
        }
    }

    /// As [`Self::lose`], for a line that is no text.
    pub(super) fn lose_line(&mut self, line: u32) {
        self.lose(Loss::NoText);
        if let Some(file) = self.open.last_mut() {
            file.garbled_line.get_or_insert(line);
        }
    }

    pub(super) fn count_bytes(&mut self, more: usize) -> Result<(), Refusal> {
        if more > 0 {
            self.notes.bytes += more as u64;
            self.out.advance(&self.notes);
        }
        self.check_room(0)
    }

    pub(super) fn count_member(&mut self) -> Result<(), Refusal> {
        self.members += 1;
        if self.members > limits::MEMBERS { Err(Refusal::too_many("archive members", limits::MEMBERS)) } else { Ok(()) }
    }

    /// Counts a statement about an object, which may be the first of its file.
    pub(super) fn has_room_for_statement(&mut self, bytes: usize, is_first: bool) -> bool {
        let has_room =
            self.statement_bytes < limits::STATEMENT_BYTES && (!is_first || self.object_files < limits::OBJECT_FILES);
        if has_room {
            self.statement_bytes += bytes;
            self.object_files += usize::from(is_first);
        } else {
            self.notes.count(Note::StatementsPastLimit, 1);
        }
        has_room
    }

    pub(super) fn check_room(&self, more: u64) -> Result<(), Refusal> {
        if self.notes.bytes.saturating_add(more) > limits::TOTAL_BYTES { Err(Refusal::too_large()) } else { Ok(()) }
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Sink {
    pub(super) fn fork(&self) -> Option<Box<Self>> {
        let mut fork = self.out.fork()?;
        fork.open = self.open.iter().map(|file| OpenFile { path: file.path.clone(), ..OpenFile::default() }).collect();
        Some(fork)
    }

    /// Returns whether the fork's segment counts. If not, nothing has changed.
    pub(super) fn join(&mut self, fork: &mut Self) -> Result<bool, Refusal> {
        let has_lost_nothing = fork.open.iter().all(|file| file.loss.is_none());
        let counts = has_lost_nothing && fork.statement_bytes == 0 && self.out.join(&mut fork.out)?;
        if counts {
            self.notes.add_counts(&fork.notes);
        }
        Ok(counts)
    }
}
