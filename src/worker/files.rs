//! Reads the user's files: plain text from a stream, which is fastest, and the rest through `Read` and `Seek`.

use std::{
    any::Any,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    panic::AssertUnwindSafe,
    sync::Arc,
};

use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, FileReaderSync, ReadableStreamByobReader, ReadableStreamReadResult};

use super::{
    progress::{Looks, Progress},
    project::InForce,
};
use crate::{
    Log, Reader, Refusal,
    input::{
        SAMPLE_BYTES, Sink,
        files::{StoredFile, StreamedFile},
    },
    limits,
    model::original::{FileRange, Original, Rereader},
    report::compare::saved,
    time,
    view::{compare::Reports, linked, viewpoint::View},
};

/// Each synchronous read costs about a millisecond, whatever its size.
const SLICE_BYTES: u64 = 2 << 20;
/// Small enough to stay in the processor's cache until it is decoded.
const COPY_BYTES: u32 = 128 << 10;

/// Only a saved page comes with a view. With a width, the page is sent partial timelines meanwhile.
pub(super) async fn read(
    files: Vec<File>,
    project: &InForce,
    plot_width: Option<u32>,
) -> Result<(Log, Reports, View), Refusal> {
    let progress = Arc::new(Progress::of_bytes(files.iter().map(|file| file.size() as u64).sum()));
    let mut reader = Reader::keeping_text();
    if let Some(width) = plot_width {
        reader.show_to(Looks::new(progress.clone(), width));
    }
    let mut reports = Reports::default();
    let count = files.len();
    let (mut in_folders, loose): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| folder_of(file).is_some());
    in_folders.sort_by_key(File::name);
    for files in in_folders.chunk_by(|a, b| folder_of(a) == folder_of(b)) {
        let member = |file| stored(file, Slices::of(file, &progress));
        reader.read_folder(&folder_of(&files[0]).unwrap_or_default(), files.iter().map(member))?;
    }
    for file in loose {
        let name = file.name();
        let size = file.size() as u64;
        let mut slices = Slices::of(&file, &progress);
        // A small file is read whole with its first slice.
        let is_readable = slices.fill().is_ok();
        if is_readable && saved::is_report(&slices.slice[..slices.slice.len().min(saved::HEAD_BYTES)]) {
            match saved::read(&name, slices) {
                Ok(report) => reports.read.push(report),
                Err(refusal) => reports.unread.push(refusal),
            }
        } else if size > SLICE_BYTES
            && is_readable
            && StreamedFile::suits(&slices.slice[..SAMPLE_BYTES])
            && let Some(chunks) = Chunks::of(&file)
        {
            let mut streamed = StreamedFile::begin(&stored(&file, ()), reader.sink())?;
            let pushed = push_all(chunks, &mut streamed, reader.sink(), &progress).await;
            streamed.end(pushed.map(|position| Slices { position, ..slices }), reader.sink())?;
        } else {
            reader.read_stored(stored(&file, slices))?;
        }
    }
    if reports.read.len() + reports.unread.len() == count {
        return Err(Refusal::new(
            "A JSON report of klogline's has no lines to show.",
            "Add one run's log to hold it against the reports, or compare reports alone with `klogline --compare`.",
        ));
    }
    let (log, view) = match reader.take_saved_page() {
        Some(packed) => linked::open_under(project.for_a_link(), &packed)?,
        None => (reader.finish_under(project.project.as_ref(), time::now())?, View::default()),
    };
    Ok((log, reports, view))
}

fn stored<F>(file: &File, content: F) -> StoredFile<F> {
    let size = file.size() as u64;
    let chosen = || Arc::new(Chosen { name: file.name(), file: AssertUnwindSafe(file.clone()) }) as _;
    StoredFile { path: file.name(), size, file: Ok(content), original: (size > limits::KEPT_FILE_BYTES).then(chosen) }
}

struct Chosen {
    name: String,
    file: AssertUnwindSafe<File>,
}

impl Original for Chosen {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.file.size() as u64
    }

    fn read(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
        read_slice(&self.file, range, bytes).map_err(|error| io::Error::other(unreadable(error)))
    }
}

fn read_slice(file: &File, range: Range<u64>, bytes: &mut Vec<u8>) -> Result<(), JsValue> {
    let blob = file.slice_with_f64_and_f64(range.start as f64, range.end as f64)?;
    let slice = Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&blob)?.into());
    bytes.resize(slice.length() as usize, 0);
    slice.copy_to(bytes);
    Ok(())
}

/// The page names a folder's files by their paths. No other file has a slash in its name.
fn folder_of(file: &File) -> Option<String> {
    file.name().split_once('/').map(|(folder, _)| folder.into())
}

/// Returns how many bytes the reader took.
async fn push_all(
    mut chunks: Chunks,
    file: &mut StreamedFile,
    sink: &mut Sink,
    progress: &Progress,
) -> Result<u64, Refusal> {
    let mut pushed = 0;
    let mut buffer = vec![0; COPY_BYTES as usize];
    while let Some(chunk) = chunks.next().await.map_err(unreadable)? {
        for start in (0..chunk.length()).step_by(buffer.len()) {
            let part = chunk.subarray(start, start + COPY_BYTES);
            let buffer = &mut buffer[..part.length() as usize];
            part.copy_to(buffer);
            pushed += buffer.len() as u64;
            if file.push(buffer, sink)?.is_break() {
                return Ok(pushed);
            }
        }
        progress.add(chunk.length().into());
    }
    Ok(pushed)
}

/// Reads a long range from a stream, which is several times as fast as slices are. Where that fails, slices follow.
pub(super) async fn read_ahead(wanted: FileRange, rereader: &Rereader) -> Option<()> {
    let Range { start, end } = wanted.range;
    let chosen = (&*wanted.file as &dyn Any).downcast_ref::<Chosen>()?;
    let mut chunks = Chunks::of(&chosen.file.slice_with_f64_and_f64(start as f64, end as f64).ok()?)?;
    rereader.forget();
    let mut bytes = vec![0; (end - start) as usize];
    let mut filled = 0;
    while let Some(chunk) = chunks.next().await.ok()? {
        let length = chunk.length() as usize;
        chunk.copy_to(bytes.get_mut(filled..filled + length)?);
        filled += length;
    }
    bytes.truncate(filled);
    rereader.keep(wanted, bytes);
    Some(())
}

/// Every chunk arrives in the same buffer. Memory that is touched for the first time costs more than reading does.
struct Chunks {
    stream: ReadableStreamByobReader,
    chunk: Uint8Array,
}

impl Chunks {
    /// `None` in a browser that cannot stream into a buffer of ours.
    fn of(blob: &Blob) -> Option<Self> {
        let stream = ReadableStreamByobReader::new(&blob.stream()).ok()?;
        Some(Self { stream, chunk: Uint8Array::new_with_length(SLICE_BYTES as u32) })
    }

    async fn next(&mut self) -> Result<Option<&Uint8Array>, JsValue> {
        let read = self.stream.read_with_array_buffer_view(&Uint8Array::new(&self.chunk.buffer()));
        let read: ReadableStreamReadResult = JsFuture::from(read).await?.unchecked_into();
        if read.get_done() == Some(true) {
            return Ok(None);
        }
        self.chunk = read.get_value().unchecked_into();
        Ok(Some(&self.chunk))
    }
}

fn unreadable(_: JsValue) -> Refusal {
    Refusal::new("The browser cannot read it. It changed in the moment after it was chosen.", "Open it again.")
}

struct Slices<'a> {
    file: &'a File,
    position: u64,
    slice: Vec<u8>,
    slice_start: u64,
    progress: &'a Progress,
}

impl<'a> Slices<'a> {
    fn of(file: &'a File, progress: &'a Progress) -> Self {
        Self { file, position: 0, slice: Vec::new(), slice_start: 0, progress }
    }

    fn fill(&mut self) -> Result<(), JsValue> {
        read_slice(self.file, self.position..self.position + SLICE_BYTES, &mut self.slice)?;
        self.slice_start = self.position;
        Ok(())
    }
}

impl Read for Slices<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.file.size() as u64 {
            return Ok(0);
        }
        if !(self.slice_start..self.slice_start + self.slice.len() as u64).contains(&self.position) {
            self.fill().map_err(|error| io::Error::other(unreadable(error)))?;
        }
        let length = (&self.slice[(self.position - self.slice_start) as usize..]).read(buffer)?;
        self.position += length as u64;
        self.progress.add(length as u64);
        Ok(length)
    }
}

impl Seek for Slices<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.file.size() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
