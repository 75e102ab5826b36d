fn main() {
    // `cc` needs the target's name to find a C++ compiler when Cytoforge runs.
    println!("cargo::rustc-env=CYTOFORGE_TARGET={}", std::env::var("TARGET").unwrap_or_default());
    for embedded in ["templates", "models"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
}
