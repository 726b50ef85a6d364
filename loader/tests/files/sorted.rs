//! The order in which an import sends its links.

use carom_loader::{Input, Observer, Options, Problem, Sorter, stage};

struct Unheard;

impl Observer for Unheard {
    fn problem(&self, _: Problem) {}
}

/// The code of each link that is sent, and its line in the file.
fn sent(file: String, links_max: usize) -> Vec<(String, u64)> {
    let inputs = [Input::in_memory("rows", file.into())];
    let scratch = tempfile::tempdir().unwrap();
    let mut staged = stage(&inputs, scratch.path(), &Options::default(), true, &Unheard).unwrap();
    let mut sorter = Sorter::default();
    let mut sent = Vec::new();
    while let Some(batch) = sorter.next_batch(&mut staged, links_max, usize::MAX).unwrap() {
        assert!(batch.origins.len() <= links_max);
        let lines = Vec::from_iter(str::from_utf8(&batch.lines).unwrap().lines());
        assert_eq!(lines.len(), batch.origins.len());
        for (line, origin) in lines.into_iter().zip(batch.origins) {
            let code = line.split('"').nth(3).unwrap();
            sent.push((code.into(), origin.place(&inputs).1));
        }
    }
    sent
}

#[test]
fn links_go_by_their_stems_with_queries_first_and_otherwise_as_in_the_file() {
    let codes = [
        "products/b",
        "products/A",
        "products/a",
        "products/a?z=1",
        "products/a?y=1",
        "products/b",
        "products/a1",
        "é",
        "Z",
        "a",
    ];
    let file = String::from_iter(codes.map(|code| format!("/{code}\thttps://example.org/\n")));
    let lines = sent(file, 3).into_iter().map(|(_, line)| line);
    // Line 6 repeats line 1.
    assert_eq!(Vec::from_iter(lines), [10, 4, 5, 2, 3, 7, 1, 9, 8]);
}

#[test]
fn a_file_of_two_windows_is_sent_whole() {
    const ROWS: u64 = 9000;
    let path = "x".repeat(8000);
    let code = |line: u64| format!("c{:04}", ROWS - line);
    let rows = (1..=ROWS).map(|line| format!("{}\thttps://example.org/{path}\n", code(line)));
    let mut sent = sent(rows.collect(), 1000);
    assert_eq!(sent.array_windows().filter(|[one, next]| one > next).count(), 1);
    sent.sort_by_key(|(_, line)| *line);
    assert!(sent.into_iter().eq((1..=ROWS).map(|line| (code(line), line))));
}
