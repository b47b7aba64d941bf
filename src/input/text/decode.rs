//! Bytes to text, up to where the file goes on compressed or as a zip.

use std::{
    io::{self, Read},
    ops::Range,
};

use encoding_rs::{Decoder, Encoding, UTF_8};

use crate::{input::codec::Codec, model::original::Window};

/// Small enough to stay in the processor's cache between decoding and parsing.
pub(super) const SLICE_BYTES: usize = 128 << 10;
/// This many bytes show whether another piece begins, so the last ones wait for those after them.
const SIGN_BYTES: usize = 32;
/// On AMD's processors, the kernel copies five times as slowly to where a large allocation begins: 16 bytes into a page.
const READ_ALIGNMENT: usize = 64;

pub(super) struct TextBuffer {
    decoder: Decoder,
    /// Not decoded. Once the text is whole, they are the beginning of the next piece.
    held: Vec<u8>,
    text: String,
    /// How much of the buffer was read.
    at: usize,
    /// How many bytes were decoded.
    pub decoded: u64,
    /// Those of them that the buffer ends with, just as they came.
    unchanged: Option<Range<u64>>,
    /// How many bytes were decoded since they were last counted.
    pub uncounted: usize,
    /// The buffer has all that is left of it.
    pub is_whole: bool,
    /// A byte other than zero was decoded.
    has_content: bool,
    slice: Vec<u8>,
}

impl TextBuffer {
    pub fn new() -> Self {
        Self {
            decoder: UTF_8.new_decoder(),
            held: Vec::new(),
            text: String::new(),
            at: 0,
            decoded: 0,
            unchanged: None,
            uncounted: 0,
            is_whole: false,
            has_content: false,
            slice: Vec::new(),
        }
    }

    pub fn unread(&self) -> &str {
        &self.text[self.at..]
    }

    /// The end of the buffer that decoding has left as it was.
    pub fn window(&self) -> Window {
        let Some(Range { start, end }) = self.unchanged else { return Window::default() };
        let length = (end - start).min(self.text.len() as u64);
        Window::of(&self.text.as_bytes()[self.text.len() - length as usize..], end - length)
    }

    pub fn advance(&mut self, length: usize) {
        self.at += length;
    }

    /// Gives all the unread text away with its window, and goes on in `room` with what follows the first `length` bytes.
    pub fn split_off(&mut self, length: usize, mut room: String) -> (String, Window) {
        self.text.drain(..std::mem::take(&mut self.at));
        room.clear();
        room.push_str(&self.text[length..]);
        let window = self.window();
        (std::mem::replace(&mut self.text, room), window)
    }

    /// Takes back the text that was split off.
    pub fn put_back<'a>(&mut self, pieces: impl Iterator<Item = &'a str>) {
        let mut text: String = pieces.collect();
        text.push_str(self.unread());
        self.text = text;
        self.at = 0;
    }

    pub fn back_to_line(&mut self) {
        self.at = memchr::memrchr(b'\n', &self.text.as_bytes()[..self.at]).map_or(0, |newline| newline + 1);
    }

    /// A power cut, or rotation under a writer, leaves a run of zero bytes of any length.
    pub fn drop_zeros(&mut self) {
        let kept = self.unread().split('\0').collect();
        self.text = kept;
        self.at = 0;
        self.unchanged = None;
    }

    /// A power cut can leave a file that has its length and none of its text.
    pub fn was_only_zeros(&self) -> bool {
        self.decoded > 0 && !self.has_content
    }

    pub fn pull(&mut self, file: &mut dyn Read) -> io::Result<()> {
        let mut slice = std::mem::take(&mut self.slice);
        slice.resize(READ_ALIGNMENT + SLICE_BYTES, 0);
        let start = slice.as_ptr().addr().wrapping_neg() % READ_ALIGNMENT;
        let room = &mut slice[start..][..SLICE_BYTES];
        match file.read(room) {
            Ok(0) => {
                let held = std::mem::take(&mut self.held);
                self.decode(&held, held.len());
                self.end();
            }
            Ok(length) => self.push(&room[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
        self.slice = slice;
        Ok(())
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.text.drain(..std::mem::take(&mut self.at));
        // Only the seam between two slices is copied.
        let (seam, after) = bytes.split_at(bytes.len().min(SIGN_BYTES));
        self.held.extend(seam);
        if !self.is_whole {
            let held = std::mem::take(&mut self.held);
            self.decode(&held, held.len().saturating_sub(SIGN_BYTES));
        }
        if self.is_whole {
            self.held.extend(after);
        } else if !after.is_empty() {
            self.decode(bytes, after.len());
        }
    }

    /// The bytes that were taken in and are not the text's.
    pub fn into_rest(self) -> Vec<u8> {
        self.held
    }

    /// Decodes `length` of the bytes, or those before another piece, and holds the others.
    fn decode(&mut self, bytes: &[u8], length: usize) {
        let begins_piece = |&at: &usize| Codec::of(&bytes[at..]).is_some() || bytes[at..].starts_with(b"PK\x03\x04");
        // No packed piece is valid UTF-8 for long, so a clean log is not searched.
        let is_clean = Encoding::utf8_valid_up_to(bytes) == bytes.len();
        let piece = if is_clean { None } else { (usize::from(self.decoded == 0)..length).find(begins_piece) };
        let (text, held) = bytes.split_at(piece.unwrap_or(length));
        self.append(text, false);
        self.uncounted += text.len();
        self.held = held.to_vec();
        if piece.is_some() {
            self.end();
        }
    }

    fn append(&mut self, bytes: &[u8], is_last: bool) {
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        self.has_content = self.has_content || bytes.iter().any(|&byte| byte != 0);
        let before = self.text.len();
        let (_, _, has_replaced) = self.decoder.decode_to_string(bytes, &mut self.text, is_last);
        self.decoded += bytes.len() as u64;
        match &mut self.unchanged {
            Some(unchanged) if !has_replaced => unchanged.end += (self.text.len() - before) as u64,
            // After a byte of ASCII, the decoder holds none back.
            _ if self.decoder.encoding() == UTF_8 && bytes.last().is_some_and(u8::is_ascii) => {
                self.unchanged = Some(self.decoded..self.decoded);
            }
            _ => self.unchanged = None,
        }
    }

    fn end(&mut self) {
        if !std::mem::replace(&mut self.is_whole, true) {
            self.append(&[], true);
        }
    }
}
