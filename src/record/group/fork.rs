//! Forks a grouper for a later segment of its file. The records that are open stay behind, to be closed in their turn.

use super::{Grouper, Open};
use crate::{
    model::{SourceId, original::Window},
    record::{Recipient, Record},
};

impl<R: Recipient> Grouper<R> {
    pub fn fork(&self, recipient: R) -> Self {
        let inherit = |open: &Open| Open { text: String::new(), is_inherited: true, first_line: None, ..*open };
        Self { recipient, window: Window::default(), open: self.open.iter().map(inherit).collect() }
    }

    /// Whether the fork has ended in this state, and no line of its own continues a record that is open here.
    pub fn can_join(&self, fork: &Self) -> bool {
        let state = |open: &Open| (open.room, open.in_utc, open.has_etcd_records);
        self.open.iter().zip(&fork.open).all(|(own, forks)| {
            state(own) == state(forks) && !forks.first_line.as_ref().is_some_and(|line| own.is_continued_by(line))
        })
    }

    pub fn open_record(&self, source: SourceId) -> Option<Record<'_>> {
        let open = &self.open[source.index()];
        (!open.text.is_empty()).then(|| open.record())
    }

    /// Takes over the records that the fork has left open.
    pub fn join(&mut self, fork: &mut Self) {
        for (own, forks) in self.open.iter_mut().zip(&mut fork.open).filter(|(_, forks)| !forks.is_inherited) {
            std::mem::swap(own, forks);
        }
    }
}
