//! States, conditions, births, deaths and ids: who ends up where, and in which order.

use super::xmml::{BRUTE, Xmml};
use super::{MIX, agents, column, mix, with_snapshots};
use crate::support::Scratch;

const STEPS: u32 = 12;

fn colony() -> Scratch {
    let ant = [
        "split from:awake child:ant.awake dies",
        "doze from:awake to:asleep if:mood/&lt;/DROWSY out:call child:ant.asleep",
        "dream from:asleep in:call maybe:call child:egg.default",
        "wake from:asleep to:awake all:mood/&gt;/RESTLESS/true/2",
        "count from:awake in:call",
    ];
    let scratch = (Xmml::default().constants("unsigned int FERTILITY=5, unsigned int CHATTER=3, int ELEMENT=1"))
        .agent("ant continuous 2000 awake asleep", "int id, unsigned int mood, short memory[3]=4, double weight[2]=0.5", &ant)
        .agent("egg continuous 2000 default", "unsigned long long int id, unsigned int mood", &["hatch child:ant.asleep dies all:mood/!=/0/false/1"])
        .message("call", "unsigned int mood", BRUTE, 1500)
        .layers("split doze dream wake count hatch count")
        .with(&format!(
            r#"{MIX}
#define DROWSY (1u << 30)
const unsigned RESTLESS = 1u << 25;
__FLAME_GPU_FUNC__ int spawn(xmachine_memory_ant_list* ants, unsigned mood) {{
    add_ant_agent(ants, generate_ant_id(), mood);
    return 0;
}}
__FLAME_GPU_FUNC__ unsigned listen(unsigned mood, xmachine_message_call_list* calls) {{
    for (auto* call = get_first_call_message(calls); call; call = get_next_call_message(call, calls)) mood = mix(mood, call->mood);
    return mood;
}}
__FLAME_GPU_FUNC__ int split(xmachine_memory_ant* ant, xmachine_memory_ant_list* ants) {{
    const short memory = get_ant_agent_array_value<short>(ant->memory, ELEMENT + 1) + 1;
    set_ant_agent_array_value<short>(ant->memory, 2, memory);
    set_ant_agent_array_value<double>(ant->weight, ELEMENT, ant->id);
    ant->mood = mix(ant->mood, get_ant_agent_array_value<short>(ant->memory, 2));
    if (ant->mood % 7 == 0) generate_ant_id();
    if (ant->mood % FERTILITY == 0) spawn(ants, ant->mood + 1);
    if (ant->id == 0 && memory == 5) printf("split once\n");
    return ant->mood % 3 == 1;
}}
__FLAME_GPU_FUNC__ int doze(xmachine_memory_ant* ant, xmachine_memory_ant_list* ants, xmachine_message_call_list* calls) {{
    add_call_message(calls, 0);
    add_call_message(calls, ant->mood);
    if (ant->mood % 4 == 0) spawn(ants, ant->mood + 2);
    return 1;
}}
__FLAME_GPU_FUNC__ int dream(xmachine_memory_ant* ant, xmachine_memory_egg_list* eggs, xmachine_message_call_list* heard, xmachine_message_call_list* said) {{
    ant->mood = listen(ant->mood, heard);
    if (ant->mood % CHATTER == 0) add_call_message(said, ant->mood);
    if (ant->mood % 8 == 1) add_egg_agent<CONTINUOUS>(eggs, generate_egg_id(), ant->mood);
    return 0;
}}
__FLAME_GPU_FUNC__ int wake(xmachine_memory_ant* ant) {{ ++ant->mood; }}
__FLAME_GPU_FUNC__ int count(xmachine_memory_ant* ant, xmachine_message_call_list* calls) {{
    if (ant->id % 16 == 0) ant->mood = listen(ant->mood, calls);
    return 0;
}}
__FLAME_GPU_FUNC__ int hatch(xmachine_memory_egg* egg, xmachine_memory_ant_list* ants) {{
    if (egg->id % 2) spawn(ants, egg->mood);
    return egg->id % 3;
}}"#
        ));
    scratch.write(
        "0.csv",
        (0..700)
            .fold("agent.type,id,mood\n".to_owned(), |text, id| text + &format!("ant,{id},{}\n", mix(id, 1))),
    );
    scratch
}

#[derive(Clone, Debug, PartialEq)]
struct Ant {
    id: u32,
    mood: u32,
    memory: u32,
    weight: f64,
}

#[derive(Default)]
struct Reference {
    awake: Vec<Ant>,
    asleep: Vec<Ant>,
    eggs: Vec<(u64, u32)>,
    next_ant: u32,
    next_egg: u64,
    skips: [u32; 2],
}

impl Reference {
    fn spawn(&mut self, mood: u32) -> Ant {
        self.next_ant += 1;
        Ant { id: self.next_ant - 1, mood, memory: 4, weight: 0.5 }
    }

    /// Whether a function with a global condition runs.
    fn passes(&mut self, gate: usize, is_blocked: bool, limit: u32) -> bool {
        let runs = !is_blocked || self.skips[gate] >= limit;
        self.skips[gate] = if runs { 0 } else { self.skips[gate] + 1 };
        runs
    }

    fn step(&mut self) {
        let mut survivors = Vec::new();
        for mut ant in std::mem::take(&mut self.awake) {
            (ant.memory, ant.weight) = (ant.memory + 1, ant.id.into());
            ant.mood = mix(ant.mood, ant.memory);
            self.next_ant += u32::from(ant.mood % 7 == 0);
            let child = (ant.mood % 5 == 0).then(|| self.spawn(ant.mood.wrapping_add(1)));
            self.awake.extend(child);
            survivors.extend((ant.mood % 3 != 1).then_some(ant));
        }
        self.awake.extend(survivors);

        let drowsy: Vec<_> = self.awake.extract_if(.., |ant| ant.mood < 1 << 30).collect();
        let mut calls: Vec<_> = drowsy.iter().map(|ant| ant.mood).collect();
        let children: Vec<_> =
            calls.iter().filter(|&mood| mood % 4 == 0).map(|mood| self.spawn(mood + 2)).collect();
        self.asleep.extend(children.into_iter().chain(drowsy));

        let heard = calls.clone();
        for ant in &mut self.asleep {
            ant.mood = heard.iter().fold(ant.mood, |mood, &call| mix(mood, call));
            calls.extend((ant.mood % 3 == 0).then_some(ant.mood));
            if ant.mood % 8 == 1 {
                self.eggs.push((self.next_egg, ant.mood));
                self.next_egg += 1;
            }
        }
        if !self.asleep.is_empty() && self.passes(0, !self.asleep.iter().all(|ant| ant.mood > 1 << 25), 2) {
            self.awake.extend(self.asleep.drain(..).map(|ant| Ant { mood: ant.mood.wrapping_add(1), ..ant }));
        }
        for ant in self.awake.iter_mut().filter(|ant| ant.id % 16 == 0) {
            ant.mood = calls.iter().chain(&calls).fold(ant.mood, |mood, &call| mix(mood, call));
        }
        if !self.eggs.is_empty() && self.passes(1, self.eggs.iter().all(|egg| egg.1 != 0), 1) {
            for (_, mood) in self.eggs.clone().into_iter().filter(|egg| egg.0 % 2 == 1) {
                let child = self.spawn(mood);
                self.asleep.push(child);
            }
            self.eggs.retain(|egg| egg.0 % 3 == 0);
        }
    }
}

fn lists_follow_a_plain_simulator(scratch: &Scratch) {
    let outputs = with_snapshots(
        scratch,
        &format!("model.xml --state 0.csv --steps {STEPS} --select ant@awake,ant@asleep,egg"),
    );
    let mut truth = Reference::default();
    truth.awake = (0..700).map(|id| truth.spawn(mix(id, 1))).collect();
    for step in 1..=STEPS {
        truth.step();
        for (device, output) in ["cpu", "gpu"].into_iter().zip(&outputs) {
            let counts = [step as usize, truth.awake.len(), truth.asleep.len(), truth.eggs.len()];
            assert_eq!(output.table().rows[step as usize], counts.map(|count| count as f64), "{device}");
            let ants = agents(scratch, &format!("{device}/{step}.csv"), "ant");
            let get = |ant: &super::Agent, name: &str| ant[name].parse::<u32>().unwrap();
            let ant = |ant| Ant {
                id: get(ant, "id"),
                mood: get(ant, "mood"),
                memory: get(ant, "memory[2]"),
                weight: ant["weight[1]"].parse().unwrap(),
            };
            assert_eq!(
                ants.iter().map(ant).collect::<Vec<_>>(),
                [&truth.awake[..], &truth.asleep].concat(),
                "{device} at {step}"
            );
            let eggs = agents(scratch, &format!("{device}/{step}.csv"), "egg");
            assert_eq!(
                column(&eggs, "id").into_iter().zip(column(&eggs, "mood")).collect::<Vec<_>>(),
                truth.eggs
            );
            // The rehearsal that counts ids prints nothing.
            assert_eq!(output.stderr.matches("split once").count(), 1, "{device}");
        }
    }
    assert!(truth.next_egg > 50 && truth.awake.len() > 50);
}

fn a_snapshot_restores_exactly(scratch: &Scratch) {
    scratch
        .run("run model.xml --state 0.csv --steps 9 --seed 7 --snapshots whole --device cpu --threads 1")
        .ok();
    for middle in [4, 5] {
        let rest = 9 - middle;
        scratch.run(&format!("run model.xml --state whole/{middle}.xml --steps {rest} --every 9 --snapshots rest --device cpu --threads 3")).ok();
        assert_eq!(scratch.read(&format!("rest/{rest}.xml")), scratch.read("whole/9.xml"));
        assert_eq!(scratch.read("rest/0.xml"), scratch.read(&format!("whole/{middle}.xml")));
    }
}

fn faults_name_the_list_the_step_and_the_size(scratch: &Scratch) {
    let on_each = |options: &str| {
        let run = format!("run model.xml --steps 30 {options}");
        [scratch.run(&format!("{run} --device cpu")), scratch.on_gpu(&run)]
    };
    let survivor = (0..).find(|&mood| mix(mood, 5) % 3 != 1).unwrap();
    scratch.write("many.csv", format!("agent.type,mood\n{}", format!("ant,{survivor}\n").repeat(1800)));
    for output in on_each("--state many.csv --set FERTILITY=1") {
        output.fails(
            1,
            &[
                "at step 1, in `split`",
                "`ant` in state `awake` is full",
                "room for 3600 agents, and holds 2000",
            ],
        );
    }
    scratch.write("loud.csv", format!("agent.type,agent.state,mood\n{}", "ant,asleep,2\n".repeat(1501)));
    for output in on_each("--state loud.csv --set CHATTER=1") {
        output.fails(1, &["at step 1, in `dream`", "`call` is full", "room for 1501 messages"]);
    }
    for output in on_each("--state 0.csv --set ELEMENT=2") {
        output.fails(1, &["at step 1, in `split`", "an array of `ant` has no element 3"]);
    }

    let sweep = scratch.run(
        "run model.xml --state loud.csv --steps 1 --sweep CHATTER=1:3:2 --device cpu --summary summary.json",
    );
    assert_eq!(
        (sweep.status, &sweep.stdout[..]),
        (Some(1), "CHATTER,step,ant,egg\n1,0,nan,nan\n1,1,nan,nan\n3,0,1501,0\n3,1,1501,0\n")
    );
    assert_eq!(scratch.summary()["result"]["failed"][0]["values"]["CHATTER"], 1.0);
    assert_eq!(scratch.summary()["result"]["population"], serde_json::json!({"ant": 1501, "egg": 0}));
}

/// One test, so that the model is compiled once.
#[test]
#[ignore = "slow"]
fn a_colony_keeps_its_order_restores_and_reports_full_buffers() {
    let scratch = colony();
    lists_follow_a_plain_simulator(&scratch);
    a_snapshot_restores_exactly(&scratch);
    faults_name_the_list_the_step_and_the_size(&scratch);
}
