//! The top-level declarations of some C++ files, and which of them the device needs.

use std::collections::{HashMap, HashSet};

use super::{Token, tokens};

const DEVICE_QUALIFIERS: [&str; 3] = ["__FLAME_GPU_FUNC__", "__device__", "__constant__"];
/// Keywords that are followed by parentheses, but do not name a function.
const ATTRIBUTES: [&str; 6] =
    ["__attribute__", "__align__", "alignas", "__launch_bounds__", "__declspec", "decltype"];
pub(super) const NUMBERS: [&str; 9] =
    ["int", "float", "double", "bool", "unsigned", "uint", "long", "short", "char"];
/// Names in the standard library and thrust that device code cannot use.
const HOST_LIBRARY: &str = "string wstring string_view vector list deque set map unordered_set unordered_map function
    cout cerr endl ofstream ifstream fstream stringstream chrono filesystem literals string_literals chrono_literals
    placeholders this_thread thrust ostream istream FILE";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function definition.
    Function,
    Prototype,
    /// A type, a constant or a `using`. The kernels are built with it if device code refers to it.
    TypeOrConstant,
    Variable,
}

pub struct Declaration<'a> {
    /// The index of its file.
    pub file: usize,
    /// The declaration's tokens, without preprocessor lines.
    pub tokens: Vec<Token<'a>>,
    /// The `#pragma` lines within the declaration.
    pub pragmas: Vec<Token<'a>>,
    pub kind: Kind,
    pub names: Vec<&'a str>,
    pub returns_number: bool,
    /// Whether an `#if` other than an include guard may leave some of it out.
    pub is_conditional: bool,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub declarations: Vec<Declaration<'a>>,
    /// The tokens of each macro's bodies.
    pub(super) macros: HashMap<&'a str, Vec<Token<'a>>>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

/// An `#if` whose `#endif` has not been reached.
struct Branch {
    depth: usize,
    is_guard: bool,
    is_dead: bool,
}

impl<'a> Outline<'a> {
    pub fn of(files: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut outline = Self::default();
        for line in files.clone().flat_map(tokens).filter_map(|token| token.directive()) {
            if let [Token { text: "define", .. }, name, body @ ..] = &line[..] {
                outline.macros.entry(name.text).or_default().extend(body);
            }
        }
        files.enumerate().for_each(|(file, text)| outline.split(file, text));
        for (number, declaration) in outline.declarations.iter().enumerate() {
            declaration.names.iter().for_each(|name| outline.by_name.entry(name).or_default().push(number));
        }
        outline
    }

    fn split(&mut self, file: usize, text: &'a str) {
        // `outer` holds the tokens outside all brackets, and the outermost brackets.
        let (mut all, mut outer) = (Vec::<Token>::new(), Vec::<&str>::new());
        let (mut depth, mut is_conditional, mut branches) = (0, false, Vec::new());
        let (mut pragmas, mut last_outer) = (Vec::new(), Vec::new());
        for token in tokens(text) {
            if let Some(line) = token.directive() {
                if !all.is_empty() && line.first().is_some_and(|word| word.text == "pragma") {
                    pragmas.push(token);
                }
                follow_branches(&line, &mut branches, &mut depth, !all.is_empty() || self.has_any(file));
                // An earlier branch of an `#if` ended this declaration, and this branch ends it differently. So it
                // is reopened.
                if depth > 0 && all.is_empty() && self.has_any(file) {
                    (all, pragmas) =
                        self.declarations.pop().map(|last| (last.tokens, last.pragmas)).unwrap_or_default();
                    outer = std::mem::take(&mut last_outer);
                    outer.truncate(
                        outer.iter().rposition(|text| ["{", "(", "["].contains(text)).map_or(0, |at| at + 1),
                    );
                }
                continue;
            }
            if branches.iter().any(|branch| branch.is_dead) || (token.text == "}" && depth == 0) {
                continue;
            }
            let is_scope = match outer[..] {
                ["namespace", ..] | ["inline", "namespace", ..] => true,
                ["extern", language] => language.starts_with('"'),
                _ => false,
            };
            if token.text == "{" && depth == 0 && is_scope {
                (all, outer, pragmas) = Default::default();
                continue;
            }
            is_conditional |= branches.iter().any(|branch| !branch.is_guard);
            all.push(token);
            depth -= usize::from(depth > 0 && matches!(token.text, ")" | "]" | "}"));
            if depth == 0 {
                outer.push(token.text);
            }
            depth += usize::from(matches!(token.text, "(" | "[" | "{"));
            if depth == 0 && self.is_complete(&outer) {
                let (kind, names, result) = classify(&outer, &all);
                let returns_number = kind == Kind::Function && self.is_number(result);
                let tokens = std::mem::take(&mut all);
                self.declarations.push(Declaration {
                    file,
                    tokens,
                    pragmas: std::mem::take(&mut pragmas),
                    kind,
                    names,
                    returns_number,
                    is_conditional,
                });
                (last_outer, is_conditional) = (std::mem::take(&mut outer), false);
            }
        }
    }

    /// Whether the last word of a type names an arithmetic type, directly or through macros and `typedef`s.
    fn is_number(&self, mut word: &'a str) -> bool {
        const MAX_ALIAS_DEPTH: usize = 8;
        const SEARCHED_DECLARATIONS: usize = 1000;
        for _ in 0..MAX_ALIAS_DEPTH {
            if NUMBERS.contains(&word) || word == "void" {
                break;
            }
            let aliases =
                self.declarations.iter().rev().take(SEARCHED_DECLARATIONS).find_map(|one| {
                    match one.tokens[..] {
                        [Token { text: "typedef", .. }, .., meaning, name, _] if name.text == word => {
                            Some(meaning.text)
                        }
                        _ => None,
                    }
                });
            word = self.macros.get(word).and_then(|body| Some(body.last()?.text)).or(aliases).unwrap_or(word);
        }
        NUMBERS.contains(&word)
    }

    fn has_any(&self, file: usize) -> bool {
        self.declarations.last().is_some_and(|declaration| declaration.file == file)
    }

    /// Whether the tokens outside brackets, `outer`, form a whole declaration.
    pub(super) fn is_complete(&self, outer: &[&str]) -> bool {
        match outer {
            [.., ";"] => true,
            [name] | [name, "(", ")"] => self.macros.get(name).is_some_and(|body| {
                let takes_arguments = body.first().is_some_and(|token| token.text == "(");
                takes_arguments == (outer.len() > 1)
                    && body.last().is_some_and(|last| matches!(last.text, ";" | "}"))
            }),
            // These braces belong to a constructor's initialiser list, not to its body.
            [.., ")", ":", _, "{", "}"] | [.., ",", _, "{", "}"] => false,
            [.., "}"] => function_name(without_template(outer)).is_some(),
            _ => false,
        }
    }

    /// The identifiers reachable from `waiting`, through macros and through `uses`.
    fn closure(&self, mut waiting: Vec<&'a str>, uses: impl Fn(&str) -> Vec<&'a str>) -> HashSet<&'a str> {
        let mut seen = HashSet::new();
        while let Some(word) = waiting.pop() {
            if seen.insert(word) {
                waiting.extend(self.macros.get(word).into_iter().flat_map(|body| words(body)));
                waiting.extend(uses(word));
            }
        }
        seen
    }

    /// The words of a declaration before its body, with those of the macros among them.
    fn head(&self, tokens: &[Token<'a>]) -> HashSet<&'a str> {
        let end = tokens.iter().position(|token| token.text == "{").unwrap_or(tokens.len());
        self.closure(words(&tokens[..end]).collect(), |_| Vec::new())
    }

    pub(super) fn has_device_qualifier(&self, tokens: &[Token<'a>]) -> bool {
        self.head(tokens).iter().any(|word| DEVICE_QUALIFIERS.contains(word))
    }

    /// Whether a declaration has a device qualifier, or declares one of `agent_functions`.
    fn is_marked(&self, declaration: &Declaration<'a>, agent_functions: &[&str]) -> bool {
        let is_function = matches!(declaration.kind, Kind::Function | Kind::Prototype);
        self.has_device_qualifier(&declaration.tokens)
            || (is_function
                && !declaration.tokens.iter().any(|token| token.text.ends_with("_FUNC__"))
                && declaration.names.iter().any(|name| agent_functions.contains(name))
                && self.head(&declaration.tokens).iter().any(|word| word.starts_with("xmachine_memory_")))
    }

    /// Whether a declaration is a type, or else a constant or a `using` that needs nothing from the host's
    /// library.
    fn suits_device(&self, declaration: &Declaration<'a>) -> bool {
        let is_import = |one: &Declaration| {
            one.tokens[0].text == "using" && one.tokens.iter().all(|token| token.text != "=")
        };
        let is_for_host = |word: &str| {
            is_host_library(word)
                && !self.is_macro(word)
                && self.named(word).all(|own| own.kind != Kind::TypeOrConstant || is_import(own))
        };
        let tokens = &declaration.tokens;
        let has_own_names = tokens.last().is_some_and(|last| last.text != ";")
            || words(tokens).any(|word| ["struct", "class", "union"].contains(&word));
        declaration.kind == Kind::TypeOrConstant && (has_own_names || !words(tokens).any(is_for_host))
    }

    /// For each declaration, whether the device needs it. The device needs the declarations with a device
    /// qualifier, the agent functions, and the types and constants that these or `conditions` refer to.
    pub fn on_device(&self, agent_functions: &[&str], conditions: &[&'a str]) -> Vec<bool> {
        let marked: Vec<_> =
            self.declarations.iter().map(|one| self.is_marked(one, agent_functions)).collect();
        let roots = self.declarations.iter().zip(&marked).filter(|pair| *pair.1);
        let roots = roots.flat_map(|(one, _)| words(&one.tokens)).chain(conditions.iter().copied());
        let suits: Vec<_> = self.declarations.iter().map(|one| self.suits_device(one)).collect();
        let used = self.reach(roots.collect(), |number| suits[number]);
        let is_used =
            |one: &Declaration| one.names.is_empty() || one.names.iter().any(|name| used.contains(name));
        let all = self.declarations.iter().zip(marked).zip(suits);
        all.map(|((one, is_marked), suits)| is_marked || (suits && is_used(one))).collect()
    }

    /// Every word that `roots` lead to, through macros and the declarations that `follows` allows.
    pub fn reach(&self, roots: Vec<&'a str>, follows: impl Fn(usize) -> bool) -> HashSet<&'a str> {
        self.closure(roots, |word| {
            let named = self.by_name.get(word).into_iter().flatten().filter(|&&number| follows(number));
            named.flat_map(|&number| words(&self.declarations[number].tokens)).collect()
        })
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Declaration<'a>> {
        self.by_name.get(name).into_iter().flatten().map(|&number| &self.declarations[number])
    }

    pub fn is_macro(&self, word: &str) -> bool {
        self.macros.contains_key(word)
    }

    /// Every word of the code and its macros.
    pub fn words(&self) -> HashSet<&'a str> {
        let bodies = self.declarations.iter().map(|one| &one.tokens).chain(self.macros.values());
        bodies.flat_map(|tokens| words(tokens)).collect()
    }
}

pub(super) fn is_host_library(word: &str) -> bool {
    HOST_LIBRARY.split_whitespace().any(|name| name == word)
}

fn words<'a, 'b>(tokens: &'b [Token<'a>]) -> impl Iterator<Item = &'a str> + 'b {
    tokens.iter().filter(|token| token.is_word()).map(|token| token.text)
}

/// Tracks a preprocessor line. Each branch of an `#if` starts at the same depth of brackets.
fn follow_branches(line: &[Token], branches: &mut Vec<Branch>, depth: &mut usize, follows_code: bool) {
    let line: Vec<_> = line.iter().map(|token| token.text).collect();
    match (&line[..], branches.last_mut()) {
        ([word @ ("if" | "ifdef" | "ifndef"), rest @ ..], outer) => {
            let is_guard = *word == "ifndef" && outer.is_none() && !follows_code;
            branches.push(Branch { depth: *depth, is_guard, is_dead: rest == ["0"] });
        }
        (["else" | "elif", ..], Some(branch)) => {
            (*depth, branch.is_dead, branch.is_guard) = (branch.depth, false, false)
        }
        (["endif", ..], _) => drop(branches.pop()),
        _ => {}
    }
}

pub(super) fn without_template<'a, 'b>(outer: &'b [&'a str]) -> &'b [&'a str] {
    let ["template", rest @ ..] = outer else { return outer };
    let mut depth = 0;
    let end = rest.iter().position(|&token| {
        depth += i32::from(token == "<") - i32::from(token == ">");
        depth <= 0
    });
    &rest[end.map_or(0, |end| end + 1)..]
}

/// The index of the function's name, if `outer` declares a function.
pub(super) fn function_name(outer: &[&str]) -> Option<usize> {
    let is_name = |at: usize| outer.get(at + 1) == Some(&"(") && !ATTRIBUTES.contains(&outer[at]);
    let stop = (0..outer.len())
        .find(|&at| is_name(at) || matches!(outer[at], "operator" | "=" | "{" | "typedef"))?;
    (!matches!(outer[stop], "=" | "{" | "typedef")).then_some(stop)
}

/// A declaration's kind, the names that it declares, and the last word of its return type if it is a function.
fn classify<'a>(outer: &[&'a str], all: &[Token<'a>]) -> (Kind, Vec<&'a str>, &'a str) {
    let outer = without_template(outer);
    let has = |words: &[&str]| outer.iter().any(|token| words.contains(token));
    let is_word = |text: &&str| Token { text, start: 0 }.is_word();
    match (outer, function_name(outer)) {
        (["using", "namespace", ..] | ["namespace", ..], _) => (Kind::TypeOrConstant, Vec::new(), ""),
        // A macro that declares things.
        ([name] | [name, "(", ")"], _) => (Kind::TypeOrConstant, words(all).chain([*name]).collect(), ""),
        (_, Some(at)) => {
            let is_constant =
                has(&["constexpr"]) || (outer.last() == Some(&";") && has(&["const"]) && !has(&["*", "&"]));
            let kind = match outer.last() {
                _ if is_constant => Kind::TypeOrConstant,
                Some(&";") => Kind::Prototype,
                _ => Kind::Function,
            };
            // A method is also listed under the name of its class.
            let class = outer[..at].strip_suffix(&[":", ":"]).and_then(|before| before.last());
            (kind, [outer[at]].into_iter().chain(class.copied()).collect(), outer[..at].last().unwrap_or(&""))
        }
        // The names of an enumeration's values, and of a pointer to a function, are inside brackets.
        _ if has(&["enum"]) || (has(&["typedef"]) && has(&["("])) => {
            (Kind::TypeOrConstant, words(all).filter(|word| !is_common(word)).collect(), "")
        }
        _ => {
            let is_type = has(&["using", "typedef"])
                || (has(&["struct", "class", "union"]) && (has(&["{"]) && !has(&["="]) || outer.len() == 3));
            let kind =
                if is_type || has(&["const", "constexpr"]) { Kind::TypeOrConstant } else { Kind::Variable };
            let is_declared = |at: usize| {
                let after_keyword = at > 0 && matches!(outer[at - 1], "struct" | "class" | "union");
                after_keyword
                    || outer.get(at + 1).is_some_and(|next| matches!(*next, "=" | ";" | "," | "[" | "{"))
            };
            let names = (0..outer.len()).filter(|&at| is_declared(at)).map(|at| outer[at]).filter(is_word);
            (kind, names.collect(), "")
        }
    }
}

/// Whether a word is one that a `typedef` or an `enum` uses, but never declares.
fn is_common(word: &str) -> bool {
    NUMBERS.contains(&word) || ["typedef", "enum", "struct", "const", "void", "std", "size_t"].contains(&word)
}
