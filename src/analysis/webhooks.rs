//! Admission webhooks, by calls rather than lines.
//!
//! A call that fails open logs a warning and then an error. Either may be missing from an excerpt, and a cloud
//! console shows each twice.

use indexmap::IndexMap;

use super::traffic::changes::Audited;
use crate::{
    model::{Cause, Component, Entries, EntryId, Field, Role, StreamId},
    rules,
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
    pub causes: IndexMap<Cause, usize>,
    pub audited: Audited,
    /// Warnings whose error line has not come yet.
    unpaired: usize,
    last_warning: Time,
    /// The header of the last line of each kind.
    recent: [Option<(Time, StreamId)>; 4],
}

impl Webhook {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn failures(&self) -> impl Iterator<Item = EntryId> + Clone {
        self.failed_open.iter().chain(&self.failed_closed).copied()
    }
}

#[inline(never)]
pub(super) fn of(entries: &Entries) -> Vec<Webhook> {
    let mut webhooks = IndexMap::<&str, Webhook, foldhash::fast::RandomState>::default();
    // A storm repeats a few facts, so each is looked up once.
    let mut by_fact: Vec<Option<usize>> = vec![None; entries.facts.len()];

    let can_tell = |entry| {
        matches!(entries.component(entry), Component::Apiserver | Component::Console) || entries.fact(entry).is_error()
    };
    for (id, entry) in entries.iter().filter(|(_, entry)| can_tell(entry)) {
        let fact = entries.fact(entry);
        let (role, cause) = (fact.role, fact.cause.unwrap_or(Cause::Other));
        let Some(kind) = [Role::FailedOpen, Role::FailedOpenAgain, Role::FailedClosed, Role::Denied]
            .iter()
            .position(|&it| it == role)
        else {
            continue;
        };
        let index = *by_fact[entry.fact.index()].get_or_insert_with(|| {
            let name = fact.get(Field::Webhook);
            let slot = webhooks.entry(name);
            let index = slot.index();
            let hook = slot.or_insert_with(|| Webhook::named(name));
            if hook.service.is_none() {
                hook.service =
                    rules::service_of(fact.get(Field::Address)).map(|(namespace, name)| format!("{namespace}/{name}"));
            }
            index
        });
        let hook = &mut webhooks[index];
        let header = entry.own_time().map(|time| (time, entry.stream));
        if header.is_some() && std::mem::replace(&mut hook.recent[kind], header) == header {
            continue;
        }
        if entry.time - hook.last_warning > 5 * SECOND {
            hook.unpaired = 0;
        }
        match role {
            Role::Denied => hook.denied.push(id),
            Role::FailedOpenAgain if hook.unpaired > 0 => hook.unpaired -= 1,
            _ => {
                if role == Role::FailedOpen {
                    (hook.unpaired, hook.last_warning) = (hook.unpaired + 1, entry.time);
                }
                (if role == Role::FailedClosed { &mut hook.failed_closed } else { &mut hook.failed_open }).push(id);
                match hook.causes.last_mut() {
                    Some((last, count)) if *last == cause => *count += 1,
                    _ => *hook.causes.entry(cause).or_default() += 1,
                }
            }
        }
    }
    webhooks.into_values().collect()
}
