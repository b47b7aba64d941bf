//! The timeline of a large log's beginning, which stands in for it while the rest is read. It has no verdict.

use serde::{Deserialize, Serialize};

use super::{
    overview,
    state::State,
    timeline::{
        lanes::{Label, Lanes},
        layout::{self, Slot},
        scene::{self, Scene, SceneQuery},
    },
    viewpoint::View,
};
use crate::{Log, phrase, text};

/// No screen shows more, and nobody scrolls in the moment that it is there.
const TALLEST: u32 = 2_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Partial {
    /// What it shows.
    pub title: String,
    pub labels: Vec<Label>,
    pub slots: Vec<Slot>,
    pub scene: Scene,
}

/// `None` if there is no timeline yet. The plot is so many pixels wide.
pub(crate) fn of(so_far: &Log, width: u32) -> Option<Partial> {
    if overview::is_brief(so_far) {
        return None;
    }
    let lanes = Lanes::of(so_far);
    let labels: Vec<_> = lanes.labels().into_iter().cloned().collect();
    let query = SceneQuery { width, ..State::new(&lanes.scale, &labels, View::default()).scene((0, TALLEST)) };
    let mut slots = layout::slots(&lanes.labels(), &query.folded, None);
    slots.retain(|slot| slot.top < TALLEST);
    let records = phrase::count(so_far.entries.all.len(), "record");
    let name = text::printable(&phrase::list(&so_far.notes.files, 2));
    Some(Partial {
        title: format!("The first {records} of {name}"),
        labels,
        slots,
        scene: scene::of(so_far, &lanes, &[], query),
    })
}
