//! The JSON report, schema 1. Fields may be added; none may change its name or meaning.

use std::cell::RefCell;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{compare::kept::Extras, evidence};
use crate::{
    Log,
    analysis::{cluster::path::PathStep, deprecations::Deprecation, findings::Finding, runs::Run},
    model::{
        Cause, Component, EntryId, Field, Severity,
        objects::{Detail, Statement},
    },
    share::Outgoing,
    tell::{finding::KeyRecord, notes},
    time::{self, Span},
};

pub(super) const SCHEMA: u32 = 1;

/// One item at a time is held as a [`Value`], however many the log has.
enum Section<'a> {
    One(Value),
    Many(RefCell<Box<dyn Iterator<Item = Value> + 'a>>),
}

impl Serialize for Section<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::One(value) => value.serialize(out),
            Self::Many(items) => out.collect_seq(&mut *items.borrow_mut()),
        }
    }
}

pub(crate) fn report(log: &Outgoing) -> String {
    with_baseline(log, None)
}

pub(crate) fn with_baseline(log: &Outgoing, baseline: Option<Value>) -> String {
    macro_rules! many {
        ($items:expr) => {
            Section::Many(RefCell::new(Box::new($items)))
        };
    }
    let at = |id: EntryId| time_of(log, Some(id));
    let severity: serde_json::Map<_, _> =
        Severity::ALL.iter().map(|&it| (it.name().into(), log.severity[it as usize].into())).collect();

    let groups = log.groups.iter().map(|group| {
        let keys = |names: &indexmap::IndexMap<String, EntryId, _>| names.keys().cloned().collect::<Vec<_>>();
        let uses: Vec<_> = group.uses.iter().map(|(name, &id)| json!({"resource": name, "time": at(id)})).collect();
        json!({
            "group": group.name, "versions": keys(&group.versions), "product": group.product, "first_seen": at(group.first),
            "burst_end": at(group.burst_end), "origin": group.origin, "crds": keys(&group.crds), "first_uses": uses,
            "installed_by": super::requests::installers(log, group), "changes": super::requests::edits(log, &group.edits),
        })
    });
    let webhooks = log.webhooks.iter().map(|hook| {
        let causes: serde_json::Map<_, _> = hook.causes.iter().map(|(&cause, &calls)| (cause.name().into(), calls.into())).collect();
        json!({
            "name": hook.name, "service": hook.service, "failed_open": hook.failed_open.len(), "failed_closed": hook.failed_closed.len(),
            "denied": hook.denied.len(), "first": time_of(log, hook.failures().min()), "last": time_of(log, hook.failures().max()), "causes": causes,
            "requests": super::requests::failed_by(log, hook), "slow": super::requests::slow_calls(hook),
            "configurations": hook.audited.configurations, "changes": super::requests::edits(log, &hook.audited.edits),
        })
    });
    let services = log.services.iter().map(|&id| {
        let service = log.fact(id).get(Field::Service);
        let address = log.fact(id).get(Field::Address);
        let (namespace, name) = service.split_once('/').unwrap_or(("", service));
        json!({"namespace": namespace, "name": name, "time": at(id), "cluster_ip": given(address)})
    });
    let requests = log.slow.listed(&log.entries).into_iter().map(|(traced, request)| {
        let Span { start, end } = traced.span(&log.entries);
        let fact = log.fact(traced.entry);
        json!({
            "audit_id": given(&request.audit_id), "start": log.own_time(traced.entry).map(|_| time::iso(start)), "duration_ms": (end - start) / time::MILLISECOND,
            "verb": fact.get(Field::Verb), "url": request.url, "user_agent": given(&request.user_agent), "resource": given(fact.get(Field::Resource)), "waited_for": traced.wait.name(),
        })
    });
    let unknown = log.unknown.iter().map(|pattern| {
        let fact = log.fact(pattern.first);
        json!({
            "pattern": fact.get(Field::Pattern), "file": fact.get(Field::SourceFile), "severity": pattern.severity.name(), "count": pattern.count,
            "first": at(pattern.first), "last": at(pattern.last), "lines": [line(log, pattern.first)],
        })
    });

    let mut profile = Extras::of(log);
    // Redaction cannot tell the names in a flag's value from its other words.
    profile.flags.take_if(|_| log.is_redacted());

    let fields = [
        ("schema", Section::One(SCHEMA.into())),
        ("verdict", Section::One(log.verdict().into())),
        ("platform", Section::One(json!(log.choices.platform.or(log.platform)))),
        ("year_source", Section::One((if log.assumed_from.is_some() { "assumed" } else { "log" }).into())),
        ("records", Section::One(log.records().into())),
        ("records_understood", Section::One(log.understood.into())),
        ("severity", Section::One(severity.into())),
        (
            "components",
            Section::One(
                log.components.iter().map(|(it, records)| json!({"name": it.name(), "records": records})).collect(),
            ),
        ),
        ("findings", many!(log.findings.iter().map(|it| finding(log, it)))),
        ("runs", many!(log.runs.all.iter().map(|it| run(log, it)))),
        ("installations", many!(log.installations.all.iter().map(|it| super::installations::json(log, it)))),
        ("api_groups", many!(groups)),
        ("webhooks", many!(webhooks)),
        ("services", many!(services)),
        ("installer_steps", many!(installer_steps(log))),
        ("requests", Section::One(super::requests::summary(log))),
        ("slow_requests_total", Section::One(log.slow.requests.into())),
        ("slow_requests", many!(requests)),
        ("unknown_patterns", many!(unknown)),
        ("deprecations", many!(log.deprecations().into_iter().map(|it| deprecation(log, &it)))),
        ("blind_spots", Section::One(json!(log.blind_spots))),
        ("input_notes", many!(notes::sentences(&log.notes).into_iter().chain(log.describe_project()).map(Value::from))),
        ("profile", Section::One(json!(profile))),
    ];
    let baseline = baseline.map(|it| ("baseline", Section::One(it)));
    pretty(|out| out.collect_map(fields.iter().chain(&baseline).map(|(name, field)| (name, field))))
}

/// Requests as a list of objects, one for each row.
pub(crate) fn sheet(sheet: &crate::tell::sheet::Sheet) -> String {
    pretty(|out| super::requests::rows(sheet).serialize(out))
}

pub(super) fn pretty(
    write: impl FnOnce(
        &mut serde_json::Serializer<&mut Vec<u8>, serde_json::ser::PrettyFormatter>,
    ) -> serde_json::Result<()>,
) -> String {
    let mut bytes = Vec::new();
    write(&mut serde_json::Serializer::pretty(&mut bytes)).expect("values with string keys");
    bytes.push(b'\n');
    let text = String::from_utf8(bytes).expect("JSON is UTF-8");
    // JSON lets the second set of control characters through, and terminals obey some of them.
    if !text.as_bytes().contains(&0xc2) {
        return text;
    }
    let escape = |char: char| {
        if ('\u{80}'..='\u{9f}').contains(&char) { format!("\\u{:04x}", char as u32) } else { char.into() }
    };
    text.chars().map(escape).collect()
}

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn time_of(log: &Log, id: Option<EntryId>) -> Option<String> {
    log.own_time(id?).map(time::iso)
}

fn line(log: &Log, id: EntryId) -> Value {
    json!({"source": log.source_of(id).file, "line": log.entries.get(id).line, "record": log.record_number(id), "component": log.component(id).name()})
}

fn run(log: &Log, run: &Run) -> Value {
    let phase = |phase: &crate::analysis::runs::Phase| json!({"name": phase.name, "start": time_of(log, Some(phase.start)), "end": time_of(log, Some(phase.end)), "estimated": phase.estimated});
    json!({
        "version": run.version, "start": time_of(log, run.start), "serving": time_of(log, run.serving), "ready_by": time_of(log, run.ready),
        "end": time_of(log, run.end), "phases": run.phases.iter().map(phase).collect::<Vec<_>>(), "boot": run.boot, "ending": run.ending,
        "failure": run.failure(&log.entries).map(Cause::name), "source": log.has_several_apiserver_sources().then(|| log.source_of(run.first).name()),
        "away_s": run.absence.map(|absence| absence.span.length() as f64 / time::SECOND as f64),
    })
}

fn deprecation(log: &Log, deprecation: &Deprecation) -> Value {
    let Deprecation { kind, name, removed_in, users, entry } = deprecation;
    json!({"kind": kind, "name": name, "removed_in": removed_in, "users": users, "lines": [line(log, *entry)]})
}

fn path_step(log: &Log, step: &PathStep) -> Value {
    let stage: &str = step.stage.into();
    json!({"step": stage, "state": step.state, "text": step.in_words(), "lines": Vec::from_iter(step.entry.map(|id| line(log, id)))})
}

/// The steps of installers, with the times that their consoles give.
fn installer_steps(log: &Log) -> impl Iterator<Item = Value> {
    log.entries.iter().take_while(|_| !log.entries.statements.is_empty()).filter_map(|(id, entry)| {
        let Statement { object, detail: Detail::Progress(step) } = log.entries.statements.get(entry.record)? else { return None };
        Some(json!({
            "kind": object.kind.name().to_ascii_lowercase(), "name": object.name, "namespace": given(&object.namespace),
            "status": given(&step.status), "time": log.time_of_object(&step.at).map(time::iso), "lines": [line(log, id)],
        }))
    })
}

fn finding(log: &Outgoing, finding: &Finding) -> Value {
    let told = log.tell(finding, log.choices.platform);
    let placed = finding.entries.first().and_then(|&id| log.time_of_last_words(id));
    let timed = || placed.into_iter().chain(finding.entries.iter().filter_map(|&id| log.own_time(id)));
    let first = timed().next().map(|first| time::iso(first.min(finding.span.start.max(first - time::DAY))));
    let step = |step: &KeyRecord| {
        let mut line = line(log, step.entry);
        (line["time"], line["text"]) = (time_of(log, Some(step.entry)).into(), step.text.as_str().into());
        line["raw"] = evidence::raw(log, step.entry).into();
        line
    };
    let next_step = if told.command.is_empty() {
        told.next_step.clone()
    } else {
        format!("{} Run: {}", told.next_step, told.command)
    };
    json!({
        "id": finding.kind.id, "level": finding.level, "title": told.title.to_string(), "subject": told.subject, "cause": told.why,
        "impact": told.impact_or_none(), "cannot_tell": given(&told.unknown), "status": told.status, "ongoing": finding.ongoing, "next_step": next_step,
        "command": given(&told.command),
        "way_out": told.way_out.as_ref().map(|way| json!({"text": way.text, "command": way.command, "undo": way.undo})),
        "first": first, "last": timed().next_back().map(time::iso), "count": finding.count, "unit": finding.unit().replace("(s)", ""),
        "cause_id": finding.cause(log).map(Cause::name), "caused_by": finding.caused_by, "lines": told.steps.iter().map(step).collect::<Vec<_>>(),
        "nodes": finding.nodes.iter().filter(|_| log.topology.has_several).map(|&node| log.node_name(node)).collect::<Vec<_>>(),
        "over_at": time_of(log, finding.recovered), "missing_log": told.missing_log.map(Component::name),
        "path": finding.path.as_ref().map(|path| path.steps.iter().map(|step| path_step(log, step)).collect::<Vec<_>>()),
        "accepted": finding.why_accepted(),
        "to_accept": log.lines_to_accept(finding), "runbook": log.runbook(finding).and_then(|link| link.url.as_ref()),
    })
}
