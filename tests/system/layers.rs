//! Imports point one way. In the engine and in control, `lib.rs` lists the modules in layers, with a
//! blank line between two.

use std::{collections::HashMap, fs, path::Path};

fn text_of(module: &Path) -> String {
    if module.is_dir() {
        fs::read_dir(module).unwrap().map(|entry| text_of(&entry.unwrap().path())).collect()
    } else {
        without_docs_and_tests(&fs::read_to_string(module).unwrap())
    }
}

/// A file's tests come last.
fn without_docs_and_tests(text: &str) -> String {
    let lines = text.lines().take_while(|line| !["#[test]", "mod tests {"].contains(line));
    lines.filter(|line| !line.trim_start().starts_with("///")).flat_map(|it| [it, "\n"]).collect()
}

fn text_of_module(source: &Path, module: &str) -> String {
    let paths = [source.join(module), source.join(format!("{module}.rs"))];
    paths.iter().filter(|path| path.exists()).map(|path| text_of(path)).collect()
}

fn declared_module(line: &str) -> Option<&str> {
    line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')
}

/// The first name of every path that starts with `crate::`, in braces or not.
fn imports(text: &str) -> Vec<&str> {
    let end_of_name = |path: &'_ str| path.find(|c: char| !c.is_alphanumeric() && c != '_');
    let mut names = Vec::new();
    for rest in text.split("crate::").skip(1) {
        let mut starts = vec![0];
        let mut depth = 0;
        for (at, character) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
            match character {
                '{' => depth += 1,
                '}' => depth -= 1,
                _ => {}
            }
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => starts.push(at + 1),
                _ => {}
            }
        }
        for path in starts.into_iter().map(|start| rest[start..].trim_start()) {
            names.push(&path[..end_of_name(path).unwrap()]);
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn the_engines_modules_import_only_from_earlier_layers() {
    check("engine", &[]);
}

#[test]
fn controls_modules_import_only_from_earlier_layers() {
    check("control", &["Error", "now_ms", "random"]);
}

/// Every module may use what is named in `at_the_root`.
fn check(package: &str, at_the_root: &[&str]) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(package).join("src");
    let mut layers = HashMap::new();
    let root = text_of(&source.join("lib.rs"));
    for (layer, block) in root.split("\n\n").enumerate() {
        layers.extend(block.lines().filter_map(declared_module).map(|name| (name, layer)));
    }
    let mut checked = 0;
    for (module, layer) in &layers {
        let text = text_of_module(&source, module);
        for name in
            imports(&text).into_iter().filter(|name| name != module && !at_the_root.contains(name))
        {
            let is_earlier = layers.get(name).is_some_and(|theirs| theirs < layer);
            assert!(is_earlier, "`{module}` imports `crate::{name}`, which is in no earlier layer");
            checked += 1;
        }
    }
    assert!(checked > 50, "only {checked} imports were found");
}

#[test]
fn the_other_packages_have_no_circle_of_imports() {
    let packages = ["link/src", "table/src", "loader/src", "load/src"].map(|it| (it, "lib.rs"));
    for (source, root) in packages.into_iter().chain([("src", "main.rs"), ("perf/src", "main.rs")])
    {
        let mut left = imports_by_module(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), root);
        assert!(left.values().flatten().count() > 10, "too few imports were found in {source}");
        // Whatever imports none of those that are left is in no circle.
        while let Some(leaf) = (left.iter())
            .find(|(_, imported)| !imported.iter().any(|name| left.contains_key(name)))
            .map(|(module, _)| module.clone())
        {
            left.remove(&leaf);
        }
        assert!(left.is_empty(), "{source} has a circle among {left:?}");
    }
}

/// The other modules that each imports from, directly or by a name that the root exports.
fn imports_by_module(source: &Path, root: &str) -> HashMap<String, Vec<String>> {
    let root = text_of(&source.join(root));
    let mut homes = HashMap::new();
    for export in root.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let (home, names) = export.split_once("::").unwrap();
        homes.extend(names.split([',', '{', '}']).map(|name| (name.trim(), home)));
    }
    let entry = |module: &str| {
        let text = text_of_module(source, module);
        let imported = imports(&text).into_iter().map(|name| *homes.get(name).unwrap_or(&name));
        (module.into(), imported.filter(|name| *name != module).map(Into::into).collect())
    };
    root.lines().filter_map(declared_module).map(entry).collect()
}
