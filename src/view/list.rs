//! The log list: its rows under the filter, and the few of them that are on the screen.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    entry::{self, Shown},
    filter::{Counts, EntryFilter, Passing},
    message::{self, Part},
    repeats::{self, Folded, Repeated},
    search::{HitsVersion, Searcher},
    viewpoint::Filter,
};
use crate::{
    Log,
    model::{Component, EntryId, Form, Severity},
    time,
};

/// Entries on each side of one whose context is shown.
pub(crate) const CONTEXT: u32 = 5;

/// Which entries are listed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub filter: Filter,
    /// Listed whatever the filter says: the selected entry, or a context.
    pub pinned: Range<EntryId>,
    pub hits: HitsVersion,
    /// While repeats are folded, the first entries of the groups that are open.
    pub opened: Option<Vec<EntryId>>,
}

/// Asks for the [`Counts`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Count {
    pub listing: Listing,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinesQuery {
    pub listing: Listing,
    pub start: Start,
    /// As many as fit, if none wraps.
    pub rows: u32,
    /// A wrapped line can fill the list, so then any line may be the top one.
    pub wraps: bool,
    /// The start moves if this entry would be out of view.
    pub reveal: Option<EntryId>,
}

/// The top row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Start {
    Row(u32),
    /// It means the same place under any filter.
    Above {
        entry: EntryId,
        rows: u32,
    },
}

impl Default for Start {
    fn default() -> Self {
        Self::Row(0)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Page {
    pub total: u32,
    pub first: u32,
    /// The last row that can be at the top.
    pub last_first: u32,
    /// The entry of the row above the first.
    pub before: Option<EntryId>,
    /// One more than fit.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Line {
    pub entry: EntryId,
    /// Its line, or its record's number where a line holds many.
    pub number: u32,
    pub clock: String,
    pub elapsed: String,
    pub severity: Option<Severity>,
    /// Where there are several.
    pub component: Option<Component>,
    /// Where the component does not tell it.
    pub source: String,
    pub location: String,
    pub message: Vec<Part>,
    /// What it stands for, if it is the first of some repeats.
    pub repeats: Option<Repeated>,
    /// It is context, or may not be the server's.
    pub is_faint: bool,
}

/// Each result is kept until the listing that it was made for changes.
#[derive(Default)]
pub(crate) struct List {
    pub entry_filter: EntryFilter,
    made_for: Option<Listing>,
    passing: Passing,
    folded: Option<Folded>,
    /// The search's hits that pass, while some entries do not.
    hits: Option<Vec<EntryId>>,
}

/// The rows, with the pinned entries spliced in.
pub(crate) struct Listed<'a> {
    before: &'a [EntryId],
    pinned: Range<EntryId>,
    after: &'a [EntryId],
}

impl Listed<'_> {
    pub fn len(&self) -> u32 {
        (self.before.len() + self.pinned_count() + self.after.len()) as u32
    }

    fn pinned_count(&self) -> usize {
        self.pinned.end.abs_diff(self.pinned.start) as usize
    }

    pub fn get(&self, position: u32) -> Option<EntryId> {
        let position = position as usize;
        let past = position.checked_sub(self.before.len());
        past.map_or_else(
            || Some(self.before[position]),
            |past| {
                EntryId::each(self.pinned.clone())
                    .nth(past)
                    .or_else(|| self.after.get(past - self.pinned_count()).copied())
            },
        )
    }

    /// How many are listed before the entry.
    pub fn position(&self, entry: EntryId) -> u32 {
        let earlier = |entries: &[EntryId]| entries.partition_point(|&other| other < entry) as u32;
        earlier(self.before)
            + entry.clamp(self.pinned.start, self.pinned.end).abs_diff(self.pinned.start)
            + earlier(self.after)
    }
}

impl List {
    fn update(&mut self, log: &Log, searcher: &Searcher, listing: &Listing) {
        let old = self.made_for.replace(listing.clone());
        let has_new_hits = old.as_ref().is_none_or(|old| old.hits != listing.hits);
        let has_new_entries =
            old.as_ref().is_none_or(|old| old.filter != listing.filter) || has_new_hits && listing.filter.only_hits;
        if has_new_entries {
            self.passing = self.entry_filter.passing(log, searcher, &listing.filter);
        }
        let passing = self.passing.entries.as_deref();
        if has_new_entries || has_new_hits {
            let passing_hits = |passing: &[EntryId]| {
                searcher.hits.iter().copied().filter(|hit| passing.binary_search(hit).is_ok()).collect()
            };
            self.hits = passing.map(passing_hits);
        }
        if has_new_entries || old.is_none_or(|old| old.opened != listing.opened) {
            self.folded = listing.opened.as_ref().map(|opened| match passing {
                Some(passing) => repeats::fold(log, passing.iter().copied(), opened),
                None => repeats::fold(log, log.entries.ids(), opened),
            });
        }
    }

    pub fn listed(&mut self, log: &Log, searcher: &Searcher, listing: &Listing) -> Listed<'_> {
        self.update(log, searcher, listing);
        self.rows(log, listing)
    }

    fn rows(&self, log: &Log, listing: &Listing) -> Listed<'_> {
        let count = log.entries.end();
        let Some(rows) = self.folded.as_ref().map(|folded| &folded.rows).or(self.passing.entries.as_ref()) else {
            return Listed { before: &[], pinned: EntryId(0)..count, after: &[] };
        };
        let pinned = listing.pinned.start.min(count)..listing.pinned.end.min(count);
        let before = &rows[..rows.partition_point(|&it| it < pinned.start)];
        let after = &rows[rows.partition_point(|&it| it < pinned.end)..];
        Listed { before, pinned, after }
    }

    /// `None` while all entries pass the filter.
    pub fn passing(&mut self, log: &Log, searcher: &Searcher, listing: &Listing) -> Option<&[EntryId]> {
        self.update(log, searcher, listing);
        self.passing.entries.as_deref()
    }

    /// Those that pass the filter.
    pub fn hits<'a>(&'a mut self, log: &Log, searcher: &'a Searcher, listing: &Listing) -> &'a [EntryId] {
        self.update(log, searcher, listing);
        self.hits.as_ref().unwrap_or(&searcher.hits)
    }

    pub fn counts(&mut self, log: &Log, searcher: &Searcher, listing: &Listing) -> Counts {
        let hits = self.hits(log, searcher, listing).len();
        let passing = self.passing.entries.as_ref().map_or(log.entries.all.len(), Vec::len);
        let pattern = listing.filter.shape.and_then(|shape| self.entry_filter.shapes.text(shape));
        Counts { passing, hits, severity: self.passing.severity, pattern }
    }

    pub fn page(&mut self, log: &Log, searcher: &Searcher, query: &LinesQuery) -> Page {
        self.update(log, searcher, &query.listing);
        let listed = self.rows(log, &query.listing);
        let last_first = listed.len().saturating_sub(if query.wraps { 1 } else { query.rows });
        let first = first_row(&listed, query).min(last_first);
        let entries = (first..=first + query.rows).map_while(|row| listed.get(row));
        Page {
            total: listed.len(),
            first,
            last_first,
            before: first.checked_sub(1).and_then(|row| listed.get(row)),
            lines: entries.map(|id| self.line(log, searcher, id)).collect(),
        }
    }

    fn line(&self, log: &Log, searcher: &Searcher, id: EntryId) -> Line {
        let stored = log.text(id);
        let entry = log.entries.get(id);
        let shown = Shown::of(&stored);
        let elapsed = |at: time::Time| {
            let since = at - log.span.map_or(0, |span| span.start);
            format!("+{}.{:03}", since / time::SECOND, since % time::SECOND / time::MILLISECOND)
        };
        let has_components = log.components.len() > 1;
        let has_source = if has_components { log.runs.server_count() > 1 } else { log.has_several_sources() };
        let source = log.source_of(id).name().rsplit('/').next().filter(|_| has_source);
        let severity = entry::severity(log, entry);
        let readable = shown.readable();
        Line {
            entry: id,
            number: log.citation(id).number(),
            clock: entry.own_time().map(|at| log.to_the_millisecond(at)).unwrap_or_default(),
            elapsed: entry.own_time().map(elapsed).unwrap_or_default(),
            severity: (entry.form.is_timed() || severity != Severity::Info).then_some(severity),
            component: has_components.then(|| log.component(id)),
            source: source.unwrap_or_default().into(),
            location: shown.location.into_owned(),
            message: message::parts(&readable, &searcher.places(&readable.text)),
            repeats: self.folded.as_ref().and_then(|folded| folded.repeated.get(&id).copied()),
            is_faint: entry.form == Form::Loose
                || self.passing.entries.as_ref().is_some_and(|passing| passing.binary_search(&id).is_err()),
        }
    }
}

/// A step to the next row scrolls by one. After a jump, some rows show above the entry.
fn first_row(listed: &Listed, query: &LinesQuery) -> u32 {
    let first = match query.start {
        Start::Row(row) => row,
        Start::Above { entry, rows } => listed.position(entry).saturating_sub(rows),
    };
    match query.reveal.map(|entry| listed.position(entry)) {
        Some(row) if row == first + query.rows => first + 1,
        Some(row) if row + 1 == first => row,
        Some(row) if !(first..first + query.rows).contains(&row) => row.saturating_sub(query.rows / 3),
        _ => first,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{testing, view::viewpoint::Search};

    fn only_errors() -> Listing {
        Listing { filter: Filter { hidden: [true, true, false], ..Filter::default() }, ..Listing::default() }
    }

    #[test]
    fn rows_name_their_component_only_where_there_are_several() {
        let k3s = "Apr 13 10:00:00 cp1 k3s[8]: I0413 10:00:00.000000 8 server.go:150] Version: v1.31.0\n";
        let systemd = "Apr 13 10:00:09 cp1 systemd[1]: k3s.service: Main process exited, code=killed, status=9/KILL\n";
        let named = |text: &str, component| {
            let listing = Listing { filter: Filter { component, ..Filter::default() }, ..Listing::default() };
            let query = LinesQuery { listing, rows: 9, ..LinesQuery::default() };
            let page = List::default().page(&testing::read(text), &Searcher::default(), &query);
            page.lines.iter().map(|line| line.component).collect::<Vec<_>>()
        };
        let both = format!("{k3s}{systemd}");
        assert_eq!(named(k3s, None), [None]);
        assert_eq!(named(&both, None), [Some(Component::K3s), Some(Component::Systemd)]);
        assert_eq!(named(&both, Some(Component::Systemd)), [Some(Component::Systemd)]);
    }

    #[test]
    fn context_is_spliced_into_a_filtered_list() {
        let log = testing::read(&testing::recording("1.29.4-restart"));
        let mut list = List::default();
        let searcher = Searcher::default();
        let errors = list.listed(&log, &searcher, &only_errors());
        let count = errors.len();
        let first = errors.get(0).unwrap();
        assert_eq!(count as usize, log.severity[2]);

        let listing = Listing { pinned: first.saturating_sub(2)..first + 1, ..only_errors() };
        assert_eq!(list.counts(&log, &searcher, &listing).passing, count as usize);
        let listed = list.listed(&log, &searcher, &listing);
        assert_eq!(
            (listed.len(), listed.get(0), listed.position(first), listed.get(count + 2)),
            (count + 2, Some(first.saturating_sub(2)), 2, None)
        );
    }

    #[test]
    fn last_words_are_errors_and_hidden_lines_are_no_hits() {
        let log = testing::read(&testing::recording("1.20.3-nostart"));
        let mut searcher = Searcher::default();
        searcher.advance(&log, Search { text: "context deadline".into(), ..Search::default() });
        let counts = List::default().counts(&log, &searcher, &only_errors());
        assert_eq!((counts.passing, counts.severity[2], counts.hits), (4, 4, 1));
        searcher.advance(&log, Search { text: "Version".into(), ..Search::default() });
        assert_eq!((searcher.hits.len(), List::default().hits(&log, &searcher, &only_errors()).len()), (3, 0));
    }
}
