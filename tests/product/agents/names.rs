//! The names of values that a function file shows, and the files that must show none.

use super::xmml::Xmml;

/// What `check` says of a file with these definitions, and with these statements about `me`, a cell, and `it`, a germ.
fn names(definitions: &str, statements: &str) -> String {
    let model = (Xmml::default())
        .agent(
            "cell continuous 8 default",
            "int id, int type, unsigned mark, float size",
            &["live child:germ.default"],
        )
        .agent("germ continuous 8 default", "int flags[2], int type, char phase", &["spread"])
        .layers("live spread");
    let scratch = model.with(&format!(
        "#ifndef GUARD\n#define GUARD\n{definitions}\ntypedef xmachine_memory_germ Germ;
        __FLAME_GPU_FUNC__ void act(xmachine_memory_cell* me, const Germ& it, Other* other) {{ {statements} }}
        __FLAME_GPU_FUNC__ int live(xmachine_memory_cell* cell, xmachine_memory_germ_list* germs) {{ return 0; }}
        __FLAME_GPU_FUNC__ int spread(xmachine_memory_germ* germ) {{ return 0; }}\n#endif\n"
    ));
    let output = scratch.run("check model.xml");
    Vec::from_iter(output.ok().stdout.lines().filter_map(|line| line.trim().strip_prefix("values of ")))
        .join("; ")
}

const ENUM: &str = "enum Type { A, B, C };";
const FAMILY: &str = "#define T_A 0\n#define T_B 1\n#define T_C 2";
const DEFINES: &str = "#define A 1\n#define B (2)\n#define C 0x10\n#define NONE -1";

#[test]
fn names_come_from_the_constants_that_a_variable_is_compared_with_and_given() {
    let whole = "cell.type: 0 A, 1 B, 2 C";
    for (definitions, statements, expected) in [
        (ENUM, "if (me->type == B) return;", whole),
        (ENUM, "if (A != me->type && x) me->type = B; w = weights[me->type + 3 * other->type];", whole),
        (ENUM, "switch (me->type) { case A: switch (x) { case C: break; } case B: ++me->type; }", whole),
        (ENUM, "int own = me->type; if (own == C) return;", whole),
        (ENUM, "me->type = x < 1 ? A : B;", whole),
        (ENUM, "if (it.type == A) return;", "germ.type: 0 A, 1 B, 2 C"),
        (ENUM, "add_germ_agent(germs, f(1, 2), x ? A : C);", "germ.phase: 0 A, 1 B, 2 C"),
        (
            "enum class T : int { A, B, C, N_TYPES };",
            "if (me->type == static_cast<int>(T::A)) me->type = (int)T::B;",
            whole,
        ),
        (
            "typedef enum { DEAD = -1, A, /* B, */ C, } T;",
            "if (me->type == A) return;",
            "cell.type: -1 DEAD, 0 A, 1 C",
        ),
        ("#if 0\nenum { B, A };\n#endif\nenum { A, B, C };", "if (me->type == A) return;", whole),
        (
            FAMILY,
            "if (me->type == T_A) me->type = x ? T_B : T_C; w = table[3 * me->type];",
            "cell.type: 0 T_A, 1 T_B, 2 T_C",
        ),
        // Only the constants that are used are known to belong together.
        (DEFINES, "if (me->type == C) me->type = A;", "cell.type: 1 A, 16 C"),
        (DEFINES, "if (me->mark == NONE || me->mark == B) return;", "cell.mark: 2 B, 4294967295 NONE"),
        (
            "enum { A = 5, WIDTH = 100, B = 1 << 3 };",
            "if (me->type == A) me->type = B;",
            "cell.type: 5 A, 8 B",
        ),
        (
            "const int A = 3;\n__device__ constexpr int B = 4;",
            "if (me->type == A) me->type = B;",
            "cell.type: 3 A, 4 B",
        ),
    ] {
        assert_eq!(names(definitions, statements), expected, "{definitions} {statements}");
    }
}

#[test]
fn thin_or_conflicting_evidence_gives_no_names() {
    for (definitions, statements) in [
        (DEFINES, "if (me->type == A) return;"),
        (FAMILY, "if (me->type == T_A) me->type = x ? T_B : T_C; me->type = me->type + 1;"),
        (DEFINES, "me->type = A; me->type = B;"),
        (DEFINES, "if (me->type == A) me->type = C; me->type--;"),
        (DEFINES, "if (me->type == A || me->type > 3) me->type = C;"),
        (DEFINES, "me->type = neighbours; if (me->type == A || me->type == B) return;"),
        (DEFINES, "if (me->size == A) me->size = B; if (me->id == A) me->id = B;"),
        (DEFINES, "if (other->type == A) other->type = B;"),
        (DEFINES, "if (me->type == A + 1 || me->type == B * 2 || 2 * me->type == C) return;"),
        (DEFINES, "// if (me->type == A) me->type = B;\n"),
        ("#define A 1\n#define B 1", "if (me->type == A) me->type = B;"),
        (
            "#ifdef X\n#define A 1\n#else\n#define A 3\n#endif\n#define B 2",
            "if (me->type == A) me->type = B;",
        ),
        ("#define A 1\n#define B 300", "if (it.phase == A || it.phase == B) return;"),
        ("enum { A,\n#ifdef X\nEXTRA,\n#endif\nB };", "if (me->type == A) me->type = B;"),
        ("enum { A = sizeof(int), B };", "if (me->type == A) me->type = B;"),
        ("enum { A, B }; enum { C = 2, D };", "if (me->type == A) me->type = D;"),
        ("enum { A, B, NUM_TYPES };", "if (me->type == NUM_TYPES) return;"),
        (ENUM, "if (++me->type == C) return;"),
        (ENUM, "int own = me->type; { int own = x; if (own == A) own = B; }"),
    ] {
        assert_eq!(names(definitions, statements), "", "{definitions} {statements}");
    }
}
