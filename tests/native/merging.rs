//! Several files, or several pods in one.

use serde_json::json;

use crate::{each, faults, recording, report, story, try_files};

fn lines(text: &str, range: std::ops::Range<usize>) -> String {
    text.split_inclusive('\n').skip(range.start).take(range.len()).collect()
}

#[test]
fn rotated_files_are_one_log_in_any_order_and_shared_lines_count_once() {
    let text = recording("1.29.4-restart");
    for overlap in [0, 1, 40] {
        let merged = try_files(&[lines(&text, 150..9999), lines(&text, 0..150 + overlap)]).unwrap();
        assert_eq!(story(&merged), story(&report(&text)), "overlap {overlap}");
    }
    let twice = try_files(&[&text, &text]).unwrap();
    assert_eq!(
        (story(&twice), &twice["input_notes"][0]),
        (story(&report(&text)), &json!(format!("Dropped {} records that another file has too.", twice["records"])))
    );
}

#[test]
fn a_copy_in_the_same_file_is_not_put_down_to_another_file() {
    let text = lines(&recording("1.29.4-bootstrap"), 0..150);
    let labelled: String = text.lines().map(|line| format!("[pod/kube-apiserver-a/kube-apiserver] {line}\n")).collect();
    let notes = report(labelled + &text)["input_notes"].to_string();
    assert!(notes.contains("Dropped 150 records that the file has twice"), "{notes}");
}

#[test]
fn replicas_keep_their_own_runs_and_are_no_restarts() {
    let text = lines(&recording("1.29.4-bootstrap"), 0..150);
    let of_pods = text
        .lines()
        .flat_map(|line| ["a", "b"].map(|pod| format!("[pod/kube-apiserver-{pod}/kube-apiserver] {line}\n")))
        .collect::<String>();
    let shifted = text
        .lines()
        .map(|line| format!("{}{}{}\n", &line[..20], (line.as_bytes()[20] - b'0' + 1) % 10, &line[21..]))
        .collect::<String>();
    for (merged, sources) in [
        (report(of_pods), ["kube-apiserver-a", "kube-apiserver-b"]),
        (try_files(&[&text, &shifted]).unwrap(), ["file0", "file1"]),
    ] {
        let mut found: Vec<String> = serde_json::from_value(each(&merged["runs"], "source")).unwrap();
        found.sort();
        assert_eq!(
            (found, each(&merged["runs"], "ending"), faults(&merged).len()),
            (sources.map(String::from).into(), json!(["log_ends", "log_ends"]), 0)
        );
        assert_eq!(merged["records"], 300);
    }
}

#[test]
fn a_healthy_node_does_not_hide_a_fault_in_a_file_that_is_named_for_the_apiserver() {
    let healthy = lines(&recording("1.29.4-bootstrap"), 0..150);
    let failed = "E1225 23:14:02.118221       1 run.go:72] \"command failed\" err=\"failed to create listener: failed to \
        listen on 0.0.0.0:7443: listen tcp 0.0.0.0:7443: bind: address already in use\"\n";
    for (path, verdict) in [("a/kube-apiserver.log", "port 7443 was in use"), ("a/operator.log", "Healthy")] {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, text) in [(path, failed), ("b/kube-apiserver.log", &healthy)] {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            tar.append_data(&mut header, path, text.as_bytes()).unwrap();
        }
        let found = report(tar.into_inner().unwrap())["verdict"].to_string();
        assert!(found.contains(verdict), "{path}: {found}");
    }
}

#[test]
fn first_boots_of_other_clusters_are_no_restarts() {
    let text = lines(&recording("1.29.4-bootstrap"), 0..150);
    let merged = try_files(&[text.replace("1225 ", "1103 "), text]).unwrap();
    assert_eq!((each(&merged["runs"], "boot"), faults(&merged).len()), (json!(["first", "first"]), 0));
}

#[test]
fn runs_pasted_in_the_wrong_order_are_put_right() {
    let text = recording("1.29.4-restart");
    let last_run = text[..text.rfind("external host").unwrap()].rfind('\n').unwrap() + 1;
    assert_eq!(story(&report(format!("{}{}", &text[last_run..], &text[..last_run]))), story(&report(&text)));
}

#[test]
fn an_unreadable_file_is_named_and_stops_no_other() {
    let text = recording("1.29.4-bootstrap");
    let merged = try_files(&[&b"PK\x03\x04 broken"[..], text.as_bytes(), b"Dear diary"]).unwrap();
    assert_eq!(story(&merged), story(&report(&text)));
    assert!(merged["input_notes"][0].as_str().unwrap().starts_with("Not read: file0: "));
    assert!(merged["input_notes"].to_string().contains("file2"), "{}", merged["input_notes"]);
}
