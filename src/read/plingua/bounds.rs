//! Follows a PL5 model definition for active membranes. It decides whether each rule applies to every copy of its object,
//! or is blocking. A membrane applies at most one blocking rule in a step.

use rustc_hash::FxHashMap;

use super::definitions::{Bound, Definition, Member};
use super::names::Names;
use super::system::{self, Charge};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::membranes::{Action, Rule};

const SUPPORTED: &str = "evolution and send-out rules may have no bound, and all other rules of a membrane must \
                         share one `@1{...}`, as in `evolution, @1{send_in, send_out, dissolution, division}`";

pub struct Bounds<'d> {
    definition: &'d Definition<'d>,
    /// For each label and charge, the bound of 1 that its blocking rules share.
    shared: FxHashMap<(u32, Charge), Span>,
    /// The first rule that is taken to send out nothing, although it fits a pattern of evolution without a bound.
    pub ambiguous_rule: Option<Span>,
}

impl<'d> Bounds<'d> {
    pub fn of(definition: &'d Definition<'d>) -> Self {
        Self { definition, shared: FxHashMap::default(), ambiguous_rule: None }
    }

    /// Whether the definition makes `rule` a blocking rule. `written` is the same rule, as the file has it at `span`.
    pub fn is_blocking(
        &mut self,
        rule: &Rule,
        (written, span): (&system::Rule, Span),
        names: &Names,
    ) -> Result<bool, Diagnostic> {
        let definition = self.definition;
        let refuse = |place: Span, why: &str| {
            definition.unsupported().label(span, "for this rule").label(place, why).help(SUPPORTED)
        };
        let members = self.members_for(rule, written, names);
        let Some(Member { name, bounds, .. }) = members.first() else {
            return Err(refuse(definition.span, "none of its patterns has the form of the rule"));
        };
        if let Some(other) = members.iter().find(|other| other.bounds != *bounds) {
            let why =
                format!("the rule fits no pattern exactly, and has the form of this and of `{}`", name.text);
            return Err(refuse(other.name.span(), &why));
        }
        if rule.action == Action::SendOut && rule.outcomes[0].1.is_empty() && !bounds.is_empty() {
            let first = first_fitting(&mut definition.members.iter(), written, names);
            self.ambiguous_rule =
                self.ambiguous_rule.or(first.filter(|first| first.bounds.is_empty()).map(|_| span));
        }
        let tightest = |a: &&Bound, b: &&Bound| a.most.total_cmp(&b.most);
        match (bounds.iter().min_by(tightest), rule.action) {
            (None, Action::Evolve | Action::SendOut) => Ok(false),
            (None, Action::Dissolve) if !written.right.membranes.is_empty() => {
                Err(refuse(name.span(), "a rule with `@d` would apply to several copies at once")
                    .help("write it as a dissolution rule, such as `[a]'2 --> b`"))
            }
            (None, _) => {
                Err(refuse(name.span(), "a membrane could apply this pattern several times at once"))
            }
            (Some(bound), _) if bound.most != 1.0 => Err(refuse(bound.span, "this bound is not 1")),
            (Some(bound), _) => match *self.shared.entry((rule.label, rule.charge)).or_insert(bound.span) {
                shared if shared == bound.span => Ok(true),
                shared => Err(refuse(bound.span, "a membrane could apply one rule of this bound")
                    .label(shared, "and one of this")),
            },
        }
    }

    /// The pattern that PL5 gives the rule: the first, in order of name, that the rule fits. If the rule fits no pattern,
    /// as when it has too many products, all patterns of the rule's form are taken.
    fn members_for(&self, rule: &Rule, written: &system::Rule, names: &Names) -> Vec<&'d Member<'d>> {
        let all = self.definition.members.iter();
        let has_form = |member: &&Member| member.patterns().any(|pattern| pattern.form() == rule.action);
        let of_form: Vec<_> = all.clone().filter(has_form).collect();
        // `[a]'2 --> []'2` also fits the patterns of evolution. Where sending out is blocking, the rule sends out nothing, as
        // it does without a definition.
        let is_ambiguous =
            rule.action == Action::SendOut && of_form.iter().any(|member| !member.bounds.is_empty());
        let mut eligible = all.filter(|member| !is_ambiguous || has_form(member));
        first_fitting(&mut eligible, written, names).map_or(of_form, |member| vec![member])
    }
}

fn first_fitting<'d>(
    members: &mut dyn Iterator<Item = &'d Member<'d>>,
    rule: &system::Rule,
    names: &Names,
) -> Option<&'d Member<'d>> {
    let fitting = members.filter(|member| member.patterns().any(|pattern| pattern.fits(rule, names)));
    fitting.min_by_key(|member| member.name.text)
}
