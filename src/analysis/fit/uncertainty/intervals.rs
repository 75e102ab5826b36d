//! What a fit says of its profiles: their tables, their part of the summary, and lines for a person.

use serde_json::json;

use super::text::{aligned, brief, listed, percent};
use super::{Section, ids};
use crate::analysis::fit::tables::{heading, reals, table, texts, wholes};
use crate::analysis::uncertainty::profile::{End, Profile, Profiles, Verdict};
use crate::diagnostic::Diagnostic;
use crate::engine::OpenProblem;
use crate::results::columns::ColumnTable;

pub const KEY: &str = "profile";
pub const TABLES: [&str; 2] = ["profiles.tsv", "intervals.tsv"];

/// `improvement` is how far the profiles' optimum lies below the search's.
pub fn section(open: &OpenProblem, found: &Profiles, level: f64, rise: f64, improvement: f64) -> Section {
    let (ids, each) = (ids(open), &found.each);
    let best = open.unscaled(&found.best.point);
    let end = |profile: &Profile, side: usize| {
        let bound = open.priors().bounds()[profile.parameter][side];
        let scaled = if profile.ends[side] == End::Bound { bound } else { profile.interval[side] };
        open.unscaled(&vec![scaled; ids.len()])[profile.parameter]
    };
    let coupled = |profile: &Profile| Vec::from_iter(profile.coupled.iter().map(|&other| ids[other]));
    let lists = Vec::from_iter(each.iter().map(|profile| coupled(profile).join(";")));
    let intervals = vec![
        texts("parameter", each.iter().map(|profile| ids[profile.parameter])),
        reals("estimate", each.iter().map(|profile| best[profile.parameter])),
        reals("lower", each.iter().map(|profile| end(profile, 0))),
        reals("upper", each.iter().map(|profile| end(profile, 1))),
        texts("verdict", each.iter().map(|profile| profile.verdict.name())),
        texts("lower-end", each.iter().map(|profile| profile.ends[0].name())),
        texts("upper-end", each.iter().map(|profile| profile.ends[1].name())),
        wholes("ranges", each.iter().map(|profile| profile.ranges as u32)),
        texts("coupled", lists.iter().map(String::as_str)),
    ];

    let is_unidentified =
        |profile: &&Profile| !matches!(profile.verdict, Verdict::Identified | Verdict::Undecided);
    let unidentified =
        Vec::from_iter(each.iter().filter(is_unidentified).map(|profile| ids[profile.parameter]));
    let mut summary = json!({
        "level": level,
        "threshold": rise,
        "improvement": improvement,
        "unidentified": unidentified,
        "parameters": {},
    });
    let mut rows = Vec::new();
    for profile in each {
        let (id, estimate, verdict) =
            (ids[profile.parameter], best[profile.parameter], profile.verdict.name());
        let [lower, upper] = [0, 1].map(|side| end(profile, side));
        summary["parameters"][id] =
            json!({"estimate": estimate, "lower": lower, "upper": upper, "verdict": verdict});
        let remarks = remarks(profile, &listed(&coupled(profile)));
        rows.push(vec![id.to_owned(), brief(lower), "to".to_owned(), brief(upper), remarks]);
    }
    let mut lines = vec![format!("{} confidence intervals, from profile likelihoods", percent(level))];
    lines.extend(aligned(&rows));
    lines.extend(
        (!unidentified.is_empty()).then(|| format!("the data do not identify {}", listed(&unidentified))),
    );
    let tables = TABLES.map(str::to_owned).into_iter().zip([curves(open, each), table(intervals)]).collect();
    Section { key: KEY, summary, tables, lines }
}

fn remarks(profile: &Profile, coupled: &str) -> String {
    let mut remarks =
        Vec::from_iter((profile.verdict != Verdict::Identified).then(|| profile.verdict.name().to_owned()));
    remarks.extend(match profile.verdict {
        _ if coupled.is_empty() => None,
        Verdict::Flat => Some(format!("trades off against {coupled}")),
        _ => Some(format!("ended by the bounds of {coupled}")),
    });
    for (end, side) in profile.ends.iter().zip(["lower", "upper"]) {
        remarks.extend(match end {
            End::Failure => Some(format!("simulations fail past the {side} end")),
            End::Unfinished => Some(format!("the {side} end may lie further out")),
            _ => None,
        });
    }
    remarks.extend((profile.ranges > 1).then(|| format!("in {} separate ranges", profile.ranges)));
    remarks.join("; ")
}

fn curves(open: &OpenProblem, each: &[Profile]) -> ColumnTable {
    const OWN: [&str; 3] = ["parameter", "value", "objective"];
    let ids = ids(open);
    let points = Vec::from_iter(each.iter().flat_map(|profile| {
        profile.points.iter().map(|point| (profile.parameter, open.unscaled(&point.point), point.value))
    }));
    let mut columns = vec![
        texts(OWN[0], points.iter().map(|point| ids[point.0])),
        reals(OWN[1], points.iter().map(|point| point.1[point.0])),
        reals(OWN[2], points.iter().map(|point| point.2)),
    ];
    for (index, id) in ids.iter().enumerate() {
        columns.push(reals(&heading(id, &OWN), points.iter().map(|point| point.1[index])));
    }
    table(columns)
}

pub fn warnings(open: &OpenProblem, found: &Profiles, improvement: f64) -> Vec<Diagnostic> {
    let (ids, mut warnings) = (ids(open), Vec::new());
    if improvement > 0.0 {
        let message = format!(
            "the profiles found a better optimum, whose objective is lower by {}",
            brief(improvement)
        );
        let help = "all results are those of the new optimum; more ‹starts› may find a still better one";
        warnings.push(Diagnostic::warning(message).help(help));
    }
    if found.is_still_falling {
        let message =
            "the profiles keep finding lower values than the optimum, so their intervals cannot be trusted";
        warnings.push(
            Diagnostic::warning(message)
                .help("fit with more ‹starts›, more ‹max-iterations› or a smaller ‹rtol›"),
        );
    }
    let unfinished = found.each.iter().filter(|profile| profile.ends.contains(&End::Unfinished));
    let unfinished = Vec::from_iter(unfinished.map(|profile| ids[profile.parameter]));
    if !unfinished.is_empty() {
        let message = format!(
            "the intervals of {} may be too short, as their search ran out of steps",
            listed(&unfinished)
        );
        warnings
            .push(Diagnostic::warning(message).help("more ‹max-iterations› or a smaller ‹rtol› may help"));
    }
    warnings
}
