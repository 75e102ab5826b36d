//! The command line: statuses, output files, devices, the cache and Ctrl-C.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{HAS_GPU, Model, Output, Scratch};

const RUN: &str = "run model.xml --method ssa";

fn decay() -> Scratch {
    Scratch::with(
        Model::default()
            .species("A", 20.0)
            .parameter("k", 9.0)
            .reaction("decay", "A ->", "(times k A)")
            .xml(),
    )
}

#[test]
fn check_says_what_a_model_holds() {
    let output = Scratch::with(include_str!("../../models/seasonal-epidemic.xml")).run("check model.xml");
    insta::assert_snapshot!(output.ok().stdout);
    let fractional = Model::default().species("A", 0.5).reaction("decay", "A ->", "A");
    assert!(fractional.check().ok().stdout.contains("fractional initial amounts"));
}

#[test]
fn a_wrong_command_line_has_status_2() {
    let scratch = decay();
    let wrong = [
        "--runs 0",
        "--end -1",
        "--end nan",
        "--start 5 --end 5",
        "--steps 0",
        "--dt 0",
        "--steps 2 --dt 1",
        "--dt 1e-300",
        "--set k",
        "--set k=9007199254740993",
        "--scale 0",
        "--threads 0",
        "--colour",
        "-o model.xml",
        "--device cpu --layout warp",
    ];
    for options in wrong {
        scratch.run(&format!("{RUN} {options}")).fails(2, &["error"]);
    }
}

#[test]
fn the_summary_has_its_documented_keys() {
    let scratch = decay();
    scratch.run(&format!("{RUN} --runs 3 --seed 8 --device cpu -o out.csv --summary out.json")).ok();
    let mut summary: serde_json::Value = serde_json::from_str(&scratch.read("out.json")).unwrap();
    for phase in ["read", "generate", "compile", "simulate", "write"] {
        assert!(summary["seconds"][phase].take().as_f64().unwrap() > 0.0, "{phase}");
    }
    assert!(summary["device_name"].is_string());
    let values =
        ["version", "family", "method", "device", "seed", "runs", "result"].map(|key| summary[key].clone());
    assert_eq!(
        serde_json::json!(values),
        serde_json::json!([env!("CARGO_PKG_VERSION"), "reactions", "ssa", "cpu", 8, 3, {"events": 60, "failed": [], "failed_count": 0}])
    );
    assert_eq!(scratch.read("out.csv").lines().count(), 102);
}

#[test]
fn a_failed_run_leaves_an_older_file_intact() {
    let scratch = decay();
    scratch.write("out.csv", "older");
    scratch.run(&format!("{RUN} --set k=-1 --each -o out.csv --summary out.json")).fails(1, &["negative"]);
    assert_eq!(
        (scratch.read("out.csv"), scratch.files("")),
        ("older".to_owned(), vec!["model.xml".to_owned(), "out.csv".to_owned()])
    );
    scratch.run(&format!("{RUN} -o absent/out.csv")).fails(1, &["cannot write absent/out.csv"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    decay().run(&format!("{RUN} -o /dev/full")).fails(1, &["cannot write /dev/full"]);
}

#[test]
fn a_reader_that_stops_early_ends_the_run_quietly() {
    let scratch = decay();
    let mut child = scratch
        .command(&format!("{RUN} --runs 100000000 --each"))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!((first.as_str(), child.wait().unwrap().code()), ("run,time,A", Some(0)));
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_a_long_run_with_status_130_and_no_file() {
    let scratch = Scratch::with(Model::default().species("A", 0.0).reaction("make", "-> A", "1e6").xml());
    let options = format!("{RUN} --runs 1000 -o out.csv --end");
    // Once to fill the cache, so that the signal meets the simulation.
    scratch.run(&format!("{options} 1e-6")).ok();
    std::fs::remove_file(scratch.path("out.csv")).unwrap();
    let mut child = scratch.command(&format!("{options} 1e6")).stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(child.stderr.take().unwrap()).lines();
    messages.next();
    std::thread::sleep(Duration::from_millis(500));
    let pressed = Instant::now();
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(pressed.elapsed() < Duration::from_secs(5));
    assert_eq!(scratch.files(""), ["model.xml"]);
}

#[test]
#[cfg(unix)]
fn the_cache_is_private_reused_and_mended() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let scratch = decay();
    let run = |options: &str| {
        Output::of(
            scratch
                .command(&format!("{RUN} --seed 1 --device cpu {options}"))
                .env("CYTOFORGE_CACHE", "cache"),
        )
    };
    let expected = run("").ok().stdout.clone();
    let [entry] = &scratch.files("cache/compiled")[..] else { panic!("expected one entry") };
    let metadata = |name: &str| std::fs::metadata(scratch.path(format!("cache/compiled/{name}"))).unwrap();
    assert_eq!(metadata("").mode() & 0o777, 0o700);

    let first = metadata(entry).ino();
    run("--end 3 --steps 7 --runs 2").ok();
    assert_eq!((scratch.files("cache/compiled").len(), metadata(entry).ino()), (1, first));
    scratch.write(&format!("cache/compiled/{entry}"), "\x7fELF cut short".repeat(20));
    assert_eq!(run("").ok().stdout, expected);

    std::fs::set_permissions(scratch.path("cache/compiled"), PermissionsExt::from_mode(0o777)).unwrap();
    assert_eq!(run("").ok().says(&["not cached", "other users"]).stdout, expected);
}

#[test]
fn a_missing_compiler_is_explained_and_generate_needs_none() {
    let scratch = decay();
    let run = |arguments: &str| Output::of(scratch.command(arguments).env("CXX", "no-such-compiler"));
    run(&format!("{RUN} --device cpu")).fails(1, &["no usable C++ compiler", "install g++"]);
    run("generate model.xml --method ssa").ok();
    assert!(run("doctor").stdout.contains("install g++"));
}

#[test]
fn without_nvrtc_or_a_gpu_the_cpu_runs_and_says_why() {
    let scratch = decay();
    let run = |arguments: &str| {
        Output::of(scratch.command(arguments).env("CYTOFORGE_NVRTC", "absent/libnvrtc.so.13"))
    };
    let (missing, help) = if *HAS_GPU { ("NVRTC", "pip install") } else { ("no GPU was found", "") };
    run(&format!("{RUN} --runs 100000 --steps 1")).ok().says(&["on the CPU", missing, help]);
    run(&format!("{RUN} --device gpu")).fails(1, &[missing, help]);
    assert!(run("doctor").ok().stdout.contains("pip install"));
}

#[test]
#[cfg(target_os = "linux")]
fn nvrtc_is_looked_for_in_toolkits_conda_and_pip() {
    let places = [
        ("CUDA_HOME", "lib64/libnvrtc.so.12"),
        ("CONDA_PREFIX", "lib/libnvrtc.so.13"),
        ("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"),
        ("VIRTUAL_ENV", "lib/python3.11/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
    ];
    // A stand-in with NVRTC's entry points, which knows every architecture.
    let scratch = Scratch::new();
    let stubs = [
        "CreateProgram",
        "CompileProgram",
        "GetProgramLogSize",
        "GetProgramLog",
        "GetCUBINSize",
        "GetCUBIN",
        "DestroyProgram",
    ];
    let source = "extern \"C\" { int nvrtcVersion(int* a, int* b) { *a = 12; *b = 99; return 0; }
        int nvrtcGetNumSupportedArchs(int* n) { *n = 200; return 0; }
        int nvrtcGetSupportedArchs(int* all) { for (int i = 0; i < 200; ++i) all[i] = i; return 0; }";
    scratch.write(
        "stub.cpp",
        format!("{source}{} }}", stubs.map(|name| format!("int nvrtc{name}() {{ return 1; }}")).concat()),
    );
    Output::of(
        std::process::Command::new("c++")
            .args(["-shared", "-fPIC", "stub.cpp", "-o", "stub.so"])
            .current_dir(scratch.path("")),
    )
    .ok();
    for (index, (variable, place)) in places.into_iter().enumerate() {
        let (prefix, library) = (scratch.path(index.to_string()), scratch.path(format!("{index}/{place}")));
        std::fs::create_dir_all(library.parent().unwrap()).unwrap();
        std::fs::copy(scratch.path("stub.so"), &library).unwrap();
        let mut doctor = scratch.command("doctor");
        for other in ["CYTOFORGE_NVRTC", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"] {
            doctor.env_remove(other);
        }
        let report = Output::of(doctor.env(variable, prefix)).stdout;
        assert!(report.contains(&format!("12.99 at {}", library.display())), "{report}");
    }
}
