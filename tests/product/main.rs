//! Tests of the `cytoforge` command as users run it. Where there is a GPU, each simulation is
//! repeated in every GPU layout, and must agree with the CPU.

mod abc;
mod agents;
mod antimony;
mod bad_input;
mod bionetgen;
mod block;
#[cfg(target_os = "linux")]
mod cards;
mod cases;
mod cautions;
mod commands;
#[cfg(unix)]
mod compiler_flags;
mod composition;
mod conformance;
mod continuous;
mod crossings;
mod echoes;
mod emitted;
#[cfg(unix)]
mod engine;
mod events;
mod examples;
mod fast;
mod files;
mod fitting;
mod folders;
mod headers;
mod hybrid;
mod jumps;
mod lanes;
mod large;
mod last_rows;
mod layers;
mod leniency;
mod library;
mod likelihood;
mod listing;
mod long_runs;
mod manual;
mod master_equation;
mod measures;
mod membranes;
mod messages;
mod new_values;
mod parquet;
mod pdp;
mod piecewise;
mod populations;
mod protocols;
mod pulses;
mod quick;
mod reading;
mod rejection;
mod released;
mod reports;
mod reproducibility;
mod saturating;
mod saved;
mod scales;
mod sensitivities;
mod shards;
mod sliding;
mod spiking;
mod steady;
mod stochastic;
mod streams;
#[cfg(unix)]
mod submit;
mod suggestions;
mod suite;
mod support;
mod sweeps;
mod tables;
mod tau;
mod templates;
#[cfg(target_os = "linux")]
mod trials;
mod twins;
mod uncertainty;
mod undefined_laws;
mod units;
#[cfg(unix)]
mod viewing;
#[cfg(unix)]
mod warps;
mod watching;
