//! Sweeps of values that shape a model, such as the bounds of ranges: each needs its own program.

use crate::diagnostic::{Diagnostic, Failure, Result, Source};
use crate::emit::program::{Interface, Options, Program, Swept};
use crate::results::summary::{Seconds, timed};
use crate::simulate::part::Part;
use crate::simulate::sweep::Sweep;
use crate::{emit, read};

/// Does a part's runs of the sets before the given one, with their program.
type Simulate<'a> = &'a mut dyn FnMut(&Program, u64, &mut Part, &mut Seconds) -> Result<()>;

/// Runs every set of the part. `shaping` names the swept values that are known to shape the model.
/// It warns of what the first set did not.
pub fn run(
    (source, options): (&Source, &Options),
    mut shaping: Vec<String>,
    part: &mut Part,
    seconds: &mut Seconds,
    simulate: Simulate,
) -> Result<()> {
    let (sweep, shown) = (part.sweep, generate((source, options), seconds)?.1);
    let last = part.form.set_of(part.left.end - 1);
    while let Some((first, _)) = part.next_run(u64::MAX) {
        let of_set = |set: u64| self::options(options, sweep, set, &shaping);
        let shape = |set: u64| sweep.set(set).into_iter().filter(|swept| shaping.contains(&swept.0));
        let differs = |&set: &u64| shape(set).ne(shape(first));
        // The sets of one shape, whether they are in this part or not, so that its bounds change nothing.
        let start = (0..first).rev().find(differs).map_or(0, |set| set + 1);
        let end = (first..sweep.sets()).find(differs).unwrap_or(sweep.sets());
        let mut generated = generate((source, &of_set(start)), seconds);
        if matches!(generated, Err(Failure::Faults(_))) && end - start > 1 {
            // The fault may lie with a value that is not yet known to shape the model.
            generated = generate((source, &of_set(end - 1)), seconds).or(generated);
        }
        match generated {
            Ok((Program { interface: Interface::Pdp(found), .. }, _)) if !found.shaping.is_empty() => {
                shaping.extend(found.shaping);
            }
            Ok((program, warnings)) => {
                let is_new = |warning: &Diagnostic| shown.iter().all(|known| known.help != warning.help);
                warnings.into_iter().filter(is_new).for_each(|warning| part.mark.warn(warning));
                simulate(&program, end, part, seconds)?;
            }
            Err(Failure::Faults(faults)) => {
                for set in first..end.min(last + 1) {
                    timed(&mut seconds.write, || {
                        part.fail_with(set, 0, Some(0), Failure::Faults(faults.clone()))
                    })?;
                    part.reach(part.left.start, seconds)?;
                }
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(())
}

/// Those of one set, in which the values that `shaping` names are fixed and the others are inputs.
pub fn options(options: &Options, sweep: &Sweep, set: u64, shaping: &[String]) -> Options {
    let (fixed, free): (Vec<_>, Vec<_>) =
        sweep.set(set).into_iter().partition(|swept| shaping.contains(&swept.0));
    let swept = free.into_iter().map(|(name, first)| Swept { name, option: "--sweep", first }).collect();
    Options { set: [&options.set[..], &fixed].concat(), swept, ..options.clone() }
}

pub fn generate(
    (source, options): (&Source, &Options),
    seconds: &mut Seconds,
) -> Result<(Program, Vec<Diagnostic>)> {
    let (model, warnings) = timed(&mut seconds.read, || read::model(source, &options.settings()))?;
    let (program, more) = timed(&mut seconds.generate, || emit::program(model, source, options))?;
    Ok((program, [warnings, more].concat()))
}
