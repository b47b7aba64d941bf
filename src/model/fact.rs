//! What a record means, stored once however often it recurs.

use std::{
    borrow::Cow,
    hash::{Hash, Hasher},
};

use indexmap::{Equivalent, IndexSet};

use super::{Cause, FactId, Field, Role, RuleId};
use crate::{limits, text};

const LONGEST_VALUE: usize = 1_000;
const LONGEST_EXAMPLE: usize = 500;
const MOST_FIELDS: usize = 6;
/// A word with so many digits is a port, an address, an id or a time, and no status or count.
const DIGITS_OF_AN_ID: usize = 5;

/// What a rule took from one message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Captured<'a> {
    pub rule: Option<RuleId>,
    pub role: Role,
    pub cause: Option<Cause>,
    values: [Option<(Field, &'a str)>; MOST_FIELDS],
}

impl<'a> Captured<'a> {
    pub fn by(rule: RuleId, role: Role) -> Self {
        Self { rule: Some(rule), role, ..Self::default() }
    }

    /// Empty if the message does not name it.
    pub fn get(&self, field: Field) -> &'a str {
        self.values().find(|(known, _)| *known == field).map_or("", |(_, value)| value)
    }

    pub fn set(&mut self, field: Field, value: &'a str) {
        let slot = self.values.iter_mut().find(|slot| slot.is_none_or(|(known, _)| known == field));
        *slot.expect("a rule captures only a few fields") = Some((field, value));
    }

    /// Sets a field that has no value yet, if there is one to give it. A detail that finds no room is left out.
    pub fn add(&mut self, field: Field, value: &'a str) {
        let has_room = self.values.iter().any(|slot| slot.is_none_or(|(known, _)| known == field));
        if has_room && !value.is_empty() && self.get(field).is_empty() {
            self.set(field, value);
        }
    }

    /// Replaces a field's value with a part of it.
    pub fn narrow(&mut self, field: Field, part: impl FnOnce(&'a str) -> &'a str) {
        self.set(field, part(self.get(field)));
    }

    pub fn is_empty(&self) -> bool {
        self.cause.is_none() && self.values[0].is_none()
    }

    pub fn values(&self) -> impl Iterator<Item = (Field, &'a str)> {
        self.values.iter().flatten().copied().filter(|(_, value)| !value.is_empty())
    }
}

/// What all records with the same captures have in common.
#[derive(Clone, Default)]
pub(crate) struct Fact {
    /// `None` if no rule knows the message.
    pub rule: Option<RuleId>,
    pub role: Role,
    pub cause: Option<Cause>,
    values: Box<[(Field, Box<str>)]>,
    /// The first message that gave it.
    pub example: Box<str>,
}

impl Fact {
    /// Empty if the message does not name it.
    pub fn get(&self, field: Field) -> &str {
        self.values().find(|(known, _)| *known == field).map_or("", |(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = (Field, &str)> {
        self.values.iter().map(|(field, value)| (*field, &**value))
    }

    /// Sets a field that has no value yet, in a fact that no record has.
    pub fn add(&mut self, field: Field, value: &str) {
        if self.get(field).is_empty() && !value.is_empty() {
            self.values = self.values.iter().cloned().chain([(field, value.into())]).collect();
        }
    }
}

#[derive(Clone)]
pub(crate) struct Facts {
    all: IndexSet<Fact, foldhash::fast::RandomState>,
    /// How many of the file's facts quote a port, an id or the like. In a storm, each record has another.
    pub with_numbers: usize,
}

impl Default for Facts {
    /// The first is [`FactId::NOTHING`].
    fn default() -> Self {
        Self { all: [Fact::default()].into_iter().collect(), with_numbers: 0 }
    }
}

impl Facts {
    /// For the records that come next in the same file.
    pub fn blank(&self) -> Self {
        Self { with_numbers: self.with_numbers, ..Self::default() }
    }

    /// Past [`limits::FACTS_WITH_NUMBERS`], a fact holds only what decides, and the record keeps the numbers.
    pub fn intern(&mut self, captured: &Captured, example: &str) -> FactId {
        if self.with_numbers < limits::FACTS_WITH_NUMBERS {
            return self.intern_as_it_is(captured, example);
        }
        let quotations = Field::QUOTATIONS.map(|field| (field, without_numbers(captured.get(field))));
        let mut general = *captured;
        for (field, quotation) in quotations.iter().filter(|(_, quotation)| !quotation.is_empty()) {
            general.set(*field, quotation);
        }
        self.intern_as_it_is(&general, example)
    }

    fn intern_as_it_is(&mut self, captured: &Captured, example: &str) -> FactId {
        let key = Key(captured);
        if let Some(index) = self.all.get_index_of(&key) {
            return FactId::at(index);
        }
        self.add(Fact {
            rule: captured.rule,
            role: captured.role,
            cause: captured.cause,
            values: key.values().map(|(field, value)| (field, value.into())).collect(),
            example: text::shorten(example, LONGEST_EXAMPLE).into(),
        })
    }

    /// Takes in another table, and returns the id here of each of its facts.
    pub fn absorb(&mut self, other: Self) -> Vec<FactId> {
        other.all.into_iter().map(|fact| self.add(fact)).collect()
    }

    #[inline]
    pub fn get(&self, id: FactId) -> &Fact {
        &self.all[id.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Fact> {
        self.all.iter()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    fn add(&mut self, fact: Fact) -> FactId {
        let (index, is_new) = self.all.insert_full(fact);
        let has_numbers = |&field: &Field| matches!(without_numbers(self.all[index].get(field)), Cow::Owned(_));
        self.with_numbers += usize::from(is_new && Field::QUOTATIONS.iter().any(has_numbers));
        FactId::at(index)
    }
}

/// With an ellipsis in place of each word that has many digits.
fn without_numbers(quotation: &str) -> Cow<'_, str> {
    let bytes = quotation.as_bytes();
    let mut general = String::new();
    let mut done = 0;
    let mut start = 0;
    while start < bytes.len() {
        let end = text::end_of_run(bytes, start, |byte| byte.is_ascii_alphanumeric() || b".:-".contains(&byte));
        if bytes[start..end].iter().filter(|byte| byte.is_ascii_digit()).count() >= DIGITS_OF_AN_ID {
            general.extend([&quotation[done..start], "…"]);
            done = quotation[..end].trim_end_matches(['.', ':', '-']).len();
        }
        start = end + 1;
    }
    if done == 0 { quotation.into() } else { (general + &quotation[done..]).into() }
}

/// Finds a fact by its captures, with nothing copied.
struct Key<'a>(&'a Captured<'a>);

impl Key<'_> {
    fn values(&self) -> impl Iterator<Item = (Field, &str)> {
        self.0.values().map(|(field, value)| (field, text::head(value, LONGEST_VALUE)))
    }
}

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.rule, self.0.cause).hash(state);
        self.values().for_each(|value| value.hash(state));
    }
}

impl Hash for Fact {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.rule, self.cause).hash(state);
        self.values().for_each(|value| value.hash(state));
    }
}

impl Equivalent<Fact> for Key<'_> {
    fn equivalent(&self, fact: &Fact) -> bool {
        let mut known = fact.values();
        let is_next =
            |(field, value)| known.next().is_some_and(|known| known.0 == field && text::is_same(known.1, value));
        (self.0.rule, self.0.cause) == (fact.rule, fact.cause) && self.values().all(is_next) && known.next().is_none()
    }
}

impl PartialEq for Fact {
    fn eq(&self, other: &Self) -> bool {
        (self.rule, self.cause, &self.values) == (other.rule, other.cause, &other.values)
    }
}

impl Eq for Fact {}
