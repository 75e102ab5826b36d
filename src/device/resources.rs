//! The registers, stack and shared memory of each kernel, as the assembler reports it.

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Resources {
    pub kernel: String,
    /// The registers of one thread.
    pub registers: u64,
    pub stack_bytes: u64,
    /// The spills include those of the called functions that are not inlined.
    pub spill_store_bytes: u64,
    pub spill_load_bytes: u64,
    /// The static shared memory, without the dynamic part that a launch adds.
    pub shared_bytes: u64,
}

/// Each kernel's resources from the log of `ptxas -v`, in the order of the kernels' names.
pub fn of_kernels(log: &str) -> Vec<Resources> {
    let kernel = |report: &str| {
        let numbers = |unit: &'static str| {
            report
                .match_indices(unit)
                .filter_map(|(at, _)| report[..at].split_whitespace().next_back()?.parse::<u64>().ok())
        };
        Some(Resources {
            kernel: report.split('\'').next()?.to_owned(),
            registers: numbers(" registers").next()?,
            stack_bytes: numbers(" bytes stack frame")
                .chain(numbers(" bytes cumulative stack"))
                .max()
                .unwrap_or(0),
            spill_store_bytes: numbers(" bytes spill stores").sum(),
            spill_load_bytes: numbers(" bytes spill loads").sum(),
            shared_bytes: numbers(" bytes smem").next().unwrap_or(0),
        })
    };
    let mut all: Vec<_> = log.split("Compiling entry function '").skip(1).filter_map(kernel).collect();
    tiny_sort::stable::sort_by(&mut all, |a, b| a.kernel.cmp(&b.kernel));
    all
}

/// The shared memory that a block can have on a card of this compute capability.
pub fn shared_bytes_a_block(architecture: i32) -> usize {
    let kibibytes = match architecture {
        ..70 => 48,
        70..75 => 96,
        75..80 => 64,
        80 | 87 => 163,
        90..120 => 227,
        _ => 99,
    };
    kibibytes << 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_charged_with_the_spills_of_what_it_calls() {
        let log = "ptxas info    : 0 bytes gmem
            ptxas info    : Compiling entry function 'advance' for 'sm_90'
            ptxas info    : Function properties for advance
            ptxas         .     48 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads
            ptxas info    : Used 128 registers, used 1 barriers, 48 bytes cumulative stack size, 264 bytes smem
            ptxas info    : Function properties for _Z4coldv
            ptxas         .     0 bytes stack frame, 4 bytes spill stores, 8 bytes spill loads";
        let expected = Resources {
            kernel: "advance".to_owned(),
            registers: 128,
            stack_bytes: 48,
            spill_store_bytes: 16,
            spill_load_bytes: 28,
            shared_bytes: 264,
        };
        assert_eq!(of_kernels(log), [expected]);
    }
}
