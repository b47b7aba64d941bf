//! Forks a collector for a later segment of its file, and takes in what the fork has kept.

use super::{Collector, Room};
use crate::{
    Refusal, limits,
    model::{RecordId, Source, SourceId, part::Part},
    rules::engine::meaning::Quota,
};

/// A fork keeps a part for each source, with all sources in it.
const MOST_SOURCES: usize = 100;

/// What only a fork has.
#[derive(Default)]
pub(super) struct Forked {
    /// As they stood at its beginning.
    quotas: Vec<Quota>,
    /// Its parts but the last, each with the source whose inherited record comes after it.
    parts: Vec<(Part, SourceId)>,
}

impl Collector {
    /// `None` in a file's first records, which are read with more care than those after them.
    pub fn fork(&self) -> Option<Self> {
        let meanings = self.meanings.fork(&self.part).filter(|_| self.part.sources.len() <= MOST_SOURCES)?;
        Some(Self {
            part: self.part.blank(),
            file_bytes: 0,
            room: Room { entries: limits::ENTRIES, sources: 0, text_bytes: u64::MAX, is_text_optional: false },
            meanings,
            chatter: self.chatter.clone(),
            newest_fact: self.newest_fact,
            forked: Forked { quotas: self.quotas(), parts: Vec::new() },
        })
    }

    pub(super) fn end_part_before(&mut self, source: SourceId) {
        let next = self.part.blank();
        self.forked.parts.push((std::mem::replace(&mut self.part, next), source));
        self.meanings.forget_facts();
    }

    /// The sources whose inherited records have ended in this fork.
    pub fn awaited(&self) -> impl Iterator<Item = SourceId> {
        self.forked.parts.iter().map(|(_, source)| *source)
    }

    /// Its parts in order, each with the source whose inherited record follows, if one does.
    pub fn take_parts(&mut self) -> impl Iterator<Item = (Part, Option<SourceId>)> + use<> {
        let earlier = std::mem::take(&mut self.forked.parts).into_iter().map(|(part, source)| (part, Some(source)));
        earlier.chain([(std::mem::take(&mut self.part), None)])
    }

    /// Whether these forks have learned nothing new, and no quota runs out within them.
    pub fn can_join(&self, forks: [&Self; 2]) -> bool {
        let is_alike = |(own, forks): (&Source, &Source)| (own.tag, own.clock) == (forks.tag, forks.clock);
        let mut quotas = self.quotas();
        for fork in forks {
            if !self.meanings.can_join(&fork.meanings)
                || !self.part.sources.iter().zip(&fork.part.sources).all(is_alike)
            {
                return false;
            }
            for ((own, before), after) in quotas.iter_mut().zip(&fork.forked.quotas).zip(fork.quotas()) {
                own.used += after.used - before.used;
                if own.is_spent() && !before.is_spent() {
                    return false;
                }
            }
        }
        true
    }

    /// Takes in a fork's part, as if its records had been taken here.
    pub fn join(&mut self, mut part: Part) -> Result<(), Refusal> {
        if self.part.entries.len() + part.entries.len() > self.room.entries {
            return Err(Refusal::too_many("records", limits::ENTRIES));
        }
        let first_record = self.part.entries.len();
        let first_fact = self.part.facts.len();
        let texts = part.store.take();
        self.part.go_on_with(part);
        self.part.facts.iter().skip(first_fact).for_each(|fact| self.meanings.count(fact));
        for (at, entry) in self.part.entries[first_record..].iter().enumerate() {
            if entry.is_chatter(self.part.sources[entry.source.index()].tag) {
                let has_error = self.part.errors.get(RecordId::at(first_record + at)).is_some();
                self.chatter[entry.source.index()] += usize::from(!has_error);
            }
            let is_first = entry.fact > self.newest_fact;
            self.newest_fact = self.newest_fact.max(entry.fact);
            if let Some((store, texts)) = self.part.store.as_mut().zip(texts.as_ref()) {
                store.push_from(texts, RecordId::at(at), self.room.for_text(is_first));
            }
        }
        self.part.store.as_ref().map_or(Ok(()), |store| self.room.check_text(store))
    }

    fn quotas(&self) -> Vec<Quota> {
        let chatter = self.chatter.iter().map(|&used| Quota { used, limit: limits::UNKNOWN_INFO });
        self.meanings.quotas(&self.part.facts).into_iter().chain(chatter).collect()
    }
}
