//! Where each row goes, from top to bottom. The page lays out the labels with this, and the worker the marks.
//!
//! Where the rows need more room than there is, quiet installations share lines, so that faults and long waits stay in
//! view. Neighbours go together first, and then whatever is still quiet joins one last line.

use super::lanes::{Label, Lane};

/// The style sheet has the same heights.
const ROW: u32 = 20;
const HEAD: u32 = 26;
const TALL: u32 = 44;

/// A line of the timeline.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Slot {
    /// Positions among the labels. Several only for quiet rows.
    pub rows: Vec<usize>,
    pub top: u32,
    pub height: u32,
}

impl Slot {
    pub fn is_tall(&self) -> bool {
        self.height == TALL
    }
}

/// `room` is in pixels. With none, each row has its own line.
pub(crate) fn slots(labels: &[&Label], folded: &[Lane], room: Option<u32>) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (row, label) in labels.iter().enumerate() {
        let height = match (label.is_head, folded.contains(&label.lane)) {
            (false, true) => continue,
            (_, false) if label.is_tall => TALL,
            (true, _) => HEAD,
            (false, _) => ROW,
        };
        slots.push(Slot { rows: vec![row], top: 0, height });
    }
    if let Some(room) = room {
        join_neighbours(&mut slots, labels, room);
        gather_the_rest(&mut slots, labels, room);
    }
    let mut top = 0;
    for slot in &mut slots {
        slot.top = top;
        top += slot.height;
    }
    slots
}

pub(crate) fn height(slots: &[Slot]) -> u32 {
    slots.iter().map(|slot| slot.height).sum()
}

fn lines_too_many(slots: &[Slot], room: u32) -> usize {
    height(slots).saturating_sub(room).div_ceil(ROW) as usize
}

/// Those without CRDs go first, and of those the nearest in time.
fn join_neighbours(slots: &mut Vec<Slot>, labels: &[&Label], room: u32) {
    let quiet = |at: usize| labels[slots[at].rows[0]].quiet;
    let mut joints = Vec::new();
    for at in 1..slots.len() {
        if let Some((upper, lower)) = quiet(at - 1).zip(quiet(at)) {
            joints.push((upper.has_crds || lower.has_crds, lower.start - upper.start, at));
        }
    }
    joints.sort_unstable();
    let mut joined: Vec<_> = joints.into_iter().take(lines_too_many(slots, room)).map(|(_, _, at)| at).collect();
    joined.sort_unstable();
    for at in joined.into_iter().rev() {
        let lower = slots.remove(at);
        slots[at - 1].rows.extend(lower.rows);
    }
}

/// Only as many as it takes to show the last installation. The lanes below it can be scrolled to.
fn gather_the_rest(slots: &mut Vec<Slot>, labels: &[&Label], room: u32) {
    let Some(last) = slots.iter().rposition(|slot| labels[slot.rows[0]].lane == Lane::Installations) else { return };
    let excess = lines_too_many(&slots[..=last], room);
    let mut quiet: Vec<_> = (0..=last).filter(|&at| labels[slots[at].rows[0]].quiet.is_some()).collect();
    if excess == 0 || quiet.len() < 2 {
        return;
    }
    let with_crds =
        |slot: &Slot| slot.rows.iter().filter(|&&row| labels[row].quiet.is_some_and(|it| it.has_crds)).count();
    quiet.sort_by_key(|&at| with_crds(&slots[at]));
    quiet.truncate(excess + 1);
    quiet.sort_unstable();
    let rows = quiet.iter().flat_map(|&at| slots[at].rows.clone()).collect();
    slots.insert(last + 1, Slot { rows, top: 0, height: ROW });
    for at in quiet.into_iter().rev() {
        slots.remove(at);
    }
}
