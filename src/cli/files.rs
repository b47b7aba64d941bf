//! The files and folders that the arguments name, with a progress bar over them.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressBarIter, ProgressStyle};
use walkdir::WalkDir;

use crate::{input::files::StoredFile, limits, model::original::Original};

/// Smaller input is read before a progress bar could be seen.
const SHOW_PROGRESS_BYTES: u64 = 32 << 20;
/// A pipe may never end.
const WAITING: &str = "Read {bytes}, and waiting for the input to end.\nCtrl+C reports on this much. --follow tells each change as it comes.";

pub(super) fn stored(
    path: &Path,
    size: u64,
    file: io::Result<File>,
    progress: &ProgressBar,
) -> StoredFile<ProgressBarIter<File>> {
    let again = file.as_ref().ok().filter(|_| size > limits::KEPT_FILE_BYTES).and_then(|file| file.try_clone().ok());
    let original = again.map(|file| Arc::new(Opened { name: name(path), size, file }) as _);
    StoredFile { path: name(path), size, file: file.map(|file| progress.wrap_read(file)), original }
}

/// It stays open, so rotation by renaming does not matter.
struct Opened {
    name: String,
    size: u64,
    file: File,
}

impl Original for Opened {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.clear();
        (&self.file).seek(SeekFrom::Start(range.start))?;
        (&self.file).take(range.end - range.start).read_to_end(bytes).map(drop)
    }
}

pub(super) fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

/// By name. Links are followed, since the kubelet's logs may be links to the runtime's.
pub(super) fn in_folder(
    folder: &Path,
    progress: &ProgressBar,
) -> impl Iterator<Item = StoredFile<ProgressBarIter<File>>> {
    WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_file() => {
            let size = entry.metadata().map_or(0, |about| about.len());
            Some(stored(entry.path(), size, File::open(entry.path()), progress))
        }
        Ok(_) => None,
        // The folder that it leads back to is being read.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            let path = error.path().map(PathBuf::from).unwrap_or_default();
            Some(stored(&path, 0, Err(error.into()), progress))
        }
    })
}

/// It draws only on a terminal.
pub(super) fn progress(paths: &[PathBuf]) -> ProgressBar {
    let size = |path: &PathBuf| path.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
    let (bar, template) = match paths.iter().map(size).sum::<Option<u64>>() {
        Some(size) if size < SHOW_PROGRESS_BYTES => return ProgressBar::hidden(),
        Some(size) => (ProgressBar::new(size), "Reading {bar:30} {bytes} of {total_bytes}"),
        None if paths.iter().any(|path| !path.is_dir() && !path.is_file()) => (ProgressBar::no_length(), WAITING),
        None => (ProgressBar::no_length(), "Reading {bytes}"),
    };
    let bar = bar.with_style(ProgressStyle::with_template(template).expect("a valid template"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
