//! What only a few records have, such as an error or a statement about an object.

use super::{FactId, RecordId, objects::Statement};

/// The errors that records carry, each read apart from its line. Analysis decides, with everything in view, where one
/// takes the place of its record's own fact.
pub(crate) type Errors = ByRecord<FactId>;
pub(crate) type Statements = ByRecord<Statement>;

#[derive(Clone)]
pub(crate) struct ByRecord<T>(Vec<(RecordId, T)>);

impl<T> Default for ByRecord<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByRecord<T> {
    /// Records come in order.
    pub fn add(&mut self, record: RecordId, value: T) {
        self.0.push((record, value));
    }

    pub fn of(&self, record: RecordId) -> Option<&T> {
        self.0.binary_search_by_key(&record, |(known, _)| *known).ok().map(|at| &self.0[at].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (RecordId, &T)> + Clone {
        self.0.iter().map(|(record, value)| (*record, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes in those of a part that comes after so many `records`, each as `renew` gives it.
    pub fn absorb(&mut self, other: Self, records: u32, renew: impl Fn(T) -> T) {
        self.0.extend(other.0.into_iter().map(|(record, value)| (RecordId(record.0 + records), renew(value))));
    }
}
