//! The public items of the Rust crates, from their source.

use std::collections::{BTreeMap, BTreeSet};

use quote::{ToTokens, quote};
use syn::{Attribute, Fields, ImplItem, Item, TraitItem, Type, Visibility};

use crate::source::{Crates, Route, imports, name, then};

/// Traits that a program cannot name.
const PRIVATE_TRAITS: [&str; 2] = ["Parameter", "From<Fault>"];

impl Crates {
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
    ["cluster", "service", "table"].contains(&name.to_string().as_str())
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
    // Whether a function changes its own copy of an argument is nothing to its callers.
    text.replace(",)", ")").replace("(mut ", "(").replace(", mut ", ", ")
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
        Item::Impl(syn::ItemImpl { trait_: Some((name, _)), .. }) if PRIVATE_TRAITS.contains(&text(name).as_str()) => {
            vec![]
        }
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
    let all = Crates::of(&["minrisk-core", "minrisk", "minrisk-io"]);
    let (mut exports, mut lines) = (BTreeMap::new(), BTreeSet::new());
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
