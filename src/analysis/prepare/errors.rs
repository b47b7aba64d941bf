//! Where a record's error takes the place of its line's own meaning, and where it only repeats the server's log.

use foldhash::HashSet;
use indexmap::IndexSet;

use crate::{
    analysis::doubt::{self, Suspect},
    model::{Cause, Component, Depth, Entries, Entry, EntryId, Fact, FactId, Role},
    rules::{self, Kind, Trait, kinds},
};

/// What a client's error and the server's line for it have in common.
#[derive(PartialEq, Eq, Hash)]
struct Fault<'a> {
    kind: &'static Kind,
    subject: &'a str,
    cause: Option<Cause>,
}

impl<'a> Fault<'a> {
    fn of(fact: &'a Fact) -> Option<Self> {
        fact.kind().map(|kind| Self { kind, subject: kind.subject.name_in(fact), cause: fact.cause })
    }
}

/// Errors that somebody copied into a file of their own, such as an incident's notes, are no second apiserver.
pub(super) fn set_quotes_apart(entries: &mut Entries) {
    if entries.streams.iter().filter(|stream| stream.component == Component::Apiserver).count() < 2 {
        return;
    }
    // A process that fails at once prints its error and no record.
    let mut is_server = vec![false; entries.streams.len()];
    let mut has_records = false;
    for (_, entry) in entries.apiservers() {
        has_records |= entry.form.is_timed();
        is_server[entry.stream.index()] |=
            entry.form.is_timed() || matches!(entries.role(entry), Role::Exit | Role::Panic | Role::Preamble);
    }
    for (stream, is_server) in entries.streams.iter_mut().zip(is_server) {
        if has_records && stream.component == Component::Apiserver && !is_server {
            stream.component = Component::Console;
        }
    }
}

/// Gives a component's record the fact of its error, if no rule of its own explains it and nothing shows it harmless.
#[inline(never)]
pub(super) fn adopt(entries: &mut Entries) {
    let errors = entries.errors.clone();
    let mut suspects = Vec::new();
    let mut certain = Vec::new();
    for (id, entry) in entries.iter().filter(|_| !errors.is_empty()) {
        let Some(error) = errors.get(entry.record).map(|&error| entries.facts.get(error)) else { continue };
        if error.role == Role::Ready || error.has(Trait::HidesInDenial) && entries.role(entry) == Role::Denied {
            certain.push(id);
        } else if let Some(kind) = error.kind().filter(|_| is_unexplained(entries, entry, error)) {
            suspects.push(Suspect { id, what: kind, may_last: kind.has(Trait::BefallsComponents) });
        }
    }
    // A component whose own rules tell of its failed calls needs no second finding for them.
    if suspects.iter().any(|it| it.what == &kinds::APISERVER_UNREACHABLE) {
        let tells = |entry: &&Entry| {
            rules::kind_in(entries.component(entry), entries.fact(entry)) == Some(&kinds::APISERVER_CALLS_FAILED)
        };
        let telling: HashSet<_> = entries.all.iter().filter(tells).map(|entry| entry.stream).collect();
        suspects.retain(|it| it.what != &kinds::APISERVER_UNREACHABLE || !telling.contains(&entries.get(it.id).stream));
    }
    let give = |entries: &mut Entries, ids: Vec<EntryId>| {
        for id in ids {
            let entry = &mut entries.all[id.index()];
            entry.fact = errors.get(entry.record).copied().unwrap_or(entry.fact);
        }
    };
    give(entries, certain);
    give(entries, doubt::unresolved(entries, suspects));
    if entries.has(Component::Console) || !errors.is_empty() {
        forget_what_is_over(entries);
    }
}

fn is_unexplained(entries: &Entries, entry: &Entry, error: &Fact) -> bool {
    let writer = entries.component(entry);
    let own = entries.fact(entry);
    let is_specific = own
        .rule()
        .is_some_and(|rule| rule.component == writer && !rule.is_fallback && !rule.has(Trait::CallToApiserver));
    let calls_itself = writer == Component::Apiserver && error.kind() == Some(&kinds::APISERVER_UNREACHABLE);
    writer != Component::Console
        && error.depth() < Depth::Vague
        && !is_specific
        && !calls_itself
        && !own.role.ends_process()
        && rules::kind_in(writer, own).is_none()
}

/// A client's error counts as nothing if the server's log has the same fault, or if its tool went on to succeed.
/// The lines stay.
fn forget_what_is_over(entries: &mut Entries) {
    let facts = entries.facts.clone();
    let of_servers: HashSet<FactId> = entries.apiservers().map(|(_, entry)| entry.fact).collect();
    let logged: IndexSet<_> = of_servers.into_iter().filter_map(|fact| Fault::of(facts.get(fact))).collect();
    let mut succeeds_later = vec![false; entries.streams.len()];
    for entry in entries.all.iter_mut().rev() {
        let writer = entries.streams[entry.stream.index()].component;
        let fact = facts.get(entry.fact);
        if writer == Component::Apiserver || writer != Component::Console && !fact.is_error() {
            continue;
        }
        succeeds_later[entry.stream.index()] |= fact.role == Role::Ready;
        let is_over = succeeds_later[entry.stream.index()] && fact.role != Role::Ready;
        if is_over || Fault::of(fact).is_some_and(|fault| logged.contains(&fault)) {
            entry.fact = FactId::NOTHING;
        }
    }
}
