//! What records say about requests: a row for each audit event, request line and traced request.
//!
//! Rows are kept in columns, 25 bytes to a row. Clients ask the same again and again, so each distinct wording of who
//! asked what is stored once, as is each text in it. Several rows may tell of one request, and analysis joins those on
//! the audit id.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::{FixedState, RandomState};
use indexmap::IndexSet;
use strum::EnumCount;

use super::{FactId, RecordId, RowId, WordId, WordingId, grow, sparse::Sparse};
use crate::{text, time::Time};

const LONGEST_WORD: usize = 512;
const NO_DURATION: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, EnumCount)]
pub(crate) enum Column {
    /// Who authenticated. Only an audit event says.
    User,
    /// Whom the user impersonated.
    ActingAs,
    Agent,
    Address,
    /// As RBAC spells it.
    Verb,
    Group,
    /// `pods` or `pods/status`, or else the path, as `/readyz`.
    Resource,
    Namespace,
    /// Of Priority and Fairness. Only a request line says.
    Level,
}

/// The kind of record that a row came from. The later ones say more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum SeenIn {
    #[default]
    Trace,
    Line,
    Event,
}

/// What a request was, as far as findings go by it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Nature {
    #[default]
    Ordinary,
    /// A LIST with neither a limit nor a field selector.
    WholeList,
    /// The same with a label selector: the server reads all, and sends what matches.
    ListByLabel,
    /// It asks for no resource: discovery, health or metrics.
    Path,
}

/// Why a request was turned away, where its status alone does not say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Barrier {
    /// A 403 of the authorizer's, and not of admission or a quota.
    Authorization,
    /// A 429 for want of a seat, and not of a filling cache or a disruption budget.
    Fairness,
}

/// One row, as it is read.
#[derive(Default)]
pub(crate) struct Sighting<'a> {
    pub seen_in: SeenIn,
    pub audit_id: &'a str,
    pub words: [&'a str; Column::COUNT],
    pub nature: Nature,
    pub status: Option<u16>,
    pub barrier: Option<Barrier>,
    /// A watch or a stream has none: its lifetime is not slowness.
    pub duration: Option<Time>,
}

impl<'a> Sighting<'a> {
    pub fn get(&self, column: Column) -> &'a str {
        self.words[column as usize]
    }

    pub fn set(&mut self, column: Column, value: &'a str) {
        self.words[column as usize] = value;
    }
}

/// What is kept of an audit event that tells of a webhook, or that changes a CRD.
#[derive(Clone)]
pub(crate) struct Particulars {
    pub audit_id: Box<str>,
    /// The object's. Empty if the server was to generate it.
    pub name: Box<str>,
    pub is_dry_run: bool,
    pub details: Vec<AuditDetail>,
}

#[derive(Clone)]
pub(crate) enum AuditDetail {
    /// A webhook failed or said no. The fact names it and has the outcome as its role.
    Call(FactId),
    SlowCall {
        webhook: Box<str>,
        duration: Time,
    },
    Crd(Change),
    /// Its webhooks are known only if the event had a body.
    Configuration {
        change: Change,
        webhooks: Vec<Box<str>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Change {
    Created,
    Changed,
    Deleted,
}

#[derive(Clone, PartialEq, Eq, Hash, serde::Deserialize)]
pub(crate) struct Membership {
    pub webhook: Box<str>,
    pub configuration: Box<str>,
}

#[derive(Clone, Copy)]
struct Flags {
    seen_in: SeenIn,
    nature: Nature,
    barrier: Option<Barrier>,
}

#[derive(Clone, Default)]
pub(crate) struct Rows {
    /// The records that have a row.
    by_record: Sparse<()>,
    /// Hashes of the audit ids, or zero.
    ids: Vec<u64>,
    /// In microseconds, up to 71 minutes.
    durations: Vec<u32>,
    /// Zero where the record has none.
    statuses: Vec<u16>,
    flags: Vec<Flags>,
    /// They are no part of a wording: one user may have thousands.
    addresses: Vec<WordId>,
    wording_ids: Vec<WordingId>,
    wordings: Vec<[WordId; Column::COUNT]>,
    /// By a hash of their texts, so that a row takes one look-up and not one for each word.
    seen_wordings: foldhash::HashMap<u64, WordingId>,
    /// A word's id is one more than its position.
    words: IndexSet<Box<str>, RandomState>,
    pub particulars: Sparse<Particulars>,
    /// Which configuration holds which mutating webhook.
    pub memberships: IndexSet<Membership, RandomState>,
}

impl Rows {
    /// Records must come in order.
    #[inline]
    pub fn push(&mut self, record: RecordId, seen: &Sighting) {
        self.by_record.push(record, ());
        self.ids.push(if seen.audit_id.is_empty() { 0 } else { FixedState::default().hash_one(seen.audit_id) });
        self.durations.push(seen.duration.map_or(NO_DURATION, |it| it.clamp(0, Time::from(NO_DURATION - 1)) as u32));
        self.statuses.push(seen.status.unwrap_or(0));
        self.flags.push(Flags { seen_in: seen.seen_in, nature: seen.nature, barrier: seen.barrier });
        let mut texts = seen.words;
        for text in texts.iter_mut().filter(|text| text.len() > LONGEST_WORD) {
            *text = text::head(text, LONGEST_WORD);
        }
        let address = self.intern(std::mem::take(&mut texts[Column::Address as usize]));
        let wording = self.wording_of(&texts);
        self.addresses.push(address);
        self.wording_ids.push(wording);
    }

    #[inline]
    fn wording_of(&mut self, texts: &[&str; Column::COUNT]) -> WordingId {
        let mut hasher = self.words.hasher().build_hasher();
        for (column, text) in texts.iter().enumerate().filter(|(_, text)| !text.is_empty()) {
            hasher.write_usize(column);
            hasher.write(text.as_bytes());
        }
        let hash = hasher.finish();
        let is_same = |(&word, &text): (&WordId, &&str)| match word {
            WordId::NONE => text.is_empty(),
            _ => text::is_same(self.text(word), text),
        };
        if let Some(&known) = self.seen_wordings.get(&hash)
            && self.wordings[known.index()].iter().zip(texts).all(is_same)
        {
            return known;
        }
        let (wording, words) = (WordingId::at(self.wordings.len()), texts.map(|text| self.intern(text)));
        self.wordings.push(words);
        self.seen_wordings.insert(hash, wording);
        wording
    }

    pub fn grow(&mut self, times: f64) {
        grow(&mut self.ids, times);
        grow(&mut self.durations, times);
        grow(&mut self.statuses, times);
        grow(&mut self.flags, times);
        grow(&mut self.addresses, times);
        grow(&mut self.wording_ids, times);
    }

    /// Takes in those of a part that follows `before` records, and whose facts have the new ids `facts`.
    pub fn absorb(&mut self, other: Self, before: u32, facts: &[FactId]) {
        let words: Vec<_> = [WordId::NONE].into_iter().chain(other.words.iter().map(|it| self.intern(it))).collect();
        let own_wording = |wording: &[WordId; Column::COUNT]| self.wording_of(&wording.map(|word| other.text(word)));
        let wordings: Vec<_> = other.wordings.iter().map(own_wording).collect();
        self.addresses.extend(other.addresses.into_iter().map(|word| words[word.index()]));
        self.wording_ids.extend(other.wording_ids.into_iter().map(|id| wordings[id.index()]));
        self.by_record.absorb(other.by_record, before, |()| ());
        self.particulars.absorb(other.particulars, before, |mut particulars| {
            for detail in &mut particulars.details {
                if let AuditDetail::Call(fact) = detail {
                    *fact = facts[fact.index()];
                }
            }
            particulars
        });
        self.ids.extend(other.ids);
        self.durations.extend(other.durations);
        self.statuses.extend(other.statuses);
        self.flags.extend(other.flags);
        self.memberships.extend(other.memberships);
    }

    pub fn all(&self) -> impl ExactSizeIterator<Item = RowId> + use<> {
        (0..self.ids.len()).map(RowId::at)
    }

    #[inline]
    pub fn of(&self, record: RecordId) -> Option<RowId> {
        self.by_record.position(record).map(RowId::at)
    }

    /// Rows of one request have the same.
    pub fn id(&self, row: RowId) -> Option<u64> {
        Some(self.ids[row.index()]).filter(|&id| id != 0)
    }

    pub fn duration(&self, row: RowId) -> Option<Time> {
        Some(self.durations[row.index()]).filter(|&it| it != NO_DURATION).map(Time::from)
    }

    pub fn status(&self, row: RowId) -> Option<u16> {
        Some(self.statuses[row.index()]).filter(|&it| it != 0)
    }

    pub fn seen_in(&self, row: RowId) -> SeenIn {
        self.flags[row.index()].seen_in
    }

    pub fn nature(&self, row: RowId) -> Nature {
        self.flags[row.index()].nature
    }

    pub fn barrier(&self, row: RowId) -> Option<Barrier> {
        self.flags[row.index()].barrier
    }

    #[inline]
    pub fn word(&self, row: RowId, column: Column) -> WordId {
        match column {
            Column::Address => self.addresses[row.index()],
            _ => self.wordings[self.wording_ids[row.index()].index()][column as usize],
        }
    }

    pub fn has_levels(&self) -> bool {
        self.wordings.iter().any(|wording| wording[Column::Level as usize] != WordId::NONE)
    }

    pub fn text(&self, word: WordId) -> &str {
        word.index().checked_sub(1).map_or("", |index| &self.words[index])
    }

    /// Every word, in the order of their ids.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [""].into_iter().chain(self.words.iter().map(|word| &**word))
    }

    fn intern(&mut self, text: &str) -> WordId {
        if text.is_empty() {
            return WordId::NONE;
        }
        WordId::at(1 + self.words.get_index_of(text).unwrap_or_else(|| self.words.insert_full(text.into()).0))
    }
}
