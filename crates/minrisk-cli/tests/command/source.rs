//! The modules of the workspace's crates, read from their source.

use std::collections::BTreeMap;
use std::path::Path;

use syn::{Item, UseTree};

/// The names from a crate to a module or an item.
pub type Route = Vec<String>;

/// The items of each module.
#[derive(Default)]
pub struct Crates(pub BTreeMap<Route, Vec<Item>>);

impl Crates {
    pub fn of(packages: &[&str]) -> Self {
        let mut all = Self::default();
        for package in packages {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
            all.read(&source, vec![package.replace('-', "_")], &source.join("lib.rs"));
        }
        all
    }

    fn read(&mut self, folder: &Path, route: Route, file: &Path) {
        self.add(folder, route, syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap().items);
    }

    fn add(&mut self, folder: &Path, route: Route, items: Vec<Item>) {
        let items: Vec<Item> = items.into_iter().map(declared).collect();
        for item in &items {
            let Item::Mod(module) = item else { continue };
            let (folder, route) = (folder.join(module.ident.to_string()), then(&route, &module.ident));
            match (&module.content, folder.with_extension("rs")) {
                (Some((_, items)), _) => self.add(&folder, route, items.clone()),
                (None, file) if file.exists() => self.read(&folder, route, &file),
                (None, _) => self.read(&folder, route, &folder.join("mod.rs")),
            }
        }
        self.0.insert(route, items);
    }

    /// Where the item is defined that a module knows by this path, if in these crates.
    pub fn resolve(&self, module: &[String], path: &[String]) -> Option<Route> {
        let Some((first, rest)) = path.split_first() else { return Some(module.to_vec()) };
        let items = self.0.get(module)?;
        let next = match first.as_str() {
            "crate" => module[..1].to_vec(),
            "minrisk_core" => vec![first.clone()],
            "self" => module.to_vec(),
            "super" => module[..module.len() - 1].to_vec(),
            _ if items.iter().any(|item| defines(item, first, !rest.is_empty())) => then(module, first),
            _ => match items.iter().flat_map(imports).find(|path| path.len() > 1 && path.last() == Some(first)) {
                Some(path) if rest.is_empty() || path[0] != *first => self.resolve(module, &path)?,
                // A macro has declared it.
                None if rest.is_empty() && items.iter().any(|item| matches!(item, Item::Macro(_))) => {
                    then(module, first)
                }
                _ => return None,
            },
        };
        self.resolve(&next, rest)
    }
}

/// The enum that the `losses!` macro declares, and any other item as it is.
fn declared(item: Item) -> Item {
    match item {
        Item::Macro(call) if call.mac.path.is_ident("losses") => Item::Enum(call.mac.parse_body().unwrap()),
        other => other,
    }
}

pub fn then(route: &[String], name: impl ToString) -> Route {
    [route, &[name.to_string()]].concat()
}

pub fn name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

/// A module and a function may have one name.
fn defines(item: &Item, wanted: &str, is_module: bool) -> bool {
    match item {
        Item::Mod(module) => is_module && module.ident == wanted,
        _ => !is_module && name(item).is_some_and(|name| name == wanted),
    }
}

pub fn imports(item: &Item) -> Vec<Route> {
    fn paths(tree: &UseTree, start: &[String]) -> Vec<Route> {
        match tree {
            UseTree::Path(path) => paths(&path.tree, &then(start, &path.ident)),
            UseTree::Name(name) if name.ident == "self" => vec![start.to_vec()],
            UseTree::Name(name) => vec![then(start, &name.ident)],
            UseTree::Group(group) => group.items.iter().flat_map(|tree| paths(tree, start)).collect(),
            UseTree::Rename(_) | UseTree::Glob(_) => vec![],
        }
    }
    if let Item::Use(import) = item { paths(&import.tree, &[]) } else { vec![] }
}
