//! Strips comments for the cache's key. They hold a model's line numbers, which move with most edits, and compiled code
//! does not depend on them.

use memchr::{memchr, memchr_iter, memchr3, memmem};

/// `source` without those `//` comments that are certainly comments. Every line keeps its number.
pub fn without_comments(source: &str) -> String {
    let bytes = source.as_bytes();
    let line_start = |at: usize| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
    let line_end = |at: usize| memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
    // Each of these marks can change what a later line means. So can a backslash that splices a token across lines.
    let is_splice =
        |at: usize| source[at + 1..line_end(at)].trim_end().is_empty() && !source[..at].ends_with(' ');
    if ["/*", "R\"", "??/", "\r"].iter().any(|mark| memmem::find(bytes, mark.as_bytes()).is_some())
        || memchr_iter(b'\\', bytes).any(is_splice)
    {
        return source.to_owned();
    }
    let continues = |end: usize| source[line_start(end)..end].trim_end().ends_with('\\');
    let (mut kept, mut copied, mut examined) = (String::with_capacity(source.len()), 0, 0);
    for slashes in memmem::find_iter(bytes, "//") {
        if slashes < examined {
            continue;
        }
        let start = line_start(slashes);
        examined = line_end(slashes);
        let code = &bytes[start..slashes];
        let may_quote = memchr3(b'"', b'\'', b'#', code).or(memchr(b'\\', code)).is_some();
        if !(may_quote || continues(examined) || (start > 0 && continues(start - 1))) {
            kept.push_str(source[copied..slashes].trim_end_matches(' '));
            copied = examined;
        }
    }
    kept + &source[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_be_code_is_dropped() {
        assert_eq!(without_comments("// it's \"a\"\nx = 1;  // line 7\ny;\n"), "\nx = 1;\ny;\n");
        let doubtful = [
            "s = \"a // b\";",
            "c = '/'; // d",
            "#include <a//b>",
            "/* a\n // b */ x;",
            "s = R\"(\n // b )\";",
            "s = \"a \\\n // b\";",
            "// a \\\n x;",
            "x \\// a\n y;",
            "/\\\n* a\n // */ x;",
            "// a\r x;",
        ];
        for source in doubtful {
            assert_eq!(without_comments(source), source);
        }
    }
}
