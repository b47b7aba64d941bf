//! The chart of requests a second, stacked by client, with those that failed on top.

use super::{
    labels::Anchor,
    lanes::Draft,
    row::Band,
    scene::{Item, Painter, Text, Tone},
    shapes::Shape,
};
use crate::{
    Log,
    analysis::traffic::query::Key,
    phrase,
    rules::Trait,
    tell::traffic::distinct_name,
    text,
    time::{SECOND, Time},
    view::viewpoint::{Selection, Topic},
};

const CLIENTS: [Tone; 3] = [Tone::Accent, Tone::Hit, Tone::Slow];
/// The least width of a bar and its gap.
const BAR: f64 = 5.0;
/// Room for the scale's label.
const HEADROOM: f64 = 17.0;

/// From the bottom of the stack to its top.
#[derive(Default)]
pub(crate) struct Rates(Vec<Series>);

struct Series {
    name: String,
    tone: Tone,
    selection: Option<Selection>,
    /// When its requests were answered, in order.
    times: Vec<Time>,
}

struct Bin {
    from: Time,
    to: Time,
    /// By series.
    counts: Vec<usize>,
}

impl Bin {
    fn total(&self) -> usize {
        self.counts.iter().sum()
    }

    fn rate(&self) -> f64 {
        self.total() as f64 * SECOND as f64 / (self.to - self.from) as f64
    }
}

impl Rates {
    /// The clients that stormed have a colour, and then the busiest. Traces alone give no rate.
    #[inline(never)]
    pub fn of(log: &Log) -> Self {
        let table = &log.traffic;
        if !table.is_complete() {
            return Self::default();
        }
        let storms = log.findings.iter().filter(|it| it.has(Trait::Storm)).filter_map(|it| table.at(it.first()));
        let storming: Vec<_> = storms.take(CLIENTS.len()).map(|request| table.code(request, Key::Client)).collect();
        let mut clients = table.tallies(table.all.iter(), Key::Client);
        clients.sort_by_key(|(client, _)| !storming.contains(client));
        clients.truncate(CLIENTS.len());

        let series = |name: &str, tone, selection| Series { name: name.into(), tone, selection, times: Vec::new() };
        let mut all = Vec::new();
        for ((client, tally), tone) in clients.iter().zip(CLIENTS) {
            let selection = tally.worst.map(|entry| Selection { entry, topic: Topic::Client });
            let name = table.value(Key::Client, *client);
            all.push(series(if name.is_empty() { "unnamed" } else { distinct_name(table, &name) }, tone, selection));
        }
        let others = all.len();
        let failed = all.len() + 1;
        all.extend([series("others", Tone::Others, None), series("429 or 5xx", Tone::Problem, None)]);
        for request in table.all.iter() {
            let client = table.code(request, Key::Client);
            let at = match table.status(request) {
                Some(429 | 500..) => failed,
                _ => clients.iter().position(|known| known.0 == client).unwrap_or(others),
            };
            all[at].times.extend(log.own_time(request.entry));
        }
        all.retain(|series| !series.times.is_empty());
        all.iter_mut().for_each(|series| series.times.sort());
        Self(all)
    }

    /// A row for each series, in the order of the stack.
    pub(super) fn legend(&self) -> Vec<Draft> {
        let row = |series: &Series| {
            let mut row = Draft::new(&series.name);
            (row.selection, row.swatch) = (series.selection.clone(), Some(series.tone));
            row
        };
        self.0.iter().rev().map(row).collect()
    }
}

impl Painter<'_> {
    pub(super) fn rates(&mut self, band: Band) {
        let series = &self.lanes.rates.0;
        let bins = self.bins();
        let has_scale = band.height > 2.0 * HEADROOM;
        let bottom = band.top + band.height - 2.0;
        let room = band.height - if has_scale { HEADROOM + 2.0 } else { 6.0 };
        let most = top_of_scale(bins.iter().map(Bin::rate).collect());
        if has_scale && !bins.is_empty() {
            let width = self.axis.width;
            Shape::Bar.draw(self.path(Tone::Stopping), (0.0, width), bottom - room, 1.0);
            let y = band.top + HEADROOM / 2.0;
            self.scene.texts.push(Text::plain(Anchor::End(width - 4.0), y, phrase::rate(most)));
        }
        for bin in &bins {
            let from = self.axis.x(bin.from).max(0.0);
            let to = self.axis.x(bin.to).min(self.axis.width) - 1.0;
            let tall = room * (bin.rate() / most).min(1.0);
            let mut base = bottom;
            let mut parts = vec![phrase::count(bin.total(), "request")];
            for (series, &count) in series.iter().zip(&bin.counts).filter(|(_, count)| **count > 0) {
                let part = (tall * count as f64 / bin.total() as f64).max(1.0);
                Shape::Bar.draw(self.path(series.tone), (from, to.max(from + 1.0)), base - part / 2.0, part);
                base -= part;
                parts.push(format!("{} {}", text::shorten(&series.name, 40), phrase::number(count)));
            }
            if bin.rate() > most && has_scale {
                Shape::Triangle.draw(self.path(Tone::Muted), (from, to), bottom - room - 6.0, 0.0);
            }
            let title = text::printable(&format!("{} · {}", phrase::rate(bin.rate()), parts.join(" · ")));
            self.scene.items.push(Item::bar((from, to), bottom, room, (bin.from, bin.to), title));
        }
    }

    /// Those in view that hold a request. Bars of under a second would show only noise, until the view is that short.
    fn bins(&self) -> Vec<Bin> {
        let first = self.axis.time_within(0.0);
        let last = self.axis.time_within(self.axis.width);
        let grain = Time::pow(10, ((last - first) / 10).clamp(1, SECOND).ilog10());
        let steps = (0..=(self.axis.width / BAR) as usize).map(|step| self.axis.time_within(step as f64 * BAR));
        let mut edges: Vec<_> = steps.chain([last + grain]).map(|time| time - time.rem_euclid(grain)).collect();
        edges.dedup();
        let bin = |edges: &[Time]| {
            let before = |series: &Series, edge| series.times.partition_point(|&time| time < edge);
            let counts = self.lanes.rates.0.iter().map(|it| before(it, edges[1]) - before(it, edges[0])).collect();
            Bin { from: edges[0], to: edges[1], counts }
        };
        edges.windows(2).map(bin).filter(|bin| bin.total() > 0).collect()
    }
}

/// A round rate. A start-up's burst would flatten all else, so a few bars far above the rest are cut off.
fn top_of_scale(mut rates: Vec<f64>) -> f64 {
    rates.sort_unstable_by(f64::total_cmp);
    let Some(&highest) = rates.last() else { return 1.0 };
    let wanted = highest.min(3.0 * rates[rates.len() * 9 / 10]);
    let power = 10f64.powf(wanted.log10().floor());
    let steps = [1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0].map(|step| step * power);
    steps.into_iter().find(|&step| step >= wanted).unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::{
        super::{lanes::Lanes, scene},
        *,
    };
    use crate::testing;

    #[test]
    fn the_bars_hold_every_request_once_at_any_width() {
        let log = testing::hammer();
        let lanes = Lanes::of(&log);
        assert_eq!(lanes.rates.0[0].name, "policy-controller");
        for width in [100, 333, 1700] {
            let scene =
                scene::of(&log, &lanes, &[], scene::SceneQuery { width, visible: (0, 999), ..Default::default() });
            let count = |item: &Item| item.title.split(" · ").nth(1)?.split_once(" request")?.0.parse::<usize>().ok();
            let bars = scene.items.iter().filter(|item| item.selection.is_none());
            assert_eq!(bars.filter_map(count).sum::<usize>(), log.traffic.all.len(), "{width}");
        }
    }

    #[test]
    fn one_burst_does_not_flatten_the_rest() {
        assert_eq!(top_of_scale(vec![2.0, 23.0]), 30.0);
        assert_eq!(top_of_scale([vec![10.0; 30], vec![900.0]].concat()), 30.0);
    }
}
