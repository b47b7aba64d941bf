//! Joins the pieces into which a container runtime cuts a long line.

use std::{borrow::Cow, collections::HashMap};

use crate::{
    Refusal,
    input::{
        line::{FileLine, FileRow},
        sink::Sink,
    },
    limits,
    model::notes::Note,
};

/// The unfinished line of each writer.
#[derive(Default)]
pub(super) struct Partials(HashMap<PartialKey, FileRow>);

#[derive(PartialEq, Eq, Hash)]
struct PartialKey {
    /// The pieces of one wrapper may hold those of another.
    wrapper: usize,
    label: String,
    is_stdout: bool,
}

pub(super) struct WholeLine<'a> {
    pub text: Cow<'a, str>,
    pub number: u32,
}

impl Partials {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The whole line, once its last piece has come.
    pub fn join<'a>(
        &mut self,
        piece: &FileLine<'a>,
        wrapper: usize,
        sink: &mut Sink,
    ) -> Result<Option<WholeLine<'a>>, Refusal> {
        let origin = &piece.origin;
        if !origin.partial && self.0.is_empty() {
            return Ok(Some(WholeLine { text: piece.text.into(), number: piece.number }));
        }
        let key = PartialKey { wrapper, label: origin.label.to_string(), is_stdout: origin.is_stdout };
        let mut whole = self.0.remove(&key).unwrap_or_else(|| FileRow::new(String::new(), piece.number));
        whole.text.push_str(piece.text);
        if whole.text.len() > limits::RECORD_BYTES {
            return Err(Refusal::record_too_long(whole.number));
        }
        if !origin.partial {
            return Ok(Some(WholeLine { text: whole.text.into(), number: whole.number }));
        }
        sink.notes.count(Note::Partial, 1);
        self.0.insert(key, whole);
        Ok(None)
    }

    /// In the order of the file.
    pub fn take_unfinished(&mut self) -> Vec<FileRow> {
        let mut rows = Vec::new();
        for (key, mut row) in self.0.drain() {
            row.origin.label = key.label.into();
            rows.push(row);
        }
        rows.sort_by_key(|row| row.number);
        rows
    }
}
