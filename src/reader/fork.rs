//! Forks the stages from lines to a part, for a segment that another core reads, and joins them again.

use crate::{
    Refusal,
    record::{Grouper, Recipient},
    rules::Collector,
};

pub(super) fn of(file: &Grouper<Collector>) -> Option<Grouper<Collector>> {
    Some(file.fork(file.recipient.fork()?))
}

/// Takes in what the next segment gave, and returns whether that counts. If not, nothing has changed.
pub(super) fn join(file: &mut Grouper<Collector>, fork: &mut Grouper<Collector>) -> Result<bool, Refusal> {
    // The records that were open at the cut are taken in the middle of the segment, so they must change nothing either.
    let Some(mut trial) = file.recipient.fork() else { return Ok(false) };
    for source in fork.recipient.awaited() {
        file.open_record(source).map_or(Ok(()), |record| trial.take(source, &record))?;
    }
    if !file.can_join(fork) || !file.recipient.can_join([&trial, &fork.recipient]) {
        return Ok(false);
    }
    for (part, awaited) in fork.recipient.take_parts() {
        file.recipient.join(part)?;
        awaited.map_or(Ok(()), |source| file.close(source))?;
    }
    file.join(fork);
    Ok(true)
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use proptest::prelude::*;

    use crate::{Reader, testing};

    /// All that was read, and how many segments counted.
    fn read(text: &str, segment_bytes: usize) -> (String, usize) {
        let mut reader = Reader::keeping_text();
        reader.sink.segment_bytes = segment_bytes;
        reader.read("log", text.as_bytes()).unwrap();
        let joined = reader.sink.out.joined_segments;
        let log = reader.finish_at(testing::now()).unwrap();
        let mut all = log.to_json();
        for (id, entry) in log.entries.iter() {
            let ids = (entry.line, entry.record.0, entry.fact.index(), entry.time);
            let _ = writeln!(all, "{ids:?} {} {}", log.fact(id).example, log.text(id));
        }
        (all, joined)
    }

    fn in_turn(text: &str) -> String {
        read(text, usize::MAX / 2).0
    }

    /// Records in order, each with its `#` replaced by its number.
    fn records(count: usize, severity: char, message: &str) -> String {
        let record = |at: usize| {
            let message = message.replace('#', &(10_000 + at).to_string());
            format!("{severity}1225 00:00:{:02}.{:06}       1 {message}\n", at / 1000, at % 1000)
        };
        (0..count).map(record).collect()
    }

    /// Enough for segments to be tried after it.
    fn beginning() -> String {
        records(2100, 'I', "handler.go:275] Adding GroupVersion apps v1 to ResourceManager")
    }

    fn prefixed(text: &str, prefix: &str) -> String {
        text.lines().map(|line| format!("{prefix}{line}\n")).collect()
    }

    const FORMS: usize = 11;

    fn in_form(text: &str, form: usize) -> String {
        let journal = |unit: &str, line: &str| format!("Dec 25 10:42:00 cp-1 {unit}: {line}\n");
        let among = |at: usize| match at % 61 {
            0 => journal("systemd[1]", "Started libcontainer container 4f1c."),
            7 | 8 => journal("kubelet[9]", "E1225 10:42:00.000000 9 pod_workers.go:1] \"Error syncing pod\" err=<"),
            11 => journal("kubelet[9]", "\tdial tcp 10.0.0.1:6443: connect: connection refused"),
            20 => journal("sshd[3]", "Accepted publickey"),
            _ => String::new(),
        };
        match form {
            0 => text.into(),
            1 => prefixed(text, "2026-12-25T10:42:00Z stderr F "),
            2 => text.lines().enumerate().map(|(at, line)| among(at) + &journal("kube-apiserver[7]", line)).collect(),
            3 => prefixed(text, "[pod/kube-apiserver-a/kube-apiserver] "),
            4 => prefixed(text, "[pod/shop-7d9f8b6c5-x2x9z/web] "),
            5 => format!("==> etcd <==\n{text}==> kube-apiserver <==\n{text}"),
            6 => text.lines().rev().map(|line| format!("{line}\n")).collect(),
            7 => text
                .lines()
                .map(|line| format!("{}\n", serde_json::json!({ "log": line, "stream": "stderr" })))
                .collect(),
            8 => prefixed(text, "\x1b[32m"),
            9 => text.replace("\nW", "\n...\nSome words of mine.\n\nW"),
            _ => text
                .lines()
                .flat_map(|line| line.as_bytes().chunks(120))
                .map(|it| String::from_utf8_lossy(it) + "\n")
                .collect(),
        }
    }

    fn assert_counts_and_agrees(text: &str) {
        let (all, joined) = read(text, 8_000);
        assert!(all == in_turn(text), "{}", &text[text.len() - 300..]);
        assert!(joined > 3 || rayon::current_num_threads() == 1, "{joined} of {}", &text[text.len() - 300..]);
    }

    #[test]
    fn the_usual_forms_are_read_side_by_side() {
        let text =
            beginning() + &records(2500, 'I', "cacher.go:1] Watching") + &testing::recording("1.29.4-etcd").repeat(3);
        for form in [0, 1, 2, 3, 8] {
            assert_counts_and_agrees(&in_form(&text, form));
        }
        assert_counts_and_agrees(&(beginning() + &testing::recording("1.25.3-etcd-json").repeat(5)));
        let audit = flate2::read::GzDecoder::new(&include_bytes!("../../static/examples/hammer.log.gz")[..]);
        let audit = std::io::read_to_string(audit).unwrap();
        let events = audit.lines().filter(|line| line.starts_with("{\"kind")).take(800);
        assert_counts_and_agrees(&(beginning() + &events.map(|line| format!("{line}\n")).collect::<String>()));
    }

    #[test]
    fn a_quota_runs_out_at_the_same_record() {
        let digits_as_letters = |line: &str| {
            let (header, message) = line.split_once(']').unwrap();
            let letter = |char: char| char.to_digit(10).map_or(char, |digit| char::from(b'a' + digit as u8));
            format!("{header}]{}\n", message.chars().map(letter).collect::<String>())
        };
        let patterns: String =
            records(6000, 'E', "cacher.go:1] gimbal # is loose").lines().map(digits_as_letters).collect();
        let numbers = records(
            4000,
            'E',
            "status.go:71] apiserver received an error that is not an metav1.Status: gimbal # is loose",
        );
        let chatter = format!("==> kubelet <==\n{}", records(23_000, 'I', "a.go:1] a"));
        let plain = records(2500, 'I', "cacher.go:1] Watching");
        for text in [patterns, numbers, chatter] {
            assert_counts_and_agrees(&format!("{}{plain}{text}", beginning()));
        }
    }

    proptest! {
        #![proptest_config(testing::seeded(24))]

        #[test]
        fn nothing_depends_on_the_cuts(
            first in 0..FORMS,
            pieces in prop::collection::vec((0..12usize, prop::option::weighted(0.4, 0..FORMS)), 8..14),
            segment_bytes in 500..20_000usize,
        ) {
            let recordings = testing::recordings();
            let mut text = in_form(&beginning(), first);
            text.extend(pieces.iter().map(|&(which, form)| in_form(&recordings[which].1, form.unwrap_or(first))));
            prop_assert!(read(&text, segment_bytes).0 == in_turn(&text));
        }
    }
}
