//! Prepares a modeller's C++ for a compiler. A program folder keeps the original files, so that they can be
//! edited. The changes made here keep every token at its line and column, for the compiler's messages.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Interface;
use crate::model::agents::cpp::{self, Code};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The init, step and exit functions, which see the whole file.
    Host,
    /// The kernels, on either device. Host code is blanked out: NVRTC does not accept it, and on the CPU an agent
    /// function must not link to a host variable that nothing sets.
    Kernels,
}

/// `shown` gives the name that the compiler's messages use for a file of the program.
pub fn prepare(
    files: &BTreeMap<String, String>,
    interface: &Interface,
    side: Side,
    shown: impl Fn(&str) -> String,
) -> BTreeMap<String, String> {
    let sources = interface.sources_in(files);
    let code = Code::of_files(sources.iter());
    let words: Vec<_> = interface.condition_words.iter().map(String::as_str).collect();
    let on_device = code.on_device(&interface.model, &words);

    let blank = |token: &cpp::Token| (token.range(), token.text.replace(|c| c != '\n', " "));
    let mut edits: BTreeMap<&str, Vec<(Range<usize>, String)>> = BTreeMap::new();
    for (declaration, is_on_device) in code.outline.declarations.iter().zip(on_device) {
        let edits = edits.entry(&code.files[declaration.file].name).or_default();
        if (side == Side::Kernels && !is_on_device) || declaration.repeats_constants(&interface.model) {
            edits.extend(declaration.tokens.iter().chain(&declaration.pragmas).map(blank));
            continue;
        }
        if side == Side::Kernels {
            let methods = code.outline.host_methods(declaration);
            let is_inside = |line: &&cpp::Token| {
                methods
                    .iter()
                    .any(|method| method[0].start < line.start && line.start < method[method.len() - 1].start)
            };
            edits.extend(
                methods.concat().iter().chain(declaration.pragmas.iter().filter(is_inside)).map(blank),
            );
        }
        // C++17 removed `register`, which had no effect.
        edits.extend(declaration.tokens.iter().filter(|token| token.text == "register").map(blank));
        if let Some(brace) = declaration.tokens.last().filter(|_| declaration.returns_number) {
            // `nvcc` tolerates a missing `return`, but in an optimised C++ build execution would fall through into
            // other code.
            edits.push((brace.range(), "return 0; }".to_owned()));
        }
    }

    let mut prepared = files.clone();
    for source in &sources {
        let mut edits = edits.remove(&source.name[..]).unwrap_or_default();
        for line in cpp::includes(&source.text) {
            let named = |path: &str| sources.iter().find(|other| other.path == path);
            let is_system = !line.is_quoted || cpp::is_standard(&line.name);
            let text = match cpp::find(&source.path, &line.name, |path| named(path).is_some())
                .and_then(|path| named(&path))
            {
                Some(header) => format!("#include \"{}\"", header.name),
                None if cpp::is_supplied(&line.name) || line.name.starts_with("glm/") => String::new(),
                None if is_system && side == Side::Kernels => String::new(),
                None if is_system => format!("#include <{}>", line.name),
                // The header is missing. The compiler reports that, unless an `#if` excludes the line.
                None => continue,
            };
            let breaks = source.text[line.range.clone()].matches('\n').count();
            edits.push((line.range, text + &"\n".repeat(breaks)));
        }
        tiny_sort::stable::sort_by_key(&mut edits, |edit| edit.0.start);
        edits.dedup_by_key(|edit| edit.0.start);
        let name = shown(&source.name)
            .replace(|c: char| c.is_control(), " ")
            .replace('\\', "\\\\")
            .replace('"', "\\\"");
        let (mut text, mut done) = (format!("#line 1 \"{name}\"\n"), 0);
        for (range, replacement) in edits {
            text.extend([&source.text[done..range.start], &replacement]);
            done = range.end;
        }
        prepared.insert(source.name.clone(), text + &source.text[done..] + "\n");
    }
    prepared
}
