//! The source keeps to `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use syn::{Item, Visibility};

use crate::source::{Crates, Route, imports};

/// Each module with each other module that defines something it imports for its own use.
fn edges(all: &Crates) -> BTreeSet<(Route, Route)> {
    let mut edges = BTreeSet::new();
    for (module, items) in all.0.iter().filter(|(module, _)| module.last().unwrap() != "tests") {
        let private = items
            .iter()
            .filter(|item| matches!(item, Item::Use(import) if matches!(import.vis, Visibility::Inherited)));
        for mut route in private.flat_map(imports).filter_map(|path| all.resolve(module, &path)) {
            route.pop();
            edges.extend((route != *module).then(|| (module.clone(), route)));
        }
    }
    edges
}

#[test]
fn no_two_files_import_each_other() {
    let crates = ["minrisk-kernels", "minrisk-core", "minrisk-media", "minrisk-io", "minrisk-cli", "minrisk-py"];
    let edges = edges(&Crates::of(&crates));
    assert!(edges.len() > 500);
    let mutual = edges.iter().filter(|(from, to)| from < to && edges.contains(&(to.clone(), from.clone())));
    let mutual: Vec<String> = mutual.map(|(a, b)| format!("{} and {}", a.join("::"), b.join("::"))).collect();
    assert!(mutual.is_empty(), "{mutual:#?}");
}

#[test]
fn each_module_of_the_core_imports_only_from_its_layer_and_those_above() {
    let table = include_str!("../../../../docs/architecture.md").split("## ").find(|part| part.starts_with("Layers"));
    let rows =
        table.unwrap().lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').nth(1).unwrap());
    let layers: BTreeMap<&str, usize> = rows
        .zip(0..)
        .flat_map(|(row, layer)| row.split('`').skip(1).step_by(2).map(move |name| (name, layer)))
        .collect();
    let edges = edges(&Crates::of(&["minrisk-core"]));
    let modules = edges.iter().filter_map(|(from, to)| from.get(1).zip(to.get(1)));
    let upward: BTreeSet<_> = modules.filter(|(from, to)| layers[to.as_str()] > layers[from.as_str()]).collect();
    assert!(upward.is_empty(), "{upward:?}");
}
