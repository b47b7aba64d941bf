//! An episode is one advice and one subject, until it falls silent for much longer than it has been repeating.

use indexmap::IndexMap;

use super::{Finding, Log, Step};
use crate::{
    pass,
    record::{EntryId, values::Captured},
    rules::{
        Advice, Level, Mark,
        causes::{self, Cause},
        storage,
        template::Names,
        webhook,
    },
    sort::SortByNumber,
    time::{HOUR, MINUTE, SECOND, Time},
    words,
};

/// A notice that has lasted this long, and goes on to the log's end, is a problem.
const LASTING: Time = 3 * MINUTE;
/// Controllers back off to 1,000 s at most. What comes more rarely is a series of mishaps, and no lasting fault.
const SLOWEST_RETRY: Time = 20 * MINUTE;
const MOST_STEPS: usize = 8;

pub(super) struct Episode<'a> {
    log: &'a Log,
    pub advice: &'static Advice,
    pub entries: &'a [EntryId],
    pub names: Names,
    pub count: usize,
    pub unit: &'static str,
    /// The cause that the advice speaks of.
    cause: Option<&'static Cause>,
    /// Where the cause changes, with the first entry.
    pub turns: Vec<(EntryId, Option<&'static Cause>)>,
}

impl<'a> Episode<'a> {
    pub fn split(log: &'a Log, advice: &'static Advice, entries: &'a [EntryId]) -> Vec<Self> {
        let time = |at: usize| log.time(entries[at]);
        let (mut cuts, mut start) = (Vec::new(), 0);
        pass::each(1..entries.len(), |at| {
            let (silence, so_far) = (time(at) - time(at - 1), time(at - 1) - time(start));
            if silence > advice.pause && silence / 3 > so_far {
                cuts.push((at, silence));
                start = at;
            }
        });
        // What keeps coming back at a steady pace is one thing that retries slowly. Each outage is its own, though.
        if cuts.len() >= 3 && advice.id != storage::UNREACHABLE.id {
            let mut silences: Vec<_> = cuts.iter().map(|cut| cut.1).collect();
            silences.sort_by_number(|&silence| silence);
            let usual = silences[cuts.len() / 2];
            cuts.retain(|&(_, silence)| silence / 4 > usual);
        }
        let bounds: Vec<_> = [0].into_iter().chain(cuts.iter().map(|cut| cut.0)).chain([entries.len()]).collect();
        bounds
            .windows(2)
            .filter(|bounds| bounds[0] < bounds[1])
            .map(|bounds| Self::new(log, advice, &entries[bounds[0]..bounds[1]]))
            .collect()
    }

    pub fn new(log: &'a Log, advice: &'static Advice, entries: &'a [EntryId]) -> Self {
        let length = log.time(entries[entries.len() - 1]) - log.time(entries[0]);
        let advice = advice.lasting.filter(|_| length > 30 * SECOND).unwrap_or(advice);
        let mut episode = Self {
            log,
            advice,
            entries,
            names: Names::default(),
            count: entries.len(),
            unit: advice.unit,
            cause: None,
            turns: Vec::new(),
        };
        if advice.printed_many_ways {
            let mut by_rule = IndexMap::<_, usize>::new();
            entries
                .iter()
                .map(|&id| log.entries.get(id))
                .for_each(|it| *by_rule.entry((it.mark() != Mark::Echo, it.rule)).or_default() += 1);
            episode.count =
                by_rule.iter().map(|(&(is_exact, _), &count)| (is_exact, count)).max().map_or(0, |most| most.1);
        }
        episode.read_captures();
        episode
    }

    fn read_captures(&mut self) {
        let mut values = IndexMap::<u32, (Captured, Option<&'static Cause>), foldhash::fast::RandomState>::default();
        let (mut last_value, mut known) = (None, None::<(Captured, &'static Cause)>);
        pass::each(self.entries.iter(), |&id| {
            let entry = self.log.entries.get(id);
            if entry.mark() == Mark::Trace || last_value.replace(entry.value) == Some(entry.value) {
                return;
            }
            let (captured, cause) = *values.entry(entry.value).or_insert_with(|| {
                let captured = self.log.entries.captured(entry);
                (
                    captured,
                    self.advice.causes.map(|table| table.named(captured.cause)).filter(|cause| !cause.why.is_empty()),
                )
            });
            let is_turn = self
                .turns
                .last()
                .is_none_or(|(_, before)| cause.is_some() && cause.map(|it| it.name) != before.map(|it| it.name));
            if is_turn && self.turns.len() < MOST_STEPS {
                self.turns.push((id, cause));
            }
            // The latest cause is the one to mend. A client that gave up says nothing about it.
            if let Some(cause) = cause.filter(|cause| known.is_none() || !matches!(cause.name, "canceled" | "other")) {
                known = Some((captured, cause));
            }
        });

        let first = |part: fn(&Captured<'a>) -> &'a str| {
            known
                .iter()
                .map(|known| &known.0)
                .chain(values.values().map(|value| &value.0))
                .map(part)
                .find(|text| !text.is_empty())
                .unwrap_or_default()
        };
        let (detail, note) = (first(|it| it.detail), first(|it| it.note));
        let details: indexmap::IndexSet<_> =
            values.values().map(|value| value.0.detail).filter(|it| !it.is_empty()).collect();
        let (namespace, service) = webhook::service_of(detail).unwrap_or_default();
        self.cause = known.map(|known| known.1);
        self.names
            .set("subject", first(|it| it.subject))
            .set("detail", detail.trim_end_matches('.'))
            .set("note", note)
            .set("details", words::list(details, 4))
            .set("namespace", namespace)
            .set("service", service)
            .set("host", detail.rsplit_once(':').map_or(detail, |(host, _)| host))
            .set("validity", causes::explain_validity(note))
            .set("count", words::count(self.count, self.unit));
        if self.advice.printed_many_ways && self.count == 1 {
            self.names.set("count", "");
        }
        let label = self.cause.map(|cause| self.names.text(cause.label)).unwrap_or_default();
        self.names.set("label", label);
    }

    pub fn finding(&self) -> Finding {
        let Self { log, advice, names, .. } = self;
        let (first, last) = (self.entries[0], self.entries[self.entries.len() - 1]);
        let span = (log.time(first), log.time(last).max(log.time(first)));
        let of_cause = |part: fn(&Cause) -> &'static str| self.cause.map_or("", part);
        let command = names.command(of_cause(|cause| cause.command));
        // A cause's next step leads up to its command, so the two go together.
        let fits = !command.is_empty() || of_cause(|cause| cause.command).is_empty();
        let or_advice = |text: &str, general| {
            Some(names.text(text)).filter(|text| !text.is_empty()).unwrap_or_else(|| names.text(general))
        };

        let longest_pause =
            self.entries.windows(2).map(|pair| log.time(pair[1]) - log.time(pair[0])).max().unwrap_or(0);
        let silence = log.runs.end_of_server(&log.entries, last).map_or(0, |end| end - span.1).max(0);
        let ongoing = log.own_time(last).is_some() && silence <= (2 * longest_pause).max(10 * SECOND);
        let keeps_coming =
            self.count >= 4 && (LASTING..=self.count as Time * SLOWEST_RETRY).contains(&(span.1 - span.0));
        let is_lasting = advice.level == Level::Notice && ongoing && keeps_coming;
        Finding {
            id: advice.id,
            level: if is_lasting { Level::Problem } else { advice.level },
            title: names.text(advice.title),
            subject: Some(names.text("{subject}")).filter(|subject| !subject.is_empty()),
            impact: names.text(advice.impact),
            cause: or_advice(of_cause(|cause| cause.why), advice.cause),
            unknown: names.text(advice.unknown),
            status: self.status(span, silence, ongoing),
            next_step: or_advice(if fits { of_cause(|cause| cause.next_step) } else { "" }, advice.next_step),
            command: if command.is_empty() { names.command(advice.command) } else { command },
            way_out: None,
            count: self.count,
            unit: self.unit,
            entries: self.entries.into(),
            steps: self.steps(),
            span,
            ongoing,
            raced_with: None,
            stalls: Vec::new(),
            caused_by: None,
        }
    }

    fn steps(&self) -> Vec<Step> {
        let quote = |id| {
            let message = words::first_line(self.log.entries.example(self.log.entries.get(id)));
            words::printable(&words::shorten(message, 160))
        };
        let mut steps = Vec::new();
        for &(entry, cause) in &self.turns {
            let label = cause.map(|cause| self.names.text(cause.label)).filter(|label| !label.is_empty());
            let text = match (steps.is_empty(), label) {
                (true, Some(label)) if self.entries.len() > 1 => format!("First: {label}"),
                (true, _) => quote(entry),
                (false, label) => format!("Then: {}", label.unwrap_or_else(|| quote(entry))),
            };
            steps.push(Step { entry, text });
        }
        let last = self.entries[self.entries.len() - 1];
        if steps.last().is_none_or(|step| step.entry != last) {
            steps.push(Step {
                entry: last,
                text: format!(
                    "The last of {}",
                    words::count(
                        self.entries.len(),
                        if self.count == self.entries.len() { self.unit } else { "record" }
                    )
                ),
            });
        }
        steps
    }

    fn status(&self, (first, last): (Time, Time), silence: Time, ongoing: bool) -> String {
        if self.entries.iter().all(|&id| self.log.own_time(id).is_none()) {
            return "The text gives no time for it, so it cannot tell whether this still happens.".into();
        }
        let (length, at) = (last - first, self.log.when(last));
        let seen = if self.count == 1 {
            format!("Seen once, at {at}.")
        } else {
            let per = |unit: Time, name| {
                Some(self.count as Time * unit / length.max(1))
                    .filter(|&rate| rate >= 2 && length >= unit)
                    .map(|rate| format!(", about {} {name}", words::number(rate as usize)))
            };
            let rate = per(SECOND, "a second")
                .or_else(|| per(MINUTE, "a minute"))
                .or_else(|| per(HOUR, "an hour"))
                .unwrap_or_default();
            format!("Last seen at {at}: {} in {}{rate}.", words::count(self.count, self.unit), words::duration(length))
        };
        match (ongoing, silence < SECOND) {
            (true, true) => format!("{seen} The log ends there, so it may still be going on."),
            (true, false) => format!(
                "{seen} The log ends {} later, too soon to tell whether it has stopped.",
                words::duration(silence)
            ),
            (false, _) => format!("{seen} The log goes on for {} without another.", words::duration(silence)),
        }
    }
}
