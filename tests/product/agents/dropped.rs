//! No value that the user gives to an agent model is dropped in silence.

use super::xmml::{Xmml, variables};

#[test]
fn what_a_state_file_gives_in_vain_is_named() {
    let scratch = (Xmml::default().constants("float RATE=1"))
        .agent("dot continuous 4 default", "int id, float speed", &[])
        .agent("wall continuous 4 default", "int id", &[])
        .with("");
    let run = |file: &str, text: &str| {
        scratch.write(file, text);
        scratch.run(&format!("run model.xml --state {file} --steps 0 --select dot,RATE --device cpu"))
    };
    let output = run(
        "0.xml",
        "<states><itno>0</itno><RATE>3</RATE><environment><RATES>2</RATES></environment>\
         <xagent><name>dot</name><sped>2</sped><id>1</id><id>2</id></xagent><Xagent><name>dot</name></Xagent></states>",
    );
    output.says(&[
        "`sped` is no variable of `dot`, and is left out",
        "`speed`",
        "`RATES` is no constant of the model",
        "`RATE` is outside every",
        "`Xagent` is outside every",
        "`id` is given twice",
    ]);
    assert_eq!(output.table().rows, [[0.0, 1.0, 1.0]]);
    run("0.csv", "agent.type,id,speed\ndot,1,2\nwall,2,5\n").says(&["`speed` is no variable of `wall`"]).ok();

    let wrapped = "<states><itno>7</itno>\n<agents>\n<xagent><name>dot</name><cf_state>default</cf_state></xagent></agents></states>";
    for output in [run("0.xml", wrapped), run("0.csv", "agent.type,id,speed\ndot,1,2\nwall,2,\nwall,3,NA\n")]
    {
        assert!(!output.ok().stderr.contains("warning"), "{}", output.stderr);
    }
}

#[test]
fn a_constant_that_both_the_user_and_an_init_function_set_is_named() {
    let scratch = (Xmml::default().constants("float RATE=120, float OTHER=1").host("init", "setup"))
        .agent("dot continuous 4 default", "int id", &[])
        .with("__FLAME_GPU_INIT_FUNC__ void setup() { float rate = *get_RATE() / 60; set_RATE(&rate); }");
    scratch.write("0.xml", "<states></states>");
    scratch.write("1.xml", "<states><environment><RATE>180</RATE></environment></states>");
    let run =
        |options: &str| scratch.run(&format!("run model.xml --steps 0 --select RATE --device cpu {options}"));
    let discarded = "`RATE` is 30.0 as the command line says, and the 0.5 that the init function `setup` gives it is discarded";
    assert_eq!(run("--state 0.xml --set RATE=30").says(&[discarded]).table().last("RATE"), 30.0);
    // In the first set the function changes nothing.
    let swept = run("--state 0.xml --sweep RATE=0:60:3");
    assert_eq!(swept.says(&[discarded]).stderr.matches("is discarded").count(), 1);
    assert_eq!(
        run("--state 1.xml").says(&["changes `RATE` to 3.0, from the 180.0"]).table().last("RATE"),
        3.0
    );
    let output = run("--state 0.xml --set OTHER=5");
    assert!(output.table().last("RATE") == 2.0 && !output.stderr.contains("warning"), "{}", output.stderr);
}

#[test]
fn what_a_graph_gives_in_vain_is_named() {
    let part = |tag: &str, list: &str| {
        format!(
            "<gpu:{tag}><variables>{}</variables><gpu:bufferSize>2</gpu:bufferSize></gpu:{tag}>",
            variables(list)
        )
    };
    let graph = format!(
        "<gpu:graphs><gpu:staticGraph><gpu:name>roads</gpu:name><gpu:loadFromFile><gpu:json>roads.json</gpu:json>\
         </gpu:loadFromFile>{}{}</gpu:staticGraph></gpu:graphs>",
        part("vertex", "unsigned int id"),
        part("edge", "unsigned int id, unsigned int source, unsigned int destination, float length"),
    );
    let scratch =
        Xmml::default().environment(&graph).agent("dot continuous 4 default", "int id", &[]).with("");
    scratch.write("0.xml", "<states></states>");
    scratch.write(
        "roads.json",
        r#"{"vertices": [{"id": 0}], "edges": [{"source": 0, "destination": 0, "lenght": 2}]}"#,
    );
    let output = scratch.run("run model.xml --state 0.xml --steps 0 --device cpu");
    output.says(&["graph's edges is left out: `lenght`; did you mean `length`?"]).ok();
}
