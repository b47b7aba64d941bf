//! What is kept of operations: a row for each request, a few bytes of each trace, and the identity of the slowest.

use std::cmp::Reverse;

use super::{FactId, RecordId, sparse::Sparse, traffic::Rows};
use crate::{limits, time::Time};

/// Twice what is reported, to leave room for those that merging drops.
const KEPT_REQUESTS: usize = 2 * limits::SLOW_REQUESTS;

/// What differs between traces that have one fact.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub duration: Time,
    /// It names a CRD that the trace shows, or is [`FactId::NOTHING`].
    pub crd: FactId,
    pub wait: Wait,
    /// A client's request, as opposed to a part of one or the server's own work.
    pub is_request: bool,
}

/// Where most of an operation's time went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Storage,
    /// A step that covers admission as well as the database.
    LikelyStorage,
    Webhook,
    Admission,
    Response,
    Unknown,
}

impl Wait {
    pub fn on_storage(self) -> bool {
        matches!(self, Self::Storage | Self::LikelyStorage)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Storage | Self::LikelyStorage => "storage",
            Self::Webhook => "webhook",
            Self::Admission => "admission",
            Self::Response => "response",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Request {
    pub record: RecordId,
    pub duration: Time,
    pub audit_id: Box<str>,
    pub url: Box<str>,
    pub user_agent: Box<str>,
}

#[derive(Clone, Default)]
pub(crate) struct Operations {
    pub by_record: Sparse<Operation>,
    pub slowest: Vec<Request>,
    pub rows: Rows,
    /// Requests that are faster than this have no place in `slowest`.
    floor: Time,
}

impl Operations {
    /// For the records that come next.
    pub fn blank(&self) -> Self {
        Self { floor: self.floor, ..Self::default() }
    }

    pub fn has_room_for(&self, duration: Time) -> bool {
        duration >= self.floor
    }

    pub fn add_request(&mut self, request: Request) {
        self.slowest.push(request);
        if self.slowest.len() >= 2 * KEPT_REQUESTS {
            self.slowest.sort_by_cached_key(|request| Reverse(request.duration));
            self.slowest.truncate(KEPT_REQUESTS);
            self.floor = self.slowest[KEPT_REQUESTS - 1].duration + 1;
        }
    }

    /// Takes in those of a part that follows `before` records, and whose facts have the new ids `facts`.
    pub fn absorb(&mut self, other: Self, before: u32, facts: &[FactId]) {
        self.rows.absorb(other.rows, before, facts);
        self.by_record.absorb(other.by_record, before, |it| Operation { crd: facts[it.crd.index()], ..it });
        for request in other.slowest {
            if self.has_room_for(request.duration) {
                self.add_request(Request { record: RecordId(before + request.record.0), ..request });
            }
        }
    }
}
