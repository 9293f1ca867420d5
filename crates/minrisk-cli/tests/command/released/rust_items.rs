//! The public items of the Rust crates, from their source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use quote::{ToTokens, quote};
use syn::{Attribute, Fields, ImplItem, Item, TraitItem, Type, UseTree, Visibility};

/// The names from a crate to a module or an item.
type Route = Vec<String>;

/// The items of each module.
#[derive(Default)]
struct Crates(BTreeMap<Route, Vec<Item>>);

impl Crates {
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
    fn resolve(&self, module: &[String], path: &[String]) -> Option<Route> {
        let Some((first, rest)) = path.split_first() else { return Some(module.to_vec()) };
        let items = self.0.get(module)?;
        let next = match first.as_str() {
            "crate" => module[..1].to_vec(),
            "minrisk_core" => vec![first.clone()],
            "self" => module.to_vec(),
            "super" => module[..module.len() - 1].to_vec(),
            _ if items.iter().any(|item| defines(item, first, !rest.is_empty())) => then(module, first),
            _ => self.resolve(
                module,
                &items.iter().flat_map(imports).find(|path| path.len() > 1 && path.last() == Some(first))?,
            )?,
        };
        self.resolve(&next, rest)
    }

    /// Each item that users are shown, by its definition, with the path that they write.
    fn exports(&self, module: &[String], name: &str, found: &mut BTreeMap<Route, String>) {
        for item in &self.0[module] {
            match item {
                Item::Mod(inner) if is_shown(&inner.vis, &inner.attrs) && !is_internal(&inner.ident) => {
                    self.exports(&then(module, &inner.ident), &format!("{name}::{}", inner.ident), found)
                }
                Item::Use(import) if is_shown(&import.vis, &import.attrs) => found.extend(
                    imports(item)
                        .iter()
                        .filter(|path| !is_internal(path.last().unwrap()))
                        .map(|path| (self.resolve(module, path).unwrap(), format!("{name}::{}", path.last().unwrap()))),
                ),
                Item::Mod(_) | Item::Use(_) => {}
                _ => panic!("{name} is to hold only modules and imports"),
            }
        }
    }
}

/// The modules of `minrisk-io` that its docs keep for the command and the Python module.
fn is_internal(name: impl ToString) -> bool {
    ["cluster", "table"].contains(&name.to_string().as_str())
}

/// The enum that the `losses!` macro declares, and any other item as it is.
fn declared(item: Item) -> Item {
    match item {
        Item::Macro(call) if call.mac.path.is_ident("losses") => Item::Enum(call.mac.parse_body().unwrap()),
        other => other,
    }
}

fn then(route: &[String], name: impl ToString) -> Route {
    [route, &[name.to_string()]].concat()
}

fn name(item: &Item) -> Option<&syn::Ident> {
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

fn imports(item: &Item) -> Vec<Route> {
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

fn is_hidden(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| text(attribute) == "#[doc(hidden)]")
}

fn is_shown(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attributes)
}

/// The tokens, about as they are written.
fn text(tokens: impl ToTokens) -> String {
    let text = tokens.to_token_stream().to_string();
    let text = [",", ":", "::", ";", "(", "<", ">", "?"]
        .iter()
        .fold(text, |text, mark| text.replace(&format!(" {mark}"), mark));
    let text = ["&", "::", "<", "#"].iter().fold(text, |text, mark| text.replace(&format!("{mark} "), mark));
    text.replace(",)", ")")
}

/// Whether it may grow, and what it derives.
fn marks(attributes: &[Attribute]) -> Vec<String> {
    let marks = attributes.iter().map(text);
    let of_mark = |mark: String| match mark.strip_prefix("#[derive(") {
        Some(traits) => traits.trim_end_matches(")]").split(", ").map(|name| format!("impl {name}")).collect(),
        None => Vec::from_iter((mark == "#[non_exhaustive]").then_some(mark)),
    };
    // How a part is sent to a worker is nobody's to rely on.
    marks.flat_map(of_mark).filter(|mark| !mark.ends_with("erialize")).collect()
}

fn describe(item: &Item) -> Vec<String> {
    let fields = |fields: &Fields, is_variant: bool| -> Vec<String> {
        let shown = fields.iter().filter(|field| is_variant || is_shown(&field.vis, &field.attrs));
        shown.map(|syn::Field { ident, colon_token, ty, .. }| text(quote!(#ident #colon_token #ty))).collect()
    };
    match item {
        Item::Const(syn::ItemConst { ty, .. }) => vec![text(quote!(const #ty))],
        Item::Fn(item) => vec![text(&item.sig)],
        Item::Type(syn::ItemType { generics, ty, .. }) => vec![text(quote!(type #generics = #ty))],
        Item::Struct(syn::ItemStruct { attrs, generics, fields: all, .. }) => {
            [vec![text(quote!(struct #generics))], marks(attrs), fields(all, false)].concat()
        }
        Item::Enum(syn::ItemEnum { attrs, generics, variants, .. }) => {
            let shown = variants.iter().filter(|variant| !is_hidden(&variant.attrs));
            let variants =
                shown.map(|of| format!("{}({})", of.ident, fields(&of.fields, true).join(", ")).replace("()", ""));
            [vec![text(quote!(enum #generics))], marks(attrs), variants.collect()].concat()
        }
        Item::Trait(syn::ItemTrait { supertraits, items, .. }) => {
            let method = |item: &TraitItem| match item {
                TraitItem::Fn(method) if is_hidden(&method.attrs) => None,
                TraitItem::Fn(method) if method.default.is_some() => Some(format!("{} {{ .. }}", text(&method.sig))),
                TraitItem::Fn(method) => Some(text(&method.sig)),
                other => Some(text(other)),
            };
            items.iter().filter_map(method).chain([text(quote!(trait: #supertraits))]).collect()
        }
        Item::Impl(block) if is_hidden(&block.attrs) => vec![],
        Item::Impl(syn::ItemImpl { trait_: Some((name, _)), .. }) => vec![text(quote!(impl #name))],
        Item::Impl(block) => {
            let member = |item: &ImplItem| match item {
                ImplItem::Fn(method) if is_shown(&method.vis, &method.attrs) => Some(text(&method.sig)),
                ImplItem::Const(syn::ImplItemConst { vis, attrs, ident, ty, .. }) if is_shown(vis, attrs) => {
                    Some(text(quote!(const #ident: #ty)))
                }
                _ => None,
            };
            block.items.iter().filter_map(member).collect()
        }
        _ => vec![],
    }
}

fn public_items() -> BTreeSet<String> {
    let (mut all, mut exports, mut lines) = (Crates::default(), BTreeMap::new(), BTreeSet::new());
    for package in ["minrisk-core", "minrisk", "minrisk-io"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
        all.read(&source, vec![package.replace('-', "_")], &source.join("lib.rs"));
    }
    for name in ["minrisk", "minrisk_io"] {
        all.exports(&[name.into()], name, &mut exports);
    }
    for (module, item) in all.0.iter().flat_map(|(module, items)| items.iter().map(move |item| (module, item))) {
        let route = match item {
            Item::Impl(block) => {
                let Type::Path(of) = &*block.self_ty else { continue };
                all.resolve(module, &of.path.segments.iter().map(|part| part.ident.to_string()).collect::<Route>())
            }
            _ => name(item).map(|name| then(module, name)),
        };
        if let Some(path) = route.and_then(|route| exports.get(&route)) {
            lines.extend(describe(item).iter().map(|line| format!("{path}: {line}")));
        }
    }
    lines
}

#[test]
fn the_rust_items_are_those_released() {
    super::assert_listed("rust.txt", public_items());
}

#[test]
fn what_a_server_shares_crosses_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(minrisk::Model, minrisk::Predictions, minrisk::Matrix, minrisk::Data, minrisk::Error)>();
    shared::<(minrisk::Learner, minrisk::Search, minrisk::Loss, minrisk_io::Error, minrisk_io::Fit)>();
    shared::<(minrisk_io::FitOptions, minrisk_io::PredictOptions, minrisk_io::EvaluateOptions)>();
}
