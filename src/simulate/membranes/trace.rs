//! Each configuration, and the rules that led to it, as text.

use std::fmt::Write;

use super::stepper::{Membranes, Stepper};
use crate::diagnostic::{Result, count};
use crate::emit::membranes::{Outline, Site};
use crate::model::charge::Charge;
use crate::model::membranes::spell_multiset;

/// A trace does not list a configuration with more objects and membranes than this.
const MOST_LISTINGS: u64 = 1 << 18;

pub fn text(stepper: &mut Stepper) -> Result<String> {
    let (outline, step) = (stepper.outline, stepper.step());
    let mut text = String::new();
    if step > 0 {
        let _ = writeln!(text, "step {step}");
        for (rule, times) in outline.rules.iter().zip(stepper.applied()?).filter(|applied| applied.1 > 0) {
            let _ = writeln!(text, "  {times} x {rule}");
        }
    }
    let halting = if stepper.has_halted() { ", halting" } else { "" };
    let _ =
        write!(text, "configuration {step}: {}{halting}", count(stepper.membranes()? as usize, "membrane"));
    match stepper.membranes_by_site(MOST_LISTINGS)? {
        Some(by_site) => draw(outline, stepper.sites(), &by_site, &mut text),
        None => text += "\n  too large to list; the table has the total of each object",
    }
    Ok(text)
}

/// Writes the membrane structure as a tree. Equal membranes of one site share a line.
fn draw(outline: &Outline, sites: &[Site], by_site: &[Membranes], text: &mut String) {
    let mut inner = vec![Vec::new(); sites.len()];
    for (place, site) in sites.iter().enumerate().skip(1).rev() {
        inner[site.parent as usize].push(place);
    }
    let mut waiting = vec![(0, 0)];
    while let Some((site, depth)) = waiting.pop() {
        let label = &outline.regions[sites[site].region as usize];
        for ((charge, contents), copies) in &by_site[site] {
            let objects = contents.iter().map(|(&kind, &copies)| (outline.names(kind as usize).1, copies));
            let (objects, sign) = (spell_multiset(objects), Charge::ALL[*charge as usize].sign());
            let copies = if *copies > 1 { format!("{copies} x ") } else { String::new() };
            let _ = match site {
                0 if objects.is_empty() => Ok(()),
                0 => write!(text, "\n  {label}: {objects}"),
                _ => write!(text, "\n{}{copies}{sign}[{objects}]'{label}", "  ".repeat(depth)),
            };
        }
        let depth = depth + usize::from(!by_site[site].is_empty());
        waiting.extend(inner[site].iter().map(|&site| (site, depth)));
    }
}
