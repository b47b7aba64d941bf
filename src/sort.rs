//! Stable sorting by a number.
//!
//! The standard library compiles its sort anew for each type and closure, at several kilobytes each. This is compiled
//! once, which keeps the worker's download within its budget.

use crate::pass;

pub(crate) trait SortByNumber<T> {
    /// The key is asked for once for each item, in order.
    fn sort_by_number<K: Into<i64>>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> SortByNumber<T> for [T] {
    fn sort_by_number<K: Into<i64>>(&mut self, mut key: impl FnMut(&T) -> K) {
        let mut order = Vec::with_capacity(self.len());
        pass::each(self.iter(), |item| order.push((key(item).into(), order.len() as u32)));
        if !sort(&mut order) {
            return;
        }
        // Each cycle of the permutation is walked once.
        for start in 0..order.len() {
            let mut at = start;
            loop {
                let from = std::mem::replace(&mut order[at].1, at as u32) as usize;
                if from == start || from == at {
                    break;
                }
                self.swap(at, from);
                at = from;
            }
        }
    }
}

/// Returns whether anything moved.
#[inline(never)]
fn sort(keys: &mut [(i64, u32)]) -> bool {
    let mut is_sorted = true;
    pass::each(keys.windows(2), |pair| is_sorted &= pair[0].0 <= pair[1].0);
    if !is_sorted {
        keys.sort();
    }
    !is_sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library() {
        let mut ours: Vec<_> = (0..500u32).map(|index| (index * 7919 % 31, index)).collect();
        let mut theirs = ours.clone();
        ours.sort_by_number(|item| item.0);
        theirs.sort_by_key(|item| item.0);
        assert_eq!(ours, theirs);
    }
}
