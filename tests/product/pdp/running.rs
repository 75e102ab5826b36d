//! Running: tables, environments, faults, sweeps, batches and folders.

use super::{model, numbers, rows};
use crate::support::{Output, Scratch};

#[test]
#[ignore = "slow"]
fn objects_cross_membranes_and_environments_and_tables_have_their_forms() {
    let statements = "@ms(2) = X{10}*2, X{2}; @ms(2,102) += X{2}*4; @ms(101) = s*3; @ms(1,101) = step*9007199254740993;
        [X{i}]'2 --> Y{i}*2 +[z]'2 :: 1 : 2<=i<=10;  +[z]'2 --> [done]'2 :: 1;  [done --> #]'2,101 :: 1;
        [[s]'101 []'102]'p --> [[]'101 [t*2]'102]'p :: 1;  [[t]'102 --> [u]'101]'p :: 1;  [u --> v, v]'101 :: 1;";
    let scratch = model(statements, "");
    let expected = "step,environment,membrane,object,count
0,101,101,s,3\n0,101,1,step,9007199254740993\n0,101,2,X{2},1\n0,101,2,X{10},2\n0,102,2,X{2},5\n0,102,2,X{10},2
3,101,101,v,12\n3,101,1,Y{2},2\n3,101,1,Y{10},4\n3,101,1,step,9007199254740993\n3,102,1,Y{2},10\n3,102,1,Y{10},4\n3,102,2,done,7\n";
    for layout in ["run", "environment"] {
        let run = |options: &str| {
            scratch.on_both(&format!("run m.pli --layout {layout} --seed 1 {options}")).ok().stdout.clone()
        };
        assert_eq!(run("--steps 4 --every 3 --summary summary.json"), expected);
        let summary = scratch.summary();
        assert_eq!(
            (&summary["family"], &summary["method"], &summary["result"]["steps"]),
            (&"pdp".into(), &"dcba".into(), &4.into())
        );
        assert_eq!(
            run("--steps 1 --select *{*}@2,Y{*}@1@102,t@102,step,*@*@102"),
            "step,*{*}@2,Y{*}@1@102,t@102,step_,*@*@102\n0,10,0,0,9007199254740993,7\n1,0,14,6,9007199254740993,27\n"
        );
        assert_eq!(
            run("--steps 0 --runs 40 --select s,X{*}"),
            "step,s-mean,s-sd,X{*}-mean,X{*}-sd\n0,3,0,10,0\n"
        );
        assert!(
            run("--steps 0 --runs 20")
                .starts_with("step,environment,membrane,object,mean,sd\n0,101,101,s,3,0\n")
        );
        assert_eq!(run("--steps 1 --runs 2 --each --select s"), "run,step,s\n1,0,3\n1,1,0\n2,0,3\n2,1,0\n");
    }
    scratch.run("run m.pli --select X").fails(2, &["no object `X`", "`X{10}`"]);
    scratch.run("run m.pli --select s@7").fails(2, &["no membrane `7`"]);
    scratch.run("run m.pli --end 3").fails(2, &["--end"]);
    scratch.run("run m.pli --steps 1 -o t.parquet").ok();
}

/// One model for every fault: an input switches each on.
#[test]
#[ignore = "slow"]
fn faults_name_the_run_the_step_and_the_culprit() {
    let statements = "@ms(1,102) = a*clash, c*clash, g*growth, h*huge, i*huge, j*huge; @ms(101) = k*sent; @ms(102) = l*huge;
        [a --> a2]'1 :: 1; [c --> c2]'1 :: 1;
        [a2]'1 --> +[b]'1 :: 1;
        [c2]'1 --> -[d]'1 :: 1;
        [g --> g*65536]'1 :: 1; [[k]'101 --> [l*2]'102]'p :: 1;";
    let scratch = model(statements, "clash = 0; growth = 0; huge = 0; sent = 0;");
    scratch.run("generate m.pli --vary clash,growth,huge,sent -o out").ok();
    for layout in ["run", "environment"] {
        let fails = |options: &str, words: &[&str]| {
            let command = format!("run out --layout {layout} --steps 6 --runs 5 --seed 1 {options}");
            scratch.on_gpu(&command).fails(1, words);
            scratch.run(&format!("{command} --device cpu")).fails(1, words);
        };
        fails(
            "--set clash=1",
            &["run 1, step 2, environment 102", "`[a2]'1 --> +[b]'1` and `[c2]'1 --> -[d]'1`", "m.pli:5:"],
        );
        fails(
            "--set growth=1",
            &["run 1, step 4, environment 102: the count of `g` in membrane 1 overflows"],
        );
        fails("--set huge=9e18 --set sent=9e18", &["step 1, environment 102: the count of `l`"]);
        fails("--set huge=9e18 --select *", &["step 0: the total of `*` overflows"]);
        fails("--set huge=-1", &["`huge` is an initial count"]);
    }
    let run = "run out --steps 2 --every 2 --seed 1 --select b,d";
    let outcomes: Vec<Vec<u64>> =
        numbers(&scratch.on_both(&format!("{run} --set clash=3 --inconsistent random --each --runs 400")));
    let [positive, negative] =
        [[3, 0], [0, 3]].map(|outcome| outcomes.iter().filter(|row| row[2..] == outcome).count());
    assert!(positive + negative == 400 && (150..250).contains(&positive), "{positive} {negative}");
    assert_eq!(
        rows(&scratch.on_both("run out --steps 3 --every 3 --set growth=65535 --select g"))[1][1],
        "18446462598732840960"
    );

    let swept = scratch.on_both(&format!("{run} --sweep clash=0:1:2 --summary summary.json"));
    assert_eq!(
        (swept.status, &swept.stdout[..]),
        (Some(1), "clash,step,b,d\n0,0,0,0\n0,2,0,0\n1,0,nan,nan\n1,2,nan,nan\n")
    );
    swept.says(&["with clash=1: run 1, step 2", "1 of 2 parameter sets failed"]);
    assert_eq!(scratch.summary()["result"]["failed"][0]["set"], 2);
}

#[test]
#[ignore = "slow"]
fn a_swept_probability_stays_a_formula_and_batches_change_nothing() {
    let statements =
        "@ms(1,101) = a*n, lone*5; [a --> b]'1 :: p; [a --> c]'1 :: (1-p)/2; [a --> c]'1 :: 0.5-p/2;
        [lone --> #]'1 :: p : 1<=i<=2;  [b]'1 --> b []'1 :: 1;  [[b]'101 --> [a]'102]'p :: 1;";
    let scratch = model(statements, "p = 0; n = 1000;");
    let run = "run m.pli --sweep p=0:1:3 --sweep n=1000:2000:2 --seed 1";
    let output = scratch.on_both(&format!("{run} --steps 1 --runs 200 --select b,lone"));
    output.says(&["`[lone]'1 --> []'1` did not always total 1"]);
    for row in numbers::<f64>(&output).iter().filter(|row| row[2] == 1.0) {
        let (p, n) = (row[0], row[1]);
        assert!((row[3] - n * p).abs() <= 4.5 * (n * p * (1.0 - p) / 200.0).sqrt(), "{row:?}");
        assert_eq!(row[5], if p == 0.0 { 5.0 } else { 0.0 });
    }
    scratch.run("run m.pli --sweep p=0.5:1:2 --strict --steps 1").says(&[
        "with p=0.5",
        "do not total 1",
        "1 of 2",
    ]);
    let [first, second] = ["0.5:1.5:2", "0.1:0.2:2"]
        .map(|range| scratch.run(&format!("run m.pli --sweep p={range} --steps 1")));
    first.says(&["with p=1.5", "not between 0 and 1"]);
    second.ok();

    for options in ["--runs 7", "--runs 7 --each", "--runs 7 --select a,c", "--select b"] {
        let command = format!("{run} --steps 5 {options}");
        let whole = scratch.run(&command);
        for (memory, layout) in [(1, "run"), (2500, "run"), (9000, "environment")] {
            let mut batched =
                scratch.command(&format!("{command} --layout {layout} --threads 3 --device cpu"));
            assert_eq!(
                Output::of(batched.env("CYTOFORGE_TEST_MEMORY", memory.to_string())).ok().stdout,
                whole.ok().stdout
            );
        }
    }
    let command = format!("{run} --steps 5 --runs 3");
    let mut on_gpu = scratch.gpu_command(&command);
    assert_eq!(
        Output::of(on_gpu.env("CYTOFORGE_TEST_MEMORY", "1500")).ok().stdout,
        scratch.run(&command).ok().stdout
    );

    // Other values of a probability give the same source, and so the same compiled code.
    let source = |set: &str| {
        scratch
            .run(&format!("generate m.pli --vary p --set p={set} -o out"))
            .ok()
            .status
            .map(|_| scratch.read("out/model.cu"))
    };
    assert_eq!(source("0"), source("0.5"));
    scratch.run("run out --set n=1").fails(2, &["`n` is not an input"]);
}

#[test]
fn a_sweep_of_what_shapes_the_model_reads_it_again() {
    let scratch = model("@ms(1,101) = a{0}*100; [a{i} --> a{i+1}*(3-n)]'1 :: p : 0<=i<n;", "n = 1; p = 1;");
    let output = scratch.run("run m.pli --sweep n=1:4:2 --sweep p=0:1:2 --steps 1 --select a{*}");
    let expected = "n,p,step,a{*}\n1,0,0,100\n1,0,1,100\n1,1,0,100\n1,1,1,200\n4,0,0,nan\n4,0,1,nan\n4,1,0,nan\n4,1,1,nan\n";
    assert_eq!((output.status, &output.stdout[..]), (Some(1), expected));
    scratch.run("generate m.pli --vary n").fails(2, &["`n` shapes the model", "m.pli:3:"]);

    // Neither a fault nor a missing object of the first set stops the others.
    let output = scratch.run("run m.pli --sweep n=4:1:2 --sweep p=0:1:2 --steps 0 --select a{*}");
    let expected = "n,p,step,a{*}\n4,0,0,nan\n4,1,0,nan\n1,0,0,100\n1,1,0,100\n";
    assert_eq!((output.status, &output.stdout[..]), (Some(1), expected));
    let output = scratch.run("run m.pli --sweep n=0:1:2 --sweep p=1:0:2 --steps 1 --select a{1}");
    assert!(
        output.ok().stdout.ends_with("0,0,1,0\n1,1,0,0\n1,1,1,200\n1,0,0,0\n1,0,1,0\n"),
        "{}",
        output.stdout
    );
    scratch.run("run m.pli --sweep n=0:1:2 --select a{2}").fails(2, &["no object `a{2}`"]);
}

#[test]
#[ignore = "slow"]
fn large_tables_go_to_a_file_and_the_folder_runs_alone() {
    let scratch = Scratch::new();
    scratch.run("example pdp-random blocks=1500 objects=700 environments=3 size=4").ok();
    scratch.run("generate pdp-random.xml --strict -o out").ok();
    assert!(scratch.files("out").contains(&"tables.bin".to_owned()));
    let options = "--steps 2 --runs 2 --seed 1 --layout environment";
    let direct = scratch.run(&format!("run pdp-random.xml {options} --device cpu"));
    std::fs::remove_file(scratch.path("pdp-random.xml")).unwrap();
    assert_eq!(scratch.on_both(&format!("run out {options}")).ok().stdout, direct.ok().stdout);
    let timed = scratch.run(&format!("run out {options} --phases --summary summary.json"));
    assert_eq!(timed.says(&["maximality"]).stdout, direct.stdout);
    let parts: Vec<f64> = serde_json::from_value(scratch.summary()["result"]["phases"].clone()).unwrap();
    assert!((parts.iter().sum::<f64>() - 1.0).abs() < 1e-9 && parts[0] > 0.0, "{parts:?}");
}

/// Each block gets 2 applications in proportion, and a random matching takes the rest.
#[test]
#[ignore = "conformance"]
fn a_million_blocks_run() {
    let scratch = model(
        "@ms(1,101) += a{i}*2500, b{i}*2500 : 1<=i<=1000; [a{i}, b{j} --> c{j}]'1 :: 1 : 1<=i<=1000, 1<=j<=1000;",
        "",
    );
    scratch.run("generate m.pli -o out").ok();
    let output = scratch.on_both("run out --steps 1 --seed 1 --select a{*},b{*},c{*},c{1000}");
    assert_eq!(rows(&output)[1], ["1", "0", "0", "2500000", "2500"]);
}
