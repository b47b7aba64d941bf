//! Traced operations: clients' slow requests, and the server's own slow work.

use std::{cmp::Reverse, collections::VecDeque};

use crate::{
    limits,
    model::{
        Entries, EntryId,
        operation::{Request, Wait},
    },
    time::{MILLISECOND, Span, Time},
};

pub(crate) struct Slow {
    /// In the order in which they ended.
    pub traces: Vec<Traced>,
    pub requests: usize,
    pub worst: Option<Traced>,
}

#[derive(Clone, Copy)]
pub(crate) struct Traced {
    pub entry: EntryId,
    pub wait: Wait,
    pub is_request: bool,
}

impl Traced {
    pub fn duration(&self, entries: &Entries) -> Time {
        entries.operation(entries.get(self.entry)).map_or(0, |operation| operation.duration)
    }

    /// The record's time is the end. The start that a trace prints is wrong in some releases.
    pub fn span(&self, entries: &Entries) -> Span {
        let end = entries.get(self.entry).time;
        Span { start: end - self.duration(entries), end }
    }
}

impl Slow {
    #[inline(never)]
    pub fn of(entries: &Entries) -> Self {
        let mut slow = Self { traces: Vec::new(), requests: 0, worst: None };
        // Up to 1.25 a webhook call is a block of its own, and its request books the same wait on the database.
        let mut calls = VecDeque::<Span>::new();
        let mut before = None;
        for (id, entry) in entries.apiservers() {
            let Some(operation) = entries.operation(entry) else { continue };
            let identity = entry.own_time().map(|time| (time, operation.duration, entry.fact));
            if identity.is_some() && std::mem::replace(&mut before, identity) == identity {
                continue;
            }
            let mut traced = Traced { entry: id, wait: operation.wait, is_request: operation.is_request };
            let (start, end) = (entry.time - operation.duration, entry.time);
            let is_its_call = |&Span { start: from, end: to }: &Span| {
                let is_flush = from - start < 100 * MILLISECOND || end - to < 100 * MILLISECOND;
                from >= start - MILLISECOND && is_flush && 2 * (to - from) >= end - start
            };
            if operation.wait == Wait::Webhook && !operation.is_request {
                calls.truncate(63);
                calls.push_front(Span { start, end });
            } else if calls.iter().take_while(|call| call.end >= start).any(is_its_call) {
                traced.wait = Wait::Webhook;
            }
            if traced.is_request {
                slow.requests += 1;
                slow.worst = slow.worst.filter(|worst| worst.duration(entries) >= operation.duration).or(Some(traced));
            }
            slow.traces.push(traced);
        }
        slow
    }

    pub fn requests(&self) -> impl Iterator<Item = &Traced> {
        self.traces.iter().filter(|traced| traced.is_request)
    }

    /// The slowest requests with what identifies them, in the order in which they ended.
    pub fn listed<'a>(&self, entries: &'a Entries) -> Vec<(Traced, &'a Request)> {
        let kept: foldhash::HashMap<_, _> =
            entries.operations.slowest.iter().map(|request| (request.record, request)).collect();
        let mut listed: Vec<_> =
            self.requests().filter_map(|it| Some((*it, *kept.get(&entries.get(it.entry).record)?))).collect();
        listed.sort_by_key(|(traced, _)| Reverse(traced.duration(entries)));
        listed.truncate(limits::SLOW_REQUESTS);
        listed.sort_by_key(|(traced, _)| traced.entry);
        listed
    }
}
