//! The tables by which a run polls only those triggers whose inputs have changed; see `network/triggers.cuh`.

use super::DataTable;
use crate::emit::reactions::code::Code;
use crate::emit::reactions::quantities::Kind;
use crate::model::expr::Expr;

/// Up to this many groups are simply all polled.
const MAX_PLAIN_GROUPS: usize = 32;
/// Groups that read more slots than this on average, through shared rules, would make the table too long.
const MAX_INPUTS_OF_GROUP: usize = 32;

/// A *group* is the triggers below one root of the tree, which all read the same slots. `roots` has each group's node
/// and its first event, and the tree has `node_count` nodes.
pub fn tables(code: &Code, roots: &[(usize, usize)], node_count: usize) -> Option<[DataTable; 2]> {
    let (quantities, mut inputs) = (code.quantities, Vec::new());
    if roots.len() <= MAX_PLAIN_GROUPS {
        return None;
    }
    for (group, &(_, event)) in roots.iter().enumerate() {
        let trigger = &quantities.network.triggered_events()[event].trigger.expr;
        let slots =
            quantities.reads([trigger]).into_iter().filter(|&var| quantities.kind(var) == Kind::State);
        inputs.extend(slots.map(|var| format!("{{{}, {group}}}", code.slot(var))));
        // A delayed value can change while no slot does.
        if quantities.with_rules(trigger).any(Expr::reads_past)
            || inputs.len() > MAX_INPUTS_OF_GROUP * roots.len()
        {
            return None;
        }
    }
    // An array cannot be empty, and an input that a group does not read does no harm.
    inputs.push("{0, 0}".to_owned());
    let nodes = roots.iter().map(|root| root.0).chain([node_count]).map(|node| node.to_string());
    Some([
        DataTable::packed(
            "u32 TRIGGER_ROOTS[]".to_owned(),
            "each group's first node, and then the end",
            nodes,
        ),
        DataTable::packed(
            "TriggerInput TRIGGER_INPUTS[]".to_owned(),
            "the slots that each group reads",
            inputs.into_iter(),
        ),
    ])
}
