//! Stable sorting by a number.
//!
//! The standard library compiles its sort anew for each type and closure, at several kilobytes each. This is compiled
//! once, which keeps the worker's download within its budget.

pub(crate) trait SortByNumber<T> {
    /// The key is asked for once for each item, in order.
    fn sort_by_number<K: Into<i64>>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> SortByNumber<T> for [T] {
    fn sort_by_number<K: Into<i64>>(&mut self, mut key: impl FnMut(&T) -> K) {
        let mut order: Vec<_> = self.iter().map(|item| key(item).into()).zip(0..).collect();
        sort(&mut order);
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

#[inline(never)]
fn sort(keys: &mut [(i64, u32)]) {
    keys.sort();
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
