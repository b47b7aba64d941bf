//! Applies the rules. It holds none.
//!
//! [`collect`] keeps an entry for each record, with its [`meaning`]: the rule that the [`matcher`] found, what that
//! captured, and the [`clues`] to its writer.

pub(super) mod causes;
pub(super) mod chain;
mod clues;
pub(super) mod collect;
pub(crate) mod matcher;
mod meaning;
pub(super) mod pattern;
mod recent;
pub(super) mod unknown;
