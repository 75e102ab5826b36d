//! The P-Lingua reader: its two dialects, its parameters, its messages and its limits.

use std::time::Instant;

use super::{model, rows};
use crate::support::Scratch;

/// What membrane 1 of the first environment starts with, as the generated source lists it, and the messages.
fn contents(scratch: &Scratch, options: &str) -> (String, String) {
    let output = scratch.run(&format!("generate m.pli --force -o out {options}"));
    output.ok();
    let source = scratch.read("out/model.cu");
    let term = |line: &str| {
        let (count, object) = line.split_once("NONE, ")?.1.strip_suffix(" in 1")?.split_once("},  // ")?;
        Some(format!("{object}*{count}"))
    };
    let mut terms: Vec<_> = source.lines().filter_map(term).collect();
    terms.sort();
    (terms.join(" "), output.stderr)
}

#[test]
fn the_dialects_compute_as_their_tools_do_and_a_difference_is_a_warning() {
    let scratch = model("@ms(1) = a*(7/2*2), b*(100*0.29), c*(100*0.53), d*2.9, e*(2^32 - 1), f*0;", "");
    let (pl4, messages) = contents(&scratch, "");
    assert_eq!(pl4, "a*7 b*29 c*52 d*2 e*4294967295");
    assert!(
        messages.contains("in 4 places; this file is read as PL4")
            && messages.contains("PL4 gives 7, and PL5 6"),
        "{messages}"
    );
    assert_eq!(contents(&scratch, "--dialect pl4"), (pl4, String::new()));
    assert_eq!(contents(&scratch, "--dialect pl5"), ("a*6 b*28 c*53 d*2 e*29".to_owned(), String::new()));
    scratch.edit("m.pli", "def main", "@include \"pdp_model.pli\"\ndef main");
    let (detected, messages) = contents(&scratch, "");
    assert_eq!(detected, "a*6 b*28 c*53 d*2 e*4294967295");
    assert!(messages.contains("read as PL5"), "{messages}");

    let scratch = model(
        "@ms(1) = a*(2^3^2), b*(-2^2), c*(2*3^2), d*@ceil(1.2), e*@log 8, g{3/2}, h*@max0(0-4), i*(7%4);",
        "",
    );
    assert_eq!(contents(&scratch, "").0, "a*64 b*4 c*18 d*2 e*3 g{1.5}*1 i*3");
    let scratch =
        model("@ms(1) = a*((double_t)7/2*2), b*pow(2,5), c*round(2.5), d*((int_t)2.9*2), g{3/2}; // PL5", "");
    assert_eq!(contents(&scratch, "").0, "a*7 b*32 c*3 d*4 g{1}*1");
}

#[test]
fn a_module_hides_a_global_in_pl4_and_changes_it_in_pl5() {
    let scratch =
        model("let n = 2; @ms(1) = own*n; call Inner();", "def inner() { @ms(1) += seen*n; } n = 1;");
    assert_eq!(contents(&scratch, "--dialect pl5").0, "own*2 seen*2");
    let (pl4, messages) = contents(&scratch, "");
    assert_eq!(pl4, "own*2 seen*1");
    assert!(messages.contains("PL4 gives 1, and PL5 2"), "{messages}");
    model("let n = 2; call inner();", "def inner() { @ms(1) = a*n; }")
        .run("check m.pli")
        .fails(1, &["`n` has no value"]);
}

#[test]
fn ranges_nest_from_the_right_and_repeat_any_statement() {
    let statements = "let s = 0; let s = s + w{j} : 1<=j=<3; @ms(1) = gone; @ms(1) = s*s;
        @ms(1) += x{i,j} : i<>2, 0<i<=j, 2<=j<4; { call more(k); ; } : 5<=k<=6; @ms(1) += none : 2<=i<=1;";
    let scratch = model(statements, "def more(k) { @ms(1) += y{k}; } w{1} = 1; let w{2} = 10; w{3} = 1E2;");
    assert_eq!(contents(&scratch, "").0, "s*111 x{1,2}*1 x{1,3}*1 x{3,3}*1 y{5}*1 y{6}*1");
}

#[test]
fn pl5_has_the_operators_conditions_and_loops_of_c() {
    let operators = "@ms(1) = a*(1 << 2 + 1 | 1), b*(13 & ~4), c*(40 >> 2), d*((2 < 3) + (3 <= 3) + (2 > 3) + (2.5 >= 2)),
        e*(1 == 1 && 1 != 2 || unset), f*(!0 + !7 + true + false), g*(0 && unset), h*system::floor(2.5), i*(6 & 3 == 3);";
    assert_eq!(contents(&model(operators, ""), "").0, "a*9 b*9 c*10 d*3 e*1 f*2 h*2");
    let statements = "for (i = 1; i <= 4; i++) if (i % 2 == 0) @ms(1) += even{i}; else if (i > 1) { odd(i); } else odd(i, 5);
        k = 27; turns = 0; while (k != 1) { if (k % 2) k = 3*k + 1; else k /= 2; turns += 1; } @ms(1) += collatz*turns;
        do { k--; } while (k > 0); k -= -3; k *= 4; k <<= 1; k++ : 1 <= j <= 1 << 1, j != 2; @ms(1) += k*k;
        do{1} []'2 --> [if]'2 :: 1; return []'2 --> [else]'2 :: 1;";
    let scratch = model(statements, "def odd(i) { odd(i, 1); } def odd(i, n) { @ms(1) += odd{i}*n; }");
    assert_eq!(contents(&scratch, "").0, "collatz*111 even{2}*1 even{4}*1 k*25 odd{1}*5 odd{3}*1");
    // A value that a condition reads shapes the model.
    let scratch = model("if (n > 1 && !off{1}) @ms(1) = a*7;", "n = 1; off{1} = 0; on = !off{1};");
    scratch.run("generate m.pli --vary n -o out").fails(2, &["`n` shapes the model"]);
    assert_eq!(contents(&scratch, "--set n=2").0, "a*7");
}

#[test]
fn parameters_come_from_set_or_a_table_and_random_follows_the_seed() {
    let scratch = model("@ms(1) = a*n, b*q{1,2}, c*(10*rate);", "n = 1; rate = 0.5;");
    scratch.run("check m.pli").fails(1, &["`q{1,2}` has no value", "--set"]);
    assert_eq!(contents(&scratch, "--set n=3 --set q{1,2}=4").0, "a*3 b*4 c*5");
    scratch.run("check m.pli --set q{1,2}=4 --set m=1").fails(2, &["no parameter `m`"]);
    let tables = [
        "Name,Value,Indexes\nq,7,2,1,2\nrate,0.25,0\nsteps_per_cycle,3,0\n",
        "Title\n\nname;value\r\nq;7;2;1;2\r\nrate;0,25;0;;\r\n",
    ];
    for table in tables {
        scratch.write("p.csv", table);
        assert_eq!(contents(&scratch, "--parameters p.csv --set n=2").0, "a*2 b*7 c*2");
    }
    assert_eq!(rows(&scratch.run("run m.pli --params p.csv --steps 0 --select b")), [["0", "14"]]);
    scratch.write("p.csv", "name,value\nn,1,0\nq,7,2,1\n");
    scratch.run("check m.pli --parameters p.csv").fails(1, &["p.csv, line 3"]);
    scratch.write("p.csv", "name,value\nn,#DIV/0!,0\nq,7,2,1,2\n");
    scratch.run("check m.pli --parameters p.csv").fails(1, &["p.csv, line 2"]);

    let scratch = model("@ms(1) = a*n;", "n = 1 + random(1000000);");
    let [first, again, other] = [1, 1, 2].map(|seed| contents(&scratch, &format!("--seed {seed}")).0);
    assert!(first == again && first != other, "{first} {other}");
}

#[test]
fn included_modules_are_read_and_kept_with_the_program() {
    let scratch = model("call fill();", "@include <values.pli>\n@modules=\"1\";");
    scratch.write(
        "values.pli",
        "@include \"m.pli\"\nn = 4; def fill() { @ms(1) = a*n; [a --> b]'1 :: 1 @module=\"1\" : 1<=i<=1; }",
    );
    assert_eq!(contents(&scratch, ""), ("a*4".to_owned(), String::new()));
    assert_eq!(scratch.files("out/source"), ["m.pli", "values.pli"]);
    std::fs::remove_file(scratch.path("values.pli")).unwrap();
    scratch.run("check m.pli").fails(1, &["`values.pli` is not beside the model", "`fill`"]);
}

#[test]
fn repeats_count_once_zeros_are_dropped_and_totals_are_judged() {
    let rules = "[a --> b]'1 :: 0.5 : 1<=i<=3; [a]'1 --> [b] :: 0.25; [a --> c]'1 :: 0.25; [a --> d]'1 :: 0;";
    let output = model(rules, "").run("check m.pli --strict");
    assert!(output.ok().stdout.contains("3 objects\n  3 rules\n  1 block\n"), "{}", output.stdout);
    let scratch =
        model("[a{i} --> b]'1 :: 0.3 : 1<=i<=5; [c]'1 --> +[c]'1 :: 0.5; [c]'1 --> -[c]'1 :: 0.5;", "");
    let output = scratch.run("check m.pli");
    output.ok().says(&["7 blocks do not total 1", "`[a{1}]'1 --> [b]'1` totals 0.3", "scaled"]);
    assert_eq!(output.stderr.matches("warning").count(), 1);
    scratch.run("run m.pli --strict").fails(1, &["error: the probabilities of 7 blocks"]);
}

#[test]
fn mistakes_are_shown_at_their_line_with_the_loop_variables() {
    let cases: &[(&str, &[&str])] = &[
        (
            "[a --> b*(2-i)]'1 :: 1 : 1<=i<=j, 3<=j<=4;",
            &["m.pli:3:", "`b` cannot have -1 copies", "where i = 3, j = 3"],
        ),
        ("[a{i} --> b]'{i} :: 1 : 1<=i<=3;", &["there is no membrane `3`", "where i = 3"]),
        ("[a --> b]'1,103 :: 1;", &["in an environment `103`"]),
        ("[a{i} --> b]'1 :: i/2 : 1<=i<=3;", &["this is 1.5", "where i = 3"]),
        ("@ms(1) = a : 1<=j<=2, 1<=i<=j;", &["`j` has no value", "rightmost"]),
        ("@ms(1) = a*(1/0);", &["divides by zero"]),
        ("@ms(1) = a*(2^64);", &["overflows 64 bits"]),
        ("[a*0 --> b]'1 :: 1;", &["needs no object"]),
        ("[a]'2 --> [b]'2 [c]'2 :: 1;", &["neither divide nor dissolve"]),
        ("[a]'2 --> [b]'1 :: 1;", &["keeps its label"]),
        ("+[a --> b]'101 :: 1;", &["an environment has no charge"]),
        ("@mu(1,101) += []'3;", &["every environment must have one membrane `3`"]),
        ("[a --> b]'1 :: 1\n[b --> c]'1 :: 1;", &["expected `;`", "m.pli:4:1"]),
        ("call nothing();", &["no module `nothing`"]),
        ("call main(1);", &["takes 0 arguments"]),
        ("@marcs = (1,2);", &["`@marcs` is not supported"]),
        ("[a --> b, @d]'2 :: 1;", &["only active membranes can dissolve"]),
        ("return 1;", &["`return` is not supported"]),
        ("@ms(1) = a*main(1);", &["a formula that calls a module"]),
        ("@ms(1) = a*(1 << 63);", &["overflows 64 bits"]),
        ("/* open", &["never closed", "m.pli:3:1"]),
    ];
    cases.iter().for_each(|(statement, words)| model(statement, "").run("check m.pli").fails(1, words));
    let scratch = model("/* closes it */", "");
    scratch.edit("m.pli", "@model", "/* a header *\n@model");
    scratch.run("check m.pli").fails(1, &["never closed", "m.pli:1:1"]);
    scratch.write("m.pli", "@model<tissue_psystems> def main() {}");
    scratch.run("check m.pli").fails(1, &["`tissue_psystems` are not supported"]);
    model("", "def unused() { @ms(1) = : }").run("check m.pli").ok().says(&["never called"]);
}

#[test]
fn rules_may_come_before_the_structure_and_a_skin_needs_no_environment() {
    let scratch = Scratch::new();
    scratch.write(
        "m.pli",
        "@model<probabilistic> def main() { [a]'2 --> b []'2 :: 1; @ms(1) = a; @mu = []'1; @mu(1) += []'2; }",
    );
    assert!(
        scratch
            .run("check m.pli")
            .ok()
            .stdout
            .contains("1 environment\n  2 membranes in each\n  2 objects\n  1 rule")
    );
}

#[test]
fn what_expands_without_end_is_refused_quickly() {
    let deep = format!("@ms(1) = a*{}1{};", "(".repeat(100_000), ")".repeat(100_000));
    let cases = [
        ("[a{i} --> b]'1 :: 1 : 1<=i<=1000000000000;", "", "this range has 1000000000000 values"),
        ("[a{i,j} --> b]'1 :: 1 : 1<=i<=100000, 1<=j<=100000;", "", "beyond the limit"),
        ("{ let s = i : 1<=i<=j; } : 1<=j<=10000000;", "", "beyond the limit"),
        ("call f(1);", "def f(n) { call f(n+1); }", "nest deeper than the limit"),
        ("call f(60);", "def f(n) { { call f(n-1); call f(n-1); } : 1<=i<=1, n<>0; }", "recursion"),
        ("while (1) {}", "", "still holds after the limit"),
        (&deep, "", "nests deeper than the limit"),
    ];
    for (statement, modules, words) in cases {
        let started = Instant::now();
        model(statement, modules).run("check m.pli").fails(1, &[words]);
        assert!(started.elapsed().as_secs() < 60, "{words}");
    }
}

#[test]
fn the_compiled_tables_name_objects_membranes_charges_and_flags() {
    let scratch = model(
        "@ms(2) = Hare{1}*n, X{-1}, X{1};
         Grass*3 [Hare{1}]'2 --> +[Fed]'2 :: 1;
         Grass [X{1}, X{-1}]'2 --> -[int]'2 :: 1;
         [Grass]'1 --> [Hay]'1 :: 0.75;
         [Grass]'1 --> Hay []'1 :: 0.25;
         [[Hay]'101 --> [Hay]'102]'p :: 1;",
        "n = 4;",
    );
    scratch.edit("m.pli", "[[[]'2]'1]'101,101", "[[+[]'2]'1]'101,101");
    scratch.run("generate m.pli --vary n -o out").ok();
    let source = scratch.read("out/model.cu");
    for row in [
        "block_flags(region::membrane_2, NEUTRAL, POSITIVE, COMPETES | CONFLICTS)},  // line 4: Grass*3 [Hare{1}]'2",
        "block_flags(region::environment, NEUTRAL, NEUTRAL)}",
        "{place::Grass_in_1, 1, 3}",
        "{place::int_in_2, 0, 1}",
        "{sent(inbox::Hay_arriving, environment::environment_102), 0, 1}",
        "{place::Hare_1_in_2, input::n, 0}",
        "{charge_of(region::membrane_2), NONE, POSITIVE}",
        "// 0.75, line 6: [Grass]'1 --> [Hay]'1",
    ] {
        assert!(source.contains(row), "{row} is not in\n{source}");
    }
    // Two objects whose names differ only in a sign stay apart.
    let table = scratch.run("run out --steps 1 --select X{1},X{-1},Hare{1} --set n=7");
    assert_eq!(rows(&table)[0], ["0", "2", "2", "14"]);
}
