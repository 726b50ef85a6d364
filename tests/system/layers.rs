//! Imports point one way: `lib.rs` lists the modules in layers, with a blank line between two.

use std::{collections::HashMap, fs, path::Path};

fn text_of(module: &Path) -> String {
    if module.is_dir() {
        fs::read_dir(module).unwrap().map(|entry| text_of(&entry.unwrap().path())).collect()
    } else {
        fs::read_to_string(module).unwrap()
    }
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
        for line in block.lines() {
            if let Some(name) = line.trim_start_matches("pub ").strip_prefix("mod ") {
                layers.insert(name.trim_end_matches(';'), layer);
            }
        }
    }
    let mut checked = 0;
    for (module, layer) in &layers {
        let paths = [source.join(module), source.join(format!("{module}.rs"))];
        let text: String =
            paths.iter().filter(|path| path.exists()).map(|path| text_of(path)).collect();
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
