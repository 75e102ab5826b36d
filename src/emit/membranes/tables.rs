//! The rules as the tables of `stepwise/rules.cuh`.

use super::kinds::Kinds;
use crate::abi::{Checks, codes, mirrored};
use crate::model::charge::Charge;
use crate::model::membranes::{Action, Rule, System};
use bytemuck::Zeroable;
use rustc_hash::FxHashMap;

pub const NONE: u32 = u32::MAX;
codes! { CODES:
    const CHARGES: usize = 3;
    const EVOLVES: u32 = 1;
    const BLOCKING: u32 = 8;
    const OFFERED: u32 = 64;
}

mirrored! {
    pub struct KindRow {
        pub becomes: [u32; CHARGES],
        pub flags: u32,
    }

    pub struct KindRulesRow {
        pub object: u32,
        pub offer: u32,
        pub first: [u32; 2 * CHARGES + 1],
    }

    pub struct RuleRow {
        pub action: u32,
        pub kind: u32,
        pub offer: u32,
        pub charges: [u32; 2],
        pub products: [u32; 3],
    }

    pub struct LabelRow {
        pub kinds: [u32; 2],
        pub send_ins: [u32; CHARGES + 1],
    }
}

/// A kind's flags as C++, such as `EVOLVES << NEUTRAL | OFFERED`.
pub fn flag_names(flags: u32) -> String {
    let by_charge = [(EVOLVES, "EVOLVES"), (BLOCKING, "BLOCKING")].into_iter().flat_map(|(flag, name)| {
        Charge::ALL.map(|charge| (flag << charge as u32, format!("{name} << {}", charge.cpp_name())))
    });
    let all = by_charge.chain([(OFFERED, "OFFERED".to_owned())]);
    let names: Vec<_> = all.filter(|flag| flags & flag.0 != 0).map(|flag| flag.1).collect();
    if names.is_empty() { "0".to_owned() } else { names.join(" | ") }
}

pub fn table_checks(format: u64) -> Checks {
    Checks::of("stepwise/rules.cuh")
        .renamed_since_format_1(format, &[("flags", "traits"), ("BLOCKING", "ENGAGES")])
        .twin::<KindRow>("Kind")
        .twin::<KindRulesRow>("KindRules")
        .twin::<RuleRow>("Rule")
        .twin::<LabelRow>("Label")
        .codes(CODES)
}

#[derive(Default)]
pub struct Tables<'a> {
    pub kinds: Vec<KindRow>,
    pub kind_rules: Vec<KindRulesRow>,
    pub rules: Vec<RuleRow>,
    /// A multiplicity, and a kind or, for a product that leaves the membrane, an object.
    pub products: Vec<[u64; 2]>,
    pub labels: Vec<LabelRow>,
    /// The model's rule for each row of `rules`. Rules that can never apply have no row.
    pub sources: Vec<&'a Rule>,
    /// The index of each object that a send-in rule consumes.
    pub offers: FxHashMap<u32, u32>,
    /// Whether an object has a choice of evolution rules.
    pub is_random: bool,
}

impl<'a> Tables<'a> {
    pub fn of(system: &'a System, kinds: &Kinds<'a>) -> Self {
        let mut tables = Self::default();
        let mut send_ins = vec![<[Vec<_>; CHARGES]>::default(); system.labels.len() + 1];
        for rule in system.rules.iter().filter(|rule| rule.action == Action::SendIn) {
            let next = tables.offers.len() as u32;
            tables.offers.entry(rule.object).or_insert(next);
            send_ins[rule.label as usize + 1][rule.charge as usize].push(rule);
        }
        tables.kinds.push(KindRow::zeroed());
        tables.kind_rules.push(KindRulesRow::zeroed());
        (1..kinds.all.len() as u32).for_each(|kind| tables.add_kind(kind, kinds));
        for (by_charge, region) in send_ins.iter().zip(0..) {
            let mut first = [tables.rules.len() as u32; CHARGES + 1];
            for (charge, rules) in by_charge.iter().enumerate() {
                rules.iter().for_each(|rule| tables.add_rule(rule, 0, tables.offers[&rule.object], kinds));
                first[charge + 1] = tables.rules.len() as u32;
            }
            let own = [region, region + 1].map(|region| kinds.number((region, 0)));
            tables.labels.push(LabelRow { kinds: own, send_ins: first });
        }
        tables
    }

    fn add_kind(&mut self, kind: u32, kinds: &Kinds<'a>) {
        let (region, object) = kinds.all[kind as usize];
        let offer =
            self.offers.get(&object).filter(|_| kinds.is_outer[region as usize]).map_or(NONE, |&offer| offer);
        let mut row = KindRow { becomes: [kind; CHARGES], flags: if offer == NONE { 0 } else { OFFERED } };
        let mut first = [self.rules.len() as u32; 2 * CHARGES + 1];
        for group in 0..2 * CHARGES {
            let (charge, evolves) = (group / 2, group % 2 == 0);
            let rules = kinds.rules.get(&(region, object)).into_iter().flatten();
            (rules.filter(|rule| (rule.charge as usize, !rule.is_blocking) == (charge, evolves)))
                .for_each(|rule| self.add_rule(rule, kind, offer, kinds));
            first[group + 1] = self.rules.len() as u32;
            let added = &self.rules[first[group] as usize..];
            if added.is_empty() {
                continue;
            }
            row.flags |= if evolves { EVOLVES } else { BLOCKING } << charge;
            if evolves {
                self.is_random |= added.len() > 1;
                row.becomes[charge] = match (added.len(), &self.products[added[0].products[0] as usize..]) {
                    _ if self.sources[first[group] as usize].has_side_effects() => NONE,
                    (1, []) => 0,
                    (1, &[[1, made]]) => made as u32,
                    _ => NONE,
                };
            }
        }
        self.kinds.push(row);
        self.kind_rules.push(KindRulesRow { object, offer, first });
    }

    fn add_rule(&mut self, rule: &'a Rule, kind: u32, offer: u32, kinds: &Kinds) {
        let products = [self.products.len() as u32; 3];
        let mut row = RuleRow { action: rule.action as u32, kind, offer, charges: [0; 2], products };
        for (daughter, (charge, objects)) in rule.outcomes.iter().enumerate() {
            self.products.extend(objects.iter().map(|&(object, copies)| match rule.action {
                Action::SendOut | Action::Dissolve => [copies, object.into()],
                _ => [copies, kinds.number((rule.label + 1, object)).into()],
            }));
            row.charges[daughter] = *charge as u32;
            row.products[daughter + 1..].fill(self.products.len() as u32);
        }
        self.rules.push(row);
        self.sources.push(rule);
    }

    pub fn has(&self, action: Action) -> bool {
        self.sources.iter().any(|rule| rule.action == action)
    }

    /// In the order of the fields of `Tables` in C++.
    pub fn bytes(&self) -> [&[u8]; 5] {
        use bytemuck::cast_slice as bytes;
        [
            bytes(&self.kinds),
            bytes(&self.kind_rules),
            bytes(&self.rules),
            bytes(&self.products),
            bytes(&self.labels),
        ]
    }
}
