//! Figures of values against time: for one run, for many runs, or for the parameter sets of a sweep.

use std::collections::HashMap;

use serde_json::Value;

use super::{figure, format_label, is_geometric, note_on_gaps, panel, sweeps};
use crate::diagnostic::count;
use crate::report::courses::{Point, TimeCourse};
use crate::report::figure::{Axis, Curve, Curves, Figure, Marks, Panel, Scale};
use crate::report::layout::SeriesName;
use crate::report::recording::Recording;

const UNKNOWN_STEPS: &str = "Steps without rows are left out, as the table does not say whether they had no objects \
                             or were not reported. The pictures that `run` makes have every reported step.";

/// A recording, with what the summary adds to it.
pub struct ResultView<'a> {
    pub recording: &'a Recording,
    is_spiking: bool,
    /// The step that all courses are known to reach, even if a long table's rows stop earlier. 0 if it is not known.
    pub end: f64,
}

impl<'a> ResultView<'a> {
    pub fn new(recording: &'a Recording, result: &Value, is_spiking: bool) -> Self {
        let steps = result["steps"].as_u64().unwrap_or(0);
        let last = match steps.checked_rem(recording.every) {
            _ if result["stopped_runs"].as_u64() > Some(0) => 0,
            Some(_) if result["halted"] == true => steps,
            beyond => beyond.map_or(0, |beyond| steps - beyond),
        };
        // While rows are still coming, no end is known.
        let is_shared = (recording.runs_end_together() && result["stopped_runs"].is_null())
            || recording.layout.key_columns() == 0;
        let is_known = recording.layout.is_long && recording.is_finished && is_shared && recording.every > 0;
        Self { recording, is_spiking, end: if is_known { recording.end.max(last as f64) } else { 0.0 } }
    }

    /// One series of a course, extended with zeros to `self.end`.
    pub fn points(&self, course: &TimeCourse, series: usize) -> Vec<Point> {
        let mut points = self.recording.courses.curve(course, series);
        if self.end > course.last.x && self.recording.layout.is_long && !course.failed {
            let (every, next) = (self.recording.every, course.last.slice.saturating_add(1));
            let zero = |slice, x| Point { slice, x, ..Point::default() };
            points.extend(Some(zero(next, next as f64 * every as f64)).filter(|next| next.x < self.end));
            points.push(zero((self.end as u64).div_ceil(every).max(next), self.end));
        }
        points
    }

    /// The label of a course, as in `k = 2, run 3`.
    pub fn label(&self, course: &TimeCourse) -> String {
        let swept = &self.recording.layout.swept;
        let values =
            swept.iter().zip(&course.key).map(|(name, &value)| format!("{name} = {}", format_label(value)));
        let run = course.key.get(swept.len()).map(|&run| format!("run {}", format_label(run)));
        let label = Some(course.label.clone()).filter(|label| !label.is_empty());
        label.into_iter().chain(values).chain(run).collect::<Vec<_>>().join(", ")
    }

    pub fn figures(&self) -> Vec<Figure> {
        let is_long = self.recording.layout.is_long;
        let title = match (self.is_spiking, is_long) {
            (true, _) => "Spikes held, as curves",
            (false, true) => "Objects",
            (false, false) => "Time courses",
        };
        vec![
            self.figure("populations", "Populations per environment", true),
            self.figure("courses", title, false),
        ]
    }

    fn figure(&self, id: &'static str, title: &str, populations: bool) -> Figure {
        let Recording { layout, courses, .. } = self.recording;
        let series = self.recording.series(populations);
        let (choice, panels): (_, Vec<_>) = if layout.swept.is_empty() {
            let environments = series.chunk_by(|a, b| a.1.environment == b.1.environment);
            // A name has one style in all environments, whichever other series they have.
            let mut styles = HashMap::new();
            for (_, series_name) in &series {
                let next = styles.len();
                styles.entry(self.name(series_name)).or_insert(next);
            }
            ("Environment", environments.map(|series| self.environment_panel(series, &styles)).collect())
        } else {
            (
                "Series",
                series.iter().map(|&(series, series_name)| self.sweep_panel(series, series_name)).collect(),
            )
        };
        let all = || panels.iter().filter_map(|panel| panel.marks.curves()).flat_map(Curves::all);
        let has_bands = all().any(Curve::has_band);
        let bands = match &layout.band_percents()[..] {
            [[low, high], inner @ ..] => {
                let inner = inner.iter().map(|[low, high]| format!(", and more darkly from {low}% to {high}%"));
                format!("Bands reach from the {low}% to the {high}% quantile{}.", String::from_iter(inner))
            }
            [] if all().any(|curve| !curve.low.0.is_empty()) => {
                "Bands reach one standard deviation to each side, but stop at 0 unless a mean is negative; --quantiles shows their true shape.".to_owned()
            }
            [] => "Bands reach one standard deviation to each side.".to_owned(),
        };
        let noun = if layout.has_run_column { "runs" } else { "parameter sets" };
        let omissions = [
            ((courses.kept.len() as u64) < courses.seen).then(|| {
                format!("Only {} of {} {noun} are shown, evenly spread.", courses.kept.len(), courses.seen)
            }),
            (courses.bucket_size() > 1).then(|| {
                format!(
                    "Of each {} in a curve, only the first, last, least and greatest are drawn.",
                    count(courses.bucket_size() as usize, "value")
                )
            }),
            self.recording.note_on_dropped_series(populations),
            match self.recording.has_unknown_steps {
                true => Some(UNKNOWN_STEPS.to_owned()),
                false => note_on_gaps(all().flat_map(|curve| curve.y.0.iter().copied())),
            },
        ];
        figure(id, title, choice, panels)
            .note(populations, "A population is an object summed over its last index and over the membranes.")
            .note(layout.has_statistics, &format!("Lines are {}s.", layout.of_series(populations).centre()))
            .note(has_bands, &bands)
            .note(
                layout.has_statistics && populations,
                "A sum has no band, as the table does not tell its deviation; a run with --select gives it.",
            )
            .omitting(omissions)
    }

    fn name(&self, series_name: &SeriesName) -> String {
        if self.is_spiking && self.recording.layout.is_long {
            series_name.membrane.clone()
        } else {
            series_name.label()
        }
    }

    fn curve(&self, curves: &mut Curves, course: &TimeCourse, series: usize, with_band: bool) -> Curve {
        let points = self.points(course, series);
        let has_band = with_band && self.recording.layout.has_statistics;
        let has_band = has_band && points.iter().all(|point| point.spread.suits(point.y));
        let spreads: Vec<_> = points.iter().filter(|_| has_band).map(|point| point.spread).collect();
        let label = if self.recording.layout.has_run_column { self.label(course) } else { String::new() };
        curves.banded(
            label,
            points.iter().map(|point| (point.x, point.y)).unzip(),
            &spreads,
            &self.recording.layout,
        )
    }

    fn panel(&self, name: &str, label: &str, is_population: bool, mut curves: Curves) -> Panel {
        let layout = &self.recording.layout;
        // If any curve lacks a band, none gets one: among bands, a bare line would look exact.
        let has_bands = curves.all().all(Curve::has_band);
        if !has_bands {
            curves
                .series
                .iter_mut()
                .flat_map(|series| &mut series.curves)
                .for_each(|curve| (curve.sd, curve.low, curve.high, curve.inner) = Default::default());
        }
        let y =
            Axis::of(&layout.of_series(is_population).value_label(label, layout.has_statistics, has_bands));
        let x = Axis { whole: layout.time_column == "step", ..Axis::of(&layout.time_column) };
        panel(name, x, y, Marks::Lines(curves))
    }

    /// A panel of the series of one environment, each with all its runs.
    fn environment_panel(&self, series: &[(usize, &SeriesName)], styles: &HashMap<String, usize>) -> Panel {
        let mut curves = Curves::default();
        for &(series, series_name) in series {
            let runs = self
                .recording
                .courses
                .kept
                .iter()
                .map(|course| self.curve(&mut curves, course, series, true))
                .collect();
            curves.push(self.name(series_name), runs);
        }
        curves.restyle(&|_, series| styles[&series.name]);
        let label = match series {
            [(_, only)] => &self.name(only),
            _ if self.is_spiking => "spikes",
            _ if self.recording.layout.is_long => "count",
            _ if series.iter().all(|series| series.1.name.starts_with('[')) => "concentration",
            _ => "value",
        };
        self.panel(&series[0].1.environment, label, series[0].1.is_population, curves)
    }

    /// A panel of one series in every parameter set. Colour shows the first swept value that varies, unless the sets
    /// have labels.
    fn sweep_panel(&self, series: usize, series_name: &SeriesName) -> Panel {
        const MAX_BANDS: usize = 12;
        let Recording { layout, courses, final_values, .. } = self.recording;
        let swept = layout.swept.len();
        let varies =
            |&axis: &usize| courses.kept.iter().any(|course| course.key[axis] != courses.kept[0].key[axis]);
        let axis = (0..swept).find(varies).unwrap_or_default();
        let log = is_geometric(&sweeps::distinct(&final_values.kept(), axis));
        let scale =
            Scale::spanning(&layout.swept[axis], log, courses.kept.iter().map(|course| course.key[axis]));
        let is_labelled = courses.kept.iter().any(|course| !course.label.is_empty());
        let mut curves = Curves::default();
        for set in courses.kept.chunk_by(|a, b| a.key[..swept] == b.key[..swept] && a.label == b.label) {
            let with_band = courses.kept.len() <= MAX_BANDS;
            let runs = set.iter().map(|course| self.curve(&mut curves, course, series, with_band)).collect();
            let parameter_text = sweeps::parameter_text(&layout.swept, &set[0].key, 0..swept);
            curves.push(
                if is_labelled { format!("{} ({parameter_text})", set[0].label) } else { parameter_text },
                runs,
            );
            let colour = scale.colour(set[0].key[axis]).filter(|_| !is_labelled);
            if let Some((series, colour)) = curves.series.last_mut().zip(colour) {
                series.colour = colour;
            }
        }
        if is_labelled {
            curves.restyle(&|place, _| place);
        }
        let name = sweeps::full_name(series_name);
        Panel {
            scale: (!is_labelled).then_some(scale),
            ..self.panel(&name, &name, series_name.is_population, curves)
        }
    }
}
