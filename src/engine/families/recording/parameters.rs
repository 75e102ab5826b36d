//! The parameters that formulas use: those of the model, and values that the user gives to the formulas alone.

use std::cell::OnceCell;

use super::is_formula;
use crate::diagnostic::{Diagnostic, Result};
use crate::emit::program::Options;
use crate::engine::model::Model;
use crate::engine::request::RunRequest;
use crate::engine::task::Task;
use crate::engine::workers::on_deep_stack;
use crate::model::agents::find_part;
use crate::model::settings::Settings;
use crate::model::{self, Family};
use crate::read::{self, plingua};
use crate::results::states::SavedState;
use crate::simulate::sweep::Sweep;

type Values = Vec<(String, f64)>;

/// The names that the request sets or sweeps for its formulas, and that a model which takes steps does not have.
pub fn formula_values(
    (model, options): (&Model, &Options),
    request: &RunRequest,
    sweep: &Sweep,
    saved: Option<&SavedState>,
) -> Vec<String> {
    let options = model.folder_program().map_or(options, |folder| &folder.program().options);
    let changes = request.compile.at.iter().chain(&options.at).map(|change| &change.assignment);
    let columns = request.select.iter().filter(|item| is_formula(item, item.contains('(')));
    let formulas = Vec::from_iter(columns.chain(&request.measure).chain(&request.stop_when).chain(changes));
    let is_wanted = |(name, _): &(String, f64)| {
        formulas.iter().any(|formula| formula.contains(name))
            || saved.is_some_and(|saved| is_inherited(name, saved))
    };
    let given = options.set.iter().chain(&request.compile.set).cloned().chain(sweep.set(0));
    let (wanted, others): (Values, Values) = given.partition(is_wanted);
    let Some(source) =
        model.source().filter(|source| !wanted.is_empty() && !read::is_plainly_a_network(source))
    else {
        return Vec::new();
    };
    let lacking = |has: &dyn Fn(&str) -> bool| {
        wanted.iter().map(|given| given.0.clone()).filter(|name| !has(name)).collect()
    };
    let options = Options { set: others, vary: Vec::new(), ..options.clone() };
    let of_p_system = || {
        // The model may need one of the wanted values. They are passed as a table of parameters, because a model need not
        // use all of a table's values.
        let with_table =
            || Settings { parameters: [&options.parameters[..], &wanted].concat(), ..options.settings() };
        let read = |settings: Settings| on_deep_stack(|| read::parameters(source, &settings));
        let known = read(options.settings()).or_else(|_| read(with_table()));
        known.map_or(Vec::new(), |known| lacking(&|name| known.iter().any(|own| own.0 == name)))
    };
    if plingua::recognises(source.text.trim_start()) {
        return of_p_system();
    }
    match model.parse(&options).map(|parsed| parsed.model) {
        Ok(model::Model::Pdp(_)) => of_p_system(),
        Ok(model::Model::Spiking(system)) => lacking(&|name| system.names.find(name).is_some()),
        Ok(model::Model::Agents(agents)) => lacking(&|name| find_part(&agents.constants, name).is_some()),
        _ => Vec::new(),
    }
}

/// Whether a job has the value from the one that saved its state.
pub fn is_inherited(name: &str, saved: &SavedState) -> bool {
    saved.given_names().any(|own| own == name)
}

/// The values of a task's parameters. The model is read again only for a name that the request does not give.
pub struct Parameters<'a> {
    task: &'a Task<'a>,
    /// What the request gives, with the values of the first set.
    given: Values,
    /// The values that a P system's own file gives its parameters.
    own: OnceCell<Values>,
}

fn find(values: &Values, name: &str) -> Option<f64> {
    values.iter().rfind(|own| own.0 == name).map(|own| own.1)
}

impl<'a> Parameters<'a> {
    pub fn new(task: &'a Task<'a>) -> Self {
        let set = task.program().options.set.iter().chain(&task.request.compile.set);
        Self { task, given: set.cloned().chain(task.sweep.set(0)).collect(), own: OnceCell::new() }
    }

    /// The parameters of a P system, if `others` replace the given values.
    fn of_model(&self, others: Values) -> Values {
        let task = self.task;
        let is_pdp = task.program().interface.family() == Family::Pdp;
        let source =
            task.model.source().filter(|source| is_pdp || plingua::recognises(source.text.trim_start()));
        let set =
            self.given.iter().cloned().chain(others).filter(|given| !task.formula_values.contains(&given.0));
        let settings =
            Settings { set: set.collect(), inputs: Vec::new(), ..task.program().options.settings() };
        source
            .and_then(|source| on_deep_stack(|| read::parameters(source, &settings)).ok())
            .unwrap_or_default()
    }

    fn own(&self) -> &Values {
        self.own.get_or_init(|| self.of_model(Vec::new()))
    }

    /// The value of a parameter in the first set. None if there is no such parameter.
    pub fn value(&self, name: &str) -> Option<f64> {
        find(&self.given, name).or_else(|| find(self.own(), name))
    }

    /// Refuses a parameter that has the model's own value, if that moves with the swept values or the `changed` ones.
    pub fn check_fixed(&self, name: &str, changed: &[&str]) -> Result<()> {
        let task = self.task;
        let varying = task.sweep.names.iter().map(String::as_str).chain(changed.iter().copied());
        let varying =
            varying.filter(|&other| other != name && !task.formula_values.iter().any(|free| free == other));
        let moved =
            Vec::from_iter(varying.filter_map(|other| Some((other.to_owned(), self.value(other)? + 1.0))));
        if moved.is_empty()
            || find(&self.given, name).is_some()
            || find(&self.of_model(moved), name) == self.value(name)
        {
            return Ok(());
        }
        let error = Diagnostic::error(format!(
            "the model may work `{name}` out from values that are swept or changed"
        ));
        Err(error.help("give it a value with ‹set›, or write it in terms of those").misuse())
    }

    pub fn names(&self) -> Vec<String> {
        self.given.iter().chain(self.own()).map(|value| value.0.clone()).collect()
    }
}
