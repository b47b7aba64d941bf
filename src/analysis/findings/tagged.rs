//! The entries whose rules name a kind of finding, by that kind, their writer and their subject.

use indexmap::IndexMap;

use super::{
    lifecycle,
    stops::{self, Stops},
    waiting::{is_starting_or_stopping, is_waiting},
};
use crate::{
    analysis::Log,
    model::{Component, EntryId, Field, Role},
    rules::{self, Kind, kinds},
    time::SECOND,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    kind: &'static Kind,
    writer: Component,
    subject: &'a str,
}

impl Key<'_> {
    fn of_apiserver(kind: &'static Kind) -> Self {
        Self { kind, writer: Component::Apiserver, subject: "" }
    }
}

pub(super) struct Tagged<'a>(IndexMap<Key<'a>, Vec<EntryId>, foldhash::fast::RandomState>);

impl<'a> Tagged<'a> {
    #[inline(never)]
    pub fn of(log: &'a Log, stops: &mut Stops) -> Self {
        let mut groups = Self(IndexMap::default());
        // A webhook's calls are counted, and not its lines.
        let kinds: Vec<_> = log
            .entries
            .facts
            .iter()
            .map(|fact| {
                rules::kind_in(Component::Apiserver, fact).filter(|_| fact.is_error() || !fact.role.is_webhook_call())
            })
            .collect();
        // For each fact, its group as a fault and its group while harmless.
        let mut by_fact = vec![[None; 2]; kinds.len()];
        for (id, entry) in log.entries.iter() {
            if log.entries.component(entry) != Component::Apiserver {
                groups.add_others(log, id, stops);
                continue;
            }
            let Some(kind) = kinds[entry.fact.index()] else { continue };
            if !stops.is_empty() && stops::can_explain(kind) && stops.absorb(log, id) {
                continue;
            }
            if kind == &kinds::UNCLEAN_STOP_STALE_LEASE
                && (lifecycle::follows_unclean_stop(log, id) || !keeps_leases(log, id))
            {
                continue;
            }
            let harmless =
                kind.harmless.filter(|harmless| is_starting_or_stopping(log, log.run_at(id), id, harmless.until));
            let index = *by_fact[entry.fact.index()][usize::from(harmless.is_some())].get_or_insert_with(|| {
                let kind = harmless.map_or(kind, |harmless| harmless.kind);
                let slot = groups
                    .0
                    .entry(Key { subject: kind.subject.name_in(log.entries.fact(entry)), ..Key::of_apiserver(kind) });
                let index = slot.index();
                slot.or_default();
                index
            });
            groups.0[index].push(id);
        }
        groups.adopt_unnamed_api_services(log);
        groups
    }

    fn add_others(&mut self, log: &'a Log, id: EntryId, stops: &mut Stops) {
        let writer = log.component(id);
        let fact = log.fact(id);
        let Some(kind) = rules::kind_in(writer, fact) else { return };
        // What a process prints as it goes is no fault, once it has been told to stop.
        let was_told = fact.role == Role::Exit && log.run_at(id).shutdown.is_some_and(|shutdown| shutdown < id);
        if (fact.role == Role::Exit || stops::can_explain(kind)) && stops.absorb(log, id) || was_told {
            return;
        }
        let kind =
            kind.harmless.filter(|harmless| is_waiting(log, id, harmless.until)).map_or(kind, |harmless| harmless.kind);
        self.0.entry(Key { kind, writer, subject: kind.subject.name_in(fact) }).or_default().push(id);
    }

    /// Takes out those of a kind that has no subject, for a detector of its own.
    pub fn take(&mut self, kind: &'static Kind) -> Vec<EntryId> {
        self.0.shift_remove(&Key::of_apiserver(kind)).unwrap_or_default()
    }

    pub fn into_groups(self) -> impl Iterator<Item = (&'static Kind, Vec<EntryId>)> {
        self.0.into_iter().map(|(key, entries)| (key.kind, entries))
    }

    /// `error resolving` names only the Service. It joins the APIService whose next error comes right after it.
    fn adopt_unnamed_api_services(&mut self, log: &Log) {
        let kind = &kinds::API_SERVICE_UNAVAILABLE;
        let unnamed = self.take(kind);
        if unnamed.is_empty() {
            return;
        }
        let groups = self.0.iter().enumerate().filter(|(_, (key, _))| key.kind == kind);
        let mut named: Vec<_> =
            groups.flat_map(|(group, (_, entries))| entries.iter().map(move |&id| (id, group))).collect();
        named.sort_unstable();

        let mut owners = foldhash::HashMap::default();
        let service = |id| log.fact(id).get(Field::Service);
        for &id in &unnamed {
            let next = named.get(named.partition_point(|&(other, _)| other < id));
            if let Some(&(_, group)) = next.filter(|&&(next, _)| log.time(next) - log.time(id) < SECOND) {
                owners.entry(service(id)).or_insert(group);
            }
        }
        for id in unnamed {
            match owners.get(service(id)) {
                Some(&group) => self.0[group].push(id),
                None => self.0.entry(Key::of_apiserver(kind)).or_default().push(id),
            }
        }
        owners.values().for_each(|&group| self.0[group].sort_unstable());
    }
}

/// With another reconciler, every start finds "stale data".
fn keeps_leases(log: &Log, id: EntryId) -> bool {
    log.run_at(id).reconciler.is_none_or(|line| log.fact(line).get(Field::Value) == "lease")
}
