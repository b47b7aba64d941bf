//! The first stage: files, folders and archives to the bytes of each text in them.

mod archive;
mod bytes;
mod decompress;
mod format;
mod saved;

use std::{
    io::{self, Read, Seek},
    ops::ControlFlow,
    sync::Arc,
};

use self::{archive::Unpacker, bytes::ByteStream, format::FileFormat};
use super::{cut::SAMPLE_BYTES, loss::Loss, sink::Sink, text::TextReader};
use crate::{Refusal, model::original::Original};

/// A file on a disk, alone or in a folder.
pub(crate) struct StoredFile<F> {
    pub path: String,
    pub size: u64,
    pub file: io::Result<F>,
    /// With this, its text need not be held.
    pub original: Option<Arc<dyn Original>>,
}

pub(crate) fn read(name: &str, file: &mut dyn Read, sink: &mut Sink) -> Result<(), Refusal> {
    as_file(name, sink, |sink| Unpacker::at_depth(0).read(file, sink))
}

/// As [`read`], but a zip need not be held in memory, and too large a file is refused at once.
pub(crate) fn read_stored(file: StoredFile<impl Read + Seek>, sink: &mut Sink) -> Result<(), Refusal> {
    as_file(&file.path.clone(), sink, |sink| open(file, 0, sink))
}

/// Reads a folder's files as an archive's members.
pub(crate) fn read_folder<F: Read + Seek>(
    name: &str,
    mut files: impl Iterator<Item = StoredFile<F>>,
    sink: &mut Sink,
) -> Result<(), Refusal> {
    as_file(name, sink, |sink| {
        files.try_for_each(|file| archive::as_member(&file.path.clone(), sink, |sink| open(file, 1, sink)))
    })
}

/// Reads text that was unwrapped once already, and is known to be the apiserver's.
pub(crate) fn read_extract(name: &str, mut text: &[u8], sink: &mut Sink) -> Result<(), Refusal> {
    as_file(name, sink, |sink| archive::finish(TextReader::of_extract(sink), &mut text, sink))
}

/// Notes a file that could not even be opened.
pub(crate) fn skip(name: &str, refusal: Refusal, sink: &mut Sink) {
    let _ = as_file(name, sink, |_| Err(refusal));
}

fn as_file(name: &str, sink: &mut Sink, read: impl FnOnce(&mut Sink) -> Result<(), Refusal>) -> Result<(), Refusal> {
    sink.begin_file(name);
    let outcome = read(sink);
    sink.end_file(outcome)
}

fn open(stored: StoredFile<impl Read + Seek>, depth: usize, sink: &mut Sink) -> Result<(), Refusal> {
    if stored.file.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        sink.lose(Loss::NoText);
    }
    let file = &mut stored.file?;
    if sink.in_archive() && sink.check_room(stored.size).is_err() {
        archive::glimpse(ByteStream::new(file).peek(SAMPLE_BYTES)?, sink);
        return Err(Refusal::no_room_for(stored.size));
    }
    let mut unpacker = Unpacker::at_depth(depth);
    unpacker.is_original = stored.original.map(|file| sink.out.original(file)).is_some();
    let mut magic = Vec::new();
    file.take(8).read_to_end(&mut magic)?;
    file.rewind()?;
    if FileFormat::of(&magic) == FileFormat::Zip {
        return unpacker.zip(file, sink);
    }
    sink.check_room(stored.size)?;
    unpacker.read(file, sink)
}

/// A file whose bytes come as a browser's stream gives them.
pub(crate) struct StreamedFile(TextReader);

impl StreamedFile {
    /// Whether a file that begins with these [`SAMPLE_BYTES`] can be streamed.
    pub fn suits(head: &[u8]) -> bool {
        FileFormat::of(head) == FileFormat::Text
    }

    pub fn begin<F>(file: &StoredFile<F>, sink: &mut Sink) -> Result<Self, Refusal> {
        sink.check_room(file.size)?;
        sink.begin_file(&file.path);
        let mut text = TextReader::new(0, sink);
        text.is_original = file.original.clone().map(|file| sink.out.original(file)).is_some();
        Ok(Self(text))
    }

    /// Breaks where the file goes on in a form that must be pulled. After that or an error, only [`Self::end`] may follow.
    pub fn push(&mut self, bytes: &[u8], sink: &mut Sink) -> Result<ControlFlow<()>, Refusal> {
        self.0.push(bytes, sink)
    }

    /// `rest` is what was not pushed, or the error that ended the pushing.
    pub fn end(self, rest: Result<impl Read, Refusal>, sink: &mut Sink) -> Result<(), Refusal> {
        let outcome = rest.and_then(|mut rest| archive::finish(self.0, &mut rest, sink));
        sink.end_file(outcome)
    }
}
