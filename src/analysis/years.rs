//! Gives each entry its year, which klog does not write.
//!
//! A source is cut into stretches at every jump of more than a month. A stretch takes the year of a full date that
//! was written in it, or else follows its neighbour, a year apart if New Year lies between them.

use chrono::Datelike;

use crate::{
    pass,
    record::{Entries, Entry, SourceId},
    time::{self, DAY, Time},
};

struct Stretch {
    /// Years after the stretch before it.
    step: i32,
    year: Option<i32>,
    /// The year is the server's own word, not a wrapper's.
    is_certain: bool,
    /// Yearless.
    first: Time,
    last: Time,
    has_leap_day: bool,
}

/// Turns yearless times into full ones. Returns whether the log gave a year.
pub(super) fn place(entries: &mut Entries, now: Time) -> bool {
    let mut sources = stretches(entries);
    let known = sources.iter().flatten().find_map(|stretch| time::in_year(stretch.first, stretch.year?));
    for stretches in &mut sources {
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

    // A leap day in a year that has none becomes the first of March, and so keeps its order.
    let full = |yearless: Time, year: Option<i32>| {
        year.and_then(|year| time::in_year(yearless, year).or(time::in_year(yearless + DAY, year)))
    };
    let starts: Vec<_> = sources.iter().map(|stretches| full(stretches.first()?.first, stretches[0].year)).collect();
    let earliest = starts.iter().flatten().min().copied().unwrap_or(0);
    let mut cursors: Vec<_> =
        starts.iter().map(|start| Cursor { time: start.unwrap_or(earliest), ..Cursor::default() }).collect();
    pass::each(entries.all.iter_mut().filter(|entry| entry.source != SourceId::MAX), |entry| {
        let source = usize::from(entry.source);
        let cursor = &mut cursors[source];
        if entry.is(Entry::TIMED) {
            if cursor.yearless.replace(entry.time).is_some_and(|before| jump(before, entry.time).is_some()) {
                (cursor.stretch, cursor.day) = (cursor.stretch + 1, 0..0);
            }
            if !cursor.day.contains(&entry.time) {
                let midnight = entry.time - entry.time % DAY;
                cursor.day = midnight..midnight + DAY;
                cursor.shift = full(midnight, sources[source][cursor.stretch].year).unwrap_or(0) - midnight;
            }
            cursor.time = entry.time + cursor.shift;
        }
        entry.time = cursor.time;
    });
    known.is_some()
}

#[derive(Default)]
struct Cursor {
    stretch: usize,
    yearless: Option<Time>,
    /// The yearless day for which `shift` gives the full time.
    day: std::ops::Range<Time>,
    shift: Time,
    time: Time,
}

/// How many years a jump between two yearless times crosses.
fn jump(from: Time, to: Time) -> Option<i32> {
    match to - from {
        step if step < -35 * DAY => Some(1),
        step if step > 330 * DAY => Some(-1),
        step if step > 35 * DAY => Some(0),
        _ => None,
    }
}

fn stretches(entries: &Entries) -> Vec<Vec<Stretch>> {
    let leap_day = time::yearless(2, 29).map_or(0..0, |day| day..day + DAY);
    let mut all: Vec<Vec<Stretch>> = entries.sources.iter().map(|_| Vec::new()).collect();
    let mut hints: Vec<_> = entries.sources.iter().map(|source| source.dates.iter().peekable()).collect();
    let take = |stretch: &mut Stretch, hint: &crate::record::YearHint| {
        if !stretch.is_certain && (hint.by_server || stretch.year.is_none()) {
            (stretch.year, stretch.is_certain) = (Some(nearest_year(stretch.last, hint.date)), hint.by_server);
        }
    };
    pass::each(
        (0..).zip(&entries.all).filter(|(_, entry)| entry.source != SourceId::MAX && entry.is(Entry::TIMED)),
        |(id, entry)| {
            let (stretches, time) = (&mut all[usize::from(entry.source)], entry.time);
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
            let Some(stretch) = stretches.last_mut() else { return };
            stretch.last = time;
            stretch.has_leap_day |= leap_day.contains(&time);
            while let Some(hint) = hints[usize::from(entry.source)].next_if(|hint| hint.entry <= id) {
                take(stretch, hint);
            }
        },
    );
    for (stretches, mut hints) in all.iter_mut().zip(hints) {
        if let Some((stretch, hint)) = stretches.last_mut().zip(hints.next()) {
            take(stretch, hint);
        }
    }
    all
}

/// The year that puts a yearless time closest to a full one.
fn nearest_year(yearless: Time, near: Time) -> i32 {
    let year = time::civil(near).year();
    (year - 1..=year + 1)
        .min_by_key(|&year| time::in_year(yearless, year).map_or(Time::MAX, |time| (time - near).abs()))
        .unwrap_or(year)
}

/// A log is not from the future, though its zone may be a day ahead.
fn latest_year(stretch: &Stretch, now: Time) -> i32 {
    let this_year = time::civil(now + DAY).year();
    let is_past = |&year: &i32| time::in_year(stretch.last, year).is_some_and(|time| time <= now + DAY);
    let fits = |&year: &i32| !stretch.has_leap_day || time::date(year as u32, 2, 29).is_some();
    (this_year - 8..=this_year).rev().filter(fits).find(is_past).unwrap_or(this_year)
}
