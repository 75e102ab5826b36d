//! Which flags from the environment reach the host's compiler.
//!
//! Conda and a cluster's modules set `CXXFLAGS` for every program that is built, so that variable must not change a
//! result. Flags that would are left out, as a later flag does not always undo an earlier one.

use std::ffi::OsString;

use crate::diagnostic::{Diagnostic, list_names};

/// The flags in this variable are all taken, after all others.
const OWN_VARIABLE: &str = "CYTOFORGE_CXXFLAGS";

/// The beginnings of the flags that change floating-point arithmetic, or the types that a program shares with Cytoforge.
const CHANGING_RESULTS: &str = "-Ofast -ffast-math -funsafe-math -fassociative-math -freciprocal-math -ffinite-math \
    -fno-signed-zeros -fno-honor- -fapprox-func -ffp- -fp-model -fdenormal-fp -fexcess-precision -frounding-math \
    -fsignaling-nans -fsingle-precision-constant -fcx- -fveclib -fno-builtin -ffreestanding -funsigned-char \
    -fno-signed-char -fshort-enums -fpack-struct -mfpmath -mrecip -mveclib -mdaz-ftz -mpc32 -mpc64 -mlow-precision";

/// The beginnings of the flags with `-m` that choose no instructions.
const OTHER_MACHINE_FLAGS: &str =
    "-m64 -mabi -mllvm -mmacos -mcmodel -mtls- -mbranch-protection -momit- -mno-omit-";

/// The beginnings of the flags that name a processor. Environments set them as a matter of course.
const NAMING_A_PROCESSOR: &str = "-march= -mtune= -mcpu=";

fn starts_with_any(flag: &str, beginnings: &str) -> bool {
    beginnings.split_whitespace().any(|beginning| flag.starts_with(beginning))
}

/// Divides the environment's flags into those that the compiler is given, and those that are left out.
pub fn sort_out(flags: Vec<OsString>) -> (Vec<OsString>, Vec<String>) {
    let (mut taken, mut left_out) = (Vec::<OsString>::new(), Vec::new());
    for flag in flags {
        let text = flag.to_string_lossy();
        // A flag such as `-Xlinker` hands the next word to another program.
        let is_handed_on =
            taken.last().is_some_and(|last| last == "-mllvm" || last == "-Xlinker" || last == "-Xassembler");
        let chooses_instructions = text.starts_with("-m") && !starts_with_any(&text, OTHER_MACHINE_FLAGS);
        if !is_handed_on && (chooses_instructions || starts_with_any(&text, CHANGING_RESULTS)) {
            taken.pop_if(|last| last == "-Xclang");
            left_out.push(text.into_owned());
        } else {
            taken.push(flag);
        }
    }
    (taken, left_out)
}

/// The flags that the user has set for Cytoforge alone.
pub fn own() -> Vec<OsString> {
    std::env::var(OWN_VARIABLE).unwrap_or_default().split_whitespace().map(OsString::from).collect()
}

pub fn warning(left_out: &[String]) -> Option<Diagnostic> {
    let named: Vec<_> = left_out.iter().filter(|flag| !starts_with_any(flag, NAMING_A_PROCESSOR)).collect();
    (!named.is_empty()).then(|| {
        Diagnostic::warning(format!("the compiler is not given {} from CXXFLAGS", list_names(named)))
            .help(format!("such flags can change the results; those in {OWN_VARIABLE} are all taken"))
    })
}

/// What decides the last digits of a result, in words. `macros` are the compiler's predefined ones, and `further` has the
/// flags that follow Cytoforge's own. Shards store these words, so rewording them makes unlike shards of like ones.
pub fn arithmetic(macros: &str, further: &[OsString]) -> String {
    let defines = |name: &&str| macros.contains(&format!("#define {name} "));
    // The condition is that of `fused` in `templates/common/target.cuh`.
    let fuses = ["__FMA__", "__FP_FAST_FMA", "__aarch64__"].iter().any(defines);
    let further: Vec<_> = further.iter().map(|flag| flag.to_string_lossy()).collect();
    // The level decides which calls of the maths library the compiler evaluates itself.
    let level = further.iter().rfind(|flag| flag.starts_with("-O")).filter(|level| *level != "-O2");
    let others =
        further.iter().filter(|flag| !flag.starts_with("-O") && starts_with_any(flag, CHANGING_RESULTS));
    let mut flags: Vec<_> = level.into_iter().chain(others).map(|flag| &flag[..]).collect();
    // A script that CXX names may add flags of its own.
    flags.extend((defines(&"__FAST_MATH__") && flags.is_empty()).then_some("-ffast-math"));
    let flags = if flags.is_empty() { String::new() } else { format!(" and `{}`", flags.join(" ")) };
    format!("{} fused multiply-add{flags}", if fuses { "with" } else { "with no" })
}

#[test]
fn a_distributions_flags_are_taken_but_for_the_processor() {
    let words = |text: &str| text.split(' ').map(OsString::from).collect::<Vec<_>>();
    let harmless =
        "-O2 -fstack-protector-strong -m64 -mno-omit-leaf-frame-pointer -isystem /a -Xlinker -melf_x86_64";
    let (taken, left_out) =
        sort_out(words(&format!("-march=nocona -Xclang -ffp-contract=on {harmless} -mno-fma")));
    assert_eq!(
        (taken, left_out.join(" ")),
        (words(harmless), "-march=nocona -ffp-contract=on -mno-fma".to_owned())
    );
}
