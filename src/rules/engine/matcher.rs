//! Finds the rule for a message.
//!
//! Patterns at the start of the message come first, dispatched on its first byte. Then come those that may stand
//! anywhere, found in one pass. Fallbacks come last. Each dialect has its own tables, made when it is first met.

use std::sync::{LazyLock, OnceLock};

use memchr::arch::all::is_prefix;

use super::pattern::Pattern;
use crate::{
    literals::Literals,
    model::{Captured, Dialect, Role},
    record::json::Keys,
    rules::{RULES, Rule, catalogue::KEY_ORDERS, hooks::exit},
    text,
};

/// An error chain is shorter. What follows is a stack or a dump.
const SEARCHED_BYTES: usize = 4096;
/// With this much of a message spelt out, a line without a header is no accident of prose.
const DISTINCTIVE_BYTES: usize = 24;

pub(crate) struct Found<'a> {
    pub rule: &'static Rule,
    pub captured: Captured<'a>,
    pattern: Option<&'static Pattern>,
    /// The text before a floating pattern.
    before: &'a str,
}

struct Candidate {
    rule: &'static Rule,
    pattern: Pattern,
}

struct Matcher {
    by_first_byte: Vec<Vec<Candidate>>,
    floating: Vec<Candidate>,
    /// The first literals of `floating`.
    literals: Literals,
}

/// `may_report_fault` says whether to look for floating patterns too.
#[inline]
pub(crate) fn find(message: &str, dialect: Dialect, may_report_fault: bool) -> Option<Found<'_>> {
    let matcher = Matcher::of(dialect);
    let message = message.strip_prefix('"').unwrap_or(message);
    let anchored = |is_fallback| {
        let mut candidates = matcher.anchored(message).filter(|it| it.rule.is_fallback == is_fallback);
        candidates.find_map(|candidate| candidate.apply(message, 0))
    };
    anchored(false)
        .or_else(|| may_report_fault.then(|| matcher.floating(message).min_by_key(|found| found.rule.index))?)
        .or_else(|| anchored(true))
}

/// The keys that a JSON record with this `msg` would have in klog's text.
pub(in crate::rules) fn keys_of(message: &str) -> Keys {
    match KEY_ORDERS.binary_search_by_key(&message, |order| order.message) {
        Ok(at) => Keys::Known(&KEY_ORDERS[at]),
        Err(_) if find(message, Dialect::Klog, true).is_some() => Keys::None,
        Err(_) => Keys::Unknown,
    }
}

impl Found<'_> {
    pub fn is_any_programs_exit(&self) -> bool {
        self.rule.role == Role::Exit
            && !self.rule.is_exclusive
            && !exit::is_telling(self.captured.cause, |field| self.captured.get(field))
    }
}

#[cfg(test)]
impl<'a> Found<'a> {
    /// Whether this text of the rule's is the pattern that matched. A compiled one keeps only slices of it.
    pub fn is_by(&self, pattern: &str) -> bool {
        self.pattern.is_some_and(|own| pattern.as_bytes().as_ptr_range().contains(&own.first.as_ptr()))
    }

    /// All matches of the message that only the order of the rules would decide between.
    pub fn rivals(&self, message: &'a str, dialect: Dialect) -> Vec<Self> {
        let matcher = Matcher::of(dialect);
        let message = message.trim_start_matches('"');
        if self.pattern.is_some_and(Pattern::floats) {
            return matcher.floating(message).collect();
        }
        let alike = matcher.anchored(message).filter(|it| it.rule.is_fallback == self.rule.is_fallback);
        alike.filter_map(|candidate| candidate.apply(message, 0)).collect()
    }
}

/// A fatal record ends the process whatever it says.
pub(super) fn fatal(message: &str) -> Found<'_> {
    static RULE: LazyLock<&Rule> =
        LazyLock::new(|| RULES.iter().find(|rule| rule.id == "stop.fatal").expect("a rule for fatal records"));
    let rule = *RULE;
    let mut captured = Captured::by(rule.index, rule.role);
    exit::describe(&mut captured, message);
    Found { rule, captured, pattern: None, before: "" }
}

/// Whether a line without a header is a program's message, and not somebody's words about one.
///
/// `among_records` says that it stands where a program could have exited with any error.
pub(super) fn knows_bare(line: &str, among_records: bool) -> bool {
    let Some(Found { rule, captured, pattern: Some(pattern), before, .. }) = find(line, Dialect::Bare, true) else {
        return false;
    };
    let is_always_bare = !rule.dialects.contains(&Dialect::Klog);
    if line.starts_with("$ ") {
        false
    } else if pattern.floats() && !is_always_bare {
        // A quote counts after a key, and not in a sentence or a command.
        let lead = pattern.lead(before).trim_end().trim_end_matches(['"', '\\']).trim_end();
        (lead.is_empty() || lead.ends_with([':', '=', ']', '*'])) && !line.ends_with('?')
    } else if rule.role == Role::Exit {
        // Every other program prints `Error:` too.
        among_records
            || rule.is_exclusive && is_always_bare
            || exit::is_telling(captured.cause, |field| captured.get(field))
    } else {
        is_always_bare || pattern.literal_bytes >= DISTINCTIVE_BYTES
    }
}

/// The text after a lead such as `I get: `, unless that colon is part of a message.
pub(super) fn after_lead(line: &str) -> Option<&str> {
    let (lead, rest) = line.split_once(": ")?;
    Matcher::of(Dialect::Bare).floating(line).all(|found| found.before.len() > lead.len()).then_some(rest)
}

impl Matcher {
    #[inline]
    fn of(dialect: Dialect) -> &'static Self {
        const DIALECTS: usize = <Dialect as strum::EnumCount>::COUNT;
        static ALL: [OnceLock<Matcher>; DIALECTS] = [const { OnceLock::new() }; DIALECTS];
        ALL[dialect as usize].get_or_init(|| Self::new(dialect))
    }

    fn new(dialect: Dialect) -> Self {
        let mut by_first_byte: Vec<Vec<Candidate>> = (0..256).map(|_| Vec::new()).collect();
        let mut floating = Vec::new();
        for rule in RULES.iter().filter(|rule| rule.dialects.contains(&dialect)) {
            for pattern in rule.patterns.iter().map(|pattern| Pattern::new(pattern)) {
                let first_byte = usize::from(pattern.first.as_bytes()[0]);
                let list = if pattern.floats() { &mut floating } else { &mut by_first_byte[first_byte] };
                list.push(Candidate { rule, pattern });
            }
        }
        let literals = Literals::new(floating.iter().map(|candidate| candidate.pattern.first));
        Self { by_first_byte, floating, literals }
    }

    #[inline]
    fn anchored(&'static self, message: &str) -> impl Iterator<Item = &'static Candidate> {
        let candidates = message.bytes().next().map_or(&[][..], |byte| &self.by_first_byte[usize::from(byte)]);
        candidates.iter().filter(|candidate| is_prefix(message.as_bytes(), candidate.pattern.first.as_bytes()))
    }

    fn floating<'a>(&'static self, message: &'a str) -> impl Iterator<Item = Found<'a>> {
        self.literals.leftmost(text::head(message, SEARCHED_BYTES)).into_iter().flat_map(move |hit| {
            let later = self.floating[hit.literal..].iter();
            let candidates = later.filter(move |candidate| candidate.pattern.first == &message[hit.start..hit.end]);
            candidates.filter_map(move |candidate| candidate.apply(message, hit.start))
        })
    }
}

impl Candidate {
    #[inline]
    fn apply<'a>(&'static self, message: &'a str, at: usize) -> Option<Found<'a>> {
        let rule = self.rule;
        let mut captured = Captured::by(rule.index, rule.role);
        let error = self.pattern.capture(message, at, &mut captured)?;
        if !rule.complete(&mut captured, error) {
            return None;
        }
        Some(Found { rule, captured, pattern: Some(&self.pattern), before: &message[..at] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_about_a_message_is_not_the_message() {
        for prose in [
            "Starting yesterday it hangs",
            "Version: v1.28",
            "Could it be etcdserver: request timed out?",
            "Error: UPGRADE FAILED",
            "I saw no mvcc: database space exceeded there",
        ] {
            assert!(!knows_bare(prose, false), "{prose}");
        }
        assert!(knows_bare("Error from server: etcdserver: mvcc: database space exceeded", false));
    }
}
