//! What the targets share.

/// Reads the bytes as a file, and writes every report of it.
pub fn read(bytes: &[u8]) {
    let mut reader = klogline::Reader::new();
    if let Ok(log) = reader.read("fuzz", bytes).and_then(|()| reader.finish()) {
        assert!(log.to_json().ends_with("}\n") && log.to_markdown().starts_with("## "));
    }
}
