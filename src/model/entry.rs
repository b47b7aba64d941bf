//! The log without its text: one entry for each record, in the order of time.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    Component, EntryId, Fact, FactId, Facts, NodeId, RecordId, Role, Source, Stream, StreamId,
    node::Node,
    operation::{Operation, Operations},
    sparse::{Errors, Statements},
};
use crate::time::Time;

/// A record, or a line that stands without one. At 24 bytes, ten million fit in 240 MB.
///
/// `T` is [`crate::time::Yearless`] until the years are known.
#[derive(Clone, Copy)]
pub(crate) struct Entry<T = Time> {
    /// For one without a time of its own, that of the entry before it.
    pub time: T,
    /// The line in the user's own file.
    pub line: u32,
    pub fact: FactId,
    pub record: RecordId,
    pub stream: StreamId,
    pub severity: Severity,
    pub form: Form,
}

impl<T: Copy> Entry<T> {
    pub fn own_time(&self) -> Option<T> {
        self.form.is_timed().then_some(self.time)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// It has a klog header, or is klog's JSON. The report counts these.
    Klog,
    /// Another logger wrote it, with its time.
    Timed,
    /// It has no time of its own, and takes the one that a journal or a runtime put before it.
    Stamped,
    Untimed,
    /// It stands among records, but may be anybody's words: shown, never evidence, never shared.
    Loose,
    /// Whoever pasted the log left lines out here.
    Gap,
}

impl Form {
    pub fn is_timed(self) -> bool {
        matches!(self, Self::Klog | Self::Timed | Self::Stamped)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Severity {
    #[default]
    Info,
    Warning,
    Error,
    Fatal,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Info, Self::Warning, Self::Error, Self::Fatal];

    pub fn name(self) -> &'static str {
        ["info", "warning", "error", "fatal"][self as usize]
    }

    pub fn letter(self) -> char {
        ['I', 'W', 'E', 'F'][self as usize]
    }
}

pub(crate) struct Entries {
    pub all: Vec<Entry>,
    pub streams: Vec<Stream>,
    pub sources: Rc<[Source]>,
    pub nodes: Rc<[Node]>,
    pub facts: Rc<Facts>,
    pub errors: Rc<Errors>,
    pub statements: Rc<Statements>,
    pub operations: Rc<Operations>,
}

impl Entries {
    #[inline]
    pub fn get(&self, id: EntryId) -> &Entry {
        &self.all[id.index()]
    }

    /// The id after the last.
    pub fn end(&self) -> EntryId {
        EntryId::at(self.all.len())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = EntryId> + Clone + use<> {
        EntryId::each(EntryId(0)..self.end())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (EntryId, &Entry)> + Clone {
        self.all.iter().enumerate().map(|(index, entry)| (EntryId::at(index), entry))
    }

    /// The entries that the apiserver wrote.
    pub fn apiservers(&self) -> impl Iterator<Item = (EntryId, &Entry)> + Clone {
        self.iter().filter(|(_, entry)| self.component(entry) == Component::Apiserver)
    }

    #[inline]
    pub fn component(&self, entry: &Entry) -> Component {
        self.stream(entry).component
    }

    pub fn has(&self, component: Component) -> bool {
        self.live_streams().any(|(_, stream)| stream.component == component)
    }

    #[inline]
    pub fn fact(&self, entry: &Entry) -> &Fact {
        self.facts.get(entry.fact)
    }

    #[inline]
    pub fn role(&self, entry: &Entry) -> Role {
        self.fact(entry).role
    }

    #[inline]
    pub fn stream(&self, entry: &Entry) -> &Stream {
        &self.streams[entry.stream.index()]
    }

    pub fn source(&self, stream: &Stream) -> &Source {
        &self.sources[stream.source.index()]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    /// The streams that have entries.
    pub fn live_streams(&self) -> impl Iterator<Item = (StreamId, &Stream)> {
        let all = self.streams.iter().enumerate().map(|(index, stream)| (StreamId::at(index), stream));
        all.filter(|(_, stream)| stream.has_entries)
    }

    /// What a trace tells.
    #[inline]
    pub fn operation(&self, entry: &Entry) -> Option<&Operation> {
        self.operations.by_record.get(entry.record)
    }

    /// All that entries refer to, for a part of them to be filled in.
    pub fn without_entries(&self) -> Self {
        Self {
            all: Vec::new(),
            streams: self.streams.iter().map(|stream| Stream { has_entries: false, ..stream.clone() }).collect(),
            sources: self.sources.clone(),
            nodes: self.nodes.clone(),
            facts: self.facts.clone(),
            errors: self.errors.clone(),
            statements: self.statements.clone(),
            operations: self.operations.clone(),
        }
    }
}
