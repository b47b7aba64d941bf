//! Puts the entries of all sources in one order, and finds which sources are one server's.
//!
//! Sources that share lines are one server's, and those lines count once. So is a source that begins where another
//! ends, unless their labels or their start-ups say otherwise. Sources that overlap in time are replicas.

use std::collections::BTreeMap;

use super::runs::addresses_differ;
use crate::{
    input::notes::{Note, Notes},
    pass,
    record::{Entries, Entry, SourceId},
    rules::Mark,
    sort::SortByNumber,
    time::{SECOND, Time},
    words,
};

/// klog takes the time before its lock, so file order wins over a step back of less than this.
const JITTER: Time = SECOND;

#[derive(Clone, Default)]
struct Extent<'a> {
    first: Time,
    last: Time,
    entries: usize,
    rises: usize,
    falls: usize,
    steps_back: usize,
    is_first_boot: bool,
    address: &'a str,
}

/// Returns each source's server. Afterwards every entry's `key` is its position in the store.
pub(super) fn merge(entries: &mut Entries, notes: &mut Notes) -> Vec<u16> {
    let values = entries.values.clone();
    let mut extents = measure(entries, &values);
    if extents.iter().any(|extent| extent.steps_back > 0) && split_at_earlier_starts(entries) {
        extents = measure(entries, &values);
    }
    let is_merged = extents.iter().filter(|extent| extent.entries > 0).nth(1).is_some();
    let mut servers: Vec<u16> = (0..entries.sources.len() as u16).collect();
    if is_merged {
        drop_shared_lines(entries, &extents, &mut servers, notes);
        continue_servers(entries, &extents, &mut servers);
    }

    let mut position = 0..;
    entries.all.retain_mut(|entry| {
        entry.key = position.next().unwrap_or_default();
        entry.source != SourceId::MAX
    });
    for (source, extent) in entries.sources.iter_mut().zip(&extents) {
        source.has_entries = extent.entries > 0;
    }
    let steps_back: usize = extents.iter().map(|extent| extent.steps_back).sum();
    if steps_back > 0 {
        notes.remark(format!(
            "The clock steps back {}. The records were put in order of time.",
            words::times(steps_back)
        ));
    }
    if is_merged || steps_back > 0 || extents.iter().any(Extent::is_reversed) {
        sort(entries, &extents);
    }
    servers
}

impl Extent<'_> {
    fn is_reversed(&self) -> bool {
        self.falls > 2 * self.rises
    }
}

fn kept(entries: &Entries) -> impl Iterator<Item = (u32, &Entry)> {
    (0..).zip(&entries.all).filter(|(_, entry)| entry.source != SourceId::MAX)
}

fn measure<'a>(entries: &Entries, values: &'a crate::record::values::Values) -> Vec<Extent<'a>> {
    let mut extents =
        vec![(Extent { first: Time::MAX, last: Time::MIN, ..Extent::default() }, None); entries.sources.len()];
    let (first_object, advertise) = (crate::rules::id_of(Mark::FirstObject), crate::rules::id_of(Mark::Advertise));
    pass::each(kept(entries), |(_, entry)| {
        let (extent, before) = &mut extents[usize::from(entry.source)];
        let step = entry.time - before.replace(entry.time).unwrap_or(entry.time);
        (extent.first, extent.last) = (extent.first.min(entry.time), extent.last.max(entry.time));
        extent.entries += 1;
        extent.rises += usize::from(step > 0);
        extent.falls += usize::from(step < 0);
        extent.steps_back += usize::from(step < -JITTER);
        extent.is_first_boot |= entry.rule == first_object;
        if entry.rule == advertise {
            extent.address = values.get(entry.value).subject;
        }
    });
    extents.into_iter().map(|(extent, _)| extent).collect()
}

/// Logs that were pasted into one file in no order become sources of their own. Returns whether there were any.
fn split_at_earlier_starts(entries: &mut Entries) -> bool {
    let count = entries.sources.len();
    let mut current: Vec<(SourceId, Time)> = (0..count as SourceId).map(|source| (source, Time::MIN)).collect();
    for entry in entries.all.iter_mut().filter(|entry| entry.source != SourceId::MAX) {
        let (source, before) = &mut current[usize::from(entry.source)];
        let starts = entry.time < before.saturating_sub(JITTER)
            && matches!(entry.mark(), Mark::Preamble | Mark::Flag | Mark::Advertise | Mark::Version);
        // A label says that it is one server, in whatever order its lines come.
        if starts
            && entries.sources[usize::from(*source)].label.is_empty()
            && entries.sources.len() < crate::limits::SOURCES
        {
            let copy = crate::record::Source { dates: Vec::new(), ..entries.sources[usize::from(*source)].clone() };
            *source = entries.sources.len() as SourceId;
            entries.sources.push(copy);
        }
        (entry.source, *before) = (*source, entry.time);
    }
    entries.sources.len() > count
}

fn may_be_one(entries: &Entries, a: usize, b: usize) -> bool {
    let (a, b) = (&entries.sources[a].label, &entries.sources[b].label);
    a == b || a.is_empty() || b.is_empty()
}

fn drop_shared_lines(entries: &mut Entries, extents: &[Extent], servers: &mut [u16], notes: &mut Notes) {
    let mut order: Vec<(Time, u32, SourceId, u32)> =
        kept(entries).map(|(id, it)| (it.time, it.key, it.source, id)).collect();
    order.sort();
    let mut times = vec![Vec::new(); extents.len()];
    order.iter().for_each(|&(time, _, source, _)| times[usize::from(source)].push(time));
    let alike =
        || order.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|alike| alike[0].2 != alike[alike.len() - 1].2);

    let mut shared = BTreeMap::<(usize, usize), usize>::new();
    for alike in alike() {
        for other in alike.iter().filter(|other| other.2 != alike[0].2) {
            *shared.entry((alike[0].2.into(), other.2.into())).or_default() += 1;
        }
    }
    // Busy replicas log the same words in the same microsecond now and then. Copies share most of their overlap.
    let within = |source: usize, other: usize| {
        times[source].partition_point(|&time| time <= extents[other].last)
            - times[source].partition_point(|&time| time < extents[other].first)
    };
    for ((a, b), count) in shared {
        if may_be_one(entries, a, b) && 2 * count >= within(a, b).min(within(b, a)) {
            let (from, to) = (servers[a].max(servers[b]), servers[a].min(servers[b]));
            servers.iter_mut().filter(|server| **server == from).for_each(|server| *server = to);
        }
    }

    for alike in alike() {
        // A server can write a line twice in a microsecond, so the source that has it most often keeps it.
        let mut copies: Vec<_> = alike.chunk_by(|a, b| a.2 == b.2).collect();
        copies.sort_by_number(|copy| (i64::from(servers[usize::from(copy[0].2)]) << 32) - copy.len() as i64);
        for copies in copies.chunk_by(|a, b| servers[usize::from(a[0].2)] == servers[usize::from(b[0].2)]) {
            for &(.., id) in copies[1..].iter().copied().flatten() {
                entries.all[id as usize].source = SourceId::MAX;
                notes.count(Note::Shared, 1);
            }
        }
    }
}

fn continue_servers(entries: &Entries, extents: &[Extent], servers: &mut [u16]) {
    let mut whole = extents.to_vec();
    for (source, extent) in extents.iter().enumerate() {
        let server = &mut whole[usize::from(servers[source])];
        (server.first, server.last) = (server.first.min(extent.first), server.last.max(extent.last));
    }
    let mut order: Vec<usize> =
        (0..extents.len()).filter(|&it| usize::from(servers[it]) == it && extents[it].entries > 0).collect();
    order.sort_by_number(|&source| whole[source].first);

    let mut joined: Vec<u16> = (0..servers.len() as u16).collect();
    let mut earlier: Vec<usize> = Vec::new();
    for source in order {
        let next = whole[source].clone();
        // Empty storage or another address means another server, however well the times fit.
        let can_continue = |&&server: &&usize| {
            let Extent { last, address, .. } = whole[server];
            let grace = if next.last > last { crate::time::MILLISECOND * 10 } else { 0 };
            last <= next.first + grace
                && may_be_one(entries, server, source)
                && !addresses_differ(address, next.address)
                && (!next.is_first_boot || next.address.is_empty())
        };
        match earlier.iter().filter(can_continue).max_by_key(|&&server| whole[server].last) {
            Some(&server) => (joined[source], whole[server].last) = (server as u16, next.last),
            None => earlier.push(source),
        }
    }
    servers.iter_mut().for_each(|server| *server = joined[usize::from(*server)]);
}

fn sort(entries: &mut Entries, extents: &[Extent]) {
    let mut latest = vec![Time::MIN; extents.len()];
    entries.all.sort_by_number(|entry| {
        let (extent, latest) = (&extents[usize::from(entry.source)], &mut latest[usize::from(entry.source)]);
        if entry.time > *latest || entry.time < *latest - JITTER || extent.is_reversed() {
            *latest = entry.time;
        }
        *latest
    });
}
