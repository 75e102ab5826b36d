//! `--gpus`, with emulated cards.

use super::{account, fragile};
use crate::support::{Output, Scratch};

const RUN: &str = "run model.xml --method ssa --seed 3 --end 1 --steps 2 --runs 150";

fn on_three(scratch: &Scratch, options: &str) -> Output {
    let mut command = scratch.command(&format!("{RUN} {options}"));
    Output::of(command.env("CYTOFORGE_EMULATE_GPU", "3").env_remove("CUDA_VISIBLE_DEVICES"))
}

#[test]
#[ignore = "slow"]
fn several_cards_give_the_bytes_of_one() {
    let scratch = fragile();
    for options in ["--sweep most=99:90:2", "--sweep most=99:5:2 --each"] {
        let one = on_three(&scratch, &format!("{options} --device gpu --summary summary.json"));
        assert!(!one.stderr.contains("share the work"));
        let expected = account(&scratch);
        let all = on_three(&scratch, &format!("{options} --gpus all --summary summary.json"));
        assert_eq!((all.status, &all.stdout), (one.status, &one.stdout), "{}", all.stderr);
        all.says(&["3 GPUs share the work"]);
        assert_eq!(account(&scratch), expected);

        on_three(&scratch, &format!("{options} --gpus 2 -o out.csv"));
        assert_eq!(scratch.read("out.csv"), one.stdout);
        for index in 1..=2 {
            on_three(&scratch, &format!("{options} --gpus 3 --shard {index}/2 -o part{index}"));
        }
        assert_eq!(scratch.run("merge part1 part2").stdout, one.stdout);
        assert_eq!(scratch.files(""), ["model.xml", "out.csv", "part1", "part2", "summary.json"]);
    }
    on_three(&scratch, "--sweep most=99:90:2 --gpus 4").fails(1, &["more than the 3 GPUs"]);
}

#[test]
fn a_card_that_fails_is_named_and_the_work_of_the_others_is_kept() {
    let (scratch, options) = (fragile(), "--sweep most=99:90:2");
    let expected = on_three(&scratch, &format!("{options} --device gpu")).stdout;
    std::fs::create_dir(scratch.path("out.shard-3-of-3")).unwrap();
    let failed = on_three(&scratch, &format!("{options} --gpus 3 -o out"));
    failed.fails(1, &["GPU 2 did not finish its share", "it is a folder", "kept in out.checkpoint"]);
    assert_eq!(scratch.files(""), ["model.xml", "out.checkpoint", "out.shard-2-of-3", "out.shard-3-of-3"]);

    std::fs::remove_dir(scratch.path("out.shard-3-of-3")).unwrap();
    on_three(&scratch, &format!("{options} --gpus 3 -o out --resume")).ok().says(&["after 100 of 300 runs"]);
    assert_eq!((scratch.read("out"), scratch.files("")), (expected, vec!["model.xml".into(), "out".into()]));
}
