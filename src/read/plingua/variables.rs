//! The variables of a running P-Lingua program.

use super::Dialect;
use super::arithmetic::{Number, Value};
use super::names::Name;

#[derive(Clone, Copy)]
struct Local {
    /// The depth of the call that owns it. No other call sees it.
    frame: usize,
    value: Value,
    /// Whether a global has the same name. The assignment then shadows that global in PL4, and changes it in PL5.
    shadows_global: bool,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    global: Option<Value>,
    local: Option<Local>,
    /// Whether the user gave it a value, which overrides assignments outside modules.
    is_given: bool,
    /// The variable's index among the inputs, if it is one.
    input: Option<u32>,
    /// The variable's value before any module ran.
    initial: f64,
    /// Whether the program has assigned it outside modules, or read it as a global. It is then a parameter of the
    /// model.
    is_known: bool,
}

/// The binding that a loop variable, a parameter or a local has shadowed.
pub struct Shadowed(Name, Option<Local>);

pub struct Variables {
    dialect: Dialect,
    /// Indexed by [`Name`].
    slots: Vec<Slot>,
    /// For each running call, the bindings that its locals shadow.
    frames: Vec<Vec<Shadowed>>,
}

impl Variables {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, slots: Vec::new(), frames: Vec::new() }
    }

    fn slot(&mut self, name: Name) -> &mut Slot {
        if name.0 as usize >= self.slots.len() {
            self.slots.resize(name.0 as usize + 1, Slot::default());
        }
        &mut self.slots[name.0 as usize]
    }

    /// Gives a global a value from the user, or makes it an input. An input without a value keeps its present
    /// value, or takes the one that the program assigns.
    pub fn give(&mut self, name: Name, value: Option<Value>, input: Option<u32>) {
        let dialect = self.dialect;
        let slot = self.slot(name);
        slot.global = value.or(slot.global).map(|value| Value { formula: input, ..value });
        slot.initial = slot.global.map_or(0.0, |value| value.numbers[dialect as usize].real());
        (slot.is_given, slot.input) = (slot.global.is_some(), input);
    }

    pub fn initial(&self, name: Name) -> f64 {
        self.slots.get(name.0 as usize).map_or(0.0, |slot| slot.initial)
    }

    pub fn is_known(&self, name: Name) -> bool {
        self.slots.get(name.0 as usize).is_some_and(|slot| slot.is_known)
    }

    /// The variables that have a value in the current scope.
    pub fn visible(&self) -> impl Iterator<Item = Name> {
        let is_visible = |slot: &Slot| {
            slot.global.is_some() || slot.local.is_some_and(|own| own.frame == self.frames.len())
        };
        (0..).zip(&self.slots).filter(move |(_, slot)| is_visible(slot)).map(|(number, _)| Name(number))
    }

    pub fn get(&mut self, name: Name) -> Option<Value> {
        let (frame, dialect) = (self.frames.len(), self.dialect);
        let slot = self.slot(name);
        match (&slot.local, &slot.global) {
            (Some(local), Some(global)) if local.frame == frame && local.shadows_global => Some(Value {
                numbers: [local.value.numbers[0], global.numbers[1]],
                formula: if dialect == Dialect::Pl4 { local.value.formula } else { global.formula },
            }),
            (Some(local), _) if local.frame == frame => Some(local.value),
            _ => {
                slot.is_known = true;
                slot.global
            }
        }
    }

    pub fn assign(&mut self, name: Name, value: Value) {
        let (frame, dialect) = (self.frames.len(), self.dialect);
        let slot = self.slot(name);
        if frame == 0 {
            slot.is_known = true;
            match &mut slot.global {
                // A whole value from the user stays a real if the program assigns a real, so that PL5 does not
                // divide it as an integer.
                Some(given) if slot.is_given && matches!(value.numbers[1], Number::Real(_)) => {
                    given.numbers[1] = Number::Real(given.numbers[1].real());
                }
                Some(_) if slot.is_given => {}
                global => {
                    *global = Some(Value { formula: slot.input.or(value.formula), ..value });
                    slot.initial = value.numbers[dialect as usize].real();
                }
            }
            return;
        }
        let own = slot.local.filter(|local| local.frame == frame);
        let shadows_global = own.map_or(slot.global.is_some(), |local| local.shadows_global);
        if let Some(global) = slot.global.as_mut().filter(|_| shadows_global) {
            global.numbers[1] = value.numbers[1];
            if dialect == Dialect::Pl5 {
                global.formula = value.formula;
            }
        }
        let before = slot.local.replace(Local { frame, value, shadows_global });
        if own.is_none() {
            self.frames[frame - 1].push(Shadowed(name, before));
        }
    }

    /// Sets a loop's variable.
    pub fn bind(&mut self, name: Name, value: Value) -> Shadowed {
        let frame = self.frames.len();
        Shadowed(name, self.slot(name).local.replace(Local { frame, value, shadows_global: false }))
    }

    pub fn restore(&mut self, Shadowed(name, before): Shadowed) {
        self.slot(name).local = before;
    }

    pub fn enter(&mut self) {
        self.frames.push(Vec::new());
    }

    /// Sets a parameter of the call that was entered last.
    pub fn pass(&mut self, parameter: Name, value: Value) {
        let shadowed = self.bind(parameter, value);
        if let Some(frame) = self.frames.last_mut() {
            frame.push(shadowed);
        }
    }

    pub fn leave(&mut self) {
        self.frames.pop().into_iter().flatten().rev().for_each(|shadowed| self.restore(shadowed));
    }
}
