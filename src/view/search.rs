//! Search through the stored text, a slice at a time, so that a new query never waits for an old one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use crate::{Log, model::EntryId, view::viewpoint::Search};

/// What a request waits for at most: some tens of milliseconds. The first slice is an eighth, for early hits.
const SLICE_BYTES: usize = 24 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub is_done: bool,
    pub has_hits: bool,
    /// The query excludes or names a field, so only its hits are listed.
    pub is_filter: bool,
    /// What is wrong with the pattern.
    pub error: Option<String>,
}

/// Names the hits that the worker has, so that a question is a new one whenever they have changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct HitsVersion {
    /// The search that they are of.
    pub search: Search,
    /// How many slices have been searched, for this search and all before it.
    pub slices: u32,
}

#[derive(Default)]
pub(crate) struct Searcher {
    query: Search,
    pattern: Option<Pattern>,
    error: Option<String>,
    next: EntryId,
    pub hits: Vec<EntryId>,
}

impl Searcher {
    /// A search that is done, with the hits that a link gives for it.
    pub fn given(log: &Log, query: Search, hits: &[EntryId]) -> Self {
        Self { pattern: Pattern::new(&query).ok(), query, next: log.entries.end(), hits: hits.into(), error: None }
    }

    /// Starts the query if it is new, and gives the entries that are searched next.
    pub fn next_slice(&mut self, log: &Log, query: &Search) -> Range<EntryId> {
        if *query != self.query {
            let pattern = query.is_given().then(|| Pattern::new(query)).transpose();
            *self = Self {
                query: query.clone(),
                error: pattern.as_ref().err().cloned(),
                pattern: pattern.ok().flatten(),
                ..Self::default()
            };
        }
        let mut budget = if self.next == EntryId(0) { SLICE_BYTES / 8 } else { SLICE_BYTES };
        let mut end = self.next;
        while self.is_active() && end < log.entries.end() && budget > 0 {
            budget = budget.saturating_sub(log.text_length(end) + 32);
            end = end + 1;
        }
        self.next..end
    }

    /// Searches the next slice.
    pub fn advance(&mut self, log: &Log, query: Search) -> Progress {
        let slice = self.next_slice(log, &query);
        self.next = slice.end;
        if let Some(pattern) = &mut self.pattern {
            self.hits.extend(EntryId::each(slice).filter(|&id| pattern.is_in(log, id)));
        }
        Progress {
            is_filter: self.pattern.as_ref().is_some_and(Pattern::is_filter),
            has_hits: !self.hits.is_empty(),
            is_done: self.pattern.is_none() || self.next == log.entries.end(),
            error: self.error.clone().or_else(|| log.check_text().err().map(|_| "the file has changed".into())),
        }
    }

    pub fn is_active(&self) -> bool {
        self.pattern.is_some()
    }

    /// Where the text has hits, in order.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        self.pattern.as_ref().map(|pattern| pattern.places(text, 50)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    fn hits(log: &Log, search: Search) -> usize {
        let mut searcher = Searcher::default();
        assert!(searcher.advance(log, search).is_done);
        searcher.hits.len()
    }

    fn plain(text: &str) -> Search {
        Search { text: text.into(), ..Search::default() }
    }

    fn regex(text: &str) -> Search {
        Search { regex: true, ..plain(text) }
    }

    #[test]
    fn finds_text_in_any_case_and_patterns_as_written() {
        let log = testing::read(&testing::recording("1.29.4-restart"));
        assert_eq!(hits(&log, plain("SERVING securely")), 3);
        assert_eq!((hits(&log, regex(r"(?i)\bversion: v\d\.\w+")), hits(&log, regex("SERVING"))), (3, 0));
        let mut searcher = Searcher::default();
        assert_eq!(searcher.advance(&log, regex("a(")).error.as_deref(), Some("unclosed group"));
        searcher.advance(&log, plain(r#"é "éb" c=d"#));
        assert_eq!(searcher.places("aéb c=d"), [1..3, 7..8]);
    }

    #[test]
    fn an_anchor_holds_for_the_message_and_case_for_every_letter() {
        let log = testing::read(
            "I0413 10:00:00.000000 1 handler.go:1] Adding GroupVersion a v1\nI0413 10:00:01.000000 1 cacher.go:1] Not Adding ÜBERWACHUNG\n",
        );
        assert_eq!([regex("^Adding"), regex("^I0413"), plain("überwachung")].map(|it| hits(&log, it)), [1, 2, 1]);
        let mut searcher = Searcher::default();
        searcher.advance(&log, plain("Üb"));
        assert_eq!(searcher.places("İ üB ÜB"), [3..6, 7..10]);
    }

    #[test]
    fn json_is_searched_as_it_is_shown() {
        let log = testing::read(
            r#"{"ts":1798195999196.1,"caller":"a/alloc.go:3","msg":"allocated clusterIPs","v":0,"service":{"name":"web","namespace":"shop"}}
{"ts":1798195999197.1,"caller":"a/hook.go:4","msg":"failed calling webhook \"x.io\": EOF"}
"#,
        );
        for (query, expected) in [
            ("service=shop/web", 1),
            ("shop/web", 1),
            (r#"webhook "x.io": EOF"#, 1),
            ("hook.go", 1),
            ("caller", 0),
            ("-caller", 2),
            (r#""name":"web""#, 1),
            ("severity=error -allocated", 1),
            ("component=etcd", 0),
        ] {
            assert_eq!(hits(&log, plain(query)), expected, "{query}");
        }
        assert_eq!(hits(&log, regex(r#"service="shop/\w+""#)), 1);
    }

    #[test]
    fn a_verbatim_search_has_no_terms_and_reads_the_stored_text() {
        let log = testing::read(
            "I0413 10:00:00.000000 1 cacher.go:1] kube-proxy\nI0413 10:00:01.000000 1 cacher.go:1] z \\\"b\\\"\nI0413 10:00:02.000000 1 cacher.go:1] c\n",
        );
        let both = |text| [false, true].map(|verbatim| hits(&log, Search { verbatim, ..plain(text) }));
        assert_eq!((both("-proxy"), both(r#"z "b""#)), ([2, 1], [1, 0]));
    }

    #[test]
    fn the_first_line_of_each_record_finds_that_record() {
        for name in ["1.25.3-etcd-json", "1.29.4-etcd", "1.34.3-showcase"] {
            let log = testing::read(&testing::recording(name));
            for id in log.entries.ids() {
                let text = log.text(id);
                let line = crate::text::first_line(&text);
                assert!(Pattern::new(&plain(line)).unwrap().is_in(&log, id), "{line}");
            }
        }
    }
}
