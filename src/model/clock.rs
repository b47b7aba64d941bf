//! What a source shows about its clock. klog writes local time with no zone, so that has to be worked out.

use crate::time::{MINUTE, Time, Yearless};

/// Every zone is a multiple of this away from UTC.
const ZONE_STEP: Time = 15 * MINUTE;
/// A wrapper stamps a line well within this time after it was written.
const STAMPED_WITHIN: Time = 2 * MINUTE;

/// The time that a runtime, a journal or a log service put beside a line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    pub time: Yearless,
    /// How far its clock is ahead of UTC, if it says.
    pub zone: Option<Time>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Clock {
    /// How far the records' own times are ahead of UTC, as one of them says.
    pub stated_zone: Option<Time>,
    /// How far they are ahead of their stamps.
    pub lead: Option<Time>,
    pub zone_of_stamps: Option<Time>,
    /// A shared log says what its sender worked out.
    pub declared: Option<Alignment>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Alignment {
    /// Adding this gives the time on the main clock.
    Shift(Time),
    Unknown,
}

impl Clock {
    pub fn zone(&self) -> Option<Time> {
        self.stated_zone.or(self.zone_of_stamps.map(|zone| zone + self.lead.unwrap_or(0)))
    }

    /// Learns from a record that has both times, unless the stamp is of something else, such as a later upload.
    pub fn compare(&mut self, own: Yearless, stamp: Stamp) {
        let difference = own.0 - stamp.time.0;
        let lead = (difference + ZONE_STEP / 2).div_euclid(ZONE_STEP) * ZONE_STEP;
        if (difference - lead).abs() <= STAMPED_WITHIN && lead.abs() <= 26 * 60 * MINUTE {
            (self.lead, self.zone_of_stamps) = (Some(lead), stamp.zone);
        }
    }
}
