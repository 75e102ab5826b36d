//! The agents with which runs end, as a table in memory for each agent type.

use super::Kind;
use super::columns::{Categories, Cells, Column, ColumnTable};
use crate::model::agents::{AgentModel, Row, Scalar, State, ValueNames};

/// The agents of one type: a row for each agent of each run.
pub struct AgentTable {
    pub name: String,
    /// The run of each row within its parameter set, from 0.
    pub runs: Vec<u32>,
    /// The state of each row's agent.
    pub states: Categories,
    /// A column for each variable, and for each element of an array or a vector.
    pub table: ColumnTable,
}

impl AgentTable {
    /// `final_states` holds the set, the run and the state of each run.
    pub fn of_each_type(model: &AgentModel, final_states: &[(u64, u32, State)]) -> Vec<Self> {
        (0..model.agents.len()).map(|agent| Self::of(model, agent, final_states)).collect()
    }

    /// Adds a column of names, such as `type.name`, after each variable whose values have names. A value without a name
    /// is written as its number.
    pub fn add_names(&mut self, variables: &[ValueNames]) {
        for own in variables.iter().filter(|own| own.agent == self.name) {
            let columns = &mut self.table.columns;
            let Some(place) = columns.iter().position(|column| column.name == own.variable) else { continue };
            let mut names = Categories::default();
            own.names.iter().for_each(|(_, name)| _ = names.code(name));
            let mut push = |value: i128| match own.name_of(value) {
                Some(name) => names.push(name),
                None => names.push(&value.to_string()),
            };
            match &columns[place].cells {
                Cells::Signed(values) => values.iter().for_each(|&value| push(value.into())),
                Cells::Unsigned { values, .. } => values.iter().for_each(|&value| push(value.into())),
                Cells::Reals(_) | Cells::Text(_) => continue,
            }
            let name = format!("{}.name", own.variable);
            columns.insert(place + 1, Column { name, kind: Kind::Text, cells: Cells::Text(names) });
        }
    }

    fn of(model: &AgentModel, agent: usize, final_states: &[(u64, u32, State)]) -> Self {
        let agent_type = &model.agents[agent];
        let (mut sets, mut runs, mut states, mut rows) =
            (Vec::new(), Vec::new(), Categories::default(), Vec::new());
        for (set, run, state) in final_states {
            for (agent_state, row) in state.rows(model, agent) {
                sets.push(*set);
                runs.push(*run);
                states.push(&agent_type.states[agent_state]);
                rows.push(row);
            }
        }
        let mut columns = Vec::new();
        for (variable, offset) in agent_type.variables.iter().zip(Row::of(&agent_type.variables).offsets) {
            let scalar = variable.kind.scalar;
            for (part, name) in variable.parts().enumerate() {
                let numbers = rows.iter().map(|row| scalar.get(&row[offset + part * scalar.bytes()..]));
                let (kind, cells) = match scalar {
                    Scalar::F32 | Scalar::F64 => {
                        (Kind::Real, Cells::Reals(numbers.map(|number| number.real()).collect()))
                    }
                    Scalar::U64 => {
                        let values = numbers.map(|number| number.whole() as u64).collect();
                        (Kind::Count, Cells::Unsigned { values, missing: Vec::new() })
                    }
                    _ => (Kind::Real, Cells::Signed(numbers.map(|number| number.whole() as i64).collect())),
                };
                columns.push(Column { name, kind, cells });
            }
        }
        Self { name: agent_type.name.clone(), runs, states, table: ColumnTable::new(columns, sets) }
    }
}
