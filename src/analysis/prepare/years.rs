//! Gives each entry its year, which klog does not write.
//!
//! A stream is cut into stretches at every jump of more than a month. A stretch takes the year of a full date that
//! was written in it, or else follows its neighbour, a year apart if New Year lies between them.

use chrono::Datelike;

use crate::{
    model::{Entry, Source, Stream, YearHint},
    time::{self, DAY, Time, Yearless},
};

struct Stretch {
    /// Years after the stretch before it.
    step: i32,
    year: Option<i32>,
    /// The year is the server's own word, not a wrapper's.
    is_certain: bool,
    first: Yearless,
    last: Yearless,
    has_leap_day: bool,
}

pub(super) struct Placed {
    pub entries: Vec<Entry>,
    pub is_year_known: bool,
}

#[inline(never)]
pub(super) fn place(entries: Vec<Entry<Yearless>>, streams: &[Stream], sources: &[Source], now: Time) -> Placed {
    let hints: Vec<_> = streams.iter().map(|stream| &sources[stream.source.index()].dates[..]).collect();
    let mut streams = stretches(&entries, &hints);
    let known = streams.iter().flatten().find_map(|stretch| stretch.first.in_year(stretch.year?));
    for stretches in &mut streams {
        if stretches.iter().all(|stretch| stretch.year.is_none())
            && let Some(last) = stretches.last_mut()
        {
            last.year = Some(known.map_or_else(|| latest_year(last, now), |known| nearest_year(last.first, known)));
        }
        for at in 1..stretches.len() {
            stretches[at].year = stretches[at].year.or(stretches[at - 1].year.map(|year| year + stretches[at].step));
        }
        for at in (1..stretches.len()).rev() {
            stretches[at - 1].year =
                stretches[at - 1].year.or(stretches[at].year.map(|year| year - stretches[at].step));
        }
    }

    let start = |stretches: &Vec<Stretch>| full(stretches.first()?.first, stretches[0].year);
    let earliest = streams.iter().filter_map(start).min().unwrap_or(0);
    let mut cursors: Vec<_> = streams
        .iter()
        .map(|stretches| Cursor { stretches, time: start(stretches).unwrap_or(earliest), ..Cursor::default() })
        .collect();
    let entries = entries.into_iter().map(|entry| {
        let Entry { line, fact, record, stream, severity, form, .. } = entry;
        Entry { time: cursors[stream.index()].advance(entry.own_time()), line, fact, record, stream, severity, form }
    });
    Placed { entries: entries.collect(), is_year_known: known.is_some() }
}

/// A leap day in a year that has none becomes the first of March, and so keeps its order.
fn full(time: Yearless, year: Option<i32>) -> Option<Time> {
    time.in_year(year?).or(Yearless(time.0 + DAY).in_year(year?))
}

#[derive(Default)]
struct Cursor<'a> {
    /// The one under way, and those after it.
    stretches: &'a [Stretch],
    last: Option<Yearless>,
    /// The day for which `shift` gives the full time.
    day: std::ops::Range<Yearless>,
    shift: Time,
    time: Time,
}

impl Cursor<'_> {
    /// The full time of the stream's next entry.
    fn advance(&mut self, own: Option<Yearless>) -> Time {
        let Some(own) = own else { return self.time };
        if self.last.replace(own).is_some_and(|before| jump(before, own).is_some()) {
            (self.stretches, self.day) = (&self.stretches[1..], Default::default());
        }
        if !self.day.contains(&own) {
            let midnight = Yearless(own.0 - own.0 % DAY);
            self.day = midnight..Yearless(midnight.0 + DAY);
            self.shift = full(midnight, self.stretches[0].year).unwrap_or(0) - midnight.0;
        }
        self.time = own.0 + self.shift;
        self.time
    }
}

/// How many years a jump between two yearless times crosses.
fn jump(from: Yearless, to: Yearless) -> Option<i32> {
    match to.0 - from.0 {
        step if step < -35 * DAY => Some(1),
        step if step > 330 * DAY => Some(-1),
        step if step > 35 * DAY => Some(0),
        _ => None,
    }
}

#[inline(never)]
fn stretches(entries: &[Entry<Yearless>], hints: &[&[YearHint]]) -> Vec<Vec<Stretch>> {
    let leap_day = Yearless::new(2, 29, 0)..Yearless::new(3, 1, 0);
    let mut all: Vec<Vec<Stretch>> = hints.iter().map(|_| Vec::new()).collect();
    let mut hints: Vec<_> = hints.iter().map(|hints| hints.iter().peekable()).collect();
    let take = |stretch: &mut Stretch, hint: &YearHint| {
        if !stretch.is_certain && (hint.is_own || stretch.year.is_none()) {
            (stretch.year, stretch.is_certain) = (Some(nearest_year(stretch.last, hint.date)), hint.is_own);
        }
    };
    for entry in entries.iter().filter(|entry| entry.form.is_timed()) {
        let (stretches, time) = (&mut all[entry.stream.index()], entry.time);
        if let Some(step) = stretches.last().map_or(Some(0), |stretch| jump(stretch.last, time)) {
            stretches.push(Stretch {
                step,
                year: None,
                is_certain: false,
                first: time,
                last: time,
                has_leap_day: false,
            });
        }
        let Some(stretch) = stretches.last_mut() else { continue };
        stretch.last = time;
        stretch.has_leap_day |= leap_day.contains(&Some(time));
        while let Some(hint) = hints[entry.stream.index()].next_if(|hint| hint.record <= entry.record) {
            take(stretch, hint);
        }
    }
    for (stretches, mut hints) in all.iter_mut().zip(hints) {
        if let Some((stretch, hint)) = stretches.last_mut().zip(hints.next()) {
            take(stretch, hint);
        }
    }
    all
}

/// The year that puts a yearless time closest to a full one.
fn nearest_year(yearless: Yearless, near: Time) -> i32 {
    let year = time::civil(near).year();
    (year - 1..=year + 1)
        .min_by_key(|&year| yearless.in_year(year).map_or(Time::MAX, |time| (time - near).abs()))
        .unwrap_or(year)
}

/// A log is not from the future, though its zone may be a day ahead.
fn latest_year(stretch: &Stretch, now: Time) -> i32 {
    let this_year = time::civil(now + DAY).year();
    let is_past = |&year: &i32| stretch.last.in_year(year).is_some_and(|time| time <= now + DAY);
    let fits = |&year: &i32| !stretch.has_leap_day || time::date(year as u32, 2, 29).is_some();
    (this_year - 8..=this_year).rev().filter(fits).find(is_past).unwrap_or(this_year)
}
