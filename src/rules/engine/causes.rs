//! Tables that tell the cause of a fault from its error text.

use std::sync::OnceLock;

use super::chain;
use crate::{
    literals::Literals,
    model::{Captured, Cause},
    rules::{NextStep, Template, errors::details, tables},
    text,
};

/// The first cause with a needle in the error wins. The last has none, and takes the rest.
pub(crate) struct Causes {
    pub all: &'static [Explanation],
    /// Who was called, if the errors are those of a call. The rows of `errors/calls.toml` then follow its own.
    pub peer: Option<&'static str>,
    caller: Caller,
    finder: OnceLock<(Literals, Vec<Cause>)>,
}

/// The guesses and steps of `errors/calls.toml` are for the apiserver's own calls. What an error shows holds for all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caller {
    Apiserver,
    Anyone,
}

/// Its texts are templates, and replace the kind's where they are not empty.
#[derive(Clone, Copy)]
pub(crate) struct Explanation {
    pub cause: Cause,
    pub needles: &'static [&'static str],
    /// A few words for a title or a label.
    pub label: Template,
    /// What the error shows.
    pub why: Template,
    /// What tends to be behind it, which the log does not show.
    pub usually: Template,
    pub(in crate::rules) next_step: Template,
    pub(in crate::rules) command: Template,
}

impl Causes {
    pub const fn new(all: &'static [Explanation]) -> Self {
        Self { all, peer: None, caller: Caller::Apiserver, finder: OnceLock::new() }
    }

    /// `own` says what a cause means for this peer in particular. What a row leaves empty is the common table's.
    pub const fn of_calls_to(peer: &'static str, caller: Caller, own: &'static [Explanation]) -> Self {
        Self { all: own, peer: Some(peer), caller, finder: OnceLock::new() }
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &'static Explanation> {
        self.all.iter().chain(if self.peer.is_some() { tables::CALLS.all } else { &[] })
    }

    fn last(&self) -> &'static Explanation {
        self.rows().next_back().expect("a table has a row")
    }

    pub fn classify(&self, error: &str) -> Cause {
        let (finder, causes) = self.finder.get_or_init(|| {
            let needles = self.rows().flat_map(|row| row.needles.iter().map(|&needle| (needle, row.cause)));
            let (needles, causes): (Vec<_>, _) = needles.unzip();
            (Literals::new(needles), causes)
        });
        finder.first_given(text::head(error, 2048)).map_or_else(|| self.last().cause, |needle| causes[needle])
    }

    pub fn explain(&self, cause: Option<Cause>) -> Explanation {
        let row_in = |rows: &[Explanation]| rows.iter().find(|row| Some(row.cause) == cause).copied();
        let common = self.peer.and_then(|_| row_in(tables::CALLS.all));
        let rows = match self.caller {
            Caller::Apiserver => [row_in(self.all), None, common],
            Caller::Anyone => [row_in(self.all), row_in(tables::ANYONES_CALLS.all), common.map(Explanation::bare)],
        };
        rows.into_iter().flatten().reduce(Explanation::or).unwrap_or_else(|| *self.last())
    }

    /// Sets the cause, and what its explanation quotes.
    pub fn apply<'a>(&self, captured: &mut Captured<'a>, error: &'a str) {
        let request = self.peer.and_then(|_| chain::request(text::first_line(error)));
        // A URL can hold any word.
        let error = request.as_ref().map_or(error, |request| request.error);
        let is_proxys_answer = request.is_some() && details::is_status_text(error);
        captured.cause = Some(if is_proxys_answer { Cause::Proxy } else { self.classify(error) });
        details::keep_details(captured, request.map(|request| request.host), error);
    }
}

impl Explanation {
    pub(in crate::rules) const EMPTY: Self = Self {
        cause: Cause::Other,
        needles: &[],
        label: Template::EMPTY,
        why: Template::EMPTY,
        usually: Template::EMPTY,
        next_step: Template::EMPTY,
        command: Template::EMPTY,
    };

    pub fn step(&self) -> NextStep {
        NextStep { text: self.next_step, command: self.command }
    }

    /// Only what the error shows, with no guess and no step.
    fn bare(self) -> Self {
        Self { cause: self.cause, label: self.label, why: self.why, ..Self::EMPTY }
    }

    fn or(self, common: Self) -> Self {
        let or = |own: Template, common| if own.is_empty() { common } else { own };
        let advice = if self.next_step.is_empty() && self.command.is_empty() { common } else { self };
        Self {
            label: or(self.label, common.label),
            why: or(self.why, common.why),
            usually: or(self.usually, common.usually),
            ..advice
        }
    }
}
