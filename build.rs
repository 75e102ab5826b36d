fn main() {
    // `cc` needs the target's name to find a C++ compiler when Cytoforge runs.
    println!("cargo::rustc-env=CYTOFORGE_TARGET={}", std::env::var("TARGET").unwrap_or_default());
    for embedded in ["templates", "models"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
    #[cfg(feature = "cli")]
    keep_plotly();
}

/// The crate gives plotly.js only together with MathJax, which is half as large again and not needed.
#[cfg(feature = "cli")]
fn keep_plotly() {
    let elements = plotly::Plot::offline_js_sources();
    let scripts = elements.split("</script>").filter_map(|element| Some(element.split_once('>')?.1));
    let library =
        scripts.into_iter().find(|script| script.contains("plotly.js v")).expect("plotly.js is there");
    let folder = std::env::var_os("OUT_DIR").expect("Cargo runs this");
    std::fs::write(std::path::Path::new(&folder).join("plotly.js"), library)
        .expect("Cargo's folder can be written");
}
