//! An opened log, and the answers to the page's requests about it.

use super::{
    carried,
    compare::{Comparer, Reports, Show},
    detail,
    export::{Exporter, Opened, Options, Order},
    list::{Count, List},
    overview::{self, Overview},
    protocol::{Answer, Locate, Located, Request, Seek, Target},
    requests,
    search::Searcher,
    shapes::Shapes,
    story, table,
    timeline::{lanes::Lanes, meaning, scene},
    viewpoint::{Selection, Topic, View},
};
use crate::{
    Log, Refusal,
    analysis::Citation,
    model::{
        Component, EntryId, Severity,
        original::{FileRange, Rereader},
    },
};

pub(crate) struct Session {
    /// Of all the files together.
    whole: Log,
    /// One run of them, while its timeline is shown.
    single: Option<Log>,
    comparer: Comparer,
    exporter: Exporter,
    lanes: Lanes,
    list: List,
    searcher: Searcher,
}

impl Session {
    pub fn open(log: Log, reports: Reports, mut view: View) -> (Self, Overview) {
        let lanes = Lanes::of(&log);
        let comparer = Comparer::new(&log, reports);
        let hits = view.screen.hits.take();
        let searcher = hits.map_or_else(Searcher::default, |hits| Searcher::given(&log, view.search.clone(), &hits));
        view.screen.comparison = view.screen.comparison.and_then(|compared| comparer.again(&log, compared));
        let mut list = List::default();
        view.filter.shape = view.screen.pattern.take().and_then(|entry| list.entry_filter.shapes.of_all(&log, entry));
        let exporter = Exporter::default();
        let session = Self { whole: log, single: None, comparer, exporter, lanes, list, searcher };
        let overview = session.overview(view);
        (session, overview)
    }

    fn log(&self) -> &Log {
        self.single.as_ref().unwrap_or(&self.whole)
    }

    fn overview(&self, view: View) -> Overview {
        Overview { offer: self.comparer.offer, ..overview::of(self.log(), &self.lanes, view) }
    }

    fn show(&mut self, show: Show) -> Overview {
        if self.single.is_some() || show.run.is_some() {
            self.single = show.run.and_then(|run| self.comparer.log(&self.whole, run));
            self.lanes = Lanes::of(self.log());
        }
        (self.list, self.searcher) = Default::default();
        self.exporter.cancel();
        self.overview(show.view())
    }

    pub fn check_text(&self) -> Result<(), Refusal> {
        self.whole.check_text()
    }

    /// The part of a file that the request is about to read through, and who would keep its bytes.
    pub fn about_to_read(&mut self, request: &Request) -> Option<(FileRange, &Rereader)> {
        let Request::Search(query) = request else { return None };
        let log = self.single.as_ref().unwrap_or(&self.whole);
        let store = log.store.as_ref()?;
        let records = EntryId::each(self.searcher.next_slice(log, query)).map(|id| log.entries.get(id).record);
        Some((store.range_of(records)?, &store.rereader))
    }

    pub fn answer(&mut self, request: Request) -> Answer {
        let Self { whole, single, comparer, exporter, lanes, list, searcher } = self;
        let log = single.as_ref().unwrap_or(whole);
        match request {
            Request::Project(_) | Request::Open(_) => {
                Answer::Open(Err(Refusal::new("This worker has its log already.", "Reload the page.")).into())
            }
            Request::Scene(query) => {
                let hits = if searcher.is_active() { list.hits(log, searcher, &query.listing) } else { &[] };
                Answer::Scene(scene::of(log, lanes, hits, query).into())
            }
            Request::Lines(query) => Answer::Lines(list.page(log, searcher, &query).into()),
            Request::Count(Count { listing }) => Answer::Count(list.counts(log, searcher, &listing).into()),
            Request::Shapes(query) => Answer::Shapes(list.entry_filter.shapes.table(log, &query).into()),
            Request::Story(query) => Answer::Story(story::of(log, query).into()),
            Request::Carry(pins) => Answer::Carry(carried::pack(log, pins).into()),
            Request::Locate(Locate { listing, entry }) => {
                let hit = list.hits(log, searcher, &listing).binary_search(&entry).ok();
                Answer::Locate(Located { time: log.time(entry), hit: hit.map(|it| it + 1) }.into())
            }
            Request::Detail(query) => Answer::Detail(detail::of(log, &query.selection, query.platform).into()),
            Request::Search(query) => Answer::Search(searcher.advance(log, query).into()),
            Request::Seek(seek) => Answer::Seek(self.seek(&seek).into()),
            Request::Requests(query) => Answer::Requests(log.sheet(&query, requests::MOST_ROWS).into()),
            Request::Table(query) => Answer::Table(table::of(log, query).into()),
            Request::Compare(query) => Answer::Compare(comparer.screen(whole, query).into()),
            Request::Comment(comment) => Answer::Comment(comparer.comment(whole, comment).into()),
            Request::Show(show) => Answer::Show(self.show(show).into()),
            Request::Preview(mut order) => {
                if let Order::Begin(options) = &mut order {
                    cite_pattern(options, log, &list.entry_filter.shapes);
                }
                Answer::Preview(exporter.preview(Opened { whole, log }, order).into())
            }
            Request::Export(mut order) => {
                if let Order::Begin(query) = &mut order {
                    cite_pattern(&mut query.options, log, &list.entry_filter.shapes);
                }
                Answer::Export(exporter.file(Opened { whole, log }, order).into())
            }
        }
    }

    fn seek(&mut self, &Seek { ref listing, from, to }: &Seek) -> Option<Selection> {
        let Self { whole, single, lanes, list, searcher, .. } = self;
        let log = single.as_ref().unwrap_or(whole);
        let count = log.entries.end();
        let before = EntryId(0)..from.unwrap_or(count);
        let after = from.map_or(EntryId(0), |from| from + 1)..count;
        let entry = match to {
            Target::Error(forwards) => {
                let passing = list.passing(log, searcher, listing);
                let is_error = |id: &EntryId| {
                    super::entry::severity(log, log.entries.get(*id)) >= Severity::Error
                        && passing.is_none_or(|passing| passing.binary_search(id).is_ok())
                };
                if forwards {
                    EntryId::each(after).chain(log.entries.ids()).find(is_error)
                } else {
                    log.entries.ids().chain(EntryId::each(before)).rfind(is_error)
                }
            }
            Target::Hit(forwards) => {
                let hits = list.hits(log, searcher, listing);
                let earlier = |limit| hits.partition_point(|&hit| hit < limit);
                (if forwards {
                    hits.get(earlier(after.start)).or(hits.first())
                } else {
                    hits[..earlier(before.end)].last().or(hits.last())
                })
                .copied()
            }
            Target::Rows(rows) => {
                let listed = list.listed(log, searcher, listing);
                let position = from.map_or(-1, |from| i64::from(listed.position(from))) + i64::from(rows);
                listed.get(position.min(i64::from(listed.len()) - 1).max(0) as u32)
            }
            Target::Number(number) => {
                // The entry that holds the line, in the source that is being looked at.
                let component = listing.filter.component.or(from.map(|from| log.component(from)));
                let is_looked_at = |&id: &EntryId| log.component(id) == component.unwrap_or(Component::Apiserver);
                let nearest = from.into_iter().chain(log.entries.ids()).find(is_looked_at).unwrap_or_default();
                let source = listing.filter.source.unwrap_or(log.entries.get(nearest).stream);
                let own = || log.entries.ids().filter(|&id| log.entries.get(id).stream == source);
                if own().take(50).any(|id| matches!(log.citation(id), Citation::Record(_))) {
                    own()
                        .take_while(|&id| log.record_number(id) <= Some(number))
                        .filter(|&id| log.record_number(id).is_some())
                        .last()
                        .or(own().next())
                } else {
                    own()
                        .filter(|&id| log.entries.get(id).line <= number)
                        .max_by_key(|&id| log.entries.get(id).line)
                        .or(own().next())
                }
            }
            Target::Time(time) => Some(
                EntryId::at(log.entries.all.partition_point(|entry| entry.time < time)).min(count.saturating_sub(1)),
            ),
            Target::Mark(forwards) => {
                let marks = lanes
                    .rows
                    .iter()
                    .flat_map(|row| &row.tracks)
                    .flat_map(|track| track.marks.all.iter().map(|mark| (mark.entry, track.kind)));
                let next = if forwards {
                    marks.filter(|it| after.contains(&it.0)).min_by_key(|it| it.0)
                } else {
                    marks.filter(|it| before.contains(&it.0)).max_by_key(|it| it.0)
                };
                return next.map(|(entry, kind)| meaning::selection(log, lanes, kind, entry));
            }
        };
        entry.map(|entry| Selection { entry, topic: Topic::Record })
    }
}

/// A pattern's id holds for this log only, so a link names the filter's pattern by one of its entries.
fn cite_pattern(options: &mut Options, log: &Log, shapes: &Shapes) {
    if let Some(shape) = options.view.filter.shape {
        options.view.screen.pattern = options.part().entries(log).find(|&id| shapes.of(id) == Some(shape));
    }
}
