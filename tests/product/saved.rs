//! Every kind of file gives the same result in every form in which people save it.

use crate::support::{Scratch, repository};

type Form = (&'static str, fn(&str) -> Vec<u8>);

fn wide(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

const TEXT: &[Form] = &[
    ("BOM and CRLF", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
    ("CR and Ctrl-Z", |text| (text.replace('\n', "\r") + "\x1a").into()),
    ("UTF-16 with a BOM", |text| wide(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)),
    ("big-endian UTF-16", |text| wide(text, u16::to_be_bytes)),
    ("gzip", |text| crate::files::gzipped(text)),
    ("Latin-1", |text| text.chars().map(|c| u8::try_from(c).unwrap()).collect()),
];

const NAMESPACES: &[Form] = &[("a prefix", |text| {
    let prefixed = |piece: &str| {
        let name = piece.split([' ', '>']).next().unwrap();
        match name.strip_prefix('/') {
            _ if name.contains([':', '?']) => format!("<{piece}"),
            Some(_) => format!("</p:{}", &piece[1..]),
            None => format!("<p:{piece}"),
        }
    };
    text.split('<').skip(1).map(prefixed).collect::<String>().replace("xmlns=", "xmlns:p=").into()
})];

fn with_decimal_commas(text: &str, separator: &str) -> Vec<u8> {
    let (header, rows) = text.split_once('\n').unwrap();
    format!("{}\n{}", header.replace(',', separator), rows.replace(',', separator).replace('.', ",")).into()
}

const TABLE: &[Form] = &[
    ("semicolons", |text| with_decimal_commas(text, ";")),
    ("tabs", |text| with_decimal_commas(text, "\t")),
    ("quotes", |text| {
        text.lines().flat_map(|line| format!("\"{}\"\n", line.replace(',', "\",\"")).into_bytes()).collect()
    }),
    ("blank rows", |text| format!("\n{}", text.replace('\n', "\n\n,,\n")).into()),
    ("a title", |text| format!("Caf\u{e9} counts, 5\" dishes\nname,Second trial\n\n{text}").into()),
    ("fences", |text| format!("```csv\n{text}```\n").into()),
];

/// Puts `heading` before the header, and a number in `quote`s before each row.
fn with_index(text: &str, heading: &str, quote: &str) -> Vec<u8> {
    let (header, rows) = text.split_once('\n').unwrap();
    let rows: String =
        rows.lines().zip(1..).map(|(row, number)| format!("{quote}{number}{quote},{row}\n")).collect();
    format!("{heading}{header}\n{rows}").into()
}

const INDEXED: &[Form] = &[
    ("pandas' index", |text| with_index(text, ",", "")),
    ("R's write.csv", |text| with_index(text, "\"\",", "\"")),
    ("R's write.table", |text| with_index(text, "", "\"")),
];

const CAPITALS: &[Form] = &[("capitals", |text| {
    let (header, rows) = text.split_once('\n').unwrap();
    format!("{}\n{rows}", header.to_uppercase()).into()
})];

const ANTS: &str = "run XMLModelFile.xml --seed 1 --steps 1 --device cpu \
                    --select ant@busy,sum(ant.v.x),min(ant.v.y),sum(ant.seen[1]),sum(patch.food),SPEED --state";
/// The state, and then the state with 1.5 and 1 added to `v.x` from the graph.
const FROM_XML: &str = "0,1,1,2,2,8,2.5\n1,0,3.5,2,2,8,2.5\n";
const FROM_CSV: &str = "0,1,2.5,-2.5,10,0,1.5\n";

/// A folder with the fuzzer's seeds and the examples that are single files.
pub fn seeds() -> Scratch {
    let scratch = Scratch::new();
    for folder in ["fuzz/seeds", "fuzz/seeds/agents", "models"] {
        for entry in std::fs::read_dir(repository().join(folder)).unwrap().map(Result::unwrap) {
            let _ = std::fs::copy(entry.path(), scratch.path(entry.file_name()));
        }
    }
    scratch
}

#[test]
#[ignore = "slow"]
fn every_reader_takes_files_as_people_save_them() {
    let scratch = seeds();
    scratch.run("generate relay.txt -o relay").ok();
    let generate = |model: &str| format!("generate {model} -o out --force");
    let ants = |state: &str| format!("{ANTS} {state}");
    let sets = "run enzyme.xml --params sets.csv --method ssa --end 1e-9 --steps 1 --seed 1 --select k_bind --device cpu";
    // The file, a command that reads it, what the table or program must hold, and the forms beside those of any text.
    let readers: [(&str, String, &str, &[&[Form]]); 21] = [
        ("level-3.xml", generate("level-3.xml"), "Café µ", &[NAMESPACES]),
        ("level-1.xml", generate("level-1.xml"), "turn", &[NAMESPACES]),
        ("composed.xml", generate("composed.xml"), "whole", &[NAMESPACES]),
        ("XMLModelFile.xml", ants("0.xml"), FROM_XML, &[NAMESPACES]),
        ("functions.c", ants("0.xml"), FROM_XML, &[]),
        ("0.xml", ants("0.xml"), FROM_XML, &[NAMESPACES]),
        ("0.csv", ants("0.csv"), FROM_CSV, &[TABLE, CAPITALS, INDEXED]),
        ("roads.json", ants("0.xml"), FROM_XML, &[]),
        ("roads.xml", ants("0.xml"), FROM_XML, &[]),
        ("pl5.pli", generate("pl5.pli"), "x{2}", &[]),
        ("infection.pli", generate("infection.pli"), "virion", &[]),
        ("spiking.pli", generate("spiking.pli"), "sink", &[]),
        (
            "parameters.csv",
            generate("two-valleys.pli --parameters parameters.csv"),
            "0.35",
            &[TABLE, INDEXED],
        ),
        ("seasons.xml", generate("seasons.xml"), "adult", &[]),
        ("formula.cnf", generate("formula.cnf"), "clause 4", &[]),
        ("relay.xmp", generate("relay.xmp"), "n2", &[]),
        ("relay.yaml", generate("relay.yaml"), "n_2", &[]),
        ("snp-generator.json", generate("snp-generator.json"), "n3", &[]),
        ("relay.txt", generate("relay.txt"), "a(a^2)*/a -> a^2;1", &[]),
        ("sets.csv", sets.to_owned(), "1.25,2000,0,2000\n", &[TABLE, INDEXED]),
        ("relay/program.json", "run relay --steps 0 --device cpu --select 0,1".to_owned(), "0,2,1\n", &[]),
    ];
    for (file, command, expected, forms) in readers {
        let text = scratch.read(file);
        let result = |bytes: &[u8]| {
            // The model names one file for its graph, whose format is known by its content.
            scratch.write(&file.replace("roads.xml", "roads.json"), bytes);
            let output = if command.contains(ANTS) { scratch.run(&command) } else { scratch.quick(&command) };
            match output.status {
                Some(0) if command.starts_with("generate") => scratch.read("out/model.cu"),
                Some(0) => output.stdout,
                _ => output.stderr,
            }
        };
        let plain = result(text.as_bytes());
        assert!(plain.contains(expected) && !plain.contains("error:"), "{file}: {plain}");
        for (form, save) in TEXT.iter().chain(forms.iter().copied().flatten()) {
            assert_eq!(result(&save(&text)), plain, "{file} with {form}");
        }
        result(text.as_bytes());
    }
}

#[test]
fn a_faulty_graph_is_refused_with_the_cause() {
    let scratch = seeds();
    for (text, words) in [
        ("\n", "roads.json is empty"),
        ("<graph>\n<vertices></edges></graph>", "roads.json, line 2: expected 'vertices'"),
        (
            r#"{"vertices": [{"id": 0}], "edges": [{"from": 0, "destination": 0}]}"#,
            "edge 1 of the file has no `source`",
        ),
    ] {
        scratch.write("roads.json", text);
        scratch.run(&format!("{ANTS} 0.xml")).fails(1, &[words]);
    }
}

#[test]
fn a_program_folder_keeps_every_bit_of_a_number() {
    // A parser that is not exact misreads it by one in the last place.
    const NUMBER: &str = "0.21291890726713458";
    let scratch = seeds();
    scratch
        .run(&format!("generate enzyme.xml --method ssa --set k_bind={NUMBER} --vary k_cat,k_bind -o out"))
        .ok();
    let output = scratch.quick("run out --end 1e-9 --steps 1 --select k_bind --device cpu");
    assert_eq!(output.ok().stdout.lines().nth(1).unwrap(), format!("0,{NUMBER}"));
}
