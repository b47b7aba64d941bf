//! The rows of the timeline and their marks, built once for a log.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use super::{
    axis,
    calls::Calls,
    caption::Caption,
    cluster::{Mark, Marks},
    faults, installations,
    rates::Rates,
    runs,
    scale::Scale,
    shapes::Tone,
    start_up, webhooks,
};
use crate::{
    Log,
    analysis::{runs::PhaseName, traffic::changes::Edit},
    model::EntryId,
    phrase, text,
    time::{Span, Time},
    view::viewpoint::Selection,
};

/// Further installations, webhooks or servers share one last row.
const MOST_ROWS: usize = 300;

/// The list can be filtered by each. `Crds` and `Services` are parts of `Installations`, and have no rows of their own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Lane {
    Phases,
    Findings,
    Installations,
    Crds,
    Services,
    Webhooks,
    Slow,
    Requests,
    Records,
}

impl Lane {
    pub const ALL: [Self; 9] = [
        Self::Phases,
        Self::Findings,
        Self::Installations,
        Self::Crds,
        Self::Services,
        Self::Webhooks,
        Self::Slow,
        Self::Requests,
        Self::Records,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Phases => "Phases",
            Self::Findings => "Findings",
            Self::Installations => "Installations",
            Self::Crds => "CRD installations",
            Self::Services => "Services",
            Self::Webhooks => "Webhooks",
            Self::Slow => "Slow requests",
            Self::Requests => "Requests",
            Self::Records => "All records",
        }
    }
}

/// What a row's marks stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Excerpt,
    Phase(PhaseName),
    /// A run of another component.
    Process,
    FailedRun,
    /// The part of a run that a fault touched.
    Impaired,
    Milestone,
    Service,
    Use,
    /// A burst of API groups that the log does not show to be new.
    Change,
    /// A burst of an installation with CRDs.
    Install,
    /// A burst of one with only Services.
    Application,
    /// From the creation of an installation's pods until they were ready.
    Starting,
    Wait,
    /// A write to a CRD or a webhook configuration.
    Edit,
    Request,
    SlowCall,
    Denied,
    FailedOpen,
    Notice,
    FailedClosed,
    FailedConversion,
    Problem,
    BadEnding,
}

pub(crate) struct Track {
    pub kind: Kind,
    pub marks: Marks,
}

/// A row as the label column shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub lane: Lane,
    pub text: String,
    /// A count beside a lane's title.
    pub note: String,
    /// It heads its lane.
    pub is_head: bool,
    /// It holds phases, with milestones under them.
    pub is_tall: bool,
    /// Its colour in a chart.
    pub swatch: Option<Tone>,
    pub selection: Option<Selection>,
    pub quiet: Option<Quiet>,
}

/// Of an installation with no fault that took little time. It may share its line with others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quiet {
    pub has_crds: bool,
    pub start: Time,
}

pub(crate) struct Row {
    pub label: Label,
    pub tracks: Vec<Track>,
    pub caption: Caption,
    /// For an effect, when its first cause began.
    pub hangs_from: Option<Time>,
    /// The whole lane's marks. They are copied only once it is folded.
    merged: OnceCell<Vec<Track>>,
}

pub(crate) struct Lanes {
    pub rows: Vec<Row>,
    pub scale: Scale,
    /// The phases of a start-up that has a strip of its own.
    pub start_up: Option<Row>,
    /// It is shaded across all lanes.
    pub incident: Option<Span>,
    /// The times of info, warning and error records, each in order.
    pub density: [Vec<Time>; 3],
    pub(super) calls: Calls,
    pub(super) rates: Rates,
}

/// A row while it is built.
pub(super) struct Draft {
    text: String,
    pub caption: Caption,
    pub quiet: Option<Quiet>,
    pub selection: Option<Selection>,
    pub hangs_from: Option<Time>,
    pub swatch: Option<Tone>,
    marks: Vec<(Kind, Vec<Mark>)>,
}

impl Draft {
    pub fn new(text: &str) -> Self {
        Self {
            text: text::printable(text),
            caption: Caption::default(),
            quiet: None,
            selection: None,
            hangs_from: None,
            swatch: None,
            marks: Vec::new(),
        }
    }

    pub fn selecting(self, selection: Selection) -> Self {
        Self { selection: Some(selection), ..self }
    }

    pub fn add(&mut self, kind: Kind, marks: impl IntoIterator<Item = Mark>) {
        match self.marks.iter_mut().find(|known| known.0 == kind) {
            Some((_, known)) => known.extend(marks),
            None => self.marks.push((kind, marks.into_iter().collect())),
        }
    }

    pub fn mark_count(&self) -> usize {
        self.marks.iter().map(|(_, marks)| marks.len()).sum()
    }

    pub fn finish(self, lane: Lane, is_head: bool, note: String) -> Row {
        let tracks: Vec<_> = self
            .marks
            .into_iter()
            .filter(|it| !it.1.is_empty())
            .map(|(kind, marks)| Track { kind, marks: Marks::new(marks) })
            .collect();
        let is_tall = tracks.iter().any(|track| matches!(track.kind, Kind::Phase(_) | Kind::Excerpt));
        Row {
            label: Label {
                lane,
                text: self.text,
                note,
                is_head,
                is_tall,
                swatch: self.swatch,
                selection: self.selection,
                quiet: self.quiet,
            },
            tracks,
            caption: self.caption,
            hangs_from: self.hangs_from,
            merged: OnceCell::new(),
        }
    }
}

impl Row {
    /// One track of each kind, so that marks cluster across rows. It leaves out waits and the steps inside an
    /// installation, and the writes to a configuration, which would count once for each of its webhooks.
    pub fn merge<'a>(rows: impl Iterator<Item = &'a Row>) -> Row {
        let mut all = Draft::new("");
        for row in rows {
            let has_bursts = row.tracks.iter().any(|track| track.kind.is_burst());
            let is_detail =
                |kind: Kind| matches!(kind, Kind::Wait | Kind::Starting | Kind::Edit) || kind.is_step() && has_bursts;
            for track in row.tracks.iter().filter(|track| !is_detail(track.kind)) {
                all.add(track.kind, track.marks.all.iter().copied());
            }
        }
        all.finish(Lane::Installations, false, String::new())
    }
}

impl Kind {
    pub fn is_burst(self) -> bool {
        matches!(self, Self::Install | Self::Application | Self::Change)
    }

    /// It lies on an installation's bar.
    pub fn is_step(self) -> bool {
        matches!(self, Self::Service | Self::Use)
    }
}

/// The entries that a lane has marks for, in order.
pub(crate) fn drawn_by(log: &Log, lane: Lane) -> Vec<EntryId> {
    let rows = match lane {
        Lane::Phases => runs::rows(log),
        Lane::Findings => faults::rows(log),
        Lane::Installations => installations::rows(log),
        Lane::Webhooks => webhooks::rows(log, &Calls::of(log)),
        Lane::Slow => vec![slow_requests(log)],
        Lane::Requests => return log.traffic.all.iter().map(|request| request.entry).collect(),
        Lane::Crds | Lane::Services | Lane::Records => Vec::new(),
    };
    let marks = rows.into_iter().flat_map(|row| row.marks).flat_map(|(_, marks)| marks);
    let mut entries: Vec<_> = marks.map(|mark| mark.entry).collect();
    entries.sort_unstable();
    entries
}

fn slow_requests(log: &Log) -> Draft {
    let mut row = Draft::new(Lane::Slow.title());
    row.caption = Caption::of([log.describe_slowest()]);
    let marks = log.slow.requests().map(|traced| {
        let Span { start, end } = traced.span(&log.entries);
        Mark { start, end, entry: traced.entry }
    });
    row.add(Kind::Request, marks);
    row
}

impl Lanes {
    #[inline(never)]
    pub fn of(log: &Log) -> Self {
        let mut lanes = Self {
            rows: Vec::new(),
            scale: axis::scale(log),
            start_up: start_up::row(log),
            incident: faults::incident(log),
            density: Default::default(),
            calls: Calls::of(log),
            rates: Rates::of(log),
        };
        for (times, count) in lanes.density.iter_mut().zip(log.severity) {
            times.reserve(count);
        }
        for entry in log.entries.all.iter().filter(|entry| entry.form.is_timed()) {
            lanes.density[(entry.severity as usize).min(2)].push(entry.time);
        }
        lanes.density.iter_mut().for_each(|times| times.sort());

        lanes.runs(log);
        lanes.findings(log);
        lanes.lane(Lane::Installations, count(log.installations.all.len()), installations::rows(log));
        let hooks = webhooks::rows(log, &lanes.calls);
        lanes.lane(Lane::Webhooks, count(hooks.len()), hooks);
        lanes.lane(Lane::Requests, count(log.traffic.all.len()), lanes.rates.legend());
        lanes.lane_with_head(Lane::Slow, slow_requests(log), count(log.slow.requests), Vec::new());
        lanes.rows.push(Draft::new(Lane::Records.title()).finish(Lane::Records, true, String::new()));
        if lanes.incident.is_some() {
            lanes.put_trouble_first();
        }
        lanes
    }

    /// What a lane's head shows while it is folded.
    pub fn merged<'a>(&self, head: &'a Row) -> &'a [Track] {
        head.merged.get_or_init(|| Row::merge(self.rows.iter().filter(|row| row.label.lane == head.label.lane)).tracks)
    }

    pub fn labels(&self) -> Vec<&Label> {
        self.rows.iter().map(|row| &row.label).collect()
    }

    /// The findings, the runs, and then the lanes that hold a problem.
    fn put_trouble_first(&mut self) {
        let is_bad = |track: &Track| matches!(track.kind, Kind::FailedClosed | Kind::FailedConversion);
        let troubled = self.rows.iter().filter(|row| row.tracks.iter().any(is_bad)).map(|row| row.label.lane);
        let first: Vec<_> = [Lane::Findings, Lane::Phases].into_iter().chain(troubled).collect();
        self.rows.sort_by_key(|row| first.iter().position(|&lane| lane == row.label.lane).unwrap_or(usize::MAX));
    }

    fn lane(&mut self, lane: Lane, note: String, rows: Vec<Draft>) {
        self.lane_with_head(lane, Draft::new(lane.title()), note, rows);
    }

    /// A lane with nothing in it takes no room.
    fn lane_with_head(&mut self, lane: Lane, head: Draft, note: String, mut rows: Vec<Draft>) {
        if head.mark_count() == 0 && rows.is_empty() {
            return;
        }
        if rows.len() > MOST_ROWS {
            let rest = rows.split_off(MOST_ROWS - 1);
            let mut last = Draft::new(&format!("{} more", phrase::number(rest.len())));
            rest.into_iter().flat_map(|row| row.marks).for_each(|(kind, marks)| last.add(kind, marks));
            rows.push(last);
        }
        self.rows.push(head.finish(lane, true, note));
        self.rows.extend(rows.into_iter().map(|row| row.finish(lane, false, String::new())));
    }

    fn runs(&mut self, log: &Log) {
        let note = match &log.runs.all[..] {
            [] => String::new(),
            [_] if self.start_up.is_some() => String::new(),
            [only] => ["first boot", "warm start", ""][only.boot as usize].into(),
            runs => phrase::count(runs.len(), "run"),
        };
        let mut rows = runs::rows(log);
        let is_one_server = rows.len() == 1 && !log.runs.all.is_empty();
        let mut head = Draft::new(if log.runs.others.is_empty() { Lane::Phases.title() } else { "Control plane" });
        if is_one_server {
            head.marks = rows.remove(0).marks;
        }
        self.lane_with_head(Lane::Phases, head, note, rows);
        // The second line is for a start-up's milestones.
        if self.start_up.is_some() {
            self.rows.iter_mut().for_each(|row| row.label.is_tall = false);
        }
    }

    fn findings(&mut self, log: &Log) {
        let mut rows = faults::rows(log);
        if !rows.is_empty() {
            let head = Draft { text: Lane::Findings.title().into(), ..rows.remove(0) };
            self.lane_with_head(Lane::Findings, head, count(faults::with_a_row(log).count()), rows);
        }
    }
}

pub(super) fn edits<'a>(log: &Log, edits: impl IntoIterator<Item = &'a Edit>) -> impl Iterator<Item = Mark> {
    instants(log, edits.into_iter().map(|edit| &edit.request.entry))
}

fn count(count: usize) -> String {
    if count == 0 { String::new() } else { phrase::number(count) }
}

pub(super) fn instants<'a>(log: &Log, entries: impl IntoIterator<Item = &'a EntryId>) -> impl Iterator<Item = Mark> {
    entries.into_iter().map(|&entry| Mark { start: log.time(entry), end: log.time(entry), entry })
}
