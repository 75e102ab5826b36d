//! What a modeller's code keeps from one call to the next, and what it does outside the simulation. Both decide whether
//! runs can share the loaded code, or go at the same time. Where the shallow parse cannot tell, the answer is that it may.

use std::collections::HashSet;

use super::outline::Declaration;
use super::{Kind, Outline, Token};

/// Names in the standard library that write files, read the terminal or keep a hidden state for the whole process.
const OUTSIDE: &str = "ofstream fstream filebuf cout wcout cin stdin scanf getchar freopen fopen_s popen strtok mrand48 srandom \
                       filesystem";
/// More of those, which are common as names of variables too. They count only where they are called.
const OUTSIDE_IF_CALLED: [&str; 6] = ["open", "creat", "write", "system", "random", "rename"];

impl<'a> Outline<'a> {
    /// The name of the first variable that outlives a call, among those that some declarations define. For device code,
    /// `device_words` are the names that the agent functions lead to.
    pub fn lasting_variable(
        &self,
        declarations: &mut dyn Iterator<Item = &Declaration<'a>>,
        device_words: Option<&HashSet<&str>>,
    ) -> Option<&'a str> {
        let mut plain_macros = HashSet::new();
        declarations.filter_map(|one| self.variable_in(one, device_words, &mut plain_macros)).next()
    }

    /// `plain_macros` are those that are known to hide no `static`.
    fn variable_in(
        &self,
        one: &Declaration<'a>,
        device_words: Option<&HashSet<&str>>,
        plain_macros: &mut HashSet<&'a str>,
    ) -> Option<&'a str> {
        let texts: Vec<_> = one.tokens.iter().map(|token| token.text).collect();
        let name = one.names.first().copied().unwrap_or(texts[0]);
        let is_used = |name: &str| device_words.is_none_or(|words| words.contains(name));
        let is_variable = match one.kind {
            Kind::Variable => true,
            Kind::Function => false,
            // `T name(value);` looks like a prototype, and so does a macro that defines a variable.
            Kind::Prototype => {
                self.is_macro(name)
                    || (is_used(name) && self.named(name).all(|own| own.kind != Kind::Function))
            }
            Kind::TypeOrConstant => may_define_variable(&texts),
        };
        if is_variable {
            return Some(name);
        }
        let body = &texts[texts.iter().position(|&text| text == "{")?..];
        (0..body.len()).find_map(|at| match body[at] {
            "static" | "thread_local" => static_variable(&body[at..], device_words.is_some()),
            word if self.is_macro(word) && !plain_macros.contains(word) => {
                let words = self.reach(vec![word], |_| false);
                let hides_static = words.contains("static");
                plain_macros.extend(words);
                hides_static.then_some(word)
            }
            _ => None,
        })
    }

    /// A library name through which the code that `roots` lead to acts outside its run.
    pub fn outside_effect(&self, roots: Vec<&'a str>) -> Option<&'a str> {
        let words: HashSet<_> = self.reach(roots, |_| true);
        let reached =
            self.declarations.iter().filter(|one| one.names.iter().any(|name| words.contains(name)));
        let is_own = |word: &str| self.named(word).next().is_some();
        let (mut reads_files, mut effect) = (false, None);
        for tokens in reached.map(|one| &one.tokens[..]) {
            for (at, pair) in tokens.windows(2).enumerate().filter(|(_, pair)| pair[1].text == "(") {
                let is_method = at > 0 && matches!(tokens[at - 1].text, "." | ">");
                match pair[0].text {
                    "fopen" if opens_to_read(&tokens[at..]) => reads_files = true,
                    "fopen" => effect = effect.or(Some("fopen")),
                    word if OUTSIDE_IF_CALLED.contains(&word) && !is_method && !is_own(word) => {
                        effect = effect.or(Some(word));
                    }
                    _ => {}
                }
            }
        }
        let macros = words.iter().copied().filter(|word| self.is_macro(word)).collect();
        let hides_mode =
            words.contains("fopen") && (!reads_files || self.reach(macros, |_| false).contains("fopen"));
        let named = OUTSIDE.split_whitespace().find(|word| words.contains(word) && !is_own(word));
        effect.or(named).or(hides_mode.then_some("fopen"))
    }
}

/// Whether a declaration of a type or of something `const` may also define a variable, or point to one.
fn may_define_variable(texts: &[&str]) -> bool {
    let head = &texts[..texts.iter().position(|text| matches!(*text, "=" | "{")).unwrap_or(texts.len())];
    let has = |words: &[&str]| head.iter().any(|text| words.contains(text));
    match texts {
        _ if has(&["typedef", "using", "namespace", "constexpr"]) => false,
        [.., "}", ";"] if has(&["struct", "class", "union", "enum"]) && !has(&["const"]) => false,
        ["struct" | "class" | "union" | "enum", _, ";"] => false,
        [";"] => false,
        [.., ";"] => !has(&["const"]) || has(&["*", "&", "<"]),
        // A macro that declares things.
        _ => true,
    }
}

/// The name of the variable whose declaration starts with `static`, unless that is a constant or a marked method.
fn static_variable<'a>(texts: &[&'a str], is_on_device: bool) -> Option<&'a str> {
    let end = texts.iter().position(|text| matches!(*text, "=" | ";" | "{" | "(" | "["))?;
    let has = |words: &[&str]| texts[..end].iter().any(|text| words.contains(text));
    let is_method =
        texts[end] == "(" && has(&["inline", "void", "__device__", "__host__", "__FLAME_GPU_FUNC__"]);
    // A device computes no initial value while it runs.
    let is_constant = has(&["constexpr"])
        || (has(&["const"]) && !has(&["*", "&", "<"]) && (is_on_device || is_literal(&texts[end..])));
    (!is_method && !is_constant).then(|| texts[end - 1])
}

/// Whether the rest of a statement has no name in it, so that its value cannot depend on the run that first gets there.
fn is_literal(texts: &[&str]) -> bool {
    let value = texts.iter().skip_while(|&&text| !matches!(text, "=" | "{" | "(" | ";"));
    !value.take_while(|&&text| text != ";").any(|&text| Token { text, start: 0 }.is_word())
}

/// Whether the call of `fopen` with which the tokens start has a mode that only reads.
fn opens_to_read(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let end = tokens.iter().skip(1).position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    });
    end.is_some_and(|end| {
        tokens[end - 1].text == "," && matches!(tokens[end].text, "\"r\"" | "\"rb\"" | "\"rt\"")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_that_outlive_a_call_are_found() {
        let cases = [
            ("int calls;", Some("calls")),
            ("std::mt19937 generator(42);", Some("generator")),
            ("const char* phase = \"early\";", Some("phase")),
            ("int* const total = new int;", Some("total")),
            ("struct Totals { int sum; } totals;", Some("Totals")),
            ("void f() { static int calls = 0; }", Some("calls")),
            ("void f() { static const float first = *get_RATE(); }", Some("first")),
            ("struct A { void f() { static int n; } };", Some("n")),
            ("#define KEEP static\nvoid f() { KEEP int n; }", Some("KEEP")),
            ("#define COUNTER(name) __device__ int name\nCOUNTER(births);", Some("COUNTER")),
            ("static void f(); static void f() { static const int SIDES[2] = {1, -1}; };", None),
            ("const float RATES[] = {1, 2}; enum Kind { A, B }; typedef int* Row; struct Later;", None),
            ("struct Pair { int a, b; static __device__ int f() { return 1; } };", None),
        ];
        for (code, expected) in cases {
            let outline = Outline::of([code].into_iter());
            let found = outline.lasting_variable(&mut outline.declarations.iter(), None);
            assert_eq!(found, expected, "{code}");
        }
    }

    #[test]
    fn writing_a_file_is_an_effect_and_reading_one_is_not() {
        let cases = [
            ("void g() { fopen(name(), \"a\"); } void f() { g(); }", Some("fopen")),
            ("#define LOG fopen(\"log\", \"w\")\nvoid f() { fopen(\"in\", \"r\"); LOG; }", Some("fopen")),
            ("std::ofstream log; void f() { log << 1; }", Some("ofstream")),
            ("void f() { system(\"ls\"); }", Some("system")),
            ("void f() { fopen(name(), \"rb\"); int open = 1; in.open(\"x\"); printf(\"a\"); }", None),
            ("void f() {} void g() { std::cout << 1; }", None),
        ];
        for (code, expected) in cases {
            assert_eq!(Outline::of([code].into_iter()).outside_effect(vec!["f"]), expected, "{code}");
        }
    }
}
