//! Sweeps of values that shape a model, such as the bounds of ranges: each needs its own program.

use crate::diagnostic::{Diagnostic, Failure, Result, Severity, Source};
use crate::emit::program::{Interface, Options, Program, Swept};
use crate::results::summary::timed;
use crate::simulate::pdp::{Failed, Simulation};
use crate::simulate::sweep::Sweep;
use crate::{emit, read};

/// Runs every set. `shaping` names the swept values that are known to shape the model. It gives
/// the first warning of each kind that the first set did not have.
pub fn run(
    simulation: &mut Simulation,
    (source, options): (&Source, &Options),
    sweep: &Sweep,
    mut shaping: Vec<String>,
) -> Result<Vec<Diagnostic>> {
    let mut warnings = generate(source, options, simulation)?.1;
    let shown = warnings.len();
    let mut first = 0;
    while first < sweep.sets() {
        let split = |set: u64| -> (Vec<_>, Vec<_>) {
            sweep.set(set).into_iter().partition(|swept| shaping.contains(&swept.0))
        };
        let (fixed, free) = split(first);
        let swept = free.into_iter().map(|(name, first)| Swept { name, option: "--sweep", first }).collect();
        let options = Options { set: [&options.set[..], &fixed].concat(), swept, ..options.clone() };
        let end = (first..sweep.sets()).find(|&set| split(set).0 != fixed).unwrap_or(sweep.sets());
        match generate(source, &options, simulation) {
            Ok((program, found)) => {
                let Interface::Pdp(interface) = &program.interface else {
                    unreachable!("the model keeps its family")
                };
                if !interface.shaping.is_empty() {
                    shaping.extend(interface.shaping.clone());
                    continue;
                }
                for warning in found {
                    if warnings.iter().all(|known| known.help != warning.help) {
                        warnings.push(warning);
                    }
                }
                simulation.run(&program, interface, &vec![0.0; interface.inputs.len()], first..end)?;
            }
            Err(Failure::Faults(faults)) => {
                for cause in faults.iter().filter(|fault| fault.severity == Severity::Error).take(1) {
                    (first..end).try_for_each(|set| {
                        simulation.fail(Failed { set, run: 0, step: 0, cause: cause.clone() })
                    })?;
                }
            }
            Err(failure) => return Err(failure),
        }
        first = end;
    }
    Ok(warnings.split_off(shown))
}

fn generate(
    source: &Source,
    options: &Options,
    simulation: &mut Simulation,
) -> Result<(Program, Vec<Diagnostic>)> {
    let (model, warnings) = timed(&mut simulation.seconds.read, || read::model(source, &options.settings()))?;
    let (program, more) = timed(&mut simulation.seconds.generate, || emit::program(model, source, options))?;
    Ok((program, [warnings, more].concat()))
}
