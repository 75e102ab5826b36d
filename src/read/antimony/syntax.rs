//! An Antimony file as it is written, before its names are looked up.

use std::collections::HashMap;

use crate::diagnostic::Span;

#[derive(Clone)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone)]
pub struct Formula {
    pub span: Span,
    pub term: Term,
    /// The depth of the formula's tree.
    pub height: usize,
}

#[derive(Clone)]
pub enum Term {
    /// A number, and perhaps its unit.
    Number(f64, Option<Name>),
    /// `time`, `avogadro`, or the name of one of MathML's constants.
    Constant(&'static str),
    Name(String),
    /// An operator or a built-in function, by its name in MathML.
    Operator(&'static str, Vec<Formula>),
    /// A call of one of the file's functions.
    Call(Name, Vec<Formula>),
}

#[derive(Default)]
pub struct File {
    pub functions: Vec<Function>,
    /// The first module holds the statements that stand outside every `model ... end`.
    pub modules: Vec<Module>,
    /// The module that is marked with `*`.
    pub marked: Option<usize>,
}

pub struct Function {
    pub name: Name,
    pub arguments: Vec<Name>,
    pub body: Formula,
}

#[derive(Default)]
pub struct Module {
    pub name: Option<Name>,
    /// The names in brackets after the module's own, to which a submodel's arguments are tied.
    pub interface: Vec<Name>,
    pub statements: Vec<Statement>,
    /// The module of each named submodel.
    pub submodels: HashMap<String, usize>,
    /// The number of its tokens.
    pub size: usize,
}

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Parameter,
    Species,
    Compartment,
    Reaction,
    Event,
    AlgebraicRule,
    Constraint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constancy {
    /// `const`
    Constant,
    /// `$`
    Boundary,
    /// `var`
    Variable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// `=`
    Initial,
    /// `:=`
    Rule,
    /// `' =`
    Rate,
}

pub enum Statement {
    Declare(Declaration),
    /// Gives a name a formula, or takes that formula away.
    Set(Name, Setting, Option<Formula>),
    HasUnit(Name, Formula),
    DefineUnit(Name, Option<Formula>),
    DisplayName(Name, String),
    /// `a is b`
    Same(Name, Name),
    Delete(Name),
    /// The species, or None for the whole model, and the factor's name.
    ConversionFactor(Option<Name>, Name),
    /// A statement that may start with `NAME:` or `NAME in COMPARTMENT:`.
    Labelled {
        label: Option<Name>,
        compartment: Option<Name>,
        span: Span,
        body: Box<Body>,
    },
}

pub struct Declaration {
    pub name: Name,
    pub kind: Option<Kind>,
    pub constancy: Option<Constancy>,
    pub only_substance: bool,
    pub compartment: Option<Name>,
}

pub enum Body {
    Reaction(Reaction),
    Event(Event),
    /// A formula that equals 0 at all times.
    AlgebraicRule(Formula),
    Constraint(Formula),
    /// An arrow from a species to a reaction whose rate it changes. It has no effect of its own.
    Interaction,
    /// The index of a module, and its arguments.
    Submodel(usize, Vec<Formula>),
}

pub struct Reaction {
    pub reactants: Vec<Participant>,
    pub products: Vec<Participant>,
    pub reversible: bool,
    pub rate: Option<Formula>,
}

pub struct Participant {
    pub species: Name,
    pub is_boundary: bool,
    /// A number or a name.
    pub stoichiometry: Formula,
}

pub struct Event {
    pub trigger: Formula,
    pub delay: Option<Formula>,
    pub priority: Option<Formula>,
    pub initially: bool,
    pub persistent: bool,
    pub values_from_trigger_time: bool,
    pub assignments: Vec<(Name, Formula)>,
}

impl Formula {
    pub fn new(span: Span, term: Term) -> Self {
        let mut formula = Self { span, term, height: 0 };
        formula.height = 1 + formula.operands().iter().map(|operand| operand.height).max().unwrap_or(0);
        formula
    }

    pub fn operands(&self) -> &[Formula] {
        match &self.term {
            Term::Operator(_, operands) | Term::Call(_, operands) => operands,
            _ => &[],
        }
    }

    /// Calls `visit` on every part, in reading order.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Formula)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.walk(visit));
    }
}

impl Event {
    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        let values = self.assignments.iter().map(|assignment| &assignment.1);
        self.delay.iter().chain([&self.trigger]).chain(&self.priority).chain(values)
    }
}

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Parameter => "a parameter",
            Kind::Species => "a species",
            Kind::Compartment => "a compartment",
            Kind::Reaction => "a reaction",
            Kind::Event => "an event",
            Kind::AlgebraicRule => "an algebraic rule",
            Kind::Constraint => "a constraint",
        }
    }
}

impl Statement {
    pub fn span(&self) -> Span {
        use Statement::*;
        match self {
            Declare(Declaration { name, .. }) | Set(name, ..) | HasUnit(name, _) | DefineUnit(name, _) => {
                name.span
            }
            DisplayName(name, _) | Same(name, _) | Delete(name) | ConversionFactor(_, name) => name.span,
            Labelled { span, .. } => *span,
        }
    }

    /// Whether the statement, outside every `model ... end`, adds to the file's main model and makes no model of its own.
    pub fn may_stand_outside(&self) -> bool {
        matches!(self, Statement::DefineUnit(..) | Statement::DisplayName(..))
    }
}
