//! Model files and state files: what is accepted, and how faults are shown.

use super::xmml::{BRUTE, Xmml, discrete, spatial};
use crate::support::{Scratch, shared_data};

#[test]
fn independent_mistakes_are_reported_together() {
    let functions = ["walk in:nowhere to:away", "walk out:cells if:speed/&lt;/1"];
    let scratch = (Xmml::default().constants("real K, int class, fvec3 V=1,2"))
        .agent("dot continuous 8 default", "int id, float id", &functions)
        .agent("tile discrete 8 default", "int id", &[])
        .message("near", "float x, float y, fvec2 v", &spatial(0.3, [(0.0, 1.0), (0.0, 0.6), (0.0, 0.3)]), 8)
        .message("cells", "int id", &discrete(1), 9)
        .with("");
    insta::assert_snapshot!(scratch.run("check model.xml").stderr);
}

#[test]
fn the_schemas_are_enforced_at_the_line() {
    let model = Xmml::default().agent("dot continuous 8 default", "int id", &[]);
    let cases = [
        ("<gpu:bufferSize>8<", "<gpu:bufferSize>many<", "model.xml:11:48"),
        ("continuous", "fluid", "model.xml:11:11"),
        ("<type>int</type>", "<kind>int</kind>", "model.xml:7:15"),
        ("<gpu:bufferSize>8</gpu:bufferSize>", "", "model.xml:6:10"),
    ];
    for (from, to, place) in cases {
        let scratch = model.with("");
        scratch.edit("model.xml", from, to);
        scratch.run("check model.xml").fails(1, &[place, "xmml-gpu.xsd"]);
    }
}

#[test]
fn layers_are_derived_from_states_and_messages() {
    let prey = [
        "return from:hiding to:out",
        "rest from:hiding",
        "hide from:out to:hiding in:threat",
        "show from:out out:scent",
    ];
    let model = (Xmml::default().agent("prey continuous 8 out hiding", "int id", &prey))
        .message("threat", "int id", BRUTE, 8)
        .message("scent", "int id", BRUTE, 8);
    let layers = |hunter: &[&str]| {
        let scratch = model.clone().agent("hunter continuous 8 default", "int id", hunter).with("");
        scratch.edit("model.xml", ">return<", ">emerge<");
        std::fs::remove_file(scratch.path("functions.c")).unwrap();
        scratch.run("check model.xml")
    };
    let output = layers(&["hunt in:scent out:threat"]);
    let order: Vec<_> =
        output.ok().stdout.lines().filter_map(|line| line.strip_prefix("  derived layer ")).collect();
    assert_eq!(order, ["1: show", "2: hunt", "3: hide", "4: rest", "5: emerge"]);
    layers(&["hunt in:scent out:threat", "roar in:threat out:scent"])
        .fails(1, &["cannot be derived", "`hunt`", "<layers>"]);
}

#[test]
fn state_files_are_read_as_people_save_them() {
    let scratch = (Xmml::default().constants("float K=1, int L[2]=7"))
        .agent("dot continuous 2 default", "int id, float x=0.5, unsigned int flags, fvec2 v", &[])
        .with("");
    let first_rows = |file: &str| {
        let output = scratch.run(&format!("run model.xml --state {file} --steps 0 --snapshots out --snapshot-format csv --select K,L[1] --device cpu"));
        (
            output.table().rows.remove(0),
            scratch.read("out/0.csv").lines().skip(1).collect::<Vec<_>>().join(" "),
        )
    };
    let agents = "dot,default,8,1.25,4294967295,1.0,2.0 dot,default,1,0.5,0,0.0,0.0";
    let xml = "<?xml version='1.0'?>\r\n<!-- caf\u{e9} -->\r\n<states><itno>3</itno><environment><K>2.5f</K><L>1</L><M>0</M></environment>\r\n\
        <xagent><x> 1.25 </x><name>dot</name><id>010</id><flags>-1</flags><colour>red</colour><v>1, 2</v></xagent>\r\n\
        <xagent><name>ghost</name></xagent><xagent><name>dot</name><id>1.7</ID><x/></xagent></states>";
    let encodings = [
        xml.as_bytes().to_vec(),
        xml.chars().map(|c| c as u8).collect(),
        "\u{feff}".encode_utf16().chain(xml.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
        xml.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for bytes in encodings {
        scratch.write("0.xml", bytes);
        assert_eq!(first_rows("0.xml"), (vec![0.0, 2.5, 7.0], agents.to_owned()));
    }
    let tables = [
        "\u{feff}My agents, by id\r\n\r\nid;x;flags;v.x;v.y\r\n8;1,25;4294967295;1;2\r\n;;;;\r\n1;;;;\r\n",
        "\"id\"\t\"x\"\tflags\tv.x\tv.y\tname\r08\t1.25\t4.294967295E+09\t1\t2\tdot\r1\t\t\t\t\tdot",
    ];
    for table in tables {
        scratch.write("0.csv", table);
        assert_eq!(first_rows("0.csv"), (vec![0.0, 1.0, 7.0], agents.to_owned()));
    }

    scratch
        .run("run model.xml --state 0.xml --steps 0 --snapshots out --snapshot-format vtk --device cpu")
        .ok();
    let vtk = scratch.read("out/dot_0.vtk");
    assert!(
        vtk.contains("POINTS 2 double\n1.25 0.0 0.0\n0.5 0.0 0.0\n")
            && vtk.ends_with("v 2 2 float\n1.0 2.0\n0.0 0.0\n"),
        "{vtk}"
    );
    scratch.write("none.csv", "id,x\n");
    scratch
        .run("run model.xml --state none.csv --steps 0 --snapshots out --snapshot-format vtk --device cpu")
        .ok();
    assert!(scratch.read("out/dot_0.vtk").contains("POINTS 0 double\nPOINT_DATA 0\n"));
    // VTK reads `inf` and `nan` only from a binary file.
    scratch.write("odd.csv", "id,x,v.y\n7,0.5,-inf\n");
    scratch
        .run("run model.xml --state odd.csv --steps 0 --snapshots out --snapshot-format vtk --device cpu")
        .ok();
    let vtk = std::fs::read(scratch.path("out/dot_0.vtk")).unwrap();
    let points =
        [&b"BINARY\nDATASET POLYDATA\nPOINTS 1 double\n"[..], &0.5f64.to_be_bytes(), &[0; 16]].concat();
    let cells = b"\nVERTICES 1 2\n\0\0\0\x01\0\0\0\0\nPOINT_DATA 1\n";
    for part in [&[&points[..], cells].concat()[..], b"\nid 1 1 int\n\0\0\0\x07\n"] {
        assert!(vtk.windows(part.len()).any(|window| window == part), "{}", vtk.escape_ascii());
    }
    assert!(vtk.ends_with(b"\nv 2 1 float\n\0\0\0\0\xff\x80\0\0\n"), "{}", vtk.escape_ascii());
    // Snapshots may go beside the state file, which stays as it is.
    let before = std::fs::read(scratch.path("0.xml")).unwrap();
    scratch
        .run("run model.xml --state 0.xml --steps 1 --snapshots . --device cpu")
        .ok()
        .says(&["`ghost` are left out", "`L` has fewer"]);
    assert!(
        std::fs::read(scratch.path("0.xml")).unwrap() == before
            && scratch.read("1.xml").contains("<id>8</id>")
    );

    let dot = |variables: &str| format!("<xagent><name>dot</name>\n{variables}</xagent>");
    let faults = [
        (format!("<states>{}</states>", dot("<id>1e3</id>")), "line 2: `id`: `1e3` is no `int`"),
        (format!("<states>{}</states>", dot("<x>1,5</x>")), "`x` has more than its 1 number"),
        (format!("<states>{}</states>", dot("<x>1e50</x>")), "`1e50` is no `float`"),
        (
            format!("<states>{}</states>", dot("").repeat(3)),
            "has 3 agents `dot` in state `default`, and their buffer holds 2",
        ),
        (format!("<states>{}", dot("")), "cut short"),
        ("<html></html>".to_owned(), "starts with <states>"),
        ("id,x\n1,\"1,250\"\n".to_owned(), "line 2: `1,250` is ambiguous"),
        ("id;x\n1;2\n1.000;1\n".to_owned(), "line 3: `1.000` is ambiguous"),
        ("id;x\n1;0,5\n2;1.500\n".to_owned(), "the decimal mark is ambiguous"),
        ("id;x\n1;1.234,5\n".to_owned(), "`1.234,5` is no number"),
        ("id,x\n1,1,5\n".to_owned(), "line 2: it has more cells than the header"),
        ("id,x\n1.5,1\n".to_owned(), "1.5 is no `int`"),
        ("a,b\n1,2\n".to_owned(), "neither XML nor a table"),
        (String::new(), "is empty"),
    ];
    for (text, words) in faults {
        scratch.write("bad", text);
        scratch.run("run model.xml --state bad").fails(1, &[words]);
    }
}

/// Their function files are not among the data, so each model is loaded without its layers.
#[test]
#[ignore = "conformance"]
fn flame_gpus_own_models_and_states_are_read() {
    let Some(data) = shared_data() else { return };
    let projects = std::fs::read_dir(data.join("xmml"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir());
    let mut loaded = 0;
    for project in projects {
        let scratch = Scratch::with(std::fs::read(project.join("XMLModelFile.xml")).unwrap());
        scratch.run("check model.xml").ok();
        let Ok(state) = std::fs::read_to_string(project.join("0.xml")) else { continue };
        let mut model = scratch.read("model.xml");
        for tag in ["layers", "functions", "gpu:initFunctions", "gpu:stepFunctions", "gpu:exitFunctions"] {
            while let Some((start, end)) =
                model.find(&format!("<{tag}>")).zip(model.find(&format!("</{tag}>")))
            {
                model.replace_range(start..end + tag.len() + 3, "");
            }
        }
        scratch.write("model.xml", model);
        scratch.write("functions.c", "");
        let mut command = scratch.command("run model.xml --steps 0 --device cpu --state");
        let table = crate::support::Output::of(command.arg(project.join("0.xml"))).table();
        assert_eq!(table.rows[0][1], state.matches("<xagent>").count() as f64, "{}", project.display());
        loaded += 1;
    }
    assert_eq!(loaded, 11);
}
