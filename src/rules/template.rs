//! Fills the `{names}` of an advice's texts.
//!
//! A template may hold alternatives, separated by ` ?? `. The first whose names all have values is used. Values come
//! from the log and are untrusted: they are made printable, and in a command they are one quoted word.

use crate::words;

#[derive(Clone, Default)]
pub(crate) struct Names(Vec<(&'static str, String)>);

impl Names {
    pub fn set(&mut self, name: &'static str, value: impl Into<String>) -> &mut Self {
        self.0.retain(|known| known.0 != name);
        self.0.push((name, value.into()));
        self
    }

    pub fn text(&self, template: &str) -> String {
        self.fill(template, |value| Some(words::printable(&words::shorten(value, 400))))
    }

    /// No quoting keeps a program from taking `-x` for an option, or a terminal from obeying an escape.
    pub fn command(&self, template: &str) -> String {
        self.fill(template, |value| {
            let usable = !value.starts_with('-') && words::printable(value) == value;
            Some(shlex::try_quote(value).ok().filter(|_| usable)?.into_owned())
        })
    }

    fn fill(&self, template: &str, show: impl Fn(&str) -> Option<String>) -> String {
        let fill = |alternative: &str| {
            let mut pieces = alternative.split('{');
            let mut out = pieces.next()?.to_owned();
            for piece in pieces {
                let (name, after) = piece.split_once('}')?;
                let (_, value) = self.0.iter().find(|(known, value)| *known == name && !value.is_empty())?;
                out.push_str(&show(value)?);
                out.push_str(after);
            }
            Some(out)
        };
        template.split(" ?? ").find_map(fill).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_the_log_is_one_word_or_is_left_out() {
        let command = |value: &str| Names::default().set("name", value).command("get {name} ?? get -A");
        assert_eq!(command("a.b-c"), "get a.b-c");
        assert_eq!(shlex::split(&command("$(x) `y`; 'z'")).unwrap(), ["get", "$(x) `y`; 'z'"]);
        for unusable in ["", "--server=evil", "a\x1b[2J", "a\nb"] {
            assert_eq!(command(unusable), "get -A");
        }
    }
}
