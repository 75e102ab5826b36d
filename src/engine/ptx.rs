//! What NVRTC makes of each of a program's layouts for the GPU: the PTX, the registers and the spills.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::call::Call;
use crate::device::card::Card;
use crate::device::nvrtc::Nvrtc;
use crate::device::resources::{self, Resources};
use crate::device::{Build, watch_compile};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::emit::agents::{Side, prepare};
use crate::emit::program::{Interface, MAIN_FILE, Method, Program, spelling};
use crate::emit::reactions::Layout;
use crate::emit::{likelihood, membranes, spiking};
use crate::simulate::ensemble::{self, Columns};
use crate::simulate::pdp;

const FOLDER: &str = "ptx";
/// Stands in the place of a layout for the kernel of a problem's likelihood.
const LIKELIHOOD: &str = "likelihood";
const DEFAULT_ARCHITECTURE: i32 = 90;
const COLUMNS: [&str; 7] =
    ["layout", "kernel", "registers", "stack_bytes", "spill_store_bytes", "spill_load_bytes", "shared_bytes"];

/// Adds the PTX and the table of resources to the program's files, and shows the table. Without `arch` it compiles for
/// this machine's GPU. `shown` names a file of the program in messages.
pub(super) fn add(
    program: &mut Program,
    arch: Option<i32>,
    package_folders: &[PathBuf],
    shown: &dyn Fn(&str) -> String,
    call: &Call,
) -> Result<()> {
    let card = arch.is_none().then(Card::find).and_then(Result::ok);
    let nvrtc = Nvrtc::find(card.as_ref(), package_folders)?;
    let architecture = arch.or(card.map(|card| card.architecture)).unwrap_or(DEFAULT_ARCHITECTURE);
    let (major, minor) = nvrtc.version;
    if !nvrtc.architectures().contains(&architecture) {
        let known: Vec<_> = nvrtc.architectures().iter().map(|known| format!("sm_{known}")).collect();
        let error = Diagnostic::error(format!("NVRTC {major}.{minor} cannot compile for sm_{architecture}"));
        return Err(Failure::Usage(error.help(format!("‹arch› can be {}", known.join(", ")))));
    }
    let foreign = matches!(program.interface, Interface::Agents(_));
    let (mut made, mut rows) = (Vec::new(), vec![COLUMNS.map(str::to_owned).to_vec()]);
    for (layout, files, defines) in builds(program, architecture, shown) {
        call.check_cancelled()?;
        let main = if layout == LIKELIHOOD { likelihood::FILE } else { MAIN_FILE };
        let build = Build { foreign, ..Build::new(&files, main, defines) };
        let (ptx, log) =
            watch_compile(&|| call.notice_slow_compile(), || nvrtc.inspect(&build, architecture))?;
        made.push((format!("{FOLDER}/{layout}.ptx"), ptx));
        for found in resources::of_kernels(&log) {
            let Resources {
                kernel,
                registers,
                stack_bytes,
                spill_store_bytes,
                spill_load_bytes,
                shared_bytes,
            } = found;
            let numbers = [registers, stack_bytes, spill_store_bytes, spill_load_bytes, shared_bytes];
            rows.push([layout.clone(), kernel].into_iter().chain(numbers.map(|n| n.to_string())).collect());
        }
    }
    made.push((format!("{FOLDER}/resources.csv"), rows.iter().map(|row| row.join(",") + "\n").collect()));
    program.files.extend(made);

    call.status(&format!("compiled for sm_{architecture} by NVRTC {major}.{minor}"));
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    for row in &rows {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 | 1 => format!("{cell:<0$}", width(column)),
            _ => format!("{cell:>0$}", width(column)),
        });
        call.status(&cells.collect::<Vec<_>>().join("  "));
    }
    Ok(())
}

/// The name, the files and the macros of each build that a run with the default columns may make on a GPU.
type Builds<'a> = Vec<(String, Cow<'a, BTreeMap<String, String>>, Vec<String>)>;

fn builds<'a>(program: &'a Program, architecture: i32, shown: &dyn Fn(&str) -> String) -> Builds<'a> {
    let whole = |layout: String, defines| (layout, Cow::Borrowed(&program.files), defines);
    let by_name = |layout: String| whole(layout.clone(), vec![format!("CF_LAYOUT_{layout}")]);
    let of_method = |method| (spelling(method), Cow::Owned(membranes::sources(program, method)), Vec::new());
    match &program.interface {
        // Values alone have a thread for each run, and sensitivities take the first of the layouts.
        Interface::Reactions(interface) if super::problem::is_of_problem(program) => {
            let first = interface.layouts.iter().find(|layout| layout.needs_gpu()).copied();
            let of_runs = |name: &str, layout, macros| {
                whole(name.to_owned(), ensemble::build(program, layout, macros).defines)
            };
            let mut all = vec![of_runs("values", Layout::Thread, &["CF_VALUES_ONLY"][..])];
            all.extend(first.map(|layout| of_runs(&spelling(layout), layout, &[])));
            all.push(whole(LIKELIHOOD.to_owned(), Vec::new()));
            all
        }
        Interface::Reactions(interface) => {
            let columns = Columns::select(interface, None).map_or(Vec::new(), |columns| columns.defines());
            let layouts = interface.layouts.iter().filter(|layout| layout.needs_gpu());
            layouts
                .map(|&layout| whole(spelling(layout), ensemble::build(program, layout, &columns).defines))
                .collect()
        }
        Interface::Agents(interface) => {
            let files = prepare(&program.files, interface, Side::Kernels, shown);
            vec![("thread".to_owned(), Cow::Owned(files), Vec::new())]
        }
        Interface::Pdp(interface) => {
            let layouts = pdp::on_full_gpu(interface, resources::shared_bytes_a_block(architecture));
            layouts.into_iter().map(|(layout, defines)| whole(spelling(layout), defines)).collect()
        }
        Interface::Spiking(interface) => {
            let layouts = interface.layouts.iter().filter(|&&layout| layout != spiking::Layout::Changes);
            layouts.map(|&layout| by_name(spelling(layout))).collect()
        }
        Interface::Membranes(membranes::Interface::Deciding(..)) => {
            [Method::Stepwise, Method::Hybrid].map(of_method).into()
        }
        Interface::Membranes(interface) => vec![of_method(interface.method())],
    }
}
