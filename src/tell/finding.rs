//! What is said about one finding.

use super::{
    advice::{self, Advice},
    chain, errors, lifecycle, nodes, objects, project, storage,
    template::{self, Names},
    title::{Title, capitalise},
    traffic, webhook,
};
use crate::{
    Log,
    analysis::findings::{Detected, Finding},
    model::{Component, EntryId, Level, Placeholder, Platform},
    phrase,
    rules::{Explanation, Subject, Template},
    text,
    time::{HOUR, MINUTE, SECOND, Time},
};

pub(crate) struct Told {
    pub title: Title,
    pub subject: Option<String>,
    /// Empty if there is none.
    pub impact: String,
    /// The likely cause.
    pub why: String,
    /// What the log cannot tell.
    pub unknown: String,
    /// Whether it is still happening: last seen, the rate, and the silence since.
    pub status: String,
    pub next_step: String,
    /// Read-only.
    pub command: String,
    /// The one that those two are for, unless they are the same on all.
    pub platform: Option<Platform>,
    /// Whose log the next step asks for.
    pub missing_log: Option<Component>,
    pub way_out: Option<WayOut>,
    /// What happened, in order.
    pub steps: Vec<KeyRecord>,
}

pub(crate) struct KeyRecord {
    pub entry: EntryId,
    pub text: String,
}

/// A change to the cluster, as opposed to a check.
pub(crate) struct WayOut {
    pub text: String,
    pub command: String,
    pub undo: String,
}

impl KeyRecord {
    pub(super) fn new(entry: EntryId, text: impl Into<String>) -> Self {
        Self { entry, text: text.into() }
    }
}

impl Told {
    pub fn impact_or_none(&self) -> &str {
        if self.impact.is_empty() { "None." } else { &self.impact }
    }
}

impl Finding {
    /// What its count counts.
    pub(crate) fn unit(&self) -> &'static str {
        match &self.detected {
            Detected::Stalls { requests, .. } if !requests.is_empty() => "slow request",
            _ => self.kind.unit,
        }
    }

    /// `3 calls`
    pub(crate) fn amount(&self) -> String {
        phrase::count(self.count, self.unit())
    }
}

impl Log {
    pub(crate) fn title(&self, finding: &Finding) -> Title {
        nodes::located(self, finding, self.bare_title(finding))
    }

    /// Without where it happened.
    pub(super) fn bare_title(&self, finding: &Finding) -> Title {
        let own = match &finding.detected {
            Detected::Stalls { stalls, requests } => storage::title(self, stalls, requests),
            Detected::FailedCalls(installation) => webhook::title(self, finding, installation),
            _ => None,
        };
        let title = own.unwrap_or_else(|| names(self, finding).title(finding.kind.title));
        match &finding.error {
            Some(error) => Title { why: Some(self.bare_title(error).aside()), ..title },
            None => title,
        }
    }

    /// The clause for it among the effects of another fault.
    pub(super) fn as_effect(&self, finding: &Finding) -> String {
        let clause = names(self, finding).text(finding.kind.as_effect);
        if clause.is_empty() { self.bare_title(finding).what } else { clause }
    }

    pub(crate) fn subject(&self, finding: &Finding) -> Option<String> {
        if let Detected::ClientRequests(client_requests) = &finding.detected {
            return Some(text::printable(&client_requests.subject)).filter(|subject| !subject.is_empty());
        }
        let name = match finding.kind.subject {
            Subject::Cause => &names(self, finding).text(explanation(self, finding)?.label),
            subject => finding.telling_facts(self).map(|fact| subject.name_in(fact)).find(|name| !name.is_empty())?,
        };
        Some(text::printable(&text::shorten(name, 400)))
    }

    /// The status in a few words. Empty for what happened once, or has no time.
    pub(crate) fn last_seen(&self, finding: &Finding) -> String {
        if finding.count == 1 || self.own_time(finding.last()).is_none() {
            return String::new();
        }
        let at = self.when(finding.span.end);
        let silence = phrase::duration(finding.silence);
        let log = its_log(self, finding);
        match (finding.ongoing, finding.silence < SECOND) {
            (true, true) => format!("Last seen at {at}, where {log} ends."),
            (true, false) => format!("Last seen at {at}, {silence} before {log} ends."),
            (false, true) => format!("Last seen at {at}."),
            (false, _) => format!("Last seen at {at}, and not in the {silence} that follow."),
        }
    }

    /// The advice is for the platform that the user has chosen, or else for the one that the log shows.
    pub(crate) fn tell(&self, finding: &Finding, chosen: Option<Platform>) -> Told {
        let kind = finding.kind;
        let mut names = names(self, finding);
        if let Some(chosen) = chosen {
            names.platform = chosen;
            names.set(Placeholder::Platform, "known");
        }
        let exact = explanation(self, finding);
        let Advice { next_step, command, platform } = advice::of(self, kind, exact, &names);
        let mut told = Told {
            title: self.title(finding),
            subject: self.subject(finding),
            impact: capitalise(&names.text(kind.impact)),
            why: why(kind.why, exact, &names),
            unknown: names.text(kind.cannot_tell),
            status: status(self, finding),
            next_step,
            command,
            platform,
            missing_log: None,
            way_out: None,
            steps: steps(self, finding),
        };
        match &finding.detected {
            Detected::Plain => {
                if let Some(cause) = finding.caused_by.filter(|_| finding.level != Level::Routine) {
                    told.why =
                        format!("Another fault at the same time explains it. {}.", self.title(self.finding(cause)));
                }
            }
            Detected::Outage { held_up } => storage::outage(self, held_up, &mut told),
            Detected::Stalls { stalls, requests } => storage::stalls(self, finding, stalls, requests, &mut told),
            Detected::FailedCalls(installation) => webhook::failed_calls(self, finding, installation, &mut told),
            Detected::ClientRequests(_) => traffic::client_requests(self, finding, &mut told),
            Detected::MarkedHarmless(_) => told.steps = project::marked_records(finding),
            Detected::Exit => lifecycle::exit(self, finding, &mut told),
            Detected::Vanished(_) | Detected::NamedClient(_) => {}
            Detected::InObjects(fault) => objects::fault(self, finding, fault, &mut told),
            Detected::UncleanStop => lifecycle::unclean_stop(self, finding, &mut told),
            Detected::RestartLoop(runs) => lifecycle::restart_loop(self, runs, &mut told),
        }
        if let Some(error) = &finding.error {
            let Told { why, unknown, next_step, command, platform, .. } = self.tell(error, chosen);
            told = Told { why, unknown, next_step, command, platform, ..told };
        }
        chain::amend(self, finding, &names, &mut told);
        if let Some(path) = &finding.path {
            objects::amend(self, finding, path, &mut told);
        }
        told
    }
}

/// What the log shows, and then what is usual.
fn why(general: Template, exact: Option<Explanation>, names: &Names) -> String {
    let Some(exact) = exact.filter(|exact| !names.text(exact.why).is_empty()) else { return names.text(general) };
    format!("{} {}", names.text(exact.why), names.text(exact.usually)).trim_end().into()
}

fn explanation(log: &Log, finding: &Finding) -> Option<Explanation> {
    Some(finding.kind.causes?.explain(log.entries.facts.get(finding.deciding?).cause))
}

fn names(log: &Log, finding: &Finding) -> Names {
    let mentions = finding.mentions(log);
    let mut names = Names::of(finding.telling_facts(log));
    names.platform = log.platform.unwrap_or_default();
    names.set(Placeholder::Resources, phrase::list(mentions.resources.as_slice(), 4));
    names.set(Placeholder::Peers, phrase::list(mentions.addresses.as_slice(), 4));
    names.set(Placeholder::FailedChecks, phrase::list(mentions.checks.as_slice(), 4));
    names.set(Placeholder::Peer, finding.kind.causes.and_then(|table| table.peer).unwrap_or_default());
    if log.platform.is_some_and(|platform| !platform.always_has_etcd()) {
        names.set(Placeholder::Store, "the datastore");
    }
    let named_by = if let Detected::NamedClient(refusal) = finding.detected { refusal } else { finding.first() };
    names.set(Placeholder::Count, finding.amount()).set(Placeholder::Component, log.component(named_by).in_words());
    if finding.count > 1 {
        names.set(Placeholder::Several, phrase::number(finding.count));
    }
    if let Some(exact) = explanation(log, finding) {
        names.set(Placeholder::Label, names.text(exact.label));
    }
    errors::add_names(log, finding, &mut names);
    if let Some(reason) = finding.why_marked_harmless() {
        names.set(Placeholder::Label, reason);
    }
    lifecycle::add_names(log, &finding.detected, &mut names);
    traffic::add_names(log, finding, &mut names);
    objects::add_names(finding, &mut names);
    names
}

/// The few words for a cause, with the details of one record.
pub(super) fn label(log: &Log, id: EntryId, exact: Explanation) -> String {
    Names::of([log.fact(id)]).text(exact.label)
}

fn steps(log: &Log, finding: &Finding) -> Vec<KeyRecord> {
    let quote = |id| {
        let example = text::shorten(text::first_line(&log.fact(id).example), 160);
        text::printable(&template::quotation(&example))
    };
    let mut steps = Vec::new();
    for turn in &finding.turns {
        let exact = finding.kind.causes.filter(|_| turn.cause.is_some()).map(|table| table.explain(turn.cause));
        let label = exact.map(|exact| label(log, turn.entry, exact)).filter(|label| !label.is_empty());
        let text = match (steps.is_empty(), label) {
            (true, Some(label)) if finding.entries.len() > 1 => format!("First: {label}"),
            (true, _) => quote(turn.entry),
            (false, label) => format!("Then: {}", label.unwrap_or_else(|| quote(turn.entry))),
        };
        steps.push(KeyRecord::new(turn.entry, text));
    }
    if steps.last().is_none_or(|step| step.entry != finding.last()) {
        let unit = if finding.count == finding.entries.len() { finding.unit() } else { "record" };
        steps.push(KeyRecord::new(
            finding.last(),
            format!("The last of {}", phrase::count(finding.entries.len(), unit)),
        ));
    }
    steps
}

/// The silence after a finding is measured in the log that tells of it.
fn its_log(log: &Log, finding: &Finding) -> String {
    let own_end = log.runs.end_of_server(&log.entries, finding.last());
    if own_end.is_some_and(|end| finding.silence > SECOND && finding.span.end + finding.silence > end) {
        "the node's longest log".into()
    } else if log.components.len() > 1 {
        format!("{}'s log", log.component(finding.last()).in_words())
    } else {
        "the log".into()
    }
}

fn status(log: &Log, finding: &Finding) -> String {
    if finding.entries.iter().all(|&id| log.own_time(id).is_none()) {
        return "The text gives no time for it, so it cannot tell whether this still happens.".into();
    }
    let length = finding.span.end - log.time(finding.first());
    let at = log.when(finding.span.end);
    let seen = if finding.count == 1 {
        format!("Seen once, at {at}.")
    } else {
        let per = |(unit, name): (Time, &str)| {
            let rate = finding.count as Time * unit / length.max(1);
            (rate >= 2 && length >= unit).then(|| format!(", about {} {name}", phrase::number(rate as usize)))
        };
        let rate = [(SECOND, "a second"), (MINUTE, "a minute"), (HOUR, "an hour")].into_iter().find_map(per);
        format!("Last seen at {at}: {} in {}{}.", finding.amount(), phrase::duration(length), rate.unwrap_or_default())
    };
    let silence = phrase::duration(finding.silence);
    let log = capitalise(&its_log(log, finding));
    match (finding.ongoing, finding.silence < SECOND) {
        (true, true) => format!("{seen} {log} ends there, so it may still be going on."),
        (true, false) => format!("{seen} {log} ends {silence} later, too soon to tell whether it has stopped."),
        (false, true) => seen,
        (false, _) => format!("{seen} {log} goes on for {silence} without another."),
    }
}
