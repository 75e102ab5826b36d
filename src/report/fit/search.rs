//! The waterfall of starts, and the profile likelihoods.

use serde_json::Value;

use super::estimates::Parameter;
use super::sheet::{Sheets, grouped, pick};
use super::tiles::{Gallery, Mark, Tile};
use crate::diagnostic::count;
use crate::report::figure::Axis;

/// If there are more starts than this, the figure shows an evenly spaced sample.
const MAX_STARTS: usize = 2000;
/// The second tile has this many of the best starts.
const BEST_STARTS: usize = 50;
/// A start that ends within this of the best is counted as having found the same optimum.
const SAME_OPTIMUM: f64 = 0.1;

pub fn waterfall(sheets: Sheets) -> Gallery {
    let sheet = sheets.get("starts.tsv");
    let (values, statuses) = (sheet.numbers("objective"), sheet.texts("status"));
    let finished = values.iter().take_while(|value| value.is_finite()).count();
    let tile = |name: &str, starts: usize| {
        let y = Axis { log: true, ..Axis::of("1 + objective - best") };
        let mut tile = Tile::new(name, Axis::whole("start, from the best"), y);
        // Differences far below 1 mean nothing, and must not fill the axis.
        tile.y_range = Some([0.9, (1.5 * (1.0 + values[starts - 1] - values[0])).max(10.0)]);
        for rows in grouped((0..starts).step_by(starts.div_ceil(MAX_STARTS)), |row| statuses[row].clone()) {
            let (x, y) =
                (pick(&rows, &|row| row as f64 + 1.0), pick(&rows, &|row| 1.0 + (values[row] - values[0])));
            tile.series(&statuses[rows[0]]).add(Mark::Dots, x, y);
        }
        tile
    };
    let mut tiles = Vec::from_iter((finished > 0).then(|| tile("All starts", finished)));
    tiles.extend((finished > 2 * BEST_STARTS).then(|| tile(&format!("The best {BEST_STARTS}"), BEST_STARTS)));
    let same = values.iter().filter(|&value| value - values[0] <= SAME_OPTIMUM).count();
    Gallery::new("starts", "Waterfall of starts", tiles)
        .note(true, &format!("{same} of {} ended within {SAME_OPTIMUM} of the best.", count(values.len(), "start")))
        .note(true, "Each step is a local optimum. If the lowest holds only a start or two, more starts may find a better one.")
        .note(finished < values.len(), &format!("{} could not be simulated.", values.len() - finished))
        .note(finished > MAX_STARTS, "An even sample of the starts is drawn.")
}

pub fn profiles(sheets: Sheets, parameters: &[Parameter], result: &Value) -> Gallery {
    let sheet = sheets.get("profiles.tsv");
    let (names, values, objectives) =
        (sheet.texts("parameter"), sheet.numbers("value"), sheet.numbers("objective"));
    let best = result["objective"].as_f64().unwrap_or(f64::NAN);
    let threshold = result["profile"]["threshold"].as_f64().unwrap_or(f64::NAN);
    let tile = |rows: Vec<usize>| {
        let own = parameters.iter().find(|own| own.name == names[rows[0]])?;
        let mut tile =
            Tile::new(&format!("{}: {}", own.name, own.verdict), own.axis(), Axis::of("objective - best"));
        let rises = pick(&rows, &|row| objectives[row] - best);
        let lowest = rises.iter().copied().fold(0.0, f64::min);
        (tile.rules[1], tile.y_range) = (vec![threshold], Some([lowest - 0.1 * threshold, 2.0 * threshold]));
        tile.series(&own.name).add(Mark::Line, pick(&rows, &|row| values[row]), rises);
        tile.add(Mark::Dots, vec![own.estimate], vec![0.0]);
        Some(tile)
    };
    let tiles = grouped(0..sheet.rows(), |row| names[row].clone()).into_iter().filter_map(tile);
    Gallery::new("profiles", "Profile likelihoods", tiles.collect())
        .note(true, "A curve is the best objective with one parameter held at each value, and the dot is the best fit.")
        .note(true, &format!("The confidence interval is where the curve lies below the dashed line at {threshold:.3}."))
}
