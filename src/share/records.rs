//! The one way from a log's own text and names to what leaves.

use super::{Part, project, redact::Redactor};
use crate::{
    Log, Refusal, cores,
    model::{
        Entry, EntryId, Platform, Source, Stream,
        node::{self, Node},
        notes::{Notes, Remark, Unread},
    },
    project::Rulings,
    record::audit::Event,
    syntax::echo,
    time::Time,
};

/// A log as whatever leaves may see it. Every text and name that it gives is redacted, unless the user said otherwise.
///
/// It never gives the [`Log`] itself away. Times, numbers and ids are those of the original.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a> {
    log: &'a Log,
    redactor: Option<&'a Redactor>,
}

impl<'a> Records<'a> {
    pub fn new(log: &'a Log, redactor: Option<&'a Redactor>) -> Self {
        Self { log, redactor }
    }

    /// The record's text, without what never leaves.
    pub fn text(self, id: EntryId) -> String {
        let kept = without_bodies(&self.log.text(id));
        self.redactor.map(|redactor| redactor.redact(&kept)).unwrap_or(kept)
    }

    /// As [`Self::text`], of the next few of the entries.
    pub(super) fn next_piece(
        self,
        entries: &mut impl Iterator<Item = EntryId>,
    ) -> impl Iterator<Item = (EntryId, String)> {
        let ids = super::next_piece(self.log, entries);
        let kept = cores::map(ids.iter().map(|&id| self.log.text(id)).collect(), |text| without_bodies(&text));
        ids.into_iter().zip(match self.redactor {
            Some(redactor) => redactor.redact_each(kept),
            None => kept,
        })
    }

    /// A note that the user wrote.
    pub(super) fn note(self, note: &str) -> String {
        self.redactor.map_or_else(|| note.into(), |redactor| redactor.redact(note))
    }

    /// A file's path, a label, or a sentence that holds one.
    fn name(self, name: &str) -> String {
        self.redactor.map_or_else(|| name.into(), |redactor| redactor.redact_path(name))
    }

    /// By [`crate::model::SourceId`].
    pub(super) fn sources(self) -> Vec<Source> {
        // Every field is named, so that a new one cannot leave unseen.
        let redacted = |source: &Source| Source {
            file: self.name(&source.file),
            label: if source.is_container() { source.label.clone() } else { self.name(&source.label) },
            // Its nodes have been found, and leave in its place.
            node: String::new(),
            tag: source.tag,
            input: source.input,
            in_archive: source.in_archive,
            platform: source.platform,
            clock: source.clock,
            was_mixed: source.was_mixed,
            records_before: source.records_before,
            dates: source.dates.clone(),
            pids: source.pids.clone(),
        };
        self.log.entries.sources.iter().map(redacted).collect()
    }

    /// By [`crate::model::NodeId`].
    pub(super) fn nodes(self) -> Vec<Node> {
        let all = &self.log.entries.nodes;
        // A node's name is private even where nothing else in the log shows it to be one.
        let host = |name: &String| match node::short_name(&self.name(name)) {
            alias if self.redactor.is_none() || alias != *name => alias,
            _ => {
                let first = all.iter().position(|it| it.name.as_ref() == Some(name) || it.addresses.contains(name));
                format!("machine{}", first.unwrap_or_default() + 1)
            }
        };
        let redacted = |node: &Node| Node {
            name: node.name.as_ref().map(host),
            path: self.name(&node.path),
            addresses: node.addresses.iter().map(host).collect(),
            components: node.components.clone(),
        };
        all.iter().map(redacted).collect()
    }

    pub(super) fn notes(self) -> Notes {
        let mut notes = self.log.notes.clone();
        for file in notes.files.iter_mut().chain(&mut notes.missed) {
            *file = self.name(file);
        }
        for Unread { refusal: Refusal { cause, next_step, .. }, .. } in &mut notes.unread {
            *cause = self.name(cause);
            *next_step = self.name(next_step);
        }
        for remark in &mut notes.remarks {
            match remark {
                Remark::Damaged { file, error } => {
                    *file = self.name(file);
                    *error = self.name(error);
                }
                Remark::JsonBreaksOff { file, line: _ } | Remark::NoText { file, line: _ } => *file = self.name(file),
                Remark::ClockSetBack { source, .. } => *source = self.name(source),
                Remark::ClockStepsBack { .. } | Remark::Clock { .. } => {}
            }
        }
        notes
    }

    /// What the project's file changed for these entries.
    pub(super) fn rulings(self, is_included: impl Fn(EntryId) -> bool) -> Rulings {
        project::redacted(self.log.rulings_for(is_included), |words| self.note(words))
    }

    /// The entries that leave with this part, in order.
    pub(super) fn entries(self, part: &'a Part) -> impl Iterator<Item = EntryId> + 'a {
        part.entries(self.log)
    }

    pub(super) fn entry(self, id: EntryId) -> &'a Entry {
        self.log.entries.get(id)
    }

    pub(super) fn stream(self, id: EntryId) -> &'a Stream {
        self.log.stream_of(id)
    }

    pub(super) fn record_number(self, id: EntryId) -> Option<u32> {
        self.log.record_number(id)
    }

    pub(super) fn has_apiserver(self) -> bool {
        !self.log.runs.all.is_empty()
    }

    pub(super) fn has_several_components(self) -> bool {
        self.log.components.len() > 1
    }

    /// A time near the log's end, if its year had to be assumed.
    pub(super) fn assumed_from(self) -> Option<Time> {
        self.log.assumed_from
    }

    pub(super) fn platform(self) -> Option<Platform> {
        self.log.platform
    }
}

/// What may leave of a record even unredacted: of an audit event the fields that are read, and of any other all but
/// the objects that it echoes.
pub(crate) fn without_bodies(record: &str) -> String {
    Event::parse(record).map_or_else(|| echo::cut(record).into(), |event| event.to_line())
}

/// Names files without the folder on the sender's machine in which all of them are.
pub(crate) struct FileNames {
    folder: String,
    /// By [`crate::model::SourceId`], each with the short name of its file.
    pub sources: Vec<Source>,
}

impl FileNames {
    pub fn of(records: Records) -> Self {
        fn parent(path: &str) -> &str {
            let last = path.trim_end_matches(['/', '\\']).rfind(['/', '\\']);
            &path[..last.map_or(0, |at| at + 1)]
        }
        let files = records.notes().files;
        let mut folder = files.first().map_or("", |file| parent(file));
        while !files.iter().all(|file| file.starts_with(folder)) {
            folder = parent(folder);
        }
        let mut names = Self { folder: folder.into(), sources: Vec::new() };
        let shortened = |source: Source| Source { file: names.short(&source.file).into(), ..source };
        names.sources = records.sources().into_iter().map(shortened).collect();
        names
    }

    /// Also of a sentence that begins with a file's name.
    pub(super) fn short<'a>(&self, file: &'a str) -> &'a str {
        file.strip_prefix(&self.folder).unwrap_or(file)
    }

    pub fn source(&self, stream: &Stream) -> &Source {
        &self.sources[stream.source.index()]
    }
}
