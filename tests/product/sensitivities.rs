//! Forward sensitivities against closed forms. The truth is each closed form's central difference.

use crate::support::{Event, HAS_GPU, Model, Output, Scratch, Table, when};

/// The values of the parameters, by name.
type Values<'a> = &'a dyn Fn(&str) -> f64;
type ClosedForm = fn(Values, f64) -> f64;

fn model_with(parameters: &[(&str, f64)]) -> Model {
    parameters.iter().fold(Model::default(), |model, &(id, value)| model.parameter(id, value))
}

fn names(parameters: &[(&str, f64)]) -> String {
    Vec::from_iter(parameters.iter().map(|parameter| parameter.0)).join(",")
}

/// Holds each column, and its derivative by each parameter, to a closed form. An error counts in proportion to the largest
/// value of the column, or to its largest change for a given fraction of any parameter.
#[track_caller]
fn assert_differentiates(
    table: &Table,
    parameters: &[(&str, f64)],
    tolerance: f64,
    truths: &[(&str, ClosedForm)],
) {
    let times = table.column("time");
    for &(column, truth) in truths {
        let moved = |moving: &str, factor: f64, time| {
            let value = |name: &str| parameters.iter().find(|own| own.0 == name).unwrap().1;
            truth(&|name| value(name) * if name == moving { factor } else { 1.0 }, time)
        };
        let scaled =
            |name: &str, time| (moved(name, 1.0 + 1e-6, time) - moved(name, 1.0 - 1e-6, time)) / 2e-6;
        let sizes = times.iter().flat_map(|&time| {
            parameters.iter().map(move |own| scaled(own.0, time)).chain([moved("", 1.0, time)])
        });
        let allowed = tolerance * sizes.fold(0.0, |size: f64, value| size.max(value.abs()));
        table.assert_follows(column, allowed, |time| moved("", 1.0, time));
        for &(name, value) in parameters {
            let derivative = format!("d({column})/d({name})");
            table.assert_follows(&derivative, allowed / value.abs(), |time| scaled(name, time) / value);
        }
    }
}

/// The table on the CPU, and in each layout of any GPU. Without one, `emulates` adds the emulation of the layout `warp`.
fn tables(scratch: &Scratch, options: &str, emulates: bool) -> Vec<Table> {
    let command = format!("sensitivity model.xml {options}");
    let mut outputs = vec![scratch.run(&format!("{command} --device cpu"))];
    outputs.extend((*HAS_GPU || emulates).then(|| scratch.on_gpu(&command)));
    outputs.extend(HAS_GPU.then(|| scratch.on_gpu(&format!("{command} --layout thread"))));
    outputs.iter().map(Output::table).collect()
}

#[test]
fn smooth_models_are_differentiated_through_initial_assignments_and_rules() {
    let values =
        [("a", 1.5), ("k", 0.7), ("w", 2.0), ("fast", 1e6), ("n", 2.5), ("K", 0.8), ("faint", 1e-12)];
    let model = model_with(&values)
        .size(0.5)
        .parameter("twice", 0.0)
        .initially("twice", "(times 2 a)")
        .species_with("A", r#"initialConcentration="1""#)
        .initially("A", "(times twice a)")
        .species("B", 3.0)
        .species("absent", 0.0)
        .reaction("r", "A -> B", "(times cell k A)")
        .reaction("idle", "absent ->", "absent")
        .integrated("square", 2.0, "(times -1 k square square)")
        // A stiff variable that follows a nonlinear path, on which a step that ignored the Jacobian's tangents would err.
        .integrated("stiff", 1.0, "(minus (times fast (minus (exp (times -2 k time)) (times stiff stiff))) (times k (exp (times -1 k time))))")
        .integrated("wave", 0.0, "(cos (times w time))")
        .rule("hill", "(divide 1 (plus 1 (power (divide absent K) n) (power (divide a K) n)))")
        .integrated("product", 0.0, "hill")
        .integrated("resting", 1.0, "(plus faint (times 40 (minus 1 resting)))");
    let values = [&values[..], &[("cell", 0.5), ("B", 3.0), ("square", 2.0)]].concat();
    let truths: [(&str, ClosedForm); 8] = [
        ("ratio", |p, t| 2.0 * p("a").powi(2) * (-p("k") * t).exp() * (1.0 / p("square") + p("k") * t)),
        ("[A]", |p, t| 2.0 * p("a").powi(2) * (-p("k") * t).exp()),
        ("B", |p, t| p("B") + p("cell") * 2.0 * p("a").powi(2) * (1.0 - (-p("k") * t).exp())),
        ("r", |p, t| p("cell") * p("k") * 2.0 * p("a").powi(2) * (-p("k") * t).exp()),
        ("square", |p, t| 1.0 / (1.0 / p("square") + p("k") * t)),
        ("stiff", |p, t| (-p("k") * t).exp()),
        ("wave", |p, t| (p("w") * t).sin() / p("w")),
        ("product", |p, t| t / (1.0 + (p("a") / p("K")).powf(p("n")))),
    ];
    let scratch = Scratch::with(model.xml());
    let options = format!(
        "--to {} --select [A],B,r,square,stiff,wave,product,ratio=[A]/square,resting --end 3 --steps 60",
        names(&values)
    );
    for table in tables(&scratch, &options, false) {
        assert_eq!(table.header[9..12], ["resting", "d([A])/d(a)", "d([A])/d(k)"]);
        assert_differentiates(&table, &values, 1e-5, &truths);
        // The state hardly moves, so only the sensitivities' own error control can resolve this.
        table.assert_follows("d(resting)/d(faint)", 1e-6, |t| (1.0 - (-40.0 * t).exp()) / 40.0);
    }
}

/// With steps of a fixed size, halving it must divide the error by about 2^5.
#[test]
fn an_implicit_step_keeps_its_order() {
    let model = Model::default().parameter("k", 1.0).integrated("y", 1.0, "(times -1 k y y y)");
    let scratch = Scratch::with(model.xml());
    let error = |step: f64| {
        let options = format!("--to k --method rosenbrock --end 2 --steps 1 --rtol 1 --max-step {step}");
        let table = scratch.run(&format!("sensitivity model.xml {options} --device cpu")).table();
        (table.last("d(y)/d(k)") + 2.0 * 5f64.powf(-1.5)).abs()
    };
    let (coarse, fine) = (error(0.025), error(0.0125));
    assert!(coarse / fine > 28.0 && fine < 1e-10, "{coarse} {fine}");
}

#[test]
fn events_and_switches_move_with_the_parameters() {
    let values = [("k", 0.6), ("T", 1.23), ("dose", 2.0), ("lag", 0.41), ("level", 0.37), ("period", 0.913)];
    let decaying = |model: Model, id: &str| model.integrated(id, 1.0, &format!("(times -1 k {id})"));
    let model = ["dosed", "early", "late", "reset"].into_iter().fold(model_with(&values), decaying);
    let model = model
        .parameter("onset", 0.0)
        .integrated("from_onset", 0.0, "(piecewise (piece 0 (lt time onset)) (otherwise dose))")
        .integrated("past_onset", 0.0, "(piecewise (piece dose (gt time onset)) (otherwise 0))")
        .integrated("kicked", 0.0, "(times -1 k kicked)")
        .parameter("is_on", 0.0)
        .event(when("kick", "(geq time onset)", &[("kicked", "1"), ("is_on", "1")]))
        .integrated("switched_twice", 0.0, "(piecewise (piece is_on (geq time onset)) (otherwise 0))")
        .integrated("kicked_anyway", 0.0, "(times -1 k kicked_anyway)")
        .event(when("at_the_start", "(leq time onset)", &[("kicked_anyway", "1")]))
        .species_with("C", r#"initialConcentration="1""#)
        .parameter("when", 0.0)
        .parameter("echo", 0.0)
        .event(when("timed", "(geq time T)", &[("dosed", "(plus dosed dose)"), ("cell", "dose"), ("C", "k")]))
        .event(Event {
            delay: "lag",
            ..when("from_trigger", "(gt time T)", &[("early", "(times dose early)")])
        })
        .event(Event {
            delay: "(times lag late)",
            late_values: true,
            ..when("from_execution", "(and (gt time 0.1) (gt time T))", &[("late", "(times late time)")])
        })
        .event(when("low", "(lt reset level)", &[("reset", "1"), ("when", "time")]))
        .event(when("cascade", "(gt when 0)", &[("echo", "(times dosed when)")]))
        .rule("infusion", "(piecewise (piece dose (lt time T)) (otherwise 0))")
        .integrated("infused", 0.0, "infusion")
        .integrated("after", 0.0, "(times -1 k after)")
        .event(when("through_a_switch", "(lt infusion 0.5)", &[("after", "1")]))
        .integrated("bent", 0.0, "(piecewise (piece k (lt bent level)) (otherwise dose))")
        .integrated("sliding", 1.0, "(piecewise (piece (minus k) (gt sliding level)) (otherwise dose))")
        .integrated("stairs", 0.0, "(floor (divide time period))")
        .integrated("capped", 0.0, "(min time T)")
        // The rate ends at the very threshold of the trigger.
        .integrated("by", 0.0, "(piecewise (piece k (lt by 1)) (otherwise 0))")
        .parameter("d_by", 0.0)
        .event(when("full", "(geq by 1)", &[("d_by", "time")]));
    fn pulse(p: Values, since: f64) -> f64 {
        if since >= 0.0 { (-p("k") * since).exp() } else { 0.0 }
    }
    fn cycle(p: Values) -> f64 {
        -p("level").ln() / p("k")
    }
    fn dosed(p: Values, t: f64) -> f64 {
        pulse(p, t) + p("dose") * pulse(p, t - p("T"))
    }
    let truths: [(&str, ClosedForm); 14] = [
        ("d_by", |p, t| if t < 1.0 / p("k") { 0.0 } else { 1.0 / p("k") }),
        ("dosed", dosed),
        ("[C]", |p, t| if t < p("T") { 1.0 } else { p("k") / p("dose") }),
        ("early", |p, t| match t - p("T") - p("lag") {
            ..0.0 => pulse(p, t),
            since => p("dose") * pulse(p, p("T") + since),
        }),
        ("late", |p, t| {
            let due = p("T") + p("lag") * pulse(p, p("T"));
            pulse(p, t) * if t < due { 1.0 } else { due }
        }),
        ("reset", |p, t| pulse(p, t % cycle(p))),
        ("when", |p, t| t - t % cycle(p)),
        ("echo", |p, t| if t < cycle(p) { 0.0 } else { dosed(p, cycle(p)) * cycle(p) }),
        ("infused", |p, t| p("dose") * t.min(p("T"))),
        ("after", |p, t| pulse(p, t - p("T"))),
        ("bent", |p, t| (p("k") * t).max(p("level") + p("dose") * (t - p("level") / p("k")))),
        ("sliding", |p, t| (1.0 - p("k") * t).max(p("level"))),
        ("stairs", |p, t| (1..9).map(|step| (t - f64::from(step) * p("period")).max(0.0)).sum()),
        ("capped", |p, t| (t * t - (t - p("T")).max(0.0).powi(2)) / 2.0),
    ];
    let columns = Vec::from_iter(truths.iter().map(|truth| truth.0)).join(",");
    let scratch = Scratch::with(model.xml());
    let options = format!(
        "--to {},onset --select {columns},from_onset,past_onset,kicked,switched_twice,kicked_anyway --end 4 --steps 20",
        names(&values)
    );
    for table in tables(&scratch, &options, false) {
        assert_differentiates(&table, &values, 1e-5, &truths);
        // A time of exactly 0 can only grow.
        table.assert_follows("d(switched_twice)/d(onset)", 1e-9, |t| if t > 0.0 { -1.0 } else { 0.0 });
        table.assert_follows("d(kicked_anyway)/d(onset)", 1e-9, |_| 0.0);
        table.assert_follows("d(from_onset)/d(onset)", 1e-9, |t| if t > 0.0 { -2.0 } else { 0.0 });
        table.assert_follows("d(past_onset)/d(onset)", 1e-9, |t| if t > 0.0 { -2.0 } else { 0.0 });
        table.assert_follows("d(kicked)/d(onset)", 1e-5, |t| 0.6 * (-0.6 * t).exp());
    }
}

/// The model rests before and after its doses. `A` and `B` have a conserved total, and `S` ends on a line of steady states.
#[test]
#[ignore = "slow"]
fn sensitivities_pass_through_pre_equilibration_changes_and_the_steady_state() {
    let values =
        [("on", 2.0), ("off", 0.5), ("total", 3.0), ("make", 0.7), ("k", 0.35), ("dose", 1.5), ("T", 1.3)];
    let model = model_with(&values)
        .parameter("leak", 0.0)
        .species("A", 0.0)
        .initially("A", "total")
        .species("B", 0.0)
        .reaction("binding", "A <-> B", "(minus (times on A) (times off B))")
        // It starts at rest, though its sensitivities do not.
        .integrated("C", 2.0, "(minus make (times k C))")
        .integrated("I", 1.0, "(times -1 k I)")
        .integrated("S", 1.0, "(times -1 S (plus leak (times off I)))")
        .integrated("infused", 0.0, "(piecewise (piece dose (and (gt time 0) (lt time T))) (otherwise 0))")
        .parameter("started", 0.0)
        .event(when("at_once", "(lt time T)", &[("started", "(plus time dose)")]))
        .rule("swing", "(sin (times k time))");
    fn kept(p: Values, t: f64, rate: f64) -> f64 {
        if t < 1.0 { 0.0 } else { (-rate * (t - 1.0)).exp() * p("dose") }
    }
    let truths: [(&str, ClosedForm); 5] = [
        ("B", |p, t| {
            let rate = p("on") + p("off");
            p("on") / rate * (p("total") + kept(p, t.min(1.0), 0.0) - kept(p, t, rate))
        }),
        ("C", |p, t| p("make") / p("k") * (1.0 + 2.0 * p("dose").sqrt() * (-p("k") * t).exp())),
        ("S", |p, _| (-p("off") / p("k")).exp()),
        ("infused", |p, t| p("dose") * t.min(p("T"))),
        ("started", |p, _| p("dose")),
    ];
    let scratch = Scratch::with(model.xml());
    let protocol = "--preequilibrate --at 0:C=C*(1+2*sqrt(dose)) --at 1:A=A+dose --times 0..3/0.5,inf";
    let options = format!("--to {} --select B,C,S,infused,started,swing {protocol}", names(&values));
    for table in tables(&scratch, &options, true) {
        assert_eq!(table.last("time"), f64::INFINITY);
        assert_differentiates(&table, &values, 1e-5, &truths);
        assert!(table.last("swing").is_nan() && table.last("d(swing)/d(k)").is_nan());
    }

    scratch.run("generate model.xml --steady --to k,leak --vary leak -o program").ok();
    let output = scratch.run("steady program --select C,S --sweep leak=0:1:2 --device cpu");
    output.says(&["set 1 (leak=0) failed", "a sensitivity of `S`"]);
    let table = Table::parse(&output.stdout);
    assert_eq!(
        table.header[3..],
        ["d(C)/d(k)", "d(C)/d(leak)", "d(S)/d(k)", "d(S)/d(leak)", "residual", "stable"]
    );
    assert!((table.last("d(C)/d(k)") + 0.7 / 0.35f64.powi(2)).abs() < 1e-12 && table.last("stable") == 1.0);
    assert!(table.last("d(S)/d(leak)").abs() < 1e-20);
    scratch.run("steady program --all").fails(2, &["--to cannot go with --all"]);
}

/// More parameters than a warp has threads, and more sets than a warp has runs.
#[test]
#[ignore = "slow"]
fn sweeps_shards_and_folders_have_sensitivities() {
    let ids = Vec::from_iter((1..=35).map(|n| format!("p{n}")));
    let sum = String::from_iter(ids.iter().zip(1..).map(|(id, n)| format!(" (times {n} {id})")));
    let model = ids.iter().fold(Model::default(), |model, id| model.parameter(id, 1.0 / 630.0));
    let model = model.parameter("k", 1.0).integrated("y", 1.0, &format!("(times -1 (root k) y (plus{sum}))"));
    let scratch = Scratch::with(model.xml());
    scratch.run(&format!("generate model.xml --method rk45 --vary k --to {},k -o all", ids.join(","))).ok();
    let job = "all --sweep k=0:4:41 --end 1 --steps 2";
    let on_cpu = scratch.run(&format!("sensitivity {job} --device cpu"));
    for output in [&on_cpu, &scratch.on_gpu(&format!("sensitivity {job}"))] {
        output.says(&["set 1 (k=0) failed", "a sensitivity of `y`"]);
        let table = Table::parse(&output.stdout);
        assert_eq!(table.rows.len(), 3 * 41);
        let (roots, times) = (table.column("k").into_iter().map(f64::sqrt), table.column("time"));
        for (row, (root, time)) in roots.zip(times).enumerate().skip(3) {
            let y = (-root * time).exp();
            let truths = ids.iter().zip(1..).map(|(id, n)| (&id[..], -f64::from(n) * root * time * y));
            for (id, truth) in truths.chain([("k", -time * y / (2.0 * root))]) {
                let found = table.column(&format!("d(y)/d({id})"))[row];
                assert!((found - truth).abs() <= 1e-5 * truth.abs(), "{id}: {found}, expected {truth}");
            }
        }
    }
    for shard in 1..=2 {
        scratch.run(&format!("sensitivity {job} --device cpu --seed 1 --shard {shard}/2 -o part{shard}"));
    }
    assert_eq!(scratch.run("merge part1 part2").stdout, on_cpu.stdout);
    scratch.run("sensitivity all --to k").fails(2, &["generated with another --to"]);
    scratch.edit("all/model.cu", "sqrt(k)", "k");
    scratch.run("sensitivity all").fails(1, &["formulas have been edited", "sensitivities.cuh"]);
}

#[test]
fn what_cannot_be_differentiated_is_refused_by_name() {
    let base = || Model::default().parameter("k", 2.0).species("A", 1.0).reaction("r", "A ->", "(times k A)");
    let run = |model: Model, options: &str| {
        Scratch::with(model.xml()).run(&format!("sensitivity model.xml {options}"))
    };
    let misuses = [
        ("", "needs --to"),
        ("--to kk", "did you mean `k`"),
        ("--to k,k", "`k` twice"),
        ("--to r", "is a reaction"),
        ("--to k --method ssa", "the method is `ssa`"),
        ("--to k --method euler", "the method is `euler`"),
        ("--to k --measure peak=max(A)", "--measure cannot go with --to"),
        ("--to k --save-state saved", "--save-state cannot go with --to"),
    ];
    misuses.into_iter().for_each(|(options, words)| run(base(), options).fails(2, &[words]));
    let faults = [
        (base().integrated("y", 0.0, "(delay A 1)"), "`delay`"),
        (base().parameter("y", 1.0).algebraic("(minus (power y 3) A)"), "algebraic rule for `y`"),
        (base().initially("A", "(distrib/normal 1 k)"), "random draw"),
        (base().rule("y", "(factorial k)"), "factorial"),
    ];
    faults.into_iter().for_each(|(model, words)| run(model, "--to k").fails(1, &["--to", words]));
    let fast = Scratch::with(base().xml().replace("reversible=", r#"fast="true" reversible="#));
    fast.run("sensitivity model.xml --to k").fails(1, &["fast reaction `r`"]);
    let (scratch, path) = Scratch::example("infection");
    scratch.run(&format!("sensitivity {path} --to virions")).fails(2, &["--to does not apply"]);
}
