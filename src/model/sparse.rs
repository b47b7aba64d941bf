//! A column in which few records have a value, with a look-up that takes constant time.

use super::{FactId, RecordId, objects::Statement};

/// The errors that records carry, each read apart from its line. Analysis decides, with everything in view, where one
/// takes the place of its record's own fact.
pub(crate) type Errors = Sparse<FactId>;
pub(crate) type Statements = Sparse<Statement>;

const BLOCK: usize = u64::BITS as usize;

#[derive(Clone)]
pub(crate) struct Sparse<T> {
    values: Vec<T>,
    blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Block {
    /// A bit for each of its records that has a value.
    present: u64,
    /// How many values the blocks before it have.
    before: u32,
}

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self { values: Vec::new(), blocks: Vec::new() }
    }
}

impl<T> Sparse<T> {
    /// Records must come in order.
    pub fn push(&mut self, record: RecordId, value: T) {
        let block = record.index() / BLOCK;
        if block >= self.blocks.len() {
            self.blocks.resize(block + 1, Block { present: 0, before: self.values.len() as u32 });
        }
        self.blocks[block].present |= 1 << (record.index() % BLOCK);
        self.values.push(value);
    }

    #[inline]
    pub fn get(&self, record: RecordId) -> Option<&T> {
        self.position(record).map(|position| &self.values[position])
    }

    /// How many values come before the record's, if it has one.
    #[inline]
    pub fn position(&self, record: RecordId) -> Option<usize> {
        let block = self.blocks.get(record.index() / BLOCK)?;
        let bit = 1 << (record.index() % BLOCK);
        let earlier = (block.present & (bit - 1)).count_ones();
        (block.present & bit != 0).then_some((block.before + earlier) as usize)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (RecordId, &T)> + Clone {
        records_in(&self.blocks).zip(&self.values)
    }

    /// Takes in those of a part that comes after so many `records`, each as `renew` gives it.
    pub fn absorb(&mut self, other: Self, records: u32, renew: impl Fn(T) -> T) {
        for (record, value) in records_in(&other.blocks).zip(other.values) {
            self.push(RecordId(records + record.0), renew(value));
        }
    }
}

fn records_in(blocks: &[Block]) -> impl Iterator<Item = RecordId> + Clone {
    blocks.iter().enumerate().flat_map(|(index, block)| {
        let without_lowest = |bits: &u64| Some(bits & bits.wrapping_sub(1));
        let left = std::iter::successors(Some(block.present), without_lowest).take_while(|&bits| bits != 0);
        left.map(move |bits| RecordId::at(index * BLOCK + bits.trailing_zeros() as usize))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_value_and_no_other() {
        let records = [0, 5, 63, 64, 1000, 1001];
        let mut column = Sparse::default();
        records.iter().for_each(|&record| column.push(RecordId(record), record * 2));
        for record in 0..1100 {
            assert_eq!(column.get(RecordId(record)).copied(), records.contains(&record).then_some(record * 2));
        }
        assert!(
            column
                .iter()
                .map(|(record, &value)| (record, value))
                .eq(records.map(|record| (RecordId(record), record * 2)))
        );
    }
}
