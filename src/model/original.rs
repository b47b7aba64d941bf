//! A large file's text stays in the file. This finds where a record is in it, and reads that again on demand.

use std::{
    any::Any,
    io,
    ops::Range,
    panic::RefUnwindSafe,
    sync::{Arc, Mutex, OnceLock},
};

use encoding_rs::UTF_8;

/// A read costs a browser about a millisecond whatever its size, so reads double while they follow each other.
const FIRST_READ_BYTES: u64 = 32 << 10;
const LONGEST_READ_BYTES: u64 = 4 << 20;
/// Enough for files that are merged by time, and for a list whose rows are far apart.
const KEPT_READS: usize = 64;
pub(super) const KEPT_BYTES: usize = 32 << 20;

/// A file that is still there after it was read.
pub(crate) trait Original: Any + Send + Sync + RefUnwindSafe {
    fn name(&self) -> &str;

    /// When it was opened.
    fn size(&self) -> u64;

    /// Replaces `bytes` with that range of the file, or as much of it as there is.
    fn read(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()>;
}

/// The bytes of a file that some records are in.
pub(crate) struct FileRange {
    pub file: Arc<dyn Original>,
    pub range: Range<u64>,
}

/// Text in memory that is, byte for byte, a piece of the file under way. A line that was only cut out of it, and not
/// mended or decoded, is told by its address.
#[derive(Clone, Copy, Default)]
pub(crate) struct Window {
    address: usize,
    length: usize,
    offset: u64,
}

impl Window {
    /// It holds only for as long as the text stays where it is.
    pub fn of(text: &[u8], offset: u64) -> Self {
        Self { address: text.as_ptr().addr(), length: text.len(), offset }
    }

    #[inline]
    pub fn offset_of(&self, text: &str) -> Option<u64> {
        let start = text.as_ptr().addr().checked_sub(self.address)?;
        (start < self.length && text.len() <= self.length - start).then(|| self.offset + start as u64)
    }
}

/// It tells an edit from none, and no more. Every byte of a log passes through it, so it is a sum that SIMD can do.
#[inline]
pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks::<4>();
    let sum = words.iter().fold(0u32, |sum, &word| sum.wrapping_add(u32::from_le_bytes(word)));
    rest.iter().fold(sum, |sum, &byte| sum.wrapping_add(byte.into()))
}

#[derive(Default)]
pub(crate) struct Rereader {
    /// The latest last.
    reads: Mutex<Vec<Read>>,
    changed: OnceLock<String>,
}

struct Read {
    file: Arc<dyn Original>,
    start: u64,
    bytes: Vec<u8>,
}

impl Rereader {
    /// `None` if the file no longer has that text there.
    pub fn read(&self, file: &Arc<dyn Original>, range: Range<u64>, checksum: u32) -> Option<String> {
        let mut reads = self.reads.lock().ok()?;
        let bytes = Self::bytes(&mut reads, file, range, self.changed_file() != Some(file.name()));
        let bytes = bytes.filter(|bytes| self::checksum(bytes) == checksum);
        let text = bytes.and_then(|bytes| UTF_8.decode_without_bom_handling_and_without_replacement(bytes));
        if text.is_none() {
            self.changed.get_or_init(|| file.name().into());
        }
        text.map(String::from)
    }

    /// Forgets all reads, to make room for a long one.
    pub fn forget(&self) {
        self.reads.lock().iter_mut().for_each(|reads| reads.clear());
    }

    /// Takes bytes that were read ahead.
    pub fn keep(&self, FileRange { file, range }: FileRange, bytes: Vec<u8>) {
        if let Ok(mut reads) = self.reads.lock() {
            reads.push(Read { file, start: range.start, bytes });
        }
    }

    pub fn changed_file(&self) -> Option<&str> {
        self.changed.get().map(String::as_str)
    }

    fn bytes<'a>(
        reads: &'a mut Vec<Read>,
        file: &Arc<dyn Original>,
        range: Range<u64>,
        may_read: bool,
    ) -> Option<&'a [u8]> {
        let is_of_file = |read: &Read| Arc::ptr_eq(&read.file, file);
        if let Some(at) = reads.iter().rposition(|read| is_of_file(read) && read.get(&range).is_some()) {
            reads[at..].rotate_left(1);
            return reads.last()?.get(&range);
        }
        if !may_read {
            return None;
        }
        let before = reads.iter().rposition(|read| is_of_file(read) && read.leads_to(range.start));
        let mut bytes = before.map(|at| reads.remove(at).bytes).unwrap_or_default();
        let length = (2 * bytes.len() as u64).clamp(FIRST_READ_BYTES, LONGEST_READ_BYTES);
        // A little before it, since records are only nearly in the file's order.
        let start = range.start.saturating_sub(FIRST_READ_BYTES / 4);
        file.read(start..range.end.max(start + length), &mut bytes).ok()?;
        while reads.len() >= KEPT_READS || reads.iter().map(|read| read.bytes.len()).sum::<usize>() > KEPT_BYTES {
            reads.remove(0);
        }
        reads.push(Read { file: file.clone(), start, bytes });
        reads.last()?.get(&range)
    }
}

impl Read {
    fn get(&self, range: &Range<u64>) -> Option<&[u8]> {
        let within = |offset: u64| usize::try_from(offset.checked_sub(self.start)?).ok();
        self.bytes.get(within(range.start)?..within(range.end)?)
    }

    /// Whether a read from this offset goes on where this one ended.
    fn leads_to(&self, offset: u64) -> bool {
        (self.start..self.start + self.bytes.len() as u64 + FIRST_READ_BYTES).contains(&offset)
    }
}
