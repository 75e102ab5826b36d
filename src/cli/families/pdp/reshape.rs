//! Sweeps of values that shape a model, such as the bounds of ranges: each needs its own program.

use crate::diagnostic::{Diagnostic, Failure, Result, Severity, Source};
use crate::emit::program::{Interface, Options, Program, Swept};
use crate::results::summary::{Seconds, timed};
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
    let mut warnings = generate((source, options), simulation.seconds)?.1;
    let shown = warnings.len();
    let mut first = 0;
    while first < sweep.sets() {
        let of_set = |set: u64| self::options(options, sweep, set, &shaping);
        let shape = |set: u64| sweep.set(set).into_iter().filter(|swept| shaping.contains(&swept.0));
        let end = (first..sweep.sets()).find(|&set| shape(set).ne(shape(first))).unwrap_or(sweep.sets());
        let mut generated = generate((source, &of_set(first)), simulation.seconds);
        if matches!(generated, Err(Failure::Faults(_))) && end - first > 1 {
            // The fault may lie with a value that is not yet known to shape the model.
            generated = generate((source, &of_set(end - 1)), simulation.seconds).or(generated);
        }
        match generated {
            Ok((program, found)) => {
                let interface = interface(&program);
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

/// Those of one set, in which the values that `shaping` names are fixed and the others are inputs.
pub fn options(options: &Options, sweep: &Sweep, set: u64, shaping: &[String]) -> Options {
    let (fixed, free): (Vec<_>, Vec<_>) =
        sweep.set(set).into_iter().partition(|swept| shaping.contains(&swept.0));
    let swept = free.into_iter().map(|(name, first)| Swept { name, option: "--sweep", first }).collect();
    Options { set: [&options.set[..], &fixed].concat(), swept, ..options.clone() }
}

pub fn interface(program: &Program) -> &emit::pdp::Interface {
    let Interface::Pdp(interface) = &program.interface else { unreachable!("the model keeps its family") };
    interface
}

pub fn generate(
    (source, options): (&Source, &Options),
    seconds: &mut Seconds,
) -> Result<(Program, Vec<Diagnostic>)> {
    let (model, warnings) = timed(&mut seconds.read, || read::model(source, &options.settings()))?;
    let (program, more) = timed(&mut seconds.generate, || emit::program(model, source, options))?;
    Ok((program, [warnings, more].concat()))
}
