//! Snapshots and backups in MinIO.

use crate::harness::{ADMIN, Ran, Server, Site, StandIn, eventually};
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use serde_json::json;
use std::{fs, process::Command};

fn minio(site: &Site) -> Server {
    let address = site.address(9000);
    let variables = "MINIO_BROWSER=off MINIO_UPDATE=off";
    site.serve(
        &format!("env {variables} minio server minio --config-dir config --address {address}"),
        9000,
    )
}

/// A request of MinIO's root user, signed by curl.
fn as_root(site: &Site, service: &str, target: &str, arguments: &[&str]) -> Ran {
    Ran::of(
        Command::new("curl")
            .args(["-sS", "--fail-with-body", "--noproxy", "*", "--user", "minioadmin:minioadmin"])
            .args(["--aws-sigv4", &format!("aws:amz:us-east-1:{service}")])
            .args(arguments)
            .arg(format!("http://{}/{target}", site.address(9000))),
    )
}

#[test]
fn engines_start_from_the_archive_and_its_backups_restore() {
    let mut site = Site::new();
    fs::create_dir_all(site.path("minio/bucket")).unwrap();
    let minio = minio(&site);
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
    // The first start saves a copy, from which the second has to serve.
    drop(site.start(&mut alone, ADMIN));
    drop(minio);
    let _engine = site.start(&mut alone, ADMIN);
    assert!(site.visit("/c7").starts_with("302 /7/"));
}

#[test]
fn a_role_archives_to_a_bucket_with_object_lock() {
    let mut site = Site::new();
    let _minio = minio(&site);
    let s3 = |target: &str, arguments: &[&str]| {
        let unsigned = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
        as_root(&site, "s3", target, &[&unsigned, arguments].concat())
    };
    let create = ["-X", "PUT", "-H", "x-amz-bucket-object-lock-enabled: true"];
    eventually("the bucket", || s3("go.example", &create).code == Some(0));
    let lock = "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule>\
        <DefaultRetention><Mode>COMPLIANCE</Mode><Days>1</Days></DefaultRetention>\
        </Rule></ObjectLockConfiguration>";
    let checksum = format!("content-md5: {}", BASE64_STANDARD.encode(Md5::digest(lock)));
    s3("go.example?object-lock=", &["-X", "PUT", "-H", &checksum, "-d", lock]).ok();

    // The agent is a stand-in, but the temporary credentials that it hands out are MinIO's own.
    let session = as_root(&site, "sts", "", &["-d", "Action=AssumeRole&Version=2011-06-15"]).ok();
    let field = |name| session.split(&format!("<{name}>")).nth(1).unwrap().split('<').next();
    let credentials = json!({
        "AccessKeyId": field("AccessKeyId"),
        "SecretAccessKey": field("SecretAccessKey"),
        "Token": field("SessionToken"),
        "Expiration": field("Expiration"),
    });
    let agent = StandIn::start(move |_| (200, credentials.to_string().into()));
    site.variables = vec![
        ("AWS_ENDPOINT_URL", format!("http://{}", site.address(9000))),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.url.clone()),
    ];
    let _control = site.control("--archive s3://go.example");
    site.api().alias(201, "first");
    let head = ["--head", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
    eventually("a locked snapshot", || {
        as_root(&site, "s3", "go.example/latest.snapshot", &head).stdout.contains("COMPLIANCE")
    });
    site.engine("--snapshot s3://go.example/latest.snapshot");
}
