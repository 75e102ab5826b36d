//! `--templates`, and the command that writes the built-in ones.

use crate::support::Scratch;

#[test]
#[ignore = "slow"]
fn unedited_copies_give_the_same_programs_and_an_edit_reaches_each_family() {
    let cases = [
        ("enzyme", "--method tau", "reactions/switches.tera", "model.cu"),
        ("enzyme", "", "reactions/ode/step.cuh", "ode/step.cuh"),
        ("life", "", "agents/agent.tera", "header.h"),
        ("two-valleys", "", "common/random.cuh", "common/random.cuh"),
        ("infection", "", "membranes/stepwise.cu.tera", "model.cu"),
        ("sat-random", "", "membranes/hybrid.cu.tera", "model.cu"),
        ("snp-generator", "", "spiking/model.cu.tera", "model.cu"),
        ("snp-generator", "--target web", "spiking/web/page.js", "index.html"),
    ];
    for (name, options, template, file) in cases {
        let (scratch, model) = Scratch::example(name);
        scratch.run("templates -o mine").ok();
        let generate = |more: &str| {
            let output = scratch.run(&format!("generate {model} {options} {more} -o out"));
            assert!(!output.ok().stderr.contains("warning"), "{}", output.stderr);
            scratch.read(&format!("out/{file}"))
        };
        assert_eq!(generate(""), generate("--templates mine"));
        let template = format!("mine/{template}");
        scratch.write(&template, scratch.read(&template) + "\n// my remark\n");
        assert!(generate("--templates mine").contains("// my remark"), "{template}");
    }
}

#[test]
fn an_override_changes_a_run_and_can_bring_its_own_header() {
    let (scratch, model) = Scratch::example("snp-generator");
    assert_eq!(
        scratch.run("templates spiking/model.cu.tera -o mine").ok().stdout,
        "mine/spiking/model.cu.tera\n"
    );
    // No rule applies any more, so the neurons keep their spikes.
    let template = "mine/spiking/model.cu.tera";
    scratch.edit(template, "if ({{ rule.test }})", "if (MY_RULES_APPLY)");
    scratch.edit(template, "#include \"snp/tables.cuh\"", "#include \"snp/tables.cuh\"\n#include \"my.cuh\"");
    scratch.write("mine/spiking/my.cuh", "#pragma once\nconstexpr bool MY_RULES_APPLY = false;\n");
    let output = scratch.on_gpu(&format!("run {model} --templates mine --select n1 --summary summary.json"));
    assert_eq!((output.table().last("n1"), scratch.summary()["result"]["steps"].as_u64()), (2.0, Some(0)));

    scratch.run(&format!("generate {model} --templates mine -o out")).ok();
    assert_eq!(scratch.read("out/my.cuh"), scratch.read("out/overrides/spiking/my.cuh"));
    scratch.run("run out --templates mine").fails(2, &["--templates does not apply to a folder"]);
    scratch.run("templates spiking -o mine").fails(1, &["differs", "--force"]);

    scratch.write("mine/spiking/my.cuh", "#pragma once\n\n#error mine\n");
    scratch.run(&format!("run {model} --templates mine --device cpu")).fails(1, &["mine/spiking/my.cuh:3"]);
}

#[test]
fn faults_point_into_the_users_template() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run("templates reactions/switches.tera -o mine").ok();
    let faults = [
        ("\n{% if %}", ":2:7"),
        ("\n\n{{ nothing }}", ":3:4"),
        ("\n#include \"common/maths.cuh\"", "did you mean `common/math.cuh`?"),
    ];
    for (text, expected) in faults {
        scratch.write("mine/reactions/switches.tera", text);
        let output = scratch.run(&format!("generate {model} --templates mine"));
        output.fails(1, &["--> mine/reactions/switches.tera:", expected]);
    }
    scratch.write("mine/reactions/switches.tera", "{% include \"switches.tera\" %}");
    scratch.run(&format!("generate {model} --templates mine")).fails(1, &["switches.tera"]);
    scratch.run(&format!("generate {model} --templates absent")).fails(2, &["no folder absent"]);
    scratch.run("templates reaction").fails(2, &["did you mean `reactions`?"]);
}

#[test]
fn a_file_that_overrides_nothing_is_named() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run("templates pdp/dcba.cu.tera -o mine").ok();
    for name in ["ssa.cu.tera", "pdp/dbca.cu.tera", ".swap", "notes~"] {
        scratch.write(&format!("mine/{name}"), "");
    }
    let output = scratch.run(&format!("generate {model} --templates mine"));
    output.ok().says(&["mine/ssa.cu.tera overrides no", "`reactions/ssa.cu.tera`?", "`pdp/dcba.cu.tera`?"]);
    assert_eq!(output.says(&["uses no file of mine"]).stderr.matches("warning").count(), 3);
}

#[test]
fn a_template_that_changes_the_rates_does_not_get_their_old_jacobian() {
    let (scratch, model) = Scratch::example("enzyme");
    scratch.run("templates reactions/ode.cu.tera -o mine").ok();
    let generate = format!("generate {model} --method rosenbrock --templates mine");
    scratch.run(&generate).ok();
    scratch.edit(
        "mine/reactions/ode.cu.tera",
        "{{ line }}{% endif %}",
        "{{ line }} rate[0] *= 2;{% endif %}",
    );
    scratch.run(&generate).fails(1, &["their Jacobian has not"]);
}
