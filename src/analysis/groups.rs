//! API groups that are not built in, and how each came to be there.
//!
//! The server logs a write to discovery for a group and version. That line names no CRD, and reads the same for an
//! installation, a change, a deletion and the replay at a start. Only a first sighting after start-up is an
//! installation.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    products,
    runs::{Boot, Run, Runs},
    traffic::changes::Edit,
};
use crate::{
    model::{Entries, EntryId, FactId, Field, Role},
    rules::Trait,
    time::{SECOND, Time},
};

/// A pause of this length ends a burst of installation.
pub(super) const BURST_PAUSE: Time = 10 * SECOND;

type ByName = IndexMap<String, EntryId, foldhash::fast::RandomState>;

pub(crate) struct Group {
    pub name: String,
    /// The group's own name, if the product is not known.
    pub product: String,
    pub origin: Origin,
    pub first: EntryId,
    /// The last line of the burst that `first` began.
    pub burst_end: EntryId,
    /// Its first line in each later first boot, which is another cluster's installation.
    pub again: Vec<EntryId>,
    /// Lines about its discovery, in all.
    pub updates: usize,
    /// Each with its first line.
    pub versions: ByName,
    pub crds: ByName,
    /// The first write to each of its resources.
    pub uses: ByName,
    /// The writes to its CRDs that an audit log shows.
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Origin {
    Installed,
    Preexisting,
    Aggregated,
    Changed,
    Used,
}

#[inline(never)]
pub(super) fn of(entries: &Entries, runs: &Runs) -> Vec<Group> {
    let mut groups = IndexMap::<&str, Group, foldhash::fast::RandomState>::default();
    let mut built_in = HashSet::new();
    let (mut aggregated, mut seen) = (Vec::new(), vec![false; entries.facts.len()]);

    for (id, entry) in entries.apiservers() {
        let role = entries.role(entry);
        let shown = if role == Role::Trace {
            entries.operation(entry).map_or(FactId::NOTHING, |it| it.crd)
        } else {
            entry.fact
        };
        if role != Role::Group && std::mem::replace(&mut seen[shown.index()], true) {
            continue;
        }
        let fact = entries.facts.get(shown);
        let is_aggregated = fact.has(Trait::AggregatedApiDown);
        let full_name = match role {
            Role::Group => "",
            Role::FirstWrite => fact.get(Field::Resource),
            Role::Trace | Role::CrdName => fact.get(Field::Crd),
            _ if is_aggregated => fact.get(Field::ApiService),
            _ => continue,
        };
        let (item, name) = match role {
            Role::Group => (fact.get(Field::Version), fact.get(Field::Group)),
            _ => full_name.split_once('.').unwrap_or_default(),
        };
        let run = runs.containing(entries, id);
        // Whatever is added before the server listens is built in, in releases to come too.
        if role == Role::Group && run.serving.map_or(run.start.is_some() && !run.has_gap, |serving| id < serving) {
            built_in.insert(name);
        }
        if products::is_built_in(name) || built_in.contains(name) {
            continue;
        }

        let group = groups.entry(name).or_insert_with(|| Group::new(name, id));
        let keep = |names: &mut ByName, name: &str| {
            if !names.contains_key(name) {
                names.insert(name.into(), id);
            }
        };
        match role {
            Role::Group => {
                if group.updates == 0 {
                    // A write that came first shows that the group was there already.
                    let origin = origin(entries, run, id);
                    group.origin =
                        if origin == Origin::Installed && !group.uses.is_empty() { Origin::Changed } else { origin };
                    (group.first, group.burst_end) = (id, id);
                } else if entry.time - entries.get(group.burst_end).time < BURST_PAUSE
                    && runs.containing(entries, group.first).first == run.first
                {
                    group.burst_end = id;
                } else if run.boot == Boot::First && *group.again.last().unwrap_or(&group.first) < run.first {
                    group.again.push(id);
                }
                group.updates += 1;
                keep(&mut group.versions, item);
            }
            Role::FirstWrite => {
                keep(&mut group.uses, full_name);
                if group.updates == 0 {
                    group.origin = Origin::Used;
                }
            }
            _ if is_aggregated => {
                keep(&mut group.versions, item);
                aggregated.push(name);
            }
            _ => keep(&mut group.crds, full_name),
        }
    }
    aggregated.extend(groups.keys().filter(|name| products::is_aggregated(name)));
    aggregated.into_iter().for_each(|name| groups[name].origin = Origin::Aggregated);
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| group.first);
    groups
}

impl Group {
    /// The domain above it, if that is a known product's own.
    pub(super) fn domain_of_product(&self) -> Option<&str> {
        let (_, parent) = self.name.split_once('.')?;
        (self.product != self.name && parent.contains('.') && !parent.ends_with("k8s.io")).then_some(parent)
    }

    pub(super) fn new(name: &str, first: EntryId) -> Self {
        let (versions, crds, uses) = Default::default();
        let product = products::of(name).unwrap_or(name).into();
        Self {
            name: name.into(),
            product,
            origin: Origin::Changed,
            first,
            burst_end: first,
            again: Vec::new(),
            updates: 0,
            versions,
            crds,
            uses,
            edits: Vec::new(),
        }
    }
}

fn origin(entries: &Entries, run: &Run, id: EntryId) -> Origin {
    // The replay is over before the server is ready. Evidence of that which comes late proves nothing about it.
    let is_prompt = |&ready: &EntryId| {
        run.priority_classes.is_some_and(|line| entries.get(ready).time - entries.get(line).time < 5 * SECOND)
    };
    let replay_end = run.ready.filter(is_prompt).or(run.priority_classes);
    match run.boot {
        Boot::First => Origin::Installed,
        _ if run.serving.is_none() => Origin::Changed,
        _ if run.has_gap_in_bootstrap => Origin::Changed,
        _ if replay_end.is_none_or(|end| id < end) => Origin::Preexisting,
        _ => Origin::Installed,
    }
}
