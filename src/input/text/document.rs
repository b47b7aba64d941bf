//! Reads a JSON document of any length from the buffer's slices, and gives its rows to the next stage.
//!
//! serde_json reads either a whole text in memory, or a stream one byte at a time. So the brackets are followed here,
//! and it gets each string and number as a slice.

use std::{cell::Cell, fmt, io::Read};

use encoding_rs::UTF_8;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error as _, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Error, Value};

use super::decode::TextBuffer;
use crate::{
    Refusal,
    input::{cut::Cutter, loss::Loss, sink::Sink},
    limits,
    model::notes::{Note, Remark},
    text,
};

/// Of what is skipped, such as an audit event's body. A row's own limit is lower.
const DEEPEST: usize = 256;

/// Reads the document that begins the buffer's unread text.
pub(super) fn read(
    buffer: &mut TextBuffer,
    file: &mut dyn Read,
    cutter: &mut Cutter,
    sink: &mut Sink,
) -> Result<(), Refusal> {
    let lines_before = cutter.lines;
    let peeler = cutter.begin_document(sink)?;
    if buffer.unread().trim_ascii_start().starts_with('[') {
        peeler.end_export(sink)?;
    }
    let mut finder = std::mem::take(&mut peeler.finder);
    finder.prime(buffer.unread());
    let meter = Meter { lines: Cell::new(lines_before), ..Meter::default() };
    let mut rows = 0;
    let mut json = Document { buffer, file, meter: &meter, depth: 0, refusal: None };
    let outcome = finder.read(&mut json, &|| meter.line(), &mut |row| {
        meter.row_bytes.set(0);
        sink.count_bytes(meter.uncounted.take())?;
        rows += usize::from(row.is_some());
        row.map_or(Ok(()), |row| peeler.export_row(row, sink))
    })?;
    json.refusal.map_or(Ok(()), Err)?;
    buffer.uncounted += meter.uncounted.get();
    finder.report(&mut sink.notes);
    peeler.finder.report(&mut sink.notes);
    peeler.finder = finder;

    let lines = (meter.lines.get() - lines_before) as usize;
    if outcome.is_err() {
        sink.lose(Loss::Unreadable);
        sink.notes.remarks.push(Remark::JsonBreaksOff { file: sink.path().into(), line: meter.line() });
        // The line that it broke on may be the first of something else.
        if lines > 0 && !buffer.unread().is_empty() {
            buffer.back_to_line();
        }
    }
    match rows {
        0 => sink.notes.count(Note::OtherText, lines.max(1)),
        // `jq` prints each row as a document.
        1 => {}
        _ => peeler.end_export(sink)?,
    }
    cutter.lines = meter.lines.get();
    Ok(())
}

#[derive(Default)]
struct Meter {
    /// How many lines of the file have ended.
    lines: Cell<u32>,
    /// How many bytes were pulled since the last row.
    row_bytes: Cell<usize>,
    /// How many are not yet counted towards the limit of all text.
    uncounted: Cell<usize>,
}

impl Meter {
    fn line(&self) -> u32 {
        self.lines.get().saturating_add(1)
    }
}

struct Document<'a> {
    buffer: &'a mut TextBuffer,
    file: &'a mut dyn Read,
    meter: &'a Meter,
    depth: usize,
    /// Why it failed, if that was not for its syntax.
    refusal: Option<Refusal>,
}

impl Document<'_> {
    /// Fails at the end of the text, and takes what was left of that.
    #[cold]
    fn pull(&mut self) -> Result<(), Error> {
        let Meter { row_bytes, uncounted, .. } = self.meter;
        if self.buffer.is_whole {
            self.buffer.advance(self.buffer.unread().len());
            return Err(Error::custom("it ends"));
        }
        self.refusal = if row_bytes.get() > limits::RECORD_BYTES {
            Some(Refusal::record_too_long(self.meter.line()))
        } else {
            self.buffer.pull(self.file).err().map(Refusal::from)
        };
        let more = std::mem::take(&mut self.buffer.uncounted);
        uncounted.set(uncounted.get() + more);
        row_bytes.set(row_bytes.get() + more);
        if self.refusal.is_some() { Err(Error::custom("refused")) } else { Ok(()) }
    }

    /// The next byte that is no white space.
    fn peek(&mut self) -> Result<u8, Error> {
        loop {
            let bytes = self.buffer.unread().as_bytes();
            let spaces = text::end_of_run(bytes, 0, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
            match bytes.get(spaces).copied() {
                Some(b'\n') => {
                    self.buffer.advance(spaces + 1);
                    self.meter.lines.set(self.meter.line());
                }
                Some(byte) => {
                    self.buffer.advance(spaces);
                    return Ok(byte);
                }
                None => self.pull()?,
            }
        }
    }

    /// Takes the next byte if it is this one.
    fn take(&mut self, wanted: u8) -> Result<bool, Error> {
        let is_next = self.peek()? == wanted;
        self.buffer.advance(usize::from(is_next));
        Ok(is_next)
    }

    fn expect(&mut self, wanted: u8) -> Result<(), Error> {
        if self.take(wanted)? { Ok(()) } else { Err(Error::custom("another byte")) }
    }

    /// The length of the string, number or word that begins the unread text.
    fn scalar(&mut self) -> Result<usize, Error> {
        let is_string = self.peek()? == b'"';
        let mut at = 1;
        loop {
            let bytes = self.buffer.unread().as_bytes();
            let rest = bytes.get(at..).unwrap_or_default();
            let stop = if is_string {
                memchr::memchr3(b'"', b'\\', b'\n', rest)
            } else {
                rest.iter().position(|byte| b",]} \t\r\n".contains(byte))
            };
            let Some(stop) = stop.map(|stop| at + stop) else {
                at = at.max(bytes.len());
                self.pull()?;
                continue;
            };
            match bytes[stop] {
                _ if !is_string => return Ok(stop),
                b'"' => return Ok(stop + 1),
                b'\\' => at = stop + 2,
                _ => {
                    self.buffer.advance(stop + 1);
                    self.meter.lines.set(self.meter.line());
                    return Err(Error::custom("a string is cut short"));
                }
            }
        }
    }

    /// Has the scalar that comes next read from its text.
    fn read_scalar<T>(&mut self, read: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Error> {
        let length = self.scalar()?;
        let value = read(&self.buffer.unread()[..length])?;
        self.buffer.advance(length);
        Ok(value)
    }
}

impl<'de> Deserializer<'de> for &mut Document<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let closing = match self.peek()? {
            b'{' => b'}',
            b'[' => b']',
            b'"' => return visitor.visit_string(self.read_scalar(string)?),
            _ => return self.read_scalar(number_or_word)?.deserialize_any(visitor),
        };
        self.buffer.advance(1);
        self.depth += 1;
        if self.depth > DEEPEST {
            self.refusal = Some(Refusal::json_too_deep());
            return Err(Error::custom("refused"));
        }
        let items = Items { document: self, closing, is_first: true };
        let value = if closing == b'}' { visitor.visit_map(items) } else { visitor.visit_seq(items) };
        self.depth -= 1;
        value
    }

    /// serde_json's `RawValue` asks in this way.
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.peek()?, b'{' | b'[') {
            return Value::deserialize(self)?.deserialize_newtype_struct(name, visitor);
        }
        self.read_scalar(|text| {
            serde_json::Deserializer::from_reader(text.as_bytes()).deserialize_newtype_struct(name, visitor)
        })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

/// A number past the range of a float is valid JSON, and is kept as its text.
fn number_or_word(text: &str) -> Result<Value, Error> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(text).map(|IgnoredAny| text.into()))
}

/// Read as bytes, it may hold a raw tab, or the half of a character that a shipper has left when it cut a message.
fn string(text: &str) -> Result<String, Error> {
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(UTF_8.decode_without_bom_handling(bytes).0.into_owned())
        }
    }

    serde_json::Deserializer::from_str(text).deserialize_bytes(Lossy)
}

/// The members of an object, or the elements of an array.
struct Items<'d, 'a> {
    document: &'d mut Document<'a>,
    closing: u8,
    is_first: bool,
}

impl Items<'_, '_> {
    fn has_next(&mut self) -> Result<bool, Error> {
        if self.document.take(self.closing)? {
            return Ok(false);
        }
        if !std::mem::take(&mut self.is_first) {
            self.document.expect(b',')?;
        }
        Ok(true)
    }
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.has_next()?.then(|| seed.deserialize(&mut *self.document)).transpose()
    }
}

impl<'de> MapAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let read_key = |text: &str| seed.deserialize(string(text)?.into_deserializer());
        self.has_next()?.then(|| self.document.read_scalar(read_key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.document.expect(b':')?;
        seed.deserialize(&mut *self.document)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing;

    #[test]
    fn half_a_character_a_raw_tab_or_a_huge_number_does_not_end_a_document() {
        let plain = testing::recording("1.29.4-etcd");
        let rows: Vec<_> = plain.lines().map(|line| serde_json::json!({ "message": line, "note": "?" })).collect();
        let expected = testing::read(&plain);
        for flaw in [r#""\ud83d""#, r#"{"\ud83d": 1}"#, "\"\t\"", "1e999"] {
            let log =
                testing::read(&format!("{:#}", serde_json::json!({ "events": rows })).replacen(r#""?""#, flaw, 1));
            assert_eq!((log.verdict(), log.records()), (expected.verdict(), expected.records()));
            assert!(log.notes.remarks.is_empty());
        }
    }
}
