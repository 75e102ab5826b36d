use super::*;

impl Nvrtc {
    /// None if the machine has no NVRTC, so that the test is skipped.
    pub fn for_test() -> Option<Self> {
        let found = Self::find(None, &[]).ok();
        if found.is_none() {
            assert!(std::env::var_os("CYTOFORGE_REQUIRE_ALL").is_none(), "NVRTC is missing");
            let _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                b"skipped: compiling for a GPU needs NVRTC\n",
            );
        }
        found
    }
}

#[test]
fn nvrtc_can_be_made_to_sign_a_char() {
    let Some(nvrtc) = Nvrtc::for_test() else { return };
    let files = [("a.cu".to_owned(), "static_assert(char(-1) < 0);".to_owned())].into();
    let compiles = |flags: &[&str]| {
        nvrtc.compile_with(&Build::new(&files, "a.cu", Vec::new()), 90, flags, nvrtc.cubin, &|| false).is_ok()
    };
    let as_on_arm = "-Xcudafe=--unsigned_chars";
    assert!(!compiles(&[as_on_arm]) && compiles(&[as_on_arm, SIGNED_CHAR]));
}
