//! Units of measure: their algebra, and how they are spelt in messages.

use std::fmt;

use super::super::units::SBML_AVOGADRO;
pub use crate::diagnostic::numbers::rounded;

/// Exponents, and ratios of sizes, that differ by less than this count as equal.
const TOLERANCE: f64 = 1e-6;

/// Powers of metre, kilogram, second, ampere, kelvin, mole, candela and item.
type Dimension = [i8; 8];

/// SBML's kinds of unit: name, symbol, size in SI units, and dimension.
const KINDS: [(&str, &str, f64, Dimension); 36] = [
    ("ampere", "A", 1.0, [0, 0, 0, 1, 0, 0, 0, 0]),
    ("avogadro", "avogadro", SBML_AVOGADRO, [0; 8]),
    ("becquerel", "Bq", 1.0, [0, 0, -1, 0, 0, 0, 0, 0]),
    ("candela", "cd", 1.0, [0, 0, 0, 0, 0, 0, 1, 0]),
    ("Celsius", "°C", 1.0, [0, 0, 0, 0, 1, 0, 0, 0]),
    ("coulomb", "C", 1.0, [0, 0, 1, 1, 0, 0, 0, 0]),
    ("dimensionless", "", 1.0, [0; 8]),
    ("farad", "F", 1.0, [-2, -1, 4, 2, 0, 0, 0, 0]),
    ("gram", "g", 1e-3, [0, 1, 0, 0, 0, 0, 0, 0]),
    ("gray", "Gy", 1.0, [2, 0, -2, 0, 0, 0, 0, 0]),
    ("henry", "H", 1.0, [2, 1, -2, -2, 0, 0, 0, 0]),
    ("hertz", "Hz", 1.0, [0, 0, -1, 0, 0, 0, 0, 0]),
    ("item", "item", 1.0, [0, 0, 0, 0, 0, 0, 0, 1]),
    ("joule", "J", 1.0, [2, 1, -2, 0, 0, 0, 0, 0]),
    ("katal", "kat", 1.0, [0, 0, -1, 0, 0, 1, 0, 0]),
    ("kelvin", "K", 1.0, [0, 0, 0, 0, 1, 0, 0, 0]),
    ("kilogram", "kg", 1.0, [0, 1, 0, 0, 0, 0, 0, 0]),
    ("liter", "L", 1e-3, [3, 0, 0, 0, 0, 0, 0, 0]),
    ("litre", "L", 1e-3, [3, 0, 0, 0, 0, 0, 0, 0]),
    ("lumen", "lm", 1.0, [0, 0, 0, 0, 0, 0, 1, 0]),
    ("lux", "lx", 1.0, [-2, 0, 0, 0, 0, 0, 1, 0]),
    ("meter", "m", 1.0, [1, 0, 0, 0, 0, 0, 0, 0]),
    ("metre", "m", 1.0, [1, 0, 0, 0, 0, 0, 0, 0]),
    ("mole", "mol", 1.0, [0, 0, 0, 0, 0, 1, 0, 0]),
    ("newton", "N", 1.0, [1, 1, -2, 0, 0, 0, 0, 0]),
    ("ohm", "Ω", 1.0, [2, 1, -3, -2, 0, 0, 0, 0]),
    ("pascal", "Pa", 1.0, [-1, 1, -2, 0, 0, 0, 0, 0]),
    ("radian", "", 1.0, [0; 8]),
    ("second", "s", 1.0, [0, 0, 1, 0, 0, 0, 0, 0]),
    ("siemens", "S", 1.0, [-2, -1, 3, 2, 0, 0, 0, 0]),
    ("sievert", "Sv", 1.0, [2, 0, -2, 0, 0, 0, 0, 0]),
    ("steradian", "", 1.0, [0; 8]),
    ("tesla", "T", 1.0, [0, 1, -2, -1, 0, 0, 0, 0]),
    ("volt", "V", 1.0, [2, 1, -3, -1, 0, 0, 0, 0]),
    ("watt", "W", 1.0, [2, 1, -3, 0, 0, 0, 0, 0]),
    ("weber", "Wb", 1.0, [2, 1, -2, -1, 0, 0, 0, 0]),
];

/// A unit of measure. The default is dimensionless.
#[derive(Clone, Default)]
pub struct Unit {
    dimension: [f64; 8],
    /// The base-10 logarithm of the unit's size in SI units.
    magnitude: f64,
    /// Symbols and their powers, as the model defines them.
    spelling: Vec<(String, f64)>,
}

impl Unit {
    pub fn kinds<'a>() -> impl Iterator<Item = &'a str> {
        KINDS.iter().map(|entry| entry.0)
    }

    /// `size` times the unit called `kind`.
    pub fn of(kind: &str, size: f64) -> Option<Self> {
        let &(_, symbol, in_si, dimension) = KINDS.iter().find(|entry| entry.0 == kind)?;
        let symbol = scaled(symbol, size);
        let spelling = if symbol.is_empty() { Vec::new() } else { vec![(symbol, 1.0)] };
        let magnitude = libm::log10(size * in_si);
        magnitude.is_finite().then(|| Self { dimension: dimension.map(f64::from), magnitude, spelling })
    }

    pub fn times(self, other: &Unit) -> Self {
        self.times_power(other, 1.0)
    }

    pub fn per(self, other: &Unit) -> Self {
        self.times_power(other, -1.0)
    }

    pub fn power(&self, exponent: f64) -> Self {
        Self::default().times_power(self, exponent)
    }

    fn times_power(mut self, other: &Unit, exponent: f64) -> Self {
        self.dimension.iter_mut().zip(other.dimension).for_each(|(own, power)| *own += power * exponent);
        self.magnitude += other.magnitude * exponent;
        for (symbol, power) in &other.spelling {
            match self.spelling.iter_mut().find(|own| own.0 == *symbol) {
                Some(own) => own.1 += power * exponent,
                None => self.spelling.push((symbol.clone(), power * exponent)),
            }
        }
        self.spelling.retain(|own| own.1.abs() > TOLERANCE);
        self
    }

    /// The size of this unit in units of `other`, if the two have the same dimension.
    pub fn ratio(&self, other: &Unit) -> Option<f64> {
        let is_alike = self.dimension.iter().zip(other.dimension).all(|(a, b)| (a - b).abs() < TOLERANCE);
        is_alike.then(|| libm::pow(10.0, self.magnitude - other.magnitude))
    }

    pub fn matches(&self, other: &Unit) -> bool {
        self.ratio(other).is_some_and(|ratio| is_near(ratio, 1.0))
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < TOLERANCE
}

/// The symbol for `size` times a unit, such as "mmol", "min" or "(2.5 g)".
fn scaled(symbol: &str, size: f64) -> String {
    const PREFIXES: [(f64, &str); 9] = [
        (1e3, "k"),
        (1e-1, "d"),
        (1e-2, "c"),
        (1e-3, "m"),
        (1e-6, "µ"),
        (1e-9, "n"),
        (1e-12, "p"),
        (1e-15, "f"),
        (1e-18, "a"),
    ];
    const TIMES: [(f64, &str); 3] = [(60.0, "min"), (3600.0, "h"), (86400.0, "day")];
    let find = |table: &[(f64, &'static str)]| Some(table.iter().find(|entry| is_near(size, entry.0))?.1);
    match (symbol, find(&TIMES), find(&PREFIXES)) {
        _ if is_near(size, 1.0) => symbol.to_owned(),
        ("", ..) => format!("({})", rounded(size)),
        ("s", Some(name), _) => name.to_owned(),
        (_, _, Some(prefix)) if !matches!(symbol, "item" | "avogadro" | "kg") => format!("{prefix}{symbol}"),
        _ => format!("({} {symbol})", rounded(size)),
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let side = |sign: f64| -> Vec<String> {
            let powers = self.spelling.iter().filter(|(_, power)| power * sign > 0.0);
            let spell = |(symbol, power): &(String, f64)| match is_near(power.abs(), 1.0) {
                true => symbol.clone(),
                false => format!("{symbol}^{}", rounded(power.abs())),
            };
            powers.map(spell).collect()
        };
        let (above, below) = (side(1.0).join("·"), side(-1.0));
        let numerator = if above.is_empty() { "1" } else { &above };
        match &below[..] {
            [] if above.is_empty() => write!(out, "dimensionless"),
            [] => write!(out, "{above}"),
            [only] => write!(out, "{numerator}/{only}"),
            _ => write!(out, "{numerator}/({})", below.join("·")),
        }
    }
}
