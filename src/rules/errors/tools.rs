//! Which tool printed an error, by the words that it puts around every one.

use std::sync::LazyLock;

use crate::literals::Literals;

include!(concat!(env!("OUT_DIR"), "/tools.rs"));

/// Of several, the one that comes first in the catalogue: a tool quotes those that it runs.
pub(super) fn named_by(error: &str) -> Option<&'static str> {
    static SIGNS: LazyLock<(Literals, Vec<&str>)> = LazyLock::new(|| {
        let each =
            SERVICES.iter().chain(COMMANDS).flat_map(|(tool, signs)| signs.iter().map(move |sign| (*sign, *tool)));
        let (signs, tools): (Vec<_>, _) = each.unzip();
        (Literals::new(signs), tools)
    });
    let (finder, tools) = &*SIGNS;
    finder.first_given(error).map(|sign| tools[sign])
}

/// Whether the tool ends with its error, as opposed to logging it and trying again.
pub(crate) fn is_command(tool: &str) -> bool {
    COMMANDS.iter().any(|&(command, _)| command == tool)
}
