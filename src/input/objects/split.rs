//! Cuts YAML and JSON into single objects, so that a list of any length is read in the memory of one item.

use super::margin;
use crate::{limits, syntax::header, text};

/// The text of one object.
#[derive(Default)]
pub(super) struct Item {
    pub text: String,
    pub line: u32,
    pub is_listed: bool,
    pub is_too_large: bool,
}

impl Item {
    fn push(&mut self, more: &str, line: u32) {
        if self.text.is_empty() {
            self.line = line;
        }
        self.is_too_large |= self.text.len() + more.len() > limits::OBJECT_BYTES;
        if !self.is_too_large {
            self.text.push_str(more);
        }
    }
}

/// The keys with which kubectl and Go's encoders begin an object or a list.
const FIRST_KEYS: [&str; 6] = ["apiVersion", "kind", "items", "metadata", "addressType", "action"];

/// An object shows what it is within so many bytes.
const SIGN_BYTES: usize = 2048;

pub(super) struct YamlSplitter {
    indent: usize,
    place: Place,
    /// A value of several lines has begun, which may hold anything.
    has_text_block: bool,
    item: Item,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    InObject,
    /// Under `items:`, where the first item shows how far all are indented.
    BeforeItems,
    InItems(usize),
    AfterItems,
}

impl YamlSplitter {
    pub fn beginning_with(line: &str, ahead: &str) -> Option<Self> {
        let text = line.trim_start();
        let item = text.strip_prefix("- ");
        let is_first_key = |key: &&str| item.unwrap_or(text).strip_prefix(*key).is_some_and(|it| it.starts_with(':'));
        let place = if item.is_some() { Place::BeforeItems } else { Place::InObject };
        let is_object =
            || ["apiVersion:", "creationTimestamp:"].iter().any(|key| text::head(ahead, SIGN_BYTES).contains(key));
        (FIRST_KEYS.iter().any(is_first_key) && is_object()).then(|| Self {
            indent: margin::indent_of(line),
            place,
            has_text_block: false,
            item: Item::default(),
        })
    }

    /// Whether the line is a part of the document.
    pub fn goes_on(&self, line: &str) -> bool {
        let text = line.trim_ascii_start();
        let indent = margin::indent_of(line);
        let is_key = |key: &str| {
            let is_name = key.starts_with(|it: char| it.is_ascii_lowercase()) && key.chars().all(char::is_alphanumeric);
            is_name && !["error", "warning", "panic", "fatal", "failed"].contains(&key)
        };
        let is_field = text.split_once(": ").map(|(key, _)| key).or(text.strip_suffix(':')).is_some_and(is_key);
        let is_item = text.starts_with("- ");
        let is_record = indent <= self.indent + 4 && header::parse(text).is_some() && !self.has_text_block;
        text.is_empty() || indent > self.indent && !is_record || indent == self.indent && (is_field || is_item)
    }

    /// Returns the item that this line ends.
    pub fn push(&mut self, line: &str, number: u32) -> Option<Item> {
        let text = line.trim_ascii_start();
        let indent = margin::indent_of(line);
        let is_outermost = indent == self.indent && !text.is_empty();
        self.has_text_block |= text.contains(": |");
        let mut ended = None;
        match self.place {
            Place::InObject if is_outermost && text == "items:" => {
                self.item = Item::default();
                self.place = Place::BeforeItems;
                return None;
            }
            Place::BeforeItems | Place::InItems(_) if self.begins_item(text, indent) => {
                ended = Some(std::mem::replace(&mut self.item, Item { is_listed: true, ..Item::default() }));
                self.place = Place::InItems(indent);
                // Without its dash, the item is a map like any other.
                self.item.push(&format!("{}  {}\n", &line[..indent], &text[2..]), number);
                return ended;
            }
            Place::BeforeItems | Place::InItems(_) if is_outermost => {
                ended = Some(std::mem::take(&mut self.item));
                self.place = Place::AfterItems;
            }
            _ => {}
        }
        // Objects that were printed one after the other have no `---` between them.
        if is_outermost && text.starts_with("apiVersion:") && (self.place != Place::InObject || self.has_version()) {
            ended = ended.or_else(|| Some(std::mem::take(&mut self.item)));
            self.place = Place::InObject;
        }
        if self.place != Place::AfterItems {
            self.item.push(line, number);
            self.item.push("\n", number);
        }
        ended
    }

    fn begins_item(&self, text: &str, indent: usize) -> bool {
        text.starts_with("- ") && (self.place == Place::BeforeItems || self.place == Place::InItems(indent))
    }

    fn has_version(&self) -> bool {
        self.item.text.lines().any(|line| line.get(self.indent..).is_some_and(|it| it.starts_with("apiVersion:")))
    }

    pub fn finish(self) -> Item {
        self.item
    }
}

#[derive(Default)]
pub(super) struct JsonSplitter {
    depth: usize,
    is_list: bool,
    /// The depth inside the array of items, while that is open.
    items_at: Option<usize>,
    in_string: bool,
    is_escaped: bool,
    is_at_line_start: bool,
    item: Item,
}

pub(super) struct JsonProgress {
    pub length: usize,
    pub item: Option<Item>,
    pub has_ended: bool,
}

pub(super) struct JsonLine {
    /// Those that end on it.
    pub items: Vec<Item>,
    pub is_taken: bool,
    pub has_ended: bool,
}

impl JsonSplitter {
    /// As [`Self::beginning`], for lines whose margins have been taken off.
    pub fn beginning_with<'a>(line: &'a str, later: impl Iterator<Item = &'a str>) -> Option<Self> {
        const SIGN_LINES: usize = 20;
        let text = line.trim_ascii_start();
        if text != "{" && !(text.starts_with("{\"") && has_first_key(text)) {
            return None;
        }
        let lines = [line].into_iter().chain(later).take(SIGN_LINES);
        Self::beginning(&lines.map(|line| text::head(line, SIGN_BYTES)).collect::<Vec<_>>().join("\n"))
    }

    pub fn push_line(&mut self, line: &str, number: u32) -> JsonLine {
        let line = format!("{line}\n");
        let mut taken = 0;
        let mut items = Vec::new();
        loop {
            let JsonProgress { length, item, has_ended } = self.push(&line[taken..], number);
            items.extend(item);
            taken += length;
            if has_ended || taken == line.len() {
                return JsonLine { items, is_taken: taken > 0, has_ended };
            }
        }
    }

    pub fn beginning(ahead: &str) -> Option<Self> {
        let inside = ahead.trim_ascii_start();
        if !has_first_key(inside.strip_prefix('[').unwrap_or(inside).trim_ascii_start()) {
            return None;
        }
        // An audit event is a record, and a Status an error.
        let head = text::head(ahead, SIGN_BYTES);
        let is_other = ["audit.k8s.io", "\"Status\""].iter().any(|word| text::head(head, 200).contains(word));
        let is_object = || ["\"apiVersion\"", "\"creationTimestamp\""].iter().any(|key| head.contains(key));
        (!is_other && is_object() && !head.contains("\"auditID\"")).then(Self::default)
    }

    /// Takes text up to the end of an item or of the document. `line` is the one on which the text begins.
    pub fn push(&mut self, text: &str, line: u32) -> JsonProgress {
        for (at, byte) in text.bytes().enumerate() {
            // A document that was cut short ends where other text begins.
            let is_stray =
                self.is_at_line_start && !b" \t\r\n{}[]\"".contains(&byte) || self.in_string && byte == b'\n';
            self.is_at_line_start = byte == b'\n';
            if is_stray {
                return self.end(&text[..at], line, true);
            }
            if self.in_string {
                self.in_string = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
                continue;
            }
            match byte {
                b'"' => self.in_string = true,
                b'{' | b'[' => {
                    self.depth += 1;
                    if byte == b'[' && self.begins_items(&text[..at]) {
                        self.items_at = Some(self.depth);
                        self.is_list = true;
                    }
                    // What stands before an item is no part of it.
                    if self.items_at.is_some_and(|items| self.depth == items + 1) {
                        self.item = Item { is_listed: true, ..Item::default() };
                        let lines = text[..at].matches('\n').count() as u32;
                        self.item.push(&text[at..=at], line.saturating_add(lines));
                        return JsonProgress { length: at + 1, item: None, has_ended: false };
                    }
                }
                b'}' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    if self.depth == 0 || self.items_at == Some(self.depth) {
                        return self.end(&text[..=at], line, self.depth == 0);
                    }
                    self.items_at.take_if(|items| *items > self.depth);
                }
                _ => {}
            }
        }
        self.item.push(text, line);
        JsonProgress { length: text.len(), item: None, has_ended: false }
    }

    fn begins_items(&self, before: &str) -> bool {
        if self.depth != 2 || self.items_at.is_some() {
            return self.depth == 1;
        }
        let bytes = self.item.text.bytes().chain(before.bytes()).rev().filter(|byte| !byte.is_ascii_whitespace());
        bytes.take("\"items\":".len()).eq("\"items\":".bytes().rev())
    }

    fn end(&mut self, text: &str, line: u32, has_ended: bool) -> JsonProgress {
        self.item.push(text, line);
        let item = Some(std::mem::take(&mut self.item)).filter(|item| item.is_listed || !self.is_list);
        JsonProgress { length: text.len(), item, has_ended }
    }

    pub fn finish(self) -> Option<Item> {
        Some(self.item).filter(|item| item.is_listed || !self.is_list)
    }
}

/// Whether the text begins a JSON object as kubectl or Go would.
fn has_first_key(text: &str) -> bool {
    let Some(key) = text.strip_prefix('{').and_then(|rest| rest.trim_ascii_start().strip_prefix('"')) else {
        return false;
    };
    FIRST_KEYS.iter().any(|first| key.strip_prefix(first).is_some_and(|rest| rest.starts_with('"')))
}
