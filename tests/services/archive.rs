//! Snapshots and backups in MinIO.

use crate::harness::{ADMIN, Ran, Site, eventually};
use std::fs;

#[test]
fn engines_start_from_the_archive_and_its_backups_restore() {
    let mut site = Site::new();
    fs::create_dir_all(site.path("minio/bucket")).unwrap();
    let minio = site.serve(&format!("env MINIO_BROWSER=off MINIO_UPDATE=off minio server minio --config-dir config --address {}", site.address(9000)), 9000);
    let endpoint = format!("http://{}", site.address(9000));
    site.variables = vec![
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_ACCESS_KEY_ID", "minioadmin".into()),
        ("AWS_SECRET_ACCESS_KEY", "minioadmin".into()),
    ];
    let control = site.control("");
    // Large enough to go up in two parts.
    site.write(
        "rows",
        (0..2500).map(|at| format!("c{at}\t/{at}/{}\n", "x".repeat(7000))).collect::<String>(),
    );
    site.cli("import rows").ok();
    drop(control);
    let control = site.control("--archive s3://bucket/carom");
    eventually("the snapshot", || site.path("minio/bucket/carom/latest.snapshot/xl.meta").exists());
    site.api().alias(201, "later");
    let engine = site.follower("--archive s3://bucket/carom --data one");
    assert!(site.visit("/later").starts_with("302") && !engine.log().contains("WARN"));
    drop((engine, control));

    let engine = site.follower("--archive s3://bucket/carom --data two");
    assert!(site.visit("/c7").starts_with("302 /7/"));
    drop(engine);
    let control = site.control("--data empty");
    let mut names = fs::read_dir(site.path("minio/bucket/carom"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    site.cli(&format!(
        "restore s3://bucket/carom/{}",
        names.find(|name| name.ends_with(".backup")).unwrap()
    ))
    .ok();
    site.api().get("links/c2499");
    Ran::of(site.keyed("restore s3://bucket/carom/x").env("AWS_SECRET_ACCESS_KEY", "wrong"))
        .fails(1, "SignatureDoesNotMatch");
    drop(control);

    let mut alone = site.command("engine --snapshot s3://bucket/carom/latest.snapshot");
    drop((site.start(&mut alone, ADMIN), minio));
    let _engine = site.start(&mut alone, ADMIN);
    assert!(site.visit("/c7").starts_with("302 /7/"));
}
