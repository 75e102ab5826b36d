//! What a machine can do to a command: kill it, fill its disk, close its pipes, or leave it little memory.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::support::{Output, Scratch, can_test, wait_until};

const RUN: &str = "run enzyme.xml --method ssa --seed 1 --device cpu";

fn with_example(name: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("example {name}")).ok();
    scratch
}

/// An agent model needs the C++ library, which the quick compiler leaves out.
fn start(scratch: &Scratch, arguments: &str) -> Command {
    if arguments.contains("XMLModelFile") {
        scratch.command(arguments)
    } else {
        scratch.quick_command(arguments)
    }
}

/// The same command, started by a shell's script in which it is `"$@"`.
fn within(shell: &[&str], script: &str, inner: &Command) -> Command {
    let mut command = Command::new(shell[0]);
    command.args(&shell[1..]).args(["-c", script, "sh"]).arg(inner.get_program()).args(inner.get_args());
    command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.current_dir(inner.get_current_dir().unwrap());
    command
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn a_kill_during_a_write_leaves_the_older_file_and_nothing_piles_up() {
    let scratch = with_example("enzyme");
    scratch.write("out.csv", "older");
    for _ in 0..2 {
        let mut endless = scratch.quick_command(&format!("{RUN} --each --runs 2000000000 -o out.csv"));
        let child = endless.stderr(Stdio::null()).spawn().unwrap();
        let folder = scratch.path("").canonicalize().unwrap();
        wait_until("rows are written", || {
            let open = std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
            let mut here =
                open.filter(|file| file.path().read_link().is_ok_and(|to| to.starts_with(&folder)));
            here.any(|file| file.path().metadata().is_ok_and(|found| found.len() > 10_000))
        });
        kill(child);
        assert_eq!(scratch.read("out.csv"), "older");
    }
    scratch.quick(&format!("{RUN} -o out.csv")).ok();
    assert_eq!(scratch.files(""), ["enzyme.xml", "out.csv"]);
}

#[test]
fn a_kill_during_a_compile_leaves_no_process_file_or_entry() {
    let scratch = with_example("enzyme");
    // Like g++ it has a child do the work. That writes half a library and a temporary file, and never ends.
    let script = r#"#!/bin/sh
        case " $* " in *" -o "*) ;; *) exec c++ "$@" ;; esac
        sh -c 'echo half >program.so; mktemp; echo $$ >"$0.new"; mv "$0.new" "$0"; exec sleep 600' "$0.worker"
        "#;
    scratch.write("slow", script);
    std::fs::set_permissions(scratch.path("slow"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let mut command = scratch.command(RUN);
    command
        .env("CXX", scratch.path("slow"))
        .env("TMPDIR", scratch.path("tmp"))
        .env("CYTOFORGE_CACHE", "cache");
    let child = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until("the compiler starts", || scratch.path("slow.worker").exists());
    kill(child);
    let status = format!("/proc/{}/status", scratch.read("slow.worker").trim());
    wait_until("the compiler ends", || {
        !std::fs::read_to_string(&status).is_ok_and(|text| !text.contains("zombie"))
    });
    wait_until("its files go", || scratch.files("tmp").is_empty());
    assert_eq!(scratch.files("cache/compiled"), [""; 0]);

    scratch.edit("slow", "exec sleep 600", "kill -KILL $PPID");
    Output::of(command.stderr(Stdio::piped())).fails(1, &["was killed", "out of memory"]);
    assert_eq!((scratch.files("tmp").len(), scratch.files("cache/compiled").len()), (0, 0));
}

#[test]
fn a_folder_whose_writing_was_cut_short_does_not_run() {
    let scratch = with_example("enzyme");
    scratch.run("generate enzyme.xml -o out").ok();
    std::fs::create_dir(scratch.path("out/.unfinished")).unwrap();
    scratch.write("out/.unfinished/program.json", scratch.read("out/program.json"));
    scratch.run("run out").fails(1, &["cut short", "generate it again"]);
    scratch.run("generate enzyme.xml -o out").ok();
    assert!(!scratch.path("out/.unfinished").exists());
}

#[test]
fn a_full_or_read_only_disk_is_named_and_spoils_nothing() {
    const SHELL: [&str; 4] = ["unshare", "--map-root-user", "--mount", "sh"];
    let scratch = with_example("enzyme");
    scratch.run("example life").ok();
    std::fs::create_dir(scratch.path("disk")).unwrap();
    // `disk` is filled after `before` but for a page. What is on it in the end is listed in `left`.
    let on_disk = |before: &str, command: &Command| {
        let script = format!(
            r#"mount -t tmpfs -o size=400k,mode=700 none disk || exit 99; {before}
            list() {{ find disk -type f ! -name filler -exec cksum {{}} + | sort; }}
            (head -c 400k /dev/zero >disk/filler; truncate -s -4k disk/filler) 2>/dev/null
            list >before; "$@"; status=$?; list >after; exit $status"#
        );
        let output = Output::of(&mut within(&SHELL, &script, command));
        assert_eq!(scratch.read("after"), scratch.read("before"), "{command:?}");
        output
    };
    let probe = within(&SHELL, "mount -t tmpfs none disk", &scratch.command("")).output();
    if !can_test(probe.is_ok_and(|probe| probe.status.success()), "`unshare` to mount a small disk") {
        return;
    }
    let table = scratch.quick(RUN).ok().stdout.clone();
    for (before, arguments) in [
        ("echo older >disk/out.csv", format!("{RUN} --runs 9 --each -o disk/out.csv")),
        ("", format!("{RUN} --runs 900 --each -o disk/out.parquet")),
        (
            r#""$1" generate enzyme.xml -o disk/out"#,
            "generate enzyme.xml --method ssa -o disk/out".to_owned(),
        ),
        (
            "",
            "run life/XMLModelFile.xml --device cpu --steps 1 --snapshots disk/out -o disk/out.csv"
                .to_owned(),
        ),
        ("", "example keratinocyte -o disk".to_owned()),
    ] {
        on_disk(before, &start(&scratch, &arguments)).says(&["cannot write disk/", "No space left"]);
    }
    let mut command = scratch.quick_command(RUN);
    assert_eq!(on_disk("", command.env("CYTOFORGE_CACHE", "disk")).ok().stdout, table);
    let read_only = "mkdir -m 700 disk/compiled; mount -o remount,ro disk";
    assert_eq!(on_disk(read_only, &command).ok().stdout, table);
    on_disk("", command.env("TMPDIR", "disk"))
        .fails(1, &["temporary folder disk", "No space left", "TMPDIR"]);
}

#[test]
fn a_limit_on_the_size_of_files_is_an_error_like_a_full_disk() {
    let scratch = with_example("enzyme");
    let limited = |command: &Command| Output::of(&mut within(&["sh"], r#"ulimit -f 40; exec "$@""#, command));
    let mut command = scratch.quick_command(&format!("{RUN} --runs 99 --each -o out.csv"));
    let table = Output::of(&mut command).ok().stdout.clone() + &scratch.read("out.csv");
    limited(&command).fails(1, &["cannot write out.csv", "too large"]);
    // Each of the sources fits, but not what the compiler makes of them.
    limited(command.env("CYTOFORGE_CACHE", "cache")).fails(1, &["cannot compile in the temporary folder"]);
    assert_eq!((scratch.read("out.csv"), scratch.files("cache/compiled").len()), (table, 0));
}

#[test]
#[ignore = "slow"]
fn closed_pipes_end_every_command_quietly() {
    let scratch = with_example("enzyme");
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let mut commands = ["--help", "doctor", "example", "check enzyme.xml", "generate enzyme.xml", RUN]
        .map(str::to_owned)
        .to_vec();
    scratch.quick(&format!("{RUN} --shard 1/1 -o part")).ok();
    scratch.quick(&format!("{RUN} -o table.csv")).ok();
    let submit = RUN.replace("run", "submit") + " --shards 2 -o out.csv --dry-run";
    let others = [
        "check enzyme.xml --json",
        "templates",
        "completions bash",
        "merge part",
        "report table.csv",
        &submit,
    ];
    commands.extend(others.map(str::to_owned));
    for (example, options) in [
        ("life", "--steps 2"),
        ("two-valleys", "--steps 2"),
        ("infection", "--trace"),
        ("snp-generator", "--trace"),
        ("sat-random", ""),
    ] {
        let model = scratch.run(&format!("example {example}")).stdout;
        commands.push(format!("run {model} --device cpu --seed 1 {options}"));
    }
    for arguments in commands {
        let output = Output::of(start(&scratch, &arguments).stdout(closed()));
        assert!(!output.ok().stderr.contains("error"), "{arguments}: {}", output.stderr);
        let unheard = Output::of(start(&scratch, &arguments).stderr(closed()));
        assert_eq!(unheard.ok().stdout, Output::of(&mut start(&scratch, &arguments)).stdout, "{arguments}");
        if arguments != "--help" {
            let full = std::fs::File::create("/dev/full").unwrap();
            Output::of(start(&scratch, &arguments).stdout(full)).fails(1, &["No space left"]);
        }
    }
    for (arguments, status) in [("check absent.xml", 1), ("run enzyme.xml --runs 0", 2)] {
        Output::of(scratch.command(arguments).stdout(closed()).stderr(closed())).fails(status, &[]);
    }
}

#[test]
fn processes_share_a_cache_whatever_its_entries_have_suffered() {
    let scratch = with_example("enzyme");
    let table = scratch.quick(RUN).ok().stdout.clone();
    let run = || Output::of(scratch.quick_command(RUN).env("CYTOFORGE_CACHE", "cache")).ok().stdout.clone();
    let run_two = || {
        let tables =
            std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(run)).map(|one| one.join().unwrap()));
        assert_eq!(tables, [&table[..]; 2]);
    };
    run_two();
    let [entry] = &scratch.files("cache/compiled")[..] else { panic!("expected one entry") };
    let path = scratch.path("cache/compiled").join(entry);
    let mut bytes = std::fs::read(&path).unwrap();
    // It is still a library, but one that would crash.
    let length = bytes.len();
    bytes[length / 4..length / 2].fill(0xcc);
    std::fs::write(&path, &bytes).unwrap();
    run_two();
    assert_ne!(std::fs::read(&path).unwrap(), bytes);
    assert_eq!(scratch.files("cache/compiled").len(), 1);
}

/// `enough` is far less than an ensemble's results take. With less still, a run is right or says what it lacks.
#[test]
#[cfg(debug_assertions)]
fn too_little_memory_on_the_gpu_means_batches_or_a_clear_message() {
    for (example, options, enough) in [
        ("enzyme", "--method ssa --end 0.1 --steps 20 --runs 300 --each --layout thread", 7500),
        ("toggle-switch", "--end 1 --steps 20 --sweep K=30:40:300", 7500),
        ("life width=32", "--steps 1 --select sum(cell.alive)", 500_000),
        ("two-valleys", "--steps 2 --runs 200 --each --select Hare{*} --layout run", 7500),
        ("infection", "--steps 6", 16_000),
        ("sat-random", "", 2000),
        ("snp-generator", "--steps 5 --runs 2000 --select out", 2500),
        ("snp-subset-sum n=5", "--method explore", 32_000),
    ] {
        let scratch = Scratch::new();
        let model = scratch.run(&format!("example {example}")).stdout;
        let on_card = |bytes: usize| {
            let mut command = start(&scratch, &format!("run {model} {options} --seed 1 --device gpu"));
            Output::of(
                command.env("CYTOFORGE_EMULATE_GPU", "1").env("CYTOFORGE_EMULATE_MEMORY", bytes.to_string()),
            )
        };
        let table = on_card(1 << 30).ok().stdout.clone();
        for bytes in [enough, enough / 4, enough / 16] {
            let output = on_card(bytes);
            if bytes == enough || output.status == Some(0) {
                assert_eq!(output.ok().stdout, table, "{example} in {bytes} bytes");
            } else {
                assert_eq!(output.status, Some(1), "{example} in {bytes} bytes");
                assert!(
                    ["memory", "MiB"].iter().any(|word| output.stderr.contains(word)),
                    "{}",
                    output.stderr
                );
            }
        }
        assert_eq!(on_card(0).status, Some(1), "{example}");
    }
}
