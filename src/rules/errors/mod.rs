//! The one reader of errors, whoever printed them.
//!
//! Go wraps errors in a chain, and the API's come from a small closed set. [`read`] takes one apart, away from the line
//! that carries it: which tool speaks, what it asked for, whom it called, and the innermost failure. The catalogue's
//! messages of the logger `error` give the meaning. Where several fit, their [`Depth`] decides, and then the one that
//! spells out more.

mod call;
pub(super) mod details;
mod tools;
mod words;

use std::{cmp::Reverse, sync::LazyLock};

use self::call::Call;
pub(crate) use self::{call::is_to_no_datastore, tools::is_command, words::plain};
use super::{RULES, Rule, Trait, chain, engine::pattern::Pattern};
use crate::{
    literals::Literals,
    model::{Captured, Depth, Field},
    text,
};

/// How much of a chain that nothing explains is quoted.
const QUOTED_BYTES: usize = 160;
/// Less than this is the beginning of a word that a pager cut.
const SHORTEST_REASON: usize = 6;

pub(crate) struct Reading<'a> {
    pub rule: &'static Rule,
    pub captured: Captured<'a>,
    /// Where the rule's words begin in the text.
    start: usize,
}

/// Who carries an error, as far as its line shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Carrier {
    /// A part of the control plane, or what may be its last word.
    ControlPlane,
    /// An application's own errors stay out, so the text itself must show that it bears on a cluster.
    Anyone,
}

struct Candidate {
    rule: &'static Rule,
    pattern: Pattern,
    source: &'static str,
}

struct Index {
    candidates: Vec<Candidate>,
    /// The candidates' first literals.
    literals: Literals,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let rules = RULES.iter().filter(|rule| rule.is_error());
    let candidates: Vec<_> = rules
        .flat_map(|rule| {
            rule.patterns.iter().map(move |source| Candidate { rule, pattern: Pattern::new(source), source })
        })
        .collect();
    let literals = Literals::new(candidates.iter().map(|it| it.pattern.first));
    Index { candidates, literals }
});

/// The order in which matches are tried.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    depth: Depth,
    /// A target that the address shows comes before one that only the words around it do.
    is_loose: bool,
    spelt_out: Reverse<usize>,
    candidate: usize,
    start: usize,
}

/// Reads a text that [`plain`] has given.
pub(crate) fn read(error: &str, carrier: Carrier) -> Option<Reading<'_>> {
    let index = &*INDEX;
    let mut hits = Vec::new();
    index.literals.each(error, |hit| hits.push(hit));
    if hits.is_empty() {
        return None;
    }
    let call = Call::in_text(error);
    let mut matches: Vec<_> =
        hits.iter().filter_map(|hit| index.candidates[hit.literal].precedence(hit.literal, hit.start, &call)).collect();
    matches.sort_unstable();
    let tool = tools::named_by(error);
    let is_in_scope = carrier == Carrier::ControlPlane || tool.is_some() || words::speak_of_a_cluster(error);
    matches.into_iter().find_map(|found| {
        let candidate = &index.candidates[found.candidate];
        let may_apply = is_in_scope || !candidate.rule.has(Trait::AnyProgramPrints);
        may_apply.then(|| candidate.apply(error, found.start, &call, tool))?
    })
}

/// The part of a line without a header that is a program's error, or that may open one of several lines.
pub(crate) fn printed_in(line: &str) -> Option<&str> {
    let error = plain(line);
    let Some(reading) = read(&error, Carrier::Anyone) else {
        return words::open_an_error(line).then_some(line);
    };
    if reading.rule.depth == Depth::Context && words::are_a_prompt(line) {
        // Whatever else was typed can hold a password.
        let command = &line[line.find(reading.rule.patterns.iter().find_map(|it| words::start_in(line, it))?)?..];
        return Some(command.split(" -").next().filter(|_| !command.contains("--raw ")).unwrap_or(command));
    }
    (!words::are_a_prompt(line) && !words::are_prose(&error, reading.start)).then_some(line)
}

/// The same in an archive, which is full of objects and of other programs' logs. Only a command's own error counts.
pub(crate) fn printed_by_a_command(line: &str) -> Option<&str> {
    let is_error = words::open_an_error(line) || line.starts_with(['[', 'T', 'U', 'f']);
    (is_error && tools::named_by(text::head(line, 400)).is_some_and(is_command)).then(|| printed_in(line))?
}

impl Candidate {
    /// `None` for the sign of a target that was not the one called.
    fn precedence(&self, candidate: usize, start: usize, call: &Call) -> Option<Precedence> {
        let depth = self.rule.depth;
        let (is_loose, spelt_out) = match depth {
            Depth::Target => (!call.has_sign(self.source)?, 0),
            _ => (self.rule.only_if.is_empty(), self.pattern.literal_bytes),
        };
        Some(Precedence { depth, is_loose, spelt_out: Reverse(spelt_out), candidate, start })
    }

    fn apply<'a>(&self, error: &'a str, start: usize, call: &Call<'a>, tool: Option<&'a str>) -> Option<Reading<'a>> {
        let rule = self.rule;
        let mut captured = Captured::by(rule.index, rule.role);
        let inner = self.pattern.capture(error, start, &mut captured)?;
        for (field, _) in captured.clone().values() {
            captured
                .narrow(field, if matches!(field, Field::Reason | Field::Value) { words::own } else { chain::word });
        }
        captured.add(Field::Tool, tool.unwrap_or_default());
        let is_call = rule.kind.is_some_and(|kind| kind.causes.is_some());
        if is_call && inner.is_empty() {
            captured.add(Field::Address, call.address);
        } else if !is_call && rule.depth != Depth::Context {
            words::name_object(&mut captured, error);
        }
        if !rule.complete(&mut captured, if inner.is_empty() { error } else { inner }) {
            return None;
        }
        if is_call && inner.is_empty() && rule.cause.is_none() && !call.failed(&captured, error) {
            return None;
        }
        if is_call && captured.get(Field::Reason).len() < SHORTEST_REASON && !captured.get(Field::Reason).is_empty() {
            captured.set(Field::Reason, "");
        }
        captured.add(Field::Image, words::image(error));
        if rule.depth == Depth::Vague {
            captured.narrow(Field::Reason, |reason| chain::tail(reason, QUOTED_BYTES));
        }
        if !is_call && rule.depth != Depth::Context && !self.source.contains("{reason}") {
            captured.add(Field::Reason, words::link_at(error, start));
        }
        Some(Reading { rule, captured, start })
    }
}
