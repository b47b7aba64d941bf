//! The one table of requests: audit events, request lines and traces, joined on the audit id.

pub(crate) mod changes;
pub(crate) mod query;

use std::{rc::Rc, sync::OnceLock};

use foldhash::HashMap;

use super::requests::Slow;
use crate::{
    model::{
        Component, Entries, EntryId, RowId, WordId,
        operation::Operations,
        traffic::{Barrier, Column, Nature, Particulars, Rows, SeenIn},
    },
    time::{Span, Time},
};

pub(crate) struct Traffic {
    /// In the order of their entries.
    pub all: Vec<Request>,
    /// The kind of record that says most, of those that the log has.
    pub best: SeenIn,
    /// From the first request to the last.
    pub span: Span,
    /// The requests that have details, in order.
    pub notable: Vec<Request>,
    /// Records that tell of a request whose entry is another, in order.
    echoes: Vec<Echo>,
    operations: Rc<Operations>,
    /// For each resource, the API groups that have one of that name. It is filled when first asked for.
    groups: OnceLock<HashMap<WordId, Vec<WordId>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// The record that says most about it. Its time is that of the answer, where the log has that.
    pub entry: EntryId,
    /// That record's row.
    row: RowId,
    /// The row that says most about how it ended.
    outcome: RowId,
    level: WordId,
}

struct Echo {
    entry: EntryId,
    /// The request's own entry.
    of: EntryId,
}

impl Traffic {
    pub fn of(entries: &Entries, slow: &Slow) -> Self {
        let rows = &entries.operations.rows;
        let mut traffic = Self {
            all: Vec::new(),
            best: SeenIn::Trace,
            span: Span::default(),
            notable: Vec::new(),
            echoes: Vec::new(),
            operations: entries.operations.clone(),
            groups: OnceLock::new(),
        };
        if rows.all().len() == 0 {
            return traffic;
        }
        let (mut all, echoes) = join(entries, slow);
        traffic.best = all.iter().map(|request| rows.seen_in(request.row)).max().unwrap_or_default();
        traffic.echoes = echoes.into_iter().map(|(entry, at)| Echo { entry, of: all[at].entry }).collect();
        traffic.echoes.sort_by_key(|echo| echo.entry);
        // Up to 1.21 a trace has no audit id, so its request would count twice beside a record of it.
        if traffic.is_complete() {
            all.retain(|request| rows.seen_in(request.row) != SeenIn::Trace || rows.id(request.row).is_some());
        }
        all.sort_by_key(|request| request.entry);
        let times = || all.iter().map(|request| entries.get(request.entry).time);
        traffic.span = Span { start: times().min().unwrap_or(0), end: times().max().unwrap_or(0) };
        if traffic.has_events() {
            let has_deeds = |request: &&Request| rows.particulars.get(entries.get(request.entry).record).is_some();
            traffic.notable = all.iter().filter(has_deeds).copied().collect();
        }
        Self { all, ..traffic }
    }

    /// It has requests of any speed, and not only those that were slow enough to be traced.
    pub fn is_complete(&self) -> bool {
        self.best > SeenIn::Trace
    }

    pub fn has_events(&self) -> bool {
        self.best == SeenIn::Event
    }

    /// The request that an entry tells of.
    pub fn at(&self, entry: EntryId) -> Option<&Request> {
        let echo = self.echoes.binary_search_by_key(&entry, |echo| echo.entry).ok();
        let entry = echo.map_or(entry, |at| self.echoes[at].of);
        self.all.binary_search_by_key(&entry, |request| request.entry).ok().map(|at| &self.all[at])
    }

    /// All entries that tell of it, in order.
    pub fn records(&self, request: &Request) -> Vec<EntryId> {
        let others = self.echoes.iter().filter(|echo| echo.of == request.entry).map(|echo| echo.entry);
        let mut all: Vec<_> = others.chain([request.entry]).collect();
        all.sort_unstable();
        all
    }

    pub fn rows(&self) -> &Rows {
        &self.operations.rows
    }

    #[inline]
    pub fn word(&self, request: &Request, column: Column) -> WordId {
        if column == Column::Level { request.level } else { self.rows().word(request.row, column) }
    }

    pub fn text(&self, request: &Request, column: Column) -> &str {
        self.rows().text(self.word(request, column))
    }

    /// Its user, or else its agent.
    #[inline]
    pub fn client(&self, request: &Request) -> WordId {
        let user = self.word(request, Column::User);
        if user == WordId::NONE { self.word(request, Column::Agent) } else { user }
    }

    pub fn nature(&self, request: &Request) -> Nature {
        self.rows().nature(request.row)
    }

    pub fn status(&self, request: &Request) -> Option<u16> {
        self.rows().status(request.outcome)
    }

    pub fn barrier(&self, request: &Request) -> Option<Barrier> {
        self.rows().barrier(request.outcome)
    }

    /// `None` for a watch or a stream, and where no record says.
    pub fn duration(&self, request: &Request) -> Option<Time> {
        self.rows().duration(request.outcome)
    }

    pub fn particulars(&self, entries: &Entries, request: &Request) -> Option<&Particulars> {
        self.rows().particulars.get(entries.get(request.entry).record)
    }
}

/// The requests, and each of their other entries with its request's position.
#[inline(never)]
fn join(entries: &Entries, slow: &Slow) -> (Vec<Request>, Vec<(EntryId, usize)>) {
    let rows = &entries.operations.rows;
    // A request has one line, so a line's id matters only if another kind of record has it too.
    let shared = rows.all().filter(|&row| rows.seen_in(row) != SeenIn::Line).filter_map(|row| rows.id(row));
    let ids: Vec<_> = shared.collect();
    // A table that knows its size does not grow, and small slots keep more of it in the processor's cache.
    let mut by_id: HashMap<u64, Option<u32>> = ids.into_iter().map(|id| (id, None)).collect();
    let (mut all, mut echoes) = (Vec::<Request>::with_capacity(rows.all().len()), Vec::new());
    let mut traced = slow.requests().map(|traced| traced.entry).peekable();
    for (entry, about) in entries.iter() {
        let Some(row) = rows.of(about.record) else { continue };
        let is_apiservers = match rows.seen_in(row) {
            SeenIn::Trace => traced.next_if_eq(&entry).is_some(),
            SeenIn::Line => entries.component(about) == Component::Apiserver,
            SeenIn::Event => true,
        };
        if !is_apiservers {
            continue;
        }
        let known = match rows.id(row).map(|id| by_id.get_mut(&id)) {
            Some(Some(slot)) => Some(*slot.get_or_insert(all.len() as u32) as usize).filter(|&at| at < all.len()),
            // A cloud's console shows each line twice.
            Some(None) => all.len().checked_sub(1).filter(|&last| rows.id(all[last].row) == rows.id(row)),
            None => None,
        };
        let level = rows.word(row, Column::Level);
        let Some(at) = known else {
            all.push(Request { entry, row, outcome: row, level });
            continue;
        };
        let request = &mut all[at];
        let about_who = |row| (rows.seen_in(row), rows.status(row).is_some());
        let about_outcome = |row| (rows.status(row).is_some(), rows.duration(row).is_some(), rows.seen_in(row));
        if about_who(row) > about_who(request.row) {
            echoes.push((request.entry, at));
            (request.entry, request.row) = (entry, row);
        } else {
            echoes.push((entry, at));
        }
        if about_outcome(row) > about_outcome(request.outcome) {
            request.outcome = row;
        }
        request.level = request.level.max(level);
    }
    (all, echoes)
}
