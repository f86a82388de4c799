//! Everything public is promised for good, so any change to it must show in a committed file.

use std::path::Path;

use quote::ToTokens;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Fields, ImplItem, Item, Visibility};

use crate::{assert_is_committed, rgp, root};

#[test]
fn the_command_line_is_as_promised() {
    let help = rgp(&["-h"]).1;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names =
        listed.lines().filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let mut text = String::new();
    for name in names.filter(|&name| name != "help") {
        let help = rgp(&[name, "-h"]).1;
        text += help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
        text += "\n";
        // An option's help may go on over lines that are indented further.
        let unwrapped = help.replace("\n        ", " ");
        for option in unwrapped.lines().map(str::trim).filter(|line| line.starts_with('-') && line.contains("  ")) {
            let words = option.split_whitespace().collect::<Vec<_>>().join(" ");
            let choices = words.find("[possible values").map_or("", |at| &words[at..]);
            text += format!("    {} {choices}", option.split("  ").next().unwrap()).trim_end();
            text += "\n";
        }
    }
    assert_is_committed("tests/surface/command.txt", &text);
}

/// The lint `unreachable_pub` makes every `pub` item in the sources one that users can reach.
#[test]
fn the_rust_interface_is_as_promised() {
    for package in ["rgp-format", "rgp-analyze", "rgp-report", "rgp-capture", "rgp-cli"] {
        let mut lines = Vec::new();
        list_folder(&root().join(package).join("src"), &mut lines);
        lines.sort();
        assert_is_committed(&format!("tests/surface/{package}.txt"), &(lines.join("\n") + "\n"));
    }
}

fn list_folder(folder: &Path, lines: &mut Vec<String>) {
    // These are hidden from the documentation, and say that they are no part of the interface.
    let is_internal = |path: &Path| path.ends_with("sqtt/scan") || path.ends_with("isa/fields.rs");
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| !is_internal(path))
    {
        if path.is_dir() {
            list_folder(&path, lines);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let mut file = syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap();
            WithoutDocs.visit_file_mut(&mut file);
            file.items.iter().for_each(|item| list(item, lines));
        }
    }
}

struct WithoutDocs;

impl VisitMut for WithoutDocs {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes
            .retain(|attribute| attribute.path().is_ident("derive") || attribute.path().is_ident("non_exhaustive"));
    }
}

fn text(syntax: impl ToTokens) -> String {
    let tight = [
        (" :: ", "::"),
        (" < ", "<"),
        (" >", ">"),
        (" ,", ","),
        (" :", ":"),
        ("& ", "&"),
        (" (", "("),
        ("# ", "#"),
        (" ;", ";"),
    ];
    tight.iter().fold(syntax.to_token_stream().to_string(), |text, (loose, tight)| text.replace(loose, tight))
}

fn list(item: &Item, lines: &mut Vec<String>) {
    let is_public = |visibility: &Visibility| matches!(visibility, Visibility::Public(_));
    let marks = |attributes: &[Attribute]| {
        attributes.iter().map(|attribute| format!(" {}", text(attribute))).collect::<String>()
    };
    let fields = |owner: &str, fields: &Fields| -> Vec<_> {
        fields.iter().filter(|field| is_public(&field.vis)).map(|field| format!("{owner}: {}", text(field))).collect()
    };
    match item {
        Item::Struct(it) if is_public(&it.vis) => {
            lines.push(format!("{}: struct{}{}", it.ident, text(&it.generics), marks(&it.attrs)));
            lines.extend(fields(&it.ident.to_string(), &it.fields));
        }
        Item::Enum(it) if is_public(&it.vis) => {
            lines.push(format!("{}: enum{}", it.ident, marks(&it.attrs)));
            lines.extend(it.variants.iter().map(|variant| format!("{}: {}", it.ident, text(variant))));
        }
        Item::Impl(it) if it.trait_.is_none() => lines.extend(it.items.iter().filter_map(|member| match member {
            ImplItem::Fn(function) if is_public(&function.vis) => {
                Some(format!("{}: {}", text(&it.self_ty), text(&function.sig)))
            }
            ImplItem::Const(constant) if is_public(&constant.vis) => {
                Some(format!("{}: const {}: {}", text(&it.self_ty), constant.ident, text(&constant.ty)))
            }
            _ => None,
        })),
        Item::Fn(it) if is_public(&it.vis) => lines.push(text(&it.sig)),
        Item::Const(it) if is_public(&it.vis) => lines.push(format!("const {}: {}", it.ident, text(&it.ty))),
        Item::Trait(it) if is_public(&it.vis) => lines.push(text(it)),
        Item::Type(it) if is_public(&it.vis) => lines.push(text(it)),
        Item::Use(it) if is_public(&it.vis) => lines.push(text(it)),
        Item::Mod(it) => {
            lines.extend(is_public(&it.vis).then(|| format!("mod {}", it.ident)));
            it.content.iter().flat_map(|(_, items)| items).for_each(|item| list(item, lines));
        }
        Item::Macro(it)
            if it.ident.is_none()
                && ["table", "event_table", "words"].iter().any(|name| it.mac.path.is_ident(name)) =>
        {
            lines.extend(declared_in(it.mac.tokens.clone()));
        }
        _ => {}
    }
}

/// The fields or words that one of our macros declares.
fn declared_in(tokens: proc_macro2::TokenStream) -> Vec<String> {
    use proc_macro2::TokenTree::{Group, Punct};
    let is_doc = |token: &proc_macro2::TokenTree| {
        matches!(token, Punct(mark) if mark.as_char() == '#') || token.to_string().starts_with("[doc")
    };
    let mut head: Vec<_> = tokens.into_iter().filter(|token| !is_doc(token)).collect();
    let Some(Group(body)) = head.pop() else { return Vec::new() };
    let head = text(head.into_iter().collect::<proc_macro2::TokenStream>());
    let members = text(body.stream().into_iter().filter(|token| !is_doc(token)).collect::<proc_macro2::TokenStream>());
    members.split(',').map(|member| format!("{head}: {}", member.trim()).trim_end().to_owned()).collect()
}
