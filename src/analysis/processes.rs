//! One run for each process of the other components: when it started, became ready, and was stopped or failed.

use super::runs::Run;
use crate::{
    model::{Component, Entries, Entry, EntryId, Field, Role, ServerId},
    time::{SECOND, Time},
};

/// A process says that it starts within this many entries and this much time of its first.
const OPENING_ENTRIES: usize = 30;
const OPENING: Time = 10 * SECOND;
/// A process is gone within this time of its fatal error.
const GONE_WITHIN: Time = 2 * SECOND;

/// By time, each with its server. The host's logs have one run each, which says nothing.
#[inline(never)]
pub(super) fn of(entries: &Entries) -> Vec<(ServerId, Run)> {
    if entries.streams.iter().all(|stream| stream.component == Component::Apiserver) {
        return Vec::new();
    }
    let others = || entries.iter().filter(|(_, entry)| entries.component(entry) != Component::Apiserver);
    let opens = streams_that_open_with_a_start(entries, others());
    let mut runs: Vec<(ServerId, Run)> = Vec::new();
    let mut current: Vec<Option<usize>> = vec![None; entries.streams.len()];
    let mut has_begun = vec![false; entries.streams.len()];
    for (id, entry) in others() {
        let (stream, role) = (entries.stream(entry), entries.role(entry));
        let is_first = !std::mem::replace(&mut has_begun[entry.stream.index()], true);
        let is_new_container = is_first && (opens[entry.stream.index()] || entries.source(stream).is_container());
        let going_on = current[stream.server.index()]
            .filter(|&at| !is_new_container && !is_over(&runs[at].1, entries, entry, role));
        let at = going_on.unwrap_or_else(|| {
            runs.push((stream.server, Run::beginning_at(id)));
            runs.len() - 1
        });
        current[stream.server.index()] = Some(at);
        add(&mut runs[at].1, entries, id, role);
    }
    runs
}

fn is_start(role: Role) -> bool {
    matches!(role, Role::Started | Role::Version)
}

/// Such a stream is a new process from its first line on. A rotated file is not.
fn streams_that_open_with_a_start<'a>(entries: &Entries, all: impl Iterator<Item = (EntryId, &'a Entry)>) -> Vec<bool> {
    let mut opens = vec![false; entries.streams.len()];
    let mut so_far: Vec<Option<(Time, usize)>> = vec![None; opens.len()];
    for (_, entry) in all {
        let (first, count) = so_far[entry.stream.index()].get_or_insert((entry.time, 0));
        let is_early = *count < OPENING_ENTRIES && entry.time - *first < OPENING;
        opens[entry.stream.index()] |=
            is_early && (is_start(entries.role(entry)) || entries.role(entry) == Role::Preamble);
        *count += 1;
    }
    opens
}

fn is_over(run: &Run, entries: &Entries, entry: &Entry, role: Role) -> bool {
    let since = |id: EntryId| entry.time - entries.get(id).time;
    let has_done_more = run.ready.or(run.shutdown).or(run.exit).is_some() || since(run.first) > OPENING;
    match role {
        _ if run.exit.is_some_and(|exit| since(exit) > GONE_WITHIN) => true,
        Role::Preamble => has_done_more,
        _ => is_start(role) && (has_done_more || run.version.is_some()),
    }
}

fn add(run: &mut Run, entries: &Entries, id: EntryId, role: Role) {
    let entry = entries.get(id);
    run.last = id;
    if entry.form.is_timed() {
        run.end = Some(id);
    }
    match role {
        Role::Started | Role::Version => {
            run.start = Some(run.first);
            run.version = Some(entries.fact(entry).get(Field::Version).into());
        }
        Role::Preamble => run.start = Some(run.first),
        Role::Ready => run.ready = run.ready.or(Some(id)),
        Role::Terminated => run.shutdown = run.shutdown.or(Some(id)),
        Role::Exit | Role::Panic => run.exit = run.exit.or(Some(id)),
        _ => {}
    }
}
