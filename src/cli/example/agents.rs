//! The example agent models. Each model in `models/` runs as it is, and the settings rewrite its sizes.

use crate::cli::example::{Example, Files, Settings};
use crate::diagnostic::{Failure, Result};

macro_rules! project {
    ($name:literal) => {
        Project {
            name: $name,
            model: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/models/", $name, "/XMLModelFile.xml"))
                .to_owned(),
            functions: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/models/", $name, "/functions.c")),
        }
    };
}

const MOST_AGENTS: u64 = 1 << 28;

pub const EXAMPLES: &[Example] = &[
    Example {
        name: "keratinocyte",
        about: "skin cells that close a scratch wound",
        options: "--set WOUND=80 --steps 5000 --every 250 --select stem,amplifying,committed,corneocytes",
        settings: &[("cells", "250"), ("wound", "300"), ("resolutions", "200")],
        make: keratinocyte,
    },
    Example {
        name: "tumour",
        about: "cells that divide, rest or die by the oxygen that diffuses to them",
        options: "--steps 800 --every 100 --select 'cell,min(site.oxygen)'",
        settings: &[],
        make: |_| Ok(project!("tumour").files()),
    },
    Example {
        name: "circles",
        about: "points that push and pull each other into shells",
        options: "--steps 100 --every 10 --select 'mean(circle.drift)'",
        settings: &[("agents", "4096"), ("messages", "spatial")],
        make: circles,
    },
    Example {
        name: "boids",
        about: "a flock in a box",
        options: "--steps 100 --every 10 --select 'mean(boid.x),max(boid.vx)'",
        settings: &[("agents", "4000"), ("density", "4000"), ("messages", "spatial")],
        make: boids,
    },
    Example {
        name: "life",
        about: "Conway's game of life on a torus",
        options: "--steps 100 --every 10 --select 'sum(cell.alive)'",
        settings: &[("width", "100")],
        make: |settings| {
            Ok(project!("life").with("gpu:bufferSize", settings.whole("width", 3..=1 << 14)?.pow(2)).files())
        },
    },
];

struct Project {
    name: &'static str,
    model: String,
    functions: &'static str,
}

impl Project {
    /// Gives every element called `tag` the text `value`.
    fn with(mut self, tag: &str, value: impl ToString) -> Self {
        let opening = format!("<{tag}>");
        let mut parts = self.model.split(&opening);
        let head = parts.next().unwrap_or_default().to_owned();
        let rest = parts
            .map(|part| format!("{opening}{}{}", value.to_string(), &part[part.find('<').unwrap_or(0)..]));
        self.model = [head].into_iter().chain(rest).collect();
        self
    }

    fn with_default(mut self, constant: &str, value: impl ToString) -> Self {
        let start = self.model.find(&format!("<name>{constant}</name>")).unwrap_or(0);
        let end = start + self.model[start..].find("</gpu:variable>").unwrap_or(0);
        let own = Self { model: self.model[start..end].to_owned(), ..self }.with("defaultValue", value);
        self.model.replace_range(start..end, &own.model);
        self
    }

    fn with_bounds(self, axes: &str, low: f64, high: f64) -> Self {
        axes.chars().fold(self, |project, axis| {
            project.with(&format!("gpu:{axis}min"), low).with(&format!("gpu:{axis}max"), high)
        })
    }

    fn with_messages(mut self, settings: &Settings) -> Result<Self> {
        const END: &str = "</gpu:partitioningSpatial>";
        match (
            settings.text("messages"),
            self.model.find("<gpu:partitioningSpatial>").zip(self.model.find(END)),
        ) {
            ("spatial", _) => {}
            ("brute", Some((start, end))) => {
                self.model.replace_range(start..end + END.len(), "<gpu:partitioningNone/>")
            }
            (other, _) => {
                return Err(Failure::usage(format!("`messages={other}`: expected `spatial` or `brute`")));
            }
        }
        Ok(self)
    }

    fn files(self) -> Files {
        let name = self.name;
        vec![
            (format!("{name}/XMLModelFile.xml"), self.model),
            (format!("{name}/functions.c"), self.functions.to_owned()),
        ]
    }
}

/// The bins reach three radii beyond the cube, which is further than any circle strays.
fn circles(settings: &Settings) -> Result<Files> {
    let agents = settings.whole("agents", 1..=MOST_AGENTS)?;
    let high = 2.0 * ((agents as f64).cbrt() / 2.0).ceil() + 6.0;
    Ok(project!("circles")
        .with("gpu:bufferSize", agents)
        .with_bounds("xyz", -6.0, high)
        .with_messages(settings)?
        .files())
}

fn boids(settings: &Settings) -> Result<Files> {
    const BINS_A_UNIT: f64 = 20.0;
    let agents = settings.whole("agents", 1..=MOST_AGENTS)?;
    let wall = ((agents as f64 / settings.whole("density", 1..=1 << 30)? as f64).cbrt() / 2.0) as f32;
    let bound = ((f64::from(wall) * BINS_A_UNIT).floor() + 2.0) / BINS_A_UNIT;
    let project = project!("boids").with("gpu:bufferSize", agents).with_default("WALL", wall);
    Ok(project.with_bounds("xyz", -bound, bound).with_messages(settings)?.files())
}

/// The plate is a whole number of bins, and large enough for the cells to lie side by side beside the wound.
fn keratinocyte(settings: &Settings) -> Result<Files> {
    const AREA_A_CELL: f64 = 400.0;
    const BIN: f64 = 125.0;
    let (cells, wound) = (settings.whole("cells", 1..=1 << 20)?, settings.whole("wound", 0..=10_000)? as f64);
    let side = BIN * ((wound / 2.0 + (wound * wound / 4.0 + AREA_A_CELL * cells as f64).sqrt()) / BIN).ceil();
    // The skin grows about ten cells thick.
    let room = (16.0 * side * side / AREA_A_CELL) as u64;
    let project = project!("keratinocyte")
        .with_default("CELLS", cells)
        .with_default("WOUND", wound)
        .with_default("PLATE", side);
    let project = project
        .with("gpu:maxItterations", settings.whole("resolutions", 0..=1 << 20)?)
        .with("gpu:bufferSize", room);
    Ok(project.with_bounds("xy", -BIN, side + 2.0 * BIN).files())
}
