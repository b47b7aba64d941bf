//! Whether what went unread of a file may have been a control plane's log. If so, there is no all-clear.
//!
//! A bundle holds much else, and a picture or a manifest that cannot be read hides no fault. What was read of a file
//! decides. Where that shows nothing, its name does.

use crate::{
    model::{Tag, part::Likeness},
    syntax::line,
};

/// This much text without a record is not how a control plane's log begins.
const TELLING_BYTES: u64 = 256;

/// Of units of UTF-16 that are each two letters. One takes three bytes in UTF-8.
const SHORTEST_RUN: usize = 20;

/// No log is kept under these.
const OTHER_EXTENSIONS: [&str; 16] =
    ["png", "jpg", "jpeg", "gif", "webp", "svg", "pdf", "mp4", "yaml", "yml", "crt", "pem", "key", "db", "iso", "img"];

/// Why a file was not read to its end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Loss {
    /// It breaks off, is past a limit, or cannot be opened or unpacked.
    Unreadable,
    /// Its bytes are no text, or it is a link to nothing.
    NoText,
}

/// What is known of a file that was not read to its end.
pub(super) struct Remains<'a> {
    pub path: &'a str,
    pub in_archive: bool,
    pub loss: Loss,
    pub likeness: Likeness,
    pub text_bytes: u64,
    pub has_members: bool,
}

impl Remains<'_> {
    pub fn may_hide_a_fault(&self) -> bool {
        if self.has_members || self.likeness == Likeness::ControlPlane {
            return true;
        }
        let name = self.path.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        if name.rsplit_once('.').is_some_and(|(_, extension)| OTHER_EXTENSIONS.contains(&extension)) {
            return false;
        }
        // The user meant this very file to be read.
        if !self.in_archive {
            return true;
        }
        let tag = Tag::named(&name);
        if self.likeness == Likeness::Stranger || tag.other().is_some_and(|component| !component.is_read()) {
            return false;
        }
        // macOS puts a file's attributes beside it, under `._NAME`.
        let is_log = (name.contains(".log") || name.contains(".journal")) && !name.starts_with("._");
        match self.loss {
            Loss::NoText => is_log,
            Loss::Unreadable => self.text_bytes < TELLING_BYTES || is_log && tag != Tag::Unnamed,
        }
    }
}

/// Whether a line is what decoding makes of bytes that are no text, or of UTF-8 that was appended to UTF-16.
pub(super) fn is_garbled(line: &str) -> bool {
    // Most lines come here. Either kind has a replacement character, or a long run of bytes that are not ASCII.
    if memchr::memchr(0xef, line.as_bytes()).is_none() && line.bytes().step_by(32).all(|byte| byte.is_ascii()) {
        return false;
    }
    let is_noise = |char: char| char.is_ascii_control() && !matches!(char, '\0' | '\t' | '\r' | '\x1b');
    if line.contains(char::REPLACEMENT_CHARACTER) && line.contains(is_noise) {
        return !line::has_record(line);
    }
    if line.bytes().filter(|byte| !byte.is_ascii()).count() < 3 * SHORTEST_RUN {
        return false;
    }
    // A rule of dashes or of a box's lines is such units too, but has few different ones.
    let is_two_letters = |unit: &u16| unit.to_le_bytes().iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n'));
    let units: Vec<_> = line.encode_utf16().collect();
    let mut runs = units.split(|unit| !is_two_letters(unit));
    runs.any(|run| run.len() >= SHORTEST_RUN && run.iter().collect::<foldhash::HashSet<_>>().len() >= 12)
}
