//! The memory that tiles live in. It grows by whole chunks, within a limit. Tiles move only once most are dead.

use super::abi::Control;
use crate::device::{Device, Memory};
use crate::diagnostic::Result;

pub struct Arena<'a> {
    device: &'a dyn Device,
    /// The first is kept from run to run.
    chunks: Vec<(Box<dyn Memory + 'a>, u64)>,
    /// The address of each tile.
    directory: Box<dyn Memory + 'a>,
    directory_size: u64,
    pub limit: u64,
    /// Of that limit, by everything else.
    fixed: u64,
}

impl<'a> Arena<'a> {
    /// Starts with `bytes` for `tiles` tiles, and more if it is `roomy`. `fixed + bytes` is within the limit.
    pub fn new(
        device: &'a dyn Device,
        limit: u64,
        fixed: u64,
        bytes: u64,
        tiles: u64,
        roomy: bool,
    ) -> Result<Self> {
        // On a GPU every later chunk holds up the steps.
        let (spare_bytes, spare_tiles) =
            if roomy && device.is_gpu() { (1 << 30, 1 << 16) } else { (1 << 16, 8) };
        let bytes = bytes + spare_bytes.min((limit - fixed - bytes) / 8);
        let directory_size = tiles + spare_tiles.min(limit >> 10);
        let (chunk, directory) =
            (device.allocate(bytes as usize)?, device.allocate(8 * directory_size as usize)?);
        Ok(Self { device, chunks: vec![(chunk, bytes)], directory, directory_size, limit, fixed })
    }

    pub fn taken(&self) -> u64 {
        self.fixed + 8 * self.directory_size + self.chunks.iter().map(|chunk| chunk.1).sum::<u64>()
    }

    pub fn reset(&mut self, control: &mut Control) {
        self.chunks.truncate(1);
        self.announce(control);
    }

    fn announce(&self, control: &mut Control) {
        (control.directory, control.directory_size) = (self.directory.address(), self.directory_size);
        if let Some((chunk, bytes)) = self.chunks.last().filter(|chunk| chunk.0.address() != control.arena) {
            (control.arena, control.arena_bytes, control.arena_used) = (chunk.address(), *bytes, 0);
        }
    }

    /// Once most tiles are dead, and if there is room, has `relocate` copy the others, and frees the rest.
    pub fn renew(
        &mut self,
        control: &mut Control,
        sites: u64,
        relocate: impl FnOnce(&mut Control) -> Result<()>,
    ) -> Result<()> {
        const WORTHWHILE: u64 = 64;
        let (dead, kept, left) =
            (control.dead_tiles, control.kept_bytes, self.limit.saturating_sub(self.taken()));
        if dead < WORTHWHILE.max(control.tiles / 2) || kept > left {
            return Ok(());
        }
        let bytes = (2 * kept).min(left);
        let [Ok(chunk), Ok(directory)] =
            [bytes, 8 * self.directory_size].map(|bytes| self.device.allocate(bytes as usize))
        else {
            return Ok(());
        };
        let former = std::mem::replace(&mut self.directory, directory);
        self.chunks.push((chunk, bytes));
        self.announce(control);
        (control.former_directory, control.tiles_before) = (former.address(), control.tiles);
        (control.tiles, control.dead_tiles, control.kept_bytes) = (sites, 0, 0);
        relocate(control)?;
        self.chunks.drain(1..self.chunks.len() - 1);
        Ok(())
    }

    /// Makes room for what the coming step wants. False if there is none.
    pub fn provide(&mut self, control: &mut Control) -> Result<bool> {
        let tiles = control.tiles + control.wanted_tiles;
        if tiles > self.directory_size {
            let mut addresses = vec![0; 8 * control.tiles as usize];
            self.directory.read_bytes(0, &mut addresses)?;
            let Ok(directory) = self.device.allocate(16 * tiles as usize) else { return Ok(false) };
            (self.directory, self.directory_size) = (directory, 2 * tiles);
            self.directory.write_bytes(&addresses)?;
        }
        if control.wanted_bytes > control.arena_bytes - control.arena_used {
            let left = self.limit.saturating_sub(self.taken());
            let bytes = control.wanted_bytes.max((self.taken() / 4).min(left));
            let chunk = (bytes <= left).then(|| self.device.allocate(bytes as usize).ok()).flatten();
            let Some(chunk) = chunk else { return Ok(false) };
            self.chunks.push((chunk, bytes));
        }
        self.announce(control);
        Ok(true)
    }
}
