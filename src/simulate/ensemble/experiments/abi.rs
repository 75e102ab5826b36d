//! The structs of `templates/reactions/ode/experiments/`, which says what each field means, and their upload.

use super::super::abi::{Job, Protocol, ScheduledChange};
use crate::abi::{Checks, mirrored};
use crate::device::{Device, Memory};
use crate::diagnostic::Result;
use crate::emit::reactions::experiments::{self, Experiments, Run};

const NONE: u32 = !0;

mirrored! {
    struct Binding {
        number: f64,
        entry: u32,
        parameter: u32,
        is_logarithmic: u64,
    }

    struct Experiment {
        protocol: Protocol,
        bindings: u64,
        times: u64,
        end: f64,
        first_cell: u64,
        rows: u32,
        parameters: u32,
        equilibrium: u32,
        inherited: u32,
    }

    pub struct Batch {
        pub job: Job => [],
        pub experiments: u64,
        pub equilibria: u64,
        pub equilibria_per_vector: u64,
        pub cells_per_vector: u64,
    }
}

pub fn checks() -> Checks {
    Checks::of("ode/experiments/job.cuh")
        .twin::<Binding>("experiments::Binding")
        .twin::<Experiment>("experiments::Experiment")
        .twin::<Batch>("experiments::Batch")
        .codes(&[("experiments::NONE", NONE.into())])
}

/// A problem's pre-equilibrations and then its runs, in the device's memory.
pub struct Uploaded<'a> {
    /// Without sensitivities, and with them.
    pub experiments: [Box<dyn Memory + 'a>; 2],
    /// The bindings, schedules and numbers that `experiments` point to.
    _lists: [Box<dyn Memory + 'a>; 3],
}

impl<'a> Uploaded<'a> {
    pub fn new(device: &'a dyn Device, all: &Experiments) -> Result<Self> {
        let (mut bindings, mut schedule, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
        // Until the three lists are uploaded, the addresses in `described` are offsets into those lists.
        let mut described = Vec::new();
        for (index, run) in all.preequilibrations.iter().chain(&all.runs).enumerate() {
            let times = Vec::from_iter(run.times.iter().map(|&time| since_start(run, time)));
            let inherited = run.preequilibration.map_or(0, |own| all.preequilibrations[own].parameters.len());
            let equilibrium =
                if index < all.preequilibrations.len() { Some(index) } else { run.preequilibration };
            described.push(Experiment {
                protocol: Protocol {
                    schedule: size_of_val(&schedule[..]) as u64,
                    ..bytemuck::Zeroable::zeroed()
                },
                bindings: size_of_val(&bindings[..]) as u64,
                times: size_of_val(&numbers[..]) as u64,
                end: times.iter().copied().rfind(|time| time.is_finite()).unwrap_or(0.0),
                first_cell: 0,
                rows: times.len() as u32,
                parameters: run.parameters.len() as u32,
                equilibrium: equilibrium.map_or(NONE, |index| index as u32),
                inherited: inherited as u32,
            });
            numbers.extend(times.into_iter().chain([f64::INFINITY]));
            bindings.extend(run.setup.inputs.iter().map(|&input| binding(all, run, input)));
            for (time, own) in run.setup.changes.iter().chain([&(f64::INFINITY, Vec::new())]) {
                let (time, first_number) = (since_start(run, *time), numbers.len() as u32);
                schedule.push(ScheduledChange { time, shape: 0, first_number });
                numbers.extend(own);
            }
        }
        let lists = [device.upload(&bindings)?, device.upload(&schedule)?, device.upload(&numbers)?];
        let [bindings, schedule, numbers] = lists.each_ref().map(|list| list.address());
        for experiment in &mut described {
            experiment.bindings += bindings;
            experiment.protocol.schedule += schedule;
            experiment.protocol.numbers = numbers;
            experiment.times += numbers;
        }
        let [plain, differentiated] = [false, true].map(|sensitivities| {
            let mut described = described.clone();
            for (run, start) in
                described[all.preequilibrations.len()..].iter_mut().zip(all.starts(sensitivities))
            {
                run.first_cell = start as u64;
            }
            for run in described.iter_mut().filter(|_| !sensitivities) {
                (run.parameters, run.inherited) = (0, 0);
            }
            device.upload(&described)
        });
        Ok(Self { experiments: [plain?, differentiated?], _lists: lists })
    }
}

fn binding(all: &Experiments, run: &Run, input: experiments::Binding) -> Binding {
    match input {
        experiments::Binding::Number(number) => {
            Binding { number, entry: NONE, parameter: NONE, is_logarithmic: 0 }
        }
        experiments::Binding::Parameter(entry) => {
            let parameter = run.parameters.iter().position(|&own| own == entry);
            Binding {
                number: 0.0,
                entry: entry as u32,
                parameter: parameter.map_or(NONE, |place| place as u32),
                is_logarithmic: all.is_logarithmic[entry].into(),
            }
        }
    }
}

/// The solver's first time at which the model's formulas, which add the run's start to it, see `time`. So an event at
/// that time is not rounded to the other side of a measurement.
fn since_start(run: &Run, time: f64) -> f64 {
    if run.start == 0.0 || time == f64::INFINITY {
        return time.abs();
    }
    let (mut first, mut last) = (0, f64::INFINITY.to_bits());
    while first < last {
        let middle = first + (last - first) / 2;
        if f64::from_bits(middle) + run.start >= time { last = middle } else { first = middle + 1 }
    }
    f64::from_bits(first)
}
