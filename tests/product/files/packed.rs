//! Gzipped files, COMBINE archives and Excel workbooks. `saved.rs` gives a gzipped file to every reader.

use super::{decay, gzipped, importing, zipped};
use crate::saved::seeds;
use crate::support::Scratch;

const SBML: &str = "http://identifiers.org/combine.specifications/sbml.level-3.version-2";
const SED_ML: &str = "http://identifiers.org/combine.specifications/sed-ml";

/// Each file is a path, a format, whether it is the master, and its text.
fn omex(files: &[(&str, &str, bool, String)]) -> Vec<u8> {
    let content = |(path, format, master, _): &(&str, &str, bool, String)| {
        format!(r#"<content location="./{path}" format="{format}" master="{master}"/>"#)
    };
    let manifest = format!(
        r#"<omexManifest xmlns="http://identifiers.org/combine.specifications/omex-manifest">
<content location="." format="http://identifiers.org/combine.specifications/omex"/>{}</omexManifest>"#,
        files.iter().map(content).collect::<String>()
    );
    let files = files.iter().map(|file| (file.0, file.3.clone()));
    zipped(&files.chain([("manifest.xml", manifest)]).collect::<Vec<_>>())
}

/// Each sheet is a name, and rows of cells between commas.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relationship = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>"#)
    };
    let (mut files, mut listed, mut related) = (Vec::new(), String::new(), String::new());
    for ((name, text), number) in sheets.iter().zip(1..) {
        let row = |(line, row): (&str, u32)| {
            let cell = |(cell, column): (&str, char)| match cell.parse::<f64>() {
                _ if cell.is_empty() => String::new(),
                Ok(_) => format!(r#"<c r="{column}{row}"><v>{cell}</v></c>"#),
                Err(_) => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{cell}</t></is></c>"#),
            };
            format!(r#"<row r="{row}">{}</row>"#, line.split(',').zip('A'..).map(cell).collect::<String>())
        };
        let rows: String = text.lines().zip(1..).map(row).collect();
        let path = format!("worksheets/sheet{number}.xml");
        files.push((format!("xl/{path}"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")));
        listed += &format!(r#"<sheet name="{name}" sheetId="{number}" r:id="s{number}"/>"#);
        related += &relationship(&format!("s{number}"), "worksheet", &path);
    }
    let book = format!(r#"<workbook xmlns:r="{RELATIONSHIPS}"><sheets>{listed}</sheets></workbook>"#);
    files.push(("xl/workbook.xml".to_owned(), book));
    let root = relationship("b", "officeDocument", "xl/workbook.xml");
    for (path, list) in [("xl/_rels/workbook.xml.rels", related), ("_rels/.rels", root)] {
        files.push((path.to_owned(), format!("<Relationships>{list}</Relationships>")));
    }
    zipped(&files)
}

#[track_caller]
fn assert_decays(scratch: &Scratch, model: &str, species: &str) {
    let table = scratch.quick(&format!("run {model} --select {species} --steps 4 --device cpu")).table();
    table.assert_follows(species, 1e-4, |t| 10.0 * (-0.5 * t).exp());
}

#[test]
fn a_gzipped_model_runs_and_its_folder_holds_the_plain_text() {
    let (scratch, text) = (Scratch::new(), decay().xml());
    // As `bgzip` and `cat` make them.
    scratch.write("decay.xml.gz", [gzipped(&text[..100]), gzipped(&text[100..])].concat());
    assert_decays(&scratch, "decay.xml.gz", "A");
    scratch.run("generate decay.xml.gz").ok();
    assert_eq!(scratch.read("generated/decay/source/decay.xml"), text);
    scratch.write("cut.xml.gz", &gzipped(&text)[..100]);
    scratch.run("check cut.xml.gz").fails(1, &["cannot read cut.xml.gz"]);
}

#[test]
fn the_model_of_an_archive_is_found_with_its_imports() {
    let scratch = Scratch::new();
    let (model, other) = (decay().xml(), decay().xml().replace("0.5", "5"));
    let experiment = r#"<sedML><listOfModels><model id="m" source="../b.xml"/></listOfModels></sedML>"#;
    let archives: [&[_]; 3] = [
        &[
            ("models/b.xml", SBML, false, model.clone()),
            ("notes.txt", "text/plain", true, "Notes".to_owned()),
        ],
        &[("a.xml", SBML, false, other.clone()), ("b.xml", "application/sbml+xml", true, model.clone())],
        &[
            ("a.xml", SBML, false, other.clone()),
            ("b.xml", SBML, false, model.clone()),
            ("runs/1.sedml", SED_ML, true, experiment.to_owned()),
        ],
    ];
    for files in archives {
        scratch.write("m.omex", omex(files));
        assert_decays(&scratch, "m.omex", "A");
    }
    let whole = ("top/whole.xml", SBML, false, importing("../part.xml"));
    scratch.write("m.omex", omex(&[("part.xml", SBML, false, model.clone()), whole.clone()]));
    scratch.run("generate m.omex -o program").ok();
    ["m.omex", "program"].iter().for_each(|model| assert_decays(&scratch, model, "sub__A"));
    scratch.run("run m.omex -o m.omex").fails(2, &["would be overwritten"]);

    let misspelt = ("a.xml", SBML, true, model.replace("<ci>k</ci>", "<ci>kk</ci>"));
    let refusals: [(&[_], &[_]); 4] = [
        (
            &[("a.xml", SBML, false, other), ("b.xml", SBML, false, model)],
            &["several models: `a.xml` and `b.xml`"],
        ),
        (&[("a.cellml", "cellml", true, String::new())], &["no SBML model"]),
        (&[whole], &["cannot read m.omex/part.xml", "m.omex/top/whole.xml:"]),
        (&[misspelt], &["`kk`", "m.omex/a.xml:"]),
    ];
    for (files, words) in refusals {
        scratch.write("m.omex", omex(files));
        scratch.run("check m.omex").fails(1, words);
    }
}

#[test]
fn every_kind_of_table_may_be_a_workbook() {
    let scratch = seeds();
    let commands = [
        ("sets.csv", "run enzyme.xml --method ssa --layout scalar --steps 1 --params"),
        ("parameters.csv", "run two-valleys.pli --steps 1 --parameters"),
        ("parameters.csv", "run two-valleys.pli --steps 1 --params"),
        ("0.csv", "run XMLModelFile.xml --steps 1 --select ant@busy,sum(ant.v.x) --state"),
    ];
    for (file, command) in commands {
        scratch.write("book.xlsx", workbook(&[("About", "Just words"), ("Data", &scratch.read(file))]));
        let [plain, book] = [file, "book.xlsx"].map(|table| {
            let command = format!("{command} {table} --seed 1 --device cpu");
            if file == "0.csv" { scratch.run(&command) } else { scratch.quick(&command) }
        });
        assert_eq!(book.ok().stdout, plain.ok().stdout, "{command}");
        assert!(!book.stderr.contains("sheet"), "{}", book.stderr);
    }
}

#[test]
fn a_workbook_names_its_unread_sheets_and_the_row_of_a_fault() {
    let scratch = Scratch::with(decay().xml());
    scratch.write("p.xlsx", workbook(&[("May", "My scan\n\n,case,k\n,no drug,1.125"), ("June", "k\n2")]));
    let output = scratch.briefly("--params p.xlsx");
    output.ok().says(&["only the sheet `May` is read, and not `June`"]);
    assert!(output.stdout.starts_with("case,k,time,A\nno drug,1.125,0,10\n"), "{}", output.stdout);
    scratch.write("p.xlsx", workbook(&[("May", "\nk,n\n1,2\n\n3,")]));
    scratch.briefly("--params p.xlsx").fails(1, &["p.xlsx, line 5: `n` has no value"]);
    scratch.write("p.xlsx", workbook(&[("Empty", "")]));
    scratch.briefly("--params p.xlsx").fails(1, &["p.xlsx has no sheet with numbers"]);
}
