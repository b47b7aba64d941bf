//! Finds any of many literals in a text, in one pass.
//!
//! Every error and every redacted record goes through several of these. An automaton is slower, since
//! each of its steps waits for a table that does not fit the processor's cache, and wasm has no SIMD shortcut for it.
//! This is the shift-or filter on pairs of bytes that Hyperscan calls FDR.

use std::cmp::Reverse;

/// So many bytes at a literal's end are filtered on, and there are as many groups of literals: one bit for each.
const DEPTH: usize = 8;
/// So many bytes are filtered between two branches.
const STRIDE: usize = 8;
/// Six bits of each byte of a pair.
const PAIRS: usize = 1 << 12;
/// The bits of the state that say, for each group, that none of its literals ends here.
const NONE_ENDS: u64 = 0xff << 56;

pub(crate) struct Literals {
    all: Vec<&'static str>,
    ignores_case: bool,
    /// For each pair, a bit for each distance from the end and each group in which no literal has it there.
    misfits: Box<[u64; PAIRS]>,
    /// The positions in `all`, by the [`bucket`] of a literal's last two bytes. The longest comes first.
    by_ending: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hit {
    /// Its position among those that were given.
    pub literal: usize,
    pub start: usize,
    pub end: usize,
}

/// How far a text has been filtered.
#[derive(Clone, Copy, Default)]
struct Filter {
    state: u64,
    before: u8,
}

impl Literals {
    /// None may be empty.
    pub fn new(literals: impl IntoIterator<Item = &'static str>) -> Self {
        Self::build(literals.into_iter().collect(), false)
    }

    /// As [`Self::new`], with no regard to the case of ASCII.
    pub fn in_any_case(literals: impl IntoIterator<Item = &'static str>) -> Self {
        Self::build(literals.into_iter().collect(), true)
    }

    fn build(all: Vec<&'static str>, ignores_case: bool) -> Self {
        let cases =
            |byte: u8| if ignores_case { [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()] } else { [byte; 2] };
        let mut misfits = Box::new([u64::MAX; PAIRS]);
        let mut by_ending = vec![Vec::new(); 256];
        let mut fit_all = 0;
        for (index, literal) in all.iter().map(|literal| literal.as_bytes()).enumerate() {
            for distance in 0..DEPTH {
                let bit = 1 << (8 * (DEPTH - 1 - distance) + group(literal.len(), index));
                let mut allow = |before: u8, byte| cases(byte).iter().for_each(|&it| misfits[pair(before, it)] &= !bit);
                match literal[..literal.len().saturating_sub(distance)] {
                    [] => fit_all |= bit,
                    [first] => (0..64).for_each(|before| allow(before, first)),
                    [.., before, byte] => cases(before).iter().for_each(|&before| allow(before, byte)),
                }
            }
            match *literal {
                [.., before, byte] => by_ending[bucket(before, byte)].push(index),
                _ => by_ending.iter_mut().for_each(|list| list.push(index)),
            }
        }
        misfits.iter_mut().for_each(|bits| *bits &= !fit_all);
        by_ending.iter_mut().for_each(|list| list.sort_by_key(|&index| Reverse(all[index].len())));
        Self { all, ignores_case, misfits, by_ending }
    }

    /// Gives every hit in the order of their ends, and the longest first. They may overlap.
    #[inline]
    pub fn each(&self, text: &str, mut found: impl FnMut(Hit)) {
        let bytes = text.as_bytes();
        let mut filter = Filter::default();
        let mut at = 0;
        while at < bytes.len() {
            at += self.pass_over(&bytes[at..], &mut filter);
            for &byte in &bytes[at..bytes.len().min(at + STRIDE)] {
                at += 1;
                if self.step(&mut filter, byte) < NONE_ENDS {
                    self.ending(&bytes[..at], &mut found);
                }
            }
        }
    }

    /// Takes whole strides for as long as no literal can end in them, and returns how many bytes they were.
    #[inline(never)]
    fn pass_over(&self, bytes: &[u8], filter: &mut Filter) -> usize {
        let mut passed = 0;
        let mut ahead = *filter;
        for stride in bytes.as_chunks::<STRIDE>().0 {
            if stride.iter().fold(u64::MAX, |all, &byte| all & self.step(&mut ahead, byte)) < NONE_ENDS {
                break;
            }
            *filter = ahead;
            passed += STRIDE;
        }
        passed
    }

    #[inline(always)]
    fn step(&self, filter: &mut Filter, byte: u8) -> u64 {
        *filter = Filter { state: filter.state << 8 | self.misfits[pair(filter.before, byte)], before: byte };
        filter.state
    }

    /// Of the literals that the text has, the one that was given first.
    pub fn first_given(&self, text: &str) -> Option<usize> {
        let mut first = usize::MAX;
        self.each(text, |hit| first = first.min(hit.literal));
        (first < self.all.len()).then_some(first)
    }

    /// The hits from left to right, with none overlapping. Of those that begin together, the longest counts.
    pub fn leftmost(&self, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.each(text, |hit| hits.push(hit));
        hits.sort_by_key(|hit| (hit.start, Reverse(hit.end)));
        hits.dedup_by(|later, earlier| later.start < earlier.end);
        hits
    }

    #[inline(never)]
    fn ending(&self, text: &[u8], found: &mut dyn FnMut(Hit)) {
        let end = text.len();
        for &literal in &self.by_ending[bucket(text[end.saturating_sub(2)], text[end - 1])] {
            let wanted = self.all[literal].as_bytes();
            let Some(start) = end.checked_sub(wanted.len()) else { continue };
            if !text[start].eq_ignore_ascii_case(&wanted[0]) {
                continue;
            }
            let is_there = if self.ignores_case {
                text[start..].eq_ignore_ascii_case(wanted)
            } else {
                memchr::arch::all::is_equal(&text[start..], wanted)
            };
            if is_there {
                found(Hit { literal, start, end });
            }
        }
    }
}

/// A short literal lets much through its group's filter, so the short ones keep to groups of their own.
fn group(length: usize, index: usize) -> usize {
    match length {
        0..=2 => 0,
        3 => 1,
        4 | 5 => 2,
        _ => 3 + index % (DEPTH - 3),
    }
}

/// One of 256, in any case.
fn bucket(before: u8, byte: u8) -> usize {
    before.to_ascii_lowercase().wrapping_mul(31).wrapping_add(byte.to_ascii_lowercase()).into()
}

#[inline(always)]
fn pair(before: u8, byte: u8) -> usize {
    usize::from(before & 63) << 6 | usize::from(byte & 63)
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use aho_corasick::{AhoCorasick, MatchKind};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn it_finds_what_an_automaton_does(
            all in prop::collection::vec("[abAB!é]{1,3}|[ab]{4,11}", 1..20),
            text in "([ab]{1,12}|[AB!é ]){0,30}",
            ignores_case: bool,
        ) {
            let literals = Literals::build(all.iter().map(|it| &*it.clone().leak()).collect(), ignores_case);
            let automaton = |kind| AhoCorasick::builder().ascii_case_insensitive(ignores_case).match_kind(kind).build(&all).unwrap();
            let hit = |it: aho_corasick::Match| Hit { literal: it.pattern().as_usize(), start: it.start(), end: it.end() };

            let mut found = Vec::new();
            literals.each(&text, |hit| found.push(hit));
            let mut expected: Vec<_> = automaton(MatchKind::Standard).find_overlapping_iter(&text).map(hit).collect();
            expected.sort_by_key(|hit| (hit.end, hit.start, hit.literal));
            expected.dedup();
            prop_assert_eq!(literals.first_given(&text), expected.iter().map(|hit| hit.literal).min());
            prop_assert_eq!(found, expected);
            let leftmost: Vec<_> = automaton(MatchKind::LeftmostLongest).find_iter(&text).map(hit).collect();
            prop_assert_eq!(literals.leftmost(&text), leftmost);
        }
    }
}
