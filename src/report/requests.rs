//! Requests as CSV, JSON and a terminal's table, and their parts of the JSON report.

use std::{cmp::Reverse, collections::BTreeMap};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::table::Table;
use crate::{
    Log,
    analysis::{
        groups::Group,
        traffic::{
            Request,
            changes::{Edit, FailedCall},
            query::Key,
        },
        webhooks::Webhook,
    },
    limits,
    model::{
        Role,
        traffic::{Change, Column},
    },
    tell::sheet::{Cell, RequestsQuery, Sheet},
    text,
    time::{self, MILLISECOND, Time},
};

pub(super) const TOP_CLIENTS: &str = "Top clients";
const MOST_CLIENTS: usize = 5;
const WIDEST_CELL: usize = 70;

/// `None` without an audit log or request lines.
pub(super) fn top_clients(log: &Log) -> Option<Sheet> {
    log.traffic
        .is_complete()
        .then(|| log.sheet(&RequestsQuery { by: Some(Key::Client), ..RequestsQuery::default() }, MOST_CLIENTS))
}

/// The headings and the rows, in aligned columns.
pub(crate) fn lines(sheet: &Sheet) -> Vec<String> {
    let lines = Table::of_requests(sheet).shortened(WIDEST_CELL).lines();
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}

/// A spreadsheet would run text that begins like a formula, so that gets an apostrophe before it.
pub(crate) fn csv(sheet: &Sheet) -> String {
    let field = |cell: &Cell| match value(cell) {
        Value::Null => String::new(),
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{}", text::printable(&text))
        }
        Value::String(text) => text::printable(&text),
        number => number.to_string(),
    };
    // Quotes keep a semicolon from starting a cell where that is the separator.
    let mut out = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    out.write_record(sheet.columns.iter().map(|column| column.name())).expect("room in memory");
    sheet.rows.iter().for_each(|row| out.write_record(row.cells.iter().map(field)).expect("room in memory"));
    String::from_utf8(out.into_inner().expect("room in memory")).expect("the fields are UTF-8")
}

pub(super) fn rows(sheet: &Sheet) -> Value {
    let names = || sheet.columns.iter().map(|column| column.name().to_owned());
    sheet.rows.iter().map(|row| names().zip(row.cells.iter().map(value)).collect::<Map<_, _>>()).collect()
}

fn value(cell: &Cell) -> Value {
    match *cell {
        Cell::Unknown => Value::Null,
        Cell::Text(ref text) => text.as_str().into(),
        Cell::Count(count) => count.into(),
        Cell::Rate(number) | Cell::Share(number) => ((number * 1e4).round() / 1e4).into(),
        Cell::Length(length) => milliseconds(length).into(),
        Cell::Clock(at) | Cell::DayAndClock(at) => time::iso(at).into(),
    }
}

fn milliseconds(length: Time) -> f64 {
    length as f64 / MILLISECOND as f64
}

fn given<'a>(log: &'a Log, request: &Request, column: Column) -> Option<&'a str> {
    Some(log.traffic.text(request, column)).filter(|text| !text.is_empty())
}

/// The report's `requests`.
pub(super) fn summary(log: &Log) -> Value {
    struct Client {
        first: Request,
        count: usize,
        time: Time,
        by_status: BTreeMap<u16, usize>,
    }
    let table = &log.traffic;
    if !table.is_complete() {
        return Value::Null;
    }
    let mut clients = IndexMap::<_, Client, foldhash::fast::RandomState>::default();
    for request in table.all.iter() {
        let key = [Column::User, Column::Agent].map(|column| table.word(request, column));
        let client =
            clients.entry(key).or_insert(Client { first: *request, count: 0, time: 0, by_status: BTreeMap::new() });
        client.count += 1;
        client.time += table.duration(request).unwrap_or(0);
        if let Some(status) = table.status(request) {
            *client.by_status.entry(status).or_default() += 1;
        }
    }
    let mut clients: Vec<_> = clients.into_values().collect();
    clients.sort_by_key(|client| Reverse(client.count));
    let client = |Client { first, count, time, by_status }: &Client| {
        json!({
            "user": given(log, first, Column::User), "user_agent": given(log, first, Column::Agent), "count": count,
            "by_status": by_status, "time_ms": milliseconds(*time),
        })
    };
    let listed: Vec<_> = clients.iter().take(limits::CLIENTS).map(client).collect();
    json!({"total": table.all.len(), "clients_total": clients.len(), "clients": listed})
}

pub(super) fn installers<'a>(log: &'a Log, group: &Group) -> IndexSet<&'a str> {
    let creations = group.edits.iter().filter(|edit| edit.change == Change::Created);
    creations.filter_map(|edit| given(log, &edit.request, Column::User)).collect()
}

pub(super) fn edits(log: &Log, edits: &[Edit]) -> Value {
    let edit = |Edit { request, name, change }: &Edit| {
        json!({
            "name": name, "change": <&str>::from(change), "time": time::iso(log.time(request.entry)),
            "user": given(log, request, Column::User), "user_agent": given(log, request, Column::Agent),
        })
    };
    edits.iter().take(limits::LISTED_REQUESTS).map(edit).collect()
}

pub(super) fn failed_by(log: &Log, hook: &Webhook) -> Value {
    let call = |FailedCall { request, fact }: &FailedCall| {
        let particulars = log.traffic.particulars(&log.entries, request)?;
        let outcome =
            if log.entries.facts.get(*fact).role == Role::FailedOpen { "failed_open" } else { "failed_closed" };
        let [user, verb, resource, namespace] =
            [Column::User, Column::Verb, Column::Resource, Column::Namespace].map(|column| given(log, request, column));
        Some(json!({
            "audit_id": particulars.audit_id, "time": time::iso(log.time(request.entry)), "user": user, "verb": verb,
            "resource": resource, "namespace": namespace, "name": Some(&particulars.name).filter(|name| !name.is_empty()),
            "outcome": outcome, "status": log.traffic.status(request), "dry_run": particulars.is_dry_run,
        }))
    };
    hook.audited.failed.iter().take(limits::LISTED_REQUESTS).filter_map(call).collect()
}

pub(super) fn slow_calls(hook: &Webhook) -> Value {
    let longest = hook.audited.slow.iter().map(|call| call.duration).max();
    longest.map(|longest| json!({"calls": hook.audited.slow.len(), "longest_ms": milliseconds(longest)})).into()
}
