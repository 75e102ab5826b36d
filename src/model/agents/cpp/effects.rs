//! What a modeller's code keeps from one call to the next, and what it does outside the simulation. Both decide whether
//! runs can share the loaded code, or go at the same time. Where the shallow parse cannot tell, the answer is that it may.

use std::collections::HashSet;

use super::outline::{Declaration, NUMBERS, without_template};
use super::reachable::Reachable;
use super::{Kind, Outline, Token};

/// Names in the standard library that write files, use the terminal or keep a hidden state for the whole process.
const OUTSIDE: &str = "ofstream fstream filebuf wofstream wfstream wfilebuf basic_ofstream basic_fstream basic_filebuf
    freopen fdopen fopen_s fopen64 openat popen pwrite dprintf mkstemp mkdir rmdir unlink chdir mmap dlopen filesystem
    cout wcout cin wcin stdin scanf vscanf wscanf getchar getwchar wprintf putwchar putchar_unlocked
    random_shuffle srandom initstate setstate mrand48 erand48 nrand48 jrand48 seed48 lcong48
    strtok localtime gmtime ctime asctime tmpnam ecvt fcvt signgam hsearch getopt
    setlocale setenv putenv unsetenv fesetround fesetenv feenableexcept atexit";
/// More names with effects outside a run. These are common as names of variables too, and do not count where they name a
/// variable.
const OUTSIDE_UNLESS_VARIABLE: [&str; 10] =
    ["open", "creat", "write", "system", "random", "rename", "remove", "fork", "signal", "locale"];
/// Macros give a call of one of these to its run. Any other use, as of a pointer to it, gets the C library's.
const OUTSIDE_UNLESS_CALLED: [&str; 8] =
    ["rand", "srand", "drand48", "lrand48", "srand48", "printf", "puts", "putchar"];
/// Words by which a `const` object comes to hold something that can change.
const CHANGEABLE: [&str; 7] = ["mutable", "new", "malloc", "calloc", "make_shared", "make_unique", "fopen"];

impl<'a> Outline<'a> {
    /// The name of the first variable that outlives a call, among those that some declarations define. For device code,
    /// `on_device` is what the agent functions lead to.
    pub fn lasting_variable(
        &self,
        declarations: &mut dyn Iterator<Item = &Declaration<'a>>,
        on_device: Option<&Reachable>,
    ) -> Option<&'a str> {
        let mut plain_macros = HashSet::new();
        let variable_in = |one: &Declaration<'a>| match self.is_variable(one, on_device) {
            true => {
                let name = one.names.iter().find(|name| !matches!(**name, "struct" | "class" | "union"));
                Some(*name.or(one.names.first()).unwrap_or(&one.tokens[0].text))
            }
            false => self.static_in(one, &mut plain_macros),
        };
        declarations.filter_map(variable_in).next()
    }

    /// The names of the global variables, whose constructors run when the code is loaded.
    pub fn global_variables(&self) -> Vec<&'a str> {
        let variables = self.declarations.iter().filter(|one| self.is_variable(one, None));
        variables.flat_map(|one| one.names.clone()).collect()
    }

    fn is_variable(&self, one: &Declaration<'a>, on_device: Option<&Reachable>) -> bool {
        let texts = texts(&one.tokens);
        match one.kind {
            Kind::Variable => true,
            Kind::Function => false,
            // `T name(value);` looks like a prototype. So do a macro that defines a variable, and `T (*name)();`.
            Kind::Prototype => {
                let name = one.names[0];
                let is_used = on_device.is_none_or(|reachable| reachable.may_name(name));
                self.is_macro(name)
                    || texts.windows(2).any(|pair| pair == ["(", "*"])
                    || outer(&texts).windows(2).any(|pair| pair == [")", ","])
                    || (is_used && self.named(name).all(|own| own.kind != Kind::Function))
            }
            Kind::TypeOrConstant => self.may_define_variable(&texts),
        }
    }

    /// Whether a declaration of a type or of something `const` may also define a variable, or point to one.
    fn may_define_variable(&self, texts: &[&'a str]) -> bool {
        let head = &texts[..texts.iter().position(|text| matches!(*text, "=" | "{")).unwrap_or(texts.len())];
        let has = |words: &[&str]| head.iter().any(|text| words.contains(text));
        let outer = outer(texts);
        match without_template(&outer) {
            _ if has(&["typedef", "using", "namespace"]) => false,
            ["struct" | "class" | "union" | "enum", _, ";"] | [";"] => false,
            [start @ .., "{", "}", ";"] if is_head_of_type(start) => false,
            [.., ";"] if has(&["const", "constexpr"]) => {
                let has_pointer = has(&["*", "&", "<"])
                    || outer.windows(2).any(|pair| matches!(pair, ["," | "}", "*" | "&"]));
                let words = self.reach(texts.to_vec(), |_| true);
                (has_pointer && !has(&["constexpr"])) || CHANGEABLE.iter().any(|word| words.contains(word))
            }
            // A variable, or a macro that declares things.
            _ => !has(&["constexpr"]),
        }
    }

    /// A `static` variable in the body of a declaration. `plain_macros` are those that are known to hide none.
    fn static_in(&self, one: &Declaration<'a>, plain_macros: &mut HashSet<&'a str>) -> Option<&'a str> {
        let texts = texts(&one.tokens);
        let body = &texts[texts.iter().position(|&text| text == "{")?..];
        (0..body.len()).find_map(|at| match body[at] {
            "static" | "thread_local" => self.static_variable(&body[at..]),
            word if self.is_macro(word) && !plain_macros.contains(word) => {
                let words = self.reach(vec![word], |_| false);
                let hides_static = words.contains("static") || words.contains("thread_local");
                plain_macros.extend(words);
                hides_static.then_some(word)
            }
            _ => None,
        })
    }

    /// The name of the variable whose declaration starts with `static`, unless that is a method, or a number whose
    /// value cannot depend on the run that first gets there.
    fn static_variable(&self, texts: &[&'a str]) -> Option<&'a str> {
        let end = texts.iter().position(|text| matches!(*text, "=" | ";" | "{" | "(" | "["))?;
        let (name, kind) = texts[..end].split_last()?;
        let rest = &texts[end..];
        let is_method = !kind.contains(&"struct")
            && (matches!(outer(rest)[..], ["(", ")", "{", ..])
                || (rest[0] == "(" && kind.last() == Some(&"void")));
        let statement = kind.iter().chain(rest.iter().take_while(|&&text| text != ";"));
        let is_fixed = |word: &&str| {
            !Token { text: word, start: 0 }.is_word()
                || self.is_macro(word)
                || NUMBERS.contains(word)
                || ["static", "const", "size_t", "true", "false"].contains(word)
        };
        let is_constant = kind.contains(&"constexpr")
            || (kind.contains(&"const")
                && !kind.contains(&"*")
                && self.reach(statement.copied().collect(), |_| false).iter().all(is_fixed));
        (!is_method && !is_constant).then_some(name)
    }

    /// A library name through which the code that `roots` lead to acts outside its run.
    pub fn outside_effect(&self, roots: Vec<&'a str>) -> Option<&'a str> {
        let reachable = self.reachable(roots, &|_| true);
        let words = &reachable.words;
        let reached =
            self.declarations.iter().filter(|one| one.names.iter().any(|name| words.contains(name)));
        let mut macros = Vec::from_iter(words.iter().filter_map(|word| self.macros.get(word)));
        tiny_sort::stable::sort_by_key(&mut macros, |body| body.first().map(|token| token.start));
        let mut bodies = reached.map(|one| &one.tokens).chain(macros);
        let used = bodies.find_map(|tokens| {
            (0..tokens.len()).find(|&at| self.acts_outside(tokens, at)).map(|at| tokens[at].text)
        });
        let named =
            || OUTSIDE.split_whitespace().find(|word| reachable.may_name(word) && !self.defines(word));
        let pasted =
            || OUTSIDE_UNLESS_VARIABLE.into_iter().chain(["fopen"]).find(|word| reachable.may_paste(word));
        used.or_else(named).or_else(pasted)
    }

    /// Whether the token `at` is one of the names that act outside the run only in some uses, and this is such a use.
    fn acts_outside(&self, tokens: &[Token], at: usize) -> bool {
        let word = tokens[at].text;
        let text = |offset: isize| tokens.get(at.wrapping_add_signed(offset)).map_or("", |token| token.text);
        let (is_called, is_member) = (text(1) == "(", text(-1) == "." || [text(-2), text(-1)] == ["-", ">"]);
        let is_declared = || {
            let is_type = |token: Token| token.text == "*" || (token.is_word() && token.text != "return");
            tokens.windows(2).any(|pair| pair[1].text == word && is_type(pair[0]))
        };
        match word {
            "fopen" => !is_called || !opens_to_read(&tokens[at..]),
            _ if is_member => false,
            // The modeller's own `random(low, high)` may call the library's.
            "random" if is_called && text(2) == ")" => true,
            _ if OUTSIDE_UNLESS_VARIABLE.contains(&word) => {
                !self.defines(word) && (is_called || !is_declared())
            }
            _ => OUTSIDE_UNLESS_CALLED.contains(&word) && !is_called && !is_declared(),
        }
    }

    /// Whether the modeller's code defines a name, and does not just declare or import the library's.
    fn defines(&self, word: &str) -> bool {
        self.named(word)
            .any(|own| own.kind != Kind::Prototype && !matches!(own.tokens[0].text, "using" | "extern"))
    }
}

fn texts<'a>(tokens: &[Token<'a>]) -> Vec<&'a str> {
    tokens.iter().map(|token| token.text).collect()
}

/// The tokens outside all brackets, and the outermost brackets.
fn outer<'a>(texts: &[&'a str]) -> Vec<&'a str> {
    let mut depth = 0;
    let is_outer = |text: &&str| {
        depth -= i32::from(matches!(*text, ")" | "]" | "}"));
        let is_outer = depth == 0;
        depth += i32::from(matches!(*text, "(" | "[" | "{"));
        is_outer
    };
    texts.iter().copied().filter(is_outer).collect()
}

/// Whether braces after these outer tokens hold the members of a type, and not the value of a variable.
fn is_head_of_type(start: &[&str]) -> bool {
    let is_keyword = |text: &str| matches!(text, "struct" | "class" | "union" | "enum");
    let bases = start.windows(3).position(|three| three[0] != ":" && three[1] == ":" && three[2] != ":");
    let names = start[..bases.map_or(start.len(), |at| at + 1)].iter().filter(|&&text| {
        !is_keyword(text) && !text.starts_with("__") && !matches!(text, "alignas" | "final" | "(" | ")")
    });
    start.iter().any(|text| is_keyword(text)) && !start.contains(&"static") && names.count() <= 1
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
            ("struct Totals totals{};", Some("Totals")),
            ("struct ns::Totals totals{};", Some("ns")),
            ("struct { int n; } births{};", Some("births")),
            ("enum Kind kind{A};", Some("Kind")),
            ("static union { int n; };", Some("union")),
            ("const int A = 1, *chosen = &A;", Some("A")),
            ("const auto total = new int;", Some("total")),
            ("struct A { mutable int n; }; const A a{};", Some("a")),
            ("void f() { static const Rates first{}; }", Some("first")),
            ("void f() { static void (*next)() = f; }", Some("void")),
            ("#define TWICE 2 * RATE\nvoid f() { static const float k = TWICE; }", Some("k")),
            ("#define KEEP thread_local\nvoid f() { KEEP int n; }", Some("KEEP")),
            ("#define N 2\nvoid f() { static const float k[N] = {N, 1.5f}; }", None),
            (
                "struct __align__(8) A final : ns::B { static A* f() { return 0; } }; enum class K : int {};",
                None,
            ),
            ("template <class T> struct A { T n; }; constexpr int f(int n) { return n; }", None),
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
    fn device_code_keeps_what_it_works_out_once() {
        let cases = [
            ("__device__ void f() { static const float k = 2 * RATE; }", Some("k")),
            ("__device__ float (*hook)(float); __device__ void f() { hook(1); }", Some("float")),
            ("__device__ int a(0), b(0); __device__ void f() { ++b; }", Some("a")),
            ("__device__ int unused(int); __device__ void f() { static const int k = 2; }", None),
        ];
        for (code, expected) in cases {
            let outline = Outline::of([code].into_iter());
            let reachable = outline.reachable(vec!["f"], &|_| true);
            let found = outline.lasting_variable(&mut outline.declarations.iter(), Some(&reachable));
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
            ("void f() { std::random_shuffle(a, b); }", Some("random_shuffle")),
            ("void f() { std::generate(a, b, rand); }", Some("rand")),
            ("void f() { std::generate(a, b, random); }", Some("random")),
            ("void f() { if (x > system(a)) g(); }", Some("system")),
            ("#define DRAW random()\nvoid f() { DRAW; }", Some("random")),
            ("long random(int n) { return random() % n; } void f() { random(2); }", Some("random")),
            ("using std::cout; void f() { cout << 1; }", Some("cout")),
            ("void operator+(A, A) { strtok(0, 0); } void f() { a + a; }", Some("strtok")),
            ("#define DRAW(kind) kind##rand48()\nvoid f() { DRAW(m); }", Some("mrand48")),
            ("void write(int) {} void f() { float random = rand(); write(random); a->remove(); }", None),
            ("void f() {} void g() { std::cout << 1; }", None),
        ];
        for (code, expected) in cases {
            assert_eq!(Outline::of([code].into_iter()).outside_effect(vec!["f"]), expected, "{code}");
        }
    }
}
