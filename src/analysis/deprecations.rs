//! What is in use and due for removal.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{
    Log,
    model::{Component, EntryId, Fact, Field, traffic::Column},
};

#[derive(Deserialize)]
pub(crate) struct Deprecation {
    pub kind: Deprecated,
    /// `--insecure-port`, `CSIMigration` or `batch/v1beta1 CronJob`. An audit event has the resource, as `cronjobs`.
    pub name: String,
    /// `1.25`, where the log names the release.
    pub removed_in: Option<String>,
    /// Who called the API. No line of the server's own log names a caller.
    pub users: Vec<String>,
    /// The first that tells of it.
    #[serde(skip)]
    pub entry: EntryId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Deprecated {
    Flag,
    FeatureGate,
    Api,
}

impl Log {
    /// Each once, by kind and name.
    #[inline(never)]
    pub(crate) fn deprecations(&self) -> Vec<Deprecation> {
        let mut is_wanted: Vec<_> = self.entries.facts.iter().map(|fact| named_by(fact).is_some()).collect();
        if !is_wanted.contains(&true) {
            return Vec::new();
        }
        let mut found = BTreeMap::new();
        for (id, entry) in self.entries.iter() {
            let fact = self.entries.fact(entry);
            if self.entries.component(entry) != Component::Audit
                && std::mem::take(&mut is_wanted[entry.fact.index()])
                && let Some((kind, name)) = named_by(fact)
            {
                let removed_in = Some(fact.get(Field::RemovedIn)).filter(|it| !it.is_empty()).map(str::to_owned);
                let name = if kind == Deprecated::Flag { format!("--{name}") } else { name.to_owned() };
                let new = Deprecation { kind, name: name.clone(), removed_in: None, users: Vec::new(), entry: id };
                let known = found.entry((kind, name)).or_insert(new);
                known.removed_in = known.removed_in.take().or(removed_in);
            }
        }
        let mut all: Vec<_> = found.into_values().collect();
        self.add_callers(&mut all, &is_wanted);
        all
    }

    /// `is_called` says for each fact whether it names an API.
    fn add_callers(&self, all: &mut Vec<Deprecation>, is_called: &[bool]) {
        if !self.traffic.has_events() {
            return;
        }
        let apis = all.iter().enumerate().filter(|(_, known)| known.kind == Deprecated::Api);
        let mut by_resource: HashMap<_, _> = apis.map(|(at, known)| (resource_of(&known.name), at)).collect();
        let mut seen = HashSet::default();
        for call in self.traffic.all.iter().filter(|call| is_called[self.entries.get(call.entry).fact.index()]) {
            let (fact, entry) = (self.fact(call.entry), call.entry);
            let (name, user) = (fact.get(Field::DeprecatedApi), self.traffic.text(call, Column::User));
            if name.is_empty() || !seen.insert((name, user)) {
                continue;
            }
            let at = *by_resource.entry(name.into()).or_insert_with(|| {
                let removed_in = Some(fact.get(Field::RemovedIn)).filter(|it| !it.is_empty()).map(str::to_owned);
                all.push(Deprecation {
                    kind: Deprecated::Api,
                    name: name.into(),
                    removed_in,
                    users: Vec::new(),
                    entry,
                });
                all.len() - 1
            });
            all[at].users.push(user.into());
        }
    }
}

/// `v1 componentstatuses` for `v1 ComponentStatus`.
fn resource_of(kind: &str) -> String {
    let name = kind.to_ascii_lowercase();
    match name.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if name.ends_with("endpoints") => name,
        None if name.ends_with('s') => name + "es",
        None => name + "s",
    }
}

fn named_by(fact: &Fact) -> Option<(Deprecated, &str)> {
    fact.values().find_map(|(field, name)| match field {
        Field::DeprecatedFlag => Some((Deprecated::Flag, name)),
        Field::DeprecatedGate => Some((Deprecated::FeatureGate, name)),
        Field::DeprecatedApi => Some((Deprecated::Api, name)),
        _ => None,
    })
}
