//! Filters and groups the table of requests. The page, the command line and the reports all ask through this.

use std::{cmp::Reverse, ops::RangeInclusive};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Request, Traffic};
use crate::{
    Log,
    model::{
        EntryId, WordId,
        traffic::{Column, SeenIn},
    },
    time::{MILLISECOND, Time},
};

/// The server traces a request from this on.
pub(crate) const SLOW: Time = 500 * MILLISECOND;
/// A client can make up any number of groups.
const MOST_NAMESAKES: usize = 100;

/// What requests are grouped and filtered by. The names are on the command line and in links.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Key {
    /// The user, or else the agent.
    Client,
    User,
    Agent,
    Address,
    Verb,
    Resource,
    Namespace,
    Status,
    Priority,
}

/// A value that a request must have. An empty one asks for those of which no record says, and `5xx` for a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub key: Key,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Filter {
    pub terms: Vec<Term>,
    pub only_slow: bool,
}

/// A key's value in a request.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Code {
    /// A word's id, or a status.
    number: u32,
    /// The API group of a resource whose name another group has too.
    group: Option<WordId>,
}

/// The codes that meet a [`Term`].
#[derive(Clone)]
struct Wanted {
    numbers: RangeInclusive<u32>,
    /// `None` takes any.
    group: Option<WordId>,
}

impl From<u32> for Code {
    fn from(number: u32) -> Self {
        Self { number, group: None }
    }
}

/// The figures of some requests. Times are of those that have a duration.
#[derive(Default)]
pub(crate) struct Tally {
    pub count: usize,
    pub time: Time,
    pub forbidden: usize,
    pub throttled: usize,
    pub failed: usize,
    /// The slowest, or else the first.
    pub worst: Option<EntryId>,
    longest: Option<Time>,
    durations: Vec<u32>,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, traffic: &Traffic, request: &Request) {
        self.count += 1;
        match traffic.status(request) {
            Some(403) => self.forbidden += 1,
            Some(429) => self.throttled += 1,
            Some(500..) => self.failed += 1,
            _ => {}
        }
        let duration = traffic.duration(request);
        if self.worst.is_none() || duration > self.longest {
            (self.worst, self.longest) = (Some(request.entry), duration);
        }
        self.time += duration.unwrap_or(0);
        self.durations.extend(duration.map(|duration| duration as u32));
    }

    /// By nearest rank.
    pub fn percentile(&mut self, percent: usize) -> Option<Time> {
        let rank = (self.durations.len() as u64 * percent as u64).div_ceil(100).checked_sub(1)?;
        Some(Time::from(*self.durations.select_nth_unstable(rank as usize).1))
    }
}

impl Traffic {
    #[inline]
    pub fn code(&self, request: &Request, key: Key) -> Code {
        let column = match key {
            Key::Status => return u32::from(self.status(request).unwrap_or(0)).into(),
            Key::Client => return self.client(request).0.into(),
            Key::User => Column::User,
            Key::Agent => Column::Agent,
            Key::Address => Column::Address,
            Key::Verb => Column::Verb,
            Key::Resource => {
                let resource = self.word(request, Column::Resource);
                let has_namesake = self.groups_with(resource).len() > 1;
                return Code { number: resource.0, group: has_namesake.then(|| self.word(request, Column::Group)) };
            }
            Key::Namespace => Column::Namespace,
            Key::Priority => Column::Level,
        };
        self.word(request, column).0.into()
    }

    fn groups_with(&self, resource: WordId) -> &[WordId] {
        let groups = self.groups.get_or_init(|| {
            let mut groups = foldhash::HashMap::<_, Vec<_>>::default();
            for request in &self.all {
                let group = self.word(request, Column::Group);
                let known = groups.entry(self.word(request, Column::Resource)).or_default();
                if !known.contains(&group) && known.len() < MOST_NAMESAKES {
                    known.push(group);
                }
            }
            groups
        });
        groups.get(&resource).map_or(&[], Vec::as_slice)
    }

    pub fn value(&self, key: Key, Code { number, group }: Code) -> String {
        if key == Key::Status && number != 0 {
            return number.to_string();
        }
        let word = self.rows().text(WordId(number));
        match group.map(|group| self.rows().text(group)) {
            None | Some("") => word.into(),
            Some(group) => {
                let (resource, subresource) = word.split_at(word.find('/').unwrap_or(word.len()));
                format!("{resource}.{group}{subresource}")
            }
        }
    }

    /// The value of any key but the status.
    pub fn name(&self, request: &Request, key: Key) -> &str {
        self.rows().text(WordId(self.code(request, key).number))
    }

    pub fn matching<'a>(&'a self, filter: &Filter) -> impl Iterator<Item = &'a Request> + Clone + use<'a> {
        let terms: Vec<_> = filter.terms.iter().map(|term| (term.key, self.wanted_by(term))).collect();
        let only_slow = filter.only_slow && self.is_complete();
        self.all.iter().filter(move |request| {
            let has = |(key, wanted): &(Key, Option<Wanted>)| {
                let Some(wanted) = wanted else { return false };
                let code = self.code(request, *key);
                wanted.numbers.contains(&code.number) && wanted.group.is_none_or(|group| code.group == Some(group))
            };
            terms.iter().all(has) && (!only_slow || self.duration(request) >= Some(SLOW))
        })
    }

    /// `None` if no request can have the value.
    fn wanted_by(&self, Term { key, value }: &Term) -> Option<Wanted> {
        if *key == Key::Resource
            && let Some(namesake) = self.namesake(value)
        {
            return Some(namesake);
        }
        let numbers = match (key, value.strip_suffix("xx")) {
            (Key::Status, _) if value.is_empty() => Some(0..=0),
            (Key::Status, Some(class)) => class.parse::<u8>().ok().map(|it| u32::from(it) * 100).map(|it| it..=it + 99),
            (Key::Status, None) => value.parse().ok().map(|status| status..=status),
            _ => self.rows().texts().position(|text| text == value).map(|word| word as u32..=word as u32),
        };
        Some(Wanted { numbers: numbers?, group: None })
    }

    /// The resource that goes by this value, if it shares its name with another.
    fn namesake(&self, value: &str) -> Option<Wanted> {
        let name = value.split(['.', '/']).next()?;
        let alike = self.rows().texts().zip(0..).filter(|(text, _)| text.starts_with(name));
        let shared = alike.map(|(_, number)| (number, self.groups_with(WordId(number)))).filter(|it| it.1.len() > 1);
        let mut codes =
            shared.flat_map(|(number, groups)| groups.iter().map(move |&group| Code { number, group: Some(group) }));
        let Code { number, group } = codes.find(|&code| self.value(Key::Resource, code) == value)?;
        Some(Wanted { numbers: number..=number, group })
    }

    /// The most frequent first.
    #[inline(never)]
    pub fn tallies<'a>(&self, requests: impl Iterator<Item = &'a Request>, key: Key) -> Vec<(Code, Tally)> {
        let mut groups = IndexMap::<Code, Tally, foldhash::fast::RandomState>::default();
        for request in requests {
            groups.entry(self.code(request, key)).or_default().add(self, request);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, tally)| Reverse(tally.count));
        groups
    }
}

impl Log {
    /// `None` if the entry tells of no request.
    pub(crate) fn seen_in(&self, entry: EntryId) -> Option<SeenIn> {
        let rows = self.traffic.rows();
        rows.of(self.entries.get(entry).record).map(|row| rows.seen_in(row))
    }

    /// Whether it was answered in the range, or was slow and waited in it.
    pub(crate) fn was_under_way(&self, request: &Request, (from, to): (Time, Time)) -> bool {
        let end = self.time(request.entry);
        let began_in_time = |duration| duration >= SLOW && end - duration <= to;
        end >= from && (end <= to || self.traffic.duration(request).is_some_and(began_in_time))
    }
}
