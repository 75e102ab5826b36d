//! Which exact method and which layouts suit a stochastic program.

use super::channels::Channel;
use super::plan::Plan;
use crate::emit::program::{Method, spelling};
use crate::emit::reactions::Layout;
use crate::keyword::VariantArray;

/// Beyond these limits the state and the running sums spill from the registers.
const REGISTER_SLOTS: usize = 32;
const REGISTER_CHANNELS: usize = 48;
/// Beyond these limits too few runs fit a multiprocessor's shared memory to keep it busy.
const SHARED_SLOTS: usize = 320;
const SHARED_CHANNELS: usize = 1024;

/// Whether exact steps are by the rejection method. It takes over where the `shared` layout ends, which is often the
/// faster if counts are low. Under `ssa` that follows from the network alone. `tau` also counts the slots of formulas, as
/// a single lane leaps in the direct method's `warp` layout.
pub fn is_by_rejection(plan: &Plan, channels: &[Channel]) -> bool {
    let is_large = channels.len() > SHARED_CHANNELS || plan.counts.list.len() >= SHARED_SLOTS;
    let laws = channels.iter().filter(|channel| channel.mass_action.is_none()).count();
    match plan.method {
        Method::Direct => false,
        Method::Rssa => true,
        Method::Tau => {
            is_large || plan.slot_count() + laws + plan.quantities.network.events.len() > SHARED_SLOTS
        }
        _ => is_large,
    }
}

/// The layouts that suit the model, best first.
pub fn suitable(plan: &Plan) -> Vec<Layout> {
    if plan.is_by_rejection {
        return vec![Layout::Warp, Layout::Scalar];
    }
    let (slots, channels) = (plan.slot_count(), plan.channels.len());
    let suits = |layout: &Layout| match layout {
        Layout::Thread => slots <= REGISTER_SLOTS && channels <= REGISTER_CHANNELS,
        Layout::Shared => slots <= SHARED_SLOTS && channels <= SHARED_CHANNELS,
        Layout::Warp | Layout::Vector | Layout::Scalar => true,
        Layout::Block => false,
    };
    Layout::VARIANTS.iter().copied().filter(suits).collect()
}

/// A line on each layout, for the head of the emitted source.
pub fn explain(plan: &Plan) -> Vec<String> {
    if plan.is_by_rejection {
        return ["warp    GPU, one warp per run", "scalar  CPU, one run per thread"]
            .map(str::to_owned)
            .into();
    }
    let suitable = suitable(plan);
    let size = format!("{} slots and {} channels", plan.slot_count(), plan.channels.len());
    let lines = Layout::VARIANTS.iter().filter_map(|&layout| {
        let reason = match (layout, suitable.contains(&layout)) {
            (Layout::Thread, true) => {
                format!("GPU, one thread per run; chosen for many runs, as {size} fit registers")
            }
            (Layout::Thread, false) => format!("left out, as {size} do not fit registers"),
            (Layout::Shared, true) if suitable[0] != layout => {
                "GPU, one thread per run in shared memory; only if asked for".to_owned()
            }
            (Layout::Shared, true) => {
                "GPU, one thread per run in shared memory; chosen for many runs".to_owned()
            }
            (Layout::Shared, false) => format!("left out, as {size} would crowd shared memory"),
            (Layout::Warp, _) if suitable[0] == layout => {
                "GPU, one warp per run; chosen for any number of runs".to_owned()
            }
            (Layout::Warp, _) => {
                "GPU, one warp per run; chosen for few runs, and for the last of many".to_owned()
            }
            (Layout::Block, _) => return None,
            (Layout::Vector, _) => "CPU, runs in vector lanes; chosen for many runs".to_owned(),
            (Layout::Scalar, _) => {
                "CPU, one run per thread; chosen for few runs, and for the last of many".to_owned()
            }
        };
        Some(format!("{:8}{reason}", spelling(layout)))
    });
    lines.collect()
}

/// How many groups the channels are searched in, and how many channels a group has.
/// Per candidate, the search for a group costs about half as much as the search within a group.
pub fn grouping(channels: usize) -> (usize, usize) {
    use crate::abi::WARP_LANES;
    let channels = channels.max(1);
    let size = (channels / 2).isqrt().max(8).max(channels.div_ceil(WARP_LANES));
    let groups = channels.div_ceil(size);
    (groups, channels.div_ceil(groups))
}
