//! The library, against the command line.

use cytoforge::{ErrorKind, Model, Options, Program};

use crate::support::{Output, Scratch};

const INNER: &str = "CYTOFORGE_TEST_INNER";
const BEGIN_AND_END: &str = "<library></library>";

/// The handlers of the signals that the command line takes over.
#[cfg(target_os = "linux")]
fn handlers() -> Vec<usize> {
    let handler = |signal| {
        // SAFETY: all zeros are a valid action, and with no new one this only reads the old.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction
        }
    };
    [libc::SIGINT, libc::SIGTERM, libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT]
        .map(handler)
        .into()
}

/// It starts itself again as a process of its own, to see all that is printed and to set the cache.
#[test]
#[cfg(target_os = "linux")]
fn every_family_gives_what_the_command_does_in_silence() {
    if std::env::var_os(INNER).is_none() {
        let mut inner = std::process::Command::new(std::env::current_exe().unwrap());
        inner.args([
            "--exact",
            "library::every_family_gives_what_the_command_does_in_silence",
            "--nocapture",
        ]);
        let output = Output::of(inner.env(INNER, "1").env("CYTOFORGE_CACHE", env!("CARGO_TARGET_TMPDIR")));
        assert!(output.ok().stdout.contains(BEGIN_AND_END), "{}", output.stdout);
        return assert_eq!(output.stderr, "");
    }
    let before = handlers();
    print!("{}", &BEGIN_AND_END[..9]);
    std::io::Write::flush(&mut std::io::stdout()).unwrap();
    let cases = [
        ("toggle-switch", "reactions"),
        ("circles", "agents"),
        ("two-valleys", "pdp"),
        ("infection", "membranes"),
        ("snp-generator", "spiking"),
    ];
    let options = Options::new().with("steps", 3).with("seed", 5).with("device", "cpu");
    for (name, family) in cases {
        let (scratch, path) = Scratch::example(name);
        let expected =
            scratch.run(&format!("run {path} --steps 3 --seed 5 --device cpu")).ok().stdout.clone();
        let model = Model::load(scratch.path(&path)).unwrap();
        let results = model.run(&options).unwrap();
        assert_eq!((model.family(), results.output(), results.seed()), (family, &expected[..], 5));
        assert_eq!(results.columns().join(","), expected.lines().next().unwrap());
        assert_eq!(results.numbers(&results.columns()[0]).unwrap().len(), expected.lines().count() - 1);
        assert!(results.summary_json().contains(family));
        model.generate(scratch.path("out"), &Options::new()).unwrap();
        let program = Program::open(scratch.path("out")).unwrap();
        std::thread::scope(|scope| {
            let runs = [(); 2].map(|()| scope.spawn(|| program.run(&options).unwrap()));
            assert!(runs.into_iter().all(|run| run.join().unwrap().output() == expected), "{name}");
        });
    }
    formulas_and_failed_sets();
    println!("{}", &BEGIN_AND_END[9..]);
    assert_eq!(handlers(), before);
}

fn formulas_and_failed_sets() {
    let (scratch, path) = Scratch::example("sat-random");
    let answer = Model::load(scratch.path(&path)).unwrap().run(&Options::new()).unwrap();
    assert!(answer.output().starts_with("s ") && answer.columns().is_empty());

    let (scratch, path) = Scratch::example("enzyme");
    let model = Model::load_with(scratch.path(path), &Options::new().with("method", "ssa")).unwrap();
    let error = model
        .run(&Options::new().with("sweep", "k_cat=-1:1:2").with("steps", 1).with("end", 50))
        .unwrap_err();
    let product = error.partial_results().unwrap().numbers("P").unwrap();
    assert!(error.to_string().contains("1 of 2 parameter sets failed"));
    assert!(product[0].is_nan() && product[2] == 0.0 && product[3] > 0.0, "{product:?}");
}

#[test]
fn faults_are_data() {
    let scratch = Scratch::with("@model<membrane_division>\ndef main() { @mu = []'1; @ms(1) = a*n; }");
    let path = scratch.path("model.xml");
    let error = Model::load(&path).unwrap_err();
    let fault = &error.messages()[0];
    assert_eq!(
        (error.kind(), fault.file(), fault.line(), fault.column()),
        (ErrorKind::Failed, Some(&*path), Some(2), Some(37))
    );
    assert_eq!(error.to_string(), format!("{}:2:37: error: `n` has no value", path.display()));

    // The options of loading last, until a later one takes their place.
    let model = Model::load_with(&path, &Options::new().with("set", "n=7")).unwrap();
    for (later, copies) in [(Options::new(), 7), (Options::new().with("set", "n=9"), 9)] {
        model.generate(scratch.path("out"), &later).unwrap();
        let manifest: serde_json::Value = serde_json::from_str(&scratch.read("out/program.json")).unwrap();
        assert_eq!(manifest["options"]["set"], serde_json::json!([["n", f64::from(copies)]]));
    }
    let wrong = [
        Options::new().with("run", 3),
        Options::new().with("runs", "--help"),
        Options::new().with("end", 3),
        Options::new().with("output", "x.csv"),
        Options::new().with("gpus", "all"),
        Options::new().with_flag("help"),
        Options::new().with_flag(""),
    ];
    for options in wrong {
        let error = model.run(&options).unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.partial_results().is_none(), "{error}");
    }
    assert!(Program::open(scratch.path("")).unwrap_err().to_string().contains("program.json"));
}

/// Callers rely on these traits, which a change of a private field could take away.
const _: fn() = || {
    fn crosses_threads<T: Send + Sync + Clone + std::panic::UnwindSafe + 'static>() {}
    crosses_threads::<(Model, Program, Options, cytoforge::Results, cytoforge::Error, cytoforge::Message)>();
};
