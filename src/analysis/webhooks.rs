//! Admission webhooks, by calls rather than lines.
//!
//! A call that fails open logs a warning and then an error. Either may be missing from an excerpt, and a cloud
//! console shows each twice.

use indexmap::IndexMap;

use crate::{
    pass,
    record::{Entries, EntryId},
    rules::{Mark, webhook},
    time::{SECOND, Time},
};

#[derive(Default)]
pub(crate) struct Webhook {
    pub name: String,
    /// `namespace/name`
    pub service: Option<String>,
    /// One entry for each call.
    pub failed_open: Vec<EntryId>,
    pub failed_closed: Vec<EntryId>,
    pub denied: Vec<EntryId>,
    /// Failed calls by cause, in the order of their first appearance.
    pub causes: IndexMap<&'static str, usize>,
    /// Warnings whose error line has not come yet, and the time of the last.
    unpaired: (usize, Time),
    /// The header of the last line of each kind.
    recent: [Option<(Time, u16)>; 4],
}

impl Webhook {
    pub fn failures(&self) -> impl Iterator<Item = EntryId> + Clone {
        self.failed_open.iter().chain(&self.failed_closed).copied()
    }
}

pub(super) fn of(entries: &Entries) -> Vec<Webhook> {
    let mut webhooks = IndexMap::<&str, Webhook, foldhash::fast::RandomState>::default();
    // A storm repeats a few values, so each is looked up once.
    let mut by_value: Vec<Option<(usize, &'static str)>> = vec![None; entries.values.len()];

    pass::each((0..).zip(&entries.all), |(id, entry)| {
        let mark = entry.mark();
        let Some(kind) = [Mark::FailedOpen, Mark::FailedOpenAgain, Mark::FailedClosed, Mark::Denied]
            .iter()
            .position(|&it| it == mark)
        else {
            return;
        };
        let (index, cause) = *by_value[entry.value as usize].get_or_insert_with(|| {
            let captured = entries.captured(entry);
            let slot = webhooks.entry(captured.subject);
            let index = slot.index();
            let hook = slot.or_insert_with(|| Webhook { name: captured.subject.into(), ..Webhook::default() });
            if hook.service.is_none() {
                hook.service =
                    webhook::service_of(captured.detail).map(|(namespace, name)| format!("{namespace}/{name}"));
            }
            (index, webhook::CALL.named(captured.cause).name)
        });
        let hook = &mut webhooks[index];
        let header = entry.own_time().map(|time| (time, entry.source));
        if header.is_some() && std::mem::replace(&mut hook.recent[kind], header) == header {
            return;
        }
        let (unpaired, since) = &mut hook.unpaired;
        if entry.time - *since > 5 * SECOND {
            *unpaired = 0;
        }
        match mark {
            Mark::Denied => hook.denied.push(id),
            Mark::FailedOpenAgain if *unpaired > 0 => *unpaired -= 1,
            _ => {
                if mark == Mark::FailedOpen {
                    (*unpaired, *since) = (*unpaired + 1, entry.time);
                }
                (if mark == Mark::FailedClosed { &mut hook.failed_closed } else { &mut hook.failed_open }).push(id);
                match hook.causes.last_mut() {
                    Some((last, count)) if *last == cause => *count += 1,
                    _ => *hook.causes.entry(cause).or_default() += 1,
                }
            }
        }
    });
    webhooks.into_values().collect()
}
