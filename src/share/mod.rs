//! What leaves the page. The log is [`redact`]ed once, in [`Records`], and all else is written from those: the
//! [`Extract`] in a file or a [`link`], and the [`Outgoing`] log that reports, pictures and tables tell of.

mod aliases;
mod extract;
mod gaps;
mod known;
pub(crate) mod link;
mod loose;
mod names;
mod needles;
mod origins;
mod outgoing;
mod paths;
mod project;
pub(crate) mod records;
pub(crate) mod redact;
mod spelling;
pub(crate) mod stored;
mod upgrade;
mod vocabulary;

pub(crate) use self::{
    extract::{Extract, Part},
    outgoing::{Choices, Outgoing, Rereading},
    records::{FileNames, Records},
};
use crate::{Log, model::EntryId};

/// Work on a log's text goes in pieces of about this size, between which the page gets its answers.
pub(crate) const PIECE_BYTES: usize = 512 << 10;

/// The next of the entries, with about [`PIECE_BYTES`] of text.
fn next_piece(log: &Log, entries: &mut impl Iterator<Item = EntryId>) -> Vec<EntryId> {
    let mut piece = Vec::new();
    let mut size = 0;
    while size < PIECE_BYTES
        && let Some(id) = entries.next()
    {
        size += log.text_length(id) + 1;
        piece.push(id);
    }
    piece
}
