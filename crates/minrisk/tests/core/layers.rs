//! The source keeps to the table of layers in `docs/architecture.md`.

use std::{collections::HashMap, fs, path::Path};

/// The code of a module and of those inside it, without comments and tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]").next().unwrap().lines().flat_map(|line| line.split("//").next()).collect()
}

/// The first name of each path in what follows a `crate::`.
fn roots(paths: &str) -> Vec<String> {
    let (mut depth, mut starts) = (0, vec![]);
    for (at, letter) in paths.char_indices() {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        if depth == 0 {
            starts.extend((at == 0).then_some(0));
            break;
        }
        starts.extend((depth == 1 && matches!(letter, '{' | ',')).then_some(at + 1));
    }
    let name = |at: usize| paths[at..].trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
    starts.into_iter().map(name).filter(|name: &String| !name.is_empty()).collect()
}

#[test]
fn each_module_imports_only_from_its_layer_and_those_above() {
    let table = include_str!("../../../../docs/architecture.md").split("## ").find(|part| part.starts_with("Layers"));
    let rows =
        table.unwrap().lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').nth(1).unwrap());
    let layers: HashMap<&str, usize> = rows
        .zip(0..)
        .flat_map(|(row, layer)| row.split('`').skip(1).step_by(2).map(move |name| (name, layer)))
        .collect();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").read_dir().unwrap();
    for path in source.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("lib.rs")) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        // The one macro that other crates use can only stand at the root.
        for used in code(&path).split("crate::").skip(1).flat_map(roots).filter(|used| used != "vectorized") {
            assert!(layers.get(&*used).is_some_and(|layer| *layer <= layers[module]), "{module} imports {used}");
        }
    }
}
