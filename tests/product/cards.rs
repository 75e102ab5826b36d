//! Cards that are busy, full, small or unlike ours, through `tests/native/stand_in_driver.cpp`.

use std::process::Command;
use std::sync::LazyLock;

use crate::saved::seeds;
use crate::support::{Output, Scratch, repository};

/// A job for which `auto` wants the GPU.
const RUN: &str = "run enzyme.xml --method ssa --runs 64 --end 1 --steps 2 --seed 1 --threads 1";

/// The stand-in, and the same as a toolkit's stub.
static LIBRARIES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let (scratch, source) = (Scratch::new(), repository().join("tests/native/stand_in_driver.cpp"));
    ["-DWORKS", "-DSTUB"].map(|kind| {
        let mut compiler = Command::new("c++");
        Output::of(compiler.args([kind, "-shared", "-fPIC", "-o"]).arg(scratch.path("out")).arg(&source))
            .ok();
        std::fs::read(scratch.path("out")).unwrap()
    })
});

/// A machine with the stand-in, and with a toolkit's stub ahead of it on the loader's path.
struct Machine {
    scratch: Scratch,
    /// Makes the commands. The quick compiler cannot link an agent model's host functions.
    command: fn(&Scratch, &str) -> Command,
}

impl Machine {
    fn new() -> Self {
        let scratch = seeds();
        for (folder, name, library) in [("driver", "libcuda.so.1", 0), ("stubs", "libcuda.so", 1)] {
            std::fs::create_dir(scratch.path(folder)).unwrap();
            scratch.write(&format!("{folder}/{name}"), &LIBRARIES[library]);
        }
        Self { scratch, command: Scratch::quick_command }
    }

    /// `settings` are the stand-in's variables without their prefix, as in `FREE_MIB=9 FAILS=cuInit:3`.
    fn run(&self, settings: &str, arguments: &str) -> Output {
        let (scratch, mut command) = (&self.scratch, (self.command)(&self.scratch, arguments));
        let folders = std::env::join_paths([scratch.path("stubs"), scratch.path("driver")]).unwrap();
        command.env("LD_LIBRARY_PATH", folders).env("CYTOFORGE_NVRTC", scratch.path("driver/libcuda.so.1"));
        for (name, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
            command.env(format!("STAND_IN_{name}"), value);
        }
        Output::of(&mut command)
    }

    /// Holds `auto` to the CPU's bytes and to a warning, and `--device gpu` to an error. Both say the `words`.
    #[track_caller]
    fn falls_back(&self, settings: &str, job: &str, on_cpu: &Output, words: &[&str]) -> Output {
        let auto = self.run(settings, job);
        auto.ok().says(&["warning: the stand-in card cannot be used, so the CPU runs this"]).says(words);
        assert_eq!(auto.stdout, on_cpu.ok().stdout, "{settings}");
        self.run(settings, &format!("{job} --device gpu")).fails(1, words);
        auto
    }

    fn on_cpu(&self, job: &str) -> Output {
        self.run("", &format!("{job} --device cpu"))
    }
}

#[test]
fn auto_takes_the_cpu_if_the_card_is_busy_full_or_too_small() {
    let machine = Machine::new();
    let on_cpu = machine.on_cpu(RUN);
    let cases: [(_, &[_]); _] = [
        ("FAILS=cuDevicePrimaryCtxRetain:46", &["error 46", "only one process at a time"]),
        ("FAILS=cuDevicePrimaryCtxRetain:2", &["error 2", "end what else uses the card"]),
        ("FAILS=cuCtxSetLimit:2", &["too little memory"]),
        ("SLOTS=9000 SHARED_KIB=64", &["it needs 71 KiB for 9000 slots, and a block has 64 KiB"]),
        ("SLOTS=4 FAULT=702", &["error 702", "help: the display's watchdog"]),
    ];
    for (settings, words) in cases {
        machine.falls_back(settings, RUN, &on_cpu, words).says(&["on the CPU"]);
    }
    let full = machine.run("FREE_MIB=100", RUN);
    assert_eq!(full.ok().says(&["only 100 MiB", "the context is released"]).stdout, on_cpu.stdout);

    // Files that the GPU has begun are begun again.
    for (settings, name) in [("SLOTS=4 FAULT=702", "auto"), ("FAILS=cuInit:100", "cpu")] {
        machine.run(settings, &format!("{RUN} -o {name}.csv --plot {name}.svg")).ok().says(&["on the CPU"]);
    }
    let read = |name: &str| machine.scratch.read(name);
    assert_eq!((read("auto.csv"), read("auto.svg")), (on_cpu.stdout.clone(), read("cpu.svg")));
    machine.run("SLOTS=4 FAULT=702", &format!("{RUN} --shard 1/1 -o part")).ok();
    assert_eq!(machine.scratch.run("merge part").ok().stdout, on_cpu.stdout);

    // The same run fits a larger card. A kernel's own fault is not hidden.
    machine.run("SLOTS=9000 SHARED_KIB=99", RUN).fails(1, &["could not run the program: error 719"]);
}

#[test]
fn any_code_of_the_driver_is_reported() {
    let machine = Machine::new();
    let functions = "cuInit cuDeviceGetAttribute cuDevicePrimaryCtxRetain cuModuleLoadData cuMemAlloc_v2 \
                     cuLaunchKernel cuStreamSynchronize cuMemcpyDtoH_v2 cuMemGetInfo_v2";
    let codes: [(_, &[_]); _] = [
        (36, &["CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER (error 36)", "update the NVIDIA driver"]),
        (226, &["error 226"]),
        (919, &["error 919"]),
        (-7, &["error -7"]),
    ];
    for (function, (code, words)) in functions.split_whitespace().zip(codes.into_iter().cycle()) {
        machine
            .run(&format!("SLOTS=4 FAILS={function}:{code}"), &format!("{RUN} --device gpu"))
            .fails(1, words);
    }
}

#[test]
fn doctor_sees_past_a_stub_and_names_the_nvrtc_that_a_card_needs() {
    let machine = Machine::new();
    let cases: [(_, &[_]); _] = [
        (
            "WATCHDOG=1 SHARED_KIB=64",
            &["stand-in card", "64 KiB of shared", "watchdog", "run on the GPU and"],
        ),
        ("CUDA=11080", &["the NVIDIA driver runs only CUDA 11"]),
        (
            "CAPABILITY=120 CUDA=12090 NVRTC=12040",
            &["version 12.4, which cannot compile for compute capability 12.0", "-cu12>=12.8,<13'"],
        ),
        ("CAPABILITY=120 NVRTC=12040", &["get NVRTC 13.0", "'nvidia-cuda-nvrtc>=13.0,<14'"]),
        ("CAPABILITY=130 CUDA=13040", &["get NVRTC 13.4", "'cuda-nvrtc>=13.4,<14'"]),
        ("CAPABILITY=70", &["get NVRTC 12.0"]),
        ("NVRTC=11080", &["version 11.8, and 12 or later is needed", "get NVRTC 13.0"]),
    ];
    for (settings, words) in cases {
        let report = machine.run(settings, "doctor").ok().stdout.clone();
        assert!(words.iter().all(|word| report.contains(word)), "{settings}: {report}");
    }
    // Some containers give the stub the driver's own name.
    machine.scratch.write("stubs/libcuda.so.1", &LIBRARIES[1]);
    assert!(machine.run("", "doctor").stdout.contains("take the CUDA toolkit's `stubs` folder out"));
}

#[test]
#[ignore = "slow"]
fn fits_and_sweeps_of_agents_take_the_cpu_too() {
    let machine = Machine { command: Scratch::command, ..Machine::new() };
    machine.scratch.run("example receptor").ok();
    machine.scratch.run("example circles agents=1024").ok();
    machine.scratch.write("counts.csv", "time,P\n0.5,1\n1,2\n");
    let jobs = [
        "fit receptor/problem.yaml --starts 64 --max-iterations 1",
        "fit enzyme.xml --method ssa --data counts.csv --estimate k_cat=0.1:1 --particles 50 --simulations 600",
        "run circles/XMLModelFile.xml --steps 1 --sweep REPULSION=0.02:0.08:2 --select mean(circle.drift)",
    ];
    for job in jobs.map(|job| format!("{job} --seed 1 --threads 1")) {
        let on_cpu = machine.on_cpu(&job);
        machine.falls_back("FAILS=cuMemAlloc_v2:2", &job, &on_cpu, &["too little memory"]);
        machine.falls_back("FAILS=cuDevicePrimaryCtxRetain:46", &job, &on_cpu, &["error 46"]);
    }

    // The card has room for the program, but not for the model's buffers.
    let scratch = &machine.scratch;
    let model = scratch.read("circles/XMLModelFile.xml").replace(">1024<", ">33554432<");
    scratch.write("circles/XMLModelFile.xml", model);
    scratch.write(
        "circles/functions.c",
        scratch.read("circles/functions.c").replace("xmachine_memory_circle_MAX", "99"),
    );
    let job = format!("{} --seed 1 --threads 1", jobs[2]);
    let words = ["1024 MiB more are needed, and 900 MiB are free", "lower a <gpu:bufferSize>"];
    machine.falls_back("FREE_MIB=900", &job, &machine.on_cpu(&job), &words);
}
