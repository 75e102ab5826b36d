//! What a model costs, as counts that do not depend on the machine.

use super::{Model, Scratch, Table};

pub struct Cost {
    /// The length of the model's code, without its tables and comments.
    pub code_bytes: usize,
    /// How often a run has called the functions that are counted, to the hundred.
    pub evaluations: usize,
    pub table: Table,
}

impl Cost {
    /// Runs the model once. `functions` are those that select their formula by a table, such as `trigger`.
    pub fn of(model: &Model, method: &str, functions: &[&str], options: &str) -> Self {
        const COUNTER: &str = "extern \"C\" long write(int, const void*, unsigned long);
            static void count_evaluation() { static long all; if (++all % 100 == 0) write(2, \"#\", 1); }";
        let scratch = Scratch::with(model.xml());
        scratch.run(&format!("generate model.xml --method {method} -o out")).ok();
        let code = scratch.read("out/model.cu");
        let counting = functions.iter().fold(code.clone(), |code, name| {
            let selection = format!("switch (table_{name}[");
            assert!(code.contains(&selection), "{name} has no table");
            code.replace(&selection, &format!("count_evaluation(); {selection}"))
        });
        scratch.write("out/model.cu", format!("{COUNTER}\n{counting}"));
        let output = scratch.quick(&format!("run out --seed 1 --device cpu {options}"));
        let code = code + &std::fs::read_to_string(scratch.path("out/jacobian.cuh")).unwrap_or_default();
        let lines = code.lines().filter_map(|line| line.split("//").next()).map(str::trim);
        let is_code = |line: &&str| !line.ends_with([',', '"']) && !line.starts_with("CF_TABLE");
        let code_bytes = lines.filter(is_code).map(str::len).sum();
        Self { code_bytes, evaluations: 100 * output.stderr.matches('#').count(), table: output.table() }
    }
}
