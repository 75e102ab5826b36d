//! A step in which membranes that hold others divide. The kernels apply the rules. The host lays out the sites that
//! follow, with a copy of all the inner sites for each daughter, and `stepwise/nested.cuh` copies the tiles there.

use bytemuck::Zeroable;

use super::abi::{Control, Job, STEP};
use super::setup::{Demand, Setup, out_of_memory};
use super::stepper::Stepper;
use crate::abi::{Checks, mirrored};
use crate::diagnostic::Result;
use crate::emit::membranes::Site;

/// In `SiteCopy::daughter`: the new site takes all the membranes of its former site.
const ALL_MEMBRANES: u32 = u32::MAX;

mirrored! {
    struct Census {
        membranes: u64,
        tiles: u64,
        bytes: u64,
    }

    struct SiteCopy {
        site: u32,
        daughter: u32,
    }

    struct NestedJob {
        run: Job,
        census: u64,
        first_copy: u64,
        copies: u64,
        former_sites: u64,
    }
}

pub fn checks() -> Checks {
    Checks::of("stepwise/nested.cuh")
        .twin::<Census>("Census")
        .twin::<SiteCopy>("Copy")
        .twin::<NestedJob>("NestedJob")
}

/// The sites after a step, before any is copied.
struct Divisions<'a> {
    sites: &'a [Site],
    census: &'a [Census],
    /// For each site, the nearest one around it that has not dissolved.
    parents: Vec<usize>,
    /// For each site, whether its membrane has divided and still holds others.
    splits: Vec<bool>,
}

/// The sites that follow, each after its parent. The copies of one former site lie side by side.
#[derive(Default)]
struct Layout {
    sites: Vec<Site>,
    /// The number of membranes in each.
    membranes: Vec<u64>,
    copies: Vec<SiteCopy>,
    first_copy: Vec<u64>,
}

impl<'a> Divisions<'a> {
    fn of(sites: &'a [Site], census: &'a [Census]) -> Self {
        let (mut parents, mut splits) = (vec![0; sites.len()], vec![false; sites.len()]);
        for (place, site) in sites.iter().enumerate().skip(1) {
            let own = site.parent as usize;
            let parent = if census[own].membranes == 0 { parents[own] } else { own };
            parents[place] = parent;
            splits[parent] |= census[place].membranes > 0 && census[parent].membranes > 1;
        }
        Self { sites, census, parents, splits }
    }

    /// What all the copies together hold. A deep structure can double many times in one step, so this saturates.
    fn total(&self) -> Census {
        let (mut total, mut times) = (Census::zeroed(), vec![1u64; self.sites.len()]);
        for (place, census) in self.census.iter().enumerate().filter(|own| own.1.membranes > 0) {
            let outside = times[self.parents[place]];
            times[place] = outside.saturating_mul(1 + u64::from(self.splits[place]));
            let add = |sum: u64, own: u64, times: u64| sum.saturating_add(own.saturating_mul(times));
            total = Census {
                membranes: add(total.membranes, census.membranes, outside),
                tiles: add(total.tiles, census.tiles, times[place]),
                bytes: add(total.bytes, census.bytes, times[place]),
            };
        }
        total
    }

    fn layout(&self) -> Layout {
        let mut layout = Layout { first_copy: vec![0], ..Layout::default() };
        for (place, Site { region, .. }) in self.sites.iter().enumerate() {
            let parent = self.parents[place];
            let parents =
                if place == 0 { 0..1 } else { layout.first_copy[parent]..layout.first_copy[parent + 1] };
            let (daughters, membranes) = match self.census[place].membranes {
                0 => (&[][..], 0),
                _ if self.splits[place] => (&[0, 1][..], 1),
                all => (&[ALL_MEMBRANES][..], all),
            };
            for parent in parents {
                for &daughter in daughters {
                    layout.copies.push(SiteCopy { site: layout.sites.len() as u32, daughter });
                    layout.sites.push(Site { parent: parent as u32, region: *region, ..Site::default() });
                    layout.membranes.push(membranes);
                }
            }
            layout.first_copy.push(layout.copies.len() as u64);
        }
        layout
    }
}

impl Stepper<'_> {
    /// Takes the step for which the rules are chosen and the memory is reserved.
    pub(super) fn step_with_nested_division(&mut self) -> Result<()> {
        let mut census = vec![Census::zeroed(); self.sites().len()];
        let memory = self.setup.device.allocate(size_of_val(&census[..]))?;
        self.launch(&["begin_pass", "apply_rules"])?;
        self.launch_nested(
            "take_census",
            NestedJob { census: memory.address(), ..NestedJob::zeroed() },
            self.has_many_tiles(),
        )?;
        memory.read_bytes(0, bytemuck::cast_slice_mut(&mut census))?;
        let divisions = Divisions::of(self.sites(), &census);
        if divisions.splits.contains(&true) {
            let Census { membranes, tiles, bytes } = divisions.total();
            // The environment is no membrane.
            let (step, membranes, held) = (self.step(), membranes - 1, self.arena.taken());
            if held.saturating_add(bytes) > self.arena.limit {
                return Err(out_of_memory(step, membranes, held.saturating_add(bytes), self.arena.limit));
            }
            self.move_to(divisions.layout(), Demand { step, membranes, tiles, bytes, held })?;
        }
        self.launch(&["gather", "choose_rules"])
    }

    /// Makes the memory for new sites, copies the tiles there, and frees the former memory.
    fn move_to(
        &mut self,
        Layout { sites, membranes, copies, first_copy }: Layout,
        demand: Demand,
    ) -> Result<()> {
        let (setup, former) = (self.setup, self.control);
        let mut fresh =
            Self::for_sites(Setup { memory: Some(self.arena.limit), ..setup }, Some(sites), Some(demand))?;
        fresh.setup = setup;
        let mut sites = std::mem::take(&mut fresh.initial_sites);
        sites.iter_mut().for_each(|site| site.inner = 0);
        for place in (1..sites.len()).rev() {
            let (parent, inner) = (sites[place].parent as usize, sites[place].inner);
            sites[parent].inner += inner + membranes[place];
        }
        fresh.buffers.sites.write_bytes(bytemuck::cast_slice(&sites))?;
        if setup.traces {
            fresh.buffers.applied.write_bytes(bytemuck::cast_slice(&self.applied()?))?;
        }
        fresh.control = Control {
            run: former.run,
            step: former.step,
            stop: former.stop,
            passes: former.passes,
            pass: STEP,
            tiles: sites.len() as u64,
            tiles_before: former.tiles,
            former_directory: former.directory,
            ..Control::zeroed()
        };
        fresh.arena.reset(&mut fresh.control);
        let (copies, first_copy) = (setup.device.upload(&copies)?, setup.device.upload(&first_copy)?);
        let job = NestedJob {
            copies: copies.address(),
            first_copy: first_copy.address(),
            former_sites: self.sites().len() as u64,
            ..NestedJob::zeroed()
        };
        fresh.launch_nested("copy_tiles", job, self.has_many_tiles())?;
        self.replace_by(fresh)
    }

    fn launch_nested(&mut self, kernel: &str, job: NestedJob, many: bool) -> Result<()> {
        let mut launch = self.launcher.launch(kernel, many);
        launch.job = bytemuck::cast_slice(&[NestedJob { run: self.launcher.job, ..job }]).to_vec();
        self.buffers.control.write_bytes(bytemuck::bytes_of(&self.control))?;
        // SAFETY: the callers keep the job's memory and the former tiles alive, and the arena has the bytes that
        // the census has counted.
        unsafe { self.setup.module.start(&launch) }?;
        self.read_control()
    }
}
