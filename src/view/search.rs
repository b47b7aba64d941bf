//! Search through the stored text, a slice at a time, so that a new query never waits for an old one.

use std::ops::Range;

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::{Log, record::EntryId, share::link::Search, time::Time};

/// What a request waits for at most: some tens of milliseconds. The first slice is an eighth, for early hits.
const SLICE_BYTES: usize = 24 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// Entries with a hit.
    pub hits: usize,
    pub is_done: bool,
    /// What is wrong with the pattern.
    pub error: Option<String>,
}

enum Matcher {
    /// In lower case.
    Plain(Box<Finder<'static>>),
    Regex(Regex),
}

#[derive(Default)]
pub(crate) struct Searcher {
    query: Search,
    matcher: Option<Matcher>,
    error: Option<String>,
    next: EntryId,
    pub hits: Vec<EntryId>,
    /// Of the hits, in order.
    pub times: Vec<Time>,
}

impl Searcher {
    /// Goes on with the query, or starts it if it is new.
    pub fn advance(&mut self, log: &Log, query: Search) -> Progress {
        if query != self.query {
            let matcher = compile(&query);
            *self = Self {
                query,
                error: matcher.as_ref().err().cloned(),
                matcher: matcher.ok().flatten(),
                ..Self::default()
            };
        }
        let (mut budget, mut lower, end) =
            (if self.next == 0 { SLICE_BYTES / 8 } else { SLICE_BYTES }, Vec::new(), log.entries.all.len() as EntryId);
        while let Some(matcher) = self.matcher.as_ref().filter(|_| self.next < end && budget > 0) {
            let text = log.text(self.next);
            budget = budget.saturating_sub(text.len() + 32);
            let is_hit = match matcher {
                Matcher::Regex(regex) => regex.is_match(text.as_bytes()),
                Matcher::Plain(finder) => {
                    lower.clear();
                    lower.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
                    finder.find(&lower).is_some()
                }
            };
            if is_hit {
                self.hits.push(self.next);
                // Entries are in order but for small steps back, which would cost a sort to undo.
                self.times.push(log.time(self.next).max(self.times.last().copied().unwrap_or(Time::MIN)));
            }
            self.next += 1;
        }
        Progress {
            hits: self.hits.len(),
            is_done: self.matcher.is_none() || self.next == end,
            error: self.error.clone(),
        }
    }

    pub fn is_active(&self) -> bool {
        self.matcher.is_some()
    }

    /// The text in pieces, each marked as a hit or not.
    pub fn highlight(&self, text: &str) -> Vec<(String, bool)> {
        let hits: Vec<Range<usize>> = match &self.matcher {
            Some(Matcher::Regex(regex)) => regex
                .find_iter(text.as_bytes())
                .map(|hit| hit.range())
                .filter(|hit| !hit.is_empty() && text.get(hit.clone()).is_some())
                .take(50)
                .collect(),
            Some(Matcher::Plain(finder)) => finder
                .find_iter(text.to_ascii_lowercase().as_bytes())
                .map(|at| at..at + finder.needle().len())
                .take(50)
                .collect(),
            None => Vec::new(),
        };
        let (mut pieces, mut done) = (Vec::new(), 0);
        for hit in hits {
            pieces.extend([(text[done..hit.start].to_owned(), false), (text[hit.clone()].to_owned(), true)]);
            done = hit.end;
        }
        pieces.push((text[done..].into(), false));
        pieces
    }
}

fn compile(query: &Search) -> Result<Option<Matcher>, String> {
    if query.text.is_empty() {
        return Ok(None);
    }
    if !query.regex {
        return Ok(Some(Matcher::Plain(Box::new(Finder::new(&query.text.to_ascii_lowercase()).into_owned()))));
    }
    // Unicode's tables would add to the download, and a log is nearly all ASCII.
    let regex = RegexBuilder::new(&query.text).unicode(false).multi_line(true).size_limit(4 << 20).build();
    // The error's last line says what is wrong. Those before it repeat the pattern.
    regex
        .map(|regex| Some(Matcher::Regex(regex)))
        .map_err(|error| error.to_string().lines().last().unwrap_or_default().replace("error: ", ""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[test]
    fn finds_text_in_any_case_and_patterns_as_written() {
        let log = testing::read(&testing::recording("1.29.4-restart"));
        let mut searcher = Searcher::default();
        let mut search = |text: &str, regex| searcher.advance(&log, Search { text: text.into(), regex });
        assert_eq!(search("SERVING securely", false), Progress { hits: 3, is_done: true, error: None });
        assert_eq!((search(r"(?i)\bversion: v\d\.\w+", true).hits, search("SERVING", true).hits), (3, 0));
        assert_eq!(search("a(", true).error.as_deref(), Some("unclosed group"));
        search("é", false);
        assert_eq!(searcher.highlight("aéb"), [("a".into(), false), ("é".into(), true), ("b".into(), false)]);
    }
}
