//! Logs that were opened together, taken apart again into the runs that are compared.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Log,
    analysis::{
        Prepared,
        runs::{Boot, Run},
    },
    model::{Component, Entries, Entry, StreamId, notes::Notes},
    time::{MINUTE, Span, Time},
};

/// A rotated file goes on within this of the one before it.
const CONTINUES_WITHIN: Time = 10 * MINUTE;

/// The streams of one run. The first is the apiserver's.
pub(crate) struct Share {
    pub streams: Vec<StreamId>,
    span: Span,
}

impl Log {
    /// How many streams have a start of their own.
    pub(crate) fn separate_starts(&self) -> usize {
        self.streams_that_begin(|run| run.start.is_some()).len()
    }

    /// A cluster boots for the first time only once, so these logs tell no common story.
    pub(crate) fn has_unrelated_boots(&self) -> bool {
        self.streams_that_begin(|run| run.boot == Boot::First).len() > 1
    }

    pub(crate) fn apiserver_streams(&self) -> impl Iterator<Item = StreamId> {
        self.entries.live_streams().filter(|(_, stream)| stream.component == Component::Apiserver).map(|(id, _)| id)
    }

    /// One for each of the apiserver's files, with the files that continue it and the other components' logs of its time.
    pub(crate) fn shares(&self) -> Vec<Share> {
        let spans = self.stream_spans();
        let with_start = self.streams_that_begin(|run| !run.is_excerpt());
        let server = |id: StreamId| self.entries.streams[id.index()].server;
        let alone = |id: StreamId| Share { streams: vec![id], span: spans[&id] };
        let mut own: Vec<_> = self.apiserver_streams().filter(|id| spans.contains_key(id)).collect();
        own.sort_by_key(|id| spans[id].start);

        let mut shares: Vec<Share> = Vec::new();
        for &id in &own {
            let is_continued = |share: &&mut Share| {
                server(share.streams[0]) == server(id) && spans[&id].start - share.span.end < CONTINUES_WITHIN
            };
            match shares.iter_mut().rfind(is_continued).filter(|_| !with_start.contains(&id)) {
                Some(share) => {
                    share.streams.push(id);
                    share.span.end = share.span.end.max(spans[&id].end);
                }
                None => shares.push(alone(id)),
            }
        }
        // Whoever compares the files of one run means the files.
        if shares.len() == 1 {
            shares = own.into_iter().map(alone).collect();
        }

        for (&id, &span) in &spans {
            if self.entries.streams[id.index()].component != Component::Apiserver
                && let Some(owner) = self.owner(&shares, id, span)
            {
                shares[owner].streams.push(id);
            }
        }
        shares
    }

    /// The run that another component's log belongs to: the one of its time, and of several, the nearest by path.
    fn owner(&self, shares: &[Share], id: StreamId, span: Span) -> Option<usize> {
        let path = |id: StreamId| self.entries.source(&self.entries.streams[id.index()]).file.split('/');
        let nearness = |&at: &usize| path(shares[at].streams[0]).zip(path(id)).take_while(|(a, b)| a == b).count();
        let mut meanwhile: Vec<_> = (0..shares.len()).filter(|&at| shares[at].span.overlaps(span)).collect();
        meanwhile.sort_by_key(nearness);
        let nearest = meanwhile.pop()?;
        meanwhile.last().is_none_or(|next| nearness(next) < nearness(&nearest)).then_some(nearest)
    }

    /// Each share as if it had been read by itself.
    pub(crate) fn split<'a>(&'a self, shares: &'a [Share]) -> impl Iterator<Item = Self> + 'a {
        let mut owners = vec![None; self.entries.streams.len()];
        for (index, share) in shares.iter().enumerate() {
            share.streams.iter().for_each(|stream| owners[stream.index()] = Some(index));
        }
        let mut entries = vec![Vec::new(); shares.len()];
        for entry in self.entries.all.iter() {
            if let Some(owner) = owners[entry.stream.index()] {
                entries[owner].push(*entry);
            }
        }
        shares.iter().zip(entries).map(|(share, entries)| self.of_share(share, entries))
    }

    fn of_share(&self, share: &Share, all: Vec<Entry>) -> Self {
        let mut entries = Entries { all, ..self.entries.without_entries() };
        let mut notes = Notes::default();
        for id in &share.streams {
            entries.streams[id.index()].has_entries = true;
            let file = &self.entries.source(&self.entries.streams[id.index()]).file;
            if !notes.files.contains(file) {
                notes.files.push(file.clone());
            }
        }
        let rulings = self.rulings_for(|id| share.streams.contains(&self.entries.get(id).stream));
        Self::of(Prepared { entries, store: self.store.clone(), notes, assumed_from: self.assumed_from, rulings })
    }

    fn streams_that_begin(&self, is_wanted: impl Fn(&Run) -> bool) -> BTreeSet<StreamId> {
        self.runs.all.iter().filter(|run| is_wanted(run)).map(|run| self.entries.get(run.first).stream).collect()
    }

    fn stream_spans(&self) -> BTreeMap<StreamId, Span> {
        let mut spans = vec![None; self.entries.streams.len()];
        for entry in self.entries.all.iter() {
            spans[entry.stream.index()].get_or_insert(Span { start: entry.time, end: entry.time }).end = entry.time;
        }
        spans.into_iter().enumerate().filter_map(|(index, span)| Some((StreamId::at(index), span?))).collect()
    }
}
