//! How the apiserver was set up, and how often it wrote each known message, from one pass over its entries.

use indexmap::IndexMap;

use crate::{
    Log,
    model::{Component, EntryId, Fact, Field, Level, Role, RuleId},
};

/// A list is `None` unless the log has all of it.
pub(crate) struct Setup {
    /// `--NAME=VALUE`, without those that are empty.
    pub flags: Option<Vec<Logged>>,
    pub admission_plugins: Option<Vec<Logged>>,
    /// The built-in ones, as `GROUP/VERSION`.
    pub api_versions: Option<Vec<Logged>>,
    /// The messages that make no fault and do not belong to starting or stopping.
    pub messages: IndexMap<RuleId, Tally>,
}

pub(crate) struct Logged {
    pub text: String,
    pub entry: EntryId,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub first: EntryId,
    last: EntryId,
    pub count: usize,
}

/// A fact that the apiserver logged.
struct Seen<'a> {
    fact: &'a Fact,
    tally: Tally,
}

impl Setup {
    pub fn of(log: &Log) -> Self {
        let seen = seen(log);
        let of_role = |role: Role| seen.iter().filter(move |it| it.fact.role == role);
        Self {
            flags: flags(log, of_role(Role::Flag).collect()),
            admission_plugins: admission_plugins(of_role(Role::Plugins).collect()),
            api_versions: api_versions(log, of_role(Role::Group)),
            messages: messages(log, &seen),
        }
    }
}

/// In the order of their first entries.
fn seen(log: &Log) -> Vec<Seen<'_>> {
    let mut tallies = vec![Tally::default(); log.entries.facts.len()];
    for (id, entry) in log.entries.iter() {
        if log.entries.stream(entry).component == Component::Apiserver {
            let tally = &mut tallies[entry.fact.index()];
            *tally = Tally { first: if tally.count == 0 { id } else { tally.first }, last: id, count: tally.count + 1 };
        }
    }
    let all = log.entries.facts.iter().zip(tallies).map(|(fact, tally)| Seen { fact, tally });
    let mut seen: Vec<_> = all.filter(|it| it.tally.count > 0).collect();
    seen.sort_by_key(|it| it.tally.first);
    seen
}

/// Where the server was restarted with another value, the last counts.
fn flags(log: &Log, mut seen: Vec<&Seen>) -> Option<Vec<Logged>> {
    let run = log.run_at(seen.first()?.tally.first);
    // They are printed in the order of the alphabet, so a log that begins among them lacks those with an `a`.
    if run.is_excerpt() || run.has_gap || !seen.iter().any(|it| it.fact.get(Field::Flag).starts_with('a')) {
        return None;
    }
    seen.sort_by_key(|it| it.tally.last);
    let latest: IndexMap<_, _> = seen.into_iter().map(|it| (it.fact.get(Field::Flag), it)).collect();
    let logged = |(name, it): (&str, &Seen)| match it.fact.get(Field::Value) {
        "" | "[]" => None,
        value => Some(Logged { text: format!("--{name}={value}"), entry: it.tally.last }),
    };
    Some(latest.into_iter().filter_map(logged).collect())
}

fn admission_plugins(mut seen: Vec<&Seen>) -> Option<Vec<Logged>> {
    seen.sort_by_key(|it| it.tally.last);
    let mut plugins = IndexMap::new();
    for stage in ["mutating", "validating"] {
        let latest = seen.iter().rfind(|it| it.fact.get(Field::Stage) == stage)?;
        for name in latest.fact.get(Field::Plugins).split(',').filter(|name| !name.is_empty()) {
            plugins.entry(name).or_insert(latest.tally.last);
        }
    }
    Some(plugins.into_iter().map(|(name, entry)| Logged { text: name.into(), entry }).collect())
}

/// Whatever is added to discovery before the server listens is built in.
fn api_versions<'a>(log: &Log, seen: impl Iterator<Item = &'a Seen<'a>>) -> Option<Vec<Logged>> {
    let is_built_in = |it: &&Seen| {
        let run = log.run_at(it.tally.first);
        run.reconciler.is_some() && !run.has_gap && run.serving.is_some_and(|serving| it.tally.first < serving)
    };
    let logged = |it: &Seen| {
        let text = match (it.fact.get(Field::Group), it.fact.get(Field::Version)) {
            ("", version) => version.into(),
            (group, version) => format!("{group}/{version}"),
        };
        Logged { text, entry: it.tally.first }
    };
    Some(seen.filter(is_built_in).map(logged).collect()).filter(|all: &Vec<_>| !all.is_empty())
}

fn messages(log: &Log, seen: &[Seen]) -> IndexMap<RuleId, Tally> {
    let mut messages = IndexMap::<RuleId, Tally>::new();
    for &Seen { fact, tally } in seen {
        let Some(rule) = fact.rule else { continue };
        let is_harmless = fact.kind().is_none_or(|kind| kind.level == Level::Routine);
        let run = log.run_at(tally.last);
        let is_starting = !run.is_excerpt() && run.started().is_none_or(|started| tally.last <= started);
        let is_stopping = log.run_at(tally.first).shutdown.is_some_and(|shutdown| tally.first >= shutdown);
        // A message with a role is told of in some better way: as a phase, an installation or a slow request.
        if is_harmless && matches!(fact.role, Role::None | Role::Verbose | Role::Denied) && !is_starting && !is_stopping
        {
            messages.entry(rule).or_insert(Tally { count: 0, ..tally }).count += tally.count;
        }
    }
    messages
}
