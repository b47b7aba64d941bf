//! Puts the findings in order, worst first. Within a level, what goes on comes before what is over, and then what was long
//! before what was brief.

use std::cmp::Reverse;

use super::Finding;
use crate::{
    model::{EntryId, FindingId, Level},
    rules::Trait,
    time::{MINUTE, Time},
};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    level: Level,
    is_a_warning: bool,
    is_effect: bool,
    is_over: bool,
    /// It is a failed call whose error is unknown or cut off.
    lacks_reason: bool,
    /// Only of what is over. What goes on has no length yet.
    brevity: Brevity,
    gravity: Reverse<u16>,
    /// Of several failed starts, the last is what the reader faces now.
    latest_start: Reverse<EntryId>,
    minutes: Reverse<Time>,
    count: Reverse<usize>,
    first: EntryId,
}

/// Faults of about one length go by their gravity.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Brevity {
    Hours,
    ManyMinutes,
    Minutes,
    UnderAMinute,
}

impl Brevity {
    fn of(length: Time) -> Self {
        match length / MINUTE {
            ..1 => Self::UnderAMinute,
            1..10 => Self::Minutes,
            10..60 => Self::ManyMinutes,
            _ => Self::Hours,
        }
    }
}

/// A finding together with all that follows from it.
#[derive(Clone, Copy)]
struct Whole {
    goes_on: bool,
    length: Time,
}

impl Rank {
    fn of(finding: &Finding, whole: Whole) -> Self {
        // What is harmless has no urgency.
        let Whole { goes_on, length } =
            if finding.level == Level::Routine { Whole { goes_on: true, length: 0 } } else { whole };
        Self {
            level: finding.level,
            is_a_warning: finding.has(Trait::OnlyAWarning),
            is_effect: finding.caused_by.is_some() || finding.has(Trait::Timeouts) || finding.has(Trait::Symptom),
            is_over: !goes_on,
            lacks_reason: finding.has(Trait::Symptom) && finding.kind.causes.is_some() && finding.deciding.is_none(),
            brevity: if goes_on { Brevity::Hours } else { Brevity::of(length) },
            gravity: Reverse(finding.kind.gravity),
            latest_start: Reverse(if finding.has(Trait::DidNotStart) { finding.last() } else { EntryId::default() }),
            minutes: Reverse(length / MINUTE),
            count: Reverse(finding.count),
            first: finding.first(),
        }
    }
}

fn wholes(findings: &[Finding]) -> Vec<Whole> {
    let own = |finding: &Finding| Whole { goes_on: finding.ongoing, length: finding.length };
    let mut wholes: Vec<_> = findings.iter().map(own).collect();
    for finding in findings {
        for cause in std::iter::successors(finding.caused_by, |id| findings[id.index()].caused_by) {
            let whole = &mut wholes[cause.index()];
            whole.goes_on |= finding.ongoing && finding.level == Level::Problem;
            whole.length = whole.length.max(finding.length);
        }
    }
    wholes
}

#[inline(never)]
pub(super) fn rank(mut findings: Vec<Finding>) -> Vec<Finding> {
    // What follows from something routine is routine.
    let is_routine = |findings: &[Finding], at: usize| {
        std::iter::successors(findings[at].caused_by, |id| findings[id.index()].caused_by)
            .any(|id| findings[id.index()].kind.level == Level::Routine)
    };
    for index in 0..findings.len() {
        if is_routine(&findings, index) {
            findings[index].level = Level::Routine;
        }
    }
    // The cause of a problem is one too.
    for index in 0..findings.len() {
        let level = findings[index].level;
        let mut cause = findings[index].caused_by;
        while let Some(finding) = cause.map(|id| &mut findings[id.index()]).filter(|finding| finding.level > level) {
            (finding.level, cause) = (level, finding.caused_by);
        }
    }
    let wholes = wholes(&findings);
    let mut order: Vec<_> = findings.into_iter().enumerate().collect();
    order.sort_by_cached_key(|(at, finding)| Rank::of(finding, wholes[*at]));
    let mut moved_to = vec![FindingId::default(); order.len()];
    order.iter().enumerate().for_each(|(new, (old, _))| moved_to[*old] = FindingId::at(new));
    let renumber =
        |finding: Finding| Finding { caused_by: finding.caused_by.map(|old| moved_to[old.index()]), ..finding };
    order.into_iter().map(|(_, finding)| renumber(finding)).collect()
}
