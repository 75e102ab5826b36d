//! A generated program: its sources, and what the host must know to run them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::reactions;
use super::spiking;
use super::templates::Templates;
pub use crate::keyword::spelling;
use crate::keyword::{EnumMessage, VariantArray};
use crate::model::Family;
use crate::model::measures::Formulas;
use crate::model::protocol::Change;
use crate::model::settings::{Dialect, Settings};

/// The file that is compiled. All others are included from it.
pub const MAIN_FILE: &str = "model.cu";

/// The format of new program folders. It rises with each change to what the host and the kernels exchange.
pub const FORMAT: u64 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    /// The folder format, which is below [`FORMAT`] if the program comes from an older folder.
    pub format: u64,
    /// The text of each source file by its path, with `/` between folders.
    pub files: BTreeMap<String, String>,
    /// Tables too large to compile, which the host uploads.
    pub data: BTreeMap<String, Vec<u8>>,
    pub options: Options,
    pub interface: Interface,
    /// The name of the unit of time, if the model declares one.
    pub time_unit: Option<String>,
}

impl Program {
    pub fn new(files: BTreeMap<String, String>, options: &Options, interface: Interface) -> Self {
        Self {
            format: FORMAT,
            files,
            data: BTreeMap::new(),
            options: options.clone(),
            interface,
            time_unit: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interface {
    Reactions(reactions::Interface),
    Agents(Box<super::agents::Interface>),
    Pdp(Box<super::pdp::Interface>),
    Spiking(spiking::Interface),
    Membranes(super::membranes::Interface),
}

impl Interface {
    pub fn family(&self) -> Family {
        match self {
            Interface::Reactions(_) => Family::Reactions,
            Interface::Agents(_) => Family::Agents,
            Interface::Pdp(_) => Family::Pdp,
            Interface::Spiking(_) => Family::Spiking,
            Interface::Membranes(_) => Family::Membranes,
        }
    }

    pub fn method(&self) -> Method {
        match self {
            Interface::Reactions(interface) => interface.method,
            Interface::Agents(_) => Method::Layers,
            Interface::Pdp(_) => Method::Dcba,
            Interface::Spiking(interface) => interface.method,
            Interface::Membranes(interface) => interface.method(),
        }
    }
}

impl Program {
    /// False if the results are known not to depend on the seed.
    pub(crate) fn may_be_noisy(&self) -> bool {
        match &self.interface {
            Interface::Reactions(interface) => interface.is_random,
            Interface::Agents(interface) => interface.draws_random_numbers(&self.files),
            Interface::Pdp(interface) => !interface.is_deterministic,
            Interface::Spiking(interface) => interface.choosers > 0,
            Interface::Membranes(super::membranes::Interface::System(outline)) => !outline.is_deterministic,
            Interface::Membranes(_) => false,
        }
    }
}

/// The choices that shape a program. With the model they suffice to generate it again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub method: Option<Method>,
    pub precision: Precision,
    pub scale: Option<Scale>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub semantics: Option<spiking::Semantics>,
    pub set: Vec<(String, f64)>,
    /// A program depends only on the shapes of these changes. A folder makes them unless a run gives others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub at: Vec<Change>,
    /// Only a reaction network's program has these. The other families take them when they run.
    #[serde(skip_serializing_if = "Formulas::is_empty")]
    pub formulas: Formulas,
    /// The names of the values that are left as inputs.
    pub vary: Vec<String>,
    /// The names of the values by which the columns are differentiated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    /// Values from a MeCoGUI table. The model need not use them all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<(String, f64)>,
    /// The seed for P-Lingua's `random()`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Folders of headers. A program folder keeps copies of those that it uses.
    #[serde(skip)]
    pub include: Vec<std::path::PathBuf>,
    /// A program folder keeps copies of the user's own templates.
    #[serde(skip)]
    pub templates: Templates,
    /// Refuses slightly invalid SBML, and blocks of a P system whose probabilities do not total 1.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// Whether runs can go on to their steady state.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub steady: bool,
    /// Whether runs start from their steady state.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub preequilibrate: bool,
    /// The inputs that a run sweeps or sets. Such a program is never written to a folder.
    #[serde(skip)]
    pub swept: Vec<Swept>,
    /// The set or swept names that a run has from a saved state.
    #[serde(skip)]
    pub inherited: Vec<String>,
    /// Whether it is the program of some of a sweep's sets. Active membranes then keep their rules as data, so that all
    /// those programs can share their kernels.
    #[serde(skip)]
    pub is_one_of_many: bool,
}

impl Options {
    /// Whether the program finds steady states, for either use.
    pub fn settles(&self) -> bool {
        self.steady || self.preequilibrate
    }

    /// The options that a reader needs.
    pub fn settings(&self) -> Settings {
        let varied = self.vary.iter().map(|name| (name.clone(), None));
        let swept = self.swept.iter().map(|swept| (swept.name.clone(), Some(swept.first)));
        Settings {
            dialect: self.dialect,
            set: self.set.clone(),
            at: self.at.clone(),
            formulas: self.formulas.clone(),
            inherited: self.inherited.clone(),
            parameters: self.parameters.clone(),
            inputs: varied.chain(swept).collect(),
            seed: self.seed.unwrap_or_default(),
            strict: self.strict,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Swept {
    pub name: String,
    /// The marked option that names the input, for messages.
    pub option: &'static str,
    /// The input's value in the first set, which stands in where the model gives none.
    pub first: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Differential equations, by `rk45` and, while they are stiff, by `rosenbrock`
    Ode,
    /// Explicit Runge-Kutta steps of order 5
    Rk45,
    /// Implicit steps of order 5, for stiff equations
    Rosenbrock,
    /// Euler's method, with a fixed step
    Euler,
    /// Exact stochastic simulation, by `direct` or, for a large network, by `rssa`
    Ssa,
    /// Gillespie's direct method, whose cost per firing grows with the network
    Direct,
    /// The exact rejection method, whose cost per firing does not
    Rssa,
    /// Stochastic simulation that leaps over many firings where counts are large
    Tau,
    /// Agents: each step runs the layers in order
    Layers,
    /// Population dynamics P systems, by direct distribution among consistent blocks
    Dcba,
    /// Computations of a spiking system, with choices made at random
    Simulate,
    /// All computations of a spiking system
    Explore,
    /// Every step of a P system with active membranes
    Stepwise,
    /// A formula in all its membranes, one bit each
    Hybrid,
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&spelling(*self))
    }
}

impl Method {
    pub fn family(self) -> Family {
        match self {
            Method::Ode | Method::Rk45 | Method::Rosenbrock | Method::Euler => Family::Reactions,
            Method::Ssa | Method::Direct | Method::Rssa | Method::Tau => Family::Reactions,
            Method::Layers => Family::Agents,
            Method::Dcba => Family::Pdp,
            Method::Simulate | Method::Explore => Family::Spiking,
            Method::Stepwise | Method::Hybrid => Family::Membranes,
        }
    }

    /// Whether reactions fire one by one, at random.
    pub fn is_stochastic(self) -> bool {
        matches!(self, Method::Ssa | Method::Direct | Method::Rssa | Method::Tau)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    #[default]
    Double,
    Single,
}

/// How many molecules one unit of a model's amounts is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Factor(f64),
    /// The factor follows from the model's units and Avogadro's number.
    Avogadro,
}
