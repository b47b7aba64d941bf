//! Tells where a stretch of lines that is newest first begins.

use super::trend::{FALLS, RISES, TimeTrend, time_in, trace_in};
use crate::{input::section::FileSection, syntax::line, text, time::MILLISECOND};

/// What the lines ahead show about their order.
pub(in crate::input) enum OrderAhead {
    NewestFirst,
    /// No stretch that is newest first begins within this many bytes.
    InOrder(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    InLog,
    StartOfSection,
}

impl OrderAhead {
    /// In the middle of a log, one step forward settles it.
    pub fn of(text: &str) -> Self {
        Self::scan(text, Place::InLog)
    }

    /// A file or a section is judged on more lines, and a short one on what it has.
    pub fn of_section(text: &str) -> Self {
        Self::scan(text, Place::StartOfSection)
    }

    fn scan(text: &str, place: Place) -> Self {
        let (spare_rises, falls_at_end) = if place == Place::InLog { (0, FALLS) } else { (RISES / 2, 2) };
        let mut trend = TimeTrend::default();
        let mut at = 0;
        let mut settled = None;
        let mut trace = None;
        let mut start_of_record = 0;
        let mut first = None;
        let mut follows_rows = false;
        for line in text::whole_lines(text).take_while(|line| FileSection::opened_by(line.trim_ascii()).is_none()) {
            let id = trace_in(line);
            if id.is_none() || id != trace {
                trace = id;
                start_of_record = at;
            }
            at += line.len();
            // The rows of JSON Lines are judged once their streams are known.
            let is_row = line.starts_with("{\"") && !line::is_json_record(line);
            follows_rows |= is_row && first.is_none();
            let Some(time) = (if is_row { None } else { time_in(line) }) else { continue };
            // So it does not matter at which of the lines before a record the order is judged.
            let follows_other_lines = place == Place::InLog && first.is_none() && start_of_record > 0;
            if follows_rows || follows_other_lines {
                return Self::InOrder(start_of_record);
            }
            first.get_or_insert(start_of_record);
            if trend.last.is_some() {
                settled = settled.filter(|_| trend.falls > 0 || trend.rises > 0).or(Some(start_of_record));
            }
            trend.add(time);
            if trend.is_falling() {
                return Self::NewestFirst;
            }
            if trend.rises > trend.falls + spare_rises || trend.rises > 2 * FALLS {
                return Self::InOrder(settled.unwrap_or(at));
            }
        }
        if trend.leans() && trend.falls >= falls_at_end && trend.sum < -MILLISECOND {
            return Self::NewestFirst;
        }
        // Records that only came into sight are judged when they are reached.
        Self::InOrder(first.filter(|&start| start > 0).or(settled).unwrap_or(at / 2))
    }
}
