//! Pinned lines that are no record. They stay out of a link's text, where they could be taken for evidence or for the
//! rest of a record, and travel with their pins.

use std::rc::Rc;

use super::{
    Part, Records,
    origins::Placed,
    stored::{LooseLine, View},
};
use crate::{
    analysis::Prepared,
    model::{Entry, EntryId, FactId, Form, Severity},
    text,
};

/// Gives each pin on such a line the line itself, and moves it to a record nearby. `placed` is in the order of ids.
pub(super) fn pack(view: &mut View, records: Records, part: &Part, placed: &[Placed]) {
    for pin in &mut view.pins {
        let Some(id) = pin.entry.map(EntryId) else { continue };
        let entry = records.entry(id);
        if entry.form == Form::Loose && part.includes(entry.time) {
            let (before, after) = placed.split_at(placed.partition_point(|it| it.entry < id));
            let nearest_first = || before.iter().rev().chain(after).map(|it| it.entry);
            let in_same_file = nearest_first().find(|&other| records.entry(other).stream == entry.stream);
            pin.entry = in_same_file.or(nearest_first().next()).map(|record| record.0);
            pin.loose = Some(LooseLine { line: entry.line, text: records.text(id) });
        }
    }
}

/// Puts each line back after its pin's record, and the pin on it. The view names entries by their ids.
pub(super) fn restore(view: &mut View, prepared: &mut Prepared) {
    let Some(store) = prepared.store.as_mut().and_then(Rc::get_mut) else { return };
    let mut order: Vec<_> = (0..view.pins.len()).collect();
    // Each goes in ahead of those that came before it, so the last line is first.
    order.sort_by_key(|&pin| std::cmp::Reverse(view.pins[pin].loose.as_ref().map(|loose| loose.line)));
    for pin in order {
        let Some((after, loose)) = view.pins[pin].entry.zip(view.pins[pin].loose.take()) else { continue };
        let entry = Entry {
            line: loose.line,
            fact: FactId::NOTHING,
            record: store.next_record(),
            severity: Severity::Info,
            form: Form::Loose,
            ..*prepared.entries.get(EntryId(after))
        };
        store.push(text::first_line(&loose.text), None, u64::MAX);
        prepared.entries.all.insert(after as usize + 1, entry);
        view.rename_entries(|id| Some(if id > after { id + 1 } else { id }));
        view.pins[pin].entry = Some(after + 1);
    }
}
