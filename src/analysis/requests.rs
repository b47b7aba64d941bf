//! Traced operations: clients' slow requests, and the server's own slow work.

use std::collections::VecDeque;

use crate::{
    limits, pass,
    record::{
        Entries, EntryId,
        trace::Wait,
        traces::{Request, Summary},
    },
    sort::SortByNumber,
    time::{MILLISECOND, Time},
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
    pub fn summary<'a>(&self, entries: &'a Entries) -> &'a Summary {
        &entries.traces.summaries[entries.get(self.entry).value as usize]
    }

    /// The record's time is the end. The start that a trace prints is wrong in some releases.
    pub fn span(&self, entries: &Entries) -> (Time, Time) {
        let end = entries.get(self.entry).time;
        (end - self.summary(entries).duration, end)
    }
}

impl Slow {
    pub fn of(entries: &Entries) -> Self {
        let mut slow = Self { traces: Vec::new(), requests: 0, worst: None };
        // Up to 1.25 a webhook call is a block of its own, and its request books the same wait on the database.
        let mut calls = VecDeque::<(Time, Time)>::new();
        let mut before = None;
        pass::each((0..).zip(&entries.all), |(id, entry)| {
            let Some(summary) = entries.trace(entry) else { return };
            let identity = entry.own_time().map(|time| (time, summary.duration, summary.value));
            if identity.is_some() && std::mem::replace(&mut before, identity) == identity {
                return;
            }
            let mut traced = Traced { entry: id, wait: summary.wait, is_request: summary.is_request };
            let (start, end) = traced.span(entries);
            let is_its_call = |&(from, to): &(Time, Time)| {
                let is_flush = from - start < 100 * MILLISECOND || end - to < 100 * MILLISECOND;
                from >= start - MILLISECOND && is_flush && 2 * (to - from) >= end - start
            };
            if summary.wait == Wait::Webhook && !summary.is_request {
                calls.truncate(63);
                calls.push_front((start, end));
            } else if calls.iter().take_while(|call| call.1 >= start).any(is_its_call) {
                traced.wait = Wait::Webhook;
            }
            if traced.is_request {
                slow.requests += 1;
                slow.worst =
                    slow.worst.filter(|worst| worst.summary(entries).duration >= summary.duration).or(Some(traced));
            }
            slow.traces.push(traced);
        });
        slow
    }

    pub fn requests(&self) -> impl Iterator<Item = &Traced> {
        self.traces.iter().filter(|traced| traced.is_request)
    }

    /// The slowest requests with what identifies them, in the order in which they ended.
    pub fn listed<'a>(&self, entries: &'a Entries) -> Vec<(Traced, &'a Request)> {
        let kept: foldhash::HashMap<_, _> =
            entries.traces.slowest.iter().map(|request| (request.summary, request)).collect();
        let mut listed: Vec<_> =
            self.requests().filter_map(|it| Some((*it, *kept.get(&entries.get(it.entry).value)?))).collect();
        listed.sort_by_number(|(traced, _)| -traced.summary(entries).duration);
        listed.truncate(limits::SLOW_REQUESTS);
        listed.sort_by_number(|(traced, _)| traced.entry);
        listed
    }
}
