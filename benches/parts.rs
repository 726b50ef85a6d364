//! Criterion benchmarks of lookup, parsing and building: `cargo bench`.

use carom_engine::{Limits, server::Server};
use carom_load::{Generator, Links, Plan, Synthetic};
use carom_loader::{Input, Observer, Options, Problem};
use carom_table::{Lookups, Mapping, Snapshot, Table, Target, Visit};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use std::{fs::File, hint::black_box, path::Path, sync::Arc};

const LINKS: u64 = 1_000_000;
const BATCH: u64 = 16;

struct Strict;

impl Observer for Strict {
    fn problem(&self, problem: Problem) {
        panic!("{problem}");
    }
}

fn build(directory: &Path) {
    let inputs = [Input::new(&directory.join("links.tsv"))];
    carom_loader::build(
        &inputs,
        &directory.join("links.snapshot"),
        &Options::default(),
        &Default::default(),
        false,
        &Strict,
    )
    .unwrap();
}

fn lookup(criterion: &mut Criterion, table: &Table<Mapping>) {
    let mut group = criterion.benchmark_group("lookup");
    group.throughput(Throughput::Elements(BATCH));
    let mut lookups = Lookups::default();
    let mut random = fastrand::Rng::with_seed(1);
    for (name, first, together) in
        [("hits, one by one", 0, 1), ("hits, batched", 0, 16), ("misses, batched", LINKS, 16)]
    {
        let mut lookup_ids = Vec::new();
        let visit = Visit::default();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                for _ in 0..BATCH / together {
                    for _ in 0..together {
                        let code = Synthetic::code(first + random.u64(..LINKS));
                        lookup_ids
                            .push(lookups.ask(table, Target { path: &code, ..Target::default() }));
                    }
                    lookups.prefetch(table);
                    for lookup_id in lookup_ids.drain(..) {
                        assert_eq!(
                            lookups.take(table, lookup_id, &visit).unwrap().is_some(),
                            first == 0
                        );
                    }
                    lookups.clear();
                }
            });
        });
    }
}

/// Bytes in, bytes out, over links that stay in the cache.
fn parse_and_answer(criterion: &mut Criterion, table: &Table<Mapping>, links: Arc<dyn Links>) {
    let mut group = criterion.benchmark_group("parse and answer");
    group.throughput(Throughput::Elements(BATCH));
    for (name, browser_headers) in [("short head", false), ("browser's head", true)] {
        let plan = Plan { browser_headers, ..Plan::default() };
        let mut generator =
            Generator::new(([127, 0, 0, 1], 0).into(), "go.example", links.clone(), plan).unwrap();
        let mut requests = Vec::new();
        for _ in 0..BATCH {
            let _ = generator.next_request(&mut requests);
        }
        let mut server = Server::new(table.clone(), Limits::default());
        let id = server.open().unwrap();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                server.receive(id, black_box(&requests));
                server.answer();
                let output = server.take_output(id).unwrap();
                let bytes = black_box(output.unsent()).len();
                assert!(server.sent(id, output, bytes).is_none());
                while server.next_changed().is_some() {}
            });
        });
    }
}

fn parts(criterion: &mut Criterion) {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let links = Synthetic::new(
        (0..1000).map(|at| format!("https://www.site{at}.example/articles/2031/")).collect(),
        LINKS,
    );
    links
        .write_all(File::create(directory.path().join("links.tsv")).unwrap(), ["", "\t", "\n"])
        .unwrap();
    build(directory.path());
    let table =
        Table::new(Arc::new(Snapshot::map(&directory.path().join("links.snapshot")).unwrap()));
    lookup(criterion, &table);
    parse_and_answer(criterion, &table, Arc::new(links));
    let mut group = criterion.benchmark_group("build");
    group.sample_size(10).throughput(Throughput::Elements(LINKS));
    group.bench_function("a million rows of TSV", |bencher| {
        bencher.iter(|| build(directory.path()))
    });
}

criterion_group!(benches, parts);
criterion_main!(benches);
