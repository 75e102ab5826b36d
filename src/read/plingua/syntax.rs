//! A P-Lingua program as it is written.

use rustc_hash::FxHashMap;

use super::arithmetic::{Operator, Unary, Value};
use super::names::Name;
use super::system::Charge;
use crate::diagnostic::{Diagnostic, Span};

pub struct Program<'s> {
    /// The assignments outside modules, in file order.
    pub globals: Vec<Statement<'s>>,
    pub modules: FxHashMap<Signature, Module<'s>>,
}

/// A module's name and its number of parameters, by which PL5 tells modules of one name apart.
pub type Signature = (Name, usize);

pub struct Module<'s> {
    pub span: Span,
    pub parameters: Vec<Reference>,
    /// The statements, or a syntax error, which is fatal only if the module is called.
    pub body: Result<Vec<Statement<'s>>, Diagnostic>,
}

pub struct Statement<'s> {
    pub action: Action<'s>,
    /// The span of the statement without its ranges.
    pub span: Span,
    /// The ranges, outermost first.
    pub ranges: Vec<Range>,
    /// Each `a <> b`.
    pub exclusions: Vec<[Formula; 2]>,
}

impl<'s> Statement<'s> {
    /// A statement without ranges.
    pub fn once(action: Action<'s>, span: Span) -> Self {
        Self { action, span, ranges: Vec::new(), exclusions: Vec::new() }
    }
}

pub enum Action<'s> {
    Assign(Reference, Formula),
    Call(Name, Vec<Formula>),
    Block(Vec<Statement<'s>>),
    Branch {
        condition: Formula,
        then: Vec<Statement<'s>>,
        otherwise: Vec<Statement<'s>>,
    },
    /// `while`, or `do ... while` if the body `runs_once` in any case.
    Loop {
        condition: Formula,
        body: Vec<Statement<'s>>,
        runs_once: bool,
    },
    Structure {
        parent: Option<Address>,
        adds: bool,
        membranes: Vec<Membrane>,
    },
    Contents {
        address: Address,
        adds: bool,
        objects: Vec<Term>,
    },
    Setting {
        name: String,
        items: Vec<Vec<Label>>,
    },
    /// A short rule has its two sides spelt out.
    Rule {
        left: Side,
        right: Side,
        is_short: bool,
        pattern: Option<(&'s str, Span)>,
        weight: Option<Formula>,
    },
}

pub struct Range {
    pub variable: Name,
    pub span: Span,
    /// The lower and the upper bound, each with whether it is strict.
    pub bounds: [(Formula, bool); 2],
}

#[derive(Clone)]
pub struct Reference {
    pub word: Name,
    pub indexes: Vec<Formula>,
    pub span: Span,
}

#[derive(Clone)]
pub enum Label {
    Named(Reference),
    Number(Formula),
}

#[derive(Clone)]
pub struct Address {
    pub label: Label,
    pub environment: Option<Label>,
}

pub struct Term {
    pub object: Reference,
    pub copies: Option<Formula>,
}

#[derive(Default)]
pub struct Side {
    pub objects: Vec<Term>,
    pub membranes: Vec<Membrane>,
}

pub struct Membrane {
    pub charge: Charge,
    pub address: Option<Address>,
    pub inside: Side,
}

#[derive(Clone)]
pub struct Formula {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone)]
pub enum Form {
    Literal(Value),
    Variable(Reference),
    Unary(Unary, Box<Formula>),
    Random(Box<Formula>),
    /// Operators of one rank, which group from the left.
    Chain(Box<Formula>, Vec<(Operator, Formula)>),
    /// A formula with `^` in it, read with a power and with an exclusive or.
    Caret(Box<[Formula; 2]>),
}
