//! The database servers that can hold the store, each in a site's directory and on its address.

use super::{Ran, Server, Site, eventually};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    fs,
    net::SocketAddr,
    os::unix::fs::PermissionsExt,
    process::Command,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Mysql,
    Postgres,
}

/// Where a server listens. Its user `root` has no password.
#[derive(Clone, Copy)]
pub struct Database {
    pub kind: Kind,
    pub address: SocketAddr,
}

impl Database {
    pub fn url(&self, name: &str) -> String {
        let scheme = match self.kind {
            Kind::Mysql => "mysql",
            Kind::Postgres => "postgres",
        };
        format!("{scheme}://root@{}/{name}", self.address)
    }

    /// Runs `sql` in the database `name`, or outside any of ours if `name` is empty.
    pub fn sql(&self, name: &str, sql: &str) -> Ran {
        let (host, port) = (self.address.ip().to_string(), self.address.port().to_string());
        Ran::of(&mut match self.kind {
            Kind::Mysql => {
                let mut client = Command::new("mariadb");
                client.args([
                    "--no-defaults",
                    "-uroot",
                    "-Ns",
                    "-h",
                    &host,
                    "-P",
                    &port,
                    "-e",
                    sql,
                ]);
                if !name.is_empty() {
                    client.arg(name);
                }
                client
            }
            Kind::Postgres => {
                let mut client = Command::new("psql");
                client.args(["-XAtq", "-Uroot", "-h", &host, "-p", &port, "-c", sql]);
                client.arg(if name.is_empty() { "postgres" } else { name });
                client
            }
        })
    }

    /// Creates an empty database, and gives its name.
    pub fn create(&self) -> String {
        static DATABASES: AtomicU32 = AtomicU32::new(0);
        let name = format!("carom_{}_{}", std::process::id(), DATABASES.fetch_add(1, Relaxed));
        self.sql("", &format!("CREATE DATABASE {name}")).ok();
        name
    }
}

/// A command line for one of the newest PostgreSQL's programs, which refuse to run as root.
fn as_postgres(line: &str) -> String {
    let versions = fs::read_dir("/usr/lib/postgresql").expect("Debian's PostgreSQL is installed");
    let newest = versions.map(|entry| entry.unwrap().path()).max().unwrap();
    format!("--reuid postgres --regid postgres --clear-groups {}/bin/{line}", newest.display())
}

impl Site {
    /// Starts a server on `directory`, which is set up if it is new. `flags` are the server's own.
    pub fn database(&self, kind: Kind, directory: &str, flags: &str) -> (Database, Server) {
        let (port, line) = match kind {
            Kind::Mysql => (3306, self.mariadb_line(directory)),
            Kind::Postgres => (5432, self.postgres_line(directory)),
        };
        let database = Database { kind, address: self.address(port) };
        let start = || self.spawn(&mut self.until_thread_ends(&format!("{line} {flags}")));
        let mut server = start();
        eventually("the database", || {
            // PostgreSQL refuses to start until the last process of a killed one has ended.
            if server.child.try_wait().unwrap().is_some() {
                server = start();
            }
            database.sql("", "SELECT 1").code == Some(0)
        });
        (database, server)
    }

    fn mariadb_line(&self, directory: &str) -> String {
        // At its start a server deletes the temporary tables that it finds, those of other servers too.
        let temporary = self.path(&format!("{directory}.tmp"));
        fs::create_dir_all(&temporary).unwrap();
        let files = format!(
            "--innodb-log-file-size=16M --datadir={} --tmpdir={}",
            self.path(directory).display(),
            temporary.display()
        );
        if !self.path(directory).exists() {
            let line = format!("mariadb-install-db --no-defaults --skip-test-db {files}");
            Ran::of(&mut self.until_thread_ends(&line)).ok();
        }
        // Snapshot isolation is the default from MariaDB 11.6 on.
        format!(
            "/usr/sbin/mariadbd --no-defaults {files} --user=root --skip-grant-tables --skip-name-resolve
            --socket=socket --innodb-snapshot-isolation=ON --bind-address={}",
            self.address(0).ip()
        )
    }

    fn postgres_line(&self, directory: &str) -> String {
        if !self.path(directory).exists() {
            fs::set_permissions(self.path(""), fs::Permissions::from_mode(0o777)).unwrap();
            let line = format!("initdb --no-sync -U root -A trust -E UTF8 --no-locale {directory}");
            Ran::of(&mut self.until_thread_ends(&as_postgres(&line))).ok();
            // A client's address is 127.0.0.1 or the site's own.
            self.write(
                &format!("{directory}/pg_hba.conf"),
                "host all,replication all 127.0.0.0/8 trust",
            );
        }
        as_postgres(&format!(
            "postgres -D {directory} -h {} -c unix_socket_directories= -c dynamic_shared_memory_type=mmap
            -c shared_memory_type=mmap -c shared_buffers=32MB -c max_connections=300",
            self.address(0).ip()
        ))
    }
}

impl Server {
    /// Signals its child processes too, since PostgreSQL has one for each connection.
    pub fn signal_with_children(&self, signal: Signal) {
        self.signal(signal);
        let id = self.child.id();
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        for child in children.split_whitespace() {
            // It may have ended since.
            let _ = kill_process(Pid::from_raw(child.parse().unwrap()).unwrap(), signal);
        }
    }

    /// Ends a database server in good order, without waiting for its clients.
    pub fn shut_down(mut self, kind: Kind) {
        self.signal(if kind == Kind::Postgres { Signal::INT } else { Signal::TERM });
        self.child.wait().unwrap();
    }
}
