//! The measurements against their fit: as time courses, as responses to a dose, or condition by condition.

use std::collections::{HashMap, HashSet};

use super::sheet::{Sheets, ascending, grouped, pick};
use super::tiles::{Gallery, Mark, Tile, axis_for, evenly, jitter, set_band};
use crate::model::problem::Scale;
use crate::report::figure::{Axis, format_label};

/// More series than this are spread over several tiles.
const MAX_SERIES: usize = 5;
/// More conditions than this, side by side on an axis, are spread over several tiles.
const MAX_CATEGORIES: usize = 12;
/// An observable's tiles beyond this number come after all other observables' tiles, so that one observable does not fill
/// the first pages.
const MAX_FIRST_TILES: usize = 6;
/// Fewer values of an input are not drawn as a dose.
const MIN_DOSES: usize = 3;
/// A condition that is measured at more times than this is a time course, however many doses there are.
const MAX_TIMES_OF_DOSES: usize = 4;

pub struct Measurement {
    pub observable: String,
    pub experiment: String,
    /// The experiment's name for figures. It is empty if there is no other.
    pub label: String,
    /// The values of the observable's placeholders, such as the scale of one gel.
    overrides: String,
    pub time: f64,
    pub value: f64,
    pub simulation: f64,
    pub residual: f64,
    /// One standard deviation of the noise below and above the value.
    error_bar: [f64; 2],
    is_logarithmic: bool,
}

pub fn measurements(sheets: Sheets) -> Vec<Measurement> {
    let (sheet, overrides) =
        (sheets.get("residuals.tsv"), sheets.get("simulation.tsv").texts("observableParameters"));
    let [observables, experiments, scales] =
        ["observableId", "experiment", "scale"].map(|name| sheet.texts(name));
    let noise = if sheets.is_predictive() { "measurement-sd" } else { "sigma" };
    let [times, values, simulations, sigmas, residuals] =
        ["time", "measurement", "simulation", noise, "residual"].map(|name| sheet.numbers(name));
    let inputs = sheets.get("inputs.tsv");
    let mut names: HashMap<_, _> = inputs.texts("experiment").into_iter().zip(inputs.texts("name")).collect();
    let mut uses = HashMap::<_, usize>::new();
    names.values().for_each(|name| *uses.entry(name.clone()).or_default() += 1);
    names.iter_mut().filter(|own| uses[own.1] > 1).for_each(|(id, name)| *name += &format!(" ({id})"));
    let is_alone = experiments.iter().all(|own| *own == experiments[0]);
    let measurement = |row: usize| {
        let scale = [Scale::Log, Scale::Log10].into_iter().find(|scale| scale.name() == scales[row]);
        let own = scale.unwrap_or(Scale::Linear);
        Measurement {
            observable: observables[row].clone(),
            experiment: experiments[row].clone(),
            label: if is_alone { "" } else { names.get(&experiments[row]).unwrap_or(&experiments[row]) }
                .to_owned(),
            overrides: overrides.get(row).cloned().unwrap_or_default(),
            time: times[row],
            value: values[row],
            simulation: simulations[row],
            residual: residuals[row],
            error_bar: [-1.0, 1.0].map(|side| own.unscaled(own.scaled(values[row]) + side * sigmas[row])),
            is_logarithmic: scale.is_some(),
        }
    };
    (0..sheet.rows()).map(measurement).collect()
}

/// A simulated course: its times, its values, and the lower and upper edges of its band.
type Course = [Vec<f64>; 4];

struct Plotter<'a> {
    all: &'a [Measurement],
    /// By observable, experiment and overrides.
    courses: HashMap<[String; 3], Course>,
    /// For each experiment, what it sets and to what.
    inputs: HashMap<String, Vec<[String; 2]>>,
    time_label: &'static str,
}

/// Measurements that are drawn in one colour, in ascending order of `x`.
struct Series {
    name: String,
    rows: Vec<usize>,
    x: Vec<f64>,
}

pub fn gallery(sheets: Sheets, all: &[Measurement]) -> Gallery {
    let is_predictive = sheets.is_predictive();
    let sheet = sheets.get(if is_predictive { "predictive.tsv" } else { "curves.tsv" });
    let time_label = if sheet.numbers("step").iter().any(|step| step.is_finite()) { "step" } else { "time" };
    let keys = ["observableId", "experiment", "observableParameters"].map(|name| sheet.texts(name));
    let middle = if is_predictive { "median" } else { "simulation" };
    let columns = [time_label, middle, "lower", "upper"].map(|name| sheet.numbers(name));
    let key = |row: usize| keys.each_ref().map(|column| column[row].clone());
    let course =
        |rows: Vec<usize>| (key(rows[0]), columns.each_ref().map(|column| pick(&rows, &|row| column[row])));
    let courses = grouped(0..sheet.rows(), key).into_iter().map(course).collect();

    let [experiments, targets, values] =
        ["experiment", "target", "value"].map(|name| sheets.get("inputs.tsv").texts(name));
    let mut inputs = HashMap::<_, Vec<_>>::new();
    for ((experiment, target), value) in experiments.into_iter().zip(targets).zip(values) {
        inputs.entry(experiment).or_default().push([target, value]);
    }
    let plotter = Plotter { all, courses, inputs, time_label };
    let (mut tiles, mut later, mut lone) = (Vec::new(), Vec::new(), Vec::new());
    for rows in grouped(0..all.len(), |row| all[row].observable.clone()) {
        if plotter.by_course(&rows).len() == 1 && distinct(&pick(&rows, &|row| all[row].time)) == 1 {
            lone.push((all[rows[0]].observable.clone(), rows));
        } else {
            let mut own = plotter.tiles(rows);
            later.extend(own.split_off(own.len().min(MAX_FIRST_TILES)));
            tiles.extend(own);
        }
    }
    tiles.extend(
        evenly(&lone, MAX_CATEGORIES).map(|part| plotter.categories("Measured at one time", part, true)),
    );
    tiles.extend(later);
    Gallery::new("fit", "Data and fit", tiles)
        .note(!is_predictive, "Dots are measurements, with a bar of one standard deviation of their noise to each side.")
        .note(!is_predictive, "Lines and crosses are the simulation with the fit's parameters.")
        .note(is_predictive, "Dots are measurements. Lines and crosses are the median of new runs with parameters from the posterior, and bands their interval.")
}

fn distinct(values: &[f64]) -> usize {
    values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len()
}

impl Plotter<'_> {
    /// The tiles of one observable's measurements.
    fn tiles(&self, mut rows: Vec<usize>) -> Vec<Tile> {
        let all = self.all;
        let first = &all[rows[0]];
        let y = Axis { log: first.is_logarithmic, ..Axis::of("") };
        let tile = |x: Axis| Tile::new(&first.observable, x, y.clone());
        let mut of_doses = Vec::new();
        while let Some((input, series)) = self.best_dose(&rows) {
            let taken: HashSet<_> = series.iter().flat_map(|one| &one.rows).collect();
            rows.retain(|row| !taken.contains(row));
            for part in evenly(&series, MAX_SERIES) {
                let doses = Vec::from_iter(part.iter().flat_map(|one| one.x.iter().copied()));
                let (axis, x_of) = dose_axis(&input, &doses);
                let tile = of_doses.push_mut(tile(axis));
                part.iter().for_each(|one| {
                    self.draw(tile, one, one.x.iter().map(|&dose| x_of(dose)).collect(), true)
                });
            }
        }

        let (mut courses, mut singles, mut tiles) = (Vec::new(), Vec::new(), Vec::new());
        let groups = self.by_course(&rows);
        for group in &groups {
            let (timed, steady): (Vec<_>, Vec<_>) = group.iter().partition(|&&row| all[row].time.is_finite());
            let (own, timed) = (&all[group[0]], ascending(&timed, &|row| all[row].time));
            let x = pick(&timed, &|row| all[row].time);
            let is_shared =
                groups.iter().filter(|other| all[other[0]].experiment == own.experiment).count() > 1;
            let name =
                if is_shared { format!("{} ({})", own.label, own.overrides) } else { own.label.clone() };
            if distinct(&x) > 1 {
                courses.push(Series { name: name.clone(), rows: timed, x });
            } else if !timed.is_empty() {
                singles.push((name.clone(), timed));
            }
            singles.extend((!steady.is_empty()).then_some((name, steady)));
        }
        for part in evenly(&courses, MAX_SERIES) {
            let tile =
                tiles.push_mut(tile(Axis { whole: self.time_label == "step", ..Axis::of(self.time_label) }));
            part.iter().for_each(|one| self.draw(tile, one, one.x.clone(), false));
        }
        tiles.extend(of_doses);
        tiles.extend(
            evenly(&singles, MAX_CATEGORIES).map(|part| self.categories(&first.observable, part, false)),
        );
        tiles
    }

    /// A tile with a column for each named group of replicates. Its colours tell times apart, and if asked experiments too.
    fn categories(&self, name: &str, groups: &[(String, Vec<usize>)], names_experiments: bool) -> Tile {
        let y = Axis { log: groups.iter().all(|group| self.all[group.1[0]].is_logarithmic), ..Axis::of("") };
        let mut tile =
            Tile::new(name, Axis::named("", groups.iter().map(|group| group.0.clone()).collect()), y);
        let series = |place: usize| match (groups[place].1[0], &self.all[groups[place].1[0]].label) {
            (row, label) if names_experiments && !label.is_empty() => {
                format!("{label}, {}", self.moment(row))
            }
            (row, _) => self.moment(row),
        };
        for places in grouped(0..groups.len(), series) {
            tile.series(&series(places[0]));
            for (place, rows) in places.into_iter().map(|place| (place as f64, &groups[place].1)) {
                self.draw_data(
                    &mut tile,
                    rows,
                    (0..rows.len()).map(|dot| place - 0.15 + 0.3 * jitter(dot)).collect(),
                );
                self.draw_fit(&mut tile, Mark::Crosses, &rows[..1], vec![place + 0.2]);
            }
        }
        tile
    }

    /// The measurements of each experiment that share their overrides.
    fn by_course(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        grouped(rows.iter().copied(), |row| {
            format!("{}\t{}", self.all[row].experiment, self.all[row].overrides)
        })
    }

    fn moment(&self, row: usize) -> String {
        match self.all[row].time {
            f64::INFINITY => "steady state".to_owned(),
            time => format!("{} {}", self.time_label, format_label(time)),
        }
    }

    fn inputs_of(&self, row: usize) -> &[[String; 2]] {
        self.inputs.get(&self.all[row].experiment).map_or(&[], Vec::as_slice)
    }

    /// The input that makes dose-response curves of most of these measurements, and those curves. In a curve the time
    /// and all other inputs are the same, and there are more doses than any of its experiments has times.
    fn best_dose(&self, rows: &[usize]) -> Option<(String, Vec<Series>)> {
        let mut times_of = HashMap::new();
        for group in self.by_course(rows) {
            let times = distinct(&pick(&group, &|row| self.all[row].time));
            times_of
                .extend(group.into_iter().filter(|_| times <= MAX_TIMES_OF_DOSES).map(|row| (row, times)));
        }
        let rows = Vec::from_iter(rows.iter().copied().filter(|row| times_of.contains_key(row)));
        let mut seen = HashSet::new();
        let targets = rows
            .iter()
            .flat_map(|&row| self.inputs_of(row))
            .map(|input| &input[0])
            .filter(|&own| seen.insert(own));
        let curves = |target: &String| {
            let dose = |row: usize| {
                let input = self.inputs_of(row).iter().find(|input| input[0] == *target);
                input.and_then(|input| input[1].parse().ok()).unwrap_or(f64::NAN)
            };
            let rest = |row: usize| {
                let others = self.inputs_of(row).iter().filter(|input| input[0] != *target);
                let parts = [self.moment(row), self.all[row].overrides.clone()].into_iter();
                Vec::from_iter(parts.chain(others.map(|[name, value]| format!("{name}={value}"))))
            };
            let dosed = rows.iter().copied().filter(|&row| dose(row).is_finite());
            let mut groups = grouped(dosed, |row| rest(row).join("\t"));
            groups.retain(|group| {
                let doses = distinct(&pick(group, &dose));
                doses >= MIN_DOSES && group.iter().all(|row| times_of[row] < doses)
            });
            // A curve's name has its time, and whatever tells it from the others at that time.
            let parts = Vec::from_iter(groups.iter().map(|group| rest(group[0])));
            let series = groups.iter().zip(&parts).map(|(group, own)| {
                let is_telling = |part: &&String| {
                    !part.is_empty() && parts.iter().any(|other| other[0] == own[0] && !other.contains(part))
                };
                let name = Vec::from_iter(own[..1].iter().chain(own[1..].iter().filter(is_telling)).cloned())
                    .join(", ");
                let rows = ascending(group, &dose);
                Series { name, x: pick(&rows, &dose), rows }
            });
            (target.clone(), Vec::from_iter(series))
        };
        let size =
            |(_, series): &(String, Vec<Series>)| series.iter().map(|one| one.rows.len()).sum::<usize>();
        targets
            .map(curves)
            .reduce(|best, next| if size(&next) > size(&best) { next } else { best })
            .filter(|best| size(best) > 0)
    }

    fn course(&self, row: usize) -> Option<&Course> {
        let Measurement { observable, experiment, overrides, .. } = &self.all[row];
        self.courses.get(&[observable, experiment, overrides].map(String::clone))
    }

    fn draw(&self, tile: &mut Tile, series: &Series, x: Vec<f64>, is_of_doses: bool) {
        self.draw_data(tile.series(&series.name), &series.rows, x.clone());
        match self.course(series.rows[0]).filter(|_| !is_of_doses).cloned() {
            Some([times, values, low, high]) => {
                let line = tile.add(Mark::Line, times, values);
                if high.iter().any(|edge| edge.is_finite()) {
                    set_band(line, low, high);
                }
            }
            None => self.draw_fit(
                tile,
                if distinct(&x) > 1 { Mark::Line } else { Mark::Crosses },
                &series.rows,
                x,
            ),
        }
    }

    fn draw_data(&self, tile: &mut Tile, rows: &[usize], x: Vec<f64>) {
        let dots = tile.add(Mark::Dots, x, pick(rows, &|row| self.all[row].value));
        if rows.iter().any(|&row| self.all[row].error_bar[1] > self.all[row].value) {
            let [low, high] = [0, 1].map(|end| pick(rows, &|row| self.all[row].error_bar[end]));
            set_band(dots, low, high);
        }
    }

    /// Draws the simulation at the measurements alone, with the band of their courses.
    fn draw_fit(&self, tile: &mut Tile, mark: Mark, rows: &[usize], x: Vec<f64>) {
        let of_course = |row: usize, column: usize| {
            let course = self.course(row)?;
            Some(course[column][course[0].iter().position(|&time| time == self.all[row].time)?])
        };
        let curve =
            tile.add(mark, x, pick(rows, &|row| of_course(row, 1).unwrap_or(self.all[row].simulation)));
        let [low, high] = [2, 3].map(|column| pick(rows, &|row| of_course(row, column).unwrap_or(f64::NAN)));
        if high.iter().any(|edge| edge.is_finite()) {
            set_band(curve, low, high);
        }
    }
}

/// The axis for some doses, and the place of a dose on it. Doses that rise by ratios get a logarithmic axis, on which a
/// dose of 0 stands a decade below the least of the others.
fn dose_axis(input: &str, doses: &[f64]) -> (Axis, impl Fn(f64) -> f64 + use<>) {
    let others = Vec::from_iter(doses.iter().copied().filter(|&dose| dose != 0.0));
    let (least, most) =
        others.iter().fold((f64::MAX, 0.0f64), |(least, most), &dose| (least.min(dose), most.max(dose)));
    let is_crowded = 2 * others.iter().filter(|&&dose| dose <= most / 5.0).count() >= others.len();
    let mut axis = axis_for(input, &others, if is_crowded { 30.0 } else { f64::INFINITY });
    let zero = if axis.log && others.len() < doses.len() { least / 10.0 } else { 0.0 };
    if zero > 0.0 {
        axis.label = format!("{input} (0 is drawn at {})", format_label(zero));
    }
    (axis, move |dose| if dose == 0.0 { zero } else { dose })
}
