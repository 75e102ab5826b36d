//! What FLAME GPU 1 took beyond its schemas and its manual.

use super::xmml::{BRUTE, Xmml};
use crate::support::Scratch;

const CODE: &str = r#"#include "header.h"
#include <cufft.h>
#include "Parts\SCALE.h"
__constant__ int MODE;
__device__ float dot(float a, float b) { return a * b; }

__FLAME_GPU_FUNC__ int act(xmachine_memory_cell* cell, xmachine_memory_cell_list* children, xmachine_message_note_list* notes) {
    float3 way = make_float3(cell->id, 0, 0) + make_float3(0, 3, 4) * SCALE;
    way -= make_float3(cell->id, 0, 0);
    cell->x += dot(normalize(way).z, length);
    for (int i = 0; i < (MODE == 1 && cell->id == 2 ? 2 : 0); ++i) add_cell_agent(children, 100 + i, 0, 0);
    for (int i = 0; i < (MODE == 2 && cell->id == 2 ? 2 : 1); ++i) add_note_message(notes, i);
    return 0;
}

void draw();
void never_called() { draw(); }

static bool begin() {
    xmachine_memory_cell* cell = h_allocate_agent_cell();
    for (cell->id = 0; cell->id < 5; ++cell->id) {
        cell->tags[1] = 10 * cell->id;
        h_add_agent_cell_default(cell);
    }
}

__FLAME_GPU_STEP_FUNC__ int edit() {
    xmachine_memory_cell_list* on_device = get_device_cell_default_agents();
    // The whole list, there and back.
    const size_t bytes = sizeof(xmachine_memory_cell_list);
    checkCudaErrors(cudaMemcpy(get_host_cell_default_agents(), on_device, bytes, cudaMemcpyDeviceToHost));
    get_host_cell_default_agents()->x[1] += 100;
    get_host_cell_default_agents()->tags[xmachine_memory_cell_MAX + 3] += 1;
    cudaError_t status = cudaMemcpy(on_device, get_host_cell_default_agents(), bytes, cudaMemcpyHostToDevice);
    printf("sum %.0f %s\n", reduce_cell_default_x_variable(), cudaGetErrorString(status));
    // Parts of it: one element, one array to another, and an array that is longer than the population.
    const char flag = 7;
    cudaMemcpy(&on_device->flag[4], &flag, 1, cudaMemcpyHostToDevice);
    cudaMemcpy(on_device->tags, on_device->id, 5 * sizeof(int), cudaMemcpyDeviceToDevice);
    int* tags;
    cudaMallocHost(&tags, 8 * sizeof(int));
    tags[3] = -1;
    cudaMemcpy(tags, on_device->tags + xmachine_memory_cell_MAX + 2, 6 * sizeof(int), cudaMemcpyDefault);
    printf("tags %d %d %d %d flag %d\n", tags[0], tags[1], tags[2], tags[3], get_cell_default_variable_flag(4));
    if (*get_MODE() == 3) cudaMemcpy(tags, on_device->tags, 4, cudaMemcpyHostToDevice);
    if (*get_MODE() == 4) cudaMemcpy(get_host_cell_default_agents(), on_device->x, bytes, cudaMemcpyDeviceToHost);
    cudaFreeHost(tags);
    if (*get_MODE() == 5) exit(0);
    return 1;
}
"#;

#[test]
#[ignore = "slow"]
fn an_old_project_runs_as_it_is() {
    let scratch = (Xmml::default().constants("int MODE, float length=2.5").host("init", "begin"))
        .host("step", "edit")
        .agent(
            "cell continuous 8 default",
            "int id, char flag, float x, int tags[2]",
            &["act out:note child:cell.default"],
        )
        .message("note", "int number", BRUTE, 8)
        .with(CODE);
    std::fs::create_dir(scratch.path("parts")).unwrap();
    scratch.write("parts/scale.h", "#define SCALE 2\n");
    let columns = "cell,sum(cell.x),sum(cell.flag),sum(cell.tags[0]),sum(cell.tags[1]),max(cell.id)";
    let command = |options: &str| format!("run model.xml --steps 2 --select {columns} {options}");
    let near = |row: &[f64], truth: [f64; 7]| {
        assert!(row.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 1e-4), "{row:?}");
    };
    let on_cpu = |options: &str| scratch.run(&command(&format!("{options} --device cpu")));
    let on_gpu = |options: &str| scratch.on_gpu(&command(options));
    for run in [&on_cpu as &dyn Fn(&str) -> _, &on_gpu] {
        // Each cell moves by 0.8 x 2.5 in a step.
        let output = run("");
        output.says(&["sum 110 no error", "tags 20 31 40 0 flag 7", "sum 220", "already declares `MODE`"]);
        near(&output.table().rows[2], [2.0, 5.0, 220.0, 7.0, 10.0, 102.0, 4.0]);
        assert!(!output.stderr.contains("more than one"), "{}", output.stderr);

        let output = run("--set MODE=1");
        assert_eq!(output.says(&["`act` added more than one child"]).table().last("max(cell.id)"), 101.0);
        // Sets that run together each edit their own agents, and only the last one posts twice.
        let swept = run("--sweep MODE=0:2:3");
        swept.says(&["`act` added more than one message", "`act` added more than one child"]);
        let table = swept.table();
        let ends: Vec<_> =
            table.rows.iter().map(|row| &row[row.len() - 7..]).filter(|row| row[0] == 2.0).collect();
        assert_eq!(ends.iter().map(|row| row[1]).collect::<Vec<_>>(), [5.0, 7.0, 5.0]);
        assert_eq!((ends[1], ends[0]), (&output.table().rows[2][..], ends[2]));
        near(ends[2], [2.0, 5.0, 220.0, 7.0, 10.0, 102.0, 4.0]);
    }
    on_cpu("--set MODE=3").fails(1, &["cudaMemcpy: its direction does not fit", "at step 1, `edit`"]);
    on_cpu("--set MODE=4").fails(1, &["cudaMemcpy: the copy reaches beyond the end"]);
    near(on_cpu("--set MODE=5").table().rows.last().unwrap(), [1.0, 5.0, 110.0, 7.0, 10.0, 101.0, 4.0]);
    on_cpu("--strict").fails(1, &["error: the model file already declares `MODE`", "functions.c:4:1"]);
    scratch.edit("functions.c", "    return 1;", "    draw();");
    on_cpu("").fails(1, &["draw()", "add the file that does to <gpu:functionFiles>"]);
}

fn plain(code: &str) -> Scratch {
    (Xmml::default().constants("int K"))
        .agent("dot continuous 8 default", "int id", &["post out:note", "read in:note dies"])
        .message("note", "int id", BRUTE, 8)
        .layers("post read")
        .with(&format!(
            "int post(xmachine_memory_dot*, xmachine_message_note_list*) {{}}\n\
             int read(xmachine_memory_dot*, xmachine_message_note_list*) {{}}\n{code}"
        ))
}

/// What the generator has understood of `model.xml`.
fn program(scratch: &Scratch) -> [String; 2] {
    scratch.run("generate model.xml -o out --force").ok();
    ["out/model.cu", "out/header.h"].map(|file| scratch.read(file))
}

#[test]
fn what_the_templates_ignored_is_a_warning_and_changes_nothing() {
    let cases = [
        (
            "</gpu:input>",
            "<gpu:type>single_message</gpu:type></gpu:input>",
            "<gpu:type> does not belong in <gpu:input>",
        ),
        (
            "</gpu:input>",
            "</gpu:input><gpu:input><messageName>no</messageName></gpu:input>",
            "<gpu:input> is one too many",
        ),
        (
            "</nextState>",
            "</nextState><reallocate>true</reallocate>",
            "to have it read, write <gpu:reallocate>",
        ),
        ("</nextState>", "</nextState><gpu:precondition/>", "and 1 more like this"),
        (
            "<memory>",
            "<memory><variable><type>int</type><name>caf\u{e9}</name></variable>",
            "write <gpu:variable>",
        ),
        ("<memory>", "<memory>stray", "this text belongs to no element"),
        ("<memory>", "<memory kind='a'>", "XMML has no attributes"),
        ("<type>int</type><name>K</name>", "<name>K</name><type>int</type>", "put it before <name>"),
        ("</layer>\n<layer>", "</layer></layers>\n<layers><layer>", "<layers> stands twice"),
        (
            "<layers>",
            "<layers><layer><layerFunction><name>read</name></layerFunction></layer>",
            "write <gpu:layerFunction>",
        ),
    ];
    let expected = program(&plain(""));
    for (from, to, words) in cases {
        let scratch = plain("");
        scratch.edit("model.xml", from, to);
        scratch.run("check model.xml").ok().says(&["warning", words, "--strict refuses this"]);
        scratch.run("check model.xml --strict").fails(1, &[words]);
        assert!(program(&scratch) == expected, "{to}");
    }
    let scratch = plain("");
    scratch.edit("model.xml", cases[0].0, cases[0].1);
    program(&scratch);
    scratch.write("0.csv", "id\n1\n");
    scratch.run("run out --state 0.csv --strict").fails(1, &[cases[0].2]);
}

#[test]
fn what_has_no_meaning_is_refused_by_name() {
    let fork = "is from a fork of FLAME GPU";
    let cases = [
        ("<gpu:partitioningNone/>", "", "<gpu:message> lacks <gpu:partitioningNone> or"),
        ("<gpu:partitioningNone/>", "<gpu:partitioningKeyBased/>", fork),
        ("</gpu:environment>", "<gpu:hostLayerFunctions/></gpu:environment>", fork),
        ("</gpu:environment>", "<gpu:definitions/></gpu:environment>", "#define"),
        ("<gpu:type>single_message</gpu:type>", "", "<gpu:output> lacks <gpu:type>"),
        (">true<", ">True<", "Invalid boolean"),
        ("<name>K</name>", "<name>K<b>2</b></name>", "<b> does not belong in <name>"),
        ("gpu:xmodel", "xmodel", "abstract"),
    ];
    for (from, to, words) in cases {
        let scratch = plain("");
        scratch.edit("model.xml", from, to);
        scratch.run("check model.xml").fails(1, &[words]);
    }
    let list = "get_device_dot_default_agents()";
    let cases = [
        (format!("int f() {{ return {list}->id[0]; }}"), "cannot reach into a list that is on the device"),
        (format!("void f() {{ auto* all = {list}; all->id[0] = 1; }}"), "functions.c:3:57"),
        ("__device__ void f() { cudaMemcpy(a, b, 1, c); }".to_owned(), "`cudaMemcpy` in device code"),
        ("void f() { cudaMalloc(&a, 1); }".to_owned(), "`cudaMalloc` is not supported"),
        ("void f() { cufftPlan1d(&a, 1); }".to_owned(), "`cufftPlan1d` is not supported"),
    ];
    for (code, words) in cases {
        plain(&code).run("check model.xml").fails(1, &[words]);
    }
    plain("std::random_device entropy;").run("check model.xml").ok().says(&["does not follow the seed"]);
}

#[test]
fn a_file_with_its_own_vector_arithmetic_gets_no_other() {
    let has_header = |code: &str| program(&plain(code))[1].contains("helper_math");
    assert!(has_header("__device__ float2 f(float2 a) { return a + a; }"));
    assert!(!has_header("__device__ float2 operator+(float2 a, float2 b) { return a; }"));
    assert!(!has_header(
        "#define OPERATOR(V) __device__ V operator+(V a, V b) { return a; }\nOPERATOR(float2)"
    ));
    assert!(!has_header("__device__ float f(float a) { return a; }"));
}
