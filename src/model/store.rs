//! The text of every record: kept once, in blocks that never move, or left in the user's file and read again.

use std::{borrow::Cow, sync::Arc};

use super::{
    RecordId,
    original::{self, FileRange, Original, Rereader},
};

/// Blocks double up to the largest, so that each of many small files takes little room.
const FIRST_BLOCK_BYTES: usize = 4 << 10;
const LARGEST_BLOCK_BYTES: usize = 4 << 20;
/// How much of a file one block stands for, so that a place in it fits 32 bits.
const FILE_BLOCK_BYTES: u64 = 1 << 31;

/// It stands for the text of a record whose file has changed.
const LOST: &str = "(not shown: the file has changed)";

#[derive(Default)]
pub(crate) struct Store {
    blocks: Vec<Block>,
    /// By [`RecordId`].
    places: Vec<Place>,
    /// The blocks that are being filled.
    keeping: Option<usize>,
    leaving: Option<usize>,
    /// The file under way, if it can be read again.
    original: Option<Arc<dyn Original>>,
    pub kept_bytes: u64,
    pub rereader: Rereader,
}

enum Block {
    Kept(String),
    InFile { file: Arc<dyn Original>, offset: u64 },
}

#[derive(Clone, Copy)]
struct Place {
    block: u32,
    start: u32,
    end: u32,
    /// Of text that was left in its file. Not every browser notices that a file has changed.
    checksum: u32,
}

impl Store {
    pub fn leave_text_in(&mut self, file: Arc<dyn Original>) {
        self.original = Some(file);
    }

    /// One for the records that come next in the same file.
    pub fn blank(&self) -> Self {
        Self { original: self.original.clone(), ..Self::default() }
    }

    /// `offset` is where the file under way has just this text, if it does. Any other text is held while less than
    /// `room` is, and is empty from then on.
    #[inline]
    pub fn push(&mut self, text: &str, offset: Option<u64>, room: u64) {
        let left = offset.and_then(|offset| self.leave(offset, text.len() as u32, original::checksum(text.as_bytes())));
        let place = left.unwrap_or_else(|| self.keep(if self.kept_bytes < room { text } else { "" }));
        self.places.push(place);
    }

    /// As [`Self::push`], for a record of a store that began as its [`Self::blank`].
    #[inline]
    pub fn push_from(&mut self, other: &Self, record: RecordId, room: u64) {
        let Place { block, start, end, checksum } = other.places[record.index()];
        match &other.blocks[block as usize] {
            Block::Kept(kept) => self.push(&kept[start as usize..end as usize], None, room),
            Block::InFile { offset, .. } => {
                let place = self.leave(offset + u64::from(start), end - start, checksum);
                self.places.push(place.expect("the two have one file"));
            }
        }
    }

    #[inline]
    fn leave(&mut self, offset: u64, length: u32, checksum: u32) -> Option<Place> {
        let start = offset % FILE_BLOCK_BYTES;
        let is_there =
            |&block: &usize| matches!(self.blocks[block], Block::InFile { offset: at, .. } if at == offset - start);
        let block = match self.leaving.filter(is_there) {
            Some(block) => block,
            None => {
                self.blocks.push(Block::InFile { file: self.original.clone()?, offset: offset - start });
                *self.leaving.insert(self.blocks.len() - 1)
            }
        };
        Some(Place { block: block as u32, start: start as u32, end: start as u32 + length, checksum })
    }

    fn keep(&mut self, text: &str) -> Place {
        let mut capacity = FIRST_BLOCK_BYTES;
        self.kept_bytes += text.len() as u64;
        if let Some(block) = self.keeping
            && let Block::Kept(kept) = &mut self.blocks[block]
        {
            let start = kept.len();
            if start + text.len() <= kept.capacity() {
                kept.push_str(text);
                return Place { block: block as u32, start: start as u32, end: kept.len() as u32, checksum: 0 };
            }
            capacity = LARGEST_BLOCK_BYTES.min(2 * kept.capacity());
        }
        let mut kept = String::with_capacity(capacity.max(text.len()));
        kept.push_str(text);
        let block = *self.keeping.insert(self.blocks.len());
        self.blocks.push(Block::Kept(kept));
        Place { block: block as u32, start: 0, end: text.len() as u32, checksum: 0 }
    }

    #[inline]
    pub fn get(&self, record: RecordId) -> Cow<'_, str> {
        let Place { block, start, end, checksum } = self.places[record.index()];
        match &self.blocks[block as usize] {
            Block::Kept(kept) => kept[start as usize..end as usize].into(),
            Block::InFile { file, offset } => {
                let range = offset + u64::from(start)..offset + u64::from(end);
                self.rereader.read(file, range, checksum).map_or(LOST.into(), Cow::Owned)
            }
        }
    }

    /// Where those of the records are that were left in the same file as the first, unless they lie far apart.
    pub fn range_of(&self, records: impl Iterator<Item = RecordId>) -> Option<FileRange> {
        let mut left = records.filter_map(|record| {
            let Place { block, start, end, .. } = self.places[record.index()];
            let Block::InFile { file, offset } = &self.blocks[block as usize] else { return None };
            Some((file, offset + u64::from(start)..offset + u64::from(end)))
        });
        let (file, mut all) = left.next()?;
        for (_, range) in left.filter(|(other, _)| Arc::ptr_eq(other, file)) {
            all = all.start.min(range.start)..all.end.max(range.end);
        }
        (all.end - all.start <= original::KEPT_BYTES as u64).then(|| FileRange { file: file.clone(), range: all })
    }

    /// The id of the record that is pushed next.
    pub fn next_record(&self) -> RecordId {
        RecordId::at(self.places.len())
    }

    /// Of its text, in bytes.
    pub fn length(&self, record: RecordId) -> usize {
        let place = self.places[record.index()];
        (place.end - place.start) as usize
    }

    /// The name of a file that was found to have changed since it was read.
    pub fn changed_file(&self) -> Option<&str> {
        self.rereader.changed_file()
    }

    pub fn grow(&mut self, times: f64) {
        super::grow(&mut self.places, times);
    }

    /// Takes in the text of the records that follow, with none of it copied.
    pub fn absorb(&mut self, other: Self) {
        let before = self.blocks.len() as u32;
        self.places.extend(other.places.into_iter().map(|place| Place { block: before + place.block, ..place }));
        self.blocks.extend(other.blocks);
        self.kept_bytes += other.kept_bytes;
    }
}
