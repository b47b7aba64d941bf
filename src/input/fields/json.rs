//! Walks JSON of any shape for its rows. A record that a tool has spread out or reordered is written as one line again.

use std::{fmt, ops::Range};

use serde::{
    Serialize,
    de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{MESSAGE_KEYS, audit, to_row};
use crate::{
    Refusal,
    input::line::FileRow,
    limits,
    model::notes::{Note, Notes},
    syntax::{header, line},
    text,
};

/// How far into a document its message's key is looked for.
const PRIMING_BYTES: usize = 32 << 10;
/// The copy of a list is given up past this, since no record holds such a list.
const COPY_BYTES: usize = 1 << 20;

/// How far before a list of lines the same text is looked for.
const NEAR_MEMBERS: usize = 16;

/// Finds the rows in JSON of any shape, without holding more than one of them.
#[derive(Default)]
pub(in crate::input) struct RowFinder {
    /// The key that last held a record.
    key: Option<String>,
    rows: usize,
}

/// Called at the end of every object and array, with its row if it is one.
type Emit<'a> = dyn FnMut(Option<FileRow>) -> Result<(), Refusal> + 'a;

impl RowFinder {
    /// It knows the field from the start, for the rows that come before any with a header.
    pub fn primed(sample: &str) -> Self {
        let mut scout = Self::default();
        let mut json = serde_json::Deserializer::from_str(sample);
        while scout.key.is_none() && matches!(scout.read(&mut json, &|| 0, &mut |_| Ok(())), Ok(Ok(()))) {}
        Self { key: scout.key, ..Self::default() }
    }

    /// As [`Self::primed`], for one document that may follow others.
    pub fn prime(&mut self, document: &str) {
        let mut scout = Self::default();
        let mut json = serde_json::Deserializer::from_str(text::head(document, PRIMING_BYTES));
        let _ = scout.read(&mut json, &|| 0, &mut |_| Ok(()));
        self.key = scout.key.or(self.key.take());
    }

    /// Reads one value. The inner error says that the text is not JSON to its end.
    pub fn read<'de>(
        &mut self,
        json: impl de::Deserializer<'de, Error = serde_json::Error>,
        line: &dyn Fn() -> u32,
        emit: &mut Emit,
    ) -> Result<Result<(), serde_json::Error>, Refusal> {
        let mut walk = Walk {
            finder: self,
            fields: Vec::new(),
            copy: Vec::new(),
            depth: 0,
            in_object: false,
            line,
            emit,
            refusal: None,
        };
        let outcome = ValueVisitor { walk: &mut walk, key: "", is_row: true }.deserialize(json);
        walk.refusal.map_or(Ok(outcome), Err)
    }

    /// The rows of one line of the file. `None` if it is not JSON to its end.
    pub fn rows_in(&mut self, text: &str, line: u32, notes: &mut Notes) -> Result<Option<Vec<FileRow>>, Refusal> {
        let mut rows = Vec::new();
        let mut json = serde_json::Deserializer::from_str(text);
        loop {
            let outcome = self.read(&mut json, &|| line, &mut |row| {
                rows.extend(row);
                Ok(())
            })?;
            if outcome.is_err() || json.end().is_ok() {
                notes.count(Note::OtherText, usize::from(outcome.is_ok() && rows.is_empty()));
                return Ok((outcome.is_ok() || !rows.is_empty()).then_some(rows));
            }
        }
    }

    pub fn fork(&self) -> Self {
        Self { key: self.key.clone(), rows: 0 }
    }

    pub fn can_join(&self, fork: &Self) -> bool {
        self.key == fork.key
    }

    pub fn report(&mut self, notes: &mut Notes) {
        notes.count(Note::JsonRows, std::mem::take(&mut self.rows));
    }

    /// The position of the field that holds the log, among those from `first` on.
    fn pick(&mut self, fields: &[JsonField], first: usize) -> Option<usize> {
        let find = |wanted: &dyn Fn(&JsonField) -> bool| (first..fields.len()).find(|&index| wanted(&fields[index]));
        if let Some(found) = find(&|field| field.key == RECORD || line::has_record(&field.value)) {
            self.key = Some(fields[found].key.clone());
            return Some(found);
        }
        // In an array of values, the line is the last one.
        let known = (first..fields.len()).rfind(|&index| Some(&fields[index].key) == self.key.as_ref());
        let usual = || MESSAGE_KEYS.iter().find_map(|key| find(&|field| field.key.eq_ignore_ascii_case(key)));
        known.or_else(usual)
    }
}

/// The key of a field that was an object, and is a record.
const RECORD: &str = "{}";

/// A member of an object.
struct ObjectMember {
    key: String,
    /// `"key":value` in the copy.
    text: Range<usize>,
    /// What it added to the row.
    fields: Range<usize>,
}

struct JsonField {
    key: String,
    value: String,
    line: u32,
}

struct Walk<'a, 'b> {
    finder: &'a mut RowFinder,
    /// The values of the row under way, after those of the rows around it.
    fields: Vec<JsonField>,
    /// The text of the objects under way, without white space.
    copy: Vec<u8>,
    depth: usize,
    /// Inside a Kubernetes object, whose messages are not the log.
    in_object: bool,
    line: &'a dyn Fn() -> u32,
    emit: &'a mut Emit<'b>,
    refusal: Option<Refusal>,
}

impl Walk<'_, '_> {
    fn check<E: de::Error>(&mut self, outcome: Result<(), Refusal>) -> Result<(), E> {
        self.refusal = outcome.err();
        if self.refusal.is_some() { Err(E::custom("refused")) } else { Ok(()) }
    }

    fn enter<E: de::Error>(&mut self) -> Result<usize, E> {
        self.depth += 1;
        self.check(if self.depth > limits::JSON_DEPTH { Err(Refusal::json_too_deep()) } else { Ok(()) })?;
        Ok(self.fields.len())
    }

    fn add_to_copy(&mut self, value: impl Serialize) {
        let _ = serde_json::to_writer(&mut self.copy, &value);
    }

    /// If the object is a record, it becomes one field in place of its own, and keeps only those that a shipper added.
    fn gather_record(&mut self, members: &[ObjectMember], first: usize, line: u32) {
        let member = |key: &str| members.iter().find(|member| member.key == key);
        let (Some(time), Some(_), Some(_)) = (member("ts"), member("msg"), member("caller").or(member("v"))) else {
            return;
        };
        let is_wrapper =
            |field: &JsonField| header::parse(&field.value).is_some() || line::is_json_record(&field.value);
        if self.fields[first..].iter().any(is_wrapper) {
            return;
        }
        let leading = member("level").filter(|_| member("v").is_none()).unwrap_or(time);
        let others = members.iter().filter(|member| member.key != leading.key && !line::is_shippers_key(&member.key));
        let texts: Vec<_> =
            [leading].into_iter().chain(others).filter_map(|member| self.copy.get(member.text.clone())).collect();
        let value = format!("{{{}}}", String::from_utf8_lossy(&texts.join(&b',')));
        if line::is_json_record(&value) {
            for member in members.iter().rev().filter(|member| !line::is_shippers_key(&member.key)) {
                self.fields.drain(member.fields.clone());
            }
            self.fields.push(JsonField { key: RECORD.into(), value, line });
        }
    }

    /// Emits the fields from `first` on as a row, and forgets them.
    fn end_row<E: de::Error>(&mut self, first: usize) -> Result<(), E> {
        let message = if self.in_object { None } else { self.finder.pick(&self.fields, first) };
        let own = &self.fields[first..];
        let event = audit::line_of(own.iter().map(|field| (field.key.as_str(), field.value.as_str())));
        let event = event.map(|text| FileRow::new(text, own[0].line));
        let row = event.or_else(|| {
            let message = message?;
            let fields: Vec<_> = self.fields.iter().map(|field| (field.key.as_str(), field.value.as_str())).collect();
            Some(to_row(&fields, message, self.fields[message].line))
        });
        let row = row.or_else(|| error_in(own).filter(|_| !self.in_object));
        self.finder.rows += usize::from(row.is_some());
        self.fields.truncate(first);
        let outcome = (self.emit)(row);
        self.check(outcome)
    }
}

/// What a controller's structured record says, if it has an error or is a warning.
fn error_in(fields: &[JsonField]) -> Option<FileRow> {
    let field = |keys: &[&str]| fields.iter().find(|field| keys.contains(&field.key.as_str()));
    let message = field(&["msg", "M"])?;
    let is_error =
        field(&["level"]).is_some_and(|level| matches!(level.value.as_str(), "warn" | "warning" | "error" | "fatal"));
    let text = match field(&["error", "err"]) {
        Some(error) => format!("{}: {}", message.value, error.value),
        None if is_error => message.value.clone(),
        None => return None,
    };
    Some(FileRow::new(text, message.line))
}

struct ValueVisitor<'w, 'a, 'b> {
    walk: &'w mut Walk<'a, 'b>,
    key: &'w str,
    /// It is the document, or an element of an array. Other objects add their fields to the row around them.
    is_row: bool,
}

impl ValueVisitor<'_, '_, '_> {
    fn value<E>(self, value: String) -> Result<(), E> {
        self.walk.in_object |= self.key == "apiVersion";
        self.walk.fields.push(JsonField { key: self.key.into(), value, line: (self.walk.line)() });
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for ValueVisitor<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueVisitor<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.visit_string(value.into())
    }

    fn visit_string<E>(self, value: String) -> Result<(), E> {
        self.walk.add_to_copy(&value);
        self.value(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.walk.add_to_copy(value);
        self.value(value.to_string())
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.walk.copy.extend(value.to_string().bytes());
        self.value((value as i64).to_string())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.walk.add_to_copy(value);
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.walk.add_to_copy(value);
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.walk.add_to_copy(());
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { walk, is_row, .. } = self;
        let first = walk.enter()?;
        let was_in_object = walk.in_object;
        let mut members = Vec::with_capacity(8);
        let line = (walk.line)();
        walk.copy.push(b'{');
        while let Some(key) = map.next_key::<String>()? {
            if !members.is_empty() {
                walk.copy.push(b',');
            }
            let start = walk.copy.len();
            let first_field = walk.fields.len();
            walk.add_to_copy(&key);
            walk.copy.push(b':');
            // Ansible gives `stdout`, and then the same as `stdout_lines`.
            let whole = key.strip_suffix("_lines");
            if whole.is_some_and(|whole| {
                members.iter().rev().take(NEAR_MEMBERS).any(|member: &ObjectMember| member.key == whole)
            }) || audit::is_body(&key)
            {
                map.next_value::<de::IgnoredAny>()?;
                walk.add_to_copy(());
            } else if audit::is_nested(&key) {
                let value: serde_json::Value = map.next_value()?;
                let text = value.to_string();
                walk.copy.extend(text.bytes());
                ValueVisitor { walk, key: &key, is_row: false }.value(value.as_str().map_or(text, str::to_owned))?;
            } else if key == "ts" {
                // As a float it would lose a microsecond now and then.
                let time = map.next_value::<Box<RawValue>>()?;
                walk.add_to_copy(&time);
                ValueVisitor { walk, key: &key, is_row: false }.value(time.get().trim_matches('"').into())?;
            } else {
                map.next_value_seed(ValueVisitor { walk, key: &key, is_row: false })?;
            }
            members.push(ObjectMember { key, text: start..walk.copy.len(), fields: first_field..walk.fields.len() });
        }
        walk.copy.push(b'}');
        walk.gather_record(&members, first, line);
        match &mut walk.fields[first..] {
            // CloudWatch Insights spells each field out as an object.
            [name, value] if name.key == "field" && value.key == "value" => {
                value.key = std::mem::take(&mut name.value);
                walk.fields.remove(first);
            }
            _ if is_row => walk.end_row(first)?,
            _ => {}
        }
        walk.depth -= 1;
        walk.in_object = was_in_object;
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let Self { walk, key, is_row } = self;
        let first = walk.enter()?;
        let is_bytes = key == "MESSAGE";
        // An array inside an array is one row of values. Any other is a list of rows, each perhaps a bare line.
        let is_list = !is_bytes && (!is_row || walk.depth == 1);
        walk.copy.push(b'[');
        let start = walk.copy.len();
        let mut length = 0;
        // A list of one value is that value, as each of Elastic's `fields` is.
        let mut only = None;
        while seq
            .next_element_seed(ValueVisitor { walk, key: if is_list { "[]" } else { "" }, is_row: true })?
            .is_some()
        {
            walk.copy.push(b',');
            if walk.copy.len() - start > COPY_BYTES {
                walk.copy.truncate(start);
            }
            length += 1;
            if length == 1 && !is_row && is_list && walk.fields.len() == first + 1 {
                only = walk.fields.pop();
                continue;
            }
            if let Some(field) = only.take() {
                let second = walk.fields.split_off(first);
                walk.fields.push(field);
                walk.end_row(first)?;
                walk.fields.extend(second);
            }
            if is_list && walk.fields.len() > first {
                walk.end_row(first)?;
            }
        }
        if walk.copy.len() > start {
            walk.copy.pop();
        }
        walk.copy.push(b']');
        walk.depth -= 1;
        if let Some(field) = only {
            walk.fields.push(JsonField { key: key.into(), ..field });
            return Ok(());
        }
        if is_bytes {
            // journald writes a message with colours in it as an array of byte values.
            let bytes: Vec<u8> = walk.fields.drain(first..).filter_map(|field| field.value.parse().ok()).collect();
            return ValueVisitor { walk, key, is_row }.value(String::from_utf8_lossy(&bytes).into_owned());
        }
        walk.end_row(first)
    }
}
