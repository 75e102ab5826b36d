//! What the readers take, and what they refuse.

use super::system;
use crate::support::{Output, Scratch};

fn check(text: impl AsRef<[u8]>) -> Output {
    let scratch = Scratch::new();
    scratch.write("f.cnf", text);
    scratch.run("check f.cnf")
}

#[test]
fn dimacs_is_read_as_people_write_it() {
    let utf16: Vec<u8> =
        "\u{feff}p cnf 3 2\r\n1 -2 0\r\n3 2 0\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts: [&[u8]; 7] = [
        b"% a title\np cnf 3 2\n1 -2 0\n3 2 0 %\n0\n",
        b"c caf\xe9 @model\nc\np  cnf\t3  2 \n 1 -2 0\n3 2 0\n%\n0\n\n",
        b"p cnf 3 2\n1\n-2 0 3\nc between\n2 0",
        b"p cnf 3 2\n1 -2 0 c the first\n+3 2",
        b"\n\nP CNF 3 2\r1 -2 0\r3 2 0\r\x1a",
        b"ccomment\np cnf 3 2 c sizes\n1 -2 0 3 2 0\n",
        &utf16,
    ];
    for text in texts {
        let output = check(text);
        assert_eq!(
            output.ok().stdout,
            "f.cnf: DIMACS CNF, membranes\n  3 variables\n  2 clauses\n  4 literals\n"
        );
        assert_eq!(output.stderr, "");
    }
    assert!(
        check("p cnf 2 1\n1 0\n2 0\n")
            .says(&["declares 1 clause, but there are 2"])
            .ok()
            .stdout
            .contains("2 clauses")
    );
    assert!(check("p cnf 2 1\n1 0\n0\n").says(&["taken to end the file"]).ok().stdout.contains("1 clause\n"));
    assert!(check("p cnf 2 2\n1 0\n0\n").ok().stdout.contains("2 clauses"));
    check("p cnf 2 1\n1 0\n% more\n-1 0\n").says(&["f.cnf:4:1", "`%` has ended the formula"]).ok();
    check("p cnf 2 3\n1 0\n").says(&["cut short"]).ok();
}

#[test]
fn mistakes_in_dimacs_are_shown_where_they_are() {
    let mistakes = [
        ("p cnf 2 1\n1 3 0\n", ["f.cnf:2:3", "not declared"]),
        ("p cnf 2 1\n1 -99999999999999999999 0\n", ["f.cnf:2:3", "not declared"]),
        ("p cnf 2 1\n1 2.5 0\n", ["f.cnf:2:3", "expected a literal"]),
        ("c none\n1 2 0\n", ["f.cnf:2:1", "p cnf VARIABLES CLAUSES"]),
        ("p cnf 2\n1 0\n", ["f.cnf:1:1", "expected the header"]),
        ("p cnf -2 1\n", ["f.cnf:1:7", "number of variables"]),
        ("p wcnf 2 1 9\n9 1 0\n", ["f.cnf:1:3", "`wcnf` is not supported"]),
        ("p cnf 2 1\nx1 2 0\n", ["f.cnf:2:1", "XOR"]),
        ("p cnf 2 1\ne 1 0\n", ["f.cnf:2:1", "quantifiers"]),
        ("p cnf 2 1\n1 0\np cnf 2 1\n", ["f.cnf:3:1", "second header"]),
    ];
    mistakes.into_iter().for_each(|(text, words)| check(text).fails(1, &words));
}

#[test]
fn check_counts_each_rule_once_by_its_form() {
    let rules = "@mu = [[]'2]'1; [a --> b]'2; [a]'2 --> [b]'2; [a --> #]'2; a []'2 --> +[b]; +[a]'2 --> -[]b; \
                 +[a]'2 --> b -[]'2; [b]'2 --> +[]'2; [a]'2 --> b; [a]'2 --> +[b] -[]; [a --> b]'3;";
    let output = system(rules).run("check model.pli");
    let lines: Vec<_> =
        output.says(&["no membrane has the label `3`"]).ok().stdout.lines().skip(1).map(str::trim).collect();
    let expected = "2 membranes, 2 objects, 2 evolution rules, 1 send-in rule, 2 send-out rules, 1 dissolution rule, 1 division rule";
    assert_eq!(lines.join(", "), expected);
}

#[test]
fn a_rule_with_the_sign_of_dissolution_is_a_dissolution_rule() {
    let rules = "@mu = [[]'2]'1; [a]'2 --> b*2; [a --> b, @d, b]'2; [a]'2 --> b +[b, @D]; [c --> @d]'2; [c --> #, @d]'2;";
    assert_eq!(system(rules).run("check model.pli").ok().stderr, "");
    let output = system(&format!("{rules} // PL5")).run("check model.pli");
    let listed = &output.says(&["consumes one copy"]).ok().stdout;
    assert!(listed.ends_with("3 objects\n  2 dissolution rules\n"), "{listed}");
}

#[test]
fn rules_of_other_forms_are_refused_by_name() {
    let mistakes = [
        ("[a*2 --> b]'2;", "exactly one object"),
        ("a [b]'2 --> [c]'2;", "exactly one object"),
        ("[a --> b]'2 :: 0.5;", "no probability"),
        ("a []'2 --> [b, @d]'2;", "`@d` cannot stand here"),
        ("[a]'2 --> [b, @d] [c];", "`@d` cannot stand here"),
        ("[a]'2 --> b, @d;", "`@d` cannot stand here"),
        ("[@d --> b]'2;", "`@d` cannot stand here"),
        ("@ms(2) = a, @d;", "`@d` cannot stand here"),
        ("[a --> b, @d]'1;", "the skin, which cannot dissolve or divide"),
        ("(1) [a --> b]'2;", "priorities among rules"),
        ("[a --> b]'2 @priority = 1;", "the feature `@priority`"),
        ("[a]'2 <--> [b]'1;", "`<-->`"),
        ("[a]'2 --> [b]'2 [c]'3;", "change a membrane's label"),
        ("[a]'2 --> [b] [c] [d];", "none of the five forms"),
        ("[a --> [b]'3]'2;", "a membrane inside another"),
        ("a []'2 --> b [c]'2;", "nothing outside"),
        ("[a]'1 --> b;", "the skin, which cannot dissolve or divide"),
        ("@ms(7) = a;", "no membrane has the label `7`"),
        ("@mu = []'3;", "one outermost membrane"),
        ("@mout = 2;", "`@mout` is not supported"),
    ];
    for (statement, words) in mistakes {
        system(&format!("@mu = [[]'2]'1;\n{statement}"))
            .run("check model.pli")
            .fails(1, &["model.pli:4:", words]);
    }
    system("").run("check model.pli").fails(1, &["no membranes"]);
    system("@mu = []'1;").run("run model.pli --method hybrid").fails(2, &["DIMACS"]);
}
