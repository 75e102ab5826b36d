//! The modeller's C++ as it is: headers, the host interface, random numbers, and what goes wrong.

use super::xmml::Xmml;
use super::{agents, column, with_snapshots};
use crate::support::{Scratch, Table};

fn simple(code: &str) -> Scratch {
    let scratch = Xmml::default().agent("dot continuous 8 default", "int id, float x", &["act"]).with(code);
    scratch.write("0.csv", "id,x\n0,3\n");
    scratch
}

#[test]
#[ignore = "slow"]
fn a_project_with_its_own_headers_and_habits_runs() {
    let memory = "fvec3 at, glm::dvec2 path[2], double results[14]";
    let scratch = Xmml::default().constants("ivec2 SHIFT=2, float scale=1.5f").agent("dot continuous 2 default", memory, &["act"]).host("exit", "report").with(
        r#"#ifndef FUNCTIONS
#define FUNCTIONS
#include < header.h >
#include " parts/maths.h "
#include <vector>
#include "stdio.h"
#include <helper_math.h>
#include <glm/gtx/norm.hpp>
#include <chrono>
#include <thrust/sort.h>
#include <math_constants.h>
#ifdef VISUALISATION
#include "missing.h"
void draw() { cudaMemcpy(0, 0, 0, 0); }
#endif
#if 0
it's { not code
#endif
using namespace std;
using namespace std::chrono;
#define radius 2
const string wide = "a name that the device uses too";
struct Timer { int start, end; Timer(); };
Timer::Timer() : start{1}, end{2} { fflush(stdout); }
class Box {
public:
    float side;
    __host__ __device__ Box(float side) : side{side} {}
    void save(FILE* file) const;
    string text() const { return to_string(side) + wide; }
    friend ostream& operator<<(ostream& out, Box box) { return out << box.side; }
    __device__ float area() const { return side * side; }
};
__device__ float rand(int seed) { register float half = 0.5f; return Box(half).area() * make_float2(make_uint2(seed, 2)).y * seed; }
void count_up(int* all) {
#pragma omp parallel for
    for (int i = 0; i < 2; ++i) all[i] = i;
}
__device__ float with_glm(float x) { using namespace glm; return exp(0) + pow(x, 2) + distance(x, 1.0f) + glm::smoothstep(0.0f, 12.0f, vec2(x)).y; }
struct Log { vector<string> lines; FILE* file; };
static Log journal;  /* } */
const char* const TEXT = R"x(} " {)x";
template <class T> void note(T value) { journal.lines.push_back(to_string(value) + '}'); }
#ifdef WIDE
__FLAME_GPU_FUNC__ int act(xmachine_memory_dot* dot, int more) {
#else
__FLAME_GPU_FUNC__ int act(xmachine_memory_dot* dot) {
#endif
    const float3 a = make_float3(dot->at.x, dot->at.y, dot->at.z), b = cross(normalize(a * 2), make_float3(0, 0, 1)) - 1.0f;
    glm::vec4 wide(glm::vec2(SHIFT), dot->at.b, radius);
    wide /= 2;
    const dvec2 next = get_dot_agent_array_value<dvec2>(dot->path, 1) * 2.0 + glm::dvec2(wide);
    set_dot_agent_array_value<dvec2>(dot->path, 0, next);
    const float scale = ::scale * maths::WEIGHTS[maths::SECOND];
    const double results[] = {length(a), b.y, glm::length2(wide), glm::clamp(dot->at, 0.0f, 3.5f)[1], maths::twice(Pair{scale, 1}),
                              std::max(sqrt(16), pow(2, 0.5f)), FLT_MAX > INT_MAX, glm::mix(dot->at, -dot->at, 0.25f).x,
                              rand(5), with_glm(a.x), __float2uint_rn(-a.x) + __float2int_rd(a.x * 1e30f) / INT_MAX, norm3df(a.x, a.y, 12),
                              std::log1p(0) + std::clamp(CUDART_PI_F, 0.0f, 3.0f), glm::pow(glm::abs(-dot->at), vec3(2)).y + glm::any(glm::isnan(wide))};
    for (int i = 0; i < xmachine_memory_dot_results_LENGTH; ++i) set_dot_agent_array_value<double>(dot->results, i, results[i]);
#ifdef WIDE
    return more; }
#else
    return 0; }
#endif
__FLAME_GPU_EXIT_FUNC__ void report() {
    try { note(get_dot_default_variable_path(0, 0).y); throw 1; } catch (int) { cout << journal.lines[0] << TEXT << endl; }
}
#endif"#,
    );
    std::fs::create_dir_all(scratch.path("parts")).unwrap();
    std::fs::create_dir_all(scratch.path("elsewhere")).unwrap();
    scratch.write(
        "elsewhere/pair.h",
        "#pragma once\n#define SHARED inline __host__ __device__\ntypedef struct { float a, b; } Pair;\n",
    );
    scratch.write(
        "parts/maths.h",
        "#include <pair.h>\nnamespace maths {\nenum { FIRST, SECOND };\nconst float WEIGHTS[] = {1, 4};\n\
         void save(FILE* file) { fclose(file); }\nSHARED float twice(Pair pair) { return 2 * pair.a + pair.b; }\n}\n",
    );
    scratch.write(
        "0.xml",
        "<states><xagent><name>dot</name><at>3, 4, 0</at><path>1,2|3,4.5</path></xagent></states>",
    );
    for output in with_snapshots(&scratch, "model.xml -I elsewhere --state 0.xml --steps 1") {
        assert_eq!(output.says(&["10.000000}} \" {"]).stdout, "step,dot\n0,1\n1,1\n");
    }
    let truths = [5.0, -1.6, 3.0, 3.5, 13.0, 4.0, 1.0, 1.5, 2.5, 12.15625, 1.0, 13.0, 3.0, 16.0];
    for file in ["cpu/1.csv", "gpu/1.csv"] {
        let dot = agents(&scratch, file, "dot");
        for (at, truth) in truths.into_iter().enumerate() {
            assert!(
                (column::<f64>(&dot, &format!("results[{at}]"))[0] - truth).abs() < 1e-6,
                "{at} in {dot:?}"
            );
        }
    }
}

const HOST_CODE: &str = r#"
static int calls;
__FLAME_GPU_INIT_FUNC__ void begin() {
    float weights[2] = {1, 2};
    set_WEIGHTS(weights);
    char path[MAX_FILEPATH_LENGTH];
    sprintf(path, "%sown.txt", getOutputDir());
    FILE* own = fopen(path, "w");
    fprintf(own, "%g", h_env_WEIGHTS[1]);
    fclose(own);
    set_initial_dot_id(generate_dot_id() + 100);
    srand(unsigned(time(0)));
    xmachine_memory_dot** dots = h_allocate_agent_dot_array(5000);
    for (int i = 0; i < 5000; ++i) {
        dots[i]->id = generate_dot_id();
        dots[i]->tags[1] = i % 10 - 3;
        dots[i]->at.y = float(i);
    }
    h_add_agents_dot_default(dots, 4990);
    for (int i = 4990; i < 5000; ++i) {
        dots[i]->id = get_dot_default_variable_id(get_agent_dot_default_count() - 1) + 1;
        h_add_agent_dot_default(dots[i]);
    }
    h_free_agent_dot_array(&dots, 5000);
    printf("begin %d %u %d %g %g [%s]\n", ++calls, getIterationNumber(), get_agent_dot_default_count(), getMinimumBounds().x, get_WEIGHTS()[1], getOutputDir());
}
__global__ void by_tag(unsigned* keys, unsigned* values, xmachine_memory_dot_list* dots) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    keys[i] = 6 - dots->tags[xmachine_memory_dot_MAX + i];
    values[i] = i;
}
__FLAME_GPU_FUNC__ int act(xmachine_memory_dot* dot, RNG_rand48* random) {
    dot->product = rnd(random);
    for (int i = 0; i < 5; ++i) dot->product *= 2 * rnd<CONTINUOUS>(random);
    dot->x += rnd(random) * WEIGHTS[1];
    return 0;
}
__FLAME_GPU_STEP_FUNC__ void watch() {
    const int luck = rand() % 1000;
    set_LUCK(&luck);
    if (int(getIterationNumber()) == *get_LAST() || (*get_LAST() == 0 && luck < 500)) set_exit_early();
    if (*get_LAST() == -1) exit(3);
    if (*get_LAST() == -2) *(volatile int*)nullptr = 1;
}
__FLAME_GPU_EXIT_FUNC__ void end() {
    sort_dots_default(by_tag);
    printf("end %u %d %d %d %u %.0f %d %d %d\n", getIterationNumber(), min_dot_default_id_variable(), max_dot_default_id_variable(),
           reduce_dot_default_id_variable(), count_dot_default_level_variable(-2), reduce_dot_default_at_variable().y / 100,
           get_dot_default_variable_id(1), get_dot_default_variable_tags(1, 1), get_dot_default_variable_id(9999));
    reset_dot_default_count();
    printf("left %d\n", get_agent_dot_default_count());
}
"#;

#[test]
#[ignore = "slow"]
fn host_functions_random_numbers_and_ensembles() {
    let scratch = (Xmml::default().constants("float WEIGHTS[2], int LAST=3, int LUCK"))
        .agent(
            "dot continuous 6000 default",
            "int id, float x, double product, fvec2 at, int tags[2], short level=-2",
            &["act random"],
        )
        .host("init", "begin")
        .host("step", "watch")
        .host("exit", "end")
        .with(HOST_CODE);
    std::fs::create_dir(scratch.path("in")).unwrap();
    scratch.write("in/0.csv", "id,x,level\n-5,-7,1\n");
    let run = "run model.xml --state in/0.csv --seed 1 --steps 9";
    let columns = "--select mean(dot.x),mean(dot.product),min(dot.tags[1]),WEIGHTS[1],LUCK";
    for output in
        [scratch.run(&format!("{run} {columns} --device cpu")), scratch.on_gpu(&format!("{run} {columns}"))]
    {
        let sum = (100..5100).sum::<i32>() - 5;
        output.says(&[
            "begin 1 0 5001 -7 2 [in/]",
            &format!("end 3 -5 5099 {sum} 5000 124975 119 6 0"),
            "no agent 9999",
            "left 0",
        ]);
        let table = output.table();
        assert_eq!(
            (table.rows.len(), table.last("min(dot.tags[1])"), table.last("WEIGHTS[1]")),
            (4, -3.0, 2.0)
        );
        // Within 4.5 standard errors of sums and products of independent uniform numbers.
        assert!((table.last("mean(dot.x)") - 3.0).abs() < 4.5 * (1.0f64 / 5001.0).sqrt(), "{table:?}");
        assert!(
            (table.last("mean(dot.product)") - 0.5).abs() < 4.5 * (1.155f64 / 5001.0).sqrt(),
            "{table:?}"
        );
    }

    let on_cpu = |options: &str| scratch.run(&format!("{run} --device cpu {options}"));
    assert_eq!(
        on_cpu(&format!("{columns} --threads 1")).stdout,
        on_cpu(&format!("{columns} --threads 5")).ok().stdout
    );
    assert_ne!(
        on_cpu(columns).stdout,
        scratch.run(&format!("{} {columns} --device cpu", run.replace("seed 1", "seed 2"))).ok().stdout
    );
    // The command line wins over an init function.
    assert_eq!(on_cpu("--set WEIGHTS[1]=0 --select max(dot.x),WEIGHTS[0]").table().rows[3], [3.0, 0.0, 1.0]);

    // Runs end at different steps, keep their last values, and share no variable.
    let each = on_cpu("--set LAST=0 --runs 6 --each --select LUCK,mean(dot.x)");
    assert_eq!(each.stderr.matches("begin 1 ").count(), 6);
    let (each, statistics) =
        (each.table(), on_cpu("--set LAST=0 --runs 6 --select LUCK,mean(dot.x)").table());
    assert!(statistics.rows.len() > 2 && each.rows.len() < 6 * statistics.rows.len());
    assert_statistics(&each, &statistics);

    // After a snapshot the init functions add nobody, and the random numbers go on.
    on_cpu("--snapshots whole").ok();
    assert_eq!(scratch.read("whole/own.txt"), "2");
    scratch.run("run model.xml --state whole/1.xml --snapshots rest --device cpu").ok();
    assert_eq!(scratch.read("rest/2.xml"), scratch.read("whole/3.xml"));

    on_cpu("--set LAST=-1").fails(1, &["at step 1, `watch` ended the run with status 3"]);
    // With the table in a file, what the model prints stays on standard output.
    let crash = on_cpu("--set LAST=-2 -o table.csv");
    assert!(
        crash.says(&["the model's function file crashed"]).status == Some(1)
            && crash.stdout.starts_with("begin")
    );
    assert!(scratch.files(".").iter().all(|name| name != "table.csv" && !name.starts_with('.')));
    on_cpu("--set LAST=0.5").fails(1, &["0.5 is no `int`"]);
}

fn assert_statistics(each: &Table, statistics: &Table) {
    for row in &statistics.rows {
        for column in [0, 1] {
            let last = |run: u32| {
                each.rows.iter().rfind(|own| own[0] == f64::from(run) && own[1] <= row[0]).unwrap()
                    [2 + column]
            };
            let mean = (1..=6).map(last).sum::<f64>() / 6.0;
            let deviation = ((1..=6).map(|run| (last(run) - mean).powi(2)).sum::<f64>() / 5.0).sqrt();
            assert!(
                (row[1 + 2 * column] - mean).abs() < 1e-10 && (row[2 + 2 * column] - deviation).abs() < 1e-10,
                "{row:?}"
            );
        }
    }
}

#[test]
fn a_compiler_error_points_at_the_modellers_line() {
    let scratch = simple(
        "#include <vector>\nint total;\nvoid host() {\n}\n__FLAME_GPU_FUNC__ int act(xmachine_memory_dot* dot) {\n    return total;\n}\n",
    );
    scratch.run("run model.xml --state 0.csv --device cpu").fails(1, &["functions.c:6:12", "total"]);
    let on_gpu = scratch.on_gpu("run model.xml --state 0.csv");
    assert!(
        on_gpu.stderr.contains("functions.c(6)") || on_gpu.stderr.contains("functions.c:6:"),
        "{}",
        on_gpu.stderr
    );
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let act = |body: &str| format!("__FLAME_GPU_FUNC__ int act(xmachine_memory_dot* dot) {{ {body} }}\n");
    let cases = [
        (act("__syncthreads();"), "`__syncthreads` is not supported"),
        (act("") + "void host() { thrust::sort(a, b); }", "`thrust` is not supported"),
        (act("") + "void host() { cudaMemcpyToSymbol(a, b); }", "functions.c:2:15"),
        (act("") + "void host() { kernel<<<1, 1>>>(); }", "launching a kernel"),
        (act("dot->id = generate_dot_id(); atomicAdd(&total, 1);"), "both atomics and new ids"),
        (act("").replace("dot)", "dot, RNG_rand48* random)"), "it takes (xmachine_memory_dot*)"),
        ("void other() {}".to_owned(), "does not define `act`"),
    ];
    for (code, words) in cases {
        simple(&code).run("check model.xml").fails(1, &[words]);
    }
    let scratch = simple(&act(""));
    scratch.run("run model.xml").fails(1, &["needs a state file", "--state"]);
    scratch.run("run model.xml --state 1.xml").fails(1, &["the state file 1.xml is missing"]);
    scratch.run("run model.xml --state 0.csv --end 3").fails(2, &["--end does not apply"]);
    scratch.run("run model.xml --state 0.csv --select mean(dot.y)").fails(2, &["no `mean(dot.y)`"]);
    scratch.run("run model.xml --state 0.csv --sweep K=0:1:2").fails(2, &["no constant `K`"]);
    std::fs::remove_file(scratch.path("functions.c")).unwrap();
    scratch.run("check model.xml").ok().says(&["`functions.c` is missing"]);
    scratch.run("generate model.xml").fails(1, &["`functions.c` is missing"]);
}
