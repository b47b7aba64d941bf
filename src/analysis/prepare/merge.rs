//! Puts the entries of all streams in one order, and finds which streams are one server's.
//!
//! Streams that share lines are one server's, and those lines count once. So is a stream that begins where another
//! ends, unless their labels or their start-ups say otherwise. Streams that overlap in time are replicas.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashSet;

use super::{
    nodes, repeats,
    steps::{self, JITTER, Step},
};
use crate::{
    analysis::runs::addresses_differ,
    limits,
    model::{
        Component, Entries, Entry, EntryId, Facts, Field, RecordId, Role, ServerId, Stream, StreamId,
        notes::{Note, Notes, Remark},
    },
    time::{MILLISECOND, Span, Time},
};

#[derive(Clone, Default)]
struct Extent<'a> {
    first: Time,
    last: Time,
    entries: usize,
    rises: usize,
    falls: usize,
    steps_back: usize,
    may_repeat: bool,
    /// If they are why it steps back.
    clock_steps: Vec<Step>,
    is_first_boot: bool,
    address: &'a str,
}

/// A line as two files can both have it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    time: Time,
    fingerprint: u32,
    stream: StreamId,
    record: RecordId,
}

/// `fingerprints` are by record.
pub(super) fn merge(entries: &mut Entries, fingerprints: &[u32], notes: &mut Notes) {
    let facts = entries.facts.clone();
    let mut extents = measure(entries, &facts);
    let with_repeats = drop_repeats(entries, fingerprints, &extents, notes);
    if !with_repeats.is_empty() {
        extents = measure(entries, &facts);
    }
    if extents.iter().any(|extent| extent.steps_back > 0) && split_at_earlier_starts(entries, &with_repeats) {
        extents = measure(entries, &facts);
    }
    let may_have_steps = |stream: usize| {
        extents[stream].steps_back > 0
            && !extents[stream].is_reversed()
            && !with_repeats.contains(&StreamId::at(stream))
    };
    for (stream, own) in entries_of(entries, may_have_steps) {
        extents[stream.index()].find_clock_steps(&own, entries);
    }
    let is_merged = extents.iter().filter(|extent| extent.entries > 0).nth(1).is_some();
    let has_fellows = fellows(entries);
    let has_any_fellows = has_fellows.contains(&true);
    if has_any_fellows {
        drop_shared_lines(entries, fingerprints, &extents, &has_fellows, notes);
    }
    nodes::place(entries, &extents.iter().map(Extent::span).collect::<Vec<_>>());
    if has_any_fellows {
        continue_servers(entries, &extents);
    }
    for (stream, extent) in entries.streams.iter_mut().zip(&extents) {
        stream.has_entries = extent.entries > 0;
    }
    let of_apiserver =
        entries.streams.iter().zip(&extents).filter(|(stream, _)| stream.component == Component::Apiserver);
    let steps_back: usize =
        of_apiserver.filter(|(_, extent)| extent.clock_steps.is_empty()).map(|(_, extent)| extent.steps_back).sum();
    if steps_back > 0 {
        notes.remarks.push(Remark::ClockStepsBack { times: steps_back });
    }
    undo_clock_steps(entries, &extents, notes);
    if is_merged || extents.iter().any(|extent| extent.steps_back > 0 || extent.is_reversed()) {
        sort(entries, &extents);
    }
}

/// The entries of each chosen stream, found in one pass.
fn entries_of(entries: &Entries, is_chosen: impl Fn(usize) -> bool) -> Vec<(StreamId, Vec<EntryId>)> {
    let mut lists: Vec<_> = (0..entries.streams.len()).map(|stream| is_chosen(stream).then(Vec::new)).collect();
    if lists.iter().any(Option::is_some) {
        for (id, entry) in entries.iter() {
            if let Some(list) = &mut lists[entry.stream.index()] {
                list.push(id);
            }
        }
    }
    lists.into_iter().enumerate().filter_map(|(stream, list)| Some((StreamId::at(stream), list?))).collect()
}

/// Returns the streams that had any.
fn drop_repeats(
    entries: &mut Entries,
    fingerprints: &[u32],
    extents: &[Extent],
    notes: &mut Notes,
) -> HashSet<StreamId> {
    let mut streams = HashSet::default();
    let mut is_repeat = Vec::new();
    for (stream, own) in entries_of(entries, |stream| extents[stream].may_repeat && !extents[stream].is_reversed()) {
        let repeats = repeats::among(&own, entries, fingerprints);
        if !repeats.is_empty() {
            streams.insert(stream);
            notes.count(Note::Repeated, repeats.len());
            is_repeat.resize(entries.all.len(), false);
            repeats.iter().for_each(|id| is_repeat[id.index()] = true);
        }
    }
    if !streams.is_empty() {
        let mut is_repeat = is_repeat.into_iter();
        entries.all.retain(|_| is_repeat.next() == Some(false));
    }
    streams
}

fn undo_clock_steps(entries: &mut Entries, extents: &[Extent], notes: &mut Notes) {
    let mut inherited = vec![0; extents.len()];
    for (stream, own) in entries_of(entries, |stream| !extents[stream].clock_steps.is_empty()) {
        let Extent { clock_steps, last, .. } = &extents[stream.index()];
        let by = clock_steps.iter().map(|step| step.length).sum();
        let stepped = &entries.streams[stream.index()];
        let source = entries.source(stepped).name().into();
        notes.remarks.push(Remark::ClockSetBack { source, line: clock_steps[0].line, times: clock_steps.len(), by });
        // The server's files that begin later were written by the same clock, and move too.
        for (index, other) in entries.streams.iter().enumerate() {
            if index != stream.index() && other.server == stepped.server && extents[index].first >= *last {
                inherited[index] += by;
            }
        }
        steps::undo(clock_steps, &own, entries);
    }
    if inherited.iter().any(|&by| by > 0) {
        entries.all.iter_mut().for_each(|entry| entry.time += inherited[entry.stream.index()]);
    }
}

impl Extent<'_> {
    /// With a clock that was set back, a stream begins with its first line and ends with its last.
    fn find_clock_steps(&mut self, own: &[EntryId], entries: &Entries) {
        if let (Some(steps), [first, .., last]) = (steps::of_clock(own, entries), own) {
            (self.first, self.last, self.clock_steps) =
                (entries.all[first.index()].time, entries.all[last.index()].time, steps);
        }
    }

    fn span(&self) -> Option<Span> {
        (self.entries > 0).then_some(Span { start: self.first, end: self.last })
    }

    fn is_reversed(&self) -> bool {
        self.falls > 2 * self.rises
    }
}

#[inline(never)]
fn measure<'a>(entries: &Entries, facts: &'a Facts) -> Vec<Extent<'a>> {
    let mut extents = vec![Extent { first: Time::MAX, last: Time::MIN, ..Extent::default() }; entries.streams.len()];
    let mut previous = vec![None; extents.len()];
    for (at, entry) in entries.all.iter().enumerate() {
        let extent = &mut extents[entry.stream.index()];
        let step = entry.time - previous[entry.stream.index()].replace(entry.time).unwrap_or(entry.time);
        (extent.first, extent.last) = (extent.first.min(entry.time), extent.last.max(entry.time));
        extent.entries += 1;
        extent.rises += usize::from(step > 0);
        if step < 0 {
            extent.falls += 1;
            extent.steps_back += usize::from(step < -JITTER);
            extent.may_repeat = extent.may_repeat || step < -JITTER || repeats::may_begin(&entries.all, at);
        }
        let fact = facts.get(entry.fact);
        match fact.role {
            // Before any start, it is the end of a first boot that another file began.
            Role::FirstObject => extent.is_first_boot |= !extent.address.is_empty(),
            Role::Advertise => extent.address = fact.get(Field::Address),
            _ => {}
        }
    }
    extents
}

/// Logs that were pasted into one file in no order become streams of their own. Returns whether there were any.
fn split_at_earlier_starts(entries: &mut Entries, with_repeats: &HashSet<StreamId>) -> bool {
    struct Current {
        stream: StreamId,
        first: Option<Time>,
        before: Time,
        is_starting: bool,
        has_ended: bool,
    }
    let count = entries.streams.len();
    let begin = |stream| Current { stream, first: None, before: Time::MIN, is_starting: false, has_ended: false };
    let mut all: Vec<_> = (0..count).map(StreamId::at).map(begin).collect();
    for at in 0..entries.all.len() {
        let entry = entries.all[at];
        let (current, is_start) = (&mut all[entry.stream.index()], steps::is_start(entries, &entry));
        // A server that starts within the times of one that has stopped was restarted under a clock that was set back.
        let is_restart = current.has_ended && current.first.is_some_and(|first| first < entry.time);
        // A label says that it is one server, in whatever order its lines come.
        if is_start
            && entry.time < current.before.saturating_sub(JITTER)
            && !current.is_starting
            && !is_restart
            && entries.source(entries.stream(&entry)).label.is_empty()
            && !with_repeats.contains(&entry.stream)
            && entries.streams.len() < limits::SOURCES
        {
            *current = begin(StreamId::at(entries.streams.len()));
            entries
                .streams
                .push(Stream { server: ServerId::at(entries.streams.len()), ..entries.stream(&entry).clone() });
        }
        let role = entries.role(&entry);
        if entry.form.is_timed() {
            current.first.get_or_insert(entry.time);
            current.is_starting = is_start && role != Role::Version;
        }
        current.has_ended = role == Role::Shutdown || current.has_ended && !(is_start && entry.form.is_timed());
        (entries.all[at].stream, current.before) = (current.stream, entry.time);
    }
    entries.streams.len() > count
}

/// For each stream, whether another is of the same component.
fn fellows(entries: &Entries) -> Vec<bool> {
    let mut counts = BTreeMap::<Component, usize>::new();
    entries.streams.iter().for_each(|stream| *counts.entry(stream.component).or_default() += 1);
    entries.streams.iter().map(|stream| counts[&stream.component] > 1).collect()
}

fn may_be_one(entries: &Entries, one: usize, other: usize) -> bool {
    let (one, other) = (&entries.streams[one], &entries.streams[other]);
    let (label, others) = (entries.source(one).replica(), entries.source(other).replica());
    one.component == other.component && (label == others || label.is_empty() || others.is_empty())
}

/// Files that name no node can still be one server's, one after the other.
fn may_share_a_node(entries: &Entries, one: usize, other: usize) -> bool {
    let [one, other] = [one, other].map(|stream| entries.streams[stream].node);
    let is_bare = |id| entries.node(id).name.is_none() && entries.node(id).components.len() == 1;
    let [own, others] = [one, other].map(|id| &entries.node(id).addresses);
    let are_apart = !own.is_empty() && !others.is_empty() && own.iter().all(|address| !others.contains(address));
    one == other || !are_apart && (is_bare(one) || is_bare(other))
}

#[inline(never)]
fn drop_shared_lines(
    entries: &mut Entries,
    fingerprints: &[u32],
    extents: &[Extent],
    has_fellows: &[bool],
    notes: &mut Notes,
) {
    let sighting = |&Entry { time, stream, record, .. }: &Entry| Sighting {
        time,
        fingerprint: fingerprints[record.index()],
        stream,
        record,
    };
    let mut order: Vec<_> =
        entries.all.iter().filter(|entry| has_fellows[entry.stream.index()]).map(sighting).collect();
    order.sort();
    let mut times = vec![Vec::new(); extents.len()];
    order.iter().for_each(|seen| times[seen.stream.index()].push(seen.time));
    let in_several = || {
        let alike = order.chunk_by(|a, b| (a.time, a.fingerprint) == (b.time, b.fingerprint));
        alike.filter(|alike| alike[0].stream != alike[alike.len() - 1].stream)
    };

    let mut shared = BTreeMap::<(usize, usize), usize>::new();
    for alike in in_several() {
        for other in alike.iter().filter(|other| other.stream != alike[0].stream) {
            *shared.entry((alike[0].stream.index(), other.stream.index())).or_default() += 1;
        }
    }
    // Busy replicas log the same words in the same microsecond now and then. Copies share most of their overlap.
    let within = |stream: usize, other: usize| {
        times[stream].partition_point(|&time| time <= extents[other].last)
            - times[stream].partition_point(|&time| time < extents[other].first.min(extents[other].last))
    };
    for ((a, b), count) in shared {
        if may_be_one(entries, a, b) && 2 * count >= within(a, b).min(within(b, a)) {
            let (one, other) = (entries.streams[a].server, entries.streams[b].server);
            let later = entries.streams.iter_mut().filter(|stream| stream.server == one.max(other));
            later.for_each(|stream| stream.server = one.min(other));
        }
    }

    let server = |copy: &[Sighting]| entries.streams[copy[0].stream.index()].server;
    let file = |seen: &Sighting| {
        let source = entries.source(&entries.streams[seen.stream.index()]);
        (source.input, &source.file)
    };
    let mut is_copy = vec![false; fingerprints.len()];
    for alike in in_several() {
        // A server can write a line twice in a microsecond, so the stream that has it most often keeps it.
        let mut copies: Vec<_> = alike.chunk_by(|a, b| a.stream == b.stream).collect();
        copies.sort_by_key(|copy| (server(copy), Reverse(copy.len())));
        for copies in copies.chunk_by(|a, b| server(a) == server(b)) {
            for seen in copies[1..].iter().copied().flatten() {
                is_copy[seen.record.index()] = true;
                notes.count(if file(seen) == file(&copies[0][0]) { Note::Repeated } else { Note::Shared }, 1);
            }
        }
    }
    entries.all.retain(|entry| !is_copy[entry.record.index()]);
}

fn continue_servers(entries: &mut Entries, extents: &[Extent]) {
    let mut whole = extents.to_vec();
    for (stream, extent) in entries.streams.iter().zip(extents) {
        let server = &mut whole[stream.server.index()];
        (server.first, server.last) = (server.first.min(extent.first), server.last.max(extent.last));
    }
    let mut order: Vec<usize> =
        (0..extents.len()).filter(|&it| entries.streams[it].server.index() == it && extents[it].entries > 0).collect();
    order.sort_by_key(|&stream| whole[stream].first);

    let is_container = |stream: usize| entries.source(&entries.streams[stream]).is_container();
    let mut joined: Vec<_> = (0..extents.len()).map(ServerId::at).collect();
    let mut earlier: Vec<usize> = Vec::new();
    for stream in order {
        let next = whole[stream].clone();
        // Empty storage or another address means another server, however well the times fit.
        let can_continue = |&&server: &&usize| {
            let Extent { last, address, .. } = whole[server];
            let grace = if next.last > last { 10 * MILLISECOND } else { 0 };
            last <= next.first + grace
                && may_be_one(entries, server, stream)
                && may_share_a_node(entries, server, stream)
                && !addresses_differ(address, next.address)
                && (!next.is_first_boot || is_container(stream))
        };
        match earlier.iter().filter(can_continue).max_by_key(|&&server| whole[server].last) {
            Some(&server) => (joined[stream], whole[server].last) = (ServerId::at(server), next.last),
            None => earlier.push(stream),
        }
    }
    entries.streams.iter_mut().for_each(|stream| stream.server = joined[stream.server.index()]);

    // A server is on one node: the one that any of its files names.
    let mut homes = BTreeMap::new();
    for stream in &entries.streams {
        let home = homes.entry(stream.server).or_insert(stream.node);
        if entries.node(stream.node).name.is_some() {
            *home = stream.node;
        }
    }
    entries.streams.iter_mut().for_each(|stream| stream.node = homes[&stream.server]);
}

#[inline(never)]
fn sort(entries: &mut Entries, extents: &[Extent]) {
    let mut latest = vec![Time::MIN; extents.len()];
    let mut place = |entry: &Entry| {
        let (extent, latest) = (&extents[entry.stream.index()], &mut latest[entry.stream.index()]);
        if entry.time > *latest || entry.time < *latest - JITTER || extent.is_reversed() {
            *latest = entry.time;
        }
        *latest
    };
    let mut order: Vec<(Time, EntryId)> = entries.iter().map(|(id, entry)| (place(entry), id)).collect();
    order.sort();
    entries.all = order.into_iter().map(|(_, id)| *entries.get(id)).collect();
}
