//! S3 under the role of a pod, a task or an instance. One stand-in plays all of Amazon.

use crate::harness::{Asked, Ran, Site, StandIn, eventually};
use serde_json::json;
use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

const ROLES: &str = "/latest/meta-data/iam/security-credentials/";

struct Amazon {
    server: StandIn,
    /// How many sets of credentials it has handed out. Only the latest works.
    issued: Arc<AtomicU32>,
}

impl Amazon {
    /// The bucket `locked` needs the role and a checksum. `open` takes only unsigned requests.
    fn start(valid_for_s: i64) -> Self {
        let issued = Arc::new(AtomicU32::new(0));
        let counter = issued.clone();
        let server = StandIn::start(move |asked| {
            if let Some(body) = credentials(asked, &counter, valid_for_s) {
                return (200, body.into());
            }
            let (status, body) = s3(asked, counter.load(Relaxed));
            (status, body.into())
        });
        Self { server, issued }
    }

    fn site(&self, role: &[(&'static str, &str)]) -> Site {
        let mut site = Site::new();
        site.write("token", "from-kubernetes\n");
        site.variables.push(("AWS_ENDPOINT_URL_S3", self.server.url.clone()));
        for (name, value) in role {
            site.variables.push((name, value.replace("AMAZON", &self.server.url)));
        }
        site
    }

    fn await_snapshot_in(&self, bucket: &str) {
        let start = format!("POST /{bucket}/latest.snapshot?");
        let completes =
            |asked: &Asked| asked.head.starts_with(&start) && asked.head.contains("uploadId=");
        eventually("the upload", || self.server.asked().iter().any(completes));
    }
}

fn credentials(
    Asked { head, body }: &Asked,
    issued: &AtomicU32,
    valid_for_s: i64,
) -> Option<String> {
    let expires = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(valid_for_s);
    let token = || format!("token{}", issued.fetch_add(1, Relaxed) + 1);
    let as_json = || {
        json!({"AccessKeyId": "ROLE", "SecretAccessKey": "s", "Token": token(), "Expiration": expires.to_string()})
            .to_string()
    };
    let has_session = head.contains("x-aws-ec2-metadata-token: session\r\n");
    match head.split(" HTTP/").next()? {
        "PUT /latest/api/token" if head.contains("token-ttl-seconds: ") => Some("session".into()),
        line if has_session && line == format!("GET {ROLES}") => Some("carom".into()),
        line if has_session && line == format!("GET {ROLES}carom") => Some(as_json()),
        "GET /agent" if head.contains("authorization: from-kubernetes\r\n") => Some(as_json()),
        "POST /sts"
            if body.contains("Action=AssumeRoleWithWebIdentity&")
                && body.contains("&RoleArn=arn&")
                && body.ends_with("&WebIdentityToken=from-kubernetes") =>
        {
            Some(format!(
                "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
                 <SessionToken>{}</SessionToken><SecretAccessKey>s</SecretAccessKey>
                 <Expiration>{expires}</Expiration><AccessKeyId>ROLE</AccessKeyId>
                 </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>",
                token()
            ))
        }
        _ => None,
    }
}

fn s3(Asked { head, .. }: &Asked, latest: u32) -> (u16, String) {
    let error = |code| format!("<Error><Code>{code}</Code></Error>");
    let is_allowed = match head.contains(" /open/") {
        true => !head.contains("X-Amz-Credential"),
        false => {
            head.contains("X-Amz-Credential=ROLE")
                && head.contains(&format!("X-Amz-Security-Token=token{latest}&"))
        }
    };
    match head.split(' ').next() {
        _ if !is_allowed => (403, error("AccessDenied")),
        Some("PUT") if !head.contains("content-md5: ") => (400, error("InvalidRequest")),
        _ => (
            200,
            r#"<InitiateMultipartUploadResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">
               <UploadId>1</UploadId></InitiateMultipartUploadResult>"#
                .into(),
        ),
    }
}

const INSTANCE: &[(&str, &str)] = &[("AWS_EC2_METADATA_SERVICE_ENDPOINT", "AMAZON/")];
const POD_IDENTITY: &[(&str, &str)] = &[
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AMAZON/agent"),
    ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token"),
];
const SERVICE_ACCOUNT: &[(&str, &str)] = &[
    ("AWS_ENDPOINT_URL_STS", "AMAZON/sts"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "token"),
    ("AWS_ROLE_ARN", "arn"),
];

#[test]
fn each_kind_of_role_uploads_with_one_set_of_credentials() {
    for role in [INSTANCE, POD_IDENTITY, SERVICE_ACCOUNT] {
        let amazon = Amazon::start(3600);
        let site = amazon.site(role);
        let _control = site.control("--archive s3://locked");
        site.api().alias(201, "first");
        amazon.await_snapshot_in("locked");
        assert_eq!(amazon.issued.load(Relaxed), 1, "{role:?}");
    }
}

#[test]
fn credentials_that_are_about_to_expire_are_renewed_during_an_upload() {
    let amazon = Amazon::start(60);
    let site = amazon.site(POD_IDENTITY);
    let _control = site.control("--archive s3://locked");
    site.api().alias(201, "first");
    amazon.await_snapshot_in("locked");
    assert!(amazon.issued.load(Relaxed) >= 6);
}

#[test]
fn an_open_bucket_works_on_an_instance_whose_role_it_does_not_know() {
    let amazon = Amazon::start(3600);
    let site = amazon.site(INSTANCE);
    let _control = site.control("--archive s3://open");
    site.api().alias(201, "first");
    amazon.await_snapshot_in("open");
    assert_eq!(amazon.issued.load(Relaxed), 1);
}

#[test]
fn a_role_that_fails_is_named_and_the_metadata_service_can_be_turned_off() {
    let amazon = Amazon::start(3600);
    let site = amazon.site(SERVICE_ACCOUNT);
    site.write("token", "expired");
    site.cli("restore s3://locked/x").fails(1, "no AWS credentials: STS answers 403");

    let site = amazon.site(INSTANCE);
    Ran::of(site.keyed("restore s3://locked/x").env("AWS_EC2_METADATA_DISABLED", "true"))
        .fails(1, "S3 answers 403 Forbidden AccessDenied");
    assert_eq!(amazon.issued.load(Relaxed), 0);
}
