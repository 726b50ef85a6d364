//! 20,000 regex rules: what a request costs beside nginx, and how soon another rule is served.

use crate::{
    api,
    control::{self, KEY},
    deployment::Deployment,
    lab::Lab,
    peers,
    results::{Results, Spread, Target},
    rounds::{self, Contestant, Schedule},
    units::{MIB, ms},
};
use anyhow::{Result, ensure};
use carom_load::{Keys, Links, Plan, Synthetic};
use serde_json::json;
use std::{io::Write, sync::Arc, time::Instant};

/// `CODE` differs for each rule.
struct Shape {
    expression: &'static str,
    /// A path that the expression matches.
    path: &'static str,
    /// What the expression captures of that path.
    capture: &'static str,
}

/// As in real sites' files, thousands of rules start alike.
const SHAPES: [Shape; 4] = [
    Shape {
        expression: r"^/blog/(\d{4})/post-CODE/?$",
        path: "/blog/2024/post-CODE/",
        capture: "2024",
    },
    Shape {
        expression: r"^/docs/v[0-9]+/CODE/(.*)$",
        path: "/docs/v12/CODE/guide/install.html",
        capture: "guide/install.html",
    },
    Shape {
        expression: r"^/(en|de|fr)/products/CODE\.html$",
        path: "/de/products/CODE.html",
        capture: "de",
    },
    Shape { expression: r"^/CODE-archive/([^/]+)$", path: "/CODE-archive/march", capture: "march" },
];
const SITE: &str = "https://new.example.org/";

/// As many rules as it says. The paths beyond them look the same, and match none.
struct Rules(u64);

impl Rules {
    fn expression(number: u64) -> String {
        Self::shape(number).expression.replace("CODE", &api::code(number))
    }

    fn destination(number: u64) -> String {
        format!("{SITE}{}/$1", api::code(number))
    }

    fn shape(number: u64) -> &'static Shape {
        &SHAPES[number as usize % SHAPES.len()]
    }

    fn json(number: u64, key: &str) -> String {
        let mut rule = json!({"regex": true, "redirect_status": 302});
        rule[key] = Self::expression(number).into();
        rule["long_url"] = Self::destination(number).into();
        rule.to_string()
    }
}

impl Links for Rules {
    fn count(&self) -> u64 {
        self.0
    }

    fn write_target(&self, number: u64, out: &mut Vec<u8>) {
        let (before, after) = Self::shape(number).path.split_once("CODE").expect("each has a code");
        out.extend(
            [before.as_bytes(), &Synthetic::code(number), after.as_bytes()].into_iter().flatten(),
        );
    }

    fn is_right(&self, number: u64, status: u16, location: &[u8]) -> bool {
        let parts = [
            SITE.as_bytes(),
            &Synthetic::code(number),
            b"/",
            Self::shape(number).capture.as_bytes(),
        ];
        if number < self.0 {
            status == 302 && parts.into_iter().flatten().eq(location)
        } else {
            status == 404
        }
    }
}

pub fn beside_nginx(lab: &Lab, results: &mut Results) -> Result<()> {
    let count = if lab.quick { 200 } else { 20_000 };
    let links = lab.links / 10;
    let file = lab.path("regexes.jsonl");
    std::fs::write(
        &file,
        (0..count).map(|at| Rules::json(at, "short_code") + "\n").collect::<String>(),
    )?;
    let snapshot = lab.build("regexes", &[&lab.snapshot(links)?, &file])?;
    let carom = peers::carom_on(lab, "carom", &lab.carom, &snapshot, links, &[])?;
    let mut map = Vec::new();
    for number in 0..count {
        writeln!(map, "\"~{}\" \"{}\";", Rules::expression(number), Rules::destination(number))?;
    }
    std::fs::write(lab.path("nginx.map"), map)?;
    let nginx = peers::nginx_with_map(lab, None, lab.links(0))?;

    let hits = Plan::default();
    let even_hits = Plan { keys: Keys::Uniform, ..hits };
    let misses = Plan { miss_share: 1.0, ..hits };
    let codes: Arc<dyn Links> = Arc::new(carom.links.clone());
    let rules: Arc<dyn Links> = Arc::new(Rules(count));
    let entrants = [
        ("a plain hit", &carom, &codes, hits, None),
        ("a hit on a rule", &carom, &rules, hits, Some(1.5)),
        ("a hit on any rule evenly", &carom, &rules, even_hits, Some(1.5)),
        ("a miss on a short code", &carom, &codes, misses, Some(1.2)),
        ("a miss like the rules", &carom, &rules, misses, Some(1.2)),
        ("nginx, a hit on a rule", &nginx, &rules, hits, None),
        ("nginx, any rule evenly", &nginx, &rules, even_hits, None),
        ("nginx, a miss", &nginx, &rules, misses, None),
    ];
    let contestants = entrants.map(|(name, server, links, plan, _)| {
        Contestant::asking(name, server, links.clone(), plan)
    });
    let contestants = contestants.into_iter().collect::<Result<_>>()?;
    let all = rounds::interleave(contestants, Schedule { rounds: lab.rounds, turn: lab.round })?;
    results.compare(&format!("{count} regex rules, on keep-alive"), &all);
    for (series, (name, .., most)) in all.iter().zip(entrants) {
        if let Some(most) = most {
            let ratio = Spread::ratio(&series.cpu_us, &all[0].cpu_us);
            results.target(
                &format!("CPU of {name} against a plain hit"),
                ratio,
                Target::AtMost(most),
            );
        }
    }
    results.figure("The engine's own memory, MiB", carom.process.own_memory_bytes()? / MIB);
    add_one_by_one(lab, count, results)
}

/// From sending a new rule to control, until the engine redirects by it.
fn add_one_by_one(lab: &Lab, count: u64, results: &mut Results) -> Result<()> {
    let (deployment, _) = Deployment::start(lab, "regexes", 1000, &[])?;
    let mut import = lab.on_both(&lab.carom);
    import.env("CAROM_API_KEY", KEY).args(["import", "--api", &deployment.api]);
    ensure!(
        import.arg(lab.path("regexes.jsonl")).output()?.status.success(),
        "the import has failed"
    );
    let agent = control::agent();
    let visitor = api::plain_agent();
    let mut took_ms = Vec::new();
    for number in count..count + lab.rounds as u64 {
        let mut path = Vec::new();
        Rules(count).write_target(number, &mut path);
        let url = format!("http://{}{}", deployment.engine.process.address, path.escape_ascii());
        let start = Instant::now();
        let request = agent.post(format!("{}/api/v1/links", deployment.api));
        request
            .header("Authorization", format!("Bearer {KEY}"))
            .send(Rules::json(number, "custom_alias"))?;
        while visitor.get(&url).call()?.status() != 302 {
            ensure!(start.elapsed().as_secs() < 60, "the new rule is not served");
        }
        took_ms.push(ms(start.elapsed()));
    }
    results.target(
        "From adding a rule until it is served, ms",
        Spread::of(took_ms),
        Target::AtMost(100.0),
    );
    Ok(())
}
