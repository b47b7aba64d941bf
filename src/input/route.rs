//! The last stage: gives each unwrapped line to the source that it belongs to.

use std::collections::hash_map;

use foldhash::HashMap;

use super::{
    line::{FileLine, LineOrigin},
    prefix::Prefixes,
    section::FileSection,
    sink::Sink,
    split,
};
use crate::{
    Refusal,
    model::{Component, Source, SourceId, Tag, clock::Clock, notes::Note},
    syntax::{
        header::{self, Header},
        line,
    },
    text::is_same,
};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Router {
    section: FileSection,
    sources: HashMap<SourceKey, SourceId>,
    /// The last source that may be the apiserver's.
    recent: Option<RecentSource>,
    /// The source of lines without wrappers in this section.
    plain: Option<SourceId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SourceKey {
    file: String,
    label: String,
    /// `None` if it may be the apiserver.
    component: Option<Component>,
}

#[derive(Clone, PartialEq)]
struct RecentSource {
    file: String,
    label: String,
    id: SourceId,
}

impl Router {
    pub fn new(section: FileSection) -> Self {
        Self { section, ..Self::default() }
    }

    pub fn begin_section(&mut self, section: FileSection) {
        self.sources.retain(|key, _| key.label != section.label || section.tag.other().is_none());
        self.section = section;
        self.plain = None;
        self.recent = None;
    }

    #[inline]
    pub fn plain_record(&mut self, text: &str, header: Header, number: u32, sink: &mut Sink) -> Result<(), Refusal> {
        if self.plain.is_none() {
            self.plain = self.source(&LineOrigin::default(), text, sink)?;
        }
        self.plain.map_or(Ok(()), |source| sink.out.record(source, number, text, header))
    }

    #[inline]
    pub fn continues_trace(&self, text: &str, sink: &mut Sink) -> bool {
        self.plain.is_some_and(|source| sink.out.continue_trace(source, text))
    }

    /// Events have a source of their own, also where the server writes them to its standard output.
    pub fn audit_event(&mut self, line: FileLine, sink: &mut Sink) -> Result<(), Refusal> {
        let source = self.source(&LineOrigin { tag: Tag::Of(Component::Audit), ..line.origin }, line.text, sink)?;
        source.map_or(Ok(()), |source| sink.out.line(source, line.number, line.text, None))
    }

    /// A line that lost its newlines is split. Each of its records then ends with one of the `prefixes`, the next one's.
    pub fn line(
        &mut self,
        line: &FileLine,
        is_flat: bool,
        prefixes: &Prefixes,
        sink: &mut Sink,
    ) -> Result<(), Refusal> {
        let origin = &line.origin;
        let text = line.text.trim_ascii_end();
        let source = match &self.recent {
            // Whoever cuts lines out does not give the `...` their prefix.
            Some(recent) if origin.label.is_empty() && line::is_gap(text.trim_ascii_start()) => Some(recent.id),
            _ => self.source(origin, text, sink)?,
        };
        let Some(source) = source else { return Ok(()) };
        let mut start = 0;
        for end in split::starts(text, is_flat, sink.openings) {
            let piece = &text[start..end];
            let piece = piece[..prefixes.ending(piece).unwrap_or(piece.len())].trim_end_matches([' ', '|']);
            sink.out.line(source, line.number, piece, origin.stamp)?;
            sink.notes.count(Note::Split, usize::from(header::parse(&text[end..]).is_some()));
            start = end;
        }
        sink.out.line(source, line.number, &text[start..], origin.stamp)?;
        if let Some(date) = origin.date {
            sink.out.date(source, date);
        }
        Ok(())
    }

    /// `None` for a line of a component that is not read, which is only counted.
    fn source(&mut self, origin: &LineOrigin, text: &str, sink: &mut Sink) -> Result<Option<SourceId>, Refusal> {
        let section = &self.section;
        // A unit's journal has systemd's lines about it too.
        let is_about_it = origin.tag == Tag::Of(Component::Systemd) && section.tag == Tag::Of(Component::Kubelet);
        let is_sections = section.tag.other().is_some() && !is_about_it || origin.tag == Tag::Unnamed;
        let tag = if is_sections { section.tag } else { origin.tag };
        if let Some(component) = tag.other().filter(|component| !component.is_read()) {
            match component {
                _ if text.is_empty() => {}
                Component::Another if is_sections => sink.notes.count(Note::OtherSections, 1),
                _ => sink.notes.set_aside(component, 1),
            }
            return Ok(None);
        }
        let label = if origin.label.is_empty() { section.label.as_str() } else { &origin.label };
        let id = match &self.recent {
            Some(recent)
                if tag.other().is_none() && is_same(&recent.label, label) && is_same(&recent.file, origin.file) =>
            {
                recent.id
            }
            _ => {
                let key = SourceKey { file: origin.file.into(), label: label.into(), component: tag.other() };
                let id = match self.sources.entry(key) {
                    hash_map::Entry::Occupied(known) => *known.get(),
                    hash_map::Entry::Vacant(slot) => *slot.insert(add_source(label, tag, section, sink)?),
                };
                if tag.other().is_none() {
                    self.recent = Some(RecentSource { file: origin.file.into(), label: label.into(), id });
                }
                id
            }
        };
        sink.out.add_tag(id, tag);
        Ok(Some(id))
    }
}

fn add_source(label: &str, tag: Tag, section: &FileSection, sink: &mut Sink) -> Result<SourceId, Refusal> {
    let source = Source {
        file: sink.path().into(),
        label: label.into(),
        tag,
        input: sink.notes.input(),
        in_archive: sink.in_archive(),
        clock: Clock { declared: section.alignment, ..Clock::default() },
        was_mixed: section.was_mixed,
        node: section.node.clone(),
        ..Source::default()
    };
    sink.out.add_source(source)
}
