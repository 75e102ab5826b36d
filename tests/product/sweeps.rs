//! Several parameter sets in one job: `--sweep` and `--params`.

use crate::support::{Model, Scratch, Table, when};

/// `A` starts at twice `n`.
fn decay() -> Scratch {
    let model = Model::default().species("A", 0.0).parameter("k", 1.0).parameter("n", 10.0);
    Scratch::with(model.initially("A", "(times 2 n)").reaction("decay", "A ->", "(times k A)").xml())
}

/// The values of `k`, as the table spells them.
fn grid(range: &str) -> Vec<String> {
    let output = decay().quick_ssa(&format!("--set n=0 --sweep k={range} --steps 1"));
    output.ok().stdout.lines().skip(1).step_by(2).map(|line| line.split(',').next().unwrap().into()).collect()
}

#[test]
fn a_grid_has_clean_values_and_exact_ends() {
    assert_eq!(grid("0.1:0.7:7"), ["0.1", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7"]);
    assert_eq!(grid("0.2:-0.1:4"), ["0.2", "0.1", "0", "-0.1"]);
    assert_eq!(grid("0:1:4"), ["0", "0.3333333333333333", "0.6666666666666666", "1"]);
    assert_eq!(grid("0.003:300:6:log"), ["0.003", "0.03", "0.3", "3", "30", "300"]);
    assert_eq!(grid("1:16:5:log"), ["1", "2", "4", "8", "16"]);
    assert_eq!(grid("5:5:1"), ["5"]);
    let long = grid("-7:7:140001");
    assert!(long.iter().zip(-70_000..).all(|(text, k)| text.parse() == Ok(f64::from(k) / 1e4)));
}

#[test]
fn each_set_has_its_own_rates_and_initial_assignments_and_the_first_name_is_slowest() {
    let table = decay().ssa("--sweep k=0.5:1.5:3 --sweep n=10:20:2 --end 2 --steps 2 --runs 4000").table();
    assert_eq!(table.header, ["k", "n", "time", "A-mean", "A-sd"]);
    let sets = [(0.5, 10.0), (0.5, 20.0), (1.0, 10.0), (1.0, 20.0), (1.5, 10.0), (1.5, 20.0)];
    assert_eq!(table.rows.len(), 3 * sets.len());
    for (rows, (k, n)) in table.rows.chunks(3).zip(sets) {
        assert!(rows.iter().all(|row| row[..2] == [k, n]));
        Table { header: table.header.clone(), rows: rows.to_vec() }.assert_mean("A", 4000, |t| {
            let p = (-k * t).exp();
            (2.0 * n * p, 2.0 * n * p * (1.0 - p))
        });
    }
}

#[test]
fn a_set_gives_what_it_gives_alone() {
    let scratch = decay();
    for (method, options) in
        [("ssa", "--set n=30 --each"), ("ssa", "--set n=30"), ("tau", "--set n=1e6 --each")]
    {
        let run = |more: &str| {
            scratch.quick_stochastic(method, &format!("--end 1 --steps 3 --runs 5 {options} {more}"))
        };
        let (all, alone) = (run("--sweep k=1:4:4").table(), run("--sweep k=3:3:1").table());
        assert_eq!(all.rows.into_iter().filter(|row| row[0] == 3.0).collect::<Vec<_>>(), alone.rows);
    }
    let swept = scratch.quick_ssa("--sweep k=1:2:2 --runs 3 --each --end 1").table();
    assert_eq!(swept.header, ["k", "run", "time", "A"]);
    assert_eq!(
        swept.column("A")[303..],
        scratch.quick_ssa("--set k=2 --runs 3 --each --end 1").table().column("A")
    );
}

#[test]
fn what_is_swept_and_reported_has_two_headings() {
    let table = decay().quick_ssa("--sweep A=3:4:2 --end 100 --steps 1").table();
    assert_eq!(table.header, ["A-set", "time", "A"]);
    assert_eq!(table.column("A"), [3.0, 0.0, 4.0, 0.0]);
}

#[test]
fn other_values_need_no_new_compiling() {
    let scratch = decay();
    let compiled = |range: &str| {
        let mut command =
            scratch.quick_command(&format!("run model.xml --method ssa --layout scalar --sweep k={range}"));
        assert!(command.env("CYTOFORGE_CACHE", scratch.path("cache")).output().unwrap().status.success());
        scratch.files("cache/compiled")
    };
    assert_eq!(compiled("1:2:3"), compiled("5:9:4"));
}

#[test]
#[ignore = "slow"]
fn sets_that_fail_are_named_and_the_others_are_kept() {
    // A run fails if its one molecule is lost before time `late`.
    let model = (Model::default().species("A", 1.0).species("B", 0.0).parameter("late", 0.0))
        .reaction("decay", "A ->", "A")
        .event(when("spoil", "(and (eq A 0) (lt time late))", &[("B", "-1")]))
        .reaction("use", "B ->", "B");
    let scratch = Scratch::with(model.xml());
    scratch.write("sets.csv", "late\n0.01\n-1\n5\n0.01\n0.02\n0\n");
    let run = |options: &str| {
        let output =
            scratch.ssa(&format!("--params sets.csv --steps 2 --runs 3000 --summary summary.json {options}"));
        assert_eq!(output.status, Some(1));
        output.says(&[
            "of set 1 (late=0.01) failed at time",
            "species `B` is -1",
            "4 of 6 parameter sets failed",
        ]);
        assert!(!output.stderr.contains("set 5"));
        (output.stdout, scratch.summary()["result"]["failed"].clone())
    };
    let (text, failed) = run("--threads 1");
    assert_eq!(run("--threads 5"), (text.clone(), failed.clone()));
    assert_eq!(run("--each -o table.csv").1, failed);
    let sets: Vec<_> = failed.as_array().unwrap().iter().map(|set| set["set"].as_u64().unwrap()).collect();
    assert_eq!(sets, [1, 3, 4, 5]);
    assert_eq!((&failed[1]["values"]["late"], &failed[1]["run"]), (&5.0.into(), &1.into()));
    assert_eq!(failed[1]["cause"], "the count of species `B` is -1");
    assert!(failed[0]["run"].as_u64() > Some(1) && failed[0]["run"] == failed[2]["run"]);

    for (text, first) in [(text, 2), (scratch.read("table.csv"), 3)] {
        for row in Table::parse(&text).rows {
            assert!(row[..first].iter().all(|cell| cell.is_finite()));
            assert!(row[first..].iter().all(|cell| cell.is_nan() == (row[0] > 0.0)), "{row:?}");
        }
    }
    scratch.ssa("--set late=5 --runs 10").fails(1, &["run 1 failed"]);
    scratch.ssa("--runs 10 --summary summary.json").ok();
    assert_eq!(scratch.summary()["result"]["failed"], serde_json::json!([]));
}

#[test]
fn a_failed_set_does_not_wait_for_its_other_runs() {
    let output = decay().quick_ssa("--sweep k=-2:-1:2 --runs 2000000000 --steps 1");
    assert_eq!(output.says(&["2 of 2 parameter sets failed"]).status, Some(1));
}

#[test]
fn a_folder_sweeps_its_inputs_and_refuses_others_by_name() {
    let scratch = decay();
    scratch.run("generate model.xml --method ssa --vary k,n -o program").ok();
    let options = "--sweep k=1:2:2 --set n=4 --device cpu";
    assert_eq!(
        scratch.quick(&format!("run program --seed 1 {options}")).ok().stdout,
        scratch.quick_ssa(options).ok().stdout
    );
    scratch.run("run program --sweep A=1:2:2").fails(2, &["--sweep: `A` is not an input", "--vary A"]);
}

#[test]
fn wrong_sweeps_are_refused() {
    let scratch = decay();
    scratch.write("sets.csv", "q\n1\n");
    for (options, words) in [
        ("--sweep k=1:2", "NAME=LO:HI:N"),
        ("--sweep k=1:2:0.1", "no whole number"),
        ("--sweep k=1:2:1", "both LO and HI"),
        ("--sweep k=0:1:3:log", "above 0"),
        ("--sweep q=1:2:2", "--sweep: the model has no `q`"),
        ("--sweep K=1:2:2", "did you mean `k`"),
        ("--params sets.csv", "--params: the model has no `q`"),
        ("--params sets.csv -o sets.csv", "would be overwritten"),
        ("--sweep decay=1:2:2", "is a reaction"),
        ("--sweep k=1:2:2 --sweep k=1:2:2", "swept twice"),
        ("--sweep k=1:2:2 --set k=3", "both swept and given"),
        ("--sweep A=1:2:2 --sweep [A]=1:2:2", "the same initial value"),
        ("--sweep k=1:2:1000000000 --sweep n=1:2:1000000000", "limit"),
    ] {
        scratch.quick_ssa(options).fails(2, &[words]);
    }
}

#[test]
fn tables_of_sets_are_read_as_people_save_them() {
    let scratch = decay();
    let run = |bytes: &[u8]| {
        scratch.write("sets.csv", bytes);
        scratch.quick_ssa("--params sets.csv --end 1 --steps 1").ok().stdout.clone()
    };
    let plain = run(b"k,n\n0.5,10\n1.125,2000\n");
    assert_eq!(Table::parse(&plain).rows[2], [1.125, 2000.0, 0.0, 4000.0]);
    let wide: Vec<u8> =
        "\u{feff}k\tn\r\n0,5\t10\r\n1,125\t2000\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(run(&wide), plain);
    for text in [
        "\u{feff}\"k\",\"n\"\r\n0.5,10\r\n1.125,2e3",
        "sep=;\nk;n\n0,5;10\n;\n\n1,125;2000\n",
        "Rates, 5\" dishes\nYear,2024\n\nk , n,\n 0.5 , 10,\n# the second\n1.125,2000,\n",
        "Scan of May\nk,n\n\"0,5\",10\n\"1,125\",2000\n",
        ",,\n,k,n\n,.5,10\n,k,n\n,+1.125,2000\n",
        "# May\n# k n\n5.0e-01 1.0e+01\n1.125e+00 2.0e+03\n",
        "```csv\nk,n\n0.5,10\n1.125,2000\n```\n",
        "k    n\n0.5  10\n1.125 2000\n",
    ] {
        assert_eq!(run(text.as_bytes()), plain, "{text}");
    }
    scratch.write("sets.csv", "n\n1\n2\n");
    let crossed = scratch.quick_ssa("--sweep k=3:4:2 --params sets.csv --steps 1").table();
    assert_eq!(crossed.header[..2], ["n", "k"]);
    assert_eq!(crossed.column("k"), [3.0, 3.0, 4.0, 4.0, 3.0, 3.0, 4.0, 4.0]);
}

#[test]
fn a_table_that_is_faulty_or_ambiguous_is_refused_at_its_line() {
    let scratch = decay();
    for (text, words) in [
        ("k;n\n1;1,500\n", "line 2: `1,500` is ambiguous"),
        ("k;n\n1;1.500\n", "line 2: `1.500` is ambiguous"),
        ("k;n\n0,5;1.500\n", "the decimal mark is ambiguous"),
        ("k,n\n1,2\n0,5,10\n", "line 3: `10` lies beyond the header's 2 names"),
        ("k,n\n1,2\n\n3,\n", "line 4: `n` has no value"),
        ("k,n\n1,\nk,n\n3,4\n", "line 2: `n` has no value"),
        ("k,n\n1,many\n", "`many`, under `n`, is not a finite number"),
        ("k,n\nNA,NA\n1,2\n", "line 2: `NA`, under `k`, is not a finite number"),
        ("k,n\n1,2\nnan,2\n", "`nan`, under `k`"),
        ("k,n\n1,2\n#DIV/0!,2\n", "line 3: `#DIV/0!`, under `k`"),
        ("k,note\n1,checked\n,none\n2,3\n", "line 3: `k` has no value"),
        ("k,k\n1,2\n", "`k` heads two columns"),
        (",k\n0.5,2\n", "`0.5` stands under no name"),
        ("k,n\n1,5,10\n2,5,20\n", "line 2: `10` lies beyond"),
        ("1,2\n3,4\n", "no row of names"),
        ("k,n\n", "no row of names with numbers below it"),
    ] {
        scratch.write("sets.csv", text);
        scratch.quick_ssa("--params sets.csv").fails(1, &["sets.csv", words]);
    }
}
