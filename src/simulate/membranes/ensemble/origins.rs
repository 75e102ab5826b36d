//! Puts on the device what the runs of a batch start from: the tables of their systems, and their configurations.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::super::abi::Job;
use super::super::setup::{initial, place_arrivals};
use super::System;
use super::abi::Origin;
use crate::device::buffer::Buffer;
use crate::diagnostic::Result;
use crate::emit::membranes::{Site, TABLE_FILES};
use crate::simulate::random::Key;

/// A configuration of one of the systems, at some step of a run.
pub struct Start<'a> {
    pub system: usize,
    pub sites: &'a [Site],
    pub step: u64,
    pub passes: u64,
}

pub struct Origins<'a> {
    systems: &'a [System<'a>],
    /// For each system, an origin that has only its tables.
    of_systems: Vec<Origin>,
    _tables: Buffer<'a>,
    configurations: Buffer<'a>,
    origins: Buffer<'a>,
}

/// Arrays that are uploaded together.
#[derive(Default)]
struct Packed(Vec<u8>);

impl Packed {
    /// Gives the array's offset, which is aligned for any row of a table.
    fn add<T: Pod>(&mut self, values: &[T]) -> u64 {
        let offset = self.0.len().next_multiple_of(16);
        self.0.resize(offset, 0);
        self.0.extend(cast_slice(values));
        offset as u64
    }
}

impl<'a> Origins<'a> {
    /// `cells_of` gives the cells of a sample to which each kind of a system adds.
    pub fn new(
        [mut tables, configurations, origins]: [Buffer<'a>; 3],
        systems: &'a [System<'a>],
        cells_of: &dyn Fn(&System) -> Vec<Vec<usize>>,
        key: Key,
    ) -> Result<Self> {
        let mut packed = Packed::default();
        let pack = |system: &System| {
            let (mut first_cells, mut cells) = (vec![0], Vec::new());
            for of_kind in cells_of(system) {
                cells.extend(of_kind.into_iter().map(|cell| cell as u32));
                first_cells.push(cells.len() as u32);
            }
            let tables =
                TABLE_FILES.map(|file| packed.add(system.data.get(file).map_or(&[][..], Vec::as_slice)));
            Origin {
                job: Job { offered: system.outline.offered as u64, tables, key, ..Job::zeroed() },
                first_cells: packed.add(&first_cells),
                cells: packed.add(&cells),
                ..Origin::zeroed()
            }
        };
        let mut of_systems = Vec::from_iter(systems.iter().map(pack));
        let base = tables.fill(&packed.0)?;
        for Origin { job, first_cells, cells, .. } in &mut of_systems {
            job.tables.iter_mut().chain([first_cells, cells]).for_each(|offset| *offset += base);
        }
        Ok(Self { systems, of_systems, _tables: tables, configurations, origins })
    }

    /// Gives the address of each start's origin. They take the place of the earlier ones.
    pub fn upload(&mut self, starts: &[Start]) -> Result<Vec<u64>> {
        let mut packed = Packed::default();
        let pack = |&Start { system, sites, step, passes }: &Start| {
            let (mut sites, contents, mailboxes) = initial(sites);
            let (arrival_words, mark_words) = place_arrivals(self.systems[system].outline, &mut sites);
            let of_system = self.of_systems[system];
            let job = Job {
                sites: packed.add(&sites),
                contents: packed.add(&contents),
                mailboxes: packed.add(&mailboxes),
                site_count: sites.len() as u64,
                mailbox_count: mailboxes.len() as u64,
                ..of_system.job
            };
            Origin {
                job,
                arrival_words,
                mark_words,
                entries: contents.len() as u64,
                step,
                passes,
                ..of_system
            }
        };
        let mut origins = Vec::from_iter(starts.iter().map(pack));
        let base = self.configurations.fill(&packed.0)?;
        for Origin { job, .. } in &mut origins {
            [&mut job.sites, &mut job.contents, &mut job.mailboxes]
                .into_iter()
                .for_each(|offset| *offset += base);
        }
        let first = self.origins.fill(cast_slice(&origins))?;
        Ok((0..origins.len()).map(|index| first + (index * size_of::<Origin>()) as u64).collect())
    }
}
