//! Pebble, Let's Encrypt's test authority, with validation on.

use crate::{
    lab::Lab,
    process::{Process, free_address},
};
use anyhow::Result;
use serde_json::json;
use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

pub struct Pebble {
    _process: Process,
    pub directory: String,
    ca_file: String,
    public_url: String,
    /// Runs carom so that it finds the same names as Pebble does.
    pub carom: PathBuf,
}

impl Pebble {
    /// It finds these names on loopback, and asks them for its challenges on `http_port`.
    pub fn start(lab: &Lab, names: &[String], http_port: u16) -> Result<Self> {
        fs::write(lab.path("hosts"), format!("127.0.0.1 localhost {}\n", names.join(" ")))?;
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let [certificate, key, config] =
            ["pem", "key", "json"].map(|end| lab.path(&format!("pebble.{end}")));
        fs::write(&certificate, own.cert.pem())?;
        fs::write(&key, own.signing_key.serialize_pem())?;
        let address = free_address()?;
        let settings = json!({"listenAddress": address, "certificate": certificate, "privateKey": key, "httpPort": http_port, "tlsPort": 1});
        fs::write(&config, json!({"pebble": settings}).to_string())?;
        let mut command = Command::new(with_hosts(lab, "pebble", Path::new("pebble"))?);
        // Left to itself, it sleeps for up to 15 seconds before it validates.
        command.env("PEBBLE_VA_NOSLEEP", "1").arg("-config").arg(config);
        Ok(Self {
            _process: Process::start(&mut command, address, &lab.path("pebble.log"))?,
            directory: format!("https://{address}/dir"),
            ca_file: certificate.display().to_string(),
            public_url: format!("http://localhost:{http_port}"),
            carom: with_hosts(lab, "carom", &lab.carom)?,
        })
    }

    /// For control.
    pub fn flags(&self) -> [&str; 7] {
        let Self { directory, ca_file, public_url, .. } = self;
        [
            "--acme-domains",
            "--acme-directory",
            directory,
            "--ca-file",
            ca_file,
            "--public-url",
            public_url,
        ]
    }
}

/// A script that runs `program` with the scratch file `hosts` in the place of the system's.
fn with_hosts(lab: &Lab, name: &str, program: &Path) -> Result<PathBuf> {
    let path = lab.path(&format!("{name}-with-hosts"));
    let script = format!(
        "#!/bin/sh\nexec unshare --map-root-user --mount sh -c 'mount --bind \"$0\" /etc/hosts && exec \"$@\"' {:?} {program:?} \"$@\"\n",
        lab.path("hosts")
    );
    fs::write(&path, script)?;
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
    Ok(path)
}
