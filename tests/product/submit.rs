//! `submit`: its scripts, and a real Slurm of one node.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::saved::seeds;
use crate::support::{Output, Scratch, can_test, repository, wait_until};

/// A shell, and the `#SBATCH` lines, would each make something else of it.
const AWKWARD: &str = "it's \"50%j\" #$(touch oops) `x` {1..2}*.csv";

/// The array's script and the merge's.
fn scripts(command: &mut Command) -> Vec<String> {
    let printed = Output::of(command.arg("--dry-run")).ok().stdout.clone();
    printed.split("#!").skip(1).map(|script| format!("#!{script}")).collect()
}

#[test]
fn a_dry_run_prints_what_is_asked_of_slurm_and_writes_nothing() {
    let scratch = seeds();
    let before = scratch.files("");
    let submit = |options: &str| {
        let command = format!("submit enzyme.xml --method ssa --runs 90 --shards 8 -o out.csv {options}");
        let directives = |script: &String| {
            let lines = script.lines().filter_map(|line| line.strip_prefix("#SBATCH "));
            lines
                .filter(|line| {
                    !["--output", "--job-name", "--open", "--n"].iter().any(|start| line.starts_with(start))
                })
                .collect::<Vec<_>>()
                .join(" ")
        };
        let scripts = scripts(&mut scratch.command(&command));
        let device = scripts[0].split("--device=").nth(1).unwrap()[..3].to_owned();
        [device, directives(&scripts[0]), directives(&scripts[1])]
    };
    const AFTER: &str = "--dependency=afterany:ARRAY_JOB";
    assert_eq!(submit(""), ["cpu", "--array=1-8", AFTER]);
    assert_eq!(submit("--layout warp"), ["gpu", "--gres=gpu:1 --array=1-8", AFTER]);
    assert_eq!(
        submit("--gpus 2 --threads 4 --partition a --time 9 --at-once 3 --merge-sbatch --partition=b"),
        [
            "gpu",
            "--gres=gpu:2 --cpus-per-task=4 --partition=a --time=9 --array=1-8%3",
            &format!("--partition=a --time=9 --partition=b {AFTER}")
        ]
    );
    assert_eq!(
        submit("--sbatch --gres=gpu:a100:1 --sbatch account=lab"),
        ["gpu", "--gres=gpu:a100:1 --account=lab --array=1-8", &format!("--account=lab {AFTER}")]
    );
    assert_eq!(scratch.files(""), before);
}

#[test]
fn the_tasks_get_a_copy_of_the_times_and_the_merge_saves_the_states() {
    let scratch = seeds();
    scratch.write("times.txt", "1\n2\n");
    let command = "submit enzyme.xml --times @times.txt --at 1:S=0 --save-state end --shards 2 -o out.csv";
    let scripts = scripts(&mut scratch.command(command));
    for word in ["/inputs/times/times.txt", "--at=1:S=0", "--save-state=end"] {
        assert!(scripts[0].contains(word), "{word} is not in {}", scripts[0]);
    }
    assert!(!scripts[0].contains("@times.txt") && scripts[1].contains("--save-state=end"), "{scripts:?}");
}

#[test]
fn what_would_fail_in_every_task_is_refused_before_the_queue() {
    let scratch = seeds();
    for (options, status, words) in [
        ("enzyme.xml --select nothing", 2, "`nothing`"),
        ("enzyme.xml --snapshots it", 2, "does not apply"),
        ("enzyme.xml --shard 1/2", 2, "--shard cannot go with `submit`"),
        ("enzyme.xml --sbatch --array=1", 2, "does not let --array"),
        ("enzyme.xml --params absent.csv", 1, "cannot read absent.csv"),
        ("enzyme.xml --plot a.svg --plot-figure membranes", 2, "shards do not keep"),
        ("relay.txt --method explore", 2, "`explore`"),
        ("XMLModelFile.xml --state relay.txt", 1, "neither XML nor a table"),
    ] {
        scratch.run(&format!("submit {options} --shards 2 -o out.csv --dry-run")).fails(status, &[words]);
    }
    scratch.run("submit formula.cnf --shards 2 -o a.parquet --dry-run").fails(2, &["Parquet is for a table"]);
    scratch.run("submit enzyme.xml --shards 2 --dry-run").fails(2, &["--output"]);
    let mut command = scratch.command("submit enzyme.xml --shards 2 -o out.csv");
    Output::of(command.env("PATH", "")).fails(1, &["cannot run Slurm's `sbatch`", "--dry-run"]);
    Output::of(command.args(["--partition", "a\nrm b"])).fails(2, &["control character"]);
}

/// Without Slurm the scripts and the copies are still made, so a shell can stand in for it.
#[test]
fn the_scripts_run_from_copies_of_every_kind_of_input() {
    let jobs = [
        "enzyme.xml --method ssa --end 1 --runs 3 --params sets.csv --templates mine",
        "program --end 1 --runs 5 --report page.html --plot plot.svg",
        "two-valleys.pli --steps 2 --runs 5 --params parameters.csv --select Hare{*}",
        "formula.cnf",
    ];
    for job in jobs {
        let scratch = seeds();
        scratch.run("generate enzyme.xml --method ssa -o program").ok();
        scratch.run("templates reactions/ssa.cu.tera -o mine").ok();
        let whole = scratch.quick(&format!("run {job} --seed 4 --device cpu")).ok().stdout.clone();
        let mut submit = scratch.command(&format!("submit {job} --seed 4 --shards 2 -o"));
        let scripts = scripts(scratch.command(&format!("submit {job} --seed 4 --shards 2 -o")).arg(AWKWARD));
        Output::of(submit.arg(AWKWARD).env("PATH", "")).fails(1, &["`sbatch`"]);
        for name in scratch.files("").into_iter().filter(|name| !name.ends_with(".shards")) {
            std::fs::remove_file(scratch.path(&name))
                .or_else(|_| std::fs::remove_dir_all(scratch.path(&name)))
                .unwrap();
        }
        for (script, task) in [(&scripts[0], "2"), (&scripts[0], "1"), (&scripts[1], "")] {
            let (mut bash, like) = (Command::new("bash"), scratch.quick_command(""));
            bash.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
            Output::of(bash.args(["-c", script]).env("SLURM_ARRAY_TASK_ID", task)).ok();
        }
        let pictures = ["page.html", "plot.svg"].into_iter().filter(|name| job.contains(name));
        let made =
            [AWKWARD.to_owned(), format!("{AWKWARD}.shards")].into_iter().chain(pictures.map(str::to_owned));
        assert_eq!((scratch.read(AWKWARD), scratch.files("")), (whole, made.collect()), "{job}");
    }
}

#[test]
fn a_sweep_that_fails_in_part_gets_its_pictures_and_a_missing_shard_does_not() {
    let scratch = seeds();
    let job = "submit enzyme.xml --method ssa --end 1 --sweep k_cat=-1:1:2 --seed 1 --shards 2 -o a.csv --plot a.svg";
    let scripts = scripts(&mut scratch.command(job));
    Output::of(scratch.command(job).env("PATH", "")).fails(1, &["`sbatch`"]);
    let run = |script: &str, task: &str| {
        let (mut bash, like) = (Command::new("bash"), scratch.quick_command(""));
        bash.envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Output::of(bash.args(["-c", script]).env("SLURM_ARRAY_TASK_ID", task))
    };
    scratch.write("a.csv", "time,older\n0,1\n");
    run(&scripts[0], "2").ok();
    run(&scripts[1], "").fails(1, &["missing"]);
    assert!(!scratch.path("a.svg").exists());
    assert_eq!(run(&scripts[0], "1").status, Some(1));
    assert_eq!(run(&scripts[1], "").status, Some(1));
    assert!(scratch.read("a.svg").contains(">k_cat<"));
}

struct Slurm {
    daemons: Child,
    folder: Scratch,
}

impl Slurm {
    fn start() -> Option<Self> {
        let probe =
            Command::new("unshare").args(["--uts", "--pid", "--fork", "/usr/sbin/slurmd", "-V"]).output();
        can_test(probe.is_ok_and(|probe| probe.status.success()), "Slurm's daemons, and root")
            .then_some(())?;
        let (folder, mut script) = (Scratch::new(), Command::new(repository().join("tests/slurm.sh")));
        let daemons =
            script.arg(folder.path("")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut slurm = Self { daemons, folder };
        let said = BufReader::new(slurm.daemons.stdout.take().unwrap()).lines().next();
        assert_eq!(said.map(Result::unwrap).as_deref(), Some("ready"));
        Some(slurm)
    }

    fn serve(&self, command: &mut Command) -> Output {
        Output::of(command.env("SLURM_CONF", self.folder.path("slurm.conf")))
    }

    fn ask(&self, program: &str, arguments: &str) -> String {
        self.serve(Command::new(program).args(arguments.split(' '))).ok().stdout.clone()
    }

    /// The tasks and jobs that are left, each as `N/A` or its place in an array.
    fn wait_for_queue(&self, expected: &[&str]) {
        wait_until(&format!("the queue holds {expected:?}"), || {
            let queue = self.ask("squeue", "--noheader --array --format=%K");
            let mut left: Vec<_> = queue.lines().collect();
            left.sort();
            left == expected
        });
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        drop(self.daemons.stdin.take());
        let _ = self.daemons.wait();
    }
}

/// The second task stops before its fifth run while there is a file `hold`.
const HOLD: &str = r#"void begin() {
    const char* task = getenv("SLURM_ARRAY_TASK_ID");
    FILE* runs = fopen(task && *task == '2' ? "second" : "others", "a");
    fputc('.', runs);
    const bool is_fifth = task && *task == '2' && ftell(runs) == 5;
    fclose(runs);
    if (is_fifth) system("while [ -e hold ]; do sleep 0.1; done");"#;

#[test]
#[ignore = "slow"]
fn a_task_that_is_killed_is_submitted_again_alone_and_resumes() {
    const JOB: &str = "XMLModelFile.xml --state 0.csv --runs 24 --steps 3 --select sum(ant.x),sum(ant.v.x)";
    let Some(slurm) = Slurm::start() else { return };
    let scratch = seeds();
    scratch.edit("functions.c", "void begin() {", HOLD);
    let submit = |options: &str| {
        let command = format!(
            "submit {JOB} --shards 3 --checkpoint 0 --partition only --time 10 --summary summary.json {options} -o"
        );
        slurm.serve(scratch.command(&command).arg(AWKWARD))
    };
    let runs = |file: &str| std::fs::read(scratch.path(file)).map_or(0, |dots| dots.len());
    let submitted = |file: &str| {
        let top = format!("{AWKWARD}.shards");
        format!("{top}/{}/{file}", scratch.files(&top)[1])
    };

    // The tasks start only when the model has been spoilt.
    scratch.write("hold", "");
    submit("--sbatch --hold").ok().says(&["submitted 3 shards as job 1", "merge"]);
    let originals = ["functions.c", "0.csv", "roads.json"].map(|name| (name, scratch.read(name)));
    scratch.edit("functions.c", "* SPEED", "* 2 * SPEED");
    submit("").fails(1, &["another model, command or seed", "scancel 1 2"]);
    originals.iter().for_each(|(name, _)| scratch.write(name, "spoilt"));
    slurm.ask("scontrol", "release 1,2");
    slurm.wait_for_queue(&["2", "N/A"]);
    wait_until("the second task stops", || runs("second") == 5);
    originals.iter().for_each(|(name, text)| scratch.write(name, text));
    submit("").ok().says(&["2 finished, 1 queued or running, 0 to submit"]);

    slurm.ask("scancel", "--full --signal=KILL 1_2");
    slurm.wait_for_queue(&[]);
    assert!(scratch.read(&submitted("merge.log")).contains("shard 2/3 is missing"));
    assert!(!scratch.path(AWKWARD).exists());

    submit("").ok().says(&["2 finished, 0 queued or running, 1 to submit"]);
    slurm.wait_for_queue(&[]);
    assert!(scratch.read(&submitted("2.log")).contains("resuming after"));
    assert!(runs("others") == 16 && runs("second") < 5 + 8);
    let whole = scratch.run(&format!("run {JOB} --device cpu --seed {}", scratch.summary()["seed"]));
    assert_eq!(scratch.read(AWKWARD), whole.ok().stdout);

    // Neither a damaged shard nor one of a changed job counts.
    scratch.write(&submitted("3.shard"), "cytoforge shard 1\n");
    assert!(submit("--dry-run").ok().stdout.contains("#SBATCH --array=3\n"));
    for changed in ["--seed 1", "--set SPEED=3", "--device gpu"] {
        let output = submit(&format!("{changed} --dry-run"));
        assert!(output.says(&["are not used"]).stdout.contains("#SBATCH --array=1-3\n"), "{changed}");
    }
}

#[test]
#[ignore = "slow"]
fn experiments_give_the_same_files_through_slurm() {
    const PATIENTS: &str =
        "--at 0..24/12:gut=gut+100 --draw CL=lognormal(1.4,0.3),V=uniform(20,40) --sets 50";
    let Some(slurm) = Slurm::start() else { return };
    let (scratch, model) = Scratch::example("pharmacokinetics");
    scratch.run("example kinase-switch").ok();
    scratch.write("times.txt", "30\n36\n");
    let (pooled, measures) =
        ("--over-sets --quantiles 5,50,95", "--end 30 --measure peak=max(C),area=auc(C)");
    // The command of each job, and the options that `submit` takes for it. `NAME` is `direct` or `queued`.
    let jobs = [
        (
            "run",
            format!("{model} {PATIENTS} {measures} {pooled} --save-state NAME.state"),
            "--plot peaks.svg",
        ),
        (
            "run",
            format!("{model} --state NAME.state --times @times.txt --select C {pooled}"),
            "--plot bands.svg",
        ),
        ("sensitivity", format!("{model} {PATIENTS} {measures} --sobol"), "--plot indices.svg"),
        (
            "sensitivity",
            format!("{model} --to CL,V --at 0:gut=100 --sweep ka=1:2:5 --times 1,4 --select C"),
            "",
        ),
        (
            "steady",
            "kinase-switch.xml --all --set feedback=1.2 --sweep signal=0.2:0.7:11".to_owned(),
            "--steady --plot branches.svg",
        ),
    ];
    for (number, (command, options, more)) in jobs.iter().enumerate() {
        let named = |name| format!("{} --seed 1 --device cpu", options.replace("NAME", name));
        let direct = scratch.quick(&format!("{command} {}", named("direct")));
        let submit = format!("submit {} {more} --shards 3 -o {number}.csv", named("queued"));
        slurm.serve(&mut scratch.quick_command(&submit)).ok();
        slurm.wait_for_queue(&[]);
        assert_eq!(scratch.read(&format!("{number}.csv")), direct.ok().stdout, "{options}");
    }
    let state = |name: &str| std::fs::read(scratch.path(name)).unwrap();
    assert_eq!(state("queued.state"), state("direct.state"));
    for (plot, label) in
        [("peaks", "peak"), ("bands", "5–95%"), ("indices", "total"), ("branches", "unstable")]
    {
        assert!(scratch.read(&format!("{plot}.svg")).contains(label), "{plot}");
    }
}

#[test]
#[ignore = "slow"]
fn slurm_is_asked_for_what_was_typed_whatever_its_variables_say() {
    let Some(slurm) = Slurm::start() else { return };
    let (scratch, model) = Scratch::example("enzyme");
    let submit = |variables: &str, options: &str| {
        let mut command = scratch.command(&format!("submit {model} --sbatch --hold {options}"));
        slurm.serve(command.envs(variables.split(' ').filter_map(|setting| setting.split_once('='))))
    };
    // The variables, the options, and then what Slurm has noted of a task and of the merge, apart from its defaults.
    let cases = [
        ("", "--device gpu --sbatch --gres=lscratch:10", "gpu:1,lscratch:10", "lscratch:10"),
        ("", "--device gpu --sbatch --gres-flags=enforce-binding", "gpu:1", ""),
        ("", "--device gpu --sbatch --gpu-bind=closest", "gpu:1", ""),
        ("", "--sbatch --gpu-freq=high", "gpu:1", ""),
        ("", "--sbatch --gres=gpu:a100:2 --sbatch --gres=lscratch:5", "gpu:a100:2,lscratch:5", "lscratch:5"),
        ("", "--device gpu --sbatch --gpus=2", "gpu:2", ""),
        ("", "--device gpu --threads 2 --sbatch --cpus-per-gpu=2", "gpu:1 gpu:2", ""),
        ("SBATCH_PARTITION=other SBATCH_TIMELIMIT=3", "--partition only --time 9", "9:00", "9:00"),
        ("SBATCH_PARTITION=other SBATCH_MEM_PER_CPU=5", "--sbatch --mem=7", "other 7M", "other 7M"),
        ("SBATCH_GRES=gpu:a100:2,lscratch:5", "", "gpu:a100:2,lscratch:5", "lscratch:5"),
        ("SBATCH_GRES=gpu:2,lscratch:5", "--device cpu", "lscratch:5", "lscratch:5"),
        ("SBATCH_GRES=lscratch:5 SBATCH_GPUS=2", "--gpus 1", "lscratch:5,gpu:1", "lscratch:5"),
        ("SBATCH_CPUS_PER_GPU=3 SBATCH_ARRAY_INX=1-5", "--device gpu --threads 2", "gpu:1 2", ""),
    ];
    for (number, (variables, options, task, merge)) in cases.into_iter().enumerate() {
        let output = submit(variables, &format!("{options} --shards 1 -o {number}.csv"));
        let id: u64 = output.ok().stdout.trim().parse().unwrap();
        let noted = [id - 1, id].map(|id| {
            let fields =
                "tres-per-node:60,tres-per-job,cpus-per-tres,cpus-per-task,partition,timelimit,minmemory";
            let line = slurm
                .ask("squeue", &format!("--noheader --jobs={id} --Format={fields}"))
                .replace("gres:", "");
            let is_default = |word: &&str| ["N/A", "1", "only", "UNLIMITED", "0"].contains(word);
            line.split_whitespace().filter(|word| !is_default(word)).collect::<Vec<_>>().join(" ")
        });
        assert_eq!(noted, [task, merge], "{variables} {options}");
        assert_eq!(output.stderr.contains("on GPUs"), task.contains("gpu"), "{variables} {options}");
    }

    submit("", "--shards 11 -o many.csv").fails(2, &["its MaxArraySize is 11", "`--shards 10` or fewer"]);
    assert!(!scratch.path("many.csv.shards").exists());
    submit("", "--shards 10 -o many.csv").ok();
}
