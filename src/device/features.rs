//! Chooses the builds for which tests have NVRTC make code. Checking the C++ of the others takes a tenth of the time.

use std::io::Write;
use std::path::PathBuf;

use super::Build;
use super::cache::Cache;

/// The features of a build for which no code has been made yet in the same layout.
pub struct NewFeatures {
    /// The file that lists, one to a line, the features for which code has been made. Test processes share the file.
    record: Option<PathBuf>,
    names: Vec<String>,
}

impl NewFeatures {
    /// None if there are none. A new build of Cytoforge starts afresh, as its templates may have changed.
    pub fn of(build: &Build, cache: &Cache) -> Option<Self> {
        let built = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
        let layout = build.defines.iter().find(|name| name.starts_with("CF_LAYOUT"));
        let layout = format!("{built:?} {} {} {layout:?}", build.main, build.foreign);
        let name = format!("features-{}", crate::files::hash(&[layout]));
        let record = cache.folder.as_ref().map(|folder| folder.with_file_name(name));
        let known = record.as_ref().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        let mut names = features(build);
        names.retain(|name| !known.lines().any(|line| line == name));
        (!names.is_empty()).then_some(Self { record, names })
    }

    /// Records that code has been made. If that fails, it is only made again.
    pub fn record(self) {
        let file =
            self.record.and_then(|path| std::fs::File::options().append(true).create(true).open(path).ok());
        let _ = file.map(|mut file| file.write_all((self.names.join("\n") + "\n").as_bytes()));
    }
}

/// What decides which code of the headers is used: the files, the macros, and the main file's switches and counts. A count
/// matters only as 0 or more.
fn features(build: &Build) -> Vec<String> {
    let mut names: Vec<_> = build.files.keys().chain(&build.defines).cloned().collect();
    for line in build.files[build.main].lines() {
        names
            .extend(line.strip_prefix("#define CF_").and_then(|rest| rest.split(' ').next()).map(Into::into));
        let declared =
            line.split_once("constexpr ").and_then(|(_, rest)| rest.split(';').next()?.split_once(' '));
        let Some((kind, constants)) = declared else { continue };
        if ["double", "float", "real"].contains(&kind) || constants.contains(['[', '(', '{']) {
            continue;
        }
        for (name, value) in constants.split(", ").filter_map(|constant| constant.split_once(" = ")) {
            let is_more = value != "0" && value.starts_with(char::is_numeric);
            names.push(format!("{name} = {}", if is_more { "more" } else { value }));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_made_for_the_first_build_with_each_feature_in_each_layout() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: Some(folder.path().join("compiled")) };
        let is_made = |layout: &str, text: &str| {
            let files = [("model.cu".to_owned(), text.to_owned())].into();
            let new =
                NewFeatures::of(&Build::new(&files, "model.cu", vec![format!("CF_LAYOUT_{layout}")]), &cache);
            new.map(NewFeatures::record).is_some()
        };
        assert!(is_made("warp", "constexpr bool A = true, B = false;\nconstexpr u32 EVENTS = 1;"));
        assert!(!is_made("warp", "constexpr u32 EVENTS = 2;  // a, b = c\nconstexpr double k = 0.5;"));
        assert!(is_made("warp", "constexpr u32 EVENTS = 0;"));
        assert!(is_made("block", "constexpr bool A = true, B = false;"));
        assert!(is_made("warp", "constexpr bool A = true, B = true;"));
        assert!(is_made("warp", "#define CF_IN_LOOPS 4"));
        assert!(!is_made("warp", "#define CF_IN_LOOPS 8\nconstexpr bool B = false;"));
    }
}
