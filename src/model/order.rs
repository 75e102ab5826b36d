//! Topological sorting: orders definitions so that each follows the definitions it uses.

use super::expr::Var;

pub struct Order {
    /// Every variable reachable from the roots, each after its dependencies.
    pub sorted: Vec<Var>,
    /// Cycles found on the way. No two share a variable.
    pub cycles: Vec<Vec<Var>>,
}

pub fn sort(roots: impl IntoIterator<Item = Var>, uses: impl Fn(Var) -> Vec<Var>) -> Order {
    search(&mut roots.into_iter(), &uses)
}

/// A depth-first search with its own stack, because chains of rules can be long.
fn search(roots: &mut dyn Iterator<Item = Var>, uses: &dyn Fn(Var) -> Vec<Var>) -> Order {
    // A variable's index in `path` while it is being visited, and None once it is finished.
    let mut seen = rustc_hash::FxHashMap::default();
    let mut order = Order { sorted: Vec::new(), cycles: Vec::new() };
    let mut path: Vec<(Var, std::vec::IntoIter<Var>)> = Vec::new();
    // The path below this length holds members of a cycle already reported.
    let mut reported = 0;
    loop {
        let next = match path.last_mut() {
            Some((_, waiting)) => waiting.next(),
            None => roots.next(),
        };
        match next.map(|var| (var, seen.get(&var).copied())) {
            Some((var, None)) => {
                seen.insert(var, Some(path.len()));
                path.push((var, uses(var).into_iter()));
            }
            Some((_, Some(Some(start)))) if start >= reported => {
                order.cycles.push(path[start..].iter().map(|step| step.0).collect());
                reported = path.len();
            }
            Some(_) => {}
            None => {
                let Some((var, _)) = path.pop() else { return order };
                reported = reported.min(path.len());
                seen.insert(var, None);
                order.sorted.push(var);
            }
        }
    }
}
