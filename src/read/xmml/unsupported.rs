//! The parts of CUDA that a function file cannot use.

use std::collections::HashSet;

use crate::diagnostic::{Diagnostic, Findings};
use crate::model::agents::cpp::{Code, Kind, RUNTIME_CALLS, Token};

pub(super) fn refuse(code: &Code, on_device: &[bool], findings: &mut Findings) {
    let declarations = &code.outline.declarations;
    let own: HashSet<_> =
        declarations.iter().filter(|one| one.kind != Kind::Prototype).flat_map(|one| &one.names).collect();
    let mut seen = HashSet::new();
    for (declaration, &is_on_device) in
        declarations.iter().zip(on_device).filter(|pair| !pair.0.is_conditional)
    {
        let tokens = &declaration.tokens;
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| !own.contains(&token.text)) {
            let after: String = tokens[at + 1..].iter().take(2).map(|token| token.text).collect();
            let Some((what, help)) = refusal(token.text, &after, is_on_device) else { continue };
            if seen.insert(what.clone()) {
                let error = Diagnostic::error(format!("{what} is not supported in a function file"));
                findings.push(error.at(code.span_of(declaration.file, token)).help(help));
            }
        }
        if let Some(token) = reads_device_list(tokens) {
            let error = Diagnostic::error("host code cannot reach into a list that is on the device");
            let help = "copy it with `cudaMemcpy`, or read the list of `get_host_…_agents`";
            findings.push(error.at(code.span_of(declaration.file, token)).help(help));
        }
    }
}

/// If `word` starts an unsupported construct, returns its description and a hint. `after` holds the next two
/// tokens.
fn refusal(word: &str, after: &str, is_on_device: bool) -> Option<(String, &'static str)> {
    const COOPERATIVE: [&str; 8] =
        ["__syncthreads", "__syncwarp", "__shared__", "__shfl", "__ballot", "__any", "__all", "__activemask"];
    let is_call_to = |library: &str| {
        after.starts_with('(')
            && word.strip_prefix(library).is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let help = match word {
        "<" if after == "<<" => return Some(("launching a kernel".to_owned(), "make it an agent function")),
        "thrust" | "cub" if after == "::" => "use the reductions and getters of the host interface",
        _ if is_on_device && (is_device_list(word) || RUNTIME_CALLS.contains(&word)) => {
            return Some((format!("`{word}` in device code"), "call it from an init, step or exit function"));
        }
        _ if is_call_to("cuda") && word != "cudaDeviceSynchronize" && !RUNTIME_CALLS.contains(&word) => {
            "pass values through constants; `cudaMemcpy` reads and writes lists of agents"
        }
        _ if is_call_to("cufft") || is_call_to("cublas") => {
            "CUDA's libraries are not linked; write it in plain C"
        }
        _ if is_on_device && word.starts_with("curand") => {
            "declare <gpu:RNG> for the function, and call `rnd`"
        }
        _ if is_on_device && COOPERATIVE.iter().any(|start| word.starts_with(start)) => {
            "agents work alone, and meet through messages"
        }
        _ => return None,
    };
    Some((format!("`{word}`"), help))
}

fn is_device_list(word: &str) -> bool {
    word.starts_with("get_device_") && word.ends_with("_agents")
}

/// The first place where a function takes an element, and not just its address, from the list of
/// `get_device_…_agents()`, or from a variable that is given nothing else.
fn reads_device_list<'t>(tokens: &'t [Token<'t>]) -> Option<&'t Token<'t>> {
    let texts: Vec<_> = tokens.iter().map(|token| token.text).collect();
    let (mut lists, mut others) = (HashSet::new(), HashSet::new());
    for window in texts.windows(3) {
        match *window {
            [name, "=", value] if is_device_list(value) => lists.insert(name),
            [name, "=", value] if value != "=" => others.insert(name),
            _ => false,
        };
    }
    let is_read = |at: &usize| {
        let is_element = match texts[*at..] {
            [name, "(", ")", "-", ">", _, "[", ..] => is_device_list(name),
            [name, "-", ">", _, "[", ..] => lists.contains(name) && !others.contains(name),
            _ => false,
        };
        is_element && !matches!(texts[..*at], [.., "&" | "sizeof"] | [.., "&" | "sizeof", "("])
    };
    (0..tokens.len()).find(is_read).map(|at| &tokens[at])
}
