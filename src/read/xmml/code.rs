//! Checks that a model's function files define its functions, and use nothing that cannot run.

use super::leniency::Leniency;
use super::unsupported;
use crate::diagnostic::{Diagnostic, Findings};
use crate::model::agents::cpp::{Code, Kind};
use crate::model::agents::{AgentModel, Function};

pub(super) fn check<'a>(code: &Code<'a>, model: &'a AgentModel, leniency: Leniency, findings: &mut Findings) {
    let missing =
        model.function_files.iter().filter(|(path, _)| code.files.iter().all(|file| file.path != *path));
    if let Some((path, span)) = missing.into_iter().next() {
        let warning =
            Diagnostic::warning(format!("the function file `{path}` is missing, so the model cannot run"));
        return findings.push(warning.at(*span).help("put it beside the model file"));
    }
    // A name that occurs nowhere could still be pasted together by a macro.
    let (words, pastes) = (code.outline.words(), code.files.iter().any(|file| file.text.contains("##")));
    let called = model.layers.iter().flatten().map(|&number| &model.functions[number]);
    let wanted = called.map(|f| (&f.name, f.span)).chain(model.host_functions().map(|f| (&f.0, f.1)));
    for (name, span) in wanted.filter(|(name, _)| !words.contains(&name[..]) && !pastes) {
        let error = Diagnostic::error(format!("the function file does not define `{name}`"));
        let defined = code.outline.declarations.iter().flat_map(|declaration| &declaration.names);
        let error = error.suggest(name, findings.worth_comparing(defined));
        findings.push(error.at(span).help(format!("add it to {}", model.function_files[0].0)));
    }
    let mut tokens = code
        .outline
        .declarations
        .iter()
        .flat_map(|one| one.tokens.iter().map(move |token| (one.file, token)));
    if let Some((file, token)) = tokens.find(|(_, token)| token.text == "random_device") {
        let warning =
            Diagnostic::warning("`random_device` does not follow the seed, so runs cannot be repeated");
        findings.push(
            warning
                .at(code.span_of(file, token))
                .help("seed the generator with `rand()` in an init function"),
        );
    }
    let on_device = code.on_device(model, &Code::condition_words(model));
    unsupported::refuse(code, &on_device, findings);
    for declaration in code.outline.declarations.iter().filter(|one| one.repeats_constants(model)) {
        let fault = Diagnostic::error(format!("the model file already declares `{}`", declaration.names[0]));
        let fault = fault.at(code.span_of(declaration.file, &declaration.tokens[0])).help("remove this line");
        leniency.tolerate(fault, "this declaration is ignored", findings);
    }
    model
        .layers
        .iter()
        .flatten()
        .for_each(|&number| check_parameters(code, &model.functions[number], model, findings));
    model
        .functions
        .iter()
        .for_each(|function| refuse_combinations(code, function, model, &on_device, findings));
}

/// Checks a function's parameter types against the model file, unless macros or `#if` obscure them.
fn check_parameters(code: &Code, function: &Function, model: &AgentModel, findings: &mut Findings) {
    let wanted: Vec<_> = model.parameters(function).into_iter().map(|parameter| parameter.0).collect();
    let mut mismatch = None;
    for definition in code.outline.named(&function.name).filter(|one| one.kind == Kind::Function) {
        let head = definition.tokens.iter().skip_while(|token| token.text != function.name);
        let words: Vec<_> =
            head.clone().skip(2).map(|token| token.text).take_while(|&text| text != ")").collect();
        let types: Vec<_> = words
            .split(|&text| text == ",")
            .map(|words| words.iter().take(2).copied().collect::<String>())
            .collect();
        let is_plain = types
            .iter()
            .all(|kind| kind.ends_with('*') && (kind.starts_with("xmachine_") || kind == "RNG_rand48*"));
        if types == wanted
            || !is_plain
            || definition.is_conditional
            || words.iter().any(|word| code.outline.is_macro(word))
        {
            return;
        }
        mismatch = head.clone().next().map(|name| code.span_of(definition.file, name));
    }
    if let Some(span) = mismatch {
        let error = Diagnostic::error(format!(
            "the parameters of `{}` are not those that the model file declares",
            function.name
        ));
        findings.push(
            error
                .at(span)
                .label(function.span, "declared here")
                .help(format!("it takes ({})", wanted.join(", "))),
        );
    }
}

fn refuse_combinations<'a>(
    code: &Code<'a>,
    function: &'a Function,
    model: &AgentModel,
    on_device: &[bool],
    findings: &mut Findings,
) {
    let words = code.reachable_words(function, on_device);
    let mut refuse = |what: String, help: &str| {
        findings.push(Diagnostic::error(format!("`{}` {what}", function.name)).at(function.span).help(help));
    };
    let takes_ids =
        model.agents.iter().any(|agent| words.contains(&format!("generate_{}_id", agent.name)[..]));
    if takes_ids
        && words
            .iter()
            .any(|word| word.strip_prefix("atomic").is_some_and(|rest| rest.starts_with(char::is_uppercase)))
    {
        refuse(
            "uses both atomics and new ids, which is not supported".to_owned(),
            "a function that takes ids is run twice, to give them out in order; move the atomics to another",
        );
    }
    let count = format!("d_xmachine_memory_{}_count", model.agents[function.current.agent].name);
    if function.is_selective() && words.contains(&count[..]) {
        refuse(
            format!("has a condition and reads `{count}`, which is not supported"),
            "agents are not counted before they meet the condition",
        );
    }
}
