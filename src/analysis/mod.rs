//! Entries to the story: runs, installations, webhooks, slow requests and findings.
//!
//! Everything is derived from entries that are complete and in order, never while reading. It needs no text.

pub(crate) mod compare;
pub(crate) mod findings;
pub(crate) mod groups;
mod merge;
pub(crate) mod products;
pub(crate) mod requests;
pub(crate) mod runs;
pub(crate) mod summary;
mod verdict;
pub(crate) mod webhooks;
mod years;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::{
    Refusal,
    input::notes::Notes,
    pass,
    record::{Entries, Entry, EntryId, Severity, store::Store},
    rules::{self, Mark},
    sort::SortByNumber,
    time::Time,
};

/// An analysed log.
pub struct Log {
    pub(crate) entries: Entries,
    pub(crate) store: Option<Store>,
    pub(crate) notes: Notes,
    /// A time near the log's end, if its year had to be assumed.
    pub(crate) assumed_from: Option<Time>,
    /// For each source, the server whose log it is. Replicas differ, and rotated files do not.
    pub(crate) servers: Vec<u16>,
    /// The first and the last time, if any entry has one.
    pub(crate) span: Option<(Time, Time)>,
    pub(crate) runs: runs::Runs,
    pub(crate) groups: Vec<groups::Group>,
    pub(crate) webhooks: Vec<webhooks::Webhook>,
    pub(crate) services: Vec<EntryId>,
    pub(crate) slow: requests::Slow,
    pub(crate) findings: Vec<findings::Finding>,
    /// Most frequent first.
    pub(crate) unknown: Vec<Unknown>,
    /// Records by severity.
    pub(crate) severity: [usize; 4],
    /// Records that a rule knows.
    pub(crate) understood: usize,
    pub(crate) blind_spots: Vec<BlindSpot>,
    /// For each entry, how many records its file has had up to it.
    record_numbers: Vec<u32>,
    verdict: String,
}

/// Warnings and errors of one pattern that no rule knows.
pub(crate) struct Unknown {
    pub first: EntryId,
    pub last: EntryId,
    pub count: usize,
    pub severity: Severity,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum BlindSpot {
    CrdInstalls,
    SlowRequests,
    Excerpt,
}

impl BlindSpot {
    pub fn sentence(self) -> &'static str {
        match self {
            Self::CrdInstalls => "Versions before 1.27 do not log CRD installations.",
            Self::SlowRequests => {
                "From 1.31 on, slow requests are logged only at -v=2 or more, so a stall may have left no line."
            }
            Self::Excerpt => "This is an excerpt: it lacks its start, or has gaps.",
        }
    }
}

pub(crate) fn analyse(
    mut entries: Entries,
    store: Option<Store>,
    mut notes: Notes,
    bytes: u64,
    now: Time,
) -> Result<Log, Refusal> {
    let year_is_known = years::place(&mut entries, now);
    let servers = merge::merge(&mut entries, &mut notes);
    if entries.all.is_empty() {
        return Err(notes.refusal(bytes));
    }
    Ok(Log { store, notes, assumed_from: (!year_is_known).then_some(now), ..Log::of(entries, servers) })
}

impl Log {
    /// What happened, in a sentence or two. Its wording may change between releases.
    pub fn verdict(&self) -> &str {
        &self.verdict
    }

    fn of(entries: Entries, servers: Vec<u16>) -> Self {
        let runs = runs::Runs::of(&entries, &servers);
        let mut log = Self {
            groups: groups::of(&entries, &runs),
            webhooks: webhooks::of(&entries),
            slow: requests::Slow::of(&entries),
            runs,
            entries,
            servers,
            store: None,
            notes: Notes::default(),
            assumed_from: None,
            span: None,
            services: Vec::new(),
            findings: Vec::new(),
            unknown: Vec::new(),
            severity: [0; 4],
            understood: 0,
            blind_spots: Vec::new(),
            record_numbers: Vec::new(),
            verdict: String::new(),
        };
        log.count();
        log.blind_spots = log.find_blind_spots();
        log.findings = findings::of(&log);
        log.verdict = verdict::of(&log);
        log
    }

    fn count(&mut self) {
        let mut unknown = IndexMap::<u32, Unknown, foldhash::fast::RandomState>::default();
        let (mut first, mut last) = (Time::MAX, Time::MIN);
        let service = rules::id_of(Mark::Service);
        let mut names = IndexSet::<&str>::new();
        let files: Vec<_> = self.entries.sources.iter().map(|source| names.insert_full(&source.file).0).collect();
        let mut records = vec![0; names.len()];
        self.record_numbers.reserve_exact(self.entries.all.len());
        pass::each((0..).zip(&self.entries.all), |(id, entry)| {
            let records = &mut records[files[usize::from(entry.source)]];
            *records += u32::from(entry.is(Entry::RECORD));
            self.record_numbers.push(*records);
            if entry.is(Entry::TIMED) {
                (first, last) = (first.min(entry.time), last.max(entry.time));
            }
            if entry.is(Entry::RECORD) {
                self.severity[entry.severity() as usize] += 1;
                self.understood += usize::from(entry.rule != rules::NONE);
            }
            if entry.rule == service {
                self.services.push(id);
            } else if entry.rule == rules::NONE && entry.value != 0 {
                let pattern = unknown.entry(entry.value).or_insert(Unknown {
                    first: id,
                    last: id,
                    count: 0,
                    severity: entry.severity(),
                });
                (pattern.last, pattern.count) = (id, pattern.count + 1);
            }
        });
        self.span = (first <= last).then_some((first, last));
        self.unknown = unknown.into_values().collect();
        self.unknown.sort_by_number(|pattern| -(pattern.count as i64));
    }

    fn find_blind_spots(&self) -> Vec<BlindSpot> {
        let any = |is_blind: fn(&runs::Run) -> bool| self.runs.all.iter().any(is_blind);
        let spots = [
            (BlindSpot::CrdInstalls, any(|run| run.minor().is_some_and(|minor| minor < 27) && !run.logs_groups)),
            (BlindSpot::SlowRequests, any(|run| run.minor().is_some_and(|minor| minor >= 31) && !run.logs_traces)),
            (BlindSpot::Excerpt, any(|run| run.has_gap || run.is_excerpt())),
        ];
        spots.into_iter().filter_map(|(spot, applies)| applies.then_some(spot)).collect()
    }

    pub(crate) fn records(&self) -> usize {
        self.severity.iter().sum()
    }

    /// The entry's number among the records of its file, from 1. It cites a log that is all one line.
    pub(crate) fn record_number(&self, id: EntryId) -> Option<u32> {
        self.entries.get(id).is(Entry::RECORD).then(|| self.record_numbers[id as usize])
    }

    /// The number that cites an entry: its line, or else, with `true`, its record's where one line holds many.
    pub(crate) fn number(&self, id: EntryId) -> (u32, bool) {
        let entry = self.entries.get(id);
        let near = &self.entries.all[id.saturating_sub(2) as usize..self.entries.all.len().min(id as usize + 3)];
        let is_flat = near.iter().filter(|other| other.line == entry.line && other.source == entry.source).count() >= 3;
        is_flat.then(|| self.record_number(id)).flatten().map_or((entry.line, false), |number| (number, true))
    }

    /// `line 181` or `record 12`, with the file's name where there are several.
    pub(crate) fn citation(&self, id: EntryId) -> String {
        let (number, is_record) = self.number(id);
        let place = format!("{} {number}", if is_record { "record" } else { "line" });
        let file = &self.source_of(id).file;
        if self.entries.sources.iter().any(|other| other.has_entries && other.file != *file) {
            format!("{file}, {place}")
        } else {
            place
        }
    }

    pub(crate) fn source_of(&self, id: EntryId) -> &crate::record::Source {
        &self.entries.sources[usize::from(self.entries.get(id).source)]
    }

    /// The entry's place on the timeline: for one without a time, that of the entry before it.
    pub(crate) fn time(&self, id: EntryId) -> Time {
        self.entries.get(id).time
    }

    pub(crate) fn own_time(&self, id: EntryId) -> Option<Time> {
        self.entries.get(id).own_time()
    }

    /// Empty unless the reader kept the text.
    pub(crate) fn text(&self, id: EntryId) -> &str {
        self.store.as_ref().map_or("", |store| store.get(self.entries.get(id).key))
    }

    pub(crate) fn has_several_sources(&self) -> bool {
        self.entries.sources.iter().filter(|source| source.has_entries).nth(1).is_some()
    }
}
