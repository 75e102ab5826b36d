//! The columns that can be selected in an agent model.

use super::device_state::DeviceState;
use super::reduce::place_of;
use crate::diagnostic::{Diagnostic, Result, list_names};
use crate::model::agents::{AgentModel, SUGGESTED_PARTS, Variable, find_part};
use crate::model::step_formulas::{AgentVariable, Sampled, Statistic};

pub enum Column {
    /// The number of agents in some lists together.
    Count(Vec<usize>),
    /// A statistic of one component of a variable, over the agents of some lists.
    Over {
        lists: Vec<usize>,
        variable: usize,
        part: usize,
        statistic: Statistic,
    },
    Constant {
        number: usize,
        part: usize,
    },
}

impl Column {
    pub fn select(model: &AgentModel, name: &str) -> Result<Self> {
        Self::parse(model, name).ok_or_else(|| {
            let agent = &model.agents[0];
            let (kind, state) = (&agent.name, &agent.states[0]);
            let variable =
                agent.variables.last().and_then(|variable| variable.parts().next()).unwrap_or("x".to_owned());
            let agent_types = list_names(model.agents.iter().map(|agent| &agent.name));
            let help = format!(
                "name a count, as in `{kind}` or `{kind}@{state}`; the sum, mean, min or max of a variable, \
                 as in `mean({kind}.{variable})`; or a constant. The agents are {agent_types}"
            );
            Diagnostic::error(format!("‹select›: the model has no `{name}`"))
                .suggest(name, Self::names(model))
                .help(help)
                .misuse()
        })
    }

    /// The column names to suggest. Only the first components of an array are included.
    pub fn names(model: &AgentModel) -> Vec<String> {
        const SUGGESTED_LISTS: usize = 64;
        const SUGGESTED_VARIABLES: usize = 256;
        let parts = |variables: &[Variable]| -> Vec<_> {
            variables.iter().flat_map(|one| one.parts().take(SUGGESTED_PARTS)).collect()
        };
        let mut names = parts(&model.constants);
        for agent in &model.agents {
            let states = agent.states.iter().map(|state| format!("{}@{state}", agent.name));
            let variables = parts(&agent.variables);
            // Both lists are cut short, as their product could be huge.
            for owner in std::iter::once(agent.name.clone()).chain(states).take(SUGGESTED_LISTS) {
                for variable in variables.iter().take(SUGGESTED_VARIABLES) {
                    names.extend(
                        Statistic::ALL.map(|(statistic, _)| format!("{statistic}({owner}.{variable})")),
                    );
                }
                names.push(owner);
            }
        }
        names
    }

    fn parse(model: &AgentModel, name: &str) -> Option<Self> {
        let lists = |name: &str| {
            let (kind, state) =
                name.split_once(['@', '.']).map_or((name, None), |(kind, state)| (kind, Some(state)));
            let agent = model.agents.iter().position(|agent| agent.name == kind)?;
            let named = model.lists().enumerate().filter(|(_, list)| {
                list.agent == agent
                    && state.is_none_or(|state| model.agents[agent].states[list.state] == state)
            });
            Some((agent, named.map(|(number, _)| number).collect::<Vec<_>>()))
                .filter(|found| !found.1.is_empty())
        };
        let Some((function, subject)) = name.strip_suffix(')').and_then(|rest| rest.split_once('(')) else {
            let constant =
                || find_part(&model.constants, name).map(|(number, part)| Self::Constant { number, part });
            return lists(name).map(|(_, lists)| Self::Count(lists)).or_else(constant);
        };
        let statistic = Statistic::ALL.into_iter().find(|known| known.0 == function)?.1;
        let (owner, variable) = subject.split_once('.')?;
        let (agent, lists) = lists(owner)?;
        let (variable, part) = find_part(&model.agents[agent].variables, variable)?;
        Some(Self::Over { lists, variable, part, statistic })
    }

    /// The variable that a name such as `A@state.v[2]` stands for.
    pub fn variable(model: &AgentModel, name: &str) -> Option<AgentVariable> {
        let Self::Over { lists, variable, part, .. } = Self::parse(model, &format!("sum({name})"))? else {
            return None;
        };
        let agent = &model.agents[model.lists().nth(lists[0])?.agent];
        let ((start, stride), scalar) =
            (place_of(agent, variable, part), agent.variables[variable].kind.scalar);
        Some(AgentVariable { text: name.to_owned(), lists, scalar, start, stride })
    }

    pub fn sampled(&self) -> Sampled {
        match self {
            Self::Count(_) => Sampled::Count,
            Self::Over { statistic, .. } if *statistic != Statistic::Sum => Sampled::RealIfAny,
            _ => Sampled::Real,
        }
    }

    /// The column's value at a step, whose population counts are `counts`. For a statistic over agents, that must
    /// be the step at which the device now is.
    pub fn value(&self, device_state: &DeviceState, counts: &[u64]) -> Result<f64> {
        let count = |lists: &[usize]| lists.iter().map(|&list| counts[list]).sum::<u64>();
        Ok(match self {
            Self::Count(lists) => count(lists) as f64,
            Self::Constant { number, part } => {
                let scalar = device_state.model.constants[*number].kind.scalar;
                scalar.get(&device_state.constants[*number][part * scalar.bytes()..]).real()
            }
            Self::Over { lists, variable, part, statistic } => {
                let each = lists
                    .iter()
                    .filter_map(|&list| device_state.reduce(list, *variable, *part, 0).transpose());
                statistic.of(&each.collect::<Result<Vec<_>>>()?, count(lists))
            }
        })
    }
}
