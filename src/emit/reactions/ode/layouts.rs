//! Which layouts suit an ODE program.

use super::plan::Plan;
use crate::diagnostic::count;
use crate::emit::program::{Method, spelling};
use crate::emit::reactions::Layout;

/// Beyond this many state variables, the vectors of a step outgrow the CPU's caches.
const MAX_VARIABLES_IN_LANES: usize = 512;

/// From this many state variables on, a block is faster than a thread for each run.
const MIN_VARIABLES_IN_BLOCKS: usize = 7;

/// The layouts that suit the model, best first.
pub fn suitable(plan: &Plan, has_block: bool) -> Vec<Layout> {
    let variables = plan.state_variables.len();
    let mut layouts = vec![Layout::Thread];
    if plan.tangents() > 1 {
        layouts.insert(0, Layout::Warp);
    }
    if has_block {
        layouts.insert(usize::from(variables < MIN_VARIABLES_IN_BLOCKS), Layout::Block);
    }
    if has_ordinary_steps(plan) && variables <= MAX_VARIABLES_IN_LANES {
        layouts.push(Layout::Vector);
    }
    layouts.push(Layout::Scalar);
    layouts
}

/// A line on each layout that suits the model, for the head of the emitted source.
pub fn explain(plan: &Plan, has_block: bool) -> Vec<String> {
    let (layouts, size) = (suitable(plan, has_block), count(plan.state_variables.len(), "state variable"));
    let lines = layouts.iter().map(|&layout| {
        let reason = match (layout, layouts[0] == layout) {
            (Layout::Warp, _) => "GPU, a thread for each parameter of a run; chosen".to_owned(),
            (Layout::Thread, false) if !has_block => "GPU, one thread per run; only if asked for".to_owned(),
            (Layout::Block, true) => {
                format!("GPU, the warps of a block share each run; chosen, as the model has {size}")
            }
            (Layout::Block, false) => {
                "GPU, the warps of a block share each run; only if asked for".to_owned()
            }
            (Layout::Thread, true) if has_block => {
                format!("GPU, one thread per run; chosen, as the model has only {size}")
            }
            (Layout::Thread, true) if has_ordinary_steps(plan) => {
                "GPU, one thread per run; chosen, as a run is too large to stay on the chip".to_owned()
            }
            (Layout::Thread, true) => {
                "GPU, one thread per run; chosen, as runs cannot step side by side".to_owned()
            }
            (Layout::Thread, false) => "GPU, one thread per run; chosen if the rates are edited".to_owned(),
            (Layout::Vector, _) => "CPU, runs in vector lanes; chosen for many runs".to_owned(),
            _ => "CPU, one run per thread".to_owned(),
        };
        format!("{:8}{reason}", spelling(layout))
    });
    lines.collect()
}

/// Whether the model's steps can be taken in lanes, as `ode/ordinary.cuh` defines.
pub fn has_ordinary_steps(plan: &Plan) -> bool {
    plan.method != Method::Euler
        && !plan.state_variables.is_empty()
        && plan.lowered.delayed.is_empty()
        && plan.lowered.slow.is_none()
        && !plan.solves_by_iteration
        && !plan.settles
        && plan.parameters.is_empty()
        && plan.firings.is_none()
        && plan.outputs.is_none()
}
