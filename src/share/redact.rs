//! Replaces what identifies a cluster with stable aliases, so that the story survives.
//!
//! A first pass over the log learns the names that their surroundings give away, and these are [`Known`]. Each is then
//! replaced wherever it stands. A name that is also in the [`super::vocabulary`], such as a node called `kube`, is
//! replaced only in such surroundings: the server's messages have to stay what they are.

use std::{cell::RefCell, cmp::Reverse, ops::Range, rc::Rc};

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::IndexSet;

pub(crate) use super::known::{Known, Learner};
use super::{
    aliases::Aliases,
    names::{self, Found, Kind, shapes},
    spelling,
};
use crate::{Log, cores, syntax::echo};

pub(crate) const NOT_COVERED: &str = "Names of API groups, webhooks, Services, namespaces and most other objects stay, as do file paths, \
    user agents and the text of errors. A name is found only where the log shows what it is. Read the result before you publish it.";

pub(crate) struct Redactor {
    known: Rc<Known>,
    aliases: RefCell<Aliases>,
    words: Option<AhoCorasick>,
    /// The words that looked like names and stayed, if they are wanted.
    doubts: Option<RefCell<IndexSet<String>>>,
}

/// The table of these stays with its owner.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Replacement {
    pub value: String,
    pub alias: String,
}

impl Redactor {
    pub fn new(log: &Log, words: &[String]) -> Self {
        Self::knowing(Known::of(log, log.entries.ids()).into(), words)
    }

    pub fn knowing(known: Rc<Known>, words: &[String]) -> Self {
        let mut aliases = known.aliases.clone();
        let mut spellings = Vec::new();
        for word in words.iter().map(|word| word.trim()).filter(|word| !word.is_empty()) {
            aliases.of(word, Kind::Word);
            // The finder folds the case of ASCII only.
            for cased in [word.to_owned(), word.to_lowercase(), word.to_uppercase()] {
                spellings.extend(spelling::all(&cased));
            }
        }
        let words = (!spellings.is_empty()).then(|| {
            let mut finder = AhoCorasick::builder();
            finder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
            finder.build(spellings).expect("typed words")
        });
        Self { known, aliases: aliases.into(), words, doubts: None }
    }

    pub fn noting_doubts(self) -> Self {
        Self { doubts: Some(RefCell::default()), ..self }
    }

    /// Redacts a record, or words of the user's.
    pub fn redact(&self, text: &str) -> String {
        self.replace(text, self.known.find(text))
    }

    pub fn redact_each(&self, texts: Vec<String>) -> Vec<String> {
        let known = &*self.known;
        let found = cores::map(texts.iter().collect(), |text| known.find(text));
        texts.iter().zip(found).map(|(text, found)| self.replace(text, found)).collect()
    }

    /// Redacts a file's path, a label, or a sentence that holds one.
    pub fn redact_path(&self, path: &str) -> String {
        self.replace(path, self.known.find_in_path(path))
    }

    /// Redacts a text of a report that was written from a log which is gone, and so may hold half a name.
    pub fn redact_reported(&self, text: &str) -> String {
        self.redact(&self.known.with_whole_names(&echo::cut(text)))
    }

    /// `None` unless the text is the name of a user that is replaced.
    pub fn alias_of_user(&self, name: &str) -> Option<String> {
        let alias = self.known.aliases.all.get(&spelling::plain(name).to_lowercase())?;
        matches!(alias.kind, Kind::User | Kind::Email).then(|| alias.text.clone())
    }

    fn replace(&self, text: &str, found: Vec<Found>) -> String {
        let mut redacted = String::with_capacity(text.len());
        let mut done = 0;
        self.each_replacement(text, found, |place, alias| {
            redacted.extend([&text[done..place.start], alias]);
            done = place.end;
        });
        redacted.push_str(&text[done..]);
        if let Some(doubts) = &self.doubts {
            add_doubts(&redacted, &mut doubts.borrow_mut());
        }
        redacted
    }

    /// What each of these parts of a text becomes, widened to the whole of any value that it touches.
    pub fn redact_parts(&self, text: &str, parts: &[Range<usize>]) -> Vec<String> {
        let mut replaced = Vec::new();
        self.each_replacement(text, self.known.find(text), |place, alias| replaced.push((place, alias.to_owned())));
        let redact = |part: &Range<usize>| {
            let (mut out, mut done) = (String::new(), part.start);
            for (place, alias) in replaced.iter().filter(|(place, _)| place.start < part.end && part.start < place.end)
            {
                out.extend([&text[done.min(place.start)..place.start], alias]);
                done = place.end;
            }
            out + &text[done.min(part.end)..part.end]
        };
        parts.iter().map(redact).collect()
    }

    /// Whether these words hold something that is replaced, or are a part of it.
    pub fn gives_away(&self, words: &str) -> bool {
        let lower = words.to_lowercase();
        let is_alias = self.aliases.borrow().all.values().any(|alias| alias.text == words);
        !is_alias && self.redact(words) != words || self.aliases.borrow().all.keys().any(|value| value.contains(&lower))
    }

    /// Each value that has been replaced so far.
    pub fn replacements(&self) -> Vec<Replacement> {
        let aliases = self.aliases.borrow();
        let used = aliases.all.iter().filter(|(_, alias)| alias.is_used);
        used.map(|(value, alias)| Replacement { value: value.clone(), alias: alias.text.clone() }).collect()
    }

    /// The words that looked like names and have stayed so far.
    pub fn doubts(&self) -> Vec<String> {
        self.doubts.iter().flat_map(|doubts| doubts.borrow().clone()).collect()
    }

    /// In order, and with none overlapping.
    fn each_replacement(&self, text: &str, mut found: Vec<Found>, mut replace: impl FnMut(Range<usize>, &str)) {
        let words = self.words.iter().flat_map(|words| words.find_iter(text));
        found.extend(words.map(|hit| Found { place: hit.range(), kind: Kind::Word }));
        found.sort_unstable_by_key(|it| (it.place.start, Reverse(it.place.end), it.kind));
        let (aliases, mut done) = (&mut *self.aliases.borrow_mut(), 0);
        for Found { place, kind } in found {
            if place.end > done
                && let Some(alias) = aliases.of(&text[place.clone()], kind)
            {
                alias.is_used = true;
                replace(place.start.max(done)..place.end, &alias.text);
                done = place.end;
            }
        }
    }
}

/// Adds the words of a redacted text that look like the name of a domain or a machine.
fn add_doubts(redacted: &str, doubts: &mut IndexSet<String>) {
    for word in redacted.split(|char: char| !char.is_ascii() || !names::is_in_name(char as u8)) {
        let word = word.trim_matches(['.', '-', '_']);
        // An API group stands for the names of its resources and versions too.
        let domain = word.rmatch_indices('.').nth(1).map_or(word, |(at, _)| &word[at + 1..]);
        let doubt = if shapes::has_top_level_domain(word) { domain } else { word };
        if (shapes::has_top_level_domain(word) || is_numbered_name(word))
            && !super::vocabulary::is_public(word, Kind::Host)
            && !doubts.contains(doubt)
        {
            doubts.insert(doubt.into());
        }
    }
}

/// As `db-03` or `build-eu-2`.
fn is_numbered_name(word: &str) -> bool {
    word.rsplit_once('-').is_some_and(|(name, number)| {
        (1..=3).contains(&number.len())
            && number.bytes().all(|byte| byte.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
            && !["utf", "sha", "iso"].contains(&name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    fn knowing_node(name: &str) -> Redactor {
        let log = testing::read(&format!(r#"E0413 10:00:00.000000 1 status.go:71] nodes "{name}" not found"#));
        Redactor::new(&log, &[])
    }

    /// Redacts a remark that does not show the name to be a node's, in a log that does.
    fn remark_on_node(name: &str) -> String {
        knowing_node(name).redact(&format!("{name} is away"))
    }

    #[test]
    fn a_name_that_only_a_sample_of_a_rule_has_is_replaced_everywhere() {
        for name in ["cilium", "widget", "team", "foo", "n1"] {
            assert_eq!(remark_on_node(name), "node1.redacted is away");
        }
    }

    #[test]
    fn a_name_in_the_vocabulary_stays_where_it_may_be_a_word() {
        assert_eq!(remark_on_node("master"), "master is away");
        assert_eq!(knowing_node("master").redact_path("etcd-master"), "etcd-node1.redacted");
        assert_eq!(knowing_node("master").redact_path("master/audit.log"), "node1.redacted/audit.log");
    }

    /// Any of these would take minutes if a cue or a name made the text around it be read again.
    #[test]
    fn a_word_of_repeated_names_or_cues_is_read_once() {
        let redactor = knowing_node("cp-1");
        assert_eq!(redactor.redact(&"cp-1-".repeat(200_000)), "node1.redacted-".repeat(200_000));
        for cue in [
            "token=",
            "etcd-",
            "a@",
            "1.",
            "1:",
            "%3A",
            "://",
            "--a=",
            "/nodes?",
            "eyJ",
            "ip-1-1-1-1.",
            "\\",
            "groups:[",
            "password: ",
            "a:b@",
            "://a:b/",
            "-----BEGIN ",
            "/projects/",
            "aB3",
            "sk-",
        ] {
            assert!(!redactor.redact(&format!("{} cp-1", cue.repeat(20_000))).contains("cp-1"), "{cue}");
        }
    }

    #[cfg(not(target_arch = "wasm32"))]
    proptest::proptest! {
        #![proptest_config(testing::seeded(512))]

        #[test]
        fn a_known_name_is_gone_from_any_text(
            text in r#"(node|user|groups|host|token|--name|etcd-|ip-1-2-3-4|://|@|%40|%3A|%|::|fd00|1\.2\.3\.4|[=:"'\\ ,./\[\]é]|"extra":\{|is valid for |/namespaces/|"requestURI":|a\.local){0,12}"#,
        ) {
            static LOG: &str = r#"E0413 10:00:00.000000 1 status.go:71] nodes "zeta-7" not found"#;
            thread_local!(static REDACTOR: Redactor = Redactor::new(&testing::read(LOG), &["É".into()]));
            let redacted = REDACTOR.with(|redactor| redactor.redact(&format!("{text} zeta-7 {text}")));
            proptest::prop_assert!(!redacted.contains("zeta") && !redacted.contains('é'), "{}", redacted);
        }
    }
}
