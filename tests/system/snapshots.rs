//! `carom snapshot`, with no server.

use crate::harness::{Ran, Site};

#[test]
fn builds_inspects_verifies_and_gets() {
    let site = Site::new();
    site.write(
        "a.csv",
        "code,domain,url\na,,https://example.org/a\nb,go.example,https://example.org/b\n",
    );
    site.write("b.tsv", "c\thttps://example.org/c\na\thttps://example.org/a\n");
    let stdin = std::fs::File::open(site.path("b.tsv")).unwrap();
    assert_eq!(
        Ran::of(site.command("snapshot build a.csv - -o s --json").stdin(stdin)).json()["repeated"],
        1
    );
    let facts = site.run("snapshot inspect s --json").json();
    assert_eq!(
        (facts["links"].as_u64(), facts["bytes"].as_u64()),
        (Some(3), Some(site.path("s").metadata().unwrap().len()))
    );
    site.run("snapshot verify s").ok();
    for (key, page) in
        [("a", "a"), ("/c", "c"), ("go.example/b", "b"), ("https://go.example/b", "b")]
    {
        assert_eq!(
            site.run(&format!("snapshot get s {key}")).ok(),
            format!("https://example.org/{page}")
        );
    }
    site.run("snapshot get s b").fails(1, "not in the snapshot");
    site.run("snapshot verify a.csv").fails(1, "not a carom snapshot");
    site.run("snapshot build a.csv -o a.csv").fails(1, "both an input and the output");
    site.run("snapshot build a.csv").fails(2, "--output");
}

#[test]
fn a_bad_row_fails_the_build_unless_it_is_skipped() {
    let site = Site::new();
    site.write("in.tsv", "spring\thttps://example.org/a\nbare\nspring\thttps://example.org/b\n");
    site.run("snapshot build in.tsv -o s")
        .fails(1, "in.tsv, line 2: the destination URL is missing");
    site.run("snapshot build in.tsv -o s").fails(
        1,
        "in.tsv, line 3: the code \"spring\" already points to https://example.org/a (line 1)",
    );
    assert_eq!(
        std::fs::read_dir(site.path("")).unwrap().count(),
        1,
        "a failed build leaves no file"
    );
    assert_eq!(site.run("snapshot build in.tsv -o s --skip-bad --json").json()["skipped"], 2);
    site.run("snapshot build in.tsv -o s").fails(1, "nothing was written");
    assert_eq!(site.run("snapshot get s spring").ok(), "https://example.org/a");
}
