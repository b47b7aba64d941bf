//! What rules capture, stored once however often it recurs.

use indexmap::IndexMap;

use crate::{rules::RuleId, words};

/// A position in [`Values`]. Zero stands for nothing captured.
pub(crate) type ValueId = u32;

const SEPARATOR: char = '\0';
const LONGEST_VALUE: usize = 1_000;
const LONGEST_EXAMPLE: usize = 500;

/// A rule says what each part means for it. None should hold what differs on every line, such as a port.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Captured<'a> {
    /// Who or what the message is about.
    pub subject: &'a str,
    pub detail: &'a str,
    /// The name of a cause in the rule's table.
    pub cause: &'a str,
    pub note: &'a str,
}

impl Captured<'_> {
    pub fn is_empty(&self) -> bool {
        self.subject.is_empty() && self.detail.is_empty() && self.cause.is_empty() && self.note.is_empty()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Values {
    /// The rule and the parts, joined, to the first message that gave them.
    examples: IndexMap<Box<str>, Box<str>, foldhash::fast::RandomState>,
    key: String,
}

impl Values {
    pub fn intern(&mut self, rule: RuleId, captured: Captured, example: &str) -> ValueId {
        self.key.clear();
        for part in [captured.subject, captured.detail, captured.cause, captured.note] {
            self.key.push_str(words::head(part, LONGEST_VALUE));
            self.key.push(SEPARATOR);
        }
        self.key.push(char::from(rule));
        let index = self.examples.get_index_of(self.key.as_str()).unwrap_or_else(|| {
            let example = words::shorten(example, LONGEST_EXAMPLE);
            self.examples.insert_full(self.key.as_str().into(), example.into()).0
        });
        index as ValueId + 1
    }

    pub fn get(&self, id: ValueId) -> Captured<'_> {
        let mut parts = self.find(id).0.split(SEPARATOR);
        let mut next = || parts.next().unwrap_or_default();
        Captured { subject: next(), detail: next(), cause: next(), note: next() }
    }

    pub fn example(&self, id: ValueId) -> &str {
        self.find(id).1
    }

    pub fn len(&self) -> usize {
        self.examples.len() + 1
    }

    fn find(&self, id: ValueId) -> (&str, &str) {
        self.examples.get_index((id as usize).wrapping_sub(1)).map_or(("", ""), |(key, example)| (key, example))
    }
}
