//! A tree of 3,000 `.htaccess` files with 20,000 rules: how long it takes to build, and what a
//! request costs beside Apache on the same files.

use crate::{
    lab::Lab,
    peers,
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule},
    units::MIB,
};
use anyhow::Result;
use carom_load::{Keys, Links, Plan, Synthetic};
use std::{fs, sync::Arc, time::Instant};

/// One folder's rules, as a service of permanent identifiers has them. `SITE` differs for each folder.
const RULES: &str = r"Options +FollowSymLinks
RewriteEngine On
RewriteCond %{HTTP_ACCEPT} text/turtle [OR]
RewriteCond %{HTTP_ACCEPT} application/x-turtle
RewriteRule ^terms/?(.*)$ SITE/terms.ttl [R=303,L]
RewriteCond %{HTTP_ACCEPT} application/rdf\+xml
RewriteRule ^terms/?(.*)$ SITE/terms.rdf [R=303,L]
RewriteCond %{HTTP_ACCEPT} application/ld\+json
RewriteRule ^terms/?(.*)$ SITE/terms.jsonld [R=303,L]
RewriteRule ^terms/(.+)$ SITE/terms.html#$1 [R=303,NE,L]
RewriteRule ^v?(\d+\.\d+)/?$ SITE/releases/$1/ [R=301,L]
RewriteRule ^$ SITE/ [R=302,L]
RewriteRule ^(.*)$ SITE/docs/$1 [R=302,L]
";
/// A path in a folder, its status, and what follows the folder's site in its location.
const REQUESTS: [(&str, u16, &str); 4] = [
    ("terms/Person", 303, "/terms.html#Person"),
    ("v1.2", 301, "/releases/1.2/"),
    ("", 302, "/"),
    ("guide/start.html", 302, "/docs/guide/start.html"),
];
const BUILDS: usize = 3;

/// As many folders as it says. Every third stands in a folder of folders.
struct Tree(u64);

impl Tree {
    fn folder(number: u64) -> String {
        let group = if number.is_multiple_of(3) {
            format!("group{}/", number % 100)
        } else {
            String::new()
        };
        format!("{group}{}", Synthetic::code(number).escape_ascii())
    }

    fn site(number: u64) -> String {
        format!("https://project{number}.example.org")
    }

    fn request(&self, link: u64) -> (u64, (&'static str, u16, &'static str)) {
        (link % self.0, REQUESTS[(link / self.0) as usize % REQUESTS.len()])
    }
}

impl Links for Tree {
    fn count(&self) -> u64 {
        self.0 * REQUESTS.len() as u64
    }

    fn write_target(&self, link: u64, out: &mut Vec<u8>) {
        let (folder, (path, ..)) = self.request(link);
        out.extend(format!("/{}/{path}", Self::folder(folder)).bytes());
    }

    fn is_right(&self, link: u64, status: u16, location: &[u8]) -> bool {
        let (folder, (_, expected, rest)) = self.request(link);
        status == expected && location == (Self::site(folder) + rest).as_bytes()
    }
}

pub fn beside_apache(lab: &Lab, results: &mut Results) -> Result<()> {
    let folders = if lab.quick { 30 } else { 3000 };
    let root = lab.path("tree");
    for number in 0..folders {
        let folder = root.join(Tree::folder(number));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(".htaccess"), RULES.replace("SITE", &Tree::site(number)))?;
    }
    let mut seconds = Vec::new();
    for _ in 0..BUILDS {
        let start = Instant::now();
        lab.build("tree", &[&root])?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    let carom = peers::carom_on(lab, "carom", &lab.carom, &lab.path("tree.snapshot"), 0, &[])?;
    let apache = peers::apache(lab, &root)?;

    let tree: Arc<dyn Links> = Arc::new(Tree(folders));
    let plan = Plan { keys: Keys::Uniform, ..Plan::default() };
    let contestants = vec![
        Contestant::asking(&carom.name, &carom, tree.clone(), plan)?,
        Contestant::asking(&apache.name, &apache, tree, plan)?,
    ];
    let all = rounds::interleave(contestants, Schedule { rounds: lab.rounds, turn: lab.round })?;
    let rules = folders as usize * RULES.matches("RewriteRule").count();
    results.compare(&format!("{folders} .htaccess files with {rules} rules, on keep-alive"), &all);
    let ratio = Spread::ratio(&all[1].cpu_us, &all[0].cpu_us);
    results.target("Apache's CPU against carom's", ratio, Target::AtLeast(5.0));
    results.target("Building the snapshot, s", Spread::of(seconds), Target::AtMost(10.0));
    results.figure("The engine's own memory, MiB", carom.process.own_memory_bytes()? / MIB);
    Ok(())
}
