//! What the stages hand on. It knows no form of a log, and no message.
//!
//! Reading a file gives a [`part::Part`]: who said what, and when, with no judgement of whose a line is. Parts are
//! merged, and analysis turns them into [`Entries`], in which each [`Entry`] has its component's [`Stream`], its
//! full time and its [`Fact`].

mod cause;
pub(crate) mod clock;
mod component;
mod depth;
mod dialect;
mod entry;
mod fact;
mod field;
mod ids;
mod level;
pub(crate) mod node;
pub(crate) mod notes;
pub(crate) mod objects;
pub(crate) mod operation;
pub(crate) mod original;
pub(crate) mod part;
mod pin;
mod placeholder;
mod platform;
mod role;
pub(crate) mod sparse;
pub(crate) mod store;
mod stream;
pub(crate) mod traffic;

pub(crate) use self::{
    cause::Cause,
    component::{Component, Tag},
    depth::Depth,
    dialect::Dialect,
    entry::{Entries, Entry, Form, Severity},
    fact::{Captured, Fact, Facts},
    field::Field,
    ids::{
        ClockId, ClusterId, EntryId, FactId, FindingId, NodeId, RecordId, RowId, RuleId, RunId, ServerId, SourceId,
        StreamId, WordId, WordingId,
    },
    level::Level,
    pin::{Pin, Spot},
    placeholder::Placeholder,
    platform::Platform,
    role::Role,
    stream::{Source, Stream, YearHint},
};

/// Gives a column room for so many times what it has.
fn grow<T>(column: &mut Vec<T>, times: f64) {
    column.reserve_exact((column.len() as f64 * (times - 1.0)) as usize);
}
