//! Runs that go at once, against the same runs made alone or in turn.

use super::xmml::{Xmml, spatial};
use super::{MIX, mix};
use crate::support::{Output, Scratch};

/// Cells wander, listen to their neighbours, divide and die. The step function reads and adds agents, steers `DEATH`,
/// prints, and ends the run once the colony has `GOAL` cells. All arithmetic is whole, so both devices agree.
fn colony() -> Scratch {
    (Xmml::default()
        .constants("int BIRTH=20, int DEATH=10, int GOAL=1000, short STRIDES[3]=1, int FIELD[2000]=2"))
    .agent(
        "cell continuous 96 alive",
        "int id, float x, unsigned int heard, int age, short marks[2]=3",
        &["call from:alive maybe:call", "live from:alive in:call child:cell.alive dies random"],
    )
    .message(
        "call",
        "int id, float x, float y, float z",
        &spatial(4.0, [(0.0, 32.0), (0.0, 12.0), (0.0, 4.0)]),
        96,
    )
    .layers("call live")
    .host("init", "sow")
    .host("step", "tend")
    .host("exit", "sum_up")
    .with(&format!("{MIX}{COLONY}"))
}

const COLONY: &str = r#"
void add_cell() {
    xmachine_memory_cell* cell = h_allocate_agent_cell();
    cell->id = generate_cell_id(), cell->x = rand() % 32, cell->marks[1] = rand() % 9;
    h_add_agent_cell_alive(cell);
    h_free_agent_cell(&cell);
}
__FLAME_GPU_INIT_FUNC__ void sow() {
    const short strides[3] = {-1, short(rand() % 3), 2};
    set_STRIDES(strides);
    setbuf(stdout, NULL);
    for (int cells = 4 + rand() % 5; cells > 0; --cells) add_cell();
    printf("sown %d\n", get_agent_cell_alive_count());
}
__FLAME_GPU_STEP_FUNC__ void tend() {
    /* kept */ int calls = 0;
    const int cells = get_agent_cell_alive_count(), young = count_cell_alive_age_variable(cells % 3);
    if (cells > 0 && get_cell_alive_variable_marks(cells - 1, 1) % 2) add_cell();
    const int death = *get_DEATH() + (reduce_cell_alive_age_variable() + young + ++calls) % 3 - 1;
    set_DEATH(&death);
    if (getIterationNumber() == 2) printf("tended %d\n", death);
    if (cells >= *get_GOAL()) set_exit_early();
}
__FLAME_GPU_EXIT_FUNC__ void sum_up() { printf("ended %u %d\n", getIterationNumber(), max_cell_alive_id_variable()); }

__FLAME_GPU_FUNC__ int call(xmachine_memory_cell* cell, xmachine_message_call_list* calls) {
    if (cell->age % 4 != 3) add_call_message(calls, cell->id, cell->x, 6, 1);
    return 0;
}
__FLAME_GPU_FUNC__ int live(xmachine_memory_cell* cell, xmachine_memory_cell_list* children, xmachine_message_call_list* calls,
                            xmachine_message_call_PBM* bins, RNG_rand48* random) {
    for (auto* other = get_first_call_message(calls, bins, cell->x, 6, 1); other; other = get_next_call_message(other, calls, bins)) {
        cell->heard = mix(cell->heard, other->id);
    }
    cell->x = (int(cell->x) + 32 + STRIDES[cell->heard % 3] * FIELD[1999]) % 32;
    ++cell->age;
    if (rnd(random) * 128 < BIRTH) add_cell_agent(children, generate_cell_id(), cell->x, cell->heard, 0);
    return rnd(random) * 128 < DEATH;
}"#;

const RUN: &str = "run model.xml --seed 1 --steps 8";
const COLUMNS: &str = "--select cell,sum(cell.heard),max(cell.id),mean(cell.marks[1]),DEATH";
const IN_TURN: &str = "one after another";

/// What the host functions have printed, and any error.
fn printed(output: &Output) -> Vec<&str> {
    let is_kept =
        |line: &&str| ["sown", "tended", "ended", "error"].iter().any(|word| line.starts_with(word));
    output.stderr.lines().filter(is_kept).collect()
}

/// Holds a job on the GPU and on three threads to the same job on one thread, which makes its runs in turn.
#[track_caller]
fn at_once(scratch: &Scratch, options: &str) -> Output {
    let in_turn = scratch.run(&format!("{RUN} {options} --device cpu --threads 1"));
    let on_threads = scratch.run(&format!("{RUN} {options} --device cpu --threads 3"));
    for output in [on_threads, scratch.on_gpu(&format!("{RUN} {options}"))] {
        assert!(!output.stderr.contains(IN_TURN), "{}", output.stderr);
        assert_eq!(
            (output.status, &output.stdout, printed(&output)),
            (in_turn.status, &in_turn.stdout, printed(&in_turn)),
            "{options}: {}",
            output.stderr
        );
    }
    in_turn
}

#[test]
#[ignore = "slow"]
fn each_set_keeps_its_constants_and_host_variables_and_gives_what_it_gives_alone() {
    let (scratch, mut tables) = (colony(), Vec::new());
    for keeps_calls in [false, true] {
        if keeps_calls {
            scratch.edit("functions.c", "/* kept */", "static    ");
        }
        let together = at_once(&scratch, &format!("{COLUMNS} --set GOAL=14 --sweep BIRTH=0:48:4"));
        let (mut rows, mut lines) = (Vec::new(), Vec::new());
        for birth in [0.0, 16.0, 32.0, 48.0] {
            let alone =
                scratch.run(&format!("{RUN} {COLUMNS} --set GOAL=14 --set BIRTH={birth} --device cpu"));
            rows.extend(alone.table().rows.into_iter().map(|row| [vec![birth], row].concat()));
            lines.extend(printed(&alone).into_iter().map(str::to_owned));
        }
        assert_eq!(together.table().rows, rows);
        assert_eq!(printed(&together), lines);
        assert!((10..36).contains(&rows.len()), "some runs end early");
        tables.push(rows);
    }
    assert_ne!(tables[0], tables[1]);
}

#[test]
#[ignore = "slow"]
fn tables_measures_stops_changes_and_states_are_those_of_runs_in_turn() {
    let (scratch, runs) = (colony(), "--runs 3 --sweep GOAL=9:30:2 --streams independent");
    let formulas = "--select old=count(cell.age>limit),mean(cell.x,cell.age>1),DEATH";
    let protocol = "--set limit=1 --at 2:cell=cell/2 --at 3:DEATH=DEATH+cell --at 4:limit=cell/4";
    for options in [
        format!("{COLUMNS} --every 3"),
        format!("{COLUMNS} --quantiles 50 --over-sets"),
        format!("{formulas} {protocol} --stop-when cell<4 --each"),
        format!("{formulas} {protocol} --stop-when cell<4 --every 3 --quantiles 50"),
        format!("{formulas} {protocol} --stop-when cell<4 --every 3"),
    ] {
        at_once(&scratch, &format!("{runs} {options}")).ok();
    }
    at_once(&scratch, "--runs 5 --at 3:cell=10-cell").fails(1, &[]);
    let measures = "--measure end=final(step),peak=max(cell) --each";
    let ends = at_once(&scratch, &format!("{runs} {measures}")).table().column("end");
    assert!(ends.contains(&8.0) && ends.iter().any(|&end| end < 8.0));

    let saving = format!("{RUN} {runs} {formulas} {protocol} --each --save-state");
    scratch.on_gpu(&format!("{saving} batch")).ok();
    scratch.run(&format!("{saving} threads --device cpu --threads 3")).ok();
    scratch.run(&format!("{saving} turns --device cpu --threads 1")).ok();
    let later = |state| scratch.on_both(&format!("{RUN} {formulas} --each --state {state}")).table().rows;
    let [batch, threads, turns] = ["batch", "threads", "turns"].map(|state| format!("{:?}", later(state)));
    assert_eq!([&batch, &threads], [&turns; 2]);
}

#[test]
fn the_lowest_failure_is_reported_and_other_sets_go_on() {
    let scratch = colony();
    let output = at_once(&scratch, "--runs 6 --set BIRTH=66");
    output.fails(1, &["in run ", "is full"]);
    assert!(output.stderr.contains("ended"), "a lower run has succeeded: {}", output.stderr);
    let table = at_once(&scratch, "--runs 2 --sweep BIRTH=128:0:3 --every 8").stdout;
    assert!(table.contains("nan") && !table.lines().last().unwrap().contains("nan"), "{table}");
}

#[test]
fn small_batches_and_shards_change_nothing() {
    let (scratch, job) = (colony(), format!("{RUN} {COLUMNS} --runs 5 --sweep BIRTH=0:30:2 --each"));
    let whole = scratch.on_both(&job);
    let on_small_card = Output::of(scratch.gpu_command(&job).env("CYTOFORGE_EMULATE_MEMORY", "150000"));
    assert_eq!(on_small_card.ok().stdout, whole.stdout);
    for shard in 1..=3 {
        scratch.on_gpu(&format!("{job} --shard {shard}/3 -o part{shard}")).ok();
    }
    assert_eq!(scratch.run("merge part1 part2 part3").ok().stdout, whole.stdout);
}

#[test]
#[ignore = "slow"]
fn runs_that_cannot_go_at_once_say_why() {
    let (scratch, job) = (colony(), format!("{RUN} {COLUMNS} --runs 2"));
    scratch.run(&format!("{job} --snapshots all --device cpu")).says(&[IN_TURN, "--snapshots"]);
    let options = format!("{job} --sweep FIELD[1999]=1:3:2");
    let on_gpu = scratch.on_gpu(&options);
    assert_eq!(
        on_gpu.says(&[IN_TURN, "`FIELD`"]).stdout,
        scratch.run(&format!("{options} --device cpu")).stdout
    );

    scratch.edit("functions.c", "/* kept */", "fclose(fopen(\"log\", \"a\"));");
    scratch.run(&format!("{job} --device cpu")).says(&[IN_TURN, "`fopen`"]);
}

/// Each agent posts at its `x`, and a few fold all that they read into a hash. `posts` counts the calls of a run.
#[test]
fn crowded_bins_keep_the_order_of_posting_and_device_variables_stay_in_their_run() {
    const AGENTS: u32 = 4500;
    let scratch = (Xmml::default())
        .agent(
            &format!("a continuous {AGENTS} default"),
            "int id, float x, unsigned int heard, int calls",
            &["post out:m", "hear in:m"],
        )
        .message("m", "int id, float x, float y, float z", &spatial(1.0, [(0.0, 8.0), (0.0, 3.0), (0.0, 1.0)]), AGENTS)
        .layers("post hear")
        .with(&format!(
            "{MIX} __device__ int posts;
             __FLAME_GPU_FUNC__ int post(xmachine_memory_a* a, xmachine_message_m_list* list) {{
                 atomicAdd(&posts, 1);
                 add_m_message(list, a->id, a->x, 1.5f, 0.5f);
                 return 0;
             }}
             __FLAME_GPU_FUNC__ int hear(xmachine_memory_a* a, xmachine_message_m_list* list, xmachine_message_m_PBM* bins) {{
                 a->calls = posts;
                 if (a->id >= 2) return 0;
                 for (auto* m = get_first_m_message(list, bins, 1.5f + 3 * a->id, 1.5f, 0.5f); m; m = get_next_m_message(m, list, bins)) {{
                     a->heard = mix(a->heard, m->id);
                 }}
                 return 0;
             }}"
        ));
    // The bins hold 513, 512, none, about 2,900, about 400 and about 100 messages.
    let bin = |id: u32| match (id, mix(id, 7) % 35) {
        (..1025, _) => id % 2,
        (_, 0) => 5,
        (_, 1..5) => 4,
        _ => 3,
    };
    let rows = (0..AGENTS).map(|id| format!("{id},{}.5\n", bin(id)));
    scratch.write("0.csv", format!("id,x\n{}", rows.collect::<String>()));
    let heard = |reader: u32| {
        let ids = (3 * reader..3 * reader + 3).flat_map(|own| (0..AGENTS).filter(move |&id| bin(id) == own));
        f64::from(ids.fold(0, mix))
    };
    let job = "run model.xml --state 0.csv --steps 2 --runs 2 --each --select sum(a.heard),max(a.calls)";
    scratch.on_gpu(&job.replace("--steps 2", "--steps 0")).says(&[IN_TURN, "`posts`"]);
    let table = scratch.on_both(&format!("{job} --threads 2")).table();
    assert_eq!(table.column("sum(a.heard)")[1], heard(0) + heard(1));
    assert_eq!(table.column("max(a.calls)"), [0.0, 4500.0, 9000.0].repeat(2));
}

/// Each run must find the `static`, the host's copy of the list and the table as if no other run had been there.
#[test]
fn nothing_passes_from_run_to_run() {
    let code = r#"
#include <sstream>
#define SET(name, value) set_##name(value)
struct Log { int puts(int n) { return n; } int printf() { return 0; } };
void begin() {
    xmachine_memory_a* a = h_allocate_agent_a();
    if (get_agent_a_default_count() == 0) h_add_agent_a_default(a);
    h_free_agent_a(&a);
    int table[2000] = {*get_RATE()};
    SET(TABLE, table);
    if (*get_RATE() == 0) set_exit_early();
}
void tick() {
    get_host_a_default_agents()->v[0] = 100;
    xmachine_memory_a_list* list = get_host_a_default_agents();
    const int seen = 1000 * ++list->v[7] + Log().puts(list->v[0]);
    SET(SEEN, &seen);
}
__FLAME_GPU_FUNC__ int act(xmachine_memory_a* a) {
    /* kept */ const int twice = 2 * RATE;
    a->v = twice + TABLE[0];
    return 0;
}"#;
    let scratch = (Xmml::default().constants("int RATE, int SEEN, int TABLE[2000]"))
        .agent("a continuous 8 default", "int v", &["act"])
        .host("init", "begin")
        .host("step", "tick")
        .with(code);
    let job = "run model.xml --steps 2 --sweep RATE=1:3:3 --select SEEN";
    let seen = [0.0, 1003.0, 2003.0, 0.0, 1006.0, 2006.0, 0.0, 1009.0, 2009.0];
    assert_eq!(scratch.on_gpu(job).says(&[IN_TURN, "`TABLE`"]).table().column("SEEN"), seen);
    scratch.edit("functions.c", "/* kept */", "static");
    assert_eq!(scratch.run(&format!("{job} --device cpu --threads 1")).table().column("SEEN"), seen);

    // An init function that asks for an early end gets one step, whatever that step's number.
    scratch.run("run model.xml --steps 5 --set RATE=1 --snapshots first --device cpu").ok();
    for columns in ["a", "count(a.v>0)"] {
        let job = format!(
            "run model.xml --state first/5.xml --set RATE=0 --steps 3 --continue-steps --select {columns} --device cpu"
        );
        assert_eq!(scratch.run(&job).table().column("step"), [5.0, 6.0]);
    }
}
