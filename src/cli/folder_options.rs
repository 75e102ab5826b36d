//! The options of `run` that a program folder refuses, as it runs just as it was generated.

use super::console::Console;
use super::run::Arguments;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::program::{Interface, Method, Program};
use crate::simulate::sweep::Streams;

impl Arguments {
    /// The kernels in a folder of format 1 would ignore these options.
    fn refuse_later_options(&self, program: &Program) -> Result<()> {
        let kernels_number_streams = matches!(program.interface, Interface::Reactions(_) | Interface::Pdp(_));
        let later = [
            ("--max-step", self.reactions.max_step.is_some()),
            ("--max-work", self.reactions.max_work.is_some()),
            (
                "--streams independent",
                self.sweeping.streams == Some(Streams::Independent) && kernels_number_streams,
            ),
        ];
        let Some((option, _)) = later.into_iter().find(|option| option.1 && program.format < 2) else {
            return Ok(());
        };
        let folder = self.model.display();
        let error = Diagnostic::error(format!("{folder} has format 1, whose kernels cannot obey {option}"));
        Err(Failure::Usage(
            error.help(
                "generate a new folder from the model in its `source`, and repeat any hand edits there",
            ),
        ))
    }

    /// Refuses options that differ from those with which the folder was generated, or that it cannot obey.
    pub(super) fn check_against(&self, program: &Program, console: &Console) -> Result<()> {
        let (asked, made) = (&self.shaping, &program.options);
        let of_generating = [("--templates", asked.templates.is_some()), ("-I", !asked.include.is_empty())];
        if let Some((option, _)) = of_generating.into_iter().find(|option| option.1) {
            let error =
                Diagnostic::error(format!("{option} does not apply to a folder, which runs as it stands"));
            return Err(Failure::Usage(
                error.help(format!("give {option} to `generate`, or run the model file")),
            ));
        }
        self.refuse_later_options(program)?;
        let methods = [made.method.unwrap_or(Method::Ode), program.interface.method()];
        let differing = [
            ("--method", asked.method.is_some_and(|method| !methods.contains(&method))),
            ("--precision", asked.precision.is_some_and(|precision| precision != made.precision)),
            ("--scale", asked.scale.is_some() && asked.scale != made.scale),
            ("--dialect", asked.dialect.is_some() && asked.dialect != made.dialect),
            (
                "--parameters",
                asked.parameters.is_some()
                    && asked.options(Vec::new(), None, console)?.parameters != made.parameters,
            ),
            ("--semantics", asked.semantics.is_some_and(|asked| asked != made.semantics.unwrap_or_default())),
        ];
        let Some((option, _)) = differing.into_iter().find(|option| option.1) else { return Ok(()) };
        let error =
            Diagnostic::error(format!("{} was generated with another {option}", self.model.display()));
        Err(Failure::Usage(error.help(format!("leave out {option}, or generate the folder again"))))
    }
}
