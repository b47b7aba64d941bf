//! Generates `docs/findings.md` from the declarations.

use std::{env, fmt::Write, fs};

use super::{Advice, FAMILIES, stop};

const INTRODUCTION: &str = "# Findings and rules

<!-- Generated from src/rules by `UPDATE_DOCS=1 cargo test manual`. -->

A finding is one episode: one kind of fault with one subject, until it falls silent for much longer than it has been
repeating. Silence is not recovery, so a finding says when it was last seen.

| Level | Meaning |
| --- | --- |
| problem | The server stopped or did not start, or requests were refused or lost through a fault. |
| notice | Something went wrong and the cluster went on. It becomes a problem when it has lasted for three minutes, comes every 20 minutes or more often, and the log ends with it still going on, or when it is the cause of a problem. |
| routine | It looks alarming and is known to be harmless. |

Words in capitals are filled in from the log. Every command is read-only, and those for the node assume kubeadm's
paths. [The architecture page](architecture.md#adding-a-rule) says how to add a rule.
";

/// A template's first alternative, with its names in capitals.
fn shown(template: &str) -> String {
    let mut pieces = template.split(" ?? ").next().unwrap().split(['{', '}']).enumerate();
    let text: String = pieces
        .by_ref()
        .map(|(at, piece)| {
            if at % 2 == 1 { if piece.is_empty() { "…".into() } else { piece.to_uppercase() } } else { piece.into() }
        })
        .collect();
    text.replace('|', "\\|")
}

fn write_advice(out: &mut String, advice: &Advice, tables: &mut Vec<*const ()>) {
    writeln!(out, "\n### `{}` ({})\n\n**{}.**\n", advice.id, advice.level.name(), shown(advice.title)).unwrap();
    for (name, text) in [
        ("Impact", advice.impact),
        ("Likely cause", advice.cause),
        ("The log cannot tell", advice.unknown),
        ("Next step", advice.next_step),
    ] {
        if !matches!(text, "" | "None." | "Nothing to do.") {
            writeln!(out, "- {name}: {}", shown(text)).unwrap();
        }
    }
    if !advice.command.is_empty() {
        writeln!(out, "- Check: `{}`", shown(advice.command).replace("\\|", "|")).unwrap();
    }
    if let Some(table) = advice.causes.filter(|table| !tables.contains(&table.all.as_ptr().cast())) {
        tables.push(table.all.as_ptr().cast());
        out.push_str("\n| Cause | Meaning |\n| --- | --- |\n");
        for cause in table.all.iter().filter(|cause| !cause.why.is_empty()) {
            let general = cause.why.rsplit(" ?? ").next().unwrap();
            writeln!(out, "| `{}` | {} |", cause.name, shown(general)).unwrap();
        }
    }
}

fn manual() -> String {
    let mut out = INTRODUCTION.to_owned();
    let (mut written, mut tables) = (Vec::<&Advice>::new(), Vec::new());
    for (family, rules) in FAMILIES {
        writeln!(out, "\n## {family}\n\n| Message | Meaning | Finding |\n| --- | --- | --- |").unwrap();
        for rule in rules.iter().filter(|rule| !rule.patterns.is_empty()) {
            let patterns: Vec<_> = rule.patterns.iter().map(|pattern| format!("`{}`", shown(pattern).trim())).collect();
            let finding = rule.advice.map(|advice| format!("`{}`", advice.id)).unwrap_or_default();
            writeln!(out, "| {} | {} | {finding} |", patterns.join("<br>"), rule.meaning).unwrap();
        }
        // These follow from how runs end, and not from one message.
        let of_runs = [
            &stop::START_FAILED,
            &stop::EXITED,
            &stop::PANIC,
            &stop::UNCLEAN_STOP,
            &stop::PERHAPS_REPLICA,
            &stop::RESTART_LOOP,
            &stop::SHUTDOWN_FAILED,
        ];
        let of_runs = of_runs.into_iter().filter(|_| family.starts_with("Stopping"));
        for advice in of_runs.chain(rules.iter().filter_map(|rule| rule.advice)) {
            for advice in [Some(advice), advice.harmless.map(|harmless| harmless.1)].into_iter().flatten() {
                if !written.iter().any(|known| std::ptr::eq(*known, advice)) {
                    written.push(advice);
                    write_advice(&mut out, advice, &mut tables);
                }
            }
        }
    }
    out
}

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/findings.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, manual()).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == manual(), "run `UPDATE_DOCS=1 cargo test manual`");
}
